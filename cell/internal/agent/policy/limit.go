package policy

import (
	"context"
	"time"

	"github.com/shopspring/decimal"

	"github.com/cellward/cellward/cell/internal/kernel/alarm"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/manifest"
	"github.com/cellward/cellward/raftstore"
)

// A limit keeps a running total for each group, and the charges that make it up. The leader takes each out as it
// leaves the window. Until it has, the total is too high, and so no limit is ever passed.

var (
	running = raftstore.NewTable("limit.total", func(t *Total) raftstore.Key {
		return raftstore.Text(t.Counter).Text(t.Group)
	})
	charges = raftstore.NewTable("limit.charge", (*Charge).key)
	expiry  = alarm.New(charges, "limit.expiry", func(c *Charge) (int64, uint64) { return c.ExpiresAt, c.Seq })
	charged = raftstore.NewCounter("limit#")
)

func (c *Charge) key() raftstore.Key { return raftstore.Text(c.Call).Text(c.Counter) }

// counterOf names a limit's totals, which outlast any change to its policy but one to what is counted.
func counterOf(spec manifest.Policy) string {
	return spec.Name + " " + record.Hash(spec.Limit.Sum + "\x00" + spec.Limit.By)[:16]
}

// groupOf keeps a value of `by` short, and out of the keys of the store.
func groupOf(value string) string {
	if value == "" {
		return ""
	}
	return record.Hash(value)[:32]
}

type storedTotals struct{ tx *raftstore.Tx }

func (s storedTotals) used(counter, group string) decimal.Decimal {
	t, err := running.Get(s.tx, raftstore.Text(counter).Text(group))
	if err != nil { // any fault but a missing row is kept by the transaction
		return decimal.Zero
	}
	return decimal.RequireFromString(t.Amount)
}

func (s storedTotals) has(call, counter string) bool {
	return charges.Has(s.tx, raftstore.Text(call).Text(counter))
}

func (s storedTotals) add(counter, group string, amount decimal.Decimal) {
	total := s.used(counter, group).Add(amount)
	if total.IsZero() {
		running.Delete(s.tx, raftstore.Text(counter).Text(group))
		return
	}
	running.Put(s.tx, &Total{Counter: counter, Group: group, Amount: total.String()})
}

// Charge counts a call towards its limits, unless it counts already. The verdict must be of this transaction.
func (v Verdict) Charge(tx *raftstore.Tx, call string) {
	totals := storedTotals{tx}
	for _, f := range v.findings {
		if !f.charges || totals.has(call, f.counter) {
			continue
		}
		totals.add(f.counter, f.group, f.amount)
		charges.Put(tx, &Charge{
			Call: call, Counter: f.counter, Group: f.group, Amount: f.amount.String(),
			ExpiresAt: tx.Now().Add(time.Duration(f.Limit.Per)).UnixNano(), Seq: charged.Add(tx, "", 1),
		})
	}
}

// Charged reports whether a call is still in the window of a limit.
func Charged(tx *raftstore.Tx, call string) bool {
	for range charges.Scan(tx, raftstore.Range{Prefix: raftstore.Text(call)}) {
		return true
	}
	return false
}

// Release takes back the charges of a call that did not run.
func Release(tx *raftstore.Tx, call string) {
	for c := range charges.Scan(tx, raftstore.Range{Prefix: raftstore.Text(call)}) {
		c.remove(tx)
	}
}

func (c *Charge) remove(tx *raftstore.Tx) {
	charges.Delete(tx, c.key())
	storedTotals{tx}.add(c.Counter, c.Group, decimal.RequireFromString(c.Amount).Neg())
}

// loopExpire takes each charge out of its total when its window has passed. It runs on the leader.
func loopExpire(ctx context.Context, store *raftstore.Store) error {
	expire := func(tx *raftstore.Tx, c *Charge) error {
		c.remove(tx)
		return nil
	}
	return expiry.Loop(ctx, store, expire, func(_ *raftstore.Tx, _ *Charge, cause error) error { return cause })
}
