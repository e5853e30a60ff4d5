package raftstore

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/hashicorp/raft"
)

// rewrite puts a copy of the file in its place. Bolt neither clears the pages that it frees, nor gives them back.
func (l *raftLog) rewrite() error {
	l.writing.Lock()
	defer l.writing.Unlock()
	if err := l.flush(); err != nil {
		return err
	}
	const name = logFileName + tempSuffix
	fresh, err := createLogFileAs(l.disk, name)
	if err != nil {
		return err
	}
	if err := l.file.copyTo(fresh); err != nil {
		return errors.Join(err, fresh.bolt.Close(), os.Remove(filepath.Join(l.disk.dir, name)))
	}
	l.disk.at("log-copied")
	l.mu.Lock()
	old := l.file
	l.file = fresh
	l.mu.Unlock()
	defer old.bolt.Close()
	return l.commit(func() error {
		if err := os.Rename(filepath.Join(l.disk.dir, name), filepath.Join(l.disk.dir, logFileName)); err != nil {
			return err
		}
		return syncDir(vfs.Default, l.disk.dir)
	})
}

// copyTo fills an empty file.
func (f *logFile) copyTo(empty *logFile) error {
	for _, key := range voteKeys {
		value, err := f.get(key)
		if err != nil {
			return err
		}
		if err := empty.set(key, value); err != nil {
			return err
		}
	}
	var batch []*raft.Log
	for index, size := f.held.first, 0; f.held.has(index); index++ {
		entry := &raft.Log{}
		if err := f.read(index, entry); err != nil {
			return err
		}
		batch = append(batch, entry)
		size += len(entry.Data)
		if size < txBytes && index < f.held.last {
			continue
		}
		if err := empty.append(batch); err != nil {
			return err
		}
		batch, size = nil, 0
	}
	return nil
}
