package raftstore

import (
	"bytes"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2"
)

// A readView is the state as it stood at one moment. Readers share it until the next
// entry is applied, since each entry wakes many, and most want what it wrote.
type readView struct {
	db     *database
	pinned *pebble.Snapshot
	latest latest
	users  atomic.Int64

	mu      sync.Mutex
	fetched map[string][]byte // small rows that its readers have had from pinned; nil for one that is absent
}

// get returns a row's value, which is nil if it is absent, unless the database must be asked. An update has no view.
func (view *readView) get(key string) (value []byte, ok bool) {
	if view == nil {
		return nil, false
	}
	view.mu.Lock()
	value, ok = view.fetched[key]
	view.mu.Unlock()
	if ok {
		return value, true
	}
	return view.latest.get(key)
}

// remember keeps a copy of what the database had for a key, since every request reads the rows of its seat.
func (view *readView) remember(key string, value []byte) {
	if view == nil || len(key)+len(value) > viewRowBytes {
		return
	}
	view.mu.Lock()
	defer view.mu.Unlock()
	if view.fetched == nil {
		view.fetched = make(map[string][]byte)
	}
	if len(view.fetched) < viewRows {
		view.fetched[key] = bytes.Clone(value)
	}
}

// view returns the present readView, which the caller must release.
func (st *state) view() (*readView, error) {
	st.mu.Lock()
	defer st.mu.Unlock()
	if st.db == nil {
		return nil, errClosed
	}
	if st.current == nil {
		st.db.users.Add(1)
		st.current = &readView{db: st.db, pinned: st.db.NewSnapshot(), latest: st.latest}
		st.current.users.Store(1)
	}
	st.current.users.Add(1)
	return st.current, nil
}

func (view *readView) release() {
	if view != nil && view.users.Add(-1) == 0 {
		_ = view.pinned.Close() // fails only if closed twice
		view.db.release()
	}
}

// latest is the writes of the last few entries that a database took, oldest first.
type latest [][]write

// then returns l after more entries. It leaves l as it is.
func (l latest) then(entries []entry) latest {
	l = slices.Clone(l)
	for _, e := range entries {
		l = append(l, e.writes)
	}
	return slices.Delete(l, 0, max(0, len(l)-latestEntries))
}

// get returns a row's value, which is nil if it is absent, unless the database must be asked.
func (l latest) get(key string) (value []byte, ok bool) {
	for _, writes := range slices.Backward(l) {
		if at, ok := slices.BinarySearchFunc(writes, []byte(key), func(w write, key []byte) int {
			return bytes.Compare(w.key, key)
		}); ok {
			return writes[at].value, true
		}
	}
	return nil, false
}
