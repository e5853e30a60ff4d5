package event

import (
	"iter"
	"slices"
)

const (
	recentTypes = 12

	// Entries sit in chunks that are never moved or reused, so an Entry stays good.
	firstChunk, largestChunk = 1 << 10, 32 << 10
)

// A Log is the events of a run, with the tallies that rules read from them.
type Log struct {
	glossary *Glossary
	forget   bool
	full     [][]byte
	chunk    []byte // entries, end to end
	kept     int    // bytes

	lastAt    int // where the newest entry starts in chunk
	inherited int // the bytes at the start of the first chunk that came with the tally
	tally     Tally
	kinds     [len(forms)]int // the index in the tally of each form's type, plus 1; 0 until known
}

// A Tally is all of a log that can affect the rest of the run.
type Tally struct {
	Position     int              `json:"position"` // how many events there have been
	Round        int              `json:"round"`    // of the newest
	InRound      int              `json:"in_round"` // how many are of that round
	Counts       []Count          `json:"counts"`   // in order of first appearance
	Recent       [recentTypes]int `json:"recent"`   // a ring of indexes into Counts, by position
	LastResolved int              `json:"last_resolved"`
	Last         *Event           `json:"last"` // set only in a tally that has left its log
}

// A Count is how many events of a type there have been from round 1 on.
type Count struct {
	Type string `json:"type"`
	N    int    `json:"n"`
}

// NewLog returns a log that carries on from a tally. If told to forget, it
// keeps the tally but not the events.
func NewLog(g *Glossary, from Tally, forget bool) *Log {
	l := &Log{glossary: g, forget: forget, tally: from, chunk: make([]byte, 0, firstChunk)}
	l.tally.Last = nil
	if from.Last != nil {
		l.write(putPlain(l.open(plain, Moment{from.Last.Round, Name{Text: from.Last.Phase}}), from.Last))
		l.inherited, l.kept = len(l.chunk), 0
	}
	return l
}

// open starts an entry in the room left in the chunk.
func (l *Log) open(f form, at Moment) []byte {
	return putName(putCount(append(l.chunk[len(l.chunk):], byte(f)), at.Round), at.Phase)
}

// close writes and counts an entry whose form gives its type.
func (l *Log) close(entry []byte, f form, round int) {
	l.write(entry)
	if l.kinds[f] == 0 {
		l.kinds[f] = 1 + l.tally.admit(forms[f].eventType)
	}
	l.count(l.kinds[f]-1, round)
}

// write keeps an entry that open started. One that did not fit has been moved by
// append, and becomes the start of the next chunk.
func (l *Log) write(entry []byte) {
	if !l.forget {
		l.kept += len(entry)
	}
	l.lastAt = len(l.chunk)
	if l.lastAt+len(entry) <= cap(l.chunk) {
		l.chunk = l.chunk[:l.lastAt+len(entry)]
		return
	}
	if !l.forget && l.lastAt > 0 {
		l.full = append(l.full, l.chunk)
	}
	room := min(2*cap(l.chunk), largestChunk)
	l.chunk, l.lastAt = append(make([]byte, 0, max(room, len(entry))), entry...), 0
}

// count tallies an event, given its type's index in the tally.
func (l *Log) count(kind, round int) {
	t := &l.tally
	if t.Round != round {
		t.Round, t.InRound = round, 0
	}
	if round > 0 {
		t.Counts[kind].N++
	}
	t.Recent[uint(t.Position)%recentTypes] = kind
	t.Position++
	t.InRound++
}

// admit is index, but adds a type that is new.
func (t *Tally) admit(eventType string) int {
	if i := t.index(eventType); i >= 0 {
		return i
	}
	if t.Counts == nil {
		t.Counts = make([]Count, 0, 8)
	}
	t.Counts = append(t.Counts, Count{Type: eventType})
	return len(t.Counts) - 1
}

// index searches from the start, since a run has few types of event.
func (t *Tally) index(eventType string) int {
	for i := range t.Counts {
		if t.Counts[i].Type == eventType {
			return i
		}
	}
	return -1
}

// Kept returns the bytes of the events that the log holds.
func (l *Log) Kept() int { return l.kept }

// All yields the events that were kept, as published.
func (l *Log) All() iter.Seq[Event] {
	return func(yield func(Event) bool) {
		if l.forget {
			return
		}
		skip := l.inherited
		for _, chunk := range append(slices.Clip(l.full), l.chunk) {
			for r := (&reader{chunk[skip:], l.glossary}); len(r.rest) > 0; {
				if !yield(r.event(false)) {
					return
				}
			}
			skip = 0
		}
	}
}

// Latest returns the newest entry if it is of the given round, or else nil.
func (l *Log) Latest(round int) Entry {
	if len(l.chunk) == 0 || l.tally.Round != round {
		return nil
	}
	return l.chunk[l.lastAt:]
}

// LatestType returns the type of the newest event. There must be one.
func (l *Log) LatestType() string {
	t := &l.tally
	return t.Counts[t.Recent[uint(t.Position-1)%recentTypes]].Type
}

// Position returns how many events the run has had.
func (l *Log) Position() int { return l.tally.Position }

// Count returns how many events of a type there have been from round 1 on.
func (l *Log) Count(eventType string) int {
	if i := l.tally.index(eventType); i >= 0 {
		return l.tally.Counts[i].N
	}
	return 0
}

// LastResolved returns the latest round in which an action resolved, or 0.
func (l *Log) LastResolved() int { return l.tally.LastResolved }

// Lately reports whether a type is among the latest round's last 12 events.
func (l *Log) Lately(eventType string) bool {
	t := &l.tally
	kind := t.index(eventType)
	for back := 1; back <= min(t.InRound, recentTypes); back++ {
		if t.Recent[uint(t.Position-back)%recentTypes] == kind {
			return true
		}
	}
	return false
}

// Tally returns what a snapshot needs of the log.
func (l *Log) Tally() Tally {
	t := l.tally
	t.Counts = slices.Clone(t.Counts)
	if last := l.Latest(t.Round); last != nil {
		t.Last = new(last.Secret(l.glossary))
	}
	return t
}
