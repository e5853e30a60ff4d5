package raftstore

import (
	"sync"
	"time"
)

// A logRetention puts off compaction while a follower takes a snapshot, and then the
// log that has grown meanwhile. Without it, a follower whose snapshot takes
// longer than the time between two compactions finds that log gone, and is sent
// snapshots for ever.
type logRetention struct {
	mu      sync.Mutex
	sending int       // snapshots on their way
	until   time.Time // with none, when the follower is taken to have caught up or gone
	size    int64     // of the latest snapshot
}

func (r *logRetention) begin() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.sending++
}

func (r *logRetention) allow(size int64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.size = size
}

func (r *logRetention) end() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.sending--
	r.until = time.Now().Add(rpcTimeout)
}

// extend keeps a retention from running out. It starts none.
func (r *logRetention) extend() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if now := time.Now(); now.Before(r.until) {
		r.until = now.Add(rpcTimeout)
	}
}

// keeps reports whether a log that has grown by so many bytes must be kept. A
// follower that cannot keep up does not get to fill the disk: past twice the size
// of the state, another snapshot is cheaper than the log.
func (r *logRetention) keeps(grown int64) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return (r.sending > 0 || time.Now().Before(r.until)) && grown < 2*max(r.size, snapshotBytes)
}
