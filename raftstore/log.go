package raftstore

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"time"

	"github.com/hashicorp/raft"
	raftboltdb "github.com/hashicorp/raft-boltdb/v2"
	"go.etcd.io/bbolt"
)

const (
	logFile = "raft.db"

	// cachedEntries is how many of the newest entries are kept in memory, which
	// spares the leader a read from disk for each follower that keeps up.
	cachedEntries = 32
)

// raftLog is the Raft log and the vote, in Bolt. A write that fails stops the
// node: Raft itself would carry on, or panic.
type raftLog struct {
	raft.LogStore // bolt behind a cache
	bolt          *raftboltdb.BoltStore
	disk          *disk
	snapshot      func() *raft.SnapshotMeta

	// stale is signalled when Raft remembers entries that it has deleted.
	stale chan struct{}
}

// openLog opens the log. Only a new node may lack one: a member that forgot its
// log and its vote could elect two leaders.
func openLog(d *disk, isNew bool) (*raftLog, error) {
	path := filepath.Join(d.dir, logFile)
	if isNew {
		// A log without a membership is what a crash while founding leaves.
		if err := os.RemoveAll(path); err != nil {
			return nil, err
		}
	} else if info, err := os.Stat(path); errors.Is(err, os.ErrNotExist) || err == nil && info.Size() == 0 {
		return nil, damaged(d.dir, errors.New(logFile+" is missing or empty"))
	}
	bolt, err := openBolt(path, isNew)
	if err != nil && isNew {
		return nil, fmt.Errorf("create %s: %w", path, err)
	} else if err != nil {
		return nil, damaged(d.dir, fmt.Errorf("open %s: %w", logFile, err))
	}
	cache, err := raft.NewLogCache(cachedEntries, bolt)
	if err != nil {
		return nil, errors.Join(err, bolt.Close())
	}
	return &raftLog{LogStore: cache, bolt: bolt, disk: d, stale: make(chan struct{}, 1)}, nil
}

func openBolt(path string, isNew bool) (store *raftboltdb.BoltStore, err error) {
	if !isNew {
		if err := guarded(func() error { return walkBolt(path) }); err != nil {
			return nil, err
		}
	}
	err = guarded(func() (err error) {
		store, err = raftboltdb.New(raftboltdb.Options{
			Path:                    path,
			MsgpackUseNewTimeFormat: true,
			// Compaction frees many pages at once. Written out at each commit and
			// searched as an array, they would slow every commit after it.
			BoltOptions: &bbolt.Options{Timeout: time.Second, NoFreelistSync: true, FreelistType: bbolt.FreelistMapType},
		})
		return err
	})
	return store, err
}

// walkBolt visits every page. Bolt does the same when it opens a file for
// writing, but on a goroutine of its own, where a panic cannot be caught.
func walkBolt(path string) error {
	db, err := bbolt.Open(path, 0, &bbolt.Options{ReadOnly: true, Timeout: time.Second})
	if err != nil {
		return err
	}
	defer db.Close()
	return db.View(func(tx *bbolt.Tx) error {
		if info, err := os.Stat(path); err != nil || info.Size() < tx.Size() {
			return errors.New("the file is cut short")
		}
		return tx.ForEach(func(_ []byte, b *bbolt.Bucket) error {
			var last []byte
			return b.ForEach(func(key, _ []byte) error {
				if bytes.Compare(key, last) <= 0 {
					return errors.New("its keys are out of order")
				}
				last = key
				return nil
			})
		})
	})
}

// guarded makes an error of the panic or memory fault with which Bolt meets a damaged page.
func guarded(read func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("%v", p)
		}
	}()
	return read()
}

// GetLog does not return from an entry that is damaged. Raft would panic on the
// error, and without one would apply the entry or send it to every other node.
func (l *raftLog) GetLog(index uint64, entry *raft.Log) error {
	err := guarded(func() error { return l.LogStore.GetLog(index, entry) })
	if err == nil && (entry.Index != index || entry.Type == raft.LogCommand && !intact(entry.Data)) {
		err = errTornEntry
	}
	if err != nil && !errors.Is(err, raft.ErrLogNotFound) {
		l.disk.fail(damaged(l.disk.dir, fmt.Errorf("read entry %d of %s: %w", index, logFile, err)))
		runtime.Goexit()
	}
	return err
}

func (l *raftLog) kept(err error) error {
	if err != nil {
		l.disk.fail(fmt.Errorf("write %s: %w", logFile, err))
	}
	return err
}

func (l *raftLog) StoreLog(entry *raft.Log) error { return l.StoreLogs([]*raft.Log{entry}) }

func (l *raftLog) StoreLogs(entries []*raft.Log) error {
	l.disk.at("log-append")
	return l.kept(l.LogStore.StoreLogs(entries))
}

func (l *raftLog) DeleteRange(first, last uint64) error {
	return l.kept(l.LogStore.DeleteRange(first, last))
}

func (l *raftLog) Get(key []byte) ([]byte, error)       { return l.bolt.Get(key) }
func (l *raftLog) GetUint64(key []byte) (uint64, error) { return l.bolt.GetUint64(key) }
func (l *raftLog) Set(key, value []byte) error          { return l.kept(l.bolt.Set(key, value)) }

// SetUint64 hides a failure, on which Raft would panic. By then the store has
// failed and its port is shut, so nobody hears of a term that was not kept.
func (l *raftLog) SetUint64(key []byte, value uint64) error {
	_ = l.kept(l.bolt.SetUint64(key, value))
	return nil
}

// IsMonotonic has Raft delete the whole log after it installs a snapshot from
// the leader, which is the one time that Raft asks. But Raft goes on believing
// in the last entry that it deleted, and if that entry lay beyond the snapshot
// it refuses all that follows and is sent snapshots for ever. In that case this
// asks for Raft to be opened afresh.
func (l *raftLog) IsMonotonic() bool {
	if last, err := l.LastIndex(); err != nil || last >= l.snapshot().Index {
		nudge(l.stale)
	}
	return true
}

// reconcile deletes a log that does not continue from the snapshot.
func (l *raftLog) reconcile(snapshot *raft.SnapshotMeta) error {
	first, err := l.FirstIndex()
	if err != nil || snapshot == nil || first == 0 || first > snapshot.Index {
		return err
	}
	var at raft.Log
	switch err := l.GetLog(snapshot.Index, &at); {
	case err == nil && at.Term == snapshot.Term:
		return nil
	case err != nil && !errors.Is(err, raft.ErrLogNotFound):
		return err
	}
	last, err := l.LastIndex()
	if err != nil {
		return err
	}
	return l.DeleteRange(first, last)
}
