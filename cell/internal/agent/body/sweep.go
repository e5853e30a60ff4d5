package body

import (
	"context"
	"strings"

	"github.com/cellward/cellward/cell/internal/agent/shelf"
	"github.com/cellward/cellward/cell/internal/kernel/hold"
	"github.com/cellward/cellward/raftstore"
)

// A change to a body or a server concerns all of its work in hand, which has no bound.
// So the change deals with as much as its transaction has room for, and queues the rest.
// Meanwhile nothing runs that should not, since each call is weighed again before it begins.
var sweeps = raftstore.NewQueue[*Sweep]("sweep")

// LoopSweeps finishes what did not fit in the transaction of its change. It runs on the leader.
func (c *Crew) LoopSweeps(ctx context.Context) error {
	sweep := func(tx *raftstore.Tx, s *Sweep) error {
		if s.Server != "" {
			return c.voidHoldsAfter(tx, s.Server, s.After)
		}
		wakeAfter(tx, s.Body, s.After)
		return nil
	}
	return sweeps.Work(ctx, c.Store, "", sweep, func(_ *raftstore.Tx, s *Sweep, cause error) error {
		c.Log.Error("work was not told of a change, and will find it at its next step", "body", s.Body, "server", s.Server, "error", cause)
		return nil
	})
}

// wakeAll has the leader look at each run of a body that is no longer what it was.
func wakeAll(tx *raftstore.Tx, body string) { wakeAfter(tx, body, 0) }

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

// VoidHolds closes the open holds on a server's tools that are no longer what they were.
func (c *Crew) VoidHolds(tx *raftstore.Tx, server string) error {
	return c.voidHoldsAfter(tx, server, 0)
}

func (c *Crew) voidHoldsAfter(tx *raftstore.Tx, server string, after uint64) error {
	for h := range hold.Waiting(tx, after) {
		if !outdated(tx, h, server) {
			continue
		}
		if tx.Full() {
			sweeps.Push(tx, "", &Sweep{Server: server, After: h.Seq - 1})
			return nil
		}
		if err := c.il.Void(tx, h); err != nil {
			return err
		}
	}
	return nil
}

// outdated reports whether a hold is for a tool of a server's that has changed or gone.
func outdated(tx *raftstore.Tx, h *hold.Hold, server string) bool {
	if h.Kind != toolAct || !strings.HasPrefix(h.Act, server+"/") {
		return false
	}
	offer, err := shelf.Find(tx, h.Act)
	return err != nil || offer.Binding() != h.Binding || hold.Rung(offer.Class()) > hold.Rung(h.Class)
}
