package raftstore

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/hashicorp/raft"
)

// cachedEntries is how many of the newest entries are kept in memory, which
// spares the leader a read from disk for each follower that keeps up.
const cachedEntries = 8

// raftLog is the log's file as Raft's log and stable store. A write that fails stops
// the node: Raft itself would carry on, or panic.
//
// A leader sends entries to its followers while it writes them (section 10.2.1 of
// Ongaro's thesis), though Raft takes them to be on its disk already. Three things
// make that safe: no entry is applied before it is synced here, no follower is told
// that it is committed before then, and every other write syncs all entries first.
type raftLog struct {
	disk     *disk
	snapshot func() *raft.SnapshotMeta
	leads    func() bool
	failure  func() error // why the node has failed, after which nothing is written

	// stale is signalled when Raft remembers entries that it has deleted.
	stale chan struct{}

	writing sync.Mutex // held for each change to the file, and taken before mu
	file    *logFile   // replaced under both locks
	broken  error      // a file that has failed once cannot be trusted again

	mu      sync.RWMutex
	held    span          // with the pending entries
	pending []*raft.Log   // the last entries, which the file does not have yet
	synced  atomic.Uint64 // every entry up to this one is on disk
}

// openLog opens the log. Only a new node may lack one: a member that forgot its
// log and its vote could elect two leaders.
func openLog(d *disk, isNew bool) (*raftLog, error) {
	open := openLogFile
	if isNew { // A log without a membership is what a crash while founding leaves.
		open = createLogFile
	}
	file, err := open(d)
	if err != nil {
		return nil, err
	}
	l := &raftLog{
		disk: d, file: file, held: file.held, stale: make(chan struct{}, 1),
		leads:   func() bool { return false },
		failure: func() error { return nil },
	}
	l.synced.Store(file.held.last)
	return l, nil
}

func (l *raftLog) bounds() span {
	l.mu.RLock()
	defer l.mu.RUnlock()
	return l.held
}

func (l *raftLog) FirstIndex() (uint64, error) { return l.bounds().first, nil }
func (l *raftLog) LastIndex() (uint64, error)  { return l.bounds().last, nil }

// GetLog does not return from an entry that is damaged. Raft would panic on the
// error, and without one would apply the entry or send it to every other node.
func (l *raftLog) GetLog(index uint64, entry *raft.Log) error {
	l.mu.RLock()
	defer l.mu.RUnlock()
	if !l.held.has(index) {
		return raft.ErrLogNotFound
	}
	if len(l.pending) > 0 && index >= l.pending[0].Index {
		*entry = *l.pending[index-l.pending[0].Index]
		return nil
	}
	if err := l.file.read(index, entry); err != nil {
		l.stopAsDamaged(err)
	}
	return nil
}

// stopAsDamaged stops the node, and the calling goroutine.
func (l *raftLog) stopAsDamaged(cause error) {
	l.disk.fail(damaged(l.disk.dir, fmt.Errorf("read %s: %w", logFileName, cause)))
	runtime.Goexit()
}

func (l *raftLog) StoreLog(entry *raft.Log) error { return l.StoreLogs([]*raft.Log{entry}) }

func (l *raftLog) StoreLogs(entries []*raft.Log) error {
	l.disk.at("log-append")
	// Raft leaves a gap only behind its snapshot.
	if held := l.bounds(); !held.empty() && entries[0].Index > held.last+1 {
		if err := l.DeleteRange(held.first, held.last); err != nil {
			return err
		}
	}
	if err := l.enqueue(entries); err != nil {
		l.disk.fail(err)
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

func (l *raftLog) enqueue(entries []*raft.Log) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch index := entries[0].Index; {
	case l.held.empty():
		l.synced.Store(index - 1)
	case index != l.held.last+1:
		return fmt.Errorf("write %s: entry %d does not follow entry %d", logFileName, index, l.held.last)
	}
	l.held = l.held.with(entries)
	l.pending = append(l.pending, entries...)
	return nil
}

// await returns once the entries up to an index are on this node's disk.
func (l *raftLog) await(index uint64) error {
	if l.synced.Load() >= index {
		return nil
	}
	l.writing.Lock()
	defer l.writing.Unlock()
	if l.synced.Load() >= index {
		return nil
	}
	return l.flush()
}

// flush writes all the pending entries in one commit. l.writing must be held.
func (l *raftLog) flush() error {
	l.mu.RLock()
	entries := l.pending
	l.mu.RUnlock()
	if len(entries) == 0 {
		return l.broken
	}
	if err := l.commit(func() error { return l.file.append(entries) }); err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.pending = slices.Clone(l.pending[len(entries):])
	l.synced.Store(entries[len(entries)-1].Index)
	return nil
}

// commit makes one change to the file. l.writing must be held.
func (l *raftLog) commit(change func() error) error {
	l.disk.logging.begin()
	defer l.disk.logging.end()
	l.disk.at("log-sync")
	if l.broken == nil {
		l.broken = l.failure()
	}
	if l.broken != nil {
		return l.broken
	}
	if err := guarded(change); err != nil {
		l.broken = fmt.Errorf("write %s: %w", logFileName, err)
		l.disk.fail(l.broken)
	}
	return l.broken
}

// DeleteRange deletes entries at either end of the log.
func (l *raftLog) DeleteRange(first, last uint64) error {
	l.writing.Lock()
	defer l.writing.Unlock()
	if err := l.flush(); err != nil {
		return err
	}
	gone := span{first, last}
	l.mu.Lock()
	l.held = l.held.without(gone)
	if !l.held.empty() {
		l.synced.Store(min(l.synced.Load(), l.held.last))
	}
	l.mu.Unlock()
	return l.commit(func() error { return l.file.remove(gone) })
}

// Get does not return from a value that is damaged, on which Raft would panic.
func (l *raftLog) Get(key []byte) ([]byte, error) {
	l.mu.RLock()
	defer l.mu.RUnlock()
	value, err := l.file.get(string(key))
	if err != nil {
		l.stopAsDamaged(err)
	}
	return value, nil
}

func (l *raftLog) Set(key, value []byte) error {
	l.writing.Lock()
	defer l.writing.Unlock()
	if err := l.flush(); err != nil {
		return err
	}
	return l.commit(func() error { return l.file.set(string(key), value) })
}

func (l *raftLog) GetUint64(key []byte) (uint64, error) {
	value, err := l.Get(key)
	if len(value) == 0 {
		return 0, err
	}
	return strconv.ParseUint(string(value), 10, 64)
}

// SetUint64 hides a failure, on which Raft would panic. By then the store has
// failed and its port is shut, so nobody hears of a term that was not kept.
func (l *raftLog) SetUint64(key []byte, value uint64) error {
	_ = l.Set(key, strconv.AppendUint(nil, value, 10))
	return nil
}

// close drops the entries that are still pending, none of which has taken effect.
func (l *raftLog) close() error {
	l.writing.Lock()
	defer l.writing.Unlock()
	l.mu.Lock()
	defer l.mu.Unlock()
	l.broken = errClosed
	l.held = span{}
	return l.file.bolt.Close()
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
		notify(l.stale)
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
