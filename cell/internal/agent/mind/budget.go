package mind

import (
	"fmt"

	"github.com/cellward/cellward/raftstore"
)

// A Budget is what an account may spend in a day. A nil limit is no limit.
type Budget struct {
	Account string // a body's name, or what PeerAccount returns
	USD     *float64
	Tokens  *int
}

// PeerAccount returns the account of all that the asks of the peer with a DID cause.
// No body's name has a space.
func PeerAccount(did string) string { return "peer " + did }

// A Gauge is how one limit of a budget stands today, in tokens or in billionths of a dollar.
type Gauge struct {
	InTokens bool
	Spent    uint64
	Reserved uint64 // by calls in flight
	Limit    uint64 // with today's refills
}

// Gauges returns one for each limit that the budget has.
func (b Budget) Gauges(tx *raftstore.Tx) (gauges []Gauge) {
	if !b.Binds() {
		return nil
	}
	today, account := Today(tx, b.Account), raftstore.Text(b.Account)
	if b.USD != nil {
		gauges = append(gauges, Gauge{
			Spent:    today.Nanos,
			Reserved: reservedNanos.Get(tx, account),
			Limit:    Nanos(*b.USD) + today.Refilled,
		})
	}
	if b.Tokens != nil {
		gauges = append(gauges, Gauge{
			InTokens: true,
			Spent:    today.TokensIn + today.TokensOut,
			Reserved: reservedTokens.Get(tx, account),
			Limit:    uint64(*b.Tokens) + today.RefilledTokens,
		})
	}
	return gauges
}

// Binds reports whether the budget has any limit.
func (b Budget) Binds() bool { return b.USD != nil || b.Tokens != nil }

// Exhausted returns a limit that today's spending has reached, if there is one.
func (b Budget) Exhausted(tx *raftstore.Tx) (Gauge, bool) {
	for _, g := range b.Gauges(tx) {
		if g.Spent >= g.Limit {
			return g, true
		}
	}
	return Gauge{}, false
}

// HasRoom reports whether some of the budget would be left if every call in flight
// cost all that it has reserved. A call begins only then, so only the last to begin
// can take the account past its budget.
func (b Budget) HasRoom(tx *raftstore.Tx) bool {
	for _, g := range b.Gauges(tx) {
		if g.Spent+g.Reserved >= g.Limit {
			return false
		}
	}
	return true
}

func (g Gauge) String() string {
	if g.InTokens {
		return fmt.Sprintf("%d of %d tokens", g.Spent, g.Limit)
	}
	return Dollars(g.Spent) + " of " + Dollars(g.Limit)
}

// Refill adds to an account's budget for today.
func Refill(tx *raftstore.Tx, account string, nanos, tokens uint64) {
	m := Today(tx, account)
	m.Refilled += nanos
	m.RefilledTokens += tokens
	meters.Put(tx, m)
}
