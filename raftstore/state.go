package raftstore

import (
	"fmt"
	"io"
	"log/slog"
	"sync"

	"github.com/cockroachdb/pebble/v2"
	"github.com/hashicorp/raft"
)

// state is the replicated state machine: it applies committed entries to Pebble.
type state struct {
	disk    *disk
	log     *slog.Logger
	watches *watchSet
	grown   func(bytes int)          // told of each entry applied
	logged  func(index uint64) error // returns once an entry is on this node's disk

	// applying is held while the state moves forward, by entries or by a snapshot.
	applying sync.Mutex
	broken   error // once set, nothing more is applied

	mu      sync.RWMutex
	db      *database // nil once closed
	at      head
	latest  latest    // of db; none while db is being written
	current *readView // nil until it is wanted
}

var _ raft.BatchingFSM = (*state)(nil)

func (st *state) head() head {
	st.mu.RLock()
	defer st.mu.RUnlock()
	return st.at
}

// acquire returns the present database, which the caller must release.
func (st *state) acquire() (*database, error) {
	st.mu.RLock()
	defer st.mu.RUnlock()
	if st.db == nil {
		return nil, errClosed
	}
	st.db.users.Add(1)
	return st.db, nil
}

// replace makes db the state and returns the one before. st.applying must be held.
func (st *state) replace(db *database, h head, l latest) *database {
	st.mu.Lock()
	old, view := st.db, st.current
	st.db, st.at, st.latest, st.current = db, h, l, nil
	st.mu.Unlock()
	view.release()
	return old
}

// takeLatest comes before a write, which a new readView may or may not include.
func (st *state) takeLatest() (l latest) {
	st.mu.Lock()
	defer st.mu.Unlock()
	l, st.latest = st.latest, nil
	return l
}

// close flushes the state, to spare the next start a replay, and waits for its readers.
func (st *state) close(flush bool) (err error) {
	st.applying.Lock()
	db := st.replace(nil, st.head(), nil)
	st.applying.Unlock()
	if flush {
		err = db.Flush()
	}
	db.release()
	<-db.closed
	return err
}

// Apply implements raft.FSM.
func (st *state) Apply(l *raft.Log) any { return st.ApplyBatch([]*raft.Log{l})[0] }

// ApplyBatch implements raft.BatchingFSM. Each verdict is nil or an error.
func (st *state) ApplyBatch(logs []*raft.Log) []any {
	st.disk.at("apply-due") // a delay here is a node that is behind, and one at "apply" a disk that hangs
	st.disk.applying.begin()
	defer st.disk.applying.end()
	st.disk.at("apply")
	st.applying.Lock()
	defer st.applying.Unlock()
	verdicts := make([]any, len(logs))
	if st.broken == nil {
		st.broken = st.logged(logs[len(logs)-1].Index)
	}
	if st.broken == nil {
		st.broken = st.apply(logs, verdicts)
	}
	if st.broken != nil {
		st.disk.fail(st.broken)
		for i := range verdicts {
			verdicts[i] = st.broken
		}
	}
	return verdicts
}

func (st *state) apply(logs []*raft.Log, verdicts []any) error {
	db, err := st.acquire()
	if err != nil {
		return err
	}
	defer db.release()
	batch := db.NewBatch()
	defer batch.Close()

	h := st.head()
	var accepted []entry
	for i, l := range logs {
		if l.Type != raft.LogCommand {
			continue
		}
		st.grown(len(l.Data))
		if l.Index <= h.applied {
			continue // replayed after a restart, or covered by a snapshot
		}
		h.applied = l.Index
		e, err := decodeEntry(l.Data)
		if err != nil {
			return fmt.Errorf("apply entry %d: %w", l.Index, err)
		}
		if !h.accepts(e, l.Term) {
			verdicts[i] = errDropped
			continue
		}
		h.accepted, h.clock = h.accepted+1, e.clock
		accepted = append(accepted, e)
		if err := stage(batch, e.writes); err != nil {
			return fmt.Errorf("apply entry %d: %w", l.Index, err)
		}
	}
	if err := batch.Set([]byte(headKey), h.encode(), nil); err != nil {
		return fmt.Errorf("apply entry %d: %w", h.applied, err)
	}
	before := st.takeLatest()
	if err := batch.Commit(pebble.NoSync); err != nil {
		return fmt.Errorf("apply entry %d: %w", h.applied, err)
	}
	st.replace(db, h, before.then(accepted))
	for _, e := range accepted {
		st.watches.notify(e.writes)
	}
	st.watches.notify(headWritten)
	return nil
}

var headWritten = []write{{key: []byte(headKey)}}

func stage(batch *pebble.Batch, writes []write) (err error) {
	for _, w := range writes {
		if w.value == nil {
			err = batch.Delete(w.key, nil)
		} else {
			err = batch.Set(w.key, w.value, nil)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Snapshot implements raft.FSM. It copies nothing: see snapshots.
func (st *state) Snapshot() (raft.FSMSnapshot, error) {
	st.applying.Lock()
	defer st.applying.Unlock()
	return flushPoint{st.head().applied}, st.broken
}

// Restore implements raft.FSM. A snapshot from the leader became the state when
// its sink was closed, so nothing is left to do.
func (st *state) Restore(io.ReadCloser) error { return nil }
