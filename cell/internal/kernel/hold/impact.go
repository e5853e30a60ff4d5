package hold

import (
	"strings"

	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/did/token"
	"github.com/cellward/cellward/raftstore"
)

// These kinds of Touch have words that are about to be forgotten, and so must not be copied.
const (
	NoteTouch  = "note"
	WordsTouch = "words"
)

// impact lists who and what a hold's act would touch, as the cell now stands.
func (m *Manager) impact(tx *raftstore.Tx, h *Hold) ([]*Touch, error) {
	if h.Erased() {
		return []*Touch{{Kind: "nothing", Words: "its words have been erased"}}, nil
	}
	touches, err := m.acts[h.Kind].Impact(tx, h)
	if why, refused := rpc.Refusal(err); refused {
		touches, err = []*Touch{{Kind: "nothing", Words: why}}, nil
	}
	return append(touches, &Touch{Kind: "ask", Name: h.AskId, Words: "asked by " + h.AskedBy + " at " + h.Scope}), err
}

// impactPhrase is the phrase that asks for a hold's impact.
func (m *Manager) impactPhrase() ask.Phrase {
	return ask.Phrase{
		Say:   "expected impact?",
		Does:  "Says who and what your newest open hold would touch. “expected impact of ID” names the hold.",
		Opens: "expected what", Parse: ask.Pattern(`(?:what(?:'s| is) the )?expected impact(?: of (?:hold )?(\w+))?`),
		Do: func(tx *raftstore.Tx, a *ask.Ask, args []string) error {
			h := meant(tx, a, rpc.Name(args[0]))
			if h == nil {
				return rpc.Missing("there is no such open hold here; `cellward holds` lists them")
			}
			touches, err := m.impact(tx, h)
			if err != nil {
				return err
			}
			lines := []string{"Hold " + h.Id + ": " + h.Words}
			for _, t := range touches {
				if t.Kind == NoteTouch || t.Kind == WordsTouch {
					t.Words = "`cellward impact " + h.Id + "` shows its words"
				}
				lines = append(lines, "- "+strings.TrimSpace(t.Kind+" "+t.Name)+": "+t.Words)
			}
			return m.Asks.Answer(tx, a, strings.Join(lines, "\n"))
		},
	}
}

// meant returns the open hold with an id or, given none, the asker's newest, within an ask's level.
func meant(tx *raftstore.Tx, a *ask.Ask, id string) *Hold {
	seen := func(h *Hold) bool {
		return h.GetStatus() == Open && a.ForPeer == "" && a.Level().Contains(token.Scope(h.Scope))
	}
	if id != "" {
		if h, _ := Find(tx, id); seen(h) { // any fault but a missing row is kept by the transaction
			return h
		}
		return nil
	}
	scanned := 0
	for h := range byStatus.Scan(tx, raftstore.Range{Prefix: raftstore.Text(Open), Reverse: true}) {
		if seen(h) && h.AskedBy == a.AskedBy {
			return h
		}
		scanned++
		if scanned == holdsScanned {
			break
		}
	}
	return nil
}
