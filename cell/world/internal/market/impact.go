package market

import (
	"math"
	"strings"

	"github.com/cellward/cellward/cell/world/internal/engine"
	"github.com/cellward/cellward/cell/world/internal/expr"
	"github.com/cellward/cellward/cell/world/internal/pyrand"
	"github.com/cellward/cellward/cell/world/internal/value"
)

func r6(x float64) float64 { return value.Round(x, 6) }

// A quote is the market as one trader meets it.
type quote struct {
	price, liquidity float64
	short            bool // it may sell what it does not have
	cash, shares     float64
}

func marketImpact(s engine.Spec) engine.Resolution {
	s.Ignore("ticker")
	standing := quote{
		price: s.Get("current_price").Number(100), liquidity: s.Get("liquidity").Number(10_000),
		short: s.Get("allow_short").Bool(false),
	}
	return func(c *engine.Context) expr.Result {
		q := standing
		q.cash, q.shares = c.Actor.Number("cash"), c.Actor.Number("shares")
		x, listed := engine.Find(c, func(*exchange) bool { return true })
		if listed {
			q.price, q.liquidity, q.short, q.shares = x.Price, x.liquidity, x.short, x.Holdings[c.Actor.ID()].Shares
		}
		side := value.Text(c.Params["side"])
		if side != "buy" && side != "sell" {
			side = "buy"
			if strings.EqualFold(c.Action, "sell") {
				side = "sell"
			}
		}
		amount := value.NumberOr(c.Params["amount"], 0)
		if amount <= 0 {
			amount = q.whim(c.Rand, side, amount)
		}
		result := q.trade(side, amount, listed)
		result.Secret = c.Actor.Type().Hides("cash") || c.Actor.Type().Hides("shares")
		return result
	}
}

// whim returns an amount for a trader that names none: money to buy with, or shares to sell.
func (q quote) whim(r *pyrand.Rand, side string, asked float64) float64 {
	switch {
	case side == "buy" && q.cash > 0:
		return r2(q.cash * r.Uniform(0.05, 0.15))
	case side == "sell" && q.shares > 0:
		return r6(q.shares * r.Uniform(0.1, 0.3))
	case side == "sell" && q.short && q.cash > 0 && q.price > 0:
		return r6(q.cash * r.Uniform(0.05, 0.15) / q.price)
	}
	return asked
}

// trade prices an order. If it is charged, a purchase needs the cash.
func (q quote) trade(side string, amount float64, charged bool) expr.Result {
	const mostImpact, steepness, slack = 0.025, 0.08, 0.0001
	details := map[string]any{"side": side, "amount": amount}
	switch {
	case amount <= 0 || q.price <= 0 || amount > largest || q.price > largest || q.price < 1/largest:
		return expr.Result{Degree: 1, Details: details}
	case side == "sell" && !q.short && amount > q.shares+slack:
		details["held"] = q.shares
		return expr.Result{Degree: 1, Details: details}
	case side == "buy" && charged && amount > q.cash+slack:
		details["cash"] = q.cash
		return expr.Result{Degree: 1, Details: details}
	}
	worth, direction := amount, 1.0
	if side == "sell" {
		worth, direction = amount*q.price, -1
	}
	impact := 0.0
	if q.liquidity > 0 {
		impact = direction * min(mostImpact, steepness*math.Sqrt(worth/q.liquidity))
	}
	paid, after := q.price*(1+float64(impact*0.5)), q.price*(1+impact)
	shares := amount / paid
	if side == "sell" {
		shares, details["cash_received"] = amount, r4(amount*paid)
	}
	details["amount"], details["shares"], details["execution_price"] = r6(amount), r6(shares), r4(paid)
	details["price_before"], details["price_after"], details["new_price"] = r4(q.price), r4(after), r4(after)
	details["slippage_pct"] = r4(math.Abs(paid-q.price) / q.price * 100)
	return expr.Result{Success: true, Magnitude: r6(shares), Degree: 1, Details: details}
}
