package play

import (
	"fmt"
	"iter"

	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/raftstore"
)

// Stepped is the topic that changes as worlds go on and end.
var Stepped = games.All()

// Latest returns the newest running world that is wanted, by its id or the name of
// its template, and the values of its last committed frame. It returns nil if none runs.
func Latest(tx *raftstore.Tx, wanted func(id, name string) bool) (*Game, map[string]float64) {
	for g := range inPlay.Scan(tx, raftstore.Range{Reverse: true}) {
		if wanted(g.Id, g.Name) {
			f, _ := frames.Get(tx, g.key().Num(uint64(g.Steps))) // any fault but a missing row is kept by the transaction
			return g, f.GetValues()
		}
	}
	return nil, nil
}

// Outcome returns the world whose ask is at a place, and the values of its last committed frame.
func Outcome(tx *raftstore.Tx, seq uint64) (*Game, map[string]float64, error) {
	g, err := games.Get(tx, raftstore.Num(seq))
	if err != nil {
		return nil, nil, fmt.Errorf("read the world of ask %d: %w", seq, err)
	}
	f, err := frames.Get(tx, g.key().Num(uint64(g.Steps)))
	return g, f.GetValues(), err
}

// Turns yields the asks in which a body played an entity, newest first.
func (g *Game) Turns(tx *raftstore.Tx, entity string) iter.Seq[*ask.Ask] {
	return ask.InSession(tx, g.session(entity))
}
