package engine

import (
	"github.com/cellward/cellward/cell/world/internal/limits"
	"github.com/cellward/cellward/cell/world/internal/state"
)

// A Part is state that a run has without its template listing a module: that of a
// section such as goals, or of a single mechanic. Snapshots hold it as they hold a
// Module. It is called through whichever of the hooks below it has, and so is a Module.
type Part any

// The hooks, in the order of a round.
type (
	// A Starter is called once, before the first event.
	Starter interface{ Start(c *Context) }
	// A RoundOpener is called after the modules have ticked.
	RoundOpener interface{ OpenRound(c *Context) }
	// An EnvironmentTicker is called before each tick of the physics, on either clock.
	EnvironmentTicker interface{ TickEnvironment(c *Context) }
	// A PhaseOpener is called before a phase's handler.
	PhaseOpener interface{ OpenPhase(c *Context, name string) }
	// A TurnOpener is called before c.Actor perceives, even if it has no valid action.
	TurnOpener interface{ OpenTurn(c *Context) }
	// An Informer adds to what c.Actor perceives, with Perception.Show. It must change nothing.
	Informer interface {
		Inform(c *Context, p *Perception)
	}
	// A PhaseCloser is called after the last turn of a phase. On the continuous
	// clock, each tick of the environment closes a phase.
	PhaseCloser interface{ ClosePhase(c *Context) }
	// A RoundCloser is called before the derived rules. On the continuous clock, each
	// tick of the environment closes a round.
	RoundCloser interface{ CloseRound(c *Context) }
	// A Gate may keep an entity from moving to a location.
	Gate interface {
		Admits(c *Context, e *state.Entity, location string) bool
	}
	// A Forgetter is told of an entity that has been despawned.
	Forgetter interface {
		Forget(c *Context, e *state.Entity)
	}
	// A Sizer says how much it has added to the state's size with State.Grow.
	Sizer interface{ Size() int }
)

type partSpec struct {
	path    string
	newFunc func() Part
}

// Attach gives each run a part of its own, and returns a function that finds it.
func Attach[P any](s Spec, newFunc func() P) func(*Context) P {
	return Share(s, "at "+s.Path(), func() func() P { return newFunc })
}

// Share is Attach for a part that several mechanics use. build is called only for
// the first that names the key.
func Share[P any](s Spec, key string, build func() func() P) func(*Context) P {
	i := s.c.part(key, s.Path(), func() func() Part {
		newFunc := build()
		return func() Part { return newFunc() }
	})
	return func(c *Context) P { return c.engine.parts[i].(P) }
}

// Section returns a function that finds the part of a registered section, which a
// run then has even if the template leaves that section out.
func Section[P any](s Spec, key string) func(*Context) P {
	i := s.c.section(key)
	return func(c *Context) P { return c.engine.parts[i].(P) }
}

// Root returns the whole template.
func (s Spec) Root() Spec { return s.c.root }

func (c *compiler) sections() {
	for _, key := range c.registry.Sections.Names() {
		if c.root.Get(key).Used() {
			c.section(key)
		}
	}
}

func (c *compiler) section(key string) int {
	return c.part(key, key, func() func() Part { return c.registry.Sections.find(key)(c.root.Get(key)) })
}

// part returns the index of the part with a key, and builds it if it is new.
func (c *compiler) part(key, path string, build func() func() Part) int {
	i, known := c.parts[key]
	if !known {
		i = len(c.t.parts)
		c.parts[key] = i
		c.t.parts = append(c.t.parts, partSpec{path: path})
		newFunc := build() // which may add other parts
		c.t.parts[i].newFunc = newFunc
	}
	return i
}

type hook[H any] struct {
	path string
	of   H
}

// hooks holds a run's modules and parts by the hooks that they have.
type hooks struct {
	starters     []hook[Starter]
	roundOpeners []hook[RoundOpener]
	environment  []hook[EnvironmentTicker]
	phaseOpeners []hook[PhaseOpener]
	turnOpeners  []hook[TurnOpener]
	informers    []hook[Informer]
	phaseClosers []hook[PhaseCloser]
	roundClosers []hook[RoundCloser]
	gates        []hook[Gate]
	forgetters   []hook[Forgetter]
}

func (h *hooks) add(path string, p Part) {
	enlist(&h.starters, path, p)
	enlist(&h.roundOpeners, path, p)
	enlist(&h.environment, path, p)
	enlist(&h.phaseOpeners, path, p)
	enlist(&h.turnOpeners, path, p)
	enlist(&h.informers, path, p)
	enlist(&h.phaseClosers, path, p)
	enlist(&h.roundClosers, path, p)
	enlist(&h.gates, path, p)
	enlist(&h.forgetters, path, p)
}

func enlist[H any](list *[]hook[H], path string, p Part) {
	if h, ok := p.(H); ok {
		*list = append(*list, hook[H]{path, h})
	}
}

// visit calls a function with each hook of a list.
func visit[H any](e *Engine, list []hook[H], call func(H)) {
	outer := e.meter.At
	for _, h := range list {
		e.meter.At = h.path
		if !e.meter.Spend(limits.EffectCost) {
			return
		}
		call(h.of)
	}
	e.meter.At = outer
}

// notify calls one method of each hook of a list. actor may be nil.
func notify[H any](e *Engine, list []hook[H], actor *state.Entity, method func(H, *Context)) {
	if len(list) > 0 {
		visit(e, list, func(h H) { method(h, e.context(actor)) })
	}
}

// Admits reports whether every Gate lets an entity move to a location.
func (c *Context) Admits(e *state.Entity, location string) bool {
	admitted := true
	visit(c.engine, c.engine.hooks.gates, func(g Gate) { admitted = admitted && g.Admits(c, e, location) })
	return admitted
}

// Despawn removes an entity, with all that the run keeps about it. It reports false
// if the entity was gone already.
func (c *Context) Despawn(e *state.Entity) bool {
	if !c.State.Despawn(e) {
		return false
	}
	if memory := c.engine.at.Memories[e.ID()]; memory != nil {
		c.engine.endSequence(memory)
	}
	visit(c.engine, c.engine.hooks.forgetters, func(f Forgetter) { f.Forget(c, e) })
	return true
}

// LastRound reports whether the run's time ends with this round, or this tick of the environment.
func (c *Context) LastRound() bool {
	e := c.engine
	if t := &e.t.timing; t.continuous {
		return e.at.Clock.Now+t.tickInterval > t.maxTime
	}
	return e.state.Round >= e.opts.MaxRounds
}

// Continuous reports whether the run is on the continuous clock.
func (c *Context) Continuous() bool { return c.engine.t.timing.continuous }
