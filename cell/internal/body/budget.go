package body

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"

	"github.com/cellward/cellward/cell/internal/ask"
	"github.com/cellward/cellward/cell/internal/door"
	"github.com/cellward/cellward/cell/internal/hold"
	"github.com/cellward/cellward/cell/internal/mind"
	"github.com/cellward/cellward/cell/internal/record"
	"github.com/cellward/cellward/did/token"
	"github.com/cellward/cellward/raftstore"
)

// spent returns why the body may make no more model calls today, or "". Calls in
// flight when the budget runs out still finish, so it can be overrun by those.
func (r *run) spent(tx *raftstore.Tx) string {
	if r.spec.USDPerDay == nil {
		return ""
	}
	today := mind.Today(tx, r.body.Name)
	if budget := today.Budget(*r.spec.USDPerDay); today.Nanos >= budget {
		return fmt.Sprintf("%s has spent its budget for today, %s of %s; it starts afresh at midnight UTC, or a governing person can say “refill %[1]s with $5”",
			r.body.Name, mind.Dollars(today.Nanos), mind.Dollars(budget))
	}
	return ""
}

type refill struct {
	Body string  `json:"body"`
	USD  float64 `json:"usd"`
}

const largestRefill = 1e6

// newRefill returns a refill of so many dollars or, given none, of a day's budget.
func newRefill(tx *raftstore.Tx, name string, usd float64) (refill, error) {
	b := Find(tx, name)
	switch {
	case !b.Stands():
		return refill{}, door.Missing("there is no body named %s", door.Quote(name))
	case b.Spec().USDPerDay == nil:
		return refill{}, door.Conflict("%s has no daily budget, so there is nothing to refill", name)
	}
	if usd = cmp.Or(usd, *b.Spec().USDPerDay); !(usd > 0 && usd <= largestRefill) {
		return refill{}, door.Invalid("a refill is above zero and at most $1,000,000; say how much, as in “refill %s with $5”", name)
	}
	return refill{name, usd}, nil
}

func refillDeed() hold.Deed[refill] {
	return hold.Deed[refill]{
		Kind: "body.refill",
		Weigh: func(tx *raftstore.Tx, f refill) (hold.Terms, error) {
			_, err := newRefill(tx, f.Body, f.USD)
			words := fmt.Sprintf("Add %s to what %s may spend today.", mind.Dollars(mind.Nanos(f.USD)), f.Body)
			return hold.Terms{Class: hold.Consequential, Scope: token.Scope(Find(tx, f.Body).GetScope()), Words: words}, err
		},
		Impact: func(tx *raftstore.Tx, f refill) ([]*hold.Touch, error) {
			words := fmt.Sprintf("has spent %s today, and %s in all", mind.Dollars(mind.Today(tx, f.Body).Nanos), mind.Dollars(mind.Total(tx, f.Body).Nanos))
			return []*hold.Touch{{Kind: "body", Name: f.Body, Words: words}}, nil
		},
		Run: func(tx *raftstore.Tx, on hold.Occasion, f refill) error {
			nanos := mind.Nanos(f.USD)
			mind.Refill(tx, f.Body, nanos)
			return errors.Join(on.Append(tx, "body.refilled", "bodies/"+f.Body, record.Subject{"nano_usd": nanos}),
				on.Done(tx, "%s may spend %s more today.", f.Body, mind.Dollars(nanos)))
		},
	}
}

func (c *Crew) refillPhrase() ask.Phrase {
	return ask.Phrase{
		Say: "refill clerk with $5", Does: "Adds to a body's budget for today. It holds for a Yes.", Kind: ask.Objective, Governing: true,
		Opens: "refill", Parse: ask.Pattern(`refill ([\w-]+?)(?:'s budget)?(?: (?:with|by) \$? ?(\d+(?:\.\d+)?)(?: ?(?:dollars?|usd))?)?`),
		Do: func(tx *raftstore.Tx, a *ask.Ask, m []string) error {
			usd, _ := strconv.ParseFloat(m[1], 64) // the pattern took a number, or none
			f, err := newRefill(tx, door.Name(m[0]), usd)
			if err != nil {
				return err
			}
			return c.refilling.Ask(tx, a, f)
		},
	}
}
