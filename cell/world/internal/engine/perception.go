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
	progress   float64 // from 0 to 1
	extras     *extras // nil if there are none
}

// extras is the parts of a perception that only some worlds have.
type extras struct {
	faction    string
	holdings   Holdings
	relations  []state.Edge
	messages   []Message
	domainData map[string]any
}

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

// progress returns how much of the run's time has passed.
func (e *Engine) progress() float64 {
	end := float64(e.opts.MaxRounds)
	if e.t.timing.continuous {
		end = e.t.timing.maxTime
	}
	if end <= 0 {
		return 0
	}
	return e.Time() / end
}

func (e *Engine) perceive(c *Context, memory *agentMemory) *Perception {
	agent, s := c.Actor, e.state
	e.meter.At = "visibility_rules"
	e.meter.Spend(limits.EventCost + 4*len(s.Schema.Resources))
	rule := e.t.roles[agent.Type().Index].sight
	p := &e.slabs.perceptions.take(1)[0]
	p.others = rule.look(s, agent, &e.slabs.sightings)
	p.card, p.properties, p.past = state.CardOf(agent), agent.Properties(), memory.Recent
	p.phase, p.round, p.progress = e.t.timing.phases[e.at.Phase], s.Round, e.progress()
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
	e.eachModule(func(i int, m Module) {
		data := m.Perceive(c, p)
		if data == nil || !e.meter.Spend(value.Size(data)/limits.BytesPerUnit) {
			return
		}
		x := p.extra()
		if x.domainData == nil {
			x.domainData = map[string]any{}
		}
		x.domainData[e.t.modules[i].key] = value.CopyMap(data)
	})
	return p
}
