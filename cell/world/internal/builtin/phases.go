package builtin

import (
	"github.com/cellward/cellward/cell/world/internal/engine"
	"github.com/cellward/cellward/cell/world/internal/pyrand"
	"github.com/cellward/cellward/cell/world/internal/state"
	"github.com/cellward/cellward/cell/world/internal/value"
)

var phases = map[string]func(engine.Spec) engine.Handler{
	"assign_properties": assignProperties,
	"reset_field":       resetField,
}

type assignment struct {
	property string
	values   []any
}

// assigned is who has been dealt a value, by property and then by id.
type assigned map[string]map[string]bool

const assignedSize = 48

func (a *assigned) Size() (size int) {
	for _, ids := range *a {
		size += assignedSize * len(ids)
	}
	return size
}

// assignProperties deals values, such as roles, to the agents that have had none.
func assignProperties(p engine.Spec) engine.Handler {
	kind, shuffle := p.Get("entity_type").TypeName(), p.Get("shuffle").Bool(false)
	var assignments []assignment
	for item := range p.Get("assignments").Items() {
		a := assignment{property: item.Get("property").Name()}
		for v := range item.Get("values").Items() {
			a.values = append(a.values, v.Stored())
		}
		if len(a.values) == 0 {
			item.Get("values").Warn("List the values to deal.", "there are no values, so nothing is assigned")
			continue
		}
		assignments = append(assignments, a)
	}
	part := engine.Attach(p, func() *assigned { return &assigned{} })
	return func(c *engine.Context) error {
		agents := where(c.State.Agents(), func(e *state.Entity) bool { return kind == "" || e.Type().Name == kind })
		if shuffle {
			pyrand.Shuffle(c.Rand, agents)
		}
		dealt := 0
		for _, a := range assignments {
			n, err := part(c).deal(c.State, a, agents)
			if err != nil {
				return err
			}
			dealt += n
		}
		for range dealt { // the events say nothing, since what is dealt is often secret
			c.Tell("property_assigned", nil, "A property is assigned.", nil)
		}
		return nil
	}
}

func (a *assigned) deal(s *state.State, to assignment, agents []*state.Entity) (dealt int, err error) {
	done := (*a)[to.property]
	if done == nil {
		done = map[string]bool{}
		(*a)[to.property] = done
	}
	for _, e := range agents {
		if !s.Meter.Spend(2) || done[e.ID()] {
			continue
		}
		if _, err := s.Set(e, to.property, to.values[len(done)%len(to.values)]); err != nil {
			return dealt, err
		}
		done[e.ID()] = true
		s.Grow(assignedSize)
		dealt++
	}
	return dealt, nil
}

func resetField(p engine.Spec) engine.Handler {
	kind := p.Get("target_type").TypeName()
	var fields []string
	var values []any
	for field, v := range p.Get("resets").Members() {
		fields, values = append(fields, field), append(values, v.Stored())
	}
	named := value.List(fields)
	return func(c *engine.Context) error {
		entities, count := c.State.Entities(), 0
		if kind != "" {
			entities = c.State.OfType(kind)
		}
		for _, e := range entities {
			if !e.Alive() {
				continue
			}
			count++
			for i, field := range fields {
				if _, err := c.State.Set(e, field, values[i]); err != nil {
					return err
				}
			}
		}
		if len(fields) > 0 {
			c.Tell("phase_handler", nil, "Properties are reset.",
				map[string]any{"handler": "reset_field", "fields": named, "count": count})
		}
		return nil
	}
}
