package environment

import (
	"cmp"
	"math"
	"strings"

	"github.com/cellward/cellward/cell/world/internal/doc"
	"github.com/cellward/cellward/cell/world/internal/engine"
	"github.com/cellward/cellward/cell/world/internal/limits"
	"github.com/cellward/cellward/cell/world/internal/pyrand"
	"github.com/cellward/cellward/cell/world/internal/state"
	"github.com/cellward/cellward/cell/world/internal/value"
)

// A drift moves one property of each living entity of a type, whatever its declared bounds.
type drift struct {
	name, kind, property, shape string
	rate, amplitude, variance   float64
	period                      float64
	mean                        *float64
	bounds                      value.Bounds
	holds                       condition
}

func readDrift(s engine.Spec) *drift {
	s.Get("target_type").Name()
	d := &drift{
		name: s.Get("name").Name(), kind: s.Get("target_type").TypeName(), property: s.Get("property_field").Name(),
		shape: s.Get("drift_type").Choice("drift type", "linear", "sinusoidal", "random_walk", "mean_revert"),
		rate:  s.Get("rate").Number(0), amplitude: s.Get("amplitude").Number(0), variance: s.Get("variance").Number(0),
		period: max(1, s.Get("period").Number(10)),
		bounds: doc.Bounds(s.Get("min_value").Node, s.Get("max_value").Node, value.Unbounded),
		holds:  driftCondition(s.Get("condition")),
	}
	if mean := s.Get("mean"); mean.Present() {
		d.mean = new(mean.Number(0))
	}
	return d
}

func driftCondition(s engine.Spec) condition {
	if !s.Used() {
		return func(*state.State) bool { return true }
	}
	s.Get("type").Name()
	kind := s.Get("type").Choice("condition", "round_gte", "round_lte", "entity_count_above", "entity_count_below")
	switch kind {
	case "entity_count_above":
		return countIs(value.Greater, s, "", 0)
	case "entity_count_below":
		return countIs(value.Less, s, "", 0)
	default:
		how, round := value.Comparisons[strings.TrimPrefix(kind, "round_")], s.Get("value").Number(0)
		return func(st *state.State) bool { return how.Accepts(cmp.Compare(float64(st.Round), round)) }
	}
}

func (d *dynamics) drift(c *engine.Context, rule *drift, tell teller) {
	const unnoticed = 1e-6
	for _, e := range c.State.Living(rule.kind) {
		from, isNumber := value.Numeric(e.GetOrZero(rule.property))
		if !isNumber || !c.State.Meter.Spend(limits.EffectCost) {
			continue
		}
		to := rule.bounds.Clamp(d.next(c, rule, from))
		if !value.Finite(to) || math.Abs(to-from) <= unnoticed {
			continue
		}
		c.State.SetNumber(e, rule.property, to)
		tell(e.ID(), e.Name()+"'s "+rule.property+" drifts.", engine.Withhold(map[string]any{
			"type": "property_drift", "rule": rule.name, "drift_type": rule.shape,
			"entity_id": e.ID(), "entity_name": e.Name(), "field": rule.property,
			"old_value": value.Round(from, 4), "new_value": value.Round(to, 4),
		}, e, rule.property, "old_value", "new_value"))
	}
}

func (d *dynamics) next(c *engine.Context, rule *drift, x float64) float64 {
	centre := x
	if rule.mean != nil {
		centre = *rule.mean
	}
	switch {
	case rule.shape == "linear":
		return x + rule.rate
	case rule.shape == "sinusoidal":
		return centre + float64(rule.amplitude*math.Sin(2*math.Pi*float64(c.State.Round)/rule.period))
	case rule.shape == "mean_revert":
		return x + float64((centre-x)*rule.rate)
	case rule.variance > 0:
		return x + float64(d.normal(c.Rand)*rule.variance)
	}
	return x
}

// normal returns a standard normal deviate by the Box-Muller method, as CPython's gauss does.
func (d *dynamics) normal(r *pyrand.Rand) float64 {
	if spare := d.Spare; spare != nil {
		d.Spare = nil
		return *spare
	}
	angle := r.Float() * (2 * math.Pi)
	radius := math.Sqrt(-2 * math.Log(1-r.Float()))
	d.Spare = new(math.Sin(angle) * radius)
	return math.Cos(angle) * radius
}
