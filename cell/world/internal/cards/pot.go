package cards

import (
	"cmp"
	"math"

	"github.com/cellward/cellward/cell/world/internal/doc"
	"github.com/cellward/cellward/cell/world/internal/engine"
	"github.com/cellward/cellward/cell/world/internal/limits"
	"github.com/cellward/cellward/cell/world/internal/poker"
	"github.com/cellward/cellward/cell/world/internal/state"
	"github.com/cellward/cellward/cell/world/internal/value"
)

// A pot is where stakes lie: with an entity, or else among the unallocated supply.
type pot struct {
	resource *state.Resource // nil if the template has none of that name
	entity   string
	// floor is the unallocated amount of an empty pot. It is below 0 where the template
	// hands out more of a conserved resource than it supplies.
	floor float64
}

func readPot(p engine.Spec, key string) pot {
	name := p.Get(key).Text("chips")
	found := pot{resource: p.Start().Schema.Resources[name], entity: p.Get("pot_entity").Text("")}
	if found.resource == nil {
		p.Get(key).Warn("Declare it in resource_types.", "there is no resource %s, so no stakes move", doc.Quote(name))
	} else {
		found.floor = min(0, p.Start().Pool(name).Unallocated)
	}
	return found
}

// holder returns the id that the pot is held under, or "" for the unallocated supply.
func (p pot) holder(s *state.State) string {
	return cmp.Or(state.ID(lookFor(s, p.entity)), p.entity)
}

func (p pot) amount(s *state.State) float64 {
	pool := s.Pool(p.resource.Name)
	if id := p.holder(s); id != "" {
		return pool.Holdings[id]
	}
	return max(0, pool.Unallocated-p.floor)
}

// pay moves an amount from a player to the pot or, if it is negative, back. It moves
// nothing, and reports false, if either would overflow.
func (p pot) pay(s *state.State, player *state.Entity, amount float64) bool {
	pool, id := s.Pool(p.resource.Name), p.holder(s)
	if !value.Finite(p.amount(s)+amount) || !value.Finite(pool.Holdings[player.ID()]-amount) {
		return false
	}
	pool.Holdings[player.ID()] -= amount
	if id == "" {
		pool.Unallocated += amount
	} else {
		pool.Holdings[id] += amount
	}
	return true
}

func (p pot) portion(amount float64) float64 {
	if p.resource.Discrete {
		return math.Trunc(amount)
	}
	return amount
}

func collectAntes(p engine.Spec) engine.Handler {
	stakes, ante, kind := readPot(p, "resource"), p.Get("amount").Number(10), p.Get("source_type").TypeName()
	return func(c *engine.Context) error {
		if stakes.resource == nil {
			return nil
		}
		name, collected := stakes.resource.Name, 0.0
		for _, e := range c.State.Agents() {
			amount := stakes.portion(min(ante, c.State.Pool(name).Holdings[e.ID()]-max(0, stakes.resource.Bounds.Min)))
			if amount <= 0 || kind != "" && e.Type().Name != kind {
				continue
			}
			if stakes.pay(c.State, e, amount) {
				collected += amount
			}
		}
		report(c, nil, "collect_antes", "The antes are in.", map[string]any{"resource": name, "amount": collected})
		return nil
	}
}

// pokerShowdown shares the pot among the best hands. What cannot be shared evenly stays in it.
func pokerShowdown(p engine.Spec) engine.Handler {
	stakes, community := readPot(p, "pot_resource"), readCommunityPile(p, "table")
	kind, hand := p.Get("player_type").TypeName(), p.Get("hand_property").Text("hand")
	return func(c *engine.Context) error {
		shared := cardsOf(lookFor(c.State, community.entity), community.property)
		winners := bestHands(c.State, playersOf(c.State, kind), hand, shared)
		if len(winners) == 0 {
			report(c, nil, "poker_showdown", "Nobody is left to show a hand.", map[string]any{"winner": nil})
			return nil
		}
		total, shown := 0.0, map[string]any{}
		if stakes.resource != nil {
			total = stakes.amount(c.State)
		}
		for _, e := range winners {
			shown[e.ID()] = cardsOf(e, hand)
			if stakes.resource != nil {
				stakes.pay(c.State, e, -stakes.portion(total/float64(len(winners))))
			}
		}
		report(c, nil, "poker_showdown", "The best hand takes the pot.",
			map[string]any{"winners": value.List(state.IDs(winners)), "pot": total, "hands": shown})
		return nil
	}
}

// bestHands returns those with the best hand, of the players that have one and have not folded.
func bestHands(s *state.State, players []*state.Entity, hand string, shared []any) (winners []*state.Entity) {
	best := 0.0
	for _, e := range players {
		hole := cardsOf(e, hand)
		if len(hole) == 0 || value.Truthy(e.Get("folded")) || !s.Meter.Spend(limits.EventCost+4*(len(hole)+len(shared))) {
			continue
		}
		switch score := poker.Score(hole, shared); {
		case score > best:
			best, winners = score, append(winners[:0], e)
		case score == best:
			winners = append(winners, e)
		}
	}
	return winners
}
