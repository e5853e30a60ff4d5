package engine

import (
	"errors"
	"strings"

	"github.com/cellward/cellward/cell/world/internal/doc"
	"github.com/cellward/cellward/cell/world/internal/event"
	"github.com/cellward/cellward/cell/world/internal/limits"
	"github.com/cellward/cellward/cell/world/internal/state"
	"github.com/cellward/cellward/cell/world/internal/value"
)

// Effects is a compiled list of effects.
type Effects struct{ list []*effect }

type effect struct {
	path                     string
	operation, target, field string // as written, for effect_dropped

	condition func(*Context) bool // nil if there is none
	aim       func(*Context) (Target, error)
	group     Selector // set instead of aim
	aimless   bool     // the operation ignores its target
	apply     Effect
}

// Empty reports whether there are no effects.
func (e Effects) Empty() bool { return len(e.list) == 0 }

// Effects compiles a list of effects. One effect alone counts as a list of one.
func (s Spec) Effects() Effects {
	if s.IsObject() {
		return Effects{[]*effect{s.effect()}}
	}
	var list []*effect
	for item := range s.Items() {
		list = append(list, item.effect())
	}
	return Effects{list}
}

func (s Spec) effect() *effect {
	s.Ignore("value", "scale_by_magnitude")
	operation := s.Get("operation", "op")
	if other := s.Get("op"); other.Present() && other.Keyword("") != operation.Keyword("") {
		other.Reject("Remove one of the two.", "op and operation disagree")
	}
	e := &effect{
		path:      s.Path(),
		operation: operation.Keyword("set"),
		target:    s.Get("target").Text("actor"),
		field:     s.Get("field").Text(""),
	}
	declared(s.Get("resource"), "resource", s.c.schema.Resources)
	s.Get("relation_type").Text("")
	if condition := s.Get("condition"); condition.Used() {
		e.condition = condition.Condition("gte")
	}
	s.subject, s.within = e.compileTarget(s.Get("target")), e
	e.apply = s.c.registry.Effects.build("operation", operation, "set", s)
	return e
}

// Aimless says that the effect being read runs once, whatever its target.
func (s Spec) Aimless() {
	s.within.aimless = true
	if s.within.group != nil {
		s.Get("target").Warn("Use for_each, or give each effect inside it that target.",
			"a %s runs once, and ignores its target", s.within.operation)
	}
}

var errNoTarget = &Drop{"unresolved_target_expr", "the target reference names no entity"}

// compileTarget sets aim or group, and returns the target's type if it is known.
func (e *effect) compileTarget(s Spec) *state.Type {
	fixed := func(t Target) { e.aim = func(*Context) (Target, error) { return t, nil } }
	head, _, _ := strings.Cut(e.target, ":")
	kind, isEntity := s.c.entities[e.target]
	selector := s.c.registry.TargetSelectors.find(normalize(head))
	switch {
	case e.target == "physics":
		fixed(Target{Physics: true})
		return nil
	case strings.HasPrefix(e.target, "pool:"):
		fixed(Target{Pool: true})
		return nil
	case strings.HasPrefix(e.target, "$"):
		reference := s.Reference()
		if _, isLiteral := reference.Literal(); isLiteral {
			s.Fail("A target is one reference, such as $params.it.", "cannot read the effect target %s", doc.Quote(e.target))
		}
		e.aim = func(c *Context) (Target, error) {
			v, err := reference.Eval(&c.Scope)
			if err != nil || value.Text(v) == "" {
				return Target{}, errNoTarget
			}
			return Target{Entity: c.Resolve(v)}, nil
		}
		return map[string]*state.Type{"$actor": s.actor, "$target": s.target}[e.target]
	case selector != nil && (!isEntity || head == normalize(head)):
		e.group = selector(s)
		return nil
	case e.target == "actor" || e.target == "":
		kind = s.actor
	case e.target == "target":
		kind = s.target
	case !isEntity: // unless a later effect spawns it
		s.c.atEnd = append(s.c.atEnd, func() {
			if _, ok := s.c.entities[e.target]; !ok {
				s.Unknown("effect target", e.target, s.c.targets())
			}
		})
	}
	subject := s.Subject()
	e.aim = func(c *Context) (Target, error) { return Target{Entity: subject(c)}, nil }
	return kind
}

// Run applies effects in order. Each sees the changes of those before it.
func (c *Context) Run(effects Effects) {
	en, meter := c.engine, c.State.Meter
	if len(effects.list) == 0 {
		return
	}
	if en.effectDepth >= limits.Nesting {
		meter.Exceed("effects run one another more than %d deep; does an action invoke itself without end?", limits.Nesting)
		return
	}
	en.effectDepth++
	outerEvent, outerPath := c.LastEvent, meter.At
	c.LastEvent = en.log.Latest(c.State.Round)
	for _, e := range effects.list {
		meter.At = e.path
		if !meter.Spend(limits.EffectCost) {
			break
		}
		e.run(c)
	}
	c.LastEvent, meter.At = outerEvent, outerPath
	en.effectDepth--
}

// RunForLast is Run that also returns the last change made, or nil.
func (c *Context) RunForLast(effects Effects) map[string]any {
	if c.changes == nil {
		c.changes = new(event.Changes)
		defer func() { c.changes = nil }()
	}
	before := c.changes.Len()
	c.Run(effects)
	if c.changes.Len() == before {
		return nil
	}
	return c.changes.Last(&c.State.Schema.Glossary)
}

func (e *effect) run(c *Context) {
	if !e.allowed(c) {
		return
	}
	if e.aimless && c.Edition() > FirstEdition {
		e.report(c, e.target, e.apply(c, Target{}))
		return
	}
	if e.group == nil {
		on, err := e.aim(c)
		if err == nil {
			err = e.apply(c, on)
		}
		target := e.target
		if err != nil && on.Entity != nil && strings.HasPrefix(target, "$") && c.Edition() > FirstEdition {
			target = on.Entity.ID()
		}
		e.report(c, target, err)
		return
	}
	for _, member := range e.group(c) {
		if !c.State.Meter.Spend(limits.EffectCost) {
			return
		}
		if e.allowed(c) {
			e.report(c, member.ID(), e.apply(c, Target{Entity: member}))
		}
	}
}

// allowed tests the condition, which sees neither $result nor $last_event.
func (e *effect) allowed(c *Context) bool {
	if e.condition == nil {
		return true
	}
	result, last := c.Result, c.LastEvent
	c.Result, c.LastEvent = nil, nil
	holds := e.condition(c)
	c.Result, c.LastEvent = result, last
	return holds
}

// report logs an effect that could not be applied.
func (e *effect) report(c *Context, target string, err error) {
	if err == nil {
		return
	}
	reason := "invalid_effect_value"
	if drop, ok := errors.AsType[*Drop](err); ok {
		reason = drop.Reason
	}
	c.Emit(event.Event{
		Type: "effect_dropped", ActorID: state.ID(c.Actor),
		Data: map[string]any{
			"reason": reason, "detail": err.Error(), "path": e.path,
			"operation": e.operation, "target": target, "field": value.OrNull(e.field),
		},
		Narrative: "The effect at " + e.path + " was dropped: " + err.Error() + ".",
	})
}
