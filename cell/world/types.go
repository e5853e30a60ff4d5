package world

import (
	"sync"

	"github.com/cellward/cellward/cell/world/internal/builtin"
	"github.com/cellward/cellward/cell/world/internal/doc"
	"github.com/cellward/cellward/cell/world/internal/engine"
	"github.com/cellward/cellward/cell/world/internal/event"
	"github.com/cellward/cellward/cell/world/internal/expr"
	"github.com/cellward/cellward/cell/world/internal/limits"
	"github.com/cellward/cellward/cell/world/internal/state"
)

// What agents and hosts see.
type (
	// A Turn is a request for one agent's decision.
	Turn = engine.Turn
	// A Perception is what one agent knows when it decides.
	Perception = engine.Perception
	// A View is a Perception spelled out, field for field as its JSON is.
	View = engine.View
	// A Sighting is another entity as an agent sees it.
	Sighting = engine.Sighting
	// An Outcome is one of an agent's past actions.
	Outcome = engine.Outcome
	// A Decision is what an agent does with its turn. A nil *Decision is a pass.
	Decision = engine.Decision
	// An Action describes one of a template's actions.
	Action = engine.ActionInfo
	// An Event is one thing that happened. It shows no hidden property.
	Event = event.Event
	// State is the live state of a world, hidden properties included.
	State = state.State
	// An Entity is one thing in a State.
	Entity = state.Entity
	// Properties is an entity's named values at one moment.
	Properties = state.Properties
	// An Issue is one fault in a template, with its JSON path and a hint.
	Issue = doc.Issue
	// A LimitError says which limit stopped a run, and where in the template.
	LimitError = limits.Error
	// An Edition is one version of the rules of play.
	Edition = engine.Edition
)

// The editions. Runs that the first release stored follow the first.
const (
	FirstEdition  = engine.FirstEdition
	NewestEdition = engine.NewestEdition
)

// What extensions are made of.
type (
	// A Registry holds the mechanics that a template can name.
	Registry = engine.Registry
	// A Spec is the part of a template that a mechanic's builder reads.
	Spec = engine.Spec
	// A Context is what a mechanic works on during a run.
	Context = engine.Context
	// An Effect applies one operation to a Target.
	Effect = engine.Effect
	// A Target is what an effect's target came to.
	Target = engine.Target
	// A Precondition is a test that an action must pass.
	Precondition = engine.Precondition
	// A Resolution decides the Result of an attempted action.
	Resolution = engine.Resolution
	// A Result is how an action turned out.
	Result = expr.Result
	// A Handler runs at the start of a phase or when a trigger fires.
	Handler = engine.Handler
	// A Termination returns the run's Ending, or nil if it goes on.
	Termination = engine.Termination
	// An Ending names the winner, if there is one.
	Ending = engine.Ending
	// A Selector returns the members of a group that an effect targets.
	Selector = engine.Selector
	// A Module is a mechanic with state of its own.
	Module = engine.Module
	// BaseModule is a Module that does nothing, for embedding.
	BaseModule = engine.BaseModule
	// A Part is the state of a section of the template in one run.
	Part = engine.Part
)

// DefaultRegistry returns the registry that a Kernel uses unless given another.
// It starts with the built-in mechanics. Register in it to extend every world of
// the process, or in a Fork of it to extend only some.
func DefaultRegistry() *Registry { return defaultRegistry() }

var defaultRegistry = sync.OnceValue(func() *Registry {
	r := new(Registry)
	if err := builtin.Register(r); err != nil {
		panic(err) // two built-ins share a name
	}
	return r
})
