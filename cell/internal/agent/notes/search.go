package notes

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"math/bits"
	"slices"

	"github.com/cellward/cellward/raftstore"
)

// These bound a search, whatever the number of notes.
const (
	questionTerms = 256 // looked up, from the start of the question
	searchTerms   = 16  // searched for, the rarest of those
	termReach     = 256 // notes read for one term in one space, newest first
	contenders    = 32  // the best so far, checked against a term beyond that reach
	mostHits      = 3
)

// The usual constants of Okapi BM25.
const (
	saturation   = 1.2
	lengthWeight = 0.75
)

// Hits are the notes that best answer a question.
type Hits struct {
	Notes []*Note // best first; they all share the same words with the question
	Whole bool    // they have every word of the question
}

type searchTerm struct {
	text  string
	notes uint64 // how many have it
}

type candidate struct {
	space   string
	note    uint64
	matched uint32 // a bit for each search term
	score   float64
}

// better ranks by how many of the question's terms a note has, then by BM25,
// then by how new it is.
func better(a, b *candidate) int {
	return cmp.Or(
		cmp.Compare(bits.OnesCount32(b.matched), bits.OnesCount32(a.matched)),
		cmp.Compare(b.score, a.score),
		cmp.Compare(b.note, a.note),
	)
}

// Search returns the notes in the given spaces that best answer a question.
func Search(tx *raftstore.Tx, spaces []string, question string) (Hits, error) {
	if sum(tx, spaceNotes, spaces, "") == 0 {
		return Hits{}, nil
	}
	asked := distinct(stems(question))
	known := rarest(tx, spaces, asked)
	if len(known) == 0 {
		asked = distinct(loosely(question))
		known = rarest(tx, spaces, asked)
	}
	ranked := rank(tx, spaces, known)

	var hits Hits
	for _, c := range ranked {
		if c.matched != ranked[0].matched || len(hits.Notes) == mostHits {
			break
		}
		n, err := notes.Get(tx, raftstore.Num(c.note))
		if err != nil {
			return hits, fmt.Errorf("read note %d: %w", c.note, err)
		}
		if !slices.ContainsFunc(hits.Notes, func(other *Note) bool { return other.Text == n.Text }) {
			hits.Notes = append(hits.Notes, n)
		}
		hits.Whole = bits.OnesCount32(c.matched) == len(asked)
	}
	return hits, nil
}

// distinct returns the different terms with which a question begins.
func distinct(asked []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(asked[:min(len(asked), questionTerms)])))
}

func sum(tx *raftstore.Tx, counter *raftstore.Counter, spaces []string, suffix raftstore.Key) (n uint64) {
	for _, space := range spaces {
		n += counter.Get(tx, raftstore.Text(space)+suffix)
	}
	return n
}

// rarest returns the terms that some note has, the rarest first.
func rarest(tx *raftstore.Tx, spaces, asked []string) []searchTerm {
	var known []searchTerm
	for _, term := range asked {
		if n := sum(tx, termNotes, spaces, raftstore.Text(term)); n > 0 {
			known = append(known, searchTerm{term, n})
		}
	}
	slices.SortStableFunc(known, func(a, b searchTerm) int { return cmp.Compare(a.notes, b.notes) })
	return known[:min(len(known), searchTerms)]
}

func rank(tx *raftstore.Tx, spaces []string, known []searchTerm) []*candidate {
	total := float64(sum(tx, spaceNotes, spaces, ""))
	meanLength := float64(sum(tx, spaceTerms, spaces, "")) / total
	candidates := make(map[uint64]*candidate)
	ranked := func() []*candidate { return slices.SortedFunc(maps.Values(candidates), better) }

	for i, term := range known {
		rarity := math.Log(1 + (total-float64(term.notes)+0.5)/(float64(term.notes)+0.5))
		credit := func(p *Posting) {
			c := candidates[p.Note]
			if c == nil {
				c = &candidate{space: p.Space, note: p.Note}
				candidates[p.Note] = c
			}
			if count := float64(p.Count); c.matched&(1<<i) == 0 {
				c.matched |= 1 << i
				c.score += rarity * count * (saturation + 1) / (count +
					saturation*(1-lengthWeight+lengthWeight*float64(p.Length)/meanLength))
			}
		}
		if term.notes > termReach {
			best := ranked()
			for _, c := range best[:min(len(best), contenders)] {
				if p, err := postings.Get(tx, termKey(c.space, term.text).Num(c.note)); err == nil {
					credit(p)
				}
			}
		}
		for _, space := range spaces {
			read := 0
			for p := range postings.Scan(tx, raftstore.Range{Prefix: termKey(space, term.text), Reverse: true}) {
				credit(p)
				read++
				if read == termReach {
					break
				}
			}
		}
	}
	return ranked()
}
