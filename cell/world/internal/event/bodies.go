package event

import (
	"strconv"

	"github.com/cellward/cellward/cell/world/internal/value"
)

// The frequent and the secretive types of event each have a form of their own, from
// which the data and the narrative are built only if someone reads them.

// A form is the first byte of an entry.
type form byte

const (
	plain form = iota // any event, with its type, data and narrative spelled out
	roundStart
	roundEnd
	attempted
	resolved
	derived
)

// Resolved is the type of the event that reports an action's outcome.
const Resolved = "action_resolved"

var forms = [...]struct {
	eventType string
	read      func(r *reader, e *Event, secrets bool)
}{
	plain:      {"", readPlain},
	roundStart: {"round_start", readRoundMark(" begins.")},
	roundEnd:   {"round_end", readRoundMark(" ends.")},
	attempted:  {"action_attempted", readAttempt},
	resolved:   {Resolved, readOutcome},
	derived:    {"derived_fact", readFact},
}

// An Entry is an event as the log holds it.
type Entry []byte

// Published returns the event with no hidden property in it.
func (en Entry) Published(g *Glossary) Event { return (&reader{en, g}).event(false) }

// Secret returns the event as the template's own rules see it.
func (en Entry) Secret(g *Glossary) Event { return (&reader{en, g}).event(true) }

func (r *reader) event(secrets bool) Event {
	f := forms[r.byte()]
	e := Event{Type: f.eventType, Round: r.count(), Phase: r.text()}
	f.read(r, &e, secrets)
	return e
}

// A Moment is when an event happens.
type Moment struct {
	Round int
	Phase Name
}

// Append logs an event of any type, whatever its own round and phase say.
func (l *Log) Append(at Moment, e *Event) {
	l.write(putPlain(l.open(plain, at), e))
	l.count(l.tally.admit(e.Type), at.Round)
	if e.Type == Resolved {
		l.tally.LastResolved = at.Round
	}
}

func putPlain(b []byte, e *Event) []byte {
	b = putText(putText(putText(putText(b, e.Type), e.ActorID), e.TargetID), e.Action)
	return putText(putMap(b, e.Data), e.Narrative)
}

func readPlain(r *reader, e *Event, _ bool) {
	e.Type, e.ActorID, e.TargetID, e.Action, e.Data, e.Narrative = r.text(),
		r.text(), r.text(), r.text(), r.object(), r.text()
}

// StartRound logs round_start.
func (l *Log) StartRound(at Moment) { l.close(l.open(roundStart, at), roundStart, at.Round) }

// EndRound logs round_end.
func (l *Log) EndRound(at Moment) { l.close(l.open(roundEnd, at), roundEnd, at.Round) }

func readRoundMark(verb string) func(*reader, *Event, bool) {
	return func(_ *reader, e *Event, _ bool) {
		e.Data, e.Narrative = map[string]any{}, "Round "+strconv.Itoa(e.Round)+verb
	}
}

// Derive logs derived_fact.
func (l *Log) Derive(at Moment, f Fact) {
	l.close(append(l.open(derived, at), f.encoded...), derived, at.Round)
}

func readFact(r *reader, e *Event, secrets bool) {
	e.Data, e.Narrative = readChange(r, secrets), "A derived rule changed the world."
}

// An Audience is who may be shown the events of an action.
type Audience byte

// The audiences.
const (
	Everyone   Audience = iota
	Parties             // its actor and its target
	ActorAlone          // as for a sealed bid
)

// Restrict marks an event as being for an audience.
func (e *Event) Restrict(to Audience) {
	if to == Everyone {
		return
	}
	audience := []any{}
	if e.ActorID != "" {
		audience = append(audience, e.ActorID)
	}
	if e.TargetID != "" && to == Parties {
		audience = append(audience, e.TargetID)
	}
	e.Data["visible_to"] = audience
}

// An Act is who does what to whom.
type Act struct {
	Actor, Target, Action Name
	Audience              Audience
}

func (a *Act) size() int { return len(a.Actor.Text) + len(a.Target.Text) + len(a.Action.Text) }

func (a *Act) put(b []byte) []byte {
	return append(putName(putName(putName(b, a.Actor), a.Target), a.Action), byte(a.Audience))
}

func readAct(r *reader, e *Event) Audience {
	e.ActorID, e.TargetID, e.Action = r.text(), r.text(), r.text()
	return Audience(r.byte())
}

// An Attempt is the body of action_attempted.
type Attempt struct {
	Act
	ActorName         Name
	Parameters        map[string]any
	Reasoning, Speech string
}

// Size estimates the bytes of the event when written out.
func (a *Attempt) Size() int {
	return a.size() + value.MapSize(a.Parameters) + len(a.ActorName.Text) + len(a.Reasoning) + len(a.Speech)
}

// Attempt logs action_attempted.
func (l *Log) Attempt(at Moment, a *Attempt) {
	b := putMap(putName(a.put(l.open(attempted, at)), a.ActorName), a.Parameters)
	l.close(putText(putText(b, a.Reasoning), a.Speech), attempted, at.Round)
}

func readAttempt(r *reader, e *Event, _ bool) {
	audience := readAct(r, e)
	e.Narrative = r.text() + " attempts " + e.Action + "."
	e.Data = map[string]any{"parameters": r.object(), "reasoning": r.text(), "speech": r.text()}
	e.Restrict(audience)
}

// An Outcome is the body of action_resolved.
type Outcome struct {
	*Act
	Success, Partial bool
	Magnitude        float64
	Changes          *Changes
	Details          map[string]any
	SecretDetails    bool
}

// Size estimates the bytes of the event when written out.
func (o *Outcome) Size() int { return o.size() + value.MapSize(o.Details) + o.Changes.Size() }

// Resolve logs action_resolved.
func (l *Log) Resolve(at Moment, o *Outcome) {
	b := putBool(putBool(o.put(l.open(resolved, at)), o.Success), o.Partial)
	b = append(putCount(putNumber(b, o.Magnitude), o.Changes.Len()), o.Changes.encoded...)
	l.close(putBool(putMap(b, o.Details), o.SecretDetails), resolved, at.Round)
	l.tally.LastResolved = at.Round
}

func readOutcome(r *reader, e *Event, secrets bool) {
	audience, success, partial, magnitude := readAct(r, e), r.bool(), r.bool(), r.value()
	changes := make([]any, r.count())
	for i := range changes {
		changes[i] = readChange(r, secrets)
	}
	details := r.object()
	if r.bool() && !secrets {
		clear(details)
	}
	e.Data = map[string]any{"success": success, "magnitude": magnitude, "state_changes": changes, "details": details}
	e.Narrative = Verdict(success, partial)
	e.Restrict(audience)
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
