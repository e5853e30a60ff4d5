package world

import (
	"slices"

	"github.com/cellward/cellward/cell/world/internal/doc"
)

// A Question is a turn as it is put to a player outside the process.
type Question struct {
	World      string      `json:"world"`
	Entity     string      `json:"entity"`
	Valid      []string    `json:"valid_actions"`
	Actions    []Action    `json:"actions"` // what each valid one takes
	Perception *Perception `json:"perception"`
}

// Question returns all that a player needs to decide a turn.
func (t *Template) Question(turn Turn) Question {
	actions := slices.DeleteFunc(t.Actions(), func(a Action) bool { return !slices.Contains(turn.Valid, a.Name) })
	return Question{t.Name(), turn.Entity, turn.Valid, actions, turn.Perception}
}

// ParseDecision reads one step of a script, or just the name of an action. null is a
// pass, which is nil. A faulty one gives a *LoadError.
func ParseDecision(text []byte) (d *Decision, err error) {
	root, ok := doc.Parse(text)
	if name, isText := root.AsText(); ok && isText {
		return &Decision{Action: name}, nil
	}
	if ok {
		d = readDecision(root)
	}
	if issues := doc.Issues(root); len(issues) > 0 {
		return nil, &LoadError{issues}
	}
	return d, nil
}
