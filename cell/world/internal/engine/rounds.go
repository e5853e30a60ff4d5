package engine

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/cellward/cellward/cell/world/internal/event"
	"github.com/cellward/cellward/cell/world/internal/pyrand"
	"github.com/cellward/cellward/cell/world/internal/state"
)

// timing is a template's temporal section.
type timing struct {
	maxRounds int
	phases    []*phase // never empty

	continuous   bool
	maxTime      float64
	tickInterval float64
	durations    map[string]float64
}

type phase struct {
	name         event.Name
	path         string
	brief        *Brief          // the template's, here so that a perception needs one pointer for both
	calendar     *calendar       // likewise
	roles        map[string]bool // nil for all
	initiative   string
	property     string
	descending   bool
	simultaneous bool
	handler      Handler
}

func (c *compiler) timing(s Spec) {
	calendar := readCalendar(s)
	clock := s.Get("continuous")
	clock.Ignore("default_turn_interval")
	t := timing{
		maxRounds:    s.Get("max_rounds").Int(100),
		continuous:   choice(s.Get("mode"), "mode", "discrete", "continuous") == "continuous",
		maxTime:      clock.Get("max_time").Number(100),
		tickInterval: clock.Get("environment_interval").Number(1),
		durations:    map[string]float64{},
	}
	for name, n := range clock.Get("action_durations").Members() {
		t.durations[name] = n.Number(1)
	}
	for p := range s.Get("phases").Items() {
		t.phases = append(t.phases, c.phase(p, len(t.phases)))
	}
	if len(t.phases) == 0 {
		t.phases = []*phase{{name: c.schema.Glossary.Add("action"), path: "temporal", initiative: "fixed"}}
	}
	for _, p := range t.phases {
		p.brief, p.calendar = &c.t.Brief, calendar
	}
	c.t.timing = t
}

func (c *compiler) phase(s Spec, index int) *phase {
	p := &phase{
		name: Known(s, s.Get("name").Text("phase_"+strconv.Itoa(index))), path: s.Path(),
		roles: typeSet(s.Get("active_roles")),
		initiative: choice(s.Get("initiative_type"), "initiative", "fixed", "random",
			"property_based", "round_robin_shuffle"),
		property:     s.Get("initiative_property").Text("speed"),
		descending:   s.Get("initiative_descending").Bool(true),
		simultaneous: choice(s.Get("resolution_mode"), "resolution mode", "sequential", "simultaneous") == "simultaneous",
	}
	// A handler may compile effects that name actions, so it waits for those.
	c.atEnd = append(c.atEnd, func() { p.handler = handler(&c.registry.Phases, "phase handler", s) })
	return p
}

// handler builds the handler that a phase or a trigger names, if it names one.
func handler(from *Namespace[Handler], kind string, s Spec) Handler {
	name, params := s.Get("handler"), s.Get("handler_params")
	if !name.Used() {
		return nil
	}
	return from.build(kind, name, "", params)
}

// typeSet reads a list of entity types. It is nil if the list is empty.
func typeSet(s Spec) map[string]bool {
	names := s.Texts()
	for _, name := range names {
		s.KnownType(name)
	}
	return setOf(names)
}

func setOf(names []string) map[string]bool {
	if len(names) == 0 {
		return nil
	}
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[name] = true
	}
	return set
}

func (e *Engine) openRound() {
	e.state.Round++
	e.at.Phase, e.at.Stage = 0, openingPhase
	if e.affords(0) {
		e.log.StartRound(e.now())
		e.publish(0)
	}
	e.eachModule(func(_ int, m Module) { m.Tick(e.context(nil)) })
	e.checkEndings(true)
	if e.at.Terminated {
		e.at.Stage = closingStep
		return
	}
	notify(e, e.hooks.roundOpeners, nil, RoundOpener.OpenRound)
	e.tickEnvironment(1)
}

func (e *Engine) tickEnvironment(dt float64) {
	notify(e, e.hooks.environment, nil, EnvironmentTicker.TickEnvironment)
	for _, data := range e.t.Physics.Tick(e.state, dt) {
		narrative := "Physics stood still after a numeric error."
		if name, ok := data["variable"].(string); ok {
			narrative = "Physics updated " + name + "."
		}
		e.emit(event.Event{Type: "physics_step", Data: data, Narrative: narrative})
	}
}

