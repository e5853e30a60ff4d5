package event

import (
	"encoding/binary"
	"iter"
	"slices"
)

// Resolved is the type of the event that reports an action's outcome.
const Resolved = "action_resolved"

const (
	recentTypes = 12
	lengthBytes = 4

	// Entries sit in chunks that are never moved or reused, so an Entry stays good.
	firstChunk, largestChunk = 2 << 10, 32 << 10
)

// A Log is the events of a run, with the tallies that rules read from them.
type Log struct {
	forget bool
	full   [][]byte
	chunk  []byte // entries, each after its length
	kept   int    // bytes

	lastAt    int // where the newest entry starts in chunk; 0 if there is none
	inherited int // the bytes at the start of the first chunk that came with the tally
	tally     Tally
	kinds     [len(frequent)]int // each frequent type's index in the tally, plus 1; 0 until known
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
func NewLog(from Tally, forget bool) *Log {
	l := &Log{forget: forget, tally: from}
	if l.tally.Last = nil; from.Last != nil {
		l.write(from.Last, codeOf(from.Last.Type), nil)
		l.inherited = len(l.chunk)
	}
	return l
}

// Append logs an event. If body is not nil, it gives the data and the narrative.
func (l *Log) Append(e *Event, body Body) Entry {
	code := codeOf(e.Type)
	entry := l.write(e, code, body)
	if !l.forget {
		l.kept += len(entry)
	}
	t := &l.tally
	if t.Round != e.Round {
		t.Round, t.InRound = e.Round, 0
	}
	if code == 0 || l.kinds[code] == 0 {
		l.kinds[code] = 1 + t.admit(e.Type)
	}
	kind := l.kinds[code] - 1
	if e.Round > 0 {
		t.Counts[kind].N++
	}
	if e.Type == Resolved {
		t.LastResolved = e.Round
	}
	t.Recent[uint(t.Position)%recentTypes] = kind
	t.Position++
	t.InRound++
	return entry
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

// write encodes an entry in the room left in the chunk. One that does not fit
// has been moved by append, and becomes the start of the next chunk.
func (l *Log) write(e *Event, code byte, body Body) Entry {
	if l.chunk == nil {
		l.chunk = make([]byte, 0, firstChunk)
	}
	at := len(l.chunk)
	b := putHeader(binary.LittleEndian.AppendUint32(l.chunk[at:], 0), e, code)
	if body == nil {
		b = putPlain(b, e)
	} else {
		b = body.put(b)
	}
	binary.LittleEndian.PutUint32(b, uint32(len(b)-lengthBytes))
	if at+len(b) <= cap(l.chunk) {
		l.chunk = l.chunk[:at+len(b)]
	} else {
		if !l.forget && at > 0 {
			l.full = append(l.full, l.chunk)
		}
		room := min(2*cap(l.chunk), largestChunk)
		l.chunk, at = append(make([]byte, 0, max(room, len(b))), b...), 0
	}
	l.lastAt = at + lengthBytes
	return l.chunk[l.lastAt:]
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
			for r := reader(chunk[skip:]); len(r) > 0; {
				length := binary.LittleEndian.Uint32(r.take(lengthBytes))
				if !yield(Entry(r.take(int(length))).Published()) {
					return
				}
			}
			skip = 0
		}
	}
}

// Latest returns the newest entry if it is of the given round, or else nil.
func (l *Log) Latest(round int) Entry {
	if l.lastAt == 0 || l.tally.Round != round {
		return nil
	}
	return l.chunk[l.lastAt:]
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
		t.Last = new(last.Secret())
	}
	return t
}
