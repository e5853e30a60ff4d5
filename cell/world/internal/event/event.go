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
	}{e.Type, e.Round, e.Phase, value.OrNull(e.ActorID), value.OrNull(e.TargetID), value.OrNull(e.Action), e.Data, e.Narrative})
}

// VisibleTo reports whether the event may be shown to an entity. Only private
// actions and messages are withheld from anyone.
func (e Event) VisibleTo(id string) bool {
	audience, private := e.Data["visible_to"].([]any)
	return !private || slices.Contains(audience, any(id))
}

// A Change is one thing that an effect did: a write to a property, or whatever
// Other describes.
type Change struct {
	Entity, Field string
	Old, New      any
	Hidden        bool // the property is hidden, so only rules may see Old and New
	Other         map[string]any
}

// Data returns the change as it appears in an event.
func (c Change) Data(secrets bool) map[string]any {
	switch {
	case c.Other != nil:
		return c.Other
	case c.Hidden && !secrets:
		return map[string]any{"entity": c.Entity, "field": c.Field, "hidden": true}
	}
	return map[string]any{"entity": c.Entity, "field": c.Field, "old": c.Old, "new": c.New}
}

// Size estimates the bytes that the change takes in the log.
func (c Change) Size() int {
	return len(c.Entity) + len(c.Field) + value.Size(c.Old) + value.Size(c.New) + value.Size(c.Other)
}

// A Record is an event as the log keeps it. Most events are never looked at, so
// the frequent ones leave their data and narrative to Fill.
type Record struct {
	Event
	Size int // the estimated bytes of its data

	// Fill, if set, completes a copy of the event. It includes the values of
	// hidden properties only if asked for secrets.
	Fill func(e *Event, secrets bool)
}

// Published returns a copy of the event that shows no hidden property.
func (r *Record) Published() Event { return r.complete(false) }

// Secret returns a copy of the event as the template's own rules see it.
func (r *Record) Secret() Event { return r.complete(true) }

func (r *Record) complete(secrets bool) Event {
	e := r.Event
	if r.Fill != nil {
		r.Fill(&e, secrets)
	}
	e.Data = value.CopyMap(e.Data)
	return e
}
