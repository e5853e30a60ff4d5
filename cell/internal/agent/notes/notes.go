// Package notes keeps short texts in separate spaces, and finds them again by
// ranked search over an index in the store.
package notes

import (
	"crypto/sha256"
	"errors"
	"strconv"

	"github.com/cellward/cellward/did/token"
	"github.com/cellward/cellward/raftstore"
)

// Shared is the space of the notes that peers may recall too.
const Shared = "shared"

// Upward returns the spaces that are recalled at a level: its own, those of the
// levels above it, and Shared. Each level's space is named by its scope, and a
// peer's by its DID and a path, so a new cell under an old name inherits nothing.
func Upward(level token.Scope) (spaces []string) {
	for ; level != ""; level = level.Parent() {
		spaces = append(spaces, string(level))
	}
	return append(spaces, Shared)
}

var (
	notes    = raftstore.NewTable("note", func(n *Note) raftstore.Key { return raftstore.Num(n.Seq) })
	byText   = notes.Index("note.text", (*Note).textKey)
	postings = raftstore.NewTable("note.term", func(p *Posting) raftstore.Key {
		return termKey(p.Space, p.Term).Num(p.Note)
	})
	kept = raftstore.NewCounter("note#")

	// For each space: how many notes, how many terms in all, and how many notes have each term.
	spaceNotes = raftstore.NewCounter("note.space#")
	spaceTerms = raftstore.NewCounter("note.length#")
	termNotes  = raftstore.NewCounter("note.term#")
)

func termKey(space, term string) raftstore.Key { return raftstore.Text(space).Text(term) }

func (n *Note) textKey() raftstore.Key {
	sum := sha256.Sum256([]byte(n.Text))
	return raftstore.Text(n.Space) + raftstore.Key(sum[:])
}

// Ref names the note in a fact.
func (n *Note) Ref() string { return "notes/" + strconv.FormatUint(n.Seq, 10) }

// ErrNoTerms means that no search could ever find a text.
var ErrNoTerms = errors.New("the text has no words to find it by")

// IndexedTerms is how many of a note's different words are indexed. Each costs
// two rows, in a transaction that holds up all others.
const IndexedTerms = 2000

// Keep stores a note as the newest of its space, in place of any with the same text.
func Keep(tx *raftstore.Tx, space, text, by string) (*Note, error) {
	counts, length, partly := countTerms(text, tx.Format() >= partsFormat)
	if length == 0 {
		return nil, ErrNoTerms
	}
	n := &Note{Seq: kept.Add(tx, "", 1), Space: space, Text: text, By: by, PartlyIndexed: partly}
	same, err := byText.Get(tx, n.textKey())
	switch {
	case err == nil:
		Forget(tx, same)
		if same.By != by {
			n.By = ""
		}
	case !errors.Is(err, raftstore.ErrNotFound):
		return nil, err
	}
	notes.Put(tx, n)
	spaceNotes.Add(tx, raftstore.Text(space), 1)
	spaceTerms.Add(tx, raftstore.Text(space), int64(length))
	for term, count := range counts {
		n.post(tx, term, count, length)
	}
	return n, nil
}

func (n *Note) post(tx *raftstore.Tx, term string, count uint32, length int) {
	termNotes.Add(tx, termKey(n.Space, term), 1)
	postings.Put(tx, &Posting{Space: n.Space, Term: term, Note: n.Seq, Count: count, Length: uint32(length)})
}

// countTerms returns how often each of the terms that are indexed occurs, and how many terms the text has.
// The parts of its words count once each, in what room is left.
func countTerms(text string, withParts bool) (counts map[string]uint32, length int, partly bool) {
	found := terms(text)
	counts = make(map[string]uint32)
	for _, term := range found {
		if counts[term] > 0 || len(counts) < IndexedTerms {
			counts[term]++
		} else {
			partly = true
		}
	}
	if !withParts {
		return counts, len(found), partly
	}
	for _, part := range parts(text) {
		if counts[part] == 0 && len(counts) < IndexedTerms {
			counts[part] = 1
		}
	}
	return counts, len(found), partly
}

// Get returns the note at a place, or raftstore.ErrNotFound.
func Get(tx *raftstore.Tx, seq uint64) (*Note, error) { return notes.Get(tx, raftstore.Num(seq)) }
