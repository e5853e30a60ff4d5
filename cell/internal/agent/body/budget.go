package body

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cellward/cellward/cell/internal/agent/mind"
	"github.com/cellward/cellward/cell/internal/kernel/alarm"
	"github.com/cellward/cellward/cell/internal/kernel/allowance"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/cell/internal/manifest"
	"github.com/cellward/cellward/raftstore"
)

// Budget returns what the body may spend in a day.
func (b *Body) Budget() mind.Budget { return budgetOf(b.Name, b.Spec()) }

func budgetOf(name string, spec manifest.Member) mind.Budget {
	return mind.Budget{Account: name, USD: spec.USDPerDay, Tokens: spec.TokensPerDay}
}

// payer returns whom the run's model calls are charged to.
func (t turn) payer() mind.Payer {
	peer, _, _ := strings.Cut(t.ask.ForPeer, "/")
	return mind.Payer{Ask: t.ask.Seq, Body: t.body.Name, Peer: peer}
}

// budgets returns those that the run's model calls must fit.
func (r *run) budgets(tx *raftstore.Tx) (all []mind.Budget) {
	if own := budgetOf(r.body.Name, r.spec); own.Binds() {
		all = append(all, own)
	}
	if did := r.payer().Peer; did != "" {
		all = append(all, peerBudget(tx, did))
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
				"at midnight UTC, or that cell's people can raise allowances.%s", r.crew.Desk.Self.Cell().Name, gauge, key)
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
func (c *Crew) awaitRoom(ctx context.Context, seq uint64) (room bool, err error) {
	topics := []raftstore.Topic{mind.Metered, bodies.All(), allowance.Changes}
	for over := false; !room && !over && err == nil; {
		// Midnight gives room, and writes nothing.
		midnight := time.Now().Truncate(24 * time.Hour).Add(24 * time.Hour)
		err = alarm.Until(ctx, c.Store, midnight, topics, func(tx *raftstore.Tx) (bool, error) {
			r, err := c.load(tx, seq)
			if err != nil {
				return false, err
			}
			over = r.Run == nil || r.spent(tx) != ""
			room = !over && r.hasRoom(tx)
			return over || room, nil
		})
	}
	return room, err
}

// queueKey is the same for runs that have the same budgets.
type queueKey struct{ body, peer string }

// enqueue waits until a payer is the first of those with its budgets, so that they take
// room in order, and only one of them watches the meters.
func (c *Crew) enqueue(ctx context.Context, p mind.Payer) (leave func(), err error) {
	found, _ := c.queues.LoadOrStore(queueKey{p.Body, p.Peer}, make(chan struct{}, 1))
	first := found.(chan struct{})
	select {
	case first <- struct{}{}:
		return func() { <-first }, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// CheckBudget returns a refusal if a template's budget could never bind, as the cell's minds now stand.
func CheckBudget(tx *raftstore.Tx, spec manifest.Member) error {
	with, _ := mind.Find(tx, spec.Mind) // a body with no mind spends nothing
	return CheckBudgetOn(spec, with)
}

// CheckBudgetOn is CheckBudget for the mind that the body would have, which is zero if it has none.
func CheckBudgetOn(spec manifest.Member, with manifest.Mind) error {
	inDollars := spec.USDPerDay != nil && *spec.USDPerDay > 0 // a budget of nothing binds at any price
	switch {
	case spec.Outside && (spec.USDPerDay != nil || spec.TokensPerDay != nil):
		return rpc.Invalid("%s is an outside body, whose model calls the cell cannot meter, so a budget "+
			"would never bind; remove its usd_per_day and tokens_per_day", spec.Name)
	case inDollars && thinks(spec) && with.Name != "" && !with.Priced():
		return rpc.Invalid("%s has usd_per_day, but mind %s has no prices, so that budget would never bind; "+
			"give the mind usd_per_mtok_in and usd_per_mtok_out, or give %[1]s tokens_per_day instead", spec.Name, with.Name)
	}
	return nil
}
