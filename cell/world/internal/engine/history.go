package engine

import (
	"encoding/json"
)

// An Outcome is one of an agent's past actions.
type Outcome struct {
	Round   int    `json:"round"`
	Action  string `json:"action"`
	Success bool   `json:"success"`
}

const outcomesKept = 5

// A history is an agent's past actions, of which the last few count. It is only
// appended to, so a perception can hold one without copying it.
type history []pastAction

type pastAction struct {
	round int
	*verdict
}

type verdict struct {
	action  string
	success bool
}

func (h history) recent() history { return h[max(0, len(h)-outcomesKept):] }

func (h *history) add(round int, v *verdict) {
	if len(*h) == cap(*h) {
		const shortest, longest = 8, 32
		*h = append(make(history, 0, min(max(shortest, 2*cap(*h)), longest)), h.recent()...)
	}
	*h = append(*h, pastAction{round, v})
}

// outcomes returns the last few actions, oldest first.
func (h history) outcomes() []Outcome {
	outcomes := make([]Outcome, len(h.recent()))
	for i, d := range h.recent() {
		outcomes[i] = Outcome{d.round, d.action, d.success}
	}
	return outcomes
}

func (h history) MarshalJSON() ([]byte, error) { return json.Marshal(h.outcomes()) }

func (h *history) UnmarshalJSON(text []byte) error {
	*h = nil
	var outcomes []Outcome
	err := json.Unmarshal(text, &outcomes)
	for _, o := range outcomes {
		h.add(o.Round, &verdict{o.Action, o.Success})
	}
	return err
}
