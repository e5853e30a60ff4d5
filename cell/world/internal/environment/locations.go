// Package environment holds the sections by which a world changes of itself:
// location_definitions and property_dynamics.
//
// Products are wrapped in float64 so that no processor fuses them with sums.
package environment

import (
	"math"
	"slices"

	"github.com/cellward/cellward/cell/world/internal/engine"
	"github.com/cellward/cellward/cell/world/internal/event"
	"github.com/cellward/cellward/cell/world/internal/limits"
	"github.com/cellward/cellward/cell/world/internal/state"
	"github.com/cellward/cellward/cell/world/internal/value"
)

// Register adds the sections to a registry.
func Register(r *engine.Registry) error {
	return r.Sections.RegisterAll(map[string]func(engine.Spec) func() engine.Part{
		"location_definitions": compileLocations,
		"property_dynamics":    compileDynamics,
	})
}

type location struct {
	info         map[string]any
	ticks        []tick
	requirements []requirement
}

// A tick is what a location does to an agent that starts its turn there.
type tick struct {
	kind, property, operation string
	amount                    float64 // with its sign
}

type requirement struct {
	kind, property string
	comparison     value.Comparison
	want           any
}

// locations never changes, so runs share it.
type locations struct{ byID map[string]*location }

func compileLocations(list engine.Spec) func() engine.Part {
	all := &locations{map[string]*location{}}
	for s := range list.Items() {
		id := s.Get("id").Name()
		s.Get("properties").Stored()
		l := &location{info: map[string]any{
			"id": id, "name": s.Get("name").Text(id), "description": s.Get("description").Prose(),
			"properties": s.Get("properties").Map(),
		}}
		if modifiers := s.Get("modifiers"); modifiers.Used() {
			modifiers.Warn("Use tick_effects, or test $actor.location_id.", "modifiers have no effect")
		}
		for item := range s.Get("tick_effects").Items() {
			l.ticks = append(l.ticks, readTick(item))
		}
		for item := range s.Get("entry_requirements").Items() {
			r := requirement{
				kind: item.Get("entity_type").TypeName(), property: item.Get("property").Text(""),
				comparison: item.Get("operator").Comparison("gte"), want: item.Get("value").Stored(),
			}
			if r.want == nil {
				r.want = 0.0
			}
			l.requirements = append(l.requirements, r)
		}
		all.byID[id] = l
	}
	return func() engine.Part { return all }
}

func readTick(s engine.Spec) tick {
	t := tick{
		kind: s.Get("entity_type").TypeName(), property: s.Get("property_name").Name(),
		operation: s.Get("operation").Choice("operation", "add", "subtract"), amount: s.Get("value").Number(0),
	}
	if t.operation == "subtract" {
		t.amount = -t.amount
	}
	return t
}

func applies(kind string, e *state.Entity) bool { return kind == "" || e.Type().Name == kind }

func (all *locations) OpenTurn(c *engine.Context) {
	e, place := c.Actor, c.Actor.Location()
	l := all.byID[place]
	if l == nil || !c.State.Meter.Spend(limits.EffectCost*len(l.ticks)) {
		return
	}
	type change struct {
		*tick
		from, to float64
	}
	changes := make([]change, 0, 4)
	for i := range l.ticks {
		t := &l.ticks[i]
		from, isNumber := value.Numeric(e.GetOrZero(t.property))
		to := from + t.amount
		if p := e.Type().Properties[t.property]; p != nil {
			to = p.Bounds.Clamp(to)
			if p.Kind == state.Int {
				to = math.Trunc(to)
			}
		}
		if !isNumber || !applies(t.kind, e) || !value.Finite(to) {
			continue
		}
		c.State.SetNumber(e, t.property, to)
		if to != from {
			changes = append(changes, change{t, from, to})
		}
	}
	for _, ch := range changes {
		data := append(make(event.Fields, 0, 6), event.Text("entity", e.ID()), event.Text("field", ch.property),
			event.Text("location", place), event.Text("effect", ch.operation))
		if e.Type().Hides(ch.property) {
			data = append(data, event.Any("hidden", true))
		} else {
			data = append(data, event.Number("old", ch.from), event.Number("new", ch.to))
		}
		engine.TellFields(c, "location_effect", e, place+" has its effect on "+e.Name()+".", data...)
	}
}

func (all *locations) Admits(c *engine.Context, e *state.Entity, place string) bool {
	l := all.byID[place]
	return l == nil || !slices.ContainsFunc(l.requirements, func(r requirement) bool {
		return applies(r.kind, e) && r.property != "" && !c.Compare(e.GetOrZero(r.property), r.comparison, r.want)
	})
}

func (all *locations) Inform(c *engine.Context, p *engine.Perception) {
	if l := all.byID[c.Actor.Location()]; l != nil {
		p.Show("location_info", func() any { return value.Copy(l.info) })
	}
}
