package board

import (
	"github.com/cellward/cellward/cell/world/internal/engine"
	"github.com/cellward/cellward/cell/world/internal/limits"
)

// Public returns the rows of each grid of up to so many cells, as someone who plays no agent sees them.
func Public(e *engine.Engine, mostCells int) (grids [][][]any) {
	s := e.State()
	for _, m := range e.RunningModules() {
		b, ok := m.(*board)
		if !ok || b.ring || b.rows*b.cols > mostCells {
			continue
		}
		own := s.Meter
		s.Meter = limits.NewMeter(limits.Work) // or looking would change the run
		grids = append(grids, b.snapshot(s, seenBy(s, nil)))
		s.Meter = own
	}
	return grids
}
