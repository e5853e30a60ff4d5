// Package board is the board module: a grid or a ring of cells that take marks,
// with the effects that play on it, the moves of its pieces, and its terminations.
package board

import (
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/cellward/cellward/cell/world/internal/engine"
	"github.com/cellward/cellward/cell/world/internal/limits"
	"github.com/cellward/cellward/cell/world/internal/state"
	"github.com/cellward/cellward/cell/world/internal/value"
)

// Register adds the module, its effects and its termination to a registry.
func Register(r *engine.Registry) error {
	return errors.Join(
		r.Modules.Register("board", compile),
		r.Effects.Register("place_on_board", place),
		r.Effects.Register("reset_board", reset),
		r.Terminations.Register("board_pattern", patternEnding),
		r.Terminations.Register("checkmate", checkmate),
		r.Phases.Register("setup_placement", setupPlacement),
	)
}

// layout is a board's params. A ring is one row.
type layout struct {
	id               string
	ring             bool
	rows, cols       int
	autoMarks        []any
	patterns         []pattern
	positionProperty string
	pieceProperty    string
	sideProperty     string
	pieces           map[string]*piece // by type
	cells            []any             // what stands on each cell of a ring from the start
}

type board struct {
	engine.BaseModule `json:"-"`
	*layout           `json:"-"`

	Marks map[int]any    `json:"marks"` // by cell, counted row by row from 0
	Seats map[string]int `json:"seats"` // each actor's place in the order of first placement
}

func compile(p engine.Spec) func() engine.Module {
	p.Ignore("zones")
	l := &layout{
		id:               p.Get("id").Text("main"),
		patterns:         readPatterns(p.Get("win_patterns")),
		positionProperty: p.Get("position_property").Text("position"),
		pieceProperty:    p.Get("piece_property").Text("piece_type"),
		sideProperty:     p.Get("side_property").Text("side"),
	}
	for mark := range p.Get("auto_marks").Items() {
		l.autoMarks = append(l.autoMarks, mark.Stored())
	}
	switch kind := p.Get("kind").Keyword("grid"); kind {
	case "grid":
		l.rows, l.cols = side(p.Get("rows"), "rows"), side(p.Get("cols"), "cols")
	case "linear_ring":
		l.ring, l.rows, l.cols = true, 1, side(p.Get("spaces"), "spaces")
	case "hex", "graph":
		p.Get("kind").Unbuilt("a " + kind + " board")
	default:
		p.Get("kind").Unknown("kind of board", kind, []string{"grid", "linear_ring"})
	}
	l.pieces = readPieces(p, l.ring)
	for cell := range p.Get("cells").Items() {
		fields, _ := cell.Stored().(map[string]any)
		stands := fields["piece"]
		if !value.Truthy(stands) {
			stands = fields["mark"]
		}
		l.cells = append(l.cells, stands)
	}
	if float64(l.rows)*float64(l.cols) > limits.BoardCells {
		p.Fail("Use a smaller board.", "a board cannot have more than %d cells", limits.BoardCells)
	}
	return func() engine.Module { return &board{layout: l, Marks: map[int]any{}, Seats: map[string]int{}} }
}

func markSize(mark any) int { return 32 + value.Size(mark) }

// Size is what the marks add to the state's size.
func (b *board) Size() (size int) {
	for _, mark := range b.Marks {
		size += markSize(mark)
	}
	return size
}

func side(s engine.Spec, name string) int {
	n := s.Int(0)
	if n <= 0 {
		s.Fail("Give the board a size.", "%s must be above 0", name)
	}
	return n
}

// boards returns the run's boards with an id, or all of them if id is empty.
func boards(c *engine.Context, id string) []*board {
	var found []*board
	for _, m := range c.Modules() {
		if b, ok := m.(*board); ok && (id == "" || b.id == id) {
			found = append(found, b)
		}
	}
	return found
}

func isMark(v any) bool { return v != nil && v != "" && !value.Equal(v, 0.0) }

