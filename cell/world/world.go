package world

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/cellward/cellward/cell/world/internal/engine"
	"github.com/cellward/cellward/cell/world/internal/limits"
)

// A World is one run of a template. It is not safe for concurrent use.
type World struct {
	template *Template
	engine   *engine.Engine
	agent    Agent
	recorder *recorder // nil unless recording

	oneAtATime bool
}

// Run plays to the end. If ctx ends first, Run returns its error and can be
// called again to carry on, unless it had to break off a long stretch of rules.
// Then the world is Finished, and only an earlier snapshot can carry on.
func (w *World) Run(ctx context.Context) error {
	for !w.Finished() {
		if err := w.Step(ctx); err != nil {
			return err
		}
	}
	return w.engine.Err()
}

// Step plays one round, or on the continuous clock one turn or tick. After the
// end it does nothing.
func (w *World) Step(ctx context.Context) error {
	for {
		turns, err := w.advance(ctx)
		if err != nil || len(turns) == 0 {
			return err
		}
		var one [1]*Decision
		decisions := one[:]
		if len(turns) > 1 {
			decisions, err = w.askAll(ctx, turns)
		} else if one[0], err = w.ask(ctx, turns[0]); err != nil {
			err = w.abort(ctx, turns[0], err)
		}
		if err == nil {
			err = w.play(ctx, decisions)
		}
		if err != nil {
			return err
		}
	}
}

// ask gets one decision from the agent.
func (w *World) ask(ctx context.Context, turn Turn) (d *Decision, err error) {
	if w.agent == nil {
		return w.RandomPolicy(ctx, turn.Entity, turn.Perception, turn.Valid)
	}
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("%w: %v", engine.ErrPanicked, p)
		}
	}()
	if d, err = w.agent(ctx, turn.Entity, turn.Perception, turn.Valid); err != nil {
		return nil, err
	}
	return engine.Clean(d)
}

// askAll gets the decisions of a simultaneous phase concurrently. Of several
// failures it reports the first in turn order, so that the log is the same each time.
func (w *World) askAll(ctx context.Context, turns []Turn) ([]*Decision, error) {
	decisions, failures := make([]*Decision, len(turns)), make([]error, len(turns))
	var group errgroup.Group
	group.SetLimit(limits.Deciders)
	for i, turn := range turns {
		if w.agent == nil || w.oneAtATime { // the random policy waits for nothing
			decisions[i], failures[i] = w.ask(ctx, turn)
			if failures[i] != nil {
				break
			}
			continue
		}
		group.Go(func() error {
			decisions[i], failures[i] = w.ask(ctx, turn)
			return nil
		})
	}
	_ = group.Wait() // the failures are kept by turn
	for i, err := range failures {
		if err != nil {
			return nil, w.abort(ctx, turns[i], err)
		}
	}
	return decisions, nil
}

// abort ends the run because an agent failed, unless the caller gave up first, in
// which case the turn stays due.
func (w *World) abort(ctx context.Context, turn Turn, cause error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	return w.engine.Abort(ctx, turn.Entity, cause)
}

// Next plays until decisions are due and returns their turns: one, or several in
// a simultaneous phase. It returns none when a step has ended. Until Decide is
// called it returns the same turns again, in a resumed world too.
func (w *World) Next(ctx context.Context) ([]Turn, error) {
	turns, err := w.advance(ctx)
	return slices.Clone(turns), err
}

// advance is Next with a list that is good only until the next call.
func (w *World) advance(ctx context.Context) ([]Turn, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	over := w.Finished()
	turns, err := w.engine.Advance(ctx)
	if w.recorder != nil && err == nil && len(turns) == 0 && !over {
		w.recorder.endStep(w.Round())
	}
	return turns, err
}

// Decide plays one decision for each of the turns that Next returned, in the same
// order. A decision that the rules refuse is logged and spends the turn; that is
// not an error. If a decision is too large or has no JSON form, nothing is played
// and the turns stay due.
func (w *World) Decide(ctx context.Context, decisions ...*Decision) error {
	clean := make([]*Decision, len(decisions))
	for i, d := range decisions {
		var err error
		if clean[i], err = engine.Clean(d); err != nil {
			return fmt.Errorf("decision %d: %w", i+1, err)
		}
	}
	return w.play(ctx, clean)
}

