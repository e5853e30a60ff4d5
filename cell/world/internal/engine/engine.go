package engine

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/cellward/cellward/cell/world/internal/event"
	"github.com/cellward/cellward/cell/world/internal/expr"
	"github.com/cellward/cellward/cell/world/internal/limits"
	"github.com/cellward/cellward/cell/world/internal/pyrand"
	"github.com/cellward/cellward/cell/world/internal/state"
	"github.com/cellward/cellward/cell/world/internal/value"
)

// Options are the settings of one run. Only the first three affect its course.
type Options struct {
	Edition    Edition
	Seed       int64
	MaxRounds  int
	Work       int  // units between two returns to the caller
	LogBytes   int  // size of the kept events
	StateBytes int  // size of the state
	Forget     bool // keep no events
	Blind      bool // build no perceptions
	OnEvent    func(event.Event)
}

// progress is where a run has got to. With the state, the log's tally, the
// generator and the modules, it is all that a snapshot holds.
type progress struct {
	Stage stage `json:"stage"`
	Steps int   `json:"steps"` // completed
	Phase int   `json:"phase"`
	Clock clock `json:"clock"`

	order   []*agentMemory // agents yet to take their turn in this phase
	waiting []*agentMemory // agents whose decisions are due
	playing []*agentMemory // those and, in their places, any whose sequences go on unasked; nil if there are none

	Memories map[string]*agentMemory `json:"careers"`
	Triggers []map[string]int        `json:"triggers"` // for each, the round it last fired in, by actor
	Rules    []map[string]bool       `json:"rules"`    // for each, the entities it is spent on

	Terminated   bool   `json:"terminated"`
	TerminatedBy string `json:"terminated_by"`
	Winner       string `json:"winner"`
}

// An Engine is one run of a template. It is not safe for concurrent use.
type Engine struct {
	t       *Template
	opts    Options
	state   *state.State
	meter   *limits.Meter
	log     *event.Log
	rand    *pyrand.Rand
	modules []Module
	parts   []Part
	hooks   hooks
	at      progress
	policy  policy

	busy                      bool // inside Advance or Decide, where the state is between stops
	effectDepth, triggerDepth int
	listing                   listing
	scratch                   Context       // for the action or the termination at hand
	result                    expr.Result   // of that action
	changes                   event.Changes // that it has made
	slabs                     slabs
	living                    livingAgents
	turns                     []Turn
}

// New returns a run that has not begun.
func New(t *Template, opts Options) (*Engine, error) {
	e, err := assemble(t, opts, t.start, event.Tally{})
	if err != nil {
		return nil, err
	}
	e.rand = pyrand.NewSigned(opts.Seed)
	e.at = progress{
		Stage: beginning, Memories: map[string]*agentMemory{},
		Triggers: make([]map[string]int, t.triggerCount), Rules: make([]map[string]bool, len(t.rules)),
	}
	return e, nil
}

func assemble(t *Template, opts Options, img *state.Image, tally event.Tally) (*Engine, error) {
	e := &Engine{
		t: t, opts: opts, meter: limits.NewMeter(opts.Work), log: event.NewLog(&t.schema.Glossary, tally, opts.Forget),
	}
	var err error
	if e.state, err = state.Restore(t.schema, e.meter, opts.StateBytes, img); err != nil {
		return nil, err
	}
	e.state.Run = e
	for _, spec := range t.modules {
		m := spec.newFunc()
		e.modules = append(e.modules, m)
		e.hooks.add(spec.path, m)
		if board, ok := m.(state.Board); ok && e.state.Board == nil {
			e.state.Board = board
		}
	}
	for _, spec := range t.parts {
		p := spec.newFunc()
		e.parts = append(e.parts, p)
		e.hooks.add(spec.path, p)
	}
	return e, nil
}

// State returns the live state.
func (e *Engine) State() *state.State { return e.state }

// Log returns the run's log.
func (e *Engine) Log() *event.Log { return e.log }

// Err returns what stopped the run short, or nil.
func (e *Engine) Err() error { return e.meter.Err() }

// Finished reports whether the run has ended or been stopped short.
func (e *Engine) Finished() bool { return e.at.Stage == finished || e.Err() != nil }

// BetweenSteps reports whether no step is under way.
func (e *Engine) BetweenSteps() bool {
	return e.at.Stage == beginning || e.at.Stage == openingStep || e.at.Stage == finished
}

// Steps returns how many steps are complete.
func (e *Engine) Steps() int { return e.at.Steps }

// Ending returns the termination that ended the run and its winner, if any.
func (e *Engine) Ending() (name, winner string) { return e.at.TerminatedBy, e.at.Winner }

// Time returns the continuous clock's time, or else the round.
func (e *Engine) Time() float64 {
	if e.t.timing.continuous {
		return e.at.Clock.Now
	}
	return float64(e.state.Round)
}

// ErrPanicked is wrapped by the error of a run in which a mechanic or the event
// callback panicked.
var ErrPanicked = errors.New("panic")

var errBusy = errors.New("the world is in the middle of an event; call this between steps or turns")

// enter begins a stretch of work that leave must end.
func (e *Engine) enter(ctx context.Context) error {
	if e.busy {
		return errBusy
	}
	e.meter.Refill(ctx)
	e.busy = e.Err() == nil
	return e.Err()
}

