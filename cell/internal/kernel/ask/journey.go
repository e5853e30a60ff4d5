package ask

import (
	"iter"
	"time"

	"github.com/cellward/cellward/raftstore"
)

// An ask's row is written again at each change, so it has only the last few steps of
// the journey. The rest are rows of their own, and a run's writes grow only with its calls.
var earlySteps = raftstore.NewTable("ask.step", func(s *EarlyStep) raftstore.Key {
	return raftstore.Num(s.Ask).Num(uint64(s.N))
})

// Tell adds a step to the journey. It is kept when the ask next changes status.
func (a *Ask) Tell(at time.Time, words string) {
	step := &Step{At: at.UnixNano(), Words: words}
	if a.Status == Held || a.Status == Routed || a.Status == Parked {
		step.After = new(a.Status)
	}
	a.Journey = append(a.Journey, step)
}

// Steps yields the whole journey.
func (a *Ask) Steps(tx *raftstore.Tx) iter.Seq[*Step] {
	return func(yield func(*Step) bool) {
		if a.EarlySteps > 0 {
			for early := range earlySteps.Scan(tx, raftstore.Range{Prefix: a.key()}) {
				if early.N >= a.EarlySteps { // a.Journey has it still
					break
				}
				if !yield(early.Step) {
					return
				}
			}
		}
		for _, step := range a.Journey {
			if !yield(step) {
				return
			}
		}
	}
}

// HasTold reports whether the journey has a step in these words.
func (a *Ask) HasTold(tx *raftstore.Tx, words string) bool {
	for step := range a.Steps(tx) {
		if step.Words == words {
			return true
		}
	}
	return false
}

func (a *Ask) stepCount() int { return int(a.EarlySteps) + len(a.Journey) }

// putRow stores the ask. It leaves a as it was, since a savepoint may take the writes back.
func (a *Ask) putRow(tx *raftstore.Tx) {
	journey, early := a.Journey, a.EarlySteps
	for len(a.Journey) > rowSteps {
		earlySteps.Put(tx, &EarlyStep{Ask: a.Seq, N: a.EarlySteps, Step: a.Journey[0]})
		a.Journey = a.Journey[1:]
		a.EarlySteps++
	}
	asks.Put(tx, a)
	a.Journey, a.EarlySteps = journey, early
}
