package body

import (
	"cmp"
	"slices"
	"time"

	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/raftstore"
)

// An applicant is a key that waits for a Yes.
type applicant struct {
	joining *Joining
	ask     *ask.Ask
}

// makePlace finds a newcomer one of the places of those that wait to be admitted, or returns a 429.
func (r *Registry) makePlace(tx *raftstore.Tx, waiting []applicant, from string) error {
	if len(waiting) < maxJoining {
		return nil
	}
	displaced, ok := givesWay(waiting, from, tx.Now())
	if !ok {
		return rpc.Full("%d bodies already wait to be admitted; try again when the cell's people have answered them",
			maxJoining)
	}
	joinings.Delete(tx, raftstore.Text(displaced.joining.Terms)) // nobody has refused it, so it may ask again
	displaced.ask.Tell(tx.Now(), "it gave its place to a newer body, since too many wait to be admitted")
	return r.Asks.Stop(tx, displaced.ask, r.Cell().Chain())
}

// givesWay returns the oldest applicant of the address that has the most places, if that address
// has more than its share beside the newcomer's, or the applicant has waited long. Anyone may ask
// to join, so places change hands only as often as that: each change is written to the disk.
func givesWay(waiting []applicant, from string, now time.Time) (applicant, bool) {
	places := make(map[string]int)
	for _, w := range waiting {
		places[w.joining.From]++
	}
	first := slices.MinFunc(waiting, func(a, b applicant) int {
		return cmp.Or(cmp.Compare(places[b.joining.From], places[a.joining.From]), cmp.Compare(a.ask.Seq, b.ask.Seq))
	})
	greedy := places[first.joining.From] > places[from]+1
	return first, greedy || now.Sub(time.Unix(0, first.ask.AskedAt)) > joinPatience
}
