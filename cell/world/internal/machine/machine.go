// Package machine is the state_machine module: named states, each of which allows some
// actions and gives way to another when a test holds.
package machine

import (
	"slices"

	"github.com/cellward/cellward/cell/world/internal/engine"
	"github.com/cellward/cellward/cell/world/internal/state"
	"github.com/cellward/cellward/cell/world/internal/value"
)

// Register adds the module to a registry.
func Register(r *engine.Registry) error { return r.Modules.Register("state_machine", compile) }

// A node is one state.
type node struct {
	restricted  bool // only the allowed actions may be taken
	allowed     []string
	resetsOn    []string // actions after which the others must act again
	terminal    bool
	onEnter     script
	transitions []*transition
}

// A script is effects, with the way that they were written, which events repeat.
type script struct {
	effects engine.Effects
	written any
}

func readScript(s engine.Spec) script {
	if !s.Used() {
		return script{}
	}
	return script{s.Effects(), s.Stored()}
}

type transition struct {
	to, when  string
	holds     test
	onTransit script
}

type chart struct {
	id    string
	nodes map[string]*node
	// awaited is the types of event that some transition waits for.
	awaited []string
}

type machine struct {
	engine.BaseModule `json:"-"`
	*chart            `json:"-"`

	Current string `json:"current"`
	Begun   bool   `json:"begun"`
	Entered int    `json:"entered"` // the round
	Rounds  int    `json:"rounds"`  // since then, as of the last tick
	// Acts is what each agent has succeeded at in this state. Its lists are only appended to.
	Acts map[string][]string `json:"acts"`
	// Before is how many there had been of each awaited event when the state was entered.
	Before []int `json:"before"`
}

func compile(p engine.Spec) func() engine.Module {
	ch := &chart{id: p.Get("id").Text("state_machine"), nodes: map[string]*node{}}
	var names []string
	for name := range p.Get("states").Members() {
		names = append(names, name)
		ch.nodes[name] = new(node)
	}
	for name, s := range p.Get("states").Entries() {
		ch.readNode(ch.nodes[name], s, names)
	}
	initial := p.Get("initial_state").Text(append(names, "init")[0])
	if ch.nodes[initial] == nil {
		p.Get("initial_state").Doubt("state", initial, names)
		ch.nodes[initial] = new(node)
	}
	return func() engine.Module {
		return &machine{chart: ch, Current: initial, Acts: map[string][]string{}, Before: make([]int, len(ch.awaited))}
	}
}

func (ch *chart) readNode(n *node, s engine.Spec, names []string) {
	n.restricted, n.allowed = s.Get("actions_allowed").Present(), s.Get("actions_allowed").ActionNames()
	n.resetsOn, n.terminal = s.Get("reset_others_on").ActionNames(), s.Get("terminal").Bool(false)
	n.onEnter = readScript(s.Get("on_enter"))
	for item := range s.Get("transitions").Items() {
		t := &transition{
			to: item.Get("to").Text(""), when: item.Get("when").Text(""),
			holds: ch.readTest(item), onTransit: readScript(item.Get("on_transit", "on_exit")),
		}
		if ch.nodes[t.to] == nil {
			item.Get("to").Doubt("state", t.to, names)
			continue
		}
		n.transitions = append(n.transitions, t)
	}
}

const actSize = 24

func (m *machine) Size() int { return actSize * m.actions() }

// actions returns how many have succeeded in this state.
func (m *machine) actions() (total int) {
	for _, acts := range m.Acts {
		total += len(acts)
	}
	return total
}

func (m *machine) Tick(c *engine.Context) {
	w := walk{machine: m, c: c}
	if !m.Begun {
		m.Begun, m.Entered = true, c.State.Round
		w.arrive()
	}
	m.Rounds = max(0, c.State.Round-m.Entered)
	w.run()
}

func (m *machine) Filter(c *engine.Context, valid []string) []string {
	n := m.nodes[m.Current]
	if !n.restricted || !c.State.Meter.Spend(len(valid)*len(n.allowed)) {
		return valid
	}
	return slices.DeleteFunc(valid, func(action string) bool { return !slices.Contains(n.allowed, action) })
}

func (m *machine) AfterResolution(c *engine.Context) {
	n, id := m.nodes[m.Current], c.Actor.ID()
	if !c.Result.Success || !c.State.Meter.Spend(len(n.resetsOn)) {
		return
	}
	own := append(m.Acts[id], c.Action) //nolint:gocritic // it is stored below
	if slices.Contains(n.resetsOn, c.Action) {
		m.forget(c.State)
		c.State.Grow(actSize * (len(own) - 1))
	}
	m.Acts[id] = own
	c.State.Grow(actSize)
	(&walk{machine: m, c: c}).run()
}

func (m *machine) forget(s *state.State) {
	s.Meter.Spend(len(m.Acts))
	s.Grow(-m.Size())
	clear(m.Acts)
}

func (m *machine) Glimpse(c *engine.Context, _ *engine.Perception) func() any {
	id, current, n, rounds, acts := m.id, m.Current, m.nodes[m.Current], m.Rounds, m.Acts[c.Actor.ID()]
	return func() any {
		return map[string]any{
			"machine_id": id, "current_state": current, "rounds_in_state": float64(rounds), "terminal": n.terminal,
			"actions_allowed": value.List(n.allowed), "your_actions_this_state": value.List(acts),
		}
	}
}
