package builtin

import (
	"math"

	"github.com/cellward/cellward/cell/world/internal/engine"
	"github.com/cellward/cellward/cell/world/internal/state"
	"github.com/cellward/cellward/cell/world/internal/value"
)

// The endings that are about the world as a whole, and name no single winner.

// worldTest makes a termination of params that hold if_expr, if_compare, or an expr to
// compare with a value.
func worldTest(outcome func(params engine.Spec) engine.Termination) func(engine.Spec) engine.Termination {
	return func(s engine.Spec) engine.Termination {
		p := s.Get("params")
		holds, end := worldClause(p), outcome(p)
		return func(c *engine.Context) *engine.Ending {
			if !holds(c) {
				return nil
			}
			return end(c)
		}
	}
}

func worldClause(p engine.Spec) func(*engine.Context) bool {
	switch {
	case p.Has("if_expr") || p.Has("if_compare"):
		return clause(p)
	case !p.Get("expr").Present():
		never(p.Get("if_expr"))
		return func(*engine.Context) bool { return false }
	case !p.Has("operator") && !p.Has("value"):
		return func(*engine.Context) bool { return true } // expr guards every check type
	}
	measure, comparison, limit := p.Get("expr").Measure(), p.Get("operator").Comparison("gte"), p.Get("value").Reference()
	return func(c *engine.Context) bool {
		have, err := measure.Eval(&c.Scope)
		if err != nil {
			return false
		}
		want, err := limit.Eval(&c.Scope)
		if want == nil {
			want = 0.0
		}
		return err == nil && c.Compare(have, comparison, want)
	}
}

func cooperativeWin(engine.Spec) engine.Termination {
	return func(c *engine.Context) *engine.Ending {
		ids, names := []any{}, []any{}
		for _, e := range c.State.Agents() {
			ids, names = append(ids, e.ID()), append(names, e.Name())
		}
		return &engine.Ending{Data: map[string]any{"outcome": "cooperative_win", "winner_ids": ids, "winner_names": names}}
	}
}

func cooperativeLoss(engine.Spec) engine.Termination {
	end := &engine.Ending{Data: map[string]any{"outcome": "cooperative_loss"}}
	return func(*engine.Context) *engine.Ending { return end }
}

// worldThreshold gives its test as the event's condition, in place of the ending's name.
func worldThreshold(p engine.Spec) engine.Termination {
	test := p.Get("expr", "if_compare").Stored()
	end := &engine.Ending{Data: map[string]any{"outcome": "world_threshold", "condition": test}}
	return func(*engine.Context) *engine.Ending { return end }
}

// steadiness is how a property's mean has moved.
type steadiness struct {
	Last   *float64 `json:"last"`   // nil until it has been measured
	Steady int      `json:"steady"` // how many times running it has moved little
}

func propertyStable(s engine.Spec) engine.Termination {
	p := s.Get("params")
	property, kind := propertyAt(p, "property", ""), p.Get("entity_type").Text("")
	window, threshold := max(1, p.Get("window").Int(3)), p.Get("threshold").Number(0.01)
	if property == "" {
		return never(p.Get("property"))
	}
	part := engine.Attach(s, func() *steadiness { return new(steadiness) })
	return func(c *engine.Context) *engine.Ending {
		entities := c.State.Entities()
		if kind != "" {
			entities = c.State.OfType(kind)
		}
		now, ok := mean(entities, property)
		if !ok {
			return nil
		}
		st := part(c)
		if st.Last != nil && relativeChange(*st.Last, now) <= threshold {
			st.Steady++
		} else {
			st.Steady = 0
		}
		st.Last = &now
		return endIf(st.Steady >= window)
	}
}

// mean averages a property over the living entities that have a number or a boolean there.
func mean(entities []*state.Entity, property string) (_ float64, ok bool) {
	total, n := 0.0, 0.0
	for _, e := range entities {
		if x, isNumber := value.Numeric(e.Get(property)); isNumber && e.Alive() {
			total, n = total+x, n+1
		}
	}
	return total / n, value.Finite(total / n)
}

func relativeChange(from, to float64) float64 {
	const nearlyZero = 1e-12
	if math.Abs(from) <= nearlyZero {
		return math.Abs(to - from)
	}
	return math.Abs(to-from) / math.Abs(from)
}
