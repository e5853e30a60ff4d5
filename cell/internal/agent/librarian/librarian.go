// Package librarian is the built-in body that keeps notes, answers from them and forgets them.
package librarian

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/cellward/cellward/cell/internal/agent/body"
	"github.com/cellward/cellward/cell/internal/agent/notes"
	"github.com/cellward/cellward/cell/internal/kernel"
	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/hold"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/did/token"
	"github.com/cellward/cellward/raftstore"
)

// A Librarian keeps and erases the notes of a cell.
type Librarian struct {
	*kernel.Env
	bodies     *body.Registry
	eraseHops  func(tx *raftstore.Tx, ask uint64)
	forgetting *hold.Deed[forgetting]
}

// New returns the librarian of a cell. eraseHops takes the words out of the hops of the ask at a place.
func New(env *kernel.Env, bodies *body.Registry, eraseHops func(*raftstore.Tx, uint64)) *Librarian {
	l := &Librarian{Env: env, bodies: bodies, eraseHops: eraseHops}
	l.forgetting = l.forgetDeed()
	return l
}

// Module returns what the librarian adds to a cell.
func (l *Librarian) Module() kernel.Module {
	return kernel.Module{
		Name:    "librarian",
		Needs:   []string{"body", "run"},
		Deeds:   []hold.Definition{l.forgetting},
		Phrases: phrases(),
		Annexes: []ask.Annex{{Prune: func(tx *raftstore.Tx, a *ask.Ask) { notes.DropCarrier(tx, a.Seq) }}},
		Places:  notes.Places(),
		LeaderLoops: kernel.Loops{
			"erasures": l.loopErase,
			"index":    func(ctx context.Context) error { return notes.LoopMigrate(ctx, l.Store) },
		},
	}
}

// mayShare reports whether the asker speaks for all that the body serves. Every
// level recalls a shared note, so one from below would leak sideways.
func mayShare(b *body.Body, a *ask.Ask) bool { return a.ForPeer == "" && a.Scope == b.Scope }

// spaceOf returns where a note told in an ask is kept. A peer has a space of
// its own, from which the cell's people never recall.
func spaceOf(a *ask.Ask) string { return cmp.Or(a.ForPeer, a.Scope) }

// Recall searches the notes, and marks the ask as a carrier of those found.
func Recall(tx *raftstore.Tx, a *ask.Ask, question string) (notes.Hits, error) {
	hits, err := notes.Search(tx, notes.Upward(token.Scope(spaceOf(a))), question)
	for _, n := range hits.Notes {
		notes.Carry(tx, n, a.Seq, false)
	}
	return hits, err
}

// Changes reports whether some words to the librarian would keep a note or forget one.
func Changes(words string) bool {
	_, keeps := readNoteRequest(words)
	return keeps || Forgets(body.Librarian, words)
}

// Answer takes an ask to the librarian, and reports whether it has. It leaves
// a question to the librarian's model, if it has one.
func (l *Librarian) Answer(tx *raftstore.Tx, b *body.Body, a *ask.Ask, words string) (taken bool, err error) {
	if what, ok := readForget(words); ok {
		return true, l.forget(tx, b, a, what)
	}
	if told, ok := readNoteRequest(words); ok {
		reply, err := l.keepNote(tx, b, a, told)
		if err != nil {
			return false, err
		}
		return true, l.bodies.Reply(tx, b, a, reply)
	}
	if body.Thinks(b.Spec()) {
		return false, nil
	}
	hits, err := Recall(tx, a, words)
	if err != nil {
		return false, err
	}
	return true, l.bodies.Reply(tx, b, a, quote(hits))
}

// Keep stores a note that any body was told in an ask, and says so.
func (l *Librarian) Keep(tx *raftstore.Tx, b *body.Body, a *ask.Ask, note string) (string, error) {
	return l.keepNote(tx, b, a, noteRequest{note: note})
}

// keepNote stores a note, and says so.
func (l *Librarian) keepNote(tx *raftstore.Tx, b *body.Body, a *ask.Ask, told noteRequest) (string, error) {
	reply, space := "Noted: “%s”", spaceOf(a)
	switch {
	case !told.share:
	case a.ForPeer != "":
		reply = "Only this cell's own people can share a note, so I kept it for your cell alone: “%s”"
	case !mayShare(b, a):
		reply = "A note can be shared only from " + b.Scope + ", so I kept it for this level alone: “%s”"
	default:
		reply, space = "Noted, and shared with this cell's peers: “%s”", notes.Shared
	}
	note, err := notes.Keep(tx, space, told.note, a.AskedBy)
	if errors.Is(err, notes.ErrNoTerms) {
		return "I kept nothing, since I could never find that again. Say more, as in “remember that the door is blue”.", nil
	} else if err != nil {
		return "", err
	}
	notes.Carry(tx, note, a.Seq, true)
	if note.PartlyIndexed {
		reply = fmt.Sprintf("This note is long, so only its first %d different words will find it. ",
			notes.IndexedTerms) + reply
	}
	return fmt.Sprintf(reply, note.Text), b.Cause(l.Cell(), a).Append(tx, "note.kept", note.Ref(),
		record.Subject{"space": note.Space, "text_sha256": record.Hash(note.Text)})
}

func quote(hits notes.Hits) string {
	if len(hits.Notes) == 0 {
		return "I know nothing about that. Tell me with “remember that …”."
	}
	var reply strings.Builder
	lead := "My note says: "
	if !hits.Whole {
		lead = "My closest note says: "
	}
	for _, note := range hits.Notes {
		reply.WriteString(lead + "“" + note.Text + "”")
		lead = "\nAnother says: "
	}
	return reply.String()
}
