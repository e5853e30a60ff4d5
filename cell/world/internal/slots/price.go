package slots

import (
	"github.com/cellward/cellward/cell/world/internal/engine"
	"github.com/cellward/cellward/cell/world/internal/event"
	"github.com/cellward/cellward/cell/world/internal/exact"
	"github.com/cellward/cellward/cell/world/internal/state"
	"github.com/cellward/cellward/cell/world/internal/value"
)

// left returns what an entity would have after paying, and whether it may have that.
func (p price) left(s *state.State, e *state.Entity) (rest float64, ok bool) {
	have, isNumber := e.Get(p.of).(float64)
	floor, whole := 0.0, false
	if r := s.Schema.Resources[p.of]; r != nil {
		have, isNumber = s.Pool(p.of).Holdings[e.ID()], true
		floor, whole = r.Bounds.Min, r.Discrete
	} else if declared := e.Type().Properties[p.of]; declared != nil {
		whole = declared.Kind == state.Int
		if value.Finite(declared.Bounds.Min) {
			floor = declared.Bounds.Min
		}
	}
	rest = exact.Of(have).Sub(exact.Of(p.amount)).Float()
	return rest, isNumber && rest >= floor && (!whole || value.Whole(rest))
}

func (p price) affordable(s *state.State, e *state.Entity) bool {
	_, ok := p.left(s, e)
	return ok || p.amount == 0
}

// charge takes a price that is affordable. A conserved resource goes to the unallocated supply.
func (p price) charge(c *engine.Context, e *state.Entity) {
	rest, _ := p.left(c.State, e)
	switch r := c.State.Schema.Resources[p.of]; {
	case p.amount == 0:
	case r != nil:
		c.State.Endow(r, e.ID(), rest)
		c.Note(map[string]any{"resource": r.Name, "from": e.ID(), "to": "pool", "amount": p.amount})
	default:
		had := e.Number(p.of)
		c.State.SetNumber(e, p.of, rest)
		engine.RecordNumber(c, e, event.Name{Text: p.of}, had, rest, e.Type().Hides(p.of))
	}
}
