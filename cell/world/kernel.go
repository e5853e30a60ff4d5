package world

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/cellward/cellward/cell/world/internal/engine"
	"github.com/cellward/cellward/cell/world/internal/limits"
)

// A Kernel holds the settings of a run. The zero Kernel is ready to use: seed 0,
// the random policy and the built-in mechanics.
type Kernel struct {
	Seed int64

	// MaxRounds, if above 0, replaces the template's max_rounds.
	MaxRounds int

	// Agent makes the decisions in Run and Step. If nil, the random policy does.
	Agent Agent

	// OnEvent, if set, is called with each event as it is logged.
	OnEvent func(Event)

	// Registry holds the mechanics. If nil, DefaultRegistry is used.
	Registry *Registry

	// Strict makes a warning fail the load.
	Strict bool

	// Work is the most work that one call of Next or Decide may do, in units of
	// about one operator evaluated or one entity visited. If 0 it is 20 million.
	// A run that needs more stops with a *LimitError.
	Work int

	// LogBytes bounds the memory of the events that a world keeps. If 0 it is
	// 512 MiB.
	LogBytes int

	// StateBytes bounds the estimated size of the entities, edges, marks and unread
	// messages, and so of a snapshot or a perception. If 0 it is 256 MiB.
	StateBytes int

	// ForgetEvents keeps no events, so that a run of any length takes constant
	// memory. OnEvent still sees them.
	ForgetEvents bool

	// Blind passes a nil perception to agents, for those that never look. The
	// run is the same, and faster.
	Blind bool

	// Record keeps the decisions, for World.Recording.
	Record bool

	// OneAtATime asks the Agent for the decisions of a simultaneous phase in turn order, and
	// not concurrently. They are still made on the same state.
	OneAtATime bool

	// Edition is the version of the rules of play that a new run follows. If 0 it is
	// NewestEdition. A host that stores a template and its decisions stores this too.
	// Snapshots and recordings carry their own.
	Edition Edition
}

// Simulate plays the template at path to its end, with seed 0 and the random
// policy.
func Simulate(ctx context.Context, path string) (*World, error) {
	return Kernel{}.Simulate(ctx, path)
}

// Simulate plays the template at path to its end. The path may be anything that
// ReadTemplate reads. If the run stops short, the world is returned with the error.
func (k Kernel) Simulate(ctx context.Context, path string) (*World, error) {
	template, err := ReadTemplate(path)
	if err != nil {
		return nil, err
	}
	w, err := k.Load(template)
	if err != nil {
		return nil, err
	}
	return w, w.Run(ctx)
}

// Load compiles a template and returns a world that is ready to play.
func (k Kernel) Load(template []byte) (*World, error) {
	t, err := k.Compile(template)
	if err != nil {
		return nil, err
	}
	return k.Start(t)
}

// Start returns a new run of a compiled template.
func (k Kernel) Start(t *Template) (*World, error) {
	return k.open(t, nil, func(opts engine.Options) (*engine.Engine, error) { return engine.New(t.compiled, opts) })
}

// open makes a world around the engine that create returns. from is the snapshot
// that it resumes, if any.
func (k Kernel) open(t *Template, from *snapshot, create func(engine.Options) (*engine.Engine, error)) (*World, error) {
	if t == nil || t.compiled == nil {
		return nil, errors.New("the template has not been compiled")
	}
	w := &World{template: t, agent: k.Agent, oneAtATime: k.OneAtATime}
	if k.Edition < 0 || k.Edition > NewestEdition {
		return nil, fmt.Errorf("the run follows edition %d of the rules; use a newer release", k.Edition)
	}
	opts := engine.Options{
		Edition: cmp.Or(k.Edition, NewestEdition), Seed: k.Seed, MaxRounds: t.compiled.MaxRounds(),
		Work: cmp.Or(k.Work, limits.Work), LogBytes: cmp.Or(k.LogBytes, limits.LogBytes),
		StateBytes: cmp.Or(k.StateBytes, limits.StateBytes),
		Forget:     k.ForgetEvents, Blind: k.Blind, OnEvent: k.OnEvent,
	}
	if k.MaxRounds > 0 {
		opts.MaxRounds = k.MaxRounds
	}
	if k.Record {
		w.recorder = newRecorder(from, k.OnEvent)
		opts.OnEvent = w.recorder.observe
	}
	var err error
	if w.engine, err = create(opts); err != nil {
		return nil, err
	}
	if k.Record {
		w.recorder.start, err = w.Hash()
	}
	return w, err
}

func (k Kernel) registry() *Registry {
	if k.Registry == nil {
		return DefaultRegistry()
	}
	return k.Registry
}