func whole(v any) (int, bool) {
	x, ok := value.Number(v)
	return int(max(-math.MaxInt32, min(math.MaxInt32, x))), ok
}

// pair reads "r,c" or [r, c].
func pair(v any) (row, col int, ok bool) {
	parts, _ := v.([]any)
	if text, isText := v.(string); isText && len(text) <= limits.NameBytes {
		parts = value.List(strings.Split(text, ","))
	}
	if len(parts) != 2 {
		return 0, 0, false
	}
	row, ok1 := whole(parts[0])
	col, ok2 := whole(parts[1])
	return row, col, ok1 && ok2
}

func (l *layout) holds(row, col int) bool {
	return 0 <= row && row < l.rows && 0 <= col && col < l.cols
}

// locate reads the cell that a player names. A pair may be off the board.
func (l *layout) locate(v any) (row, col int, ok bool) {
	x, isNumber := value.Number(v)
	x = math.Trunc(x)
	switch {
	case l.ring:
		return 0, int(value.Mod(x, float64(l.cols))), isNumber
	case !isNumber:
		return pair(v)
	case x < 0 || x > float64(l.rows*l.cols):
		return 0, 0, false
	}
	cell := max(int(x)-1, 0)
	return cell / l.cols, cell % l.cols, true
}

// marked returns the board's marks as a grid.
func (b *board) marked(m *limits.Meter) grid {
	if !m.Spend(b.rows*b.cols + 4*len(b.Marks)) {
		return nil
	}
	cells := make([]any, b.rows*b.cols)
	for cell, mark := range b.Marks {
		cells[cell] = mark
	}
	return slices.Collect(slices.Chunk(cells, b.cols))
}

// A reader gives an entity's property, or nil if that is not to be seen.
type reader func(e *state.Entity, property string) any

// everything is the reader of the rules themselves.
var everything reader = (*state.Entity).Get

// seenBy returns the reader of an observer, which may be nil for the public.
func seenBy(s *state.State, observer *state.Entity) reader {
	return func(e *state.Entity, property string) any {
		if !s.Knows(observer, e, property) {
			return nil
		}
		return e.Get(property)
	}
}

// snapshot returns the marks and the agents that stand on unmarked cells.
func (b *board) snapshot(s *state.State, get reader) grid {
	g := b.marked(s.Meter)
	for _, e := range s.Agents() {
		row, col, ok := pair(get(e, b.positionProperty))
		if !ok || !b.holds(row, col) || g[row][col] != nil {
			continue
		}
		looks := []any{get(e, "mark"), get(e, "side"), get(e, b.pieceProperty), e.ID()}
		g[row][col] = looks[slices.IndexFunc(looks, value.Truthy)]
	}
	return g
}

func (b *board) Perceive(c *engine.Context, _ *engine.Perception) map[string]any {
	data := b.describe(c)
	if len(b.pieces) == 0 {
		return data
	}
	seen := b.position(c.State, seenBy(c.State, c.Actor))
	if i := slices.IndexFunc(seen.men, func(m man) bool { return m.entity == c.Actor }); i >= 0 {
		if moves := b.spell(seen.moves(seen.men[i])); len(moves) > 0 {
			data["your_legal_moves"] = moves
		}
	}
	return data
}

func (b *board) describe(c *engine.Context) map[string]any {
	if b.ring {
		var position any
		if _, col, ok := b.locate(seenBy(c.State, c.Actor)(c.Actor, b.positionProperty)); ok {
			position = float64(col)
		}
		return map[string]any{"board_id": b.id, "kind": "linear_ring", "spaces": b.cols, "your_position": position}
	}
	var rows []any
	for _, row := range b.snapshot(c.State, seenBy(c.State, c.Actor)) {
		rows = append(rows, row)
	}
	return map[string]any{"board_id": b.id, "kind": "grid", "rows": b.rows, "cols": b.cols, "snapshot": rows}
}
