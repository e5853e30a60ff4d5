package librarian

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/cellward/cellward/cell/internal/agent/body"
	"github.com/cellward/cellward/cell/internal/agent/notes"
	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/hold"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/did/token"
	"github.com/cellward/cellward/raftstore"
)

const (
	mostForgotten = 16  // notes, by one ask
	eraseBatch    = 128 // asks, in one transaction
)

var (
	erasures = raftstore.NewQueue[*Erasure]("erasure")

	forgetPattern = regexp.MustCompile(strings.ReplaceAll(
		`(?is)^`+courtesy+
			`forget(?:_*:_*|,?_+)(?:(?:that|about|the_+notes?(?:_+that|_+about)?|this)(?:_*:_*|_+))?(.+?)(?:,?_+please[.!?]?)?$`, "_", gap))
)

// readForget finds in words what the librarian is to forget.
func readForget(words string) (what string, ok bool) {
	m := forgetPattern.FindStringSubmatch(words)
	if m == nil {
		return "", false
	}
	const quotes = `"'“”‘’`
	if unquoted := strings.TrimLeft(m[1], quotes); unquoted != m[1] {
		return strings.TrimRight(strings.TrimRight(unquoted, ".!?"), quotes), true
	}
	return m[1], true
}

// Forgets reports whether some words to a body ask it to erase a note.
func Forgets(to, words string) bool {
	_, ok := readForget(words)
	return ok && to == body.Librarian
}

// forgetting is some notes to be erased. It has none of their words, since a hold's bytes are kept for ever.
type forgetting struct {
	Scope token.Scope `json:"scope"`
	Notes []uint64    `json:"notes"`
	// Own is true of a note that the asker alone told. They can forget it with nobody's Yes, from their own asks.
	Own bool `json:"own,omitempty"`
}

// forget erases the notes that have all of some words. That cannot be undone, so
// it holds unless just one matches and the asker told it, or they are a peer's own.
func (l *Librarian) forget(tx *raftstore.Tx, b *body.Body, a *ask.Ask, what string) error {
	spaces := []string{spaceOf(a)}
	if mayShare(b, a) {
		spaces = append(spaces, notes.Shared)
	}
	found, err := notes.Matching(tx, spaces, what, mostForgotten+1)
	switch {
	case err != nil:
		return err
	case len(found) == 0:
		return l.bodies.Reply(tx, b, a, "I forgot nothing, since no note that was kept here has all of those words.")
	case len(found) > mostForgotten:
		return l.bodies.Reply(tx, b, a,
			fmt.Sprintf("I forgot nothing, since more than %d notes have those words. Say more of the one that you mean.",
				mostForgotten))
	}
	f := forgetting{Scope: a.Level()}
	for _, n := range found {
		f.Notes = append(f.Notes, n.Seq)
	}
	f.Own = a.Origin != nil || len(found) == 1 && found[0].By == a.AskedBy && a.Principal().Direct()
	for _, n := range found { // this ask may be cancelled, and keep the words until another forgets them
		notes.Carry(tx, n, a.Seq, true)
	}
	return l.forgetting.Ask(tx, a, f)
}

func (f forgetting) notes(tx *raftstore.Tx) (all []*notes.Note, err error) {
	for _, seq := range f.Notes {
		n, err := notes.Get(tx, seq)
		if errors.Is(err, raftstore.ErrNotFound) {
			return nil, rpc.Conflict("note %d has since been forgotten, or told again", seq)
		} else if err != nil {
			return nil, err
		}
		all = append(all, n)
	}
	return all, nil
}

func (l *Librarian) forgetDeed() *hold.Deed[forgetting] {
	return &hold.Deed[forgetting]{
		Kind: "note.forget",
		Weigh: func(tx *raftstore.Tx, f forgetting) (hold.Terms, error) {
			_, err := f.notes(tx)
			words := "Erase " + rpc.Count(len(f.Notes), "note") +
				" for ever, and the words of each from the asks that carried them, " +
				"whoever asked those. Any that is still at work is stopped. The impact shows the notes."
			terms := hold.Terms{Class: hold.Consequential, Scope: f.Scope, Words: words}
			if f.Own {
				terms.Class = hold.Routine
			}
			return terms, err
		},
		Impact: func(tx *raftstore.Tx, f forgetting) (touches []*hold.Touch, err error) {
			all, err := f.notes(tx)
			for _, n := range all {
				carried := 0
				for range notes.Carriers(tx, n.Trace()) {
					carried++
				}
				words := fmt.Sprintf("told by %s, and carried by %s: “%s”",
					cmp.Or(n.By, "several"), rpc.Count(carried, "ask"), rpc.Brief(n.Text, 400))
				touches = append(touches, &hold.Touch{Kind: hold.NoteTouch, Name: n.Ref(), Words: words})
			}
			return touches, err
		},
		Run: func(tx *raftstore.Tx, on hold.Occasion, f forgetting) error {
			all, err := f.notes(tx)
			if err != nil {
				return err
			}
			e := &Erasure{Ask: on.Ask.Seq, Own: f.Own}
			e.Through, _ = ask.Count(tx)
			for _, n := range all {
				notes.Forget(tx, n)
				if err := on.Append(tx, "note.forgotten", n.Ref(), record.Subject{
					"space": n.Space, "text_sha256": record.Hash(n.Text),
				}); err != nil {
					return err
				}
				e.Notes = append(e.Notes, n.Trace())
			}
			erasures.Push(tx, "", e)
			l.Asks.Erase(tx, on.Ask, true, false)
			return l.Asks.Work(tx, on.Ask)
		},
	}
}
