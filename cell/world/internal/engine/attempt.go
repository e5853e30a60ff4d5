package engine

import (
	"slices"

	"github.com/cellward/cellward/cell/world/internal/event"
	"github.com/cellward/cellward/cell/world/internal/expr"
	"github.com/cellward/cellward/cell/world/internal/limits"
	"github.com/cellward/cellward/cell/world/internal/state"
	"github.com/cellward/cellward/cell/world/internal/value"
)

// An attempt is one decision on its way through the checks and the effects. The
// log keeps it, and builds the data of its events from it on demand.
type attempt struct {
	action     *action // nil until the name is recognised
	actor      *state.Entity
	target     string
	parameters map[string]any
	reasoning  string
	speech     string
	result     expr.Result
	changes    []event.Change
}

// A refusal is why an attempt failed its checks.
type refusal struct {
	reason  string
	details any
}

// act plays one decision and returns its action, or nil if it was refused.
func (e *Engine) act(actor *state.Entity, d *Decision) *action {
	t := &attempt{actor: actor, target: d.Target, parameters: d.Parameters, reasoning: d.Reasoning, speech: d.Speech}
	c := &e.turn
	*c = Context{Scope: expr.Scope{State: e.state, Rand: e.rand, Actor: actor}, Action: d.Action, engine: e}
	if no := e.check(c, t, d); no != nil {
		e.emit(t.event("action_failed", c.Action, actor.Name()+"'s action was refused: "+no.reason+".",
			map[string]any{"reason": no.reason, "details": no.details}))
		return nil
	}
	a := t.action
	header := event.Event{Type: "action_attempted", ActorID: actor.ID(), TargetID: t.target, Action: a.Name}
	size := value.Size(t.parameters) + len(t.reasoning) + len(t.speech)
	e.record(&event.Record{Event: header, Size: size, Fill: t.fillAttempted})

	e.eachModule(func(_ int, m Module) { m.BeforeResolution(c) })
	e.meter.At = a.path
	t.result = a.resolve(c)
	c.Result, c.changes = &t.result, &t.changes
	switch {
	case t.result.Success:
		c.Run(a.onSuccess)
	case t.result.Partial && len(a.onPartial.list) > 0:
		c.Run(a.onPartial)
	default:
		c.Run(a.onFailure)
	}
	c.changes = nil

	const attemptBytes = 160
	header.Type, size = event.Resolved, attemptBytes+value.Size(t.result.Details)
	for _, change := range t.changes {
		size += change.Size()
	}
	e.record(&event.Record{Event: header, Size: size, Fill: t.fillResolved})
	e.eachModule(func(_ int, m Module) { m.AfterResolution(c) })

	career := e.careerOf(actor.ID())
	before := career.size()
	if e.meter.Spend(limits.EffectCost * (len(a.unlocks) + len(a.locks))) {
		career.remember(a, e.state.Round, t.result.Success)
	}
	e.state.Grow(career.size() - before)
	if a.message {
		e.post(t)
	}
	return a
}

// check runs the checks in the format's order, repairing what it can. It fills
// in t and c as it goes.
func (e *Engine) check(c *Context, t *attempt, d *Decision) *refusal {
	if t.action = e.t.actionsByName[d.Action]; t.action == nil {
		if t.action = e.t.actionsByFold[fold(d.Action)]; t.action == nil {
			return &refusal{reason: "unknown_action"}
		}
		e.correct(t, "name_repaired", map[string]any{"action_name": d.Action, "corrected_to": t.action.Name})
	}
	a := t.action
	c.Action, e.meter.At = a.Name, a.path
	if d.Actor != "" && d.Actor != t.actor.ID() || a.ActorType != t.actor.Type().Name {
		return &refusal{reason: "unauthorized_actor"}
	}
	if !e.at.Careers[t.actor.ID()].allows(a, e.state.Round) || !e.modulesAllow(c) {
		return &refusal{reason: "action_unavailable"}
	}

	settled, corrected, faults := a.settleParameters(e.meter, t.parameters)
	if len(faults) > 0 {
		return &refusal{"invalid_parameters", faults}
	}
	if t.parameters, c.Params = settled, settled; len(corrected) > 0 {
		e.correct(t, "parameter_coerced", corrected)
	}

	if no := t.aim(c); no != nil {
		return no
	}
	if path := e.unmet(c, a, true); path != "" {
		return &refusal{"preconditions_not_met", path}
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
	c.Target = c.State.Entity(t.target)
	switch want := t.action.TargetType; {
	case want == "":
		t.target = state.ID(c.Target)
	case t.target == "":
		return &refusal{reason: "missing_target"}
	case c.Target == nil:
		return &refusal{reason: "unknown_target"}
	case c.Target.Type().Name != want:
		return &refusal{reason: "invalid_target_type"}
	}
	return nil
}

func (e *Engine) correct(t *attempt, reason string, details map[string]any) {
	e.emit(t.event("action_corrected", t.action.Name, t.actor.Name()+"'s decision was corrected.",
		map[string]any{"reason": reason, "details": details}))
}

func (t *attempt) event(eventType, action, narrative string, data map[string]any) event.Event {
	return event.Event{
		Type: eventType, ActorID: t.actor.ID(), TargetID: t.target, Action: action,
		Data: t.withAudience(data), Narrative: narrative,
	}
}

// withAudience marks the events of a private action as such.
func (t *attempt) withAudience(data map[string]any) map[string]any {
	if t.action != nil && !t.action.broadcast {
		audience := []any{t.actor.ID()}
		if t.target != "" {
			audience = append(audience, t.target)
		}
		data["visible_to"] = audience
	}
	return data
}

func (t *attempt) fillAttempted(e *event.Event, _ bool) {
	e.Data = t.withAudience(map[string]any{"parameters": t.parameters, "reasoning": t.reasoning, "speech": t.speech})
	e.Narrative = t.actor.Name() + " attempts " + t.action.Name + "."
}

func (t *attempt) fillResolved(e *event.Event, secrets bool) {
	changes := make([]any, len(t.changes))
	for i, change := range t.changes {
		changes[i] = change.Data(secrets)
	}
	details := t.result.Details
	if t.result.Secret && !secrets {
		details = nil
	}
	e.Data = t.withAudience(map[string]any{
		"success": t.result.Success, "magnitude": t.result.Magnitude, "state_changes": changes, "details": details,
	})
	e.Narrative = Narrate(&t.result)
}

// Narrate returns the narrative of an action_resolved event. It names nobody,
// since a market passes it on to traders who cannot see one another.
func Narrate(r *expr.Result) string {
	switch {
	case r.Success:
		return "Action succeeds."
	case r.Partial:
		return "Action partly succeeds."
	}
	return "Action fails."
}
