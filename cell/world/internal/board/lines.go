package board

import (
	"slices"
	"strconv"
	"strings"

	"github.com/cellward/cellward/cell/world/internal/doc"
	"github.com/cellward/cellward/cell/world/internal/engine"
	"github.com/cellward/cellward/cell/world/internal/limits"
	"github.com/cellward/cellward/cell/world/internal/state"
	"github.com/cellward/cellward/cell/world/internal/value"
)

// A pattern is a run of equal marks, such as row_3.
type pattern struct {
	name, direction string
	length          int
}

func readPatterns(s engine.Spec) []pattern {
	names := s.Texts()
	if len(names) == 0 {
		names = []string{"row_3", "col_3", "diag_3"}
	}
	var patterns []pattern
	for _, name := range names {
		direction, digits, _ := strings.Cut(name, "_")
		n, err := strconv.Atoi(digits)
		if err != nil || n < 1 || n > limits.BoardCells || !slices.Contains([]string{"row", "col", "diag"}, direction) {
			s.Warn("Write row_N, col_N or diag_N.", "the pattern %s never matches", doc.Quote(name))
			continue
		}
		patterns = append(patterns, pattern{name, direction, n})
	}
	return patterns
}

// A grid is rows of marks. Its first row gives its width.
type grid [][]any

func (g grid) at(row, col int) any {
	if row < len(g) && col < len(g[row]) {
		return g[row][col]
	}
	return nil
}

// A line is a pattern at a place on a grid.
type line struct {
	pattern                pattern
	row, col, down, across int
	mark                   any
}

func (l *line) cells() []any {
	cells := make([]any, l.pattern.length)
	for i := range cells {
		cells[i] = []any{float64(l.row + i*l.down), float64(l.col + i*l.across)}
	}
	return cells
}

// places yields every place for a pattern in the order that the format scans them.
func (g grid) places(p pattern, yield func(line) bool) {
	rows, cols, last := len(g), len(g[0]), p.length-1
	outer, inner := rows-last, cols-last
	switch p.direction {
	case "row":
		outer = rows
	case "col":
		outer, inner = cols, rows-last
	}
	for i := 0; i < outer && inner > 0; i++ {
		for j := range inner {
			var more bool
			switch p.direction {
			case "row":
				more = yield(line{p, i, j, 0, 1, nil})
			case "col":
				more = yield(line{p, j, i, 1, 0, nil})
			default:
				more = yield(line{p, i, j, 1, 1, nil}) && yield(line{p, i, j + last, 1, -1, nil})
			}
			if !more {
				return
			}
		}
	}
}

// find returns the first complete line, of the given mark if that is not nil.
func (g grid) find(m *limits.Meter, patterns []pattern, only any) (found *line) {
	for _, p := range patterns {
		if len(g) == 0 || found != nil || !m.Spend(1) {
			break
		}
		g.places(p, func(l line) bool {
			l.mark = g.at(l.row, l.col)
			if !isMark(l.mark) {
				return m.Spend(1)
			}
			if !m.Spend(p.length * value.Size(l.mark) / limits.BytesPerUnit) {
				return false
			}
			if (only == nil || value.Equal(l.mark, only)) && g.complete(l) {
				found = new(l)
			}
			return found == nil
		})
	}
	return found
}

func (g grid) complete(l line) bool {
	for i := 1; i < l.pattern.length; i++ {
		if !value.Equal(l.mark, g.at(l.row+i*l.down, l.col+i*l.across)) {
			return false
		}
	}
	return true
}

// patternEnding is the board_pattern termination.
func patternEnding(s engine.Spec) engine.Termination {
	p := s.Get("params")
	id, patterns := p.Get("board_id").Text(""), readPatterns(p.Get("patterns"))
	holders, property := p.Get("entity_type").Text(""), p.Get("board_key").Text("board")
	only := p.Get("value").Stored()
	switch by := p.Get("by").Keyword("any_actor"); by {
	case "any_actor":
		only = nil
	case "specific_value":
		if only == nil {
			p.Get("value").Fail("Name the mark that ends the run.", "specific_value needs a value")
		}
	default:
		p.Get("by").Unknown("kind of match", by, []string{"any_actor", "specific_value"})
	}
	return func(c *engine.Context) *engine.Ending {
		m := c.State.Meter
		for _, b := range boards(c, id) {
			if b.ring {
				continue
			}
			if g := b.snapshot(c.State, everything); g.find(m, patterns, only) != nil {
				return b.victory(c.State, g.find(m, patterns, nil))
			}
		}
		entities := c.State.Living(holders)
		if holders == "" {
			entities = c.State.Agents()
		}
		for _, e := range entities {
			if gridOf(m, e.Get(property)).find(m, patterns, only) != nil {
				return &engine.Ending{}
			}
		}
		return nil
	}
}

// victory credits a line to the first living agent that has its mark. It names
// the mark unless that is a hidden property.
func (b *board) victory(s *state.State, l *line) *engine.Ending {
	if l == nil {
		return nil
	}
	ending := &engine.Ending{}
	if public := b.snapshot(s, seenBy(s, nil)); value.Equal(public.at(l.row, l.col), l.mark) {
		ending.Data = map[string]any{"winning_mark": l.mark}
	}
	for _, e := range s.Agents() {
		if value.Equal(e.Get("mark"), l.mark) || value.Equal(e.Get("side"), l.mark) {
			ending.Winner = e
			break
		}
	}
	return ending
}

// gridOf reads a board that is kept in a property as a list of rows.
func gridOf(m *limits.Meter, v any) grid {
	rows, _ := v.([]any)
	if !m.Spend(len(rows)) {
		return nil
	}
	g := make(grid, len(rows))
	for i, row := range rows {
		g[i], _ = row.([]any)
	}
	return g
}
