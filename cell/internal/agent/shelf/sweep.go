package shelf

import (
	"context"
	"strings"

	"github.com/cellward/cellward/cell/internal/kernel/hold"
	"github.com/cellward/cellward/raftstore"
)

// A change to a server concerns every open hold on its tools, and those have no bound. So the change
// voids as many as its transaction has room for, and queues the rest. Meanwhile none of those runs,
// since each call is weighed again before it begins.
var sweeps = raftstore.NewQueue[*Sweep]("server.sweep")

// loopSweeps finishes what did not fit in the transaction of its change. It runs on the leader.
func (s *Service) loopSweeps(ctx context.Context) error {
	sweep := func(tx *raftstore.Tx, rest *Sweep) error { return voidHoldsAfter(tx, s.Holds, rest.Server, rest.After) }
	return sweeps.Work(ctx, s.Store, "", sweep, func(_ *raftstore.Tx, rest *Sweep, cause error) error {
		s.Log.Error("holds were not told of a change, and will find it at their Yes", "server", rest.Server, "error", cause)
		return nil
	})
}

// VoidHolds closes the open holds on a server's tools that are no longer what they were.
func VoidHolds(tx *raftstore.Tx, holds *hold.Manager, server string) error {
	return voidHoldsAfter(tx, holds, server, 0)
}

func voidHoldsAfter(tx *raftstore.Tx, holds *hold.Manager, server string, after uint64) error {
	for h := range hold.Waiting(tx, after) {
		if !outdated(tx, h, server) {
			continue
		}
		if tx.Full() {
			sweeps.Push(tx, "", &Sweep{Server: server, After: h.Seq - 1})
			return nil
		}
		if err := holds.Void(tx, h); err != nil {
			return err
		}
	}
	return nil
}

// outdated reports whether a hold is for a tool of a server's that has changed or gone.
func outdated(tx *raftstore.Tx, h *hold.Hold, server string) bool {
	if h.Kind != hold.ToolCall || !strings.HasPrefix(h.Act, server+"/") {
		return false
	}
	offer, err := Find(tx, h.Act)
	return err != nil || offer.Binding() != h.Binding || hold.Rank(offer.Class()) > hold.Rank(h.Class)
}
