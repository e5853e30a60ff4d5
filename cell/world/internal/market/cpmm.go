package market

import (
	"math"
	"strings"

	"github.com/cellward/cellward/cell/world/internal/engine"
	"github.com/cellward/cellward/cell/world/internal/expr"
	"github.com/cellward/cellward/cell/world/internal/value"
)

// fillShare is the most that one trade may add to a pool, as a share of it.
const fillShare = 0.05

// cpmm prices a purchase against the market's pools, or against fixed ones in a
// world with no market.
func cpmm(p engine.Spec) engine.Resolution {
	fixed, fixedFee := pools{
		amount(p.Get("yes_pool"), 1000), amount(p.Get("no_pool"), 1000),
	}, p.Get("trading_fee").Number(0)
	return func(c *engine.Context) expr.Result {
		against, feeRate := fixed, fixedFee
		for _, module := range c.Modules() {
			if m, ok := module.(*market); ok {
				against, feeRate = m.Pools, m.fee
			}
		}
		yes := !strings.Contains(c.Action, "no")
		if direction := c.Params["direction"]; direction != nil {
			yes = direction == "yes"
		}
		stake := value.NumberOr(c.Params["amount"], 0)
		if budget := c.Actor.Number("budget"); stake <= 0 && budget > 0 {
			stake = r2(budget * c.Rand.Uniform(0.08, 0.25))
		}
		return against.buy(yes, min(stake, largest), feeRate)
	}
}

func (p pools) buy(yes bool, stake, feeRate float64) expr.Result {
	fee, refunded := 0.0, 0.0
	if feeRate > 0 && stake > 0 {
		fee = r4(stake * feeRate)
		stake = r4(stake - fee)
	}
	failed := expr.Result{Degree: 1, Details: map[string]any{"direction": sideName(yes), "amount": stake}}
	if stake <= 0 || p.Yes <= 0 || p.No <= 0 {
		return failed
	}
	after := p
	own, other := &after.Yes, &after.No
	if !yes {
		own, other = other, own
	}
	if most := float64(*own * fillShare); stake > most {
		refunded, stake = r4(stake-most), r4(most)
	}
	*own += stake
	left := p.Yes * p.No / *own
	shares := *other - left
	*other = left
	if shares <= 0 || *own > largest {
		return failed
	}
	return expr.Result{Success: true, Magnitude: r4(shares), Degree: 1, Details: map[string]any{
		"direction": sideName(yes), "amount": stake + fee, "shares": r4(shares), "fee": fee, "refunded": refunded,
		"price_before": r4(p.price()), "price_after": r4(after.price()), "slippage": r4(math.Abs(after.price() - p.price())),
		"new_yes_pool": r4(after.Yes), "new_no_pool": r4(after.No),
	}}
}