func (w *World) play(ctx context.Context, decisions []*Decision) error {
	if w.recorder != nil {
		w.recorder.decide(w.engine.Waiting(), decisions)
	}
	return w.engine.Decide(ctx, decisions)
}

// Finished reports whether the run has ended, or been stopped short by an error.
func (w *World) Finished() bool { return w.engine.Finished() }

// TerminatedBy returns the name of the condition that ended the run, or "".
func (w *World) TerminatedBy() string {
	name, _ := w.engine.Ending()
	return name
}

// Winner returns the id of the entity that won, or "".
func (w *World) Winner() string {
	_, id := w.engine.Ending()
	return id
}

// Round returns the current round, or the last if the run has ended.
func (w *World) Round() int { return w.engine.State().Round }

// Time returns the time on the continuous clock, or else the round.
func (w *World) Time() float64 { return w.engine.Time() }

// Seed returns the run's seed.
func (w *World) Seed() int64 { return w.engine.Options().Seed }

// Template returns what the world is a run of.
func (w *World) Template() *Template { return w.template }

// State returns the live state. A change made through it is not logged or recorded.
func (w *World) State() *State { return w.engine.State() }

// Entities yields every entity, dead ones included, in declaration order.
func (w *World) Entities() iter.Seq[*Entity] { return w.State().Everyone() }

// Physics yields each variable of the physics with its value, in declaration order.
func (w *World) Physics() iter.Seq2[string, float64] {
	return func(yield func(string, float64) bool) {
		s := w.State()
		for _, name := range w.template.compiled.Physics.Variables() {
			if !yield(name, s.Quantities[s.Schema.Quantities[name].Slot]) {
				return
			}
		}
	}
}

// Variables yields the numbers that anyone may see: each variable of the physics,
// and then each numeric property that is not hidden, as ENTITY.PROPERTY.
func (w *World) Variables() iter.Seq2[string, float64] {
	return func(yield func(string, float64) bool) {
		for name, x := range w.Physics() {
			if !yield(name, x) {
				return
			}
		}
		for e := range w.Entities() {
			for property, v := range e.Properties().All() {
				if x, ok := v.(float64); ok && !e.Type().Hides(property) && !yield(e.ID()+"."+property, x) {
					return
				}
			}
		}
	}
}

// Events yields the events so far. A resumed world has those since its snapshot.
func (w *World) Events() iter.Seq[Event] { return w.engine.Log().All() }

// Summary describes the run for a person.
func (w *World) Summary() string {
	const mostEntities = 20
	var b strings.Builder
	fmt.Fprintf(&b, "%s (seed %d): %s in round %d, after %d events.\n",
		w.template.Name(), w.Seed(), w.status(), w.Round(), w.engine.Log().Position())
	if winner := w.Winner(); winner != "" {
		fmt.Fprintf(&b, "Winner: %s\n", winner)
	}
	count := 0
	for e := range w.Entities() {
		count++
		if count <= mostEntities {
			fmt.Fprintf(&b, "  %s\n", describe(e))
		}
	}
	if count > mostEntities {
		fmt.Fprintf(&b, "  and %d more\n", count-mostEntities)
	}
	for name, x := range w.Physics() {
		fmt.Fprintf(&b, "  physics %s = %.6g\n", name, x)
	}
	return b.String()
}

func (w *World) status() string {
	switch {
	case w.engine.Err() != nil:
		return "stopped short"
	case w.TerminatedBy() != "":
		return "ended by " + w.TerminatedBy()
	case w.Finished():
		return "ran out of time"
	}
	return "under way"
}

func describe(e *Entity) string {
	words := []string{e.ID()}
	if !e.Alive() {
		words = append(words, "(dead)")
	}
	if e.Location() != "" {
		words = append(words, "at "+e.Location())
	}
	for name, v := range e.Properties().All() {
		switch v.(type) {
		case float64:
			words = append(words, fmt.Sprintf("%s=%.10g", name, v))
		case string:
			words = append(words, fmt.Sprintf("%s=%q", name, v))
		default:
			text, _ := json.Marshal(v) // a property is a plain value
			words = append(words, name+"="+string(text))
		}
	}
	return strings.Join(words, " ")
}
