package market

import (
	"math"
	"slices"
	"strconv"

	"github.com/cellward/cellward/cell/world/internal/engine"
	"github.com/cellward/cellward/cell/world/internal/value"
)

const guide = "A share pays 1 if its side turns out true and nothing otherwise. " +
	"The price of yes is the market's estimate of the chance. " +
	"Buy yes if you put the chance higher than that, and no if you put it lower. Buying moves the price against you."

func percent(price float64) string { return strconv.FormatFloat(price*100, 'f', 1, 64) + "%" }

// Perceive shows the market in the aggregate, and hides the traders from one another.
func (m *market) Perceive(c *engine.Context, seen *engine.Perception) map[string]any {
	seen.Hide(func(engine.Sighting) bool { return true })
	if !c.State.Meter.Spend(len(m.Positions)) {
		return nil
	}
	var own, all position
	holders := 0
	for _, held := range m.Positions {
		if held.Holder == c.Actor.ID() {
			own = held
		}
		if held.Yes > 0 || held.No > 0 {
			holders++
		}
		all.Yes, all.No = all.Yes+held.Yes, all.No+held.No
	}
	p := m.Pools.price()
	q := 1 - p
	history := m.Prices
	if len(history) == 0 {
		history = []float64{p}
	}
	mean, deviation := spread(history)
	return map[string]any{
		"market_question": m.question, "trading_guide": guide, "recent_arguments": value.List(m.Arguments),
		"current_price": r4(p), "current_price_pct": percent(p),
		"yes_cost": r4(p), "no_cost": r4(q), "yes_payout_if_win": r4(q), "no_payout_if_win": r4(1 - q),
		"yes_odds": r2(1 / max(p, 0.01)), "no_odds": r2(1 / max(q, 0.01)),
		"price_history": value.List(m.Prices), "volume_history": value.List(m.Volumes), "total_volume": r2(m.TotalVolume),
		"price_high": r4(slices.Max(history)), "price_low": r4(slices.Min(history)),
		"price_average": r4(mean), "volatility": r4(deviation),
		"sentiment": map[string]any{
			"short_term": trend(history, 5), "medium_term": trend(history, 15), "long_term": trend(history, historyKept),
		},
		"liquidity": map[string]any{"yes_pool": r2(m.Pools.Yes), "no_pool": r2(m.Pools.No)},
		"your_position": map[string]any{
			"yes_shares": r2(own.Yes), "no_shares": r2(own.No), "yes_shares_payout_if_win": r2(own.Yes),
			"no_shares_payout_if_win":   r2(own.No),
			"estimated_portfolio_value": r2(float64(own.Yes*p) + float64(own.No*q)),
		},
		"market_depth": map[string]any{
			"total_yes_interest": r2(all.Yes), "total_no_interest": r2(all.No),
			"active_participants": holders, "buy_sell_ratio": r2(all.Yes / max(all.No, 0.01)),
		},
	}
}

// spread returns the mean and the population standard deviation.
func spread(prices []float64) (mean, deviation float64) {
	n, squares := float64(len(prices)), 0.0
	for _, p := range prices {
		mean += p
	}
	mean /= n
	for _, p := range prices {
		squares += float64((p - mean) * (p - mean))
	}
	return mean, math.Sqrt(squares / n)
}

func trend(prices []float64, window int) string {
	switch change := prices[len(prices)-1] - prices[max(0, len(prices)-window)]; {
	case change > 0.02:
		return "bullish"
	case change < -0.02:
		return "bearish"
	}
	return "neutral"
}
