package engine

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/cellward/cellward/cell/world/internal/event"
	"github.com/cellward/cellward/cell/world/internal/limits"
	"github.com/cellward/cellward/cell/world/internal/pyrand"
	"github.com/cellward/cellward/cell/world/internal/state"
	"github.com/cellward/cellward/cell/world/internal/value"
)

// A Turn is a request for one agent's decision.
type Turn struct {
	Entity     string      `json:"entity"`
	Perception *Perception `json:"perception"`
	Valid      []string    `json:"valid_actions"` // never empty
}

// A Decision is what an agent does with its turn. A nil *Decision is a pass.
type Decision struct {
	Action     string         `json:"action_name"`
	Actor      string         `json:"actor_id,omitempty"` // optional; if set, it must be whose turn it is
	Target     string         `json:"target_id,omitempty"`
	Parameters map[string]any `json:"parameters,omitempty"`
	Reasoning  string         `json:"reasoning,omitempty"`
	Speech     string         `json:"speech,omitempty"`
}

// Clean returns d as it would be after a trip through JSON, so that a decision
// plays the same live and from a recording. It is a copy if anything differs.
func Clean(d *Decision) (*Decision, error) {
	if d == nil {
		return nil, nil
	}
	valid := func(text string) bool { return text == "" || utf8.ValidString(text) }
	switch {
	case len(d.Action)+len(d.Actor)+len(d.Target)+len(d.Reasoning)+len(d.Speech) > limits.ValueBytes:
		return nil, value.ErrTooLarge
	case d.Parameters == nil && valid(d.Action) && valid(d.Actor) && valid(d.Target) &&
		valid(d.Reasoning) && valid(d.Speech):
		return d, nil
	}
	parameters, err := value.Plain(d.Parameters)
	if err != nil {
		return nil, fmt.Errorf("parameters: %w", err)
	}
	clean := *d
	clean.Parameters = parameters.(map[string]any)
	for _, text := range [...]*string{&clean.Action, &clean.Actor, &clean.Target, &clean.Reasoning, &clean.Speech} {
		*text = strings.ToValidUTF8(*text, "\uFFFD")
	}
	return &clean, nil
}

// seedingCost is the work of starting a random stream.
const seedingCost = 400

// listing is the random stream for listing one agent's valid actions. It is
// kept apart so that listing never disturbs the main stream.
type listing struct {
	context Context
	rand    pyrand.Rand
	seed    func() uint64
}

// listingContext returns a context for looking on an agent's behalf. It is good
// until the next call.
func (e *Engine) listingContext(agent *state.Entity) *Context {
	l := &e.listing
	if l.seed == nil {
		l.seed = func() uint64 {
			e.meter.Spend(seedingCost)
			return pyrand.SeedOf(strconv.FormatInt(e.opts.Seed, 10) + ":list:" +
				strconv.Itoa(e.state.Round) + ":" + l.context.Actor.ID())
		}
		l.context = *e.context(nil)
		l.context.Rand = &l.rand
	}
	l.rand.Restart(l.seed)
	l.context.Actor = agent
	return &l.context
}

// offer returns the turns of those agents that are alive and have a valid
// action, and waits on them. It changes nothing else, so a restored run can offer
// them again.
func (e *Engine) offer(due []*agentMemory) []Turn {
	e.at.waiting = e.at.waiting[:0] // which due may be, but it is never written ahead of where it is read
	e.turns = e.turns[:0]
	for _, memory := range due {
		agent := memory.agent(e.state)
		if agent == nil || e.committed(memory) || !e.meter.Spend(limits.EffectCost) {
			continue
		}
		c := e.listingContext(agent)
		turn := Turn{Entity: memory.id, Valid: e.validActions(c, memory)}
		if len(turn.Valid) == 0 {
			continue
		}
		if !e.opts.Blind {
			turn.Perception = e.perceive(c, memory)
		}
		e.turns = append(e.turns, turn)
		e.at.waiting = append(e.at.waiting, memory)
	}
	return e.turns
}

