package event

import (
	"iter"
	"maps"
)

// Resolved is the type of the event that reports an action's outcome.
const Resolved = "action_resolved"

const (
	recordBytes = 128 // the size of a Record, before what it points to
	recentTypes = 12

	// Records sit in chunks that never move, so pointers to them stay good.
	firstChunk, largestChunk = 40, 1024
)

// A Log is the events of a run, with the tallies that rules read from them.
type Log struct {
	forget bool
	full   [][]Record
	chunk  []Record
	last   *Record
	tally  Tally
}

// A Tally is all of a log that can affect the rest of the run.
type Tally struct {
	Position     int                 `json:"position"` // how many events there have been
	Bytes        int                 `json:"bytes"`    // their estimated size
	Counts       map[string]int      `json:"counts"`   // by type, from round 1 on
	LastResolved int                 `json:"last_resolved"`
	InRound      int                 `json:"in_round"` // how many are of the latest event's round
	Recent       [recentTypes]string `json:"recent"`   // a ring of types, indexed by position
	Last         *Event              `json:"last"`     // set only in a tally that has left its log
	LastSize     int                 `json:"last_size"`
}

// NewLog returns a log that carries on from a tally. If told to forget, it
// keeps the tally but not the events.
func NewLog(from Tally, forget bool) *Log {
	l := &Log{forget: forget, tally: from}
	if from.Counts == nil {
		l.tally.Counts = map[string]int{}
	}
	if from.Last != nil {
		l.last, l.tally.Last = &Record{Event: *from.Last, Size: from.LastSize}, nil
	}
	return l
}

// Append adds a copy of a record, and returns the copy.
func (l *Log) Append(r *Record) *Record {
	if len(l.chunk) == cap(l.chunk) {
		if !l.forget && len(l.chunk) > 0 {
			l.full = append(l.full, l.chunk)
		}
		l.chunk = make([]Record, 0, min(max(firstChunk, 2*cap(l.chunk)), largestChunk))
	}
	t := &l.tally
	if l.last == nil || l.last.Round != r.Round {
		t.InRound = 0
	}
	l.chunk = append(l.chunk, *r)
	l.last = &l.chunk[len(l.chunk)-1]

	t.Recent[uint(t.Position)%recentTypes] = r.Type
	t.Position++
	t.InRound++
	t.Bytes += recordBytes + r.Size
	if r.Round > 0 {
		t.Counts[r.Type]++
	}
	if r.Type == Resolved {
		t.LastResolved = r.Round
	}
	return l.last
}

// Kept estimates the bytes of the events that the log answers for.
func (l *Log) Kept() int {
	if l.forget {
		return 0
	}
	return l.tally.Bytes
}

// All yields the events that were kept, as published.
func (l *Log) All() iter.Seq[Event] {
	return func(yield func(Event) bool) {
		if l.forget {
			return
		}
		for _, chunk := range append(l.full[:len(l.full):len(l.full)], l.chunk) {
			for i := range chunk {
				if !yield(chunk[i].Published()) {
					return
				}
			}
		}
	}
}

// Latest returns the newest record if it is of the given round, or else nil.
func (l *Log) Latest(round int) *Record {
	if l.last == nil || l.last.Round != round {
		return nil
	}
	return l.last
}

// Position returns how many events the run has had.
func (l *Log) Position() int { return l.tally.Position }

// Count returns how many events of a type there have been from round 1 on.
func (l *Log) Count(eventType string) int { return l.tally.Counts[eventType] }

// LastResolved returns the latest round in which an action resolved, or 0.
func (l *Log) LastResolved() int { return l.tally.LastResolved }

// Lately reports whether a type is among the latest round's last 12 events.
func (l *Log) Lately(eventType string) bool {
	t := &l.tally
	for back := 1; back <= min(t.InRound, recentTypes); back++ {
		if t.Recent[uint(t.Position-back)%recentTypes] == eventType {
			return true
		}
	}
	return false
}

// Tally returns what a snapshot needs of the log.
func (l *Log) Tally() Tally {
	t := l.tally
	t.Counts = maps.Clone(t.Counts)
	if l.last != nil {
		last := l.last.Secret()
		t.Last, t.LastSize = &last, l.last.Size
	}
	return t
}