func (e *Engine) openPhase() {
	p := e.t.timing.phases[e.at.Phase]
	e.meter.At = p.path
	notify(e, e.hooks.phaseOpeners, nil, func(h PhaseOpener, c *Context) { h.OpenPhase(c, p.name.Text) })
	if p.handler != nil {
		e.handle(p.handler, e.context(nil), p.path)
	}
	e.at.order, e.at.Stage = e.turnOrder(p), takingTurns
}

// livingAgents is the living agents at one version of the population, in declaration order.
type livingAgents struct {
	populationVersion int
	agents            []*agentMemory
}

// turnOrder returns those who act in a phase. The list may be shared.
func (e *Engine) turnOrder(p *phase) []*agentMemory {
	plain := p.roles == nil && p.initiative == "fixed"
	if plain && e.living.agents != nil && e.living.populationVersion == e.state.PopulationVersion() {
		e.state.Entities() // at the same price, so that a resumed run meets its limits where this one would
		return e.living.agents
	}
	agents := e.state.Agents()
	if p.roles != nil {
		agents = slices.DeleteFunc(agents, func(a *state.Entity) bool { return !p.roles[a.Type().Name] })
	}
	switch {
	case len(agents) == 0:
	case p.initiative == "random":
		pyrand.Shuffle(e.rand, agents)
	case p.initiative == "round_robin_shuffle" && e.meter.Spend(seedingCost):
		pyrand.Shuffle(pyrand.NewFloat(e.rand.Float()+float64(e.state.Round)), agents)
	case p.initiative == "property_based" && e.meter.Spend(8*len(agents)):
		SortByProperty(agents, p.property, p.descending)
	}
	order := make([]*agentMemory, len(agents))
	for i, agent := range agents {
		order[i] = e.memoryOf(agent.ID())
		order[i].entity = agent
	}
	if plain {
		e.living = livingAgents{e.state.PopulationVersion(), order}
	}
	return order
}

// SortByProperty sorts entities by a numeric property, keeping ties in order.
func SortByProperty(entities []*state.Entity, property string, descending bool) {
	slices.SortStableFunc(entities, func(a, b *state.Entity) int {
		if descending {
			a, b = b, a
		}
		return cmp.Compare(a.Number(property), b.Number(property))
	})
}

// nextTurns offers a turn to the next agent, or to all in a simultaneous phase.
// When none is left it closes the phase.
func (e *Engine) nextTurns() []Turn {
	if len(e.at.order) == 0 {
		e.closePhase()
		return nil
	}
	due := e.at.order[:1]
	if e.simultaneous() {
		due = e.at.order
	}
	e.at.order = e.at.order[len(due):]
	if len(e.hooks.turnOpeners) > 0 {
		e.openTurns(due)
	}
	turns := e.offer(due)
	e.at.playing = e.players(due)
	switch {
	case len(turns) > 0:
	case e.at.playing != nil:
		e.play(nil)
	case due[0].agent(e.state) != nil:
		e.scheduleNextTurn(due[0].id, nil)
	}
	return turns
}

func (e *Engine) openTurns(due []*agentMemory) {
	for _, memory := range due {
		if agent := memory.agent(e.state); agent != nil {
			notify(e, e.hooks.turnOpeners, agent, TurnOpener.OpenTurn)
		}
	}
}

// closePhase moves on to the next phase, or to the end of the step.
func (e *Engine) closePhase() {
	e.at.Stage = closingStep
	if e.t.timing.continuous {
		return
	}
	notify(e, e.hooks.phaseClosers, nil, PhaseCloser.ClosePhase)
	if e.at.Phase+1 < len(e.t.timing.phases) {
		e.at.Phase, e.at.Stage = e.at.Phase+1, openingPhase
	}
}

func (e *Engine) simultaneous() bool {
	return !e.t.timing.continuous && e.t.timing.phases[e.at.Phase].simultaneous
}

func (e *Engine) closeRound() {
	if !e.at.Terminated {
		notify(e, e.hooks.roundClosers, nil, RoundCloser.CloseRound)
		e.derive()
		e.checkEndings(false)
	}
	if e.affords(0) {
		e.log.EndRound(e.now())
		e.publish(0)
	}
}
