package engine

import (
	"iter"
	"slices"

	"github.com/cellward/cellward/cell/world/internal/limits"
	"github.com/cellward/cellward/cell/world/internal/state"
	"github.com/cellward/cellward/cell/world/internal/value"
)

// A Perception is what one agent knows when it decides. It is the agent's to keep:
// nothing in it changes later, and changing what it returns changes nothing in
// the world.
type Perception struct {
	// Who sees what is settled when the turn is offered. The result is held as
	// references to parts of the state that never change, so little is copied.
	card       *state.Card
	properties state.Properties
	others     []heldSighting
	past       history
	phase      *phase
	round      int
	now, end   float64 // the time, and when it runs out
	extras     *extras // nil if there are none
}

// extras is the parts of a perception that only some worlds have.
type extras struct {
	faction   string
	holdings  Holdings
	relations []state.Edge
	messages  []Message
	shown     []shown
	few       [2]shown // room for the first of those
}

// shown is what one mechanic adds to a perception.
type shown struct {
	key   string
	build func() any
}

// A Glimpser is a Module that puts off building its domain data until that is read.
// Glimpse takes the place of Perceive. It returns nil, or a function fit for Perception.Show.
type Glimpser interface {
	Glimpse(c *Context, p *Perception) func() any
}

// Show adds a key to the perception, or to its domain data if the format has no such
// key. build is called whenever the perception is spelled out, perhaps much later and on
// another goroutine, so it must read only what never changes, and return a new plain value.
func (p *Perception) Show(key string, build func() any) {
	x := p.extra()
	if x.shown == nil {
		x.shown = x.few[:0]
	} else if len(x.shown) == len(x.few) {
		x.shown = slices.Grow(x.shown, 2*len(x.few)) // in one step, since a world with three has many
	}
	x.shown = append(x.shown, shown{key, build})
}

// HideAll takes every other entity out of sight. It is for a Module.
func (p *Perception) HideAll() { p.others = nil }

// Round returns the round of the turn.
func (p *Perception) Round() int { return p.round }

// Self returns the agent's own entity, hidden properties included.
func (p *Perception) Self() state.EntityView { return p.card.View(p.properties, true) }

// Others yields the entities that the agent sees, in declaration order.
func (p *Perception) Others() iter.Seq[Sighting] {
	return func(yield func(Sighting) bool) {
		for i := range p.others {
			if !yield(p.others[i].sighting()) {
				return
			}
		}
	}
}

// Hide takes out of sight the entities that hidden accepts. It is for a Module.
func (p *Perception) Hide(hidden func(Sighting) bool) {
	p.others = slices.DeleteFunc(p.others, func(g heldSighting) bool { return hidden(g.sighting()) })
}

// extra returns the extras, to be written to.
func (p *Perception) extra() *extras {
	if p.extras == nil {
		p.extras = new(extras)
	}
	return p.extras
}

// end returns when the run's time is up.
func (e *Engine) end() float64 {
	if e.t.timing.continuous {
		return e.t.timing.maxTime
	}
	return float64(e.opts.MaxRounds)
}

func (e *Engine) perceive(c *Context, memory *agentMemory) *Perception {
	agent, s := c.Actor, e.state
	e.meter.At = "visibility_rules"
	e.meter.Spend(limits.EventCost + 4*len(s.Schema.Resources))
	rule := e.t.roles[agent.Type().Index].sight
	p := &e.slabs.perceptions.take(1)[0]
	p.others = rule.look(s, agent, &e.slabs.sightings)
	p.card, p.properties, p.past = state.CardOf(agent), agent.Properties(), memory.Recent
	p.phase, p.round, p.now, p.end = e.t.timing.phases[e.at.Phase], s.Round, e.Time(), e.end()
	if len(agent.Type().Secrets) > 0 {
		p.properties = disclose(s, agent, agent, p.properties, nil)
	}
	if faction := s.Faction(agent); faction != "" {
		p.extra().faction = s.Schema.Factions[faction]
	}
	if len(s.Schema.Resources) > 0 {
		p.extra().holdings = rule.holdings(s, agent)
	}
	if rule.relations {
		if edges := s.EdgesOf(agent.ID()); len(edges) > 0 {
			p.extra().relations = edges
		}
	}
	if len(memory.Inbox) > 0 && e.meter.Spend(len(memory.Inbox)) {
		p.extra().messages = slices.Clone(memory.Inbox)
	}
	if memory.Sequence != nil {
		e.showSequence(memory.Sequence, p)
	}
	e.eachModule(func(i int, m Module) {
		if build := glimpse(c, m, p); build != nil {
			p.Show(e.t.modules[i].key, build)
		}
	})
	if len(e.hooks.informers) > 0 {
		visit(e, e.hooks.informers, func(h Informer) { h.Inform(c, p) })
	}
	return p
}

// glimpse returns a function that builds a module's domain data, or nil if it has none.
func glimpse(c *Context, m Module, p *Perception) func() any {
	if g, ok := m.(Glimpser); ok {
		return g.Glimpse(c, p)
	}
	data := m.Perceive(c, p)
	if data == nil || !c.State.Meter.Spend(value.Size(data)/limits.BytesPerUnit) {
		return nil
	}
	kept := value.Copy(data)
	return func() any { return kept }
}
