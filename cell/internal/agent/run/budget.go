package run

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cellward/cellward/cell/internal/agent/body"
	"github.com/cellward/cellward/cell/internal/agent/mind"
	"github.com/cellward/cellward/cell/internal/kernel/allowance"
	"github.com/cellward/cellward/cell/internal/kernel/wait"
	"github.com/cellward/cellward/raftstore"
)

// payer returns whom the run's model calls are charged to.
func (t turn) payer() mind.Payer {
	peer, _, _ := strings.Cut(t.ask.ForPeer, "/")
	return mind.Payer{Ask: t.ask.Seq, Body: t.body.Name, Peer: peer}
}

// budgets returns those that the run's model calls must fit.
func (r *run) budgets(tx *raftstore.Tx) (all []mind.Budget) {
	if own := body.BudgetOf(r.body.Name, r.spec); own.Binds() {
		all = append(all, own)
	}
	if did := r.payer().Peer; did != "" {
		all = append(all, body.PeerBudget(tx, did))
	}
	return all
}

// spent returns why the run may make no more model calls today, or "".
func (r *run) spent(tx *raftstore.Tx) string {
	for _, budget := range r.budgets(tx) {
		gauge, exhausted := budget.Exhausted(tx)
		if !exhausted {
			continue
		}
		refill, key := "$5", "peer_usd_per_day"
		if gauge.InTokens {
			refill, key = "100000 tokens", "peer_tokens_per_day"
		}
		if budget.Account != r.body.Name {
			return fmt.Sprintf("the peer that this is for has used up its daily allowance in cell %s, %s; it starts afresh "+
				"at midnight UTC, or that cell's people can raise allowances.%s", r.runner.Cell().Name, gauge, key)
		}
		return fmt.Sprintf("%s has spent its budget for today, %s; it starts afresh at midnight UTC, "+
			"or a governing person can say “refill %[1]s with %[3]s”", r.body.Name, gauge, refill)
	}
	return ""
}

// hasRoom reports whether the run may begin a model call now.
func (r *run) hasRoom(tx *raftstore.Tx) bool {
	return !slices.ContainsFunc(r.budgets(tx), func(b mind.Budget) bool { return !b.HasRoom(tx) })
}

// awaitRoom waits while calls in flight have reserved what is left of a run's budgets.
// It reports false if the run has ended, or a budget is spent.
func (c *Runner) awaitRoom(ctx context.Context, seq uint64) (room bool, err error) {
	topics := []raftstore.Topic{mind.Metered, body.Changes, allowance.Changes}
	for over := false; !room && !over && err == nil; {
		// Midnight gives room, and writes nothing.
		midnight := time.Now().Truncate(24 * time.Hour).Add(24 * time.Hour)
		err = wait.UntilOr(ctx, c.Store, midnight, func(tx *raftstore.Tx) (bool, error) {
			r, err := c.load(tx, seq)
			if err != nil {
				return false, err
			}
			over = r.Run == nil || r.spent(tx) != ""
			room = !over && r.hasRoom(tx)
			return over || room, nil
		}, topics...)
	}
	return room, err
}

// queueKey is the same for runs that have the same budgets.
type queueKey struct{ body, peer string }

// enqueue waits until a payer is the first of those with its budgets, so that they take
// room in order, and only one of them watches the meters.
func (c *Runner) enqueue(ctx context.Context, p mind.Payer) (leave func(), err error) {
	found, _ := c.queues.LoadOrStore(queueKey{p.Body, p.Peer}, make(chan struct{}, 1))
	first := found.(chan struct{})
	select {
	case first <- struct{}{}:
		return func() { <-first }, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// isQueued reports whether a run with the payer's budgets waits for room in them.
func (c *Runner) isQueued(p mind.Payer) bool {
	first, ok := c.queues.Load(queueKey{p.Body, p.Peer})
	return ok && len(first.(chan struct{})) > 0
}
