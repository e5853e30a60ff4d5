package board

import (
	"cmp"
	"slices"

	"github.com/cellward/cellward/cell/world/internal/engine"
	"github.com/cellward/cellward/cell/world/internal/state"
	"github.com/cellward/cellward/cell/world/internal/value"
)

var opponents = map[string]string{
	"white": "black", "black": "white", "north": "south", "south": "north", "east": "west", "west": "east",
}

// threatened reports whether a man of a side can move to a square of a grid.
func (p *position) threatened(at square, by string) bool {
	reaches := func(m man) bool { return m.side == by && slices.Contains(p.moves(m), at) }
	return !p.ring && slices.ContainsFunc(p.men, reaches)
}

func (p *position) inCheck(side string) bool {
	king := slices.IndexFunc(p.men, func(m man) bool { return m.side == side && m.is("king") })
	return king >= 0 && p.threatened(p.men[king].at, cmp.Or(opponents[side], side))
}

// mated reports whether a side is in check, whatever it moves.
func (p *position) mated(side string) bool {
	if !p.inCheck(side) {
		return false
	}
	for i, m := range p.men {
		if m.side != side {
			continue
		}
		for _, to := range p.moves(m) {
			if !p.meter.Spend(len(p.men)) || !p.after(i, to).inCheck(side) {
				return false
			}
		}
	}
	return true
}

// after returns the position once a man has moved, and taken whoever was there.
func (p *position) after(mover int, to square) *position {
	men, taken := slices.Clone(p.men), slices.IndexFunc(p.men, func(m man) bool { return m.at == to })
	men[mover].at = to
	if taken >= 0 && taken != mover {
		men = slices.Delete(men, taken, taken+1)
	}
	return &position{p.layout, p.meter, men}
}

func checkmate(s engine.Spec) engine.Termination {
	id, sides := s.Get("params").Get("board_id").Text(""), []string{"white", "black"}
	if side := s.Get("params").Get("side").Text(""); side != "" {
		sides = []string{side}
	}
	return func(c *engine.Context) *engine.Ending {
		for _, b := range boards(c, id) {
			if i := slices.IndexFunc(sides, b.position(c.State, everything).mated); i >= 0 {
				return b.defeat(c.State, sides[i])
			}
		}
		return nil
	}
}

// defeat credits a checkmate to the first living agent of the other side.
func (b *board) defeat(s *state.State, side string) *engine.Ending {
	other := cmp.Or(opponents[side], side)
	end, agents := &engine.Ending{Data: map[string]any{"winning_side": other, "checkmated_side": side}}, s.Agents()
	if i := slices.IndexFunc(agents, func(e *state.Entity) bool { return e.Get(b.sideProperty) == other }); i >= 0 {
		end.Winner = agents[i]
	}
	return end
}

// Answer implements state.Board. Each function has the arguments that it needs.
func (b *board) Answer(s *state.State, function string, args []any) any {
	at, isSquare := b.square(args[0])
	switch function {
	case "piece_at":
		return b.stands(at, isSquare)
	case "square_empty":
		return isSquare && !isMark(b.markAt(at))
	}
	p := b.position(s, everything)
	switch function {
	case "is_in_check":
		return p.inCheck(value.Text(args[0]))
	case "is_in_checkmate":
		return p.mated(value.Text(args[0]))
	case "is_threatened":
		return isSquare && p.threatened(at, value.Text(args[1]))
	}
	second, ok := b.square(args[1])
	if function == "line_clear" {
		return isSquare && ok && p.clear(at, second)
	}
	if !ok {
		return []any{}
	}
	supposed := man{at: second, kind: value.Text(args[0])}
	if there := p.occupant(second); there != nil {
		supposed.entity, supposed.side = there.entity, there.side
	}
	if len(args) > 2 {
		supposed.side = value.Text(args[2])
	}
	return b.spell(p.moves(supposed))
}

func (b *board) markAt(at square) any {
	if !b.holds(at.row, at.col) {
		return nil
	}
	return b.Marks[at.row*b.cols+at.col]
}

// stands returns a cell's mark, or else what the template puts on that cell of a ring.
func (b *board) stands(at square, isSquare bool) any {
	switch {
	case !isSquare:
		return nil
	case b.markAt(at) == nil && b.ring && at.col < len(b.cells):
		return b.cells[at.col]
	}
	return b.markAt(at)
}
