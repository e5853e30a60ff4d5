// Package turns is the turn_manager module, which lets one player act at a time.
package turns

import (
	"slices"

	"github.com/cellward/cellward/cell/world/internal/engine"
	"github.com/cellward/cellward/cell/world/internal/pyrand"
	"github.com/cellward/cellward/cell/world/internal/state"
	"github.com/cellward/cellward/cell/world/internal/value"
)

// Register adds the module to a registry.
func Register(r *engine.Registry) error { return r.Modules.Register("turn_manager", compile) }

type rules struct {
	role, strategy, property string
	skipWhen                 []string
	advanceOn                []string
	actionsPerTurn           int
	extraEvent               string
	maxExtras                int
}

type manager struct {
	engine.BaseModule `json:"-"`
	*rules            `json:"-"`

	Order   []string `json:"order"`
	Pointer int      `json:"pointer"` // an index into Order
	Actions int      `json:"actions"` // successes in this turn
	Extras  int      `json:"extras"`  // extra turns in this turn
}

func compile(p engine.Spec) func() engine.Module {
	r := &rules{
		role:           p.Get("active_role").Text(""),
		strategy:       p.Get("strategy").Keyword("round_robin"),
		property:       p.Get("initiative_property").Text("speed"),
		skipWhen:       p.Get("skip_when").Texts(),
		advanceOn:      []string{"end_turn"},
		actionsPerTurn: p.Get("actions_per_turn").Int(1),
		extraEvent:     p.Get("extra_turn_event").Text(""),
		maxExtras:      p.Get("max_extra_turns").Int(0),
	}
	if r.role != "" {
		p.Get("active_role").KnownType(r.role)
	}
	if known := []string{"round_robin", "random_per_round", "property_based"}; !slices.Contains(known, r.strategy) {
		p.Get("strategy").Doubt("strategy", r.strategy, known)
	}
	if on := p.Get("advance_on_actions"); on.Present() {
		r.advanceOn = on.Texts()
	}
	return func() engine.Module { return &manager{rules: r} }
}

// active returns the first player from the pointer on who can play, and its
// seat. The id is nil if there is none.
func (m *manager) active(s *state.State) (id any, seat int) {
	for i := 0; i < len(m.Order) && s.Meter.Spend(2+len(m.skipWhen)); i++ {
		seat := (m.Pointer + i) % len(m.Order)
		e := s.Entity(m.Order[seat])
		if e != nil && e.Alive() && !slices.ContainsFunc(m.skipWhen, func(p string) bool { return value.Truthy(e.Get(p)) }) {
			return e.ID(), seat
		}
	}
	return nil, m.Pointer
}

func (m *manager) Tick(c *engine.Context) {
	c.State.Meter.Spend(4 * len(m.Order))
	seated := make(map[string]bool, len(m.Order))
	for _, id := range m.Order {
		seated[id] = true
	}
	newcomers := slices.DeleteFunc(c.State.Agents(), func(e *state.Entity) bool {
		return seated[e.ID()] || m.role != "" && e.Type().Name != m.role
	})
	switch {
	case len(m.Order) > 0:
	case m.strategy == "random_per_round":
		pyrand.Shuffle(c.Rand, newcomers)
	case m.strategy == "property_based":
		engine.SortByProperty(newcomers, m.property, true)
	}
	m.Order = append(m.Order, state.IDs(newcomers)...)

	var id any
	id, m.Pointer = m.active(c.State)
	if id != nil {
		c.Announce("turn_manager_active", "It is "+value.Text(id)+"'s turn.",
			map[string]any{"round": c.State.Round, "active_player": id, "turn_index": m.Pointer})
	}
}

func (m *manager) Filter(c *engine.Context, valid []string) []string {
	if id, _ := m.active(c.State); id != nil && id != c.Actor.ID() {
		return nil
	}
	return valid
}

func (m *manager) AfterResolution(c *engine.Context) {
	if !c.Result.Success || !c.State.Meter.Spend(len(m.advanceOn)) {
		return
	}
	switch {
	case !slices.Contains(m.advanceOn, c.Action):
		m.Actions++
		if len(m.advanceOn) == 0 && m.actionsPerTurn > 0 && m.Actions >= m.actionsPerTurn {
			m.advance(c, map[string]any{"reason": "actions_per_turn_reached"})
		}
	case m.extraEvent != "" && m.Extras < m.maxExtras && c.Log().Lately(m.extraEvent):
		m.Extras++
		c.Announce("turn_manager_extra_turn", c.Actor.Name()+" goes again.",
			map[string]any{"actor": c.Actor.ID(), "extra_turn_count": m.Extras, "max": m.maxExtras})
	default:
		m.advance(c, map[string]any{})
	}
}

func (m *manager) advance(c *engine.Context, data map[string]any) {
	if len(m.Order) > 0 {
		m.Pointer = (m.Pointer + 1) % len(m.Order)
	}
	m.Actions, m.Extras = 0, 0
	data["actor"] = c.Actor.ID()
	data["next_active"], _ = m.active(c.State)
	c.Announce("turn_manager_advanced", c.Actor.Name()+"'s turn is over.", data)
}

func (m *manager) Perceive(c *engine.Context, _ *engine.Perception) map[string]any {
	id, _ := m.active(c.State)
	return map[string]any{
		"active_player": id, "is_your_turn": id == c.Actor.ID(), "turn_index": m.Pointer,
		"turn_order": value.List(m.Order), "extra_turns_taken": m.Extras,
	}
}
