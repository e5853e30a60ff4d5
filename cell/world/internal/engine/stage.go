package engine

import (
	"errors"
	"slices"
)

// A stage is what a run does next.
type stage uint8

const (
	beginning stage = iota
	openingStep
	openingPhase
	takingTurns
	closingStep
	finished
)

// stageNames is how snapshots spell the stages.
var stageNames = []string{"beginning", "opening_step", "opening_phase", "taking_turns", "closing_step", "finished"}

func (s stage) MarshalText() ([]byte, error) { return []byte(stageNames[s]), nil }

func (s *stage) UnmarshalText(text []byte) error {
	i := slices.Index(stageNames, string(text))
	if i < 0 {
		return errors.New("the run is at no known stage")
	}
	*s = stage(i)
	return nil
}
