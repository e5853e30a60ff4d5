package board

import (
	"maps"
	"slices"
	"strings"

	"github.com/cellward/cellward/cell/world/internal/engine"
	"github.com/cellward/cellward/cell/world/internal/limits"
	"github.com/cellward/cellward/cell/world/internal/state"
	"github.com/cellward/cellward/cell/world/internal/value"
)

// A square is a cell, or a step from one to another. On a ring its row is 0.
type square struct{ row, col int }

func (s square) plus(step square, times int) square {
	return square{s.row + times*step.row, s.col + times*step.col}
}

// A piece is the ways in which one type of piece moves.
type piece struct {
	moves       []mover
	startingRow *int
	maxSteps    *int
	castles     []castle // nil for those of chess
	bearOff     []int    // the first and last cells that it can leave a ring from
}

type castle struct{ rookCol, landCol int }

func readPieces(p engine.Spec, ring bool) map[string]*piece {
	movers := gridMovers
	if ring {
		movers = ringMovers
	}
	names, zone := slices.Sorted(maps.Keys(movers)), readZone(p.Get("bear_off_zone"))
	pieces := map[string]*piece{}
	for kind, s := range p.Get("pieces").Entries() {
		one := &piece{startingRow: optional(s.Get("starting_row")), maxSteps: optional(s.Get("max_steps")), bearOff: zone}
		for _, name := range s.Get("moves").Texts() {
			if move := movers[name]; move != nil {
				one.moves = append(one.moves, move)
			} else {
				s.Get("moves").Doubt("move", name, names)
			}
		}
		for side := range s.Get("castling_sides").Items() {
			one.castles = append(one.castles, castle{side.Get("rook_col").Int(0), side.Get("land_col").Int(0)})
		}
		if own := readZone(s.Get("bear_off_from")); own != nil {
			one.bearOff = own
		}
		pieces[kind] = one
	}
	return pieces
}

func optional(s engine.Spec) *int {
	if !s.Present() {
		return nil
	}
	return new(s.Int(0))
}

func readZone(s engine.Spec) (ends []int) {
	for end := range s.Items() {
		ends = append(ends, end.Int(0))
	}
	if ends != nil && len(ends) != 2 {
		s.Fail("Write [first, last].", "a zone needs two cells")
	}
	return ends
}

// A man is an agent that stands somewhere, as a piece.
type man struct {
	entity *state.Entity // nil for one that is only supposed
	at     square
	kind   string
	side   any
}

func (m man) has(property string) bool {
	return m.entity != nil && value.Truthy(m.entity.Get(property))
}

func (m man) is(kind string) bool { return strings.EqualFold(m.kind, kind) }

func (m man) opposes(other *man) bool {
	return other != nil && m.side != nil && other.side != nil && !value.Equal(m.side, other.side)
}

// A position is where the men stand at one moment.
type position struct {
	*layout
	meter *limits.Meter
	men   []man
}

// square reads a place as a property or a function gives it.
func (l *layout) square(v any) (square, bool) {
	read := pair
	if l.ring {
		read = l.locate
	}
	row, col, ok := read(v)
	return square{row, col}, ok
}

// position finds the men.
func (l *layout) position(s *state.State, get reader) *position {
	p := &position{layout: l, meter: s.Meter}
	for _, e := range s.Agents() {
		if at, ok := l.square(get(e, l.positionProperty)); ok && s.Meter.Spend(limits.EffectCost) {
			kind, side := value.Text(get(e, l.pieceProperty)), value.Text(get(e, l.sideProperty))
			p.men = append(p.men, man{e, at, kind, value.OrNull(side)})
		}
	}
	return p
}

// occupant returns the first man on a square, or nil.
func (p *position) occupant(at square) *man {
	p.meter.Spend(1 + len(p.men)/8)
	for i := range p.men {
		if p.men[i].at == at {
			return &p.men[i]
		}
	}
	return nil
}

func (p *position) onBoard(at square) bool { return p.holds(at.row, at.col) && p.meter.Err() == nil }

func (p *position) free(at square) bool { return p.onBoard(at) && p.occupant(at) == nil }

// moves returns the squares that a man can go to, each once.
func (p *position) moves(m man) (found []square) {
	rules := p.pieces[m.kind]
	if rules == nil {
		return nil
	}
	seen := map[square]bool{}
	for _, move := range rules.moves {
		if !p.meter.Spend(limits.EffectCost) {
			return nil
		}
		for _, to := range move(p, m, rules) {
			if !seen[to] {
				seen[to], found = true, append(found, to)
			}
		}
	}
	return found
}

// spell writes squares as agents are shown them.
func (l *layout) spell(squares []square) []any {
	spelt := make([]any, len(squares))
	for i, s := range squares {
		spelt[i] = []any{float64(s.row), float64(s.col)}
		if l.ring {
			spelt[i] = float64(s.col)
		}
	}
	return spelt
}
