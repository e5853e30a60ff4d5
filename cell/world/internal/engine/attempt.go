package engine

import (
	"slices"

	"github.com/cellward/cellward/cell/world/internal/event"
	"github.com/cellward/cellward/cell/world/internal/limits"
	"github.com/cellward/cellward/cell/world/internal/state"
)

// An attempt is one decision on its way through the checks and the effects.
type attempt struct {
	event.Attempt
	action *action // nil until the name is recognised
	actor  *state.Entity
	memory *agentMemory
}

// A refusal is why an attempt failed its checks.
type refusal struct {
	reason  string
	details any
}

// act plays one decision and returns its action, or nil if nothing came of it.
func (e *Engine) act(actor *state.Entity, memory *agentMemory, d *Decision) *action {
	c, card := e.reusedContext(actor), state.CardOf(actor)
	t := &attempt{actor: actor, memory: memory}
	t.Actor, t.ActorName, t.Target.Text = card.ID, card.Name, d.Target
	t.Parameters, t.Reasoning, t.Speech = d.Parameters, d.Reasoning, d.Speech
	if no := e.check(c, t, d); no != nil {
		e.emit(t.event("action_failed", c.Action, actor.Name()+"'s action was refused: "+no.reason+".",
			map[string]any{"reason": no.reason, "details": no.details}))
		e.cancelSequence(actor, memory, "action_invalidated")
		return nil
	}
	a := t.action
	if a.rounds > 0 && !e.work(t) {
		return nil
	}
	t.Action, t.Audience = a.name, a.audience
	if size := t.Size(); e.affords(size) {
		e.log.Attempt(e.now(), &t.Attempt)
		e.publish(size)
	}

	e.eachModule(func(_ int, m Module) { m.BeforeResolution(c) })
	e.meter.At = a.path
	e.result = a.resolve(c)
	c.Result = &e.result
	if !e.result.Pending {
		e.changes.Reset()
		e.apply(c, a, &t.Act, &e.changes)
	}
	e.eachModule(func(_ int, m Module) { m.AfterResolution(c) })
	if !e.result.Pending {
		e.remember(memory, a, e.result.Success)
	}
	if a.message {
		e.post(t)
	}
	return a
}

func (e *Engine) remember(memory *agentMemory, a *action, success bool) {
	before := memory.size()
	if e.meter.Spend(limits.EffectCost * (len(a.unlocks) + len(a.locks))) {
		memory.remember(a, e.state.Round, success)
	}
	e.state.Grow(memory.size() - before)
}

// apply runs the effects that c.Result calls for, and logs the outcome.
func (e *Engine) apply(c *Context, a *action, act *event.Act, changes *event.Changes) {
	r := c.Result
	c.changes = changes
	switch {
	case r.Success:
		c.succeed(a)
	case r.Partial && len(a.onPartial.list) > 0:
		c.Run(a.onPartial)
	default:
		c.Run(a.onFailure)
	}
	c.changes = nil
	outcome := event.Outcome{
		Act: act, Success: r.Success, Partial: r.Partial, Magnitude: r.Magnitude,
		Changes: changes, Details: r.Details, SecretDetails: r.Secret,
	}
	if size := outcome.Size(); e.affords(size) {
		e.log.Resolve(e.now(), &outcome)
		e.publish(size)
	}
}

// check runs the checks in the format's order, repairing what it can. It fills
// in t and c as it goes.
func (e *Engine) check(c *Context, t *attempt, d *Decision) *refusal {
	t.action = e.t.action(t.actor.Type(), d.Action)
	if t.action == nil {
		t.action = e.t.actionsByFold[fold(d.Action)]
		if t.action == nil {
			c.Action = d.Action
			return &refusal{reason: "unknown_action"}
		}
		e.correct(t, "name_repaired", map[string]any{"action_name": d.Action, "corrected_to": t.action.Name})
	}
	a := t.action
	c.Action, e.meter.At = a.Name, a.path
	if d.Actor != "" && d.Actor != t.actor.ID() || a.ActorType != t.actor.Type().Name || !t.actor.Alive() {
		return &refusal{reason: "unauthorized_actor"}
	}
	first := e.opts.Edition == FirstEdition // which asks the modules before it looks at the decision
	if !t.memory.allows(a, e.state.Round) || first && !e.modulesAllow(c) {
		return &refusal{reason: "action_unavailable"}
	}

	if len(a.parameters) > 0 {
		settled, corrected, faults := a.settleParameters(e.meter, t.Parameters)
		if len(faults) > 0 {
			return &refusal{"invalid_parameters", faults}
		}
		t.Parameters = settled
		if len(corrected) > 0 {
			e.correct(t, "parameter_coerced", corrected)
		}
	}
	c.Params = t.Parameters

	if no := t.aim(c); no != nil {
		return no
	}
	if path := e.unmet(c, a, true); path != "" {
		return &refusal{"preconditions_not_met", path}
	}
	if !first && !e.modulesAllow(c) {
		return &refusal{reason: "action_unavailable"}
	}
	var no *refusal
	e.eachModule(func(_ int, m Module) {
		if no != nil {
			return
		}
		if err := m.Validate(c); err != nil {
			no = &refusal{"domain_validation_failed", err.Error()}
		}
	})
	return no
}

func (e *Engine) modulesAllow(c *Context) bool {
	if len(e.modules) == 0 {
		return true
	}
	valid, looking := []string{c.Action}, e.listingContext(c.Actor)
	e.eachModule(func(_ int, m Module) { valid = m.Filter(looking, valid) })
	return slices.Contains(valid, c.Action)
}

// aim finds the target. An action that takes none forgives a stray id.
func (t *attempt) aim(c *Context) *refusal {
	if t.Target.Text != "" {
		c.Target = c.State.Entity(t.Target.Text)
	}
	switch want := t.action.TargetType; {
	case want == "":
		t.Target = event.Name{}
	case t.Target.Text == "":
		return &refusal{reason: "missing_target"}
	case c.Target == nil:
		return &refusal{reason: "unknown_target"}
	case c.Target.Type().Name != want:
		return &refusal{reason: "invalid_target_type"}
	}
	if c.Target != nil {
		t.Target = state.CardOf(c.Target).ID
	}
	return nil
}

func (e *Engine) correct(t *attempt, reason string, details map[string]any) {
	e.emit(t.event("action_corrected", t.action.Name, t.actor.Name()+"'s decision was corrected.",
		map[string]any{"reason": reason, "details": details}))
}

func (t *attempt) event(eventType, action, narrative string, data map[string]any) event.Event {
	e := event.Event{
		Type: eventType, ActorID: t.actor.ID(), TargetID: t.Target.Text, Action: action, Data: data, Narrative: narrative,
	}
	if t.action != nil {
		e.Restrict(t.action.audience)
	}
	return e
}