// leave is deferred. It keeps a panic in an extension from reaching the host.
func (e *Engine) leave(err *error) {
	if p := recover(); p != nil {
		e.meter.Stop(fmt.Errorf("%s: %w: %v", e.meter.At, ErrPanicked, p))
	}
	e.busy = false
	if *err == nil {
		*err = e.Err()
	}
}

// Advance plays until decisions are due and returns the turns that need them, or
// until a step ends and returns none. While decisions are due it returns the same
// turns again. The list is good until the next call.
func (e *Engine) Advance(ctx context.Context) (turns []Turn, err error) {
	if err := e.enter(ctx); err != nil {
		return nil, err
	}
	defer e.leave(&err)
	if len(e.at.waiting) > 0 {
		turns = e.offer(e.at.waiting)
	}
	for len(turns) == 0 && e.Err() == nil {
		switch e.at.Stage {
		case beginning:
			e.meter.At = "temporal"
			e.begin()
		case openingStep:
			e.openStep()
		case openingPhase:
			e.openPhase()
		case takingTurns:
			turns = e.nextTurns()
		case closingStep:
			e.closeStep()
			return nil, nil
		default:
			return nil, nil
		}
	}
	if e.Err() != nil {
		return nil, e.Err()
	}
	return turns, nil
}

func (e *Engine) begin() {
	notify(e, e.hooks.starters, nil, Starter.Start)
	e.emit(event.Event{Type: "simulation_start", Narrative: "Simulation started."})
	if e.t.timing.continuous {
		e.startClock()
	}
	e.continueOrEnd()
}

func (e *Engine) openStep() {
	e.meter.At = "temporal"
	if e.t.timing.continuous {
		e.runQueued()
	} else {
		e.openRound()
	}
}

func (e *Engine) closeStep() {
	e.meter.At = "temporal"
	if e.t.timing.continuous {
		e.checkEndings(false)
	} else {
		e.closeRound()
	}
	e.at.Steps++
	e.continueOrEnd()
}

func (e *Engine) continueOrEnd() {
	outOfTime := e.state.Round >= e.opts.MaxRounds
	if e.t.timing.continuous {
		outOfTime = e.clockRunOut()
	}
	if !outOfTime && !e.at.Terminated {
		e.at.Stage = openingStep
		return
	}
	e.at.Stage = finished
	e.emit(event.Event{
		Type: "simulation_end", Narrative: "Simulation ended after " + strconv.Itoa(e.state.Round) + " rounds.",
	})
}

// context returns a context on the main random stream. actor may be nil.
func (e *Engine) context(actor *state.Entity) *Context {
	return &Context{Scope: expr.Scope{State: e.state, Rand: e.rand, Actor: actor}, engine: e}
}

// reusedContext is context for the calls that are made on every turn. They never
// overlap, so they share one.
func (e *Engine) reusedContext(actor *state.Entity) *Context {
	c := &e.scratch
	// Writing a pointer is dear while the collector runs, so only what differs is written.
	if c.State != e.state || c.Rand != e.rand || c.Target != nil || c.Params != nil ||
		c.LastEvent != nil || c.changes != nil {
		*c = Context{Scope: expr.Scope{State: e.state, Rand: e.rand}, engine: e}
	}
	c.Actor, c.Result, c.Action = actor, nil, ""
	return c
}

// emit logs an event whose data is ready.
func (e *Engine) emit(ev event.Event) {
	size := len(ev.ActorID) + len(ev.TargetID) + len(ev.Action) + len(ev.Narrative) + value.MapSize(ev.Data)
	if e.affords(size) {
		e.log.Append(e.now(), &ev)
		e.publish(size)
	}
}

// affords pays for an event of an estimated size, and reports whether to log it.
func (e *Engine) affords(size int) bool {
	return e.meter.Spend(limits.EventCost + size/limits.BytesPerUnit)
}

func (e *Engine) now() event.Moment {
	return event.Moment{Round: e.state.Round, Phase: e.t.timing.phases[e.at.Phase].name}
}

// publish shows the host the event just logged, and runs its triggers.
func (e *Engine) publish(size int) {
	if e.log.Kept() > e.opts.LogBytes {
		e.meter.Exceed("the event log has grown past %d MiB; run fewer rounds, or do not keep the events",
			e.opts.LogBytes>>20)
	}
	if e.opts.OnEvent != nil {
		e.opts.OnEvent(e.log.Latest(e.state.Round).Published(&e.t.schema.Glossary))
	}
	if len(e.t.triggers) == 0 {
		return
	}
	if triggers := e.t.triggers[e.log.LatestType()]; len(triggers) > 0 && e.meter.Spend(size/4) {
		e.fire(triggers, e.log.Latest(e.state.Round))
	}
}

// handle runs a handler, if there is one, and ends the run if it fails.
func (e *Engine) handle(h Handler, c *Context, path string) {
	if h == nil || !e.meter.Spend(limits.EffectCost) {
		return
	}
	e.meter.At = path
	if err := h(c); err != nil {
		e.meter.Stop(fmt.Errorf("%s: %w", path, err))
	}
}

// eachModule calls a hook of every module.
func (e *Engine) eachModule(hook func(i int, m Module)) {
	if len(e.modules) > 0 { // apart from the loop, so that this much is inlined
		e.callModules(hook)
	}
}

func (e *Engine) callModules(hook func(i int, m Module)) {
	outer := e.meter.At
	for i, m := range e.modules {
		e.meter.At = e.t.modules[i].path
		if !e.meter.Spend(limits.EffectCost) {
			return
		}
		hook(i, m)
	}
	e.meter.At = outer
}
