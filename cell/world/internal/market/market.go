// Package market holds two markets, each a module with a resolution. prediction_market
// and cpmm are a constant-product market in shares of yes and no. securities_trading and
// market_impact are one security, whose price each trade moves.
//
// Products are wrapped in float64 so that no processor fuses them with sums.
package market

import (
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/cellward/cellward/cell/world/internal/engine"
	"github.com/cellward/cellward/cell/world/internal/event"
	"github.com/cellward/cellward/cell/world/internal/limits"
	"github.com/cellward/cellward/cell/world/internal/pyrand"
	"github.com/cellward/cellward/cell/world/internal/state"
	"github.com/cellward/cellward/cell/world/internal/value"
)

// Register adds the modules and their resolutions to a registry.
func Register(r *engine.Registry) error {
	return errors.Join(
		r.Modules.Register("prediction_market", compile),
		r.Resolutions.Register("cpmm", cpmm),
		r.Modules.Register("securities_trading", compileExchange),
		r.Resolutions.Register("market_impact", marketImpact),
	)
}

const (
	historyKept   = 50
	argumentsKept = 10

	// largest bounds every sum of money, so that no total or product overflows.
	largest = 1e100
)

func r2(x float64) float64 { return value.Round(x, 2) }
func r4(x float64) float64 { return value.Round(x, 4) }

type terms struct {
	question string
	fee      float64

	// Of the positions that agents start with, if endowed.
	endowed        bool
	ratio, avgSize float64
}

type market struct {
	engine.BaseModule `json:"-"`
	*terms            `json:"-"`

	Pools       pools      `json:"pools"`
	Opened      bool       `json:"opened"`    // the first tick has passed
	Positions   []position `json:"positions"` // in order of first holding
	Prices      []float64  `json:"prices"`
	Volumes     []float64  `json:"volumes"`
	Volume      float64    `json:"volume"` // since the last tick, as is Trades
	Trades      int        `json:"trades"`
	TotalVolume float64    `json:"total_volume"`
	Arguments   []string   `json:"arguments"`
}

type pools struct {
	Yes float64 `json:"yes"`
	No  float64 `json:"no"`
}

// price is the price of a share of yes.
func (p pools) price() float64 {
	if p.Yes+p.No <= 0 {
		return 0.5
	}
	return p.Yes / (p.Yes + p.No)
}

type position struct {
	Holder string  `json:"holder"`
	Yes    float64 `json:"yes"`
	No     float64 `json:"no"`
}

func amount(s engine.Spec, fallback float64) float64 {
	x := s.Number(fallback)
	if math.Abs(x) > largest {
		s.Fail("Use a smaller number.", "an amount cannot be above %g", largest)
	}
	return x
}

func compile(p engine.Spec) func() engine.Module {
	start := p.Get("initial_positions")
	t := &terms{
		question: p.Get("question").Prose(), fee: p.Get("trading_fee").Number(0),
		endowed: start.Used(), ratio: start.Get("ratio").Number(0.5), avgSize: amount(start.Get("avg_size"), 50),
	}
	if t.avgSize <= 0 {
		start.Get("avg_size").Fail("Leave out initial_positions for none.", "avg_size must be above 0")
	}
	liquidity, price := amount(p.Get("initial_liquidity"), 1000), min(0.99, max(0.01, p.Get("initial_price").Number(0.5)))
	var earlier []float64
	for item := range p.Get("price_history_seed").Items() {
		earlier = keepLast(historyKept, earlier, r4(amount(item, 0)))
	}
	return func() engine.Module {
		return &market{
			terms: t, Pools: pools{liquidity * price, liquidity * (1 - price)},
			Prices: slices.Clone(earlier), Volumes: make([]float64, len(earlier)),
		}
	}
}

func keepLast[T any](n int, list []T, item T) []T {
	return append(list[max(0, len(list)-n+1):], item)
}

