package raftstore

import (
	"bytes"
	"slices"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2"
)

// A scene is the state as it stood at one moment. Readers share it until the next
// entry is applied, since each entry wakes many, and most want what it wrote.
type scene struct {
	db     *database
	pinned *pebble.Snapshot
	latest latest
	users  atomic.Int64
}

// scene returns the present scene, which the caller must release.
func (st *state) scene() (*scene, error) {
	st.mu.Lock()
	defer st.mu.Unlock()
	if st.db == nil {
		return nil, errClosed
	}
	if st.shown == nil {
		st.db.users.Add(1)
		st.shown = &scene{db: st.db, pinned: st.db.NewSnapshot(), latest: st.latest}
		st.shown.users.Store(1)
	}
	st.shown.users.Add(1)
	return st.shown, nil
}

func (sc *scene) release() {
	if sc != nil && sc.users.Add(-1) == 0 {
		_ = sc.pinned.Close() // fails only if closed twice
		sc.db.release()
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
		if at, ok := slices.BinarySearchFunc(writes, []byte(key), func(w write, key []byte) int { return bytes.Compare(w.key, key) }); ok {
			return writes[at].value, true
		}
	}
	return nil, false
}
