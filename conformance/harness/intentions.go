package harness

import (
	"time"

	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

// A Firing is the subject of an intention.fired fact.
type Firing struct {
	Slot    time.Time
	Skipped int
	Ask     string
}

// NextRun returns the ask of an intention's latest run, once it has filed more than in shows.
func (c *Cell) NextRun(in *cellwardv1.Intention) *cellwardv1.Ask {
	c.T.Helper()
	var now *cellwardv1.Intention
	Eventually(c.T, "the intention runs", func() bool { now = c.Owner().Intention(in.Id); return now.Runs > in.Runs })
	return c.Owner().Ask(now.LastAsk)
}
