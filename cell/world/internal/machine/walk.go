package machine

import (
	"github.com/cellward/cellward/cell/world/internal/engine"
	"github.com/cellward/cellward/cell/world/internal/limits"
)

// A walk takes a machine through all the transitions that hold at one moment. Its
// events are put off until effects are to run, or it ends, so that a trigger on one
// transition cannot decide the next.
type walk struct {
	*machine
	c    *engine.Context
	told []news
}

type news struct {
	eventType, narrative string
	data                 map[string]any
}

func (w *walk) tell(eventType, narrative string, data map[string]any) {
	data["machine_id"] = w.id
	w.told = append(w.told, news{eventType, narrative, data})
}

func (w *walk) flush() {
	for _, n := range w.told {
		w.c.Announce(n.eventType, n.narrative, n.data)
	}
	w.told = nil
}

// run stops after a step for each state, so that states which lead round in a circle end.
func (w *walk) run() {
	const fewestSteps = 8
	for range max(fewestSteps, len(w.nodes)+1) {
		t := w.next()
		if t == nil {
			break
		}
		w.take(t)
	}
	w.flush()
}

// next returns the first transition that holds, or nil.
func (w *walk) next() *transition {
	n := w.nodes[w.Current]
	if n.terminal {
		return nil
	}
	for _, t := range n.transitions {
		if w.c.State.Meter.Spend(limits.EffectCost) && t.holds(w.c, w.machine) {
			return t
		}
	}
	return nil
}

func (w *walk) take(t *transition) {
	from, round := w.Current, w.c.State.Round
	w.tell("state_machine_transition", "The state "+from+" gives way to "+t.to+".",
		map[string]any{"from": from, "to": t.to, "predicate": t.when, "round": round})
	w.play(t.onTransit, "state_machine_on_transit", map[string]any{"from": from, "to": t.to})
	w.Current, w.Entered, w.Rounds = t.to, round, 0
	w.forget(w.c.State)
	w.arrive()
}

func (w *walk) arrive() {
	w.c.State.Meter.Spend(limits.EffectCost * len(w.awaited))
	for i, eventType := range w.awaited {
		w.Before[i] = w.c.Log().Count(eventType)
	}
	w.tell("state_machine_state_entered", "The state is "+w.Current+".",
		map[string]any{"state": w.Current, "round": w.c.State.Round})
	w.play(w.nodes[w.Current].onEnter, "state_machine_on_enter", map[string]any{"state": w.Current})
}

func (w *walk) play(s script, eventType string, data map[string]any) {
	if s.effects.Empty() {
		return
	}
	data["effects"] = s.written
	w.tell(eventType, "The state machine runs effects.", data)
	w.flush()
	w.c.Run(s.effects)
}
