package environment

import (
	"cmp"
	"maps"
	"slices"

	"github.com/cellward/cellward/cell/world/internal/engine"
	"github.com/cellward/cellward/cell/world/internal/event"
	"github.com/cellward/cellward/cell/world/internal/limits"
	"github.com/cellward/cellward/cell/world/internal/state"
	"github.com/cellward/cellward/cell/world/internal/value"
)

type rules struct {
	drifts   []*drift
	spawns   []*spawn
	cascades []*cascade
}

// dynamics is the property_dynamics section in one run. Its lists go with those of the rules.
type dynamics struct {
	*rules `json:"-"`

	Active    []bool         `json:"active"`
	LastSpawn []int          `json:"last_spawn"`
	Cascades  []cascadeState `json:"cascades"`
	Spawned   int            `json:"spawned"`
	Spare     *float64       `json:"spare"` // normal deviates come in pairs, and this is the second
}

// longAgo is the round in which a rule that has never fired counts as having fired.
const longAgo = -999

func compileDynamics(s engine.Spec) func() engine.Part {
	r, byName := new(rules), map[string]int{}
	var active []bool
	for item := range s.Get("drift_rules").Items() {
		d := readDrift(item)
		byName[d.name] = len(r.drifts)
		r.drifts, active = append(r.drifts, d), append(active, item.Get("active").Bool(true))
	}
	for item := range s.Get("spawn_rules").Items() {
		r.spawns = append(r.spawns, readSpawn(item))
	}
	names := slices.Sorted(maps.Keys(byName))
	for item := range s.Get("cascade_rules").Items() {
		r.cascades = append(r.cascades, readCascade(item, byName, names))
	}
	if len(r.drifts)+len(r.spawns)+len(r.cascades) == 0 {
		s.Fail("Give it drift_rules, spawn_rules or cascade_rules.", "property_dynamics has no rules")
	}
	return func() engine.Part {
		return &dynamics{
			rules: r, Active: slices.Clone(active), LastSpawn: slices.Repeat([]int{longAgo}, len(r.spawns)),
			Cascades: slices.Repeat([]cascadeState{{Last: longAgo}}, len(r.cascades)),
		}
	}
}

// TickEnvironment makes all the changes before it logs any, so triggers see them all.
func (d *dynamics) TickEnvironment(c *engine.Context) {
	if !c.State.Meter.Spend(limits.EffectCost * (len(d.cascades) + len(d.drifts) + len(d.spawns))) {
		return
	}
	var events []event.Event
	tell := func(actor, narrative string, data map[string]any) {
		c.State.Meter.Spend(limits.EventCost)
		events = append(events, event.Event{Type: "environment_change", ActorID: actor, Data: data, Narrative: narrative})
	}
	for i := range d.cascades {
		d.cascade(c, i, tell)
	}
	for i, rule := range d.drifts {
		if d.Active[i] && rule.holds(c.State) {
			d.drift(c, rule, tell)
		}
	}
	for i := range d.spawns {
		d.spawn(c, i, tell)
	}
	for _, e := range events {
		c.Emit(e)
	}
}

// A teller notes a change, to be logged.
type teller func(actor, narrative string, data map[string]any)

// A condition is a test of the world.
type condition func(*state.State) bool

// countIs compares the number of a type's living entities with a threshold.
func countIs(how value.Comparison, s engine.Spec, kind string, threshold float64) condition {
	kind, threshold = cmp.Or(s.Get("entity_type").TypeName(), kind), s.Get("threshold").Number(threshold)
	return func(st *state.State) bool { return how.Accepts(cmp.Compare(float64(len(st.Living(kind))), threshold)) }
}
