package notes

import (
	"iter"
	"slices"
	"strconv"

	"github.com/cellward/cellward/cell/internal/kernel/erase"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/text/sought"
	"github.com/cellward/cellward/raftstore"
)

var carriers = raftstore.NewTable("note.carrier", func(c *Carrier) raftstore.Key {
	return raftstore.Key(c.Note).Num(c.Ask)
})

// Those that were stored before there was this index are not in it, and outlast their asks.
var carriersByAsk = carriers.Index("note.carrier.ask", func(c *Carrier) raftstore.Key {
	if !c.Indexed {
		return ""
	}
	return raftstore.Num(c.Ask) + raftstore.Key(c.Note)
})

// DropCarrier forgets which notes an ask carried.
func DropCarrier(tx *raftstore.Tx, ask uint64) {
	for c := range carriersByAsk.Scan(tx, raftstore.Range{Prefix: raftstore.Num(ask)}) {
		c.Drop(tx)
	}
}

// Trace names the note's words without them, so that their carriers can be found when it is gone.
func (n *Note) Trace() []byte { return []byte(n.textKey()) }

// Carry notes that an ask has a note's words in its reply and, if told, in its text.
func Carry(tx *raftstore.Tx, n *Note, ask uint64, told bool) {
	c := &Carrier{Note: n.Trace(), Ask: ask, Told: told, Indexed: tx.Format() >= partsFormat}
	if told || !carriers.Has(tx, n.textKey().Num(ask)) {
		carriers.Put(tx, c)
	}
}

// Carriers yields the asks that have the words of the note with a trace.
func Carriers(tx *raftstore.Tx, trace []byte) iter.Seq[*Carrier] {
	return carriers.Scan(tx, raftstore.Range{Prefix: raftstore.Key(trace)})
}

// Drop notes that the ask no longer has them.
func (c *Carrier) Drop(tx *raftstore.Tx) { carriers.Delete(tx, raftstore.Key(c.Note).Num(c.Ask)) }

// Forget deletes a note, and every key of the index that only it gave rise to.
func Forget(tx *raftstore.Tx, n *Note) {
	counts, length, _ := countTerms(n.Text, true)
	notes.Delete(tx, raftstore.Num(n.Seq))
	spaceNotes.Add(tx, raftstore.Text(n.Space), -1)
	spaceTerms.Add(tx, raftstore.Text(n.Space), -int64(length))
	for term := range counts {
		if key := termKey(n.Space, term); postings.Has(tx, key.Num(n.Seq)) { // The parts of its words may not be indexed yet.
			postings.Delete(tx, key.Num(n.Seq))
			termNotes.Add(tx, key, -1)
		}
	}
}

// Places returns where notes keep words. The asks that carried a note have the words too, and are found by those.
func Places() []erase.Place {
	look := func(_ *raftstore.Tx, n *Note, w sought.Words) *erase.Found {
		if !w.InAny(n.Text) {
			return nil
		}
		found := &erase.Found{Kind: "note", Name: strconv.FormatUint(n.Seq, 10), For: n.Space}
		found.Erase = func(tx *raftstore.Tx, _ record.Cause) error {
			for c := range Carriers(tx, n.Trace()) {
				c.Drop(tx)
			}
			Forget(tx, n)
			return nil
		}
		return found
	}
	return []erase.Place{erase.In(notes, look), erase.Derived(postings.All())}
}

// Matching returns at most so many of the notes in some spaces that have every
// word of a text. If any is that very text, it returns just those.
func Matching(tx *raftstore.Tx, spaces []string, text string, most int) ([]*Note, error) {
	asked := distinct(terms(text))
	known := rarest(tx, spaces, asked)
	if len(known) == 0 {
		return nil, nil
	}
	var all, same []*Note
	for _, space := range spaces {
		if n, err := byText.Get(tx, (&Note{Space: space, Text: text}).textKey()); err == nil {
			same = append(same, n)
		}
	}
	if len(same) > 0 {
		return same, nil
	}
	for _, space := range spaces {
		for p := range postings.Scan(tx, raftstore.Range{Prefix: termKey(space, known[0].text), Reverse: true}) {
			if slices.ContainsFunc(asked, func(term string) bool {
				return !postings.Has(tx, termKey(space, term).Num(p.Note))
			}) {
				continue
			}
			n, err := Get(tx, p.Note)
			all = append(all, n)
			if err != nil || len(all) == most {
				return all, err
			}
		}
	}
	return all, nil
}
