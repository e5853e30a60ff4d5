package body

import (
	"github.com/cellward/cellward/cell/internal/agent/mind"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/cell/internal/manifest"
	"github.com/cellward/cellward/raftstore"
)

// Budget returns what the body may spend in a day.
func (b *Body) Budget() mind.Budget { return BudgetOf(b.Name, b.Spec()) }

// BudgetOf returns what a body with a template may spend in a day.
func BudgetOf(name string, spec manifest.Member) mind.Budget {
	return mind.Budget{Account: name, USD: spec.USDPerDay, Tokens: spec.TokensPerDay}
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
	case inDollars && Thinks(spec) && with.Name != "" && !with.Priced():
		return rpc.Invalid("%s has usd_per_day, but mind %s has no prices, so that budget would never bind; "+
			"give the mind usd_per_mtok_in and usd_per_mtok_out, or give %[1]s tokens_per_day instead", spec.Name, with.Name)
	}
	return nil
}
