package run

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cellward/cellward/cell/internal/agent/notes"
	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

// earlierTurns returns the places of the session's latest asks that were answered or
// made calls, oldest first. Anyone can name a session, so only the asker's own count,
// at this level or as steps of the same objective.
func (t turn) earlierTurns(tx *raftstore.Tx) (places []uint64) {
	scanned := 0
	for a := range t.ask.Earlier(tx) {
		beside := a.Scope == t.ask.Scope || t.ask.Blocks != 0 && a.Blocks == t.ask.Blocks
		spoken := (a.Office == "" || a.Office == ask.Planner) && (a.Status == ask.Replied || a.CountActs(tx) > 0)
		if spoken && beside && a.AskedBy == t.ask.AskedBy && a.ForPeer == t.ask.ForPeer {
			places = append(places, a.Seq)
		}
		scanned++
		if len(places) == recalledTurns || scanned == turnsScanned {
			break
		}
	}
	slices.Reverse(places)
	return places
}

// A memory is what a body is given beside the words of an ask.
type memory struct {
	turns    []*cellwardv1.Turn
	notes    []string
	occasion string // the marker that woke it, or the objective that it is a step of
}

func (r *run) memory(tx *raftstore.Tx) (m memory, err error) {
	room := recalledCallsBytes
	for _, seq := range slices.Backward(r.Turns) { // the latest turns' calls have the room first
		a, text, err := askAndText(tx, seq)
		if err != nil {
			return m, err
		}
		if !a.TextErased && !a.ReplyErased {
			turn := &cellwardv1.Turn{Target: a.Target(), Words: clip(text.Words()), Reply: clip(a.Reply), Status: a.Status}
			room = recallCalls(tx, a, turn, room)
			m.turns = append(m.turns, turn)
		}
	}
	slices.Reverse(m.turns)
	for _, seq := range r.Notes {
		if n, err := notes.Get(tx, seq); err == nil {
			m.notes = append(m.notes, clip(n.Text))
		}
	}
	switch {
	case r.ask.Cause != "":
		if marker, err := record.FindMarker(tx, r.ask.Cause); err == nil { // it may have been pruned
			m.occasion = fmt.Sprintf("A marker of kind %s has landed, set by %s: %s", marker.Kind, marker.By, marker.Words)
		}
	case r.ask.Blocks != 0:
		above, text, err := askAndText(tx, r.ask.Blocks)
		if err != nil {
			return m, err
		}
		if above.Office == ask.Planner {
			m.occasion = "This is one step of an objective. Do this step alone. The objective: " + clip(text.Words())
		}
	}
	return m, nil
}

func askAndText(tx *raftstore.Tx, seq uint64) (*ask.Ask, *ask.Text, error) {
	a, err := ask.Get(tx, seq)
	if err != nil {
		return nil, nil, err
	}
	text, err := a.Text(tx)
	return a, text, err
}

func clip(text string) string { return clipTo(text, recalledBytes) }

func clipTo(text string, most int) string {
	if len(text) <= most {
		return text
	}
	return strings.ToValidUTF8(text[:most], "") + " [cut]"
}
