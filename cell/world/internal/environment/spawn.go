package environment

import (
	"fmt"
	"slices"

	"github.com/cellward/cellward/cell/world/internal/engine"
	"github.com/cellward/cellward/cell/world/internal/limits"
	"github.com/cellward/cellward/cell/world/internal/state"
	"github.com/cellward/cellward/cell/world/internal/value"
)

// A spawn adds entities when its condition holds.
type spawn struct {
	name, location  string
	kind            *state.Type // nil if it is not declared
	count, cooldown int
	overrides       map[string]any
	holds           condition
}

func readSpawn(s engine.Spec) *spawn {
	kind := s.Get("spawn_type").Name()
	r := &spawn{
		name: s.Get("name").Name(), location: s.Get("spawn_location").Text(""), kind: s.Get("spawn_type").KnownType(kind),
		count: s.Get("spawn_count").Int(1), cooldown: s.Get("cooldown").Int(5), overrides: map[string]any{},
	}
	for key, v := range s.Get("property_overrides").Members() {
		r.overrides[key] = v.Stored()
	}
	p := s.Get("condition_params")
	switch s.Get("condition_type").Choice("condition", "entity_count_below", "property_threshold", "round_interval") {
	case "property_threshold":
		r.holds = anyPasses(p)
	case "round_interval":
		interval := p.Get("interval").Int(5)
		if interval < 1 {
			p.Get("interval").Fail("Write 1 or more.", "an interval must be at least one round")
		}
		r.holds = func(st *state.State) bool { return st.Round > 0 && st.Round%interval == 0 }
	default:
		r.holds = countIs(value.Less, p, kind, 1)
	}
	return r
}

func anyPasses(p engine.Spec) condition {
	kind, property := p.Get("entity_type").TypeName(), p.Get("property").Text("")
	how, limit := p.Get("operator").Comparison("lt"), p.Get("value").Number(0)
	passes := func(e *state.Entity) bool { return how.Holds(e.GetOrZero(property), limit) }
	return func(s *state.State) bool { return slices.ContainsFunc(s.Living(kind), passes) }
}

func (d *dynamics) spawn(c *engine.Context, i int, tell teller) {
	rule, round := d.spawns[i], c.State.Round
	if round-d.LastSpawn[i] < rule.cooldown || rule.kind == nil || !rule.holds(c.State) {
		return
	}
	d.LastSpawn[i] = round
	for n := 0; n < rule.count && c.State.Meter.Spend(limits.EventCost); n++ {
		d.Spawned++
		id := fmt.Sprintf("spawned_%s_%08x", rule.kind.Name, d.Spawned)
		name := fmt.Sprintf("%s_%d_%d", rule.kind.Name, round, n)
		c.State.Breed(id, name, rule.kind, rule.location, rule.overrides)
		tell(id, name+" appears.", map[string]any{
			"type": "conditional_spawn", "rule": rule.name, "entity_id": id, "entity_name": name,
			"entity_type": rule.kind.Name, "location": value.OrNull(rule.location),
		})
	}
}
