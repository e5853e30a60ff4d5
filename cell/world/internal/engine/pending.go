package engine

import (
	"github.com/cellward/cellward/cell/world/internal/event"
	"github.com/cellward/cellward/cell/world/internal/expr"
	"github.com/cellward/cellward/cell/world/internal/ledger"
	"github.com/cellward/cellward/cell/world/internal/state"
	"github.com/cellward/cellward/cell/world/internal/value"
)

// A Pending is an attempt whose outcome depends on what others go on to do, such as
// a bid. A Resolution keeps one in a Part, returns a Result that is Pending, and
// later passes it to Conclude.
type Pending struct {
	Action     string         `json:"action"`
	Actor      string         `json:"actor"`
	Target     string         `json:"target"`
	Parameters map[string]any `json:"parameters"`
}

// Size estimates the bytes of a pending attempt.
func (p Pending) Size() int { return 96 + value.MapSize(p.Parameters) }

// Pending returns the attempt that is being resolved.
func (c *Context) Pending() Pending {
	return Pending{c.Action, c.Actor.ID(), state.ID(c.Target), value.CopyMap(c.Params)}
}

// Seal makes the events of the action that is being read its actor's alone.
func (s Spec) Seal() { s.action.audience = event.ActorAlone }

// ActionName returns the name of the action that is being read.
func (s Spec) ActionName() string { return s.action.Name }

// TakesTarget reports whether the action that is being read has a target type.
func (s Spec) TakesTarget() bool { return s.target != nil }

// reopen returns the context of a pending attempt. Its Actor is nil if that is gone.
func (e *Engine) reopen(p Pending) *Context {
	c := e.context(e.state.Entity(p.Actor))
	c.Action, c.Target, c.Params = p.Action, e.state.Entity(p.Target), p.Parameters
	return c
}

// Rehearse says why a pending attempt could not succeed with a magnitude, or returns nil.
func (c *Context) Rehearse(p Pending, magnitude float64) error {
	own := c.engine.reopen(p)
	if own.Actor == nil || !own.Actor.Alive() {
		return ledger.ErrEntity
	}
	own.Result = &expr.Result{Success: true, Magnitude: magnitude, Degree: 1}
	return own.draft(c.engine.t.actionsByName[p.Action], new(ledger.Book))
}

// Conclude gives a pending attempt its result, with the effects and the event that
// follow from that. It reports whether the attempt succeeded.
func (c *Context) Conclude(p Pending, result expr.Result) bool {
	e := c.engine
	own, a := e.reopen(p), e.t.actionsByName[p.Action]
	if own.Actor == nil {
		return false
	}
	act := event.Act{
		Actor: event.Name{Text: p.Actor}, Target: event.Name{Text: p.Target}, Action: a.name, Audience: a.audience,
	}
	own.Result = &result
	e.apply(own, a, &act, new(event.Changes))
	e.remember(e.memoryOf(p.Actor), a, result.Success)
	return result.Success
}
