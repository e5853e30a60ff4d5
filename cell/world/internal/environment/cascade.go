package environment

import (
	"cmp"

	"github.com/cellward/cellward/cell/world/internal/engine"
	"github.com/cellward/cellward/cell/world/internal/limits"
	"github.com/cellward/cellward/cell/world/internal/state"
	"github.com/cellward/cellward/cell/world/internal/value"
)

// A cascade switches drifts on and off when its condition holds, for a time or for good.
type cascade struct {
	name, description  string
	on, off            []int // drifts
	onNames, offNames  []string
	duration, cooldown int
	holds              condition
}

type cascadeState struct {
	Running bool `json:"running"`
	Last    int  `json:"last"` // the round in which it last fired
}

func readCascade(s engine.Spec, drifts map[string]int, names []string) *cascade {
	readDrifts := func(list engine.Spec) (found []int, written []string) {
		written = list.Texts()
		for _, name := range written {
			if i, ok := drifts[name]; ok {
				found = append(found, i)
			} else {
				list.Doubt("drift rule", name, names)
			}
		}
		return found, written
	}
	r := &cascade{
		name: s.Get("name").Name(), description: s.Get("description").Prose(),
		duration: s.Get("duration").Int(0), cooldown: s.Get("cooldown").Int(10),
	}
	r.on, r.onNames = readDrifts(s.Get("activate_rules"))
	r.off, r.offNames = readDrifts(s.Get("deactivate_rules"))
	p := s.Get("condition_params")
	kinds := []string{"property_avg_below", "property_avg_above", "entity_count_below", "resource_below"}
	switch s.Get("condition_type").Choice("condition", kinds...) {
	case "property_avg_above":
		r.holds = meanIs(value.Greater, p)
	case "entity_count_below":
		r.holds = countIs(value.Less, p, "", 1)
	case "resource_below":
		resource, threshold := p.Get("resource").Resource(), p.Get("threshold").Number(0)
		r.holds = func(st *state.State) bool {
			pool := st.Pool(resource.Name)
			return st.Meter.Spend(limits.EffectCost*len(pool.Holdings)) && pool.Total() < threshold
		}
	default:
		r.holds = meanIs(value.Less, p)
	}
	return r
}

func meanIs(how value.Comparison, p engine.Spec) condition {
	kind, property, threshold := p.Get("entity_type").TypeName(), p.Get("property").Text(""), p.Get("threshold").Number(0)
	return func(s *state.State) bool {
		living, total := s.Living(kind), 0.0
		for _, e := range living {
			total += e.Number(property)
		}
		return len(living) > 0 && how.Accepts(cmp.Compare(total/float64(len(living)), threshold))
	}
}

func (d *dynamics) cascade(c *engine.Context, i int, tell teller) {
	rule, st := d.cascades[i], &d.Cascades[i]
	switch since := c.State.Round - st.Last; {
	case st.Running && rule.duration > 0:
		if since >= rule.duration {
			st.Running = false
			d.flip(c, rule, false)
			tell("", "The cascade "+rule.name+" is over.", map[string]any{"type": "cascade_expired", "rule": rule.name})
		}
	case since >= rule.cooldown && rule.holds(c.State):
		st.Running, st.Last = true, c.State.Round
		d.flip(c, rule, true)
		tell("", "The cascade "+rule.name+" begins.", map[string]any{
			"type": "cascade_triggered", "rule": rule.name, "description": rule.description,
			"activated": value.List(rule.onNames), "deactivated": value.List(rule.offNames),
		})
	}
}

func (d *dynamics) flip(c *engine.Context, rule *cascade, running bool) {
	c.State.Meter.Spend(len(rule.onNames) + len(rule.offNames))
	for _, i := range rule.on {
		d.Active[i] = running
	}
	for _, i := range rule.off {
		d.Active[i] = !running
	}
}
