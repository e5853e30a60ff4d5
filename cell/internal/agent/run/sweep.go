package run

import (
	"context"

	"github.com/cellward/cellward/raftstore"
)

// A change to a body concerns all of its work in hand, which has no bound.
// So the change deals with as much as its transaction has room for, and queues the rest.
// Meanwhile nothing runs that should not, since each call is weighed again before it begins.
var sweeps = raftstore.NewQueue[*Sweep]("sweep")

// loopSweeps finishes what did not fit in the transaction of its change. It runs on the leader.
func (c *Runner) loopSweeps(ctx context.Context) error {
	sweep := func(tx *raftstore.Tx, s *Sweep) error {
		wakeAfter(tx, s.Body, s.After)
		return nil
	}
	return sweeps.Work(ctx, c.Store, "", sweep, func(_ *raftstore.Tx, s *Sweep, cause error) error {
		c.Log.Error("work was not told of a change, and will find it at its next step", "body", s.Body, "error", cause)
		return nil
	})
}

// Interrupt has the leader look at each run of a body that is no longer what it was.
func Interrupt(tx *raftstore.Tx, body string) { wakeAfter(tx, body, 0) }

func wakeAfter(tx *raftstore.Tx, body string, after uint64) {
	lane := raftstore.Text(body)
	for r := range byBody.Scan(tx, raftstore.Range{Prefix: lane, After: lane.Num(after)}) {
		if tx.Full() {
			sweeps.Push(tx, "", &Sweep{Body: body, After: after})
			return
		}
		r.wake(tx)
		after = r.Ask
	}
}
