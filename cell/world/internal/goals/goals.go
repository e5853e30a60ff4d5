// Package goals is the goals section: what each agent is trying to bring about.
package goals

import (
	"slices"

	"github.com/cellward/cellward/cell/world/internal/engine"
	"github.com/cellward/cellward/cell/world/internal/limits"
	"github.com/cellward/cellward/cell/world/internal/state"
)

// Register adds the section and its termination to a registry.
func Register(r *engine.Registry) error {
	if err := r.Sections.Register("goals", compile); err != nil {
		return err
	}
	return r.Terminations.Register("all_goals_complete", allComplete)
}

type goal struct {
	index           int // in tracker.Status
	id, description string
	priority        float64
	conditions      []func(*engine.Context) bool
}

// What has become of a goal.
const (
	open = iota
	completed
	dropped // with its owner
)

type tracker struct {
	byOwner map[string][]*goal

	Status []int `json:"status"` // replaced whole, so that a perception can hold it
}

func compile(list engine.Spec) func() engine.Part {
	byOwner, count := map[string][]*goal{}, 0
	for s := range list.Items() {
		owner := s.Get("owner_id").EntityID()
		g := &goal{
			index: count, id: s.Get("id").Name(), description: s.Get("description").Prose(),
			priority: s.Get("priority").Number(1),
		}
		for condition := range s.Get("conditions").Items() {
			g.conditions = append(g.conditions, compileCondition(condition, owner))
		}
		byOwner[owner] = append(byOwner[owner], g)
		count++
	}
	return func() engine.Part { return &tracker{byOwner, make([]int, count)} }
}

func (t *tracker) mark(c *engine.Context, g *goal, status int) {
	if c.State.Meter.Spend(len(t.Status) / limits.BytesPerUnit) {
		t.Status = slices.Clone(t.Status)
		t.Status[g.index] = status
	}
}

// met reports whether all of a goal's conditions hold. One that has none is never met.
func (g *goal) met(c *engine.Context) bool {
	for _, holds := range g.conditions {
		if !c.State.Meter.Spend(limits.EffectCost) || !holds(c) {
			return false
		}
	}
	return len(g.conditions) > 0
}

func (t *tracker) CloseRound(c *engine.Context) {
	for _, agent := range c.State.Agents() {
		var reached []*goal
		for _, g := range t.byOwner[agent.ID()] {
			if c.State.Meter.Spend(1) && t.Status[g.index] == open && g.met(c) {
				t.mark(c, g, completed)
				reached = append(reached, g)
			}
		}
		for _, g := range reached {
			c.Tell("goal_completed", agent, agent.Name()+" completes a goal.", map[string]any{
				"event": "goal_completed", "entity_id": agent.ID(), "goal_id": g.id,
				"goal_description": g.description, "round": c.State.Round,
			})
		}
	}
}

func (t *tracker) Forget(c *engine.Context, e *state.Entity) {
	for _, g := range t.byOwner[e.ID()] {
		t.mark(c, g, dropped)
	}
}

func (t *tracker) Inform(c *engine.Context, p *engine.Perception) {
	own, status := t.byOwner[c.Actor.ID()], t.Status
	isOpen := func(g *goal) bool { return status[g.index] == open }
	if !c.State.Meter.Spend(len(own)) || !slices.ContainsFunc(own, isOpen) {
		return
	}
	p.Show("goals", func() any {
		var shown []any
		for _, g := range own {
			if status[g.index] == open {
				shown = append(shown, map[string]any{"id": g.id, "description": g.description, "priority": g.priority})
			}
		}
		return shown
	})
}

// allComplete holds when every living entity of a type, or every agent, has goals and has completed them.
func allComplete(s engine.Spec) engine.Termination {
	kind, part := s.Get("params").Get("entity_type").Text(""), engine.Section[*tracker](s, "goals")
	return func(c *engine.Context) *engine.Ending {
		t, entities := part(c), c.State.OfType(kind)
		if kind == "" {
			entities = c.State.Agents()
		}
		unmet := func(g *goal) bool { return t.Status[g.index] != completed }
		short := func(e *state.Entity) bool {
			own := t.byOwner[e.ID()]
			return e.Alive() && (!c.State.Meter.Spend(len(own)) || len(own) == 0 || slices.ContainsFunc(own, unmet))
		}
		if len(entities) == 0 || slices.ContainsFunc(entities, short) {
			return nil
		}
		return &engine.Ending{}
	}
}
