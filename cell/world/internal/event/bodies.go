package event

import (
	"strconv"

	"github.com/cellward/cellward/cell/world/internal/value"
)

// A Body stands in for the data and narrative of a frequent or secretive kind of
// event. They are built only if someone reads the event.
type Body interface {
	// Size estimates the bytes of the body, without encoding it.
	Size() int
	put(b []byte) []byte
}

// The first byte of an encoded body, and its index in forms.
const (
	formPlain byte = iota
	formRoundMark
	formAttempt
	formOutcome
	formFact
)

var forms = [...]func(r *reader, e *Event, secrets bool){
	formPlain:     func(r *reader, e *Event, _ bool) { e.Data, e.Narrative = r.object(), r.text() },
	formRoundMark: readRoundMark,
	formAttempt:   readAttempt,
	formOutcome:   readOutcome,
	formFact: func(r *reader, e *Event, secrets bool) {
		e.Data, e.Narrative = readChange(r, secrets), "A derived rule changed the world."
	},
}

func putPlain(b []byte, e *Event) []byte {
	return putText(putMap(append(b, formPlain), e.Data), e.Narrative)
}

// RoundMark is the body of round_start and round_end.
type RoundMark struct{}

// Size implements Body.
func (RoundMark) Size() int           { return 0 }
func (RoundMark) put(b []byte) []byte { return append(b, formRoundMark) }

func readRoundMark(_ *reader, e *Event, _ bool) {
	e.Data, e.Narrative = map[string]any{}, "Round "+strconv.Itoa(e.Round)+" begins."
	if e.Type == "round_end" {
		e.Narrative = "Round " + strconv.Itoa(e.Round) + " ends."
	}
}

// Restrict marks an event as being for its actor and its target alone.
func (e *Event) Restrict() {
	audience := []any{e.ActorID}
	if e.TargetID != "" {
		audience = append(audience, e.TargetID)
	}
	e.Data["visible_to"] = audience
}

// An Attempt is the body of action_attempted.
type Attempt struct {
	ActorName         string
	Parameters        map[string]any
	Reasoning, Speech string
	Private           bool
}

// Size implements Body.
func (a *Attempt) Size() int {
	return value.MapSize(a.Parameters) + len(a.ActorName) + len(a.Reasoning) + len(a.Speech)
}

func (a *Attempt) put(b []byte) []byte {
	b = putMap(putText(append(b, formAttempt), a.ActorName), a.Parameters)
	return putBool(putText(putText(b, a.Reasoning), a.Speech), a.Private)
}

func readAttempt(r *reader, e *Event, _ bool) {
	e.Narrative = r.text() + " attempts " + e.Action + "."
	e.Data = map[string]any{"parameters": r.object(), "reasoning": r.text(), "speech": r.text()}
	if r.bool() {
		e.Restrict()
	}
}

// An Outcome is the body of action_resolved.
type Outcome struct {
	Success, Partial bool
	Magnitude        float64
	Changes          []Change
	Details          map[string]any
	SecretDetails    bool
	Private          bool
}

// Size implements Body.
func (o *Outcome) Size() int {
	size := value.MapSize(o.Details)
	for i := range o.Changes {
		size += o.Changes[i].Size()
	}
	return size
}

func (o *Outcome) put(b []byte) []byte {
	b = putBool(putBool(append(b, formOutcome), o.Success), o.Partial)
	b = putCount(putNumber(b, o.Magnitude), len(o.Changes))
	for i := range o.Changes {
		b = o.Changes[i].putFields(b)
	}
	return putBool(putBool(putMap(b, o.Details), o.SecretDetails), o.Private)
}

func readOutcome(r *reader, e *Event, secrets bool) {
	success, partial, magnitude := r.bool(), r.bool(), r.value()
	changes := make([]any, r.count())
	for i := range changes {
		changes[i] = readChange(r, secrets)
	}
	details := r.object()
	if r.bool() && !secrets {
		clear(details)
	}
	e.Data = map[string]any{"success": success, "magnitude": magnitude, "state_changes": changes, "details": details}
	if e.Narrative = Verdict(success, partial); r.bool() {
		e.Restrict()
	}
}

// Verdict returns the narrative of an action_resolved event. It names nobody,
// since a market passes it on to traders who cannot see one another.
func Verdict(success, partial bool) string {
	switch {
	case success:
		return "Action succeeds."
	case partial:
		return "Action partly succeeds."
	}
	return "Action fails."
}

// A Change is one thing that an effect did: a write to a property, or whatever
// Other describes. It is also the body of derived_fact.
type Change struct {
	Entity, Field string
	Old, New      any
	Hidden        bool // the property is hidden, so only rules may see Old and New
	Other         map[string]any
}

// Data returns the change as it appears in an event.
func (c *Change) Data(secrets bool) map[string]any {
	switch {
	case c.Other != nil:
		return c.Other
	case c.Hidden && !secrets:
		return map[string]any{"entity": c.Entity, "field": c.Field, "hidden": true}
	}
	return map[string]any{"entity": c.Entity, "field": c.Field, "old": c.Old, "new": c.New}
}

// Size implements Body.
func (c *Change) Size() int {
	return len(c.Entity) + len(c.Field) + value.Size(c.Old) + value.Size(c.New) + value.MapSize(c.Other)
}

func (c *Change) put(b []byte) []byte { return c.putFields(append(b, formFact)) }

func (c *Change) putFields(b []byte) []byte {
	if b = putBool(b, c.Other != nil); c.Other != nil {
		return putMap(b, c.Other)
	}
	return putBool(putValue(putValue(putText(putText(b, c.Entity), c.Field), c.Old), c.New), c.Hidden)
}

func readChange(r *reader, secrets bool) map[string]any {
	if r.bool() {
		return r.object()
	}
	c := Change{Entity: r.text(), Field: r.text(), Old: r.value(), New: r.value(), Hidden: r.bool()}
	return c.Data(secrets)
}
