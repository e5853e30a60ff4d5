// Package expr compiles a template's predicates, values and references into
// functions, once, at load.
package expr

import (
	"errors"

	"github.com/cellward/cellward/cell/world/internal/event"
	"github.com/cellward/cellward/cell/world/internal/limits"
	"github.com/cellward/cellward/cell/world/internal/pyrand"
	"github.com/cellward/cellward/cell/world/internal/state"
	"github.com/cellward/cellward/cell/world/internal/value"
)

// A Scope is what an expression can refer to. Only State and Rand are always set.
type Scope struct {
	State     *state.State
	Rand      *pyrand.Rand
	Actor     *state.Entity
	Target    *state.Entity
	Params    map[string]any
	Result    *Result
	LastEvent event.Entry

	// fault is the first thing that went wrong in the expression being
	// evaluated. A predicate carries on after it, so that its draws are the same
	// whatever is missing; a value stops drawing.
	fault error
}

// fail notes a fault and returns the null that stands in for the result. A fault
// may be published, so it never quotes a value.
func (s *Scope) fail(err error) any {
	if s.fault == nil {
		s.fault = err
	}
	return nil
}

var errStopped = errors.New("the run has passed a limit")

func (s *Scope) spend(units int) bool {
	if s.State.Meter.Spend(units) {
		return true
	}
	s.fail(errStopped)
	return false
}

// weigh pays for reading all of v.
func (s *Scope) weigh(v any) bool {
	return s.spend(value.Size(v) / limits.BytesPerUnit)
}

// hashedPerUnit is how many bytes of a key are looked up for one unit of work.
const hashedPerUnit = 64

// paidFor pays for using v as a key, and returns it, or null if it cannot.
func (s *Scope) paidFor(v any) any {
	if text, ok := v.(string); ok && len(text) >= hashedPerUnit && !s.spend(len(text)/hashedPerUnit) {
		return nil
	}
	return v
}

// A Result is how an action turned out.
type Result struct {
	Success   bool
	Partial   bool
	Magnitude float64
	Degree    float64 // success_degree, from 0 to 1
	Details   map[string]any

	// Secret says that Details would give away a hidden property, so only the
	// template's own rules may see them.
	Secret bool

	// Pending says that the outcome is given apart, so this result runs no effects.
	Pending bool
}

// Field implements value.Object for $result.
func (r *Result) Field(name string) any {
	switch name {
	case "success":
		return r.Success
	case "partial":
		return r.Partial
	case "magnitude":
		return r.Magnitude
	case "success_degree":
		return r.Degree
	case "details":
		return r.Details
	}
	return nil
}

// Claimer is the parameter that $claimer reads: whoever has claimed a slot.
const Claimer = "_claimer"

// roots gives the value of each $name.
var roots = map[string]func(*Scope) any{
	"actor":   func(s *Scope) any { return orNull(s.Actor) },
	"target":  func(s *Scope) any { return orNull(s.Target) },
	"params":  func(s *Scope) any { return s.Params },
	"state":   func(s *Scope) any { return stateView{s.State} },
	"result":  func(s *Scope) any { return orNull(s.Result) },
	"claimer": func(s *Scope) any { return s.Params[Claimer] },
	"last_event": func(s *Scope) any {
		if s.LastEvent == nil || !s.spend(limits.EventCost+len(s.LastEvent)) {
			return nil
		}
		e := s.LastEvent.Secret(&s.State.Schema.Glossary)
		e.Data["_event_type"] = e.Type
		return e.Data
	},
}

// orNull keeps a nil pointer from becoming an interface that is not nil.
func orNull[T any](p *T) any {
	if p == nil {
		return nil
	}
	return p
}

// The views are the branches of $state. Each is one pointer, so stepping
// through them allocates nothing.
type (
	stateView     struct{ *state.State }
	entitiesView  struct{ *state.State }
	locationsView struct{ *state.State }
	resourcesView struct{ *state.State }
	temporalView  struct{ *state.State }
	physicsView   struct{ *state.State }
	variablesView struct{ *state.State }
	paramsView    struct{ *state.State }
)

func (v stateView) Field(name string) any {
	switch name {
	case "entities":
		return entitiesView(v)
	case "locations":
		return locationsView(v)
	case "resources":
		return resourcesView(v)
	case "temporal":
		return temporalView(v)
	case "physics":
		return physicsView(v)
	case "tables":
		return v.Schema.Tables
	}
	return nil
}

func (v entitiesView) Field(id string) any    { return orNull(v.Entity(id)) }
func (v resourcesView) Field(name string) any { return orNull(v.Pool(name)) }
func (v variablesView) Field(name string) any { return quantity(v.State, name, true) }
func (v paramsView) Field(name string) any    { return quantity(v.State, name, false) }

func (v locationsView) Field(id string) any {
	if e := v.Entity(id); e != nil {
		return value.OrNull(e.Location())
	}
	return nil
}

func (v temporalView) Field(name string) any {
	if name == "current_round" {
		return value.Of(float64(v.Round))
	}
	return nil
}

func (v physicsView) Field(name string) any {
	switch name {
	case "values":
		return variablesView(v)
	case "params":
		return paramsView(v)
	case "time":
		return v.PhysicsTime
	}
	return nil
}

func quantity(s *state.State, name string, variable bool) any {
	if q := s.Schema.Quantities[name]; q != nil && q.Variable == variable {
		return s.Quantities[q.Slot]
	}
	return nil
}

// field is member for a key that is known at load.
func field(of any, name string) any {
	switch of := of.(type) { // the commonest first, which spares a search for the method
	case *state.Entity:
		return of.Field(name)
	case stateView:
		return of.Field(name)
	case entitiesView:
		return of.Field(name)
	case map[string]any:
		return of[name]
	}
	return member(of, name)
}

// member takes one step along a path. It returns nil where there is nothing.
func member(of, key any) any {
	switch of := of.(type) {
	case value.Object:
		return of.Field(value.Text(key))
	case map[string]any:
		return of[value.Text(key)]
	case []any:
		i, ok := value.Number(key)
		if i < 0 {
			i += float64(len(of))
		}
		if ok && i >= 0 && i < float64(len(of)) {
			return of[int(i)]
		}
	}
	return nil
}
