package engine

import (
	"maps"

	"github.com/cellward/cellward/cell/world/internal/event"
	"github.com/cellward/cellward/cell/world/internal/expr"
	"github.com/cellward/cellward/cell/world/internal/limits"
	"github.com/cellward/cellward/cell/world/internal/state"
	"github.com/cellward/cellward/cell/world/internal/value"
)

// An Effect applies one operation. An error drops the effect, which is logged
// with the error's text, and the run goes on.
type Effect func(c *Context, on Target) error

// A Target is what an effect's target came to. At most one field is set, and
// none if it named an entity that is not there.
type Target struct {
	Entity  *state.Entity
	Pool    bool // pool:NAME
	Physics bool
}

// A Drop is an Effect's error with a reason that triggers can filter on.
type Drop struct{ Reason, Detail string }

func (d *Drop) Error() string { return d.Detail }

// A Precondition is a test that an action must pass.
type Precondition struct {
	Holds func(c *Context) bool

	// NeedsChoice says that it reads the target or the parameters, so it is left
	// out when valid actions are listed.
	NeedsChoice bool
}

// A Resolution decides how an attempted action turns out.
type Resolution func(c *Context) expr.Result

// A Handler runs at the start of a phase or when a trigger fires. An error ends
// the run.
type Handler func(c *Context) error

// A Termination returns how the run ends, or nil if it does not end now.
type Termination func(c *Context) *Ending

// An Ending is what a termination adds to the simulation_terminated event.
type Ending struct {
	Winner *state.Entity
	Data   map[string]any

	// Settle, if set, gives the ending once it is certain that the run ends by it. It
	// is the place for a draw, which must not disturb a run that goes on.
	Settle func(c *Context) *Ending
}

// A Selector returns the members of a group that an effect targets.
type Selector func(c *Context) []*state.Entity

// A Module is a mechanic with state of its own, made afresh for each run.
// Snapshots hold it as encoding/json writes it, so its state belongs in exported
// fields. Filter and Perceive must change nothing.
type Module interface {
	// Tick runs at the start of each round.
	Tick(c *Context)
	// Filter returns those of the actor's valid actions that the module allows.
	Filter(c *Context, valid []string) []string
	// Validate refuses a chosen action by returning an error.
	Validate(c *Context) error
	// BeforeResolution runs once an action has been attempted.
	BeforeResolution(c *Context)
	// AfterResolution runs after the action's effects, with c.Result set.
	AfterResolution(c *Context)
	// Perceive returns the actor's domain data or nil, and may Hide what the actor sees.
	Perceive(c *Context, p *Perception) map[string]any
}

// BaseModule does nothing. Embed it to write only the hooks that matter.
type BaseModule struct{}

// Tick implements Module.
func (BaseModule) Tick(*Context) {}

// Filter implements Module.
func (BaseModule) Filter(_ *Context, valid []string) []string { return valid }

// Validate implements Module.
func (BaseModule) Validate(*Context) error { return nil }

// BeforeResolution implements Module.
func (BaseModule) BeforeResolution(*Context) {}

// AfterResolution implements Module.
func (BaseModule) AfterResolution(*Context) {}

// Perceive implements Module.
func (BaseModule) Perceive(*Context, *Perception) map[string]any { return nil }

// A Context is what a mechanic works on. It is good only during the call.
type Context struct {
	expr.Scope

	// Action is the name of the action being taken, if there is one.
	Action string

	engine  *Engine
	changes *event.Changes // nil where nobody reports changes
}

// Record adds a change to those that the action or derived rule reports.
func (c *Context) Record(change event.Change) {
	if c.changes != nil && c.State.Meter.Spend(limits.EffectCost) {
		c.changes.Add(change)
	}
}

// RecordNumber is Record for a property that went from one number to another.
func RecordNumber(c *Context, e *state.Entity, field event.Name, from, to float64, hidden bool) {
	if c.changes != nil && c.State.Meter.Spend(limits.EffectCost) {
		c.changes.AddNumber(state.CardOf(e).ID, field, from, to, hidden)
	}
}

// Note records a change that is not a write to a property.
func (c *Context) Note(data map[string]any) {
	c.State.Meter.Spend(2 * limits.EventCost)
	c.Record(event.Change{Other: data})
}

