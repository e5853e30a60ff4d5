package board

import (
	"slices"

	"github.com/cellward/cellward/cell/world/internal/engine"
	"github.com/cellward/cellward/cell/world/internal/limits"
)

// setupPlacement puts agents on a board, the first time that its phase opens.
func setupPlacement(p engine.Spec) engine.Handler {
	id, done := p.Get("board_id").Text("main"), engine.Attach(p, func() *bool { return new(bool) })
	read := readScatter
	if p.Get("mode").Choice("mode", "random_grid", "from_spec") == "from_spec" {
		read = readPlacements
	}
	place := read(p)
	return func(c *engine.Context) error {
		if *done(c) {
			return nil
		}
		*done(c) = true
		found := boards(c, id)
		if len(found) == 0 {
			c.Tell("setup_placement_failed", nil, "There is no board "+id+".", nil)
			return nil
		}
		placed, err := place(c, found[0])
		for range placed { // the events say nothing, since where a piece stands is often secret
			c.Tell("piece_placed", nil, "A piece is placed.", nil)
		}
		return err
	}
}

// A placer returns how many entities it has placed.
type placer func(c *engine.Context, b *board) (int, error)

func readPlacements(p engine.Spec) placer {
	var ids []string
	var places []any
	for s := range p.Get("placements").Items() {
		ids, places = append(ids, s.Get("entity_id").EntityID()), append(places, s.Get("position").Stored())
	}
	return func(c *engine.Context, b *board) (placed int, err error) {
		for i, id := range ids {
			e := c.State.Entity(id)
			if e == nil || places[i] == nil {
				continue
			}
			if _, err := c.State.Set(e, b.positionProperty, places[i]); err != nil {
				return placed, err
			}
			placed++
		}
		return placed, nil
	}
}

// A scatter gives each agent some straight ships, on a grid of its own.
type scatter struct {
	cells, length int
	forbidden     map[square]bool
}

func readScatter(p engine.Spec) placer {
	kind := p.Get("entity_type").TypeName()
	sc := scatter{p.Get("pieces_per_agent").Int(1), p.Get("cells_per_piece").Int(1), map[square]bool{}}
	for cell := range p.Get("forbidden_cells").Items() {
		row, col, ok := pair(cell.Value())
		if !ok {
			cell.Fail("Write [row, column].", "cannot read the cell")
		}
		sc.forbidden[square{row, col}] = true
	}
	return func(c *engine.Context, b *board) (placed int, err error) {
		for _, e := range c.State.Agents() {
			if kind != "" && e.Type().Name != kind {
				continue
			}
			if _, err := c.State.Set(e, "ship_grid", b.spell(sc.fleet(c, b))); err != nil {
				return placed, err
			}
			placed++
		}
		return placed, nil
	}
}

// fleet lays ships until they cover enough cells, or it has tried too often.
func (sc scatter) fleet(c *engine.Context, b *board) (covered []square) {
	const tries = 500
	taken := map[square]bool{}
	for try := 0; try < tries && len(covered) < sc.cells && c.State.Meter.Spend(limits.EffectCost); try++ {
		bow, step := square{c.Rand.Index(b.rows), c.Rand.Index(b.cols)}, square{1, 0}
		if sc.length != 1 && c.Rand.Float() < 0.5 {
			step = square{0, 1}
		}
		stern := bow.plus(step, max(0, sc.length-1))
		if !b.holds(stern.row, stern.col) || !c.State.Meter.Spend(4*max(0, sc.length)) {
			continue
		}
		var ship []square
		for i := range sc.length {
			ship = append(ship, bow.plus(step, i))
		}
		if slices.ContainsFunc(ship, func(at square) bool { return taken[at] || sc.forbidden[at] }) {
			continue
		}
		for _, at := range ship {
			taken[at] = true
		}
		covered = append(covered, ship...)
	}
	return covered
}
