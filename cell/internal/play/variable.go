package play

import "github.com/cellward/cellward/raftstore"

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
