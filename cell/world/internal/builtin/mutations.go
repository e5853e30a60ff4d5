package builtin

import (
	"errors"
	"fmt"
	"math"

	"github.com/cellward/cellward/cell/world/internal/engine"
	"github.com/cellward/cellward/cell/world/internal/event"
	"github.com/cellward/cellward/cell/world/internal/expr"
	"github.com/cellward/cellward/cell/world/internal/state"
	"github.com/cellward/cellward/cell/world/internal/value"
)

// The four operations that write a property or a quantity of the physics.

var (
	errNotNumber = errors.New("a finite number is needed")
	errNotWhole  = errors.New("an int property needs a whole number")
)

func finiteNumber(v any) (float64, bool) {
	x, ok := v.(float64)
	return x, ok && value.Finite(x)
}

// demands reports whether set refuses v for a declared property.
func demands(p *state.Property, v any) bool {
	return p != nil && (p.Numeric() || p.Kind == state.Bool) && !p.Fits(v)
}

// evalFor works out the value to write to a target. It does so even if there is no such
// target, so that the draws are the same whoever is gone.
func evalFor(c *engine.Context, on engine.Target, formula expr.Expr) (any, error) {
	missing := on.Entity == nil && !on.Physics
	if missing && c.Edition() == engine.FirstEdition {
		return nil, engine.ErrNoEntity
	}
	v, err := formula.Eval(&c.Scope)
	if missing && err == nil {
		return nil, engine.ErrNoEntity
	}
	return v, err
}

func set(s engine.Spec) engine.Effect {
	field, declared := s.Get("field").Field()
	formula := s.Get("value").Formula()
	if v, ok := formula.Literal(); ok && demands(declared, v) {
		report := s.Get("value").Reject
		if declared.Guessed {
			report = s.Get("value").Warn
		}
		report("Write a value of that type.",
			"the property is declared %s and the value is not, so the effect could never apply", declared.Kind)
	} else if ok && declared != nil && v != nil {
		engine.CheckChoice(s.Get("value").Node, field, declared, v)
	} else if _, isNumber := v.(float64); ok && !isNumber && s.Get("target").Text("") == "physics" {
		s.Get("value").Reject("Write a number.", "the value is not a number, so the effect could never apply")
	}
	scale := s.Scale()
	return func(c *engine.Context, on engine.Target) error {
		v, err := evalFor(c, on, formula)
		if err != nil {
			return err
		}
		v = scale(c, v)
		if on.Physics {
			return changePhysics(c, field, v, func(_, x float64) float64 { return x })
		}
		if p := on.Entity.Type().Properties[field]; demands(p, v) {
			return fmt.Errorf("the property is declared %s and the value is not", p.Kind)
		}
		return c.Set(on.Entity, field, v)
	}
}

func magnitude(c *engine.Context) float64 {
	if c.Result == nil {
		return 0
	}
	return c.Result.Magnitude
}

// arithmetic builds add, subtract or multiply. omitted gives the value of an
// effect that has none.
func arithmetic(
	combine func(old, x float64) float64, omitted func(*engine.Context) float64,
) func(engine.Spec) engine.Effect {
	return func(s engine.Spec) engine.Effect {
		field, _ := s.Get("field").Field()
		formula, declaration := s.Get("value").Formula(), engine.Declaration(s, field)
		name, scale := engine.Known(s, field), s.Scale()
		literal, isLiteral := formula.Literal()
		if s.Has("value") && !s.Get("value").Present() {
			s.Get("value").Reject("Write a number, or leave the key out for the default.", "null is not a number")
		}
		if _, ok := finiteNumber(literal); isLiteral && literal != nil && !ok {
			return dropping(s.Get("value"), `Write a number, a $ reference or {"expr": "..."}.`, "the value is not a number")
		}
		return func(c *engine.Context, on engine.Target) error {
			v, err := evalFor(c, on, formula)
			if err != nil {
				return err
			}
			if isLiteral && literal == nil {
				v = omitted(c)
			}
			v = scale(c, v)
			if on.Physics {
				return changePhysics(c, field, v, combine)
			}
			return changeProperty(c, on.Entity, name, declaration(on.Entity), v, combine)
		}
	}
}

func changeProperty(
	c *engine.Context, e *state.Entity, field event.Name, p *state.Property,
	operand any, combine func(old, x float64) float64,
) error {
	current := e.Get(field.Text)
	old, wasNumber := finiteNumber(current)
	x, isNumber := finiteNumber(operand)
	result := combine(old, x)
	if !isNumber || !wasNumber && current != nil || !value.Finite(result) {
		return errNotNumber
	}
	if p != nil {
		switch {
		case !p.Numeric() && p.Kind != state.JSON:
			return fmt.Errorf("the property is declared %s, which is not a number", p.Kind)
		case p.Kind == state.Int && !value.Whole(result):
			return errNotWhole
		}
		result = p.Bounds.Clamp(result)
		if p.Kind == state.Int {
			result = math.Trunc(result)
		}
	}
	c.State.SetNumber(e, field.Text, result)
	engine.RecordNumber(c, e, field, old, result, e.Type().Hides(field.Text))
	return nil
}

func changePhysics(c *engine.Context, name string, operand any, combine func(old, x float64) float64) error {
	q := c.State.Schema.Quantities[name]
	if q == nil {
		return &engine.Drop{Reason: "unknown_physics_name", Detail: "the physics has no variable or param of that name"}
	}
	old := c.State.Quantities[q.Slot]
	x, ok := finiteNumber(operand)
	result := combine(old, x)
	if !ok || !value.Finite(result) {
		return errNotNumber
	}
	result = q.Bounds.Clamp(result) + 0
	c.State.Quantities[q.Slot] = result
	kind := "param"
	if q.Variable {
		kind = "variable"
	}
	c.Note(map[string]any{"physics": kind, "field": name, "old": old, "new": result})
	return nil
}
