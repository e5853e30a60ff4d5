// Package auction holds the four auctions. Each is a resolution archetype: an attempt is a
// bid, and it succeeds if it wins, with the price as its magnitude. The action's own
// transfers take the money and hand over the goods, so a bid that could not be paid is void.
package auction

import (
	"cmp"
	"math"

	"github.com/cellward/cellward/cell/world/internal/engine"
	"github.com/cellward/cellward/cell/world/internal/expr"
	"github.com/cellward/cellward/cell/world/internal/limits"
	"github.com/cellward/cellward/cell/world/internal/state"
	"github.com/cellward/cellward/cell/world/internal/value"
)

// The kinds of auction, as their archetypes are named after "auction_".
const (
	sealedFirst  = "sealed_first"
	sealedSecond = "sealed_second"
	english      = "english"
	dutch        = "dutch"
)

// Register adds the archetypes to a registry.
func Register(r *engine.Registry) error {
	builders := map[string]func(engine.Spec) engine.Resolution{}
	for _, kind := range []string{sealedFirst, sealedSecond, english, dutch} {
		builders["auction_"+kind] = func(p engine.Spec) engine.Resolution { return compile(p, kind) }
	}
	return r.Resolutions.RegisterAll(builders)
}

type terms struct {
	id, kind string
	reserve  float64
	lots     int // how many times each lot can be sold

	opening, increment float64 // of an English auction
	start, decrement   float64 // of a Dutch one
}

func (t *terms) sealed() bool { return t.kind == sealedFirst || t.kind == sealedSecond }

// An auction is the sale of one lot or, if its action takes a target, of each target.
type auction struct {
	*terms `json:"-"`

	Lots map[string]*lot `json:"lots"` // by target
}

type lot struct {
	Bids   []bid `json:"bids"`   // those that stand, oldest first
	Raised int   `json:"raised"` // the round of the last
	Sold   int   `json:"sold"`
	Last   sale  `json:"last"`
}

type bid struct {
	engine.Pending
	Amount float64 `json:"amount"`
}

type sale struct {
	Winner string  `json:"winner"` // empty if there has been none
	Price  float64 `json:"price"`
	Round  int     `json:"round"`
}

func readTerms(p engine.Spec, id, kind string) *terms {
	amount := func(key string, aliases ...string) float64 {
		s := p.Get(key, aliases...)
		if s.Number(0) < 0 {
			s.Fail("Write 0 or more.", "a price cannot be negative")
		}
		return s.Number(0)
	}
	t := &terms{id: id, kind: kind, reserve: amount("reserve"), lots: p.Get("lots").Int(math.MaxInt32)}
	switch kind {
	case english:
		t.opening, t.increment = amount("current_high_bid"), amount("min_increment")
	case dutch:
		t.start, t.decrement = amount("current_price", "start_price"), amount("decrement")
	}
	return t
}

func compile(p engine.Spec, kind string) engine.Resolution {
	t := readTerms(p, p.Get("id").Text(p.ActionName()), kind)
	if t.sealed() {
		p.Seal()
	}
	part := engine.Share(p, "auction "+kind+" "+t.id, func() func() *auction {
		return func() *auction { return &auction{t, map[string]*lot{}} }
	})
	standingBid, accepts := p.Get("bid").Formula(), p.Get("accept").Bool(false)
	targeted := p.TakesTarget()
	return func(c *engine.Context) expr.Result {
		a, key := part(c), ""
		if targeted {
			key = c.Target.ID()
		}
		offered := c.Params["bid"]
		if offered == nil {
			offered, _ = standingBid.Eval(&c.Scope) // what is missing is no bid
		}
		l := a.lot(c.State, key)
		switch {
		case l.Sold >= a.lots:
			return lost("sold_out")
		case kind == dutch:
			return a.take(c, key, offered, accepts)
		}
		return a.bid(c, l, offered)
	}
}

func lost(reason string) expr.Result { return expr.Result{Details: map[string]any{"reason": reason}} }

const lotSize = 128

func (a *auction) Size() (size int) {
	for _, l := range a.Lots {
		size += lotSize
		for _, b := range l.Bids {
			size += b.Size()
		}
	}
	return size
}

func (a *auction) lot(s *state.State, key string) *lot {
	if a.Lots[key] == nil {
		a.Lots[key] = new(lot)
		s.Grow(lotSize)
	}
	return a.Lots[key]
}

// Inform shows each lot that has been bid for. Of sealed bids it shows the agent's own alone.
func (a *auction) Inform(c *engine.Context, p *engine.Perception) {
	data := a.describe(c, cmp.Or(a.Lots[""], new(lot)))
	data["kind"], data["reserve"] = a.kind, a.reserve
	targets := map[string]any{}
	for key, l := range a.Lots {
		if key != "" && c.State.Meter.Spend(limits.EventCost) {
			targets[key] = a.describe(c, l)
		}
	}
	if len(targets) > 0 {
		data["by_target"] = targets
	}
	p.Show("domain_auction_"+a.id, func() any { return value.Copy(data) })
}

func (a *auction) describe(c *engine.Context, l *lot) map[string]any {
	data := map[string]any{"sold_out": l.Sold >= a.lots}
	if l.Last.Winner != "" {
		data["last_sale"] = map[string]any{"winner_id": l.Last.Winner, "price": l.Last.Price, "round": l.Last.Round}
	}
	c.State.Meter.Spend(len(l.Bids))
	for _, b := range l.Bids {
		if b.Actor == c.Actor.ID() {
			data["your_bid"] = b.Amount
		}
	}
	switch a.kind {
	case dutch:
		data["price"] = a.asking(c, l)
	case english:
		data["high_bid"], data["min_increment"] = a.highBid(l), a.increment
		if len(l.Bids) > 0 {
			data["leader"] = l.Bids[len(l.Bids)-1].Actor
		}
	}
	return data
}
