package market

import (
	"errors"
	"math"
	"slices"

	"github.com/cellward/cellward/cell/world/internal/doc"
	"github.com/cellward/cellward/cell/world/internal/engine"
	"github.com/cellward/cellward/cell/world/internal/value"
)

type listing struct {
	ticker, currency string
	liquidity, drift float64
	short            bool
}

// An exchange is the securities_trading module. Every trader starts with no shares.
type exchange struct {
	engine.BaseModule `json:"-"`
	*listing          `json:"-"`

	Price    float64            `json:"price"`
	Holdings map[string]holding `json:"holdings"`
	Tape     tape               `json:"tape"`
	Open     bar                `json:"open"` // the trades since the last tick
	Volume   float64            `json:"volume"`
}

type holding struct {
	Shares   float64 `json:"shares"` // below 0 if it is short
	Entry    float64 `json:"entry"`  // the mean price at which they were taken on
	Realized float64 `json:"realized"`
}

// A bar is one round of trading.
type bar struct {
	Round  int     `json:"round"`
	Price  float64 `json:"price"`
	Trades int     `json:"trades"`
	Volume float64 `json:"volume"`
	Bought float64 `json:"bought"`
	Sold   float64 `json:"sold"`
}

func compileExchange(p engine.Spec) func() engine.Module {
	l := &listing{
		ticker: p.Get("ticker").Text("ASSET"), currency: p.Get("quote_currency").Text("USD"),
		liquidity: p.Get("liquidity").Number(10_000), drift: p.Get("drift_per_round").Number(0),
		short: p.Get("allow_short").Bool(false),
	}
	price := p.Get("initial_price").Number(100)
	if price <= 0 || price > largest {
		p.Get("initial_price").Fail("Write a price above 0.", "the price is out of range")
	}
	var past tape
	seeds := slices.Collect(p.Get("price_history_seed").Items())
	for i, seed := range seeds {
		if x := r4(seed.Number(0)); x > 0 && x <= largest {
			past.add(bar{Round: i - len(seeds), Price: x})
			price = x
		}
	}
	for e := range p.Start().Everyone() {
		if e.Number("shares") != 0 {
			p.Warn("Give it cash in their place.",
				"%s starts with shares, but the exchange counts only those that are bought on it", doc.Quote(e.ID()))
			break
		}
	}
	return func() engine.Module {
		own := past
		own.Bars = slices.Clone(past.Bars)
		return &exchange{listing: l, Price: price, Holdings: map[string]holding{}, Tape: own}
	}
}

func (x *exchange) Tick(c *engine.Context) {
	const lowestPrice = 0.01
	if x.drift != 0 {
		x.Price = min(largest, max(lowestPrice, x.Price*(1+x.drift)))
	}
	b := bar{c.State.Round, r4(x.Price), x.Open.Trades, r2(x.Open.Volume), r2(x.Open.Bought), r2(x.Open.Sold)}
	x.Tape.add(b)
	x.Open = bar{}
	c.Announce("market_tick", x.ticker+" stands at "+value.Text(b.Price)+".", map[string]any{
		"round": b.Round, "ticker": x.ticker, "price": b.Price, "trades": b.Trades,
		"volume": b.Volume, "buy_volume": b.Bought, "sell_volume": b.Sold,
	})
}

func (x *exchange) Validate(c *engine.Context) error {
	switch {
	case c.Action == "buy" && c.Actor.Number("cash") <= 0:
		return errors.New("there is no cash to buy with")
	case c.Action == "sell" && !x.short && x.Holdings[c.Actor.ID()].Shares <= 0:
		return errors.New("there are no shares to sell")
	}
	return nil
}

func (x *exchange) AfterResolution(c *engine.Context) {
	details := c.Result.Details
	number := func(key string) float64 { return value.NumberOr(details[key], 0) }
	side, shares, price := value.Text(details["side"]), number("shares"), number("execution_price")
	if !c.Result.Success || c.Action != "buy" && c.Action != "sell" || side == "" || shares <= 0 {
		return
	}
	h, cash := x.Holdings[c.Actor.ID()], c.Actor.Number("cash")
	money := number("amount")
	if side == "buy" {
		h.buy(shares, price, money)
		cash, x.Open.Bought = max(0, cash-money), x.Open.Bought+money
	} else {
		money = number("cash_received")
		h.sell(shares, price, x.short)
		cash, x.Open.Sold = cash+money, x.Open.Sold+money
	}
	x.Price, x.Holdings[c.Actor.ID()], x.Volume = number("new_price"), h, x.Volume+money
	x.Open.Trades, x.Open.Volume = x.Open.Trades+1, x.Open.Volume+money
	c.State.SetNumber(c.Actor, "cash", cash)
	c.State.SetNumber(c.Actor, "shares", h.Shares)
	c.Announce("trade_executed", c.Actor.Name()+" trades "+x.ticker+".", engine.Withhold(map[string]any{
		"ticker": x.ticker, "actor_id": c.Actor.ID(), "side": side, "shares": shares,
		"execution_price": price, "new_price": x.Price, "position_shares": r6(h.Shares),
	}, c.Actor, "shares", "shares", "position_shares"))
}

const dust = 1e-9

func (h *holding) buy(shares, price, cost float64) {
	had := h.Shares
	h.Shares += shares
	if had >= 0 {
		h.Entry = (float64(had*h.Entry) + cost) / h.Shares
		return
	}
	h.Realized += float64((h.Entry - price) * min(shares, -had))
	if h.Shares > 0 {
		h.Entry = price
	} else if math.Abs(h.Shares) < dust {
		h.Entry = 0
	}
}

func (h *holding) sell(shares, price float64, short bool) {
	closed, least := shares, 0.0001
	if short {
		closed, least = max(0, min(h.Shares, shares)), dust
	}
	h.Realized += float64((price - h.Entry) * closed)
	h.Shares -= shares
	if short && h.Shares < 0 {
		h.Entry = price
	} else if h.Shares < least {
		h.Shares, h.Entry = 0, 0
	}
}

// Glimpse shows the market in the aggregate, and hides the traders from one another.
func (x *exchange) Glimpse(c *engine.Context, p *engine.Perception) func() any {
	p.HideAll()
	l, price, volume, h, past := x.listing, x.Price, x.Volume, x.Holdings[c.Actor.ID()], x.Tape
	return func() any {
		data := past.describe()
		data["ticker"], data["quote_currency"], data["liquidity"] = l.ticker, l.currency, r2(l.liquidity)
		data["current_price"], data["total_volume"] = r4(price), r2(volume)
		data["your_position"] = map[string]any{
			"shares": r6(h.Shares), "avg_entry_price": r4(h.Entry), "realized_pnl": r2(h.Realized),
			"unrealized_pnl": r2((price - h.Entry) * h.Shares), "portfolio_value": r2(h.Shares * price),
		}
		return data
	}
}
