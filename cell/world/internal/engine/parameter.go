package engine

import (
	"errors"
	"maps"
	"math"

	"github.com/cellward/cellward/cell/world/internal/doc"
	"github.com/cellward/cellward/cell/world/internal/limits"
	"github.com/cellward/cellward/cell/world/internal/value"
)

// A parameter is one declared input of an action.
type parameter struct {
	name     string
	kind     string // a value of parameterKinds, or "" for any
	required bool
	fallback any
	bounds   value.Bounds
	choices  []any
	cost     int
}

var parameterKinds = map[string]string{
	"int": "int", "integer": "int", "float": "number", "number": "number",
	"string": "text", "str": "text", "enum": "text", "bool": "bool", "boolean": "bool",
	"list": "list", "array": "list", "dict": "object", "object": "object",
}

func readParameter(s Spec) *parameter {
	p := &parameter{
		name:     s.Get("name").Name(),
		kind:     parameterKinds[s.Get("type").Keyword("")],
		required: s.Get("required").Bool(false),
		fallback: s.Get("default").Stored(),
		bounds:   doc.Bounds(s.Get("min", "min_value").Node, s.Get("max", "max_value").Node, value.Unbounded),
	}
	if p.bounds != value.Unbounded && p.kind != "int" {
		p.kind = "number"
	}
	for item := range s.Get("enum_values", "enum").Items() {
		p.choices = append(p.choices, item.Value())
	}
	if s.Get("type").Keyword("") == "enum" && len(p.choices) > 0 {
		p.kind = "" // the choices say what is allowed, and may be numbers
	}
	if _, err := p.settle(nil); err != nil && p.fallback != nil {
		s.Get("default").Warn("Give it a value that the parameter takes.", "the default %v", err)
	}
	p.cost = limits.EffectCost + (value.Size(p.choices)+value.Size(p.fallback))/limits.BytesPerUnit
	return p
}

// admit returns v as the parameter takes it.
func (p *parameter) admit(v any) (any, error) {
	kind := ""
	switch v.(type) {
	case string:
		kind = "text"
	case bool:
		kind = "bool"
	case []any:
		kind = "list"
	case map[string]any:
		kind = "object"
	}
	switch p.kind {
	case "":
	case "int", "number":
		x, ok := value.Number(v)
		if !ok || kind == "bool" {
			return nil, errors.New("must be a number")
		}
		x = p.bounds.Clamp(x)
		if p.kind == "int" {
			x = math.RoundToEven(x)
		}
		v = x + 0
	default:
		if kind != p.kind {
			return nil, errors.New("must be of type " + p.kind)
		}
	}
	if found, _ := value.Contains(p.choices, v); !found && len(p.choices) > 0 {
		return nil, errors.New("must be one of the declared choices")
	}
	return v, nil
}

// settle returns what the parameter comes to, given what was sent: nil if it is
// optional and stays absent.
func (p *parameter) settle(sent any) (any, error) {
	if sent != nil {
		if v, err := p.admit(sent); err == nil || p.fallback == nil {
			return v, err
		}
	}
	switch {
	case p.fallback != nil:
		return p.admit(p.fallback)
	case p.required:
		return nil, errors.New("is required")
	}
	return nil, nil
}

// settleParameters returns an action's parameters with the declared ones put
// right, and by name what was corrected and what could not be.
func (a *action) settleParameters(m *limits.Meter, sent map[string]any) (settled, corrected, faults map[string]any) {
	settled, corrected, faults = map[string]any{}, map[string]any{}, map[string]any{}
	maps.Copy(settled, sent)
	for _, p := range a.parameters {
		if !m.Spend(p.cost) {
			break
		}
		was := sent[p.name]
		v, err := p.settle(was)
		if err != nil {
			faults[p.name] = err.Error()
		} else if !value.Equal(v, was) {
			settled[p.name] = v
			corrected[p.name] = map[string]any{"submitted": was, "coerced": v}
		}
	}
	return settled, corrected, faults
}
