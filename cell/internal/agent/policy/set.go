package policy

import (
	"fmt"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/shopspring/decimal"

	"github.com/cellward/cellward/cell/internal/kernel/hold"
	"github.com/cellward/cellward/cell/internal/manifest"
	"github.com/cellward/cellward/cell/internal/text/celexpr"
	"github.com/cellward/cellward/raftstore"
)

// A Set is some policies, compiled.
type Set []*rule

type rule struct {
	manifest.Policy
	setAt         int64
	when, sum, by *celexpr.Expr // nil where the policy has none
	approvers     *hold.Approvers

	counter string
	atMost  decimal.Decimal
}

// compiled has the latest editions, of however many cells are in this process.
var compiled, _ = lru.New[string, Set](16) // It fails only for a size of 0.

// Current returns the cell's policies.
func Current(tx *raftstore.Tx) (Set, error) {
	edition, err := editions.Get(tx, "")
	if err != nil {
		return nil, nil //nolint:nilerr // any fault but a missing row is kept by the transaction
	}
	if set, ok := compiled.Get(edition.Id); ok {
		return set, nil
	}
	set, err := Compile(All(tx))
	if err == nil {
		compiled.Add(edition.Id, set)
	}
	return set, err
}

// Compile returns the Set of some policies.
func Compile(all []*Policy) (Set, error) {
	var set Set
	for _, p := range all {
		r, err := compile(p.Spec())
		if err != nil {
			return nil, fmt.Errorf("compile policy %s: %w", p.Name, err)
		}
		r.setAt = p.SetAt
		set = append(set, r)
	}
	return set, nil
}

func compile(spec manifest.Policy) (r *rule, err error) {
	expression := func(text string, want celexpr.Result) (e *celexpr.Expr) {
		if text != "" && err == nil {
			e, err = celexpr.Compile(text, want)
		}
		return e
	}
	r = &rule{Policy: spec, when: expression(spec.When, celexpr.Condition), approvers: approversOf(spec)}
	if spec.Limit == nil {
		return r, err
	}
	r.sum, r.by = expression(spec.Limit.Sum, celexpr.Amount), expression(spec.Limit.By, celexpr.Key)
	if err != nil {
		return nil, err
	}
	r.counter = counterOf(spec)
	r.atMost, err = decimal.NewFromString(spec.Limit.AtMost)
	return r, err
}
