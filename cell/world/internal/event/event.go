// Package event holds the log of a run.
package event

import (
	"encoding/json"
	"slices"

	"github.com/cellward/cellward/cell/world/internal/value"
)

// An Event is one thing that happened. In JSON an empty actor, target or action
// is null.
type Event struct {
	Type      string         `json:"event_type"`
	Round     int            `json:"round_number"`
	Phase     string         `json:"phase"`
	ActorID   string         `json:"actor_id"`
	TargetID  string         `json:"target_id"`
	Action    string         `json:"action_name"`
	Data      map[string]any `json:"data"`
	Narrative string         `json:"narrative"`
}

// MarshalJSON implements json.Marshaler.
func (e Event) MarshalJSON() ([]byte, error) {
	return json.Marshal(struct {
		Type      string         `json:"event_type"`
		Round     int            `json:"round_number"`
		Phase     string         `json:"phase"`
		ActorID   any            `json:"actor_id"`
		TargetID  any            `json:"target_id"`
		Action    any            `json:"action_name"`
		Data      map[string]any `json:"data"`
		Narrative string         `json:"narrative"`
	}{
		e.Type, e.Round, e.Phase, value.OrNull(e.ActorID), value.OrNull(e.TargetID),
		value.OrNull(e.Action), e.Data, e.Narrative,
	})
}

// VisibleTo reports whether the event may be shown to an entity. Only private
// actions and messages are withheld from anyone.
func (e Event) VisibleTo(id string) bool {
	audience, private := e.Data["visible_to"].([]any)
	return !private || slices.Contains(audience, any(id))
}
