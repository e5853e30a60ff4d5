package engine

import (
	"encoding/json"
	"iter"
	"slices"
)

// An Outcome is one of an agent's past actions.
type Outcome struct {
	Round   int    `json:"round"`
	Action  string `json:"action"`
	Success bool   `json:"success"`
}

const outcomesKept = 5

// A History is an agent's last few actions. It is a window on a block that is only
// appended to, so a perception can hold one without copying it.
type History struct{ outcomes []Outcome }

// Len returns how many actions there are.
func (h History) Len() int { return len(h.outcomes) }

// All yields the actions, oldest first.
func (h History) All() iter.Seq[Outcome] { return slices.Values(h.outcomes) }

func (h *History) add(o Outcome) {
	if len(h.outcomes) == cap(h.outcomes) {
		h.outcomes = append(make([]Outcome, 0, outcomesKept+3*len(h.outcomes)), h.outcomes...)
	}
	h.outcomes = append(h.outcomes, o)
	if extra := len(h.outcomes) - outcomesKept; extra > 0 {
		h.outcomes = h.outcomes[extra:]
	}
}

// MarshalJSON writes the history as a list.
func (h History) MarshalJSON() ([]byte, error) {
	return json.Marshal(append([]Outcome{}, h.outcomes...))
}

// UnmarshalJSON reads the history from a list.
func (h *History) UnmarshalJSON(text []byte) error {
	*h = History{}
	var outcomes []Outcome
	err := json.Unmarshal(text, &outcomes)
	for _, o := range outcomes {
		h.add(o)
	}
	return err
}