func (e *Engine) validActions(c *Context, memory *agentMemory) []string {
	actions := e.t.roles[c.Actor.Type().Index].actions
	if !e.meter.Spend(2 * len(actions)) {
		return nil
	}
	valid := e.slabs.names.take(len(actions))[:0]
	for _, a := range actions {
		if memory.allows(a, e.state.Round) && (len(a.preconditions) == 0 || e.listable(c, a)) {
			valid = append(valid, a.Name)
		}
	}
	e.eachModule(func(_ int, m Module) { valid = m.Filter(c, valid) })
	return valid
}

func (e *Engine) listable(c *Context, a *action) bool {
	c.Action = a.Name
	met := e.unmet(c, a, false) == ""
	c.Action = ""
	return met
}

// unmet returns the path of the first precondition that fails, or "".
func (e *Engine) unmet(c *Context, a *action, chosen bool) string {
	for _, p := range a.preconditions {
		e.meter.At = p.path
		if !e.meter.Spend(2) || (chosen || !p.NeedsChoice) && !p.Holds(c) {
			return p.path
		}
	}
	return ""
}

// Waiting returns the ids of the agents whose decisions are due.
func (e *Engine) Waiting() []string { return idsOf(e.at.waiting) }

// Decide plays the decisions that are due, given in the order of their turns.
// Each must have been through Clean.
func (e *Engine) Decide(ctx context.Context, decisions []*Decision) (err error) {
	if err := e.enter(ctx); err != nil {
		return err
	}
	defer e.leave(&err)
	due := e.at.waiting
	switch {
	case len(due) == 0:
		return errors.New("no decision is due")
	case len(due) != len(decisions):
		return fmt.Errorf("got %d decisions for %d turns", len(decisions), len(due))
	}
	for _, memory := range due {
		e.emptyInbox(memory)
	}
	e.play(decisions)
	return nil
}

// players returns those of due who were offered a turn or are in a sequence. It is
// nil if all of those were offered one.
func (e *Engine) players(due []*agentMemory) []*agentMemory {
	if len(due) == len(e.at.waiting) {
		return nil
	}
	var players []*agentMemory
	asked := e.at.waiting
	for _, memory := range due {
		switch {
		case len(asked) > 0 && asked[0] == memory:
			asked = asked[1:]
		case memory.Sequence == nil || memory.agent(e.state) == nil:
			continue
		}
		players = append(players, memory)
	}
	if len(players) == len(e.at.waiting) {
		return nil
	}
	return players
}

// play takes the turns that are due. decisions are those of the agents that were asked.
func (e *Engine) play(decisions []*Decision) {
	players, asked := e.at.playing, e.at.waiting
	if players == nil {
		players = asked
	}
	for _, memory := range players {
		var d *Decision
		if len(asked) > 0 && asked[0] == memory {
			d, decisions, asked = decisions[0], decisions[1:], asked[1:]
		}
		e.scheduleNextTurn(memory.id, e.takeTurn(memory, d))
	}
	e.at.waiting, e.at.playing = e.at.waiting[:0], nil
}

// takeTurn plays a decision or a pass, and returns the action that came of it, or nil.
func (e *Engine) takeTurn(memory *agentMemory, d *Decision) *action {
	first, agent := e.opts.Edition == FirstEdition, memory.agent(e.state)
	if agent == nil && !first { // killed by an earlier decision of the same phase, so its own is refused
		agent = memory.entity
	}
	if agent == nil {
		return nil
	}
	if memory.Sequence != nil {
		d = e.carryOn(agent, memory, d)
	}
	if d != nil {
		return e.act(agent, memory, d)
	}
	if !first || !e.simultaneous() {
		e.emit(event.Event{Type: "action_skipped", ActorID: memory.id, Narrative: agent.Name() + " passes."})
	}
	return nil
}

// Abort ends the run because an agent could not decide, and returns the reason.
func (e *Engine) Abort(ctx context.Context, id string, cause error) (err error) {
	if err := e.enter(ctx); err != nil {
		return err
	}
	defer e.leave(&err)
	e.emit(event.Event{
		Type: "decision_error", ActorID: id,
		Data: map[string]any{"error": cause.Error()}, Narrative: id + " could not decide.",
	})
	e.meter.Stop(fmt.Errorf("round %d: decide for %s: %w", e.state.Round, id, cause))
	return nil
}