// NoteFields is Note for a change that is made on most turns.
func NoteFields(c *Context, change ...event.Field) {
	if c.State.Meter.Spend(2*limits.EventCost) && c.changes != nil && c.State.Meter.Spend(limits.EffectCost) {
		c.changes.AddFields(change)
	}
}

// Set writes a property and records the change.
func (c *Context) Set(e *state.Entity, property string, v any) error {
	change, err := c.State.Set(e, property, v)
	if err == nil {
		c.Record(change)
	}
	return err
}

// Emit logs an event, filling in its round and phase, and runs its triggers.
func (c *Context) Emit(e event.Event) { c.engine.emit(e) }

// Announce emits a module's event, which repeats its type in its data.
func (c *Context) Announce(eventType, narrative string, data map[string]any) {
	data["type"] = eventType
	c.Emit(event.Event{Type: eventType, ActorID: state.ID(c.Actor), Action: c.Action, Data: data, Narrative: narrative})
}

// Log returns the run's log.
func (c *Context) Log() *event.Log { return c.engine.log }

// Modules returns the run's modules in declaration order.
func (c *Context) Modules() []Module {
	c.State.Meter.Spend(len(c.engine.modules))
	return c.engine.modules
}

// Branch returns a copy of the context whose Params may be added to.
func (c *Context) Branch() *Context {
	branch := *c
	branch.Params = make(map[string]any, len(c.Params)+1)
	if c.State.Meter.Spend(limits.EffectCost + 2*len(c.Params)) {
		maps.Copy(branch.Params, c.Params)
	}
	return &branch
}

// Resolve returns the entity that v is or names, or nil.
func (c *Context) Resolve(v any) *state.Entity {
	if e, ok := v.(*state.Entity); ok {
		return e
	}
	if id := value.Text(v); len(id) <= limits.NameBytes {
		return c.State.Entity(id)
	}
	return nil
}

// Bind sets $params.name to the entity that item is or names, and returns it. An
// item that names none is bound as it is.
func (c *Context) Bind(name string, item any) *state.Entity {
	e := c.Resolve(item)
	c.Params[name] = item
	if e != nil {
		c.Params[name] = e
	}
	return e
}

// Compare is Comparison.Holds, paid for.
func (c *Context) Compare(a any, how value.Comparison, b any) bool {
	return c.State.Meter.Spend(value.Size(b)/limits.BytesPerUnit) && how.Holds(a, b)
}

// ErrNoEntity drops an effect whose target is not an entity.
var ErrNoEntity = &Drop{Reason: "target_not_found", Detail: "the target is not an entity in the world"}

// OnEntity makes an effect of an operation that needs an entity to work on.
func OnEntity(apply func(*Context, *state.Entity) error) Effect {
	return func(c *Context, on Target) error {
		if on.Entity == nil {
			return ErrNoEntity
		}
		return apply(c, on.Entity)
	}
}

// Argument compiles an effect's value as a literal or one reference, which is nil if
// it finds nothing.
func (s Spec) Argument() func(*Context) any {
	operand := s.Operand(s.Get("value").Reference())
	return func(c *Context) any {
		v, _ := operand(c)
		return v
	}
}

// Find returns the first of the run's modules that is an M and that is accepted.
func Find[M Module](c *Context, accepts func(M) bool) (found M, ok bool) {
	for _, m := range c.Modules() {
		if m, ok := m.(M); ok && accepts(m) {
			return m, true
		}
	}
	return found, false
}

// Tell logs an event that an entity, which may be nil, is the actor of.
func (c *Context) Tell(eventType string, actor *state.Entity, narrative string, data map[string]any) {
	c.Emit(event.Event{Type: eventType, ActorID: state.ID(actor), Data: data, Narrative: narrative})
}

// TellFields is Tell for an event that is logged on most turns.
func TellFields(c *Context, eventType string, actor *state.Entity, narrative string, data ...event.Field) {
	e, id := c.engine, state.ID(actor)
	if size := len(id) + len(narrative) + event.Fields(data).Size(); e.affords(size) {
		e.log.AppendFields(e.now(), eventType, id, narrative, data)
		e.publish(size)
	}
}

// Withhold takes the values of a property out of an event's data, if it is hidden.
func Withhold(data map[string]any, e *state.Entity, property string, keys ...string) map[string]any {
	if e.Type().Hides(property) {
		for _, key := range keys {
			delete(data, key)
		}
		data["hidden"] = true
	}
	return data
}
