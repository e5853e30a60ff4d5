package body

import (
	"fmt"
	"strings"

	"github.com/cellward/cellward/cell/internal/agent/mind"
	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/hold"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/did/token"
	"github.com/cellward/cellward/raftstore"
)

// A refill adds to what a body may spend today.
type refill struct {
	Body   string  `json:"body"`
	USD    float64 `json:"usd"`
	Tokens uint64  `json:"tokens,omitempty"`
}

// newRefill checks a refill. One of no amount becomes one of a day's budget.
func newRefill(tx *raftstore.Tx, f refill) (refill, error) {
	b := Find(tx, f.Body)
	if !b.IsActive() {
		return f, rpc.Missing("there is no body named %s", rpc.Quote(f.Body))
	}
	budget := b.Budget()
	if f.USD == 0 && f.Tokens == 0 {
		if budget.USD != nil {
			f.USD = *budget.USD
		}
		if budget.Tokens != nil {
			f.Tokens = uint64(*budget.Tokens)
		}
	}
	switch {
	case !budget.Binds():
		return f, rpc.Conflict("%s has no daily budget, so there is nothing to refill", f.Body)
	case f.USD != 0 && budget.USD == nil:
		return f, rpc.Conflict("the budget of %s is in tokens; say “refill %[1]s with 100000 tokens”", f.Body)
	case f.Tokens != 0 && budget.Tokens == nil:
		return f, rpc.Conflict("the budget of %s is in dollars; say “refill %[1]s with $5”", f.Body)
	case f.Tokens > largestTokenRefill, budget.USD == nil && f.Tokens == 0:
		return f, rpc.Invalid("a refill is above zero and at most 10,000,000,000 tokens; "+
			"say how much, as in “refill %s with 100000 tokens”", f.Body)
	case !(f.USD >= 0 && f.USD <= largestRefill), f.USD == 0 && f.Tokens == 0:
		return f, rpc.Invalid("a refill is above zero and at most $1,000,000; "+
			"say how much, as in “refill %s with $5”", f.Body)
	}
	return f, nil
}

func (f refill) amount() string {
	var parts []string
	if f.USD > 0 {
		parts = append(parts, mind.Dollars(mind.Nanos(f.USD)))
	}
	if f.Tokens > 0 {
		parts = append(parts, fmt.Sprintf("%d tokens", f.Tokens))
	}
	return strings.Join(parts, " and ")
}

func refillDeed() *hold.Deed[refill] {
	return &hold.Deed[refill]{
		Kind: "body.refill",
		Weigh: func(tx *raftstore.Tx, f refill) (hold.Terms, error) {
			_, err := newRefill(tx, f)
			words := fmt.Sprintf("Add %s to what %s may spend today.", f.amount(), f.Body)
			return hold.Terms{Class: hold.Consequential, Scope: token.Scope(Find(tx, f.Body).GetScope()), Words: words}, err
		},
		Impact: func(tx *raftstore.Tx, f refill) ([]*hold.Touch, error) {
			today, total := mind.Today(tx, f.Body), mind.Total(tx, f.Body)
			words := fmt.Sprintf("has spent %s today, and %s in all", mind.Dollars(today.Nanos), mind.Dollars(total.Nanos))
			if f.Tokens > 0 {
				words += fmt.Sprintf("; it has used %d tokens today", today.TokensIn+today.TokensOut)
			}
			return []*hold.Touch{{Kind: "body", Name: f.Body, Words: words}}, nil
		},
		Run: func(tx *raftstore.Tx, on hold.Occasion, f refill) error {
			nanos := mind.Nanos(f.USD)
			mind.Refill(tx, f.Body, nanos, f.Tokens)
			subject := record.Subject{"nano_usd": nanos, "tokens": f.Tokens}
			if err := on.Append(tx, "body.refilled", "bodies/"+f.Body, subject); err != nil {
				return err
			}
			return on.Done(tx, "%s may spend %s more today.", f.Body, f.amount())
		},
	}
}

// anAmount matches whatever is meant as one, so that one that cannot be read is refused, and not passed to the
// librarian.
const anAmount = `.*(?:\d|\p{Sc}|dollar|token).*?`

func (r *Registry) refillPhrase() ask.Phrase {
	return ask.Phrase{
		Say: "refill clerk with $5", Does: "Adds dollars, or tokens, to a body's budget for today. It holds for a Yes.",
		Kind: ask.Objective, Governing: true, Opens: "refill",
		Parse: ask.Pattern(`refill (?:the )?([\w-]+?)(?:'s budget)?(?:(?: with| by|[,:]) (` +
			anAmount + `)| (\p{Sc} ?\d.*|\d.*))?`),
		Do: func(tx *raftstore.Tx, a *ask.Ask, m []string) (err error) {
			f := refill{Body: rpc.Name(m[0])}
			if amount := m[1] + m[2]; amount != "" {
				f.USD, f.Tokens, err = readAmount(amount)
				if err != nil {
					return err
				}
			}
			if f, err = newRefill(tx, f); err != nil {
				return err
			}
			return r.refilling.Ask(tx, a, f)
		},
	}
}
