package engine

import (
	"maps"

	"github.com/cellward/cellward/cell/world/internal/event"
	"github.com/cellward/cellward/cell/world/internal/limits"
)

// An ending is a top-level termination condition.
type ending struct {
	name, path string
	data       map[string]any // of its event; runs share it, so it is never written
	narrative  string
	check      Termination
	early      bool // also tested at the start of a round
}

func (c *compiler) endings(list Spec) {
	if !list.Used() {
		list.Warn("Add one, unless running out of time is the point.",
			"no termination condition, so every run uses all its time")
	}
	for s := range list.Items() {
		kind := s.Get("check_type").Keyword("expr")
		name := s.Get("name").Text(kind)
		c.t.endings = append(c.t.endings, &ending{
			name: name, path: s.Path(), narrative: "Simulation terminated by " + name + ".",
			data:  map[string]any{"condition": name, "description": s.Get("description").Prose()},
			check: s.Termination(), early: kind == "event_triggered",
		})
	}
}

// checkEndings ends the run by the first termination that holds.
func (e *Engine) checkEndings(earlyOnly bool) {
	for _, end := range e.t.endings {
		if earlyOnly && !end.early {
			continue
		}
		e.meter.At = end.path
		if !e.meter.Spend(limits.EffectCost) {
			return
		}
		if how := end.check(e.reusedContext(nil)); how != nil {
			e.terminate(end, how)
			return
		}
	}
}

func (e *Engine) terminate(end *ending, how *Ending) {
	e.at.Terminated, e.at.TerminatedBy = true, end.name
	data, narrative := end.data, end.narrative
	if how.Settle != nil {
		how = how.Settle(e.context(nil))
	}
	if !e.t.timing.continuous && (how.Winner != nil || how.Data != nil) { // the continuous clock names no winner
		data = maps.Clone(data)
		maps.Copy(data, how.Data)
		if w := how.Winner; w != nil {
			e.at.Winner = w.ID()
			data["winner_id"], data["winner_name"] = w.ID(), w.Name()
			narrative += " " + w.Name() + " wins."
		}
	}
	e.emit(event.Event{Type: "simulation_terminated", Data: data, Narrative: narrative})
}