func (m *market) Tick(c *engine.Context) {
	if !m.Opened && m.endowed {
		m.endow(c)
	}
	m.Opened = true
	price, volume, trades := r4(m.Pools.price()), r2(m.Volume), m.Trades
	m.Prices, m.Volumes = keepLast(historyKept, m.Prices, price), keepLast(historyKept, m.Volumes, volume)
	m.TotalVolume += m.Volume
	m.Volume, m.Trades = 0, 0
	c.Announce("market_tick", "The market stands at "+percent(price)+".", map[string]any{
		"round": c.State.Round, "price": price, "yes_pool": r2(m.Pools.Yes),
		"no_pool": r2(m.Pools.No), "volume": volume, "trades": trades,
	})
}

// endow gives a sample of the agents positions, as if they had traded before.
func (m *market) endow(c *engine.Context) {
	agents := c.State.Agents()
	if !c.State.Meter.Spend(limits.EventCost * len(agents)) {
		return
	}
	slices.SortFunc(agents, func(a, b *state.Entity) int { return strings.Compare(a.ID(), b.ID()) })
	n := float64(len(agents))
	for _, e := range pyrand.Sample(c.Rand, agents, int(max(1, min(n, n*m.ratio)))) {
		budget := e.Number("budget")
		if budget <= 0 {
			continue
		}
		size := max(1, math.Exp(math.Log(m.avgSize)+float64(0.8*c.Rand.Normal())))
		each := m.Pools.price()
		yes := value.NumberOr(e.Get("belief"), 0.5) > each
		if !yes {
			each = 1 - each
		}
		if size*each > 0.6*budget {
			size = 0.6 * budget / max(each, 0.01)
		}
		if size >= 0.5 {
			m.Positions = append(m.Positions, position{Holder: e.ID()})
			m.Positions[len(m.Positions)-1].credit(yes, r2(size))
			c.State.SetNumber(e, "budget", r2(budget-float64(size*each)))
		}
	}
}

func (p *position) credit(yes bool, shares float64) {
	if yes {
		p.Yes += shares
	} else {
		p.No += shares
	}
}

func buys(action string) bool { return action == "buy_yes" || action == "buy_no" }

func (m *market) Validate(c *engine.Context) error {
	if buys(c.Action) && c.Actor.Number("budget") <= 0 {
		return errors.New("there is no budget left to trade with")
	}
	return nil
}

var stances = map[string]string{"argue_for": "[FOR] ", "argue_against": "[AGAINST] "}

func (m *market) AfterResolution(c *engine.Context) {
	if stance, ok := stances[c.Action]; ok {
		m.Arguments = keepLast(argumentsKept, m.Arguments, stance+event.Verdict(c.Result.Success, c.Result.Partial))
	}
	if !c.Result.Success || !buys(c.Action) || !c.State.Meter.Spend(len(m.Positions)/4) {
		return
	}
	detail := func(key string, fallback float64) float64 { return value.NumberOr(c.Result.Details[key], fallback) }
	m.Pools = pools{detail("new_yes_pool", m.Pools.Yes), detail("new_no_pool", m.Pools.No)}
	spent, shares, yes := detail("amount", 0), detail("shares", 0), c.Result.Details["direction"] != "no"

	i := slices.IndexFunc(m.Positions, func(p position) bool { return p.Holder == c.Actor.ID() })
	if i < 0 {
		i, m.Positions = len(m.Positions), append(m.Positions, position{Holder: c.Actor.ID()})
	}
	m.Positions[i].credit(yes, shares)
	m.Volume += spent
	m.Trades++
	c.State.SetNumber(c.Actor, "budget", r2(c.Actor.Number("budget")-spent))
	c.Announce("market_trade", "Shares of "+sideName(yes)+" are bought.", map[string]any{
		"actor": c.Actor.ID(), "direction": sideName(yes), "amount": spent, "shares": shares,
		"price_after": detail("price_after", m.Pools.price()),
	})
}

func sideName(yes bool) string {
	if yes {
		return "yes"
	}
	return "no"
}
