package engine

import (
	"github.com/cellward/cellward/cell/world/internal/event"
	"github.com/cellward/cellward/cell/world/internal/state"
	"github.com/cellward/cellward/cell/world/internal/value"
)

// A sequence is an action that takes several rounds, while it is under way.
type sequence struct {
	Action     string         `json:"action"`
	Target     string         `json:"target"`
	Parameters map[string]any `json:"parameters"`
	Done       int            `json:"done"`  // rounds of work
	Round      int            `json:"round"` // the last of them
}

func (s *sequence) size() int {
	if s == nil {
		return 0
	}
	return 64 + value.MapSize(s.Parameters)
}

// committed reports whether an agent is in a sequence that it cannot break off.
func (e *Engine) committed(memory *agentMemory) bool {
	return memory.Sequence != nil && !e.t.actionsByName[memory.Sequence.Action].interruptible
}

// carryOn returns what an agent that is in a sequence does, given what it decided.
// Naming the same action carries on with the first target and parameters.
func (e *Engine) carryOn(actor *state.Entity, memory *agentMemory, d *Decision) *Decision {
	s := memory.Sequence
	if e.committed(memory) || d != nil && fold(d.Action) == fold(s.Action) {
		return &Decision{Action: s.Action, Target: s.Target, Parameters: s.Parameters}
	}
	e.cancelSequence(actor, memory, "interrupted")
	return d
}

// work puts a round of work into a checked attempt, and reports whether that completes it.
func (e *Engine) work(t *attempt) bool {
	s := t.memory.Sequence
	starting := s == nil
	if starting {
		s = &sequence{Action: t.action.Name, Target: t.Target.Text, Parameters: value.CopyMap(t.Parameters)}
		t.memory.Sequence = s
		e.state.Grow(s.size())
	} else if e.state.Round <= s.Round {
		return false
	}
	s.Done, s.Round = s.Done+1, e.state.Round
	complete := s.Done >= t.action.rounds
	if complete {
		e.endSequence(t.memory)
	}
	if starting {
		e.emit(e.sequenceEvent("sequence_started", " starts on ", t.actor, s))
	}
	if complete {
		e.emit(e.sequenceEvent("sequence_completed", " completes ", t.actor, s))
	} else if !starting {
		e.emit(e.sequenceEvent("sequence_progress", " works on ", t.actor, s))
	}
	return complete
}

func (e *Engine) endSequence(memory *agentMemory) {
	e.state.Grow(-memory.Sequence.size())
	memory.Sequence = nil
}

// cancelSequence breaks off an agent's sequence, if it has one.
func (e *Engine) cancelSequence(actor *state.Entity, memory *agentMemory, reason string) {
	if memory.Sequence == nil {
		return
	}
	ev := e.sequenceEvent("sequence_cancelled", " breaks off ", actor, memory.Sequence)
	ev.Data["reason"] = reason
	e.endSequence(memory)
	e.emit(ev)
}

func (e *Engine) sequenceEvent(eventType, verb string, actor *state.Entity, s *sequence) event.Event {
	a := e.t.actionsByName[s.Action]
	ev := event.Event{
		Type: eventType, ActorID: actor.ID(), TargetID: s.Target, Action: s.Action,
		Data:      map[string]any{"rounds_completed": s.Done, "total_rounds": a.rounds},
		Narrative: actor.Name() + verb + s.Action + ".",
	}
	ev.Restrict(a.audience)
	return ev
}

func (e *Engine) showSequence(s *sequence, p *Perception) {
	action, done, total := s.Action, float64(s.Done), float64(e.t.actionsByName[s.Action].rounds)
	p.Show("current_sequence", func() any { return map[string]any{"action": action, "progress": done, "total": total} })
}
