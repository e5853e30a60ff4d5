// Package slots is the slots module: places with room for only so many, which charge
// and reward whoever claims them.
package slots

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/cellward/cellward/cell/world/internal/doc"
	"github.com/cellward/cellward/cell/world/internal/engine"
	"github.com/cellward/cellward/cell/world/internal/expr"
	"github.com/cellward/cellward/cell/world/internal/limits"
	"github.com/cellward/cellward/cell/world/internal/state"
	"github.com/cellward/cellward/cell/world/internal/value"
)

// Register adds the module and its effects to a registry.
func Register(r *engine.Registry) error {
	return errors.Join(
		r.Modules.Register("slots", compile),
		r.Effects.Register("claim_slot", claim),
		r.Effects.Register("release_slot", release),
	)
}

type slot struct {
	id, description string
	capacity        int
	cost            []price
	reward          engine.Effects
}

// A price is an amount of a resource or, if none has that name, of a property.
type price struct {
	of     string
	amount float64
}

type layout struct {
	id, resetOn string
	slots       []slot
	places      map[string]int // by id
}

type slots struct {
	engine.BaseModule `json:"-"`
	*layout           `json:"-"`

	Claims [][]string `json:"claims"` // by slot; replaced whole, so that a perception can hold it
}

func compile(p engine.Spec) func() engine.Module {
	l := &layout{id: p.Get("id").Text("slots"), resetOn: p.Get("reset_on").Text("round_end"), places: map[string]int{}}
	if l.resetOn != "round_end" && l.resetOn != "manual" && !strings.HasPrefix(l.resetOn, "phase:") {
		p.Get("reset_on").Doubt("time to reset", l.resetOn, []string{"round_end", "manual", "phase:NAME"})
	}
	for s := range p.Get("slots").Items() {
		one := slot{
			id: s.Get("id").Name(), description: s.Get("description").Prose(),
			capacity: s.Get("capacity").Int(1), reward: s.Get("reward").Effects(),
		}
		for of, amount := range s.Get("cost").Members() {
			one.cost = append(one.cost, price{of, amount.Number(0)})
			if amount.Number(0) < 0 {
				amount.Fail("Make it a reward.", "a cost cannot be negative")
			}
		}
		if _, taken := l.places[one.id]; taken {
			s.Get("id").Fail("Rename one of them.", "the slot %s is declared twice", doc.Quote(one.id))
		}
		l.places[one.id] = len(l.slots)
		l.slots = append(l.slots, one)
	}
	return func() engine.Module { return &slots{layout: l, Claims: make([][]string, len(l.slots))} }
}

const claimSize = 32

func (m *slots) Size() (size int) {
	for _, claimers := range m.Claims {
		size += claimSize * len(claimers)
	}
	return size
}

func (m *slots) put(s *state.State, place int, claimers []string) {
	s.Meter.Spend(len(m.Claims) + len(claimers))
	s.Grow(claimSize * (len(claimers) - len(m.Claims[place])))
	m.Claims = slices.Clone(m.Claims)
	m.Claims[place] = claimers
}

func (m *slots) Tick(c *engine.Context) {
	if m.resetOn == "round_end" {
		m.reset(c)
	}
}

func (m *slots) OpenPhase(c *engine.Context, name string) {
	if phase, ok := strings.CutPrefix(m.resetOn, "phase:"); ok && phase == name {
		m.reset(c)
	}
}

func (m *slots) reset(c *engine.Context) {
	was := m.Claims
	c.State.Meter.Spend(len(was))
	c.State.Grow(-m.Size())
	m.Claims = make([][]string, len(was))
	for place, claimers := range was {
		if id := m.slots[place].id; len(claimers) > 0 {
			c.Announce("slots_reset", "The slot "+id+" is free again.",
				map[string]any{"slot_id": id, "released": value.List(claimers)})
		}
	}
}

// onSlot makes an effect that works on the slot that its value names, in the module that its field names.
func onSlot(s engine.Spec, work func(c *engine.Context, m *slots, e *state.Entity, id string)) engine.Effect {
	module, argument := cmp.Or(s.Get("field").Text(""), "slots"), s.Argument()
	return engine.OnEntity(func(c *engine.Context, e *state.Entity) error {
		id := value.Text(argument(c))
		if m, ok := engine.Find(c, func(m *slots) bool { return m.id == module }); ok && id != "" {
			work(c, m, e, id)
		}
		return nil
	})
}

// refusal says why an entity cannot claim a slot, or returns "".
func (m *slots) refusal(s *state.State, e *state.Entity, id string) string {
	place, known := m.places[id]
	if !known {
		return "no_such_slot"
	}
	claimers, one := m.Claims[place], &m.slots[place]
	s.Meter.Spend(len(claimers) + limits.EffectCost*len(one.cost))
	switch {
	case slices.Contains(claimers, e.ID()):
		return "already_claimed_by_you"
	case len(claimers) >= one.capacity:
		return "slot_full"
	case slices.ContainsFunc(one.cost, func(p price) bool { return !p.affordable(s, e) }):
		return "cannot_afford"
	}
	return ""
}

func claim(s engine.Spec) engine.Effect {
	return onSlot(s, func(c *engine.Context, m *slots, e *state.Entity, id string) {
		refusal := m.refusal(c.State, e, id)
		c.Note(map[string]any{
			"slots": m.id, "slot_id": id, "entity": e.ID(), "claimed": refusal == "", "error": value.OrNull(refusal),
		})
		if refusal != "" {
			return
		}
		place := m.places[id]
		for _, p := range m.slots[place].cost {
			p.charge(c, e)
		}
		m.put(c.State, place, slices.Concat(m.Claims[place], []string{e.ID()}))
		c.Tell("slot_claimed", e, e.Name()+" claims "+id+".", map[string]any{"slots_id": m.id, "slot_id": id})
		inner := c.Branch()
		inner.Params[expr.Claimer] = e
		inner.Run(m.slots[place].reward)
	})
}

func release(s engine.Spec) engine.Effect {
	return onSlot(s, func(c *engine.Context, m *slots, e *state.Entity, id string) {
		place, known := m.places[id]
		held := known && c.State.Meter.Spend(len(m.Claims[place])) && slices.Contains(m.Claims[place], e.ID())
		if held {
			m.put(c.State, place, slices.DeleteFunc(slices.Clone(m.Claims[place]), func(id string) bool { return id == e.ID() }))
		}
		c.Note(map[string]any{"slots": m.id, "slot_id": id, "entity": e.ID(), "released": held})
	})
}

func (m *slots) Glimpse(c *engine.Context, _ *engine.Perception) func() any {
	l, claims, own := m.layout, m.Claims, c.Actor.ID()
	c.State.Meter.Spend(len(claims))
	return func() any {
		shown, available := make([]any, len(l.slots)), 0.0
		for place, one := range l.slots {
			cost, free := map[string]any{}, one.capacity-len(claims[place])
			for _, p := range one.cost {
				cost[p.of] = p.amount
			}
			if free > 0 {
				available++
			}
			shown[place] = map[string]any{
				"id": one.id, "description": one.description, "cost": cost, "capacity": float64(one.capacity),
				"free": float64(free), "claimed_by": value.List(claims[place]),
				"you_have_claimed": slices.Contains(claims[place], own),
			}
		}
		return map[string]any{"slots_id": l.id, "slots": shown, "available_count": available}
	}
}
