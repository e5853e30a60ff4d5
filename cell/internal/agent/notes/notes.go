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
	found := terms(text)
	if len(found) == 0 {
		return nil, ErrNoTerms
	}
	n := &Note{Seq: kept.Add(tx, "", 1), Space: space, Text: text, By: by}
	var counts map[string]uint32
	counts, n.PartlyIndexed = countTerms(found)
	same, err := byText.Get(tx, n.textKey())
	switch {
	case err == nil:
		notes.Delete(tx, raftstore.Num(same.Seq))
		if same.By != by {
			n.By = ""
		}
	case errors.Is(err, raftstore.ErrNotFound):
		spaceNotes.Add(tx, raftstore.Text(space), 1)
		spaceTerms.Add(tx, raftstore.Text(space), int64(len(found)))
	default:
		return nil, err
	}
	notes.Put(tx, n)
	for term, count := range counts {
		if same != nil {
			postings.Delete(tx, termKey(space, term).Num(same.Seq))
		} else {
			termNotes.Add(tx, termKey(space, term), 1)
		}
		postings.Put(tx, &Posting{Space: space, Term: term, Note: n.Seq, Count: count, Length: uint32(len(found))})
	}
	return n, nil
}

// countTerms returns how often each of the terms that are indexed occurs.
func countTerms(found []string) (counts map[string]uint32, partly bool) {
	counts = make(map[string]uint32)
	for _, term := range found {
		if counts[term] > 0 || len(counts) < IndexedTerms {
			counts[term]++
		} else {
			partly = true
		}
	}
	return counts, partly
}

// Get returns the note at a place, or raftstore.ErrNotFound.
func Get(tx *raftstore.Tx, seq uint64) (*Note, error) { return notes.Get(tx, raftstore.Num(seq)) }
