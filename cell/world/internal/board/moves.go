package board

import (
	"cmp"
	"math"
)

// A mover gives the squares that one way of moving takes a man to.
type mover func(p *position, m man, rules *piece) []square

var (
	straight = []square{{-1, 0}, {1, 0}, {0, -1}, {0, 1}}
	diagonal = []square{{-1, -1}, {-1, 1}, {1, -1}, {1, 1}}
	around   = []square{{-1, -1}, {-1, 0}, {-1, 1}, {0, -1}, {0, 1}, {1, -1}, {1, 0}, {1, 1}}
	leaps    = []square{{-2, -1}, {-2, 1}, {-1, -2}, {-1, 2}, {1, -2}, {1, 2}, {2, -1}, {2, 1}}
)

var gridMovers = map[string]mover{
	"forward_1": stepping(1), "back_1": stepping(-1), "forward_2_first": doubleStep, "forward_n": march,
	"step_any_8": sliding(around, 1), "king_step": sliding(around, 1), "l_shape": sliding(leaps, 1),
	"line_ortho": sliding(straight, math.MaxInt32), "line_diag": sliding(diagonal, math.MaxInt32),
	"diag_capture": diagonalCapture, "jump_over": jumpOver, "castling": castling, "en_passant": enPassant,
}

var ringMovers = map[string]mover{
	"forward_1": func(p *position, m man, _ *piece) []square { return []square{p.along(m, 1)} },
	"back_1":    func(p *position, m man, _ *piece) []square { return []square{p.along(m, p.cols-1)} },

	"dice_advance": diceAdvance, "bear_off": bearOff,
}

func (m man) forward() square {
	switch m.side {
	case "black", "south":
		return square{1, 0}
	case "east":
		return square{0, 1}
	case "west":
		return square{0, -1}
	}
	return square{-1, 0}
}

func (r *piece) reach(fallback int) int {
	if r.maxSteps == nil {
		return fallback
	}
	return *r.maxSteps
}

// slide appends the squares in one direction, up to the first man, who may be taken if it is an opponent.
func (p *position) slide(found []square, m man, step square, reach int) []square {
	for i := 1; i <= reach && p.onBoard(m.at.plus(step, i)); i++ {
		to := m.at.plus(step, i)
		other := p.occupant(to)
		if other == nil || m.opposes(other) {
			found = append(found, to)
		}
		if other != nil {
			break
		}
	}
	return found
}

func sliding(steps []square, reach int) mover {
	return func(p *position, m man, _ *piece) (found []square) {
		for _, step := range steps {
			found = p.slide(found, m, step, reach)
		}
		return found
	}
}

func march(p *position, m man, rules *piece) []square {
	return p.slide(nil, m, m.forward(), rules.reach(math.MaxInt32))
}

func stepping(times int) mover {
	return func(p *position, m man, _ *piece) []square {
		if to := m.at.plus(m.forward(), times); p.free(to) {
			return []square{to}
		}
		return nil
	}
}

func doubleStep(p *position, m man, rules *piece) []square {
	start := 1
	if rules.startingRow != nil {
		start = *rules.startingRow
	} else if m.side == nil || m.side == "white" || m.side == "north" {
		start = p.rows - 2
	}
	if to := m.at.plus(m.forward(), 2); m.at.row == start && p.free(m.at.plus(m.forward(), 1)) && p.free(to) {
		return []square{to}
	}
	return nil
}

func diagonalCapture(p *position, m man, _ *piece) (found []square) {
	for _, side := range []int{-1, 1} {
		if to := m.at.plus(square{m.forward().row, side}, 1); p.onBoard(to) && m.opposes(p.occupant(to)) {
			found = append(found, to)
		}
	}
	return found
}

func jumpOver(p *position, m man, _ *piece) (found []square) {
	for _, step := range diagonal {
		if to := m.at.plus(step, 2); p.free(to) && m.opposes(p.occupant(m.at.plus(step, 1))) {
			found = append(found, to)
		}
	}
	return found
}

func castling(p *position, m man, rules *piece) (found []square) {
	castles := rules.castles
	if castles == nil {
		castles = []castle{{0, m.at.col - 2}, {p.cols - 1, m.at.col + 2}}
	}
	for _, c := range castles {
		rook, to := p.occupant(square{m.at.row, c.rookCol}), square{m.at.row, c.landCol}
		ready := rook != nil && rook.is("rook") && !rook.has("has_moved") && !m.has("has_moved")
		if ready && p.clear(m.at, rook.at) && p.onBoard(to) {
			found = append(found, to)
		}
	}
	return found
}

func enPassant(p *position, m man, _ *piece) (found []square) {
	for _, side := range []int{-1, 1} {
		beside, to := p.occupant(m.at.plus(square{0, side}, 1)), m.at.plus(square{m.forward().row, side}, 1)
		if m.opposes(beside) && beside.is("pawn") && beside.has("has_double_stepped") && p.free(to) {
			found = append(found, to)
		}
	}
	return found
}

// clear reports whether two squares are in line, with nobody between. On a ring it looks forward.
func (p *position) clear(from, to square) bool {
	rows, cols := to.row-from.row, to.col-from.col
	step, steps := square{cmp.Compare(rows, 0), cmp.Compare(cols, 0)}, max(rows, -rows, cols, -cols)
	if p.ring {
		step, steps = square{0, 1}, (cols+p.cols-1)%p.cols+1
	} else if from.plus(step, steps) != to {
		return false
	}
	for i := 1; i < steps && p.meter.Err() == nil; i++ {
		at := from.plus(step, i)
		if p.ring {
			at.col %= p.cols
		}
		if p.occupant(at) != nil {
			return false
		}
	}
	return true
}

func (p *position) along(m man, steps int) square { return square{0, (m.at.col + steps) % p.cols} }

func diceAdvance(p *position, m man, rules *piece) (found []square) {
	const twoDice = 12
	for steps := 1; steps <= min(rules.reach(twoDice), p.cols) && p.meter.Spend(2); steps++ {
		found = append(found, p.along(m, steps))
	}
	return found
}

// bearOff gives the cell -1, which is off the ring.
func bearOff(_ *position, m man, rules *piece) []square {
	if zone := rules.bearOff; zone != nil && zone[0] <= m.at.col && m.at.col <= zone[1] {
		return []square{{0, -1}}
	}
	return nil
}
