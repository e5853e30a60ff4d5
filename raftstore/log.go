package raftstore

import (
	"errors"
	"fmt"
	"io/fs"
	"runtime"
	"strconv"

	"github.com/hashicorp/raft"
)

const (
	logDir = "raft-log"

	// cachedEntries is how many of the newest entries are kept in memory, which
	// spares the leader a read from disk for each follower that keeps up.
	cachedEntries = 32
)

// raftLog is the journal as Raft's log and stable store. A write that fails stops
// the node: Raft itself would carry on, or panic.
//
// A leader sends entries to its followers while it syncs them (section 10.2.1 of
// Ongaro's thesis), though Raft takes them to be on its disk already. Three things
// make that safe: no entry is applied before it is synced here, no follower is told
// that it is committed before then, and a change of term syncs all.
type raftLog struct {
	*journal
	disk     *disk
	snapshot func() *raft.SnapshotMeta
	leads    func() bool

	// stale is signalled when Raft remembers entries that it has deleted.
	stale chan struct{}
}

// openLog opens the log. Only a new node may lack one: a member that forgot its
// log and its vote could elect two leaders.
func openLog(d *disk, isNew bool, segmentBytes int64) (*raftLog, error) {
	path := d.path(logDir)
	if isNew { // A log without a membership is what a crash while founding leaves.
		if err := createJournal(d.fs, path); err != nil {
			return nil, fmt.Errorf("create %s: %w", path, err)
		}
	} else if _, err := d.fs.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return nil, damaged(d.dir, errors.New(logDir+" is missing"))
	}
	j, err := openJournal(d.fs, path, segmentBytes)
	if err != nil {
		return nil, damaged(d.dir, fmt.Errorf("open %s: %w", logDir, err))
	}
	return &raftLog{journal: j, disk: d, leads: func() bool { return false }, stale: make(chan struct{}, 1)}, nil
}

func (l *raftLog) FirstIndex() (uint64, error) { first, _ := l.bounds(); return first, nil }
func (l *raftLog) LastIndex() (uint64, error)  { _, last := l.bounds(); return last, nil }

// GetLog does not return from an entry that is damaged. Raft would panic on the
// error, and without one would apply the entry or send it to every other node.
func (l *raftLog) GetLog(index uint64, entry *raft.Log) (err error) {
	if *entry, err = l.read(index); err != nil && !errors.Is(err, raft.ErrLogNotFound) {
		l.disk.fail(damaged(l.disk.dir, fmt.Errorf("read %s: %w", logDir, err)))
		runtime.Goexit()
	}
	return err
}

func (l *raftLog) kept(err error) error {
	if err != nil {
		l.disk.fail(fmt.Errorf("write %s: %w", logDir, err))
	}
	return err
}

func (l *raftLog) StoreLog(entry *raft.Log) error { return l.StoreLogs([]*raft.Log{entry}) }

func (l *raftLog) StoreLogs(entries []*raft.Log) error {
	l.disk.at("log-append")
	// Raft leaves a gap only behind its snapshot.
	if first, last := l.bounds(); last != 0 && entries[0].Index > last+1 {
		if err := l.DeleteRange(first, last); err != nil {
			return err
		}
	}
	if err := l.kept(l.append(entries)); err != nil {
		return err
	}
	// Raft steps down before it stores a new term. So if it still leads now, that
	// store is yet to come, and will sync these entries.
	last := entries[len(entries)-1]
	if last.Type != raft.LogCommand || !l.leads() {
		return l.await(last.Index)
	}
	go func() { _ = l.await(last.Index) }() // a failure stops the node
	return nil
}

// await returns once the entries up to an index are on this node's disk.
func (l *raftLog) await(index uint64) error {
	if l.synced.Load() < index {
		l.disk.at("log-sync")
	}
	err := l.sync(index)
	if errors.Is(err, errClosed) {
		return err
	}
	return l.kept(err)
}

func (l *raftLog) DeleteRange(first, last uint64) error { return l.kept(l.remove(first, last)) }

func (l *raftLog) Get(key []byte) ([]byte, error) {
	if value := l.get(string(key)); value != "" {
		return []byte(value), nil
	}
	return nil, nil
}

func (l *raftLog) Set(key, value []byte) error { return l.kept(l.set(string(key), string(value))) }

func (l *raftLog) GetUint64(key []byte) (uint64, error) {
	if value := l.get(string(key)); value != "" {
		return strconv.ParseUint(value, 10, 64)
	}
	return 0, nil
}

// SetUint64 hides a failure, on which Raft would panic. By then the store has
// failed and its port is shut, so nobody hears of a term that was not kept.
func (l *raftLog) SetUint64(key []byte, value uint64) error {
	_ = l.Set(key, strconv.AppendUint(nil, value, 10))
	return nil
}

// cached returns the log with its newest entries kept in memory.
func (l *raftLog) cached() raft.LogStore {
	cache, _ := raft.NewLogCache(cachedEntries, l) // fails only for a size of zero
	return cache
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
