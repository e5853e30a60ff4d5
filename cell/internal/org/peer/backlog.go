package peer

import (
	"sync/atomic"
	"time"

	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/raftstore"
)

// Repeats counts what reached this node a second time, and so had no effect.
type Repeats struct{ Asks, Replies atomic.Uint64 }

// OldestWait returns how long the oldest ask that a peer has yet to answer has waited.
func OldestWait(tx *raftstore.Tx, name string) time.Duration {
	for away := range aways.Scan(tx, raftstore.Range{Prefix: raftstore.Text(name)}) {
		if a, err := ask.Get(tx, away.Ask); err == nil {
			return tx.Now().Sub(time.Unix(0, a.AskedAt))
		}
	}
	return 0
}
