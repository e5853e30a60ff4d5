// Package space measures distance between locations and says which adjoin.
package space

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/cellward/cellward/cell/world/internal/doc"
	"github.com/cellward/cellward/cell/world/internal/limits"
)

// Kind is the way that a Space measures distance.
type Kind uint8

// The kinds of Space.
const (
	None  Kind = iota // every distance is 0
	Grid              // Euclidean, between locations "x,y"
	Graph             // the lightest path along weighted edges
)

// A Space is the geography of a world. It does not change during a run.
type Space struct {
	Kind      Kind
	junctions map[string]Junction // of a graph
	roads     [][]stop            // by the Junction that they leave
	adjacency map[string][]string
}

// Compile reads a template's spatial and adjacency sections.
func Compile(spatial, adjacency doc.Node) *Space {
	s := &Space{junctions: map[string]Junction{}, roads: [][]stop{OffRoad: nil}, adjacency: map[string][]string{}}
	kind := spatial.Get("type")
	switch name := kind.Keyword("none"); name {
	case "none":
	case "grid":
		s.Kind = Grid
		spatial.Get("width", "cols").Int(10) // checked for form; a grid's size limits nothing
		spatial.Get("height", "rows").Int(10)
	case "graph":
		s.Kind = Graph
		for _, node := range spatial.Get("nodes", "locations").Texts() {
			s.adjacency[node] = nil
		}
		for edge := range spatial.Get("edges").Items() {
			s.addRoad(edge)
		}
	case "continuous_2d":
		kind.Unbuilt(name)
	default:
		kind.Unknown("kind of space", name, []string{"none", "grid", "graph"})
	}
	for entry := range adjacency.Items() {
		s.adjacency[entry.Get("location").Name()] = entry.Get("neighbors").Texts()
	}
	return s
}

// Neighbors returns the locations one hop from a location.
func (s *Space) Neighbors(location string) []string { return s.adjacency[location] }

// Leads reports whether one may go from a location straight to another. In a
// world with no adjacency at all, one may go anywhere.
func (s *Space) Leads(m *limits.Meter, from, to string) bool {
	return len(s.adjacency) == 0 || s.Adjoins(m, from, to)
}

// Adjoins reports whether the adjacency has a way from a location straight to another.
func (s *Space) Adjoins(m *limits.Meter, from, to string) bool {
	next := s.adjacency[from]
	return m.Spend(len(next)) && slices.Contains(next, to)
}

// A Hop is a location found by Explore.
type Hop struct {
	Location string
	Hops     int
	From     int // index of the hop before it; -1 at the origin
}

// Explore walks the adjacency breadth first from origin, for at most maxHops,
// and stops early if it reaches goal.
func (s *Space) Explore(m *limits.Meter, origin, goal string, maxHops int) []Hop {
	const visitCost = 4
	found, seen := []Hop{{origin, 0, -1}}, map[string]bool{origin: true}
	for i := 0; i < len(found) && found[i].Hops < maxHops && origin != goal; i++ {
		for _, next := range s.adjacency[found[i].Location] {
			if !m.Spend(visitCost) {
				return found
			}
			if seen[next] {
				continue
			}
			seen[next] = true
			found = append(found, Hop{next, found[i].Hops + 1, i})
			if next == goal {
				return found
			}
		}
	}
	return found
}

// A Cell is a pair of grid coordinates.
type Cell struct{ X, Y int64 }

// ParseCell reads a location of the form "x,y".
func ParseCell(location string) (Cell, bool) {
	xs, ys, _ := strings.Cut(location, ",")
	x, errX := strconv.ParseInt(strings.TrimSpace(xs), 10, 32)
	y, errY := strconv.ParseInt(strings.TrimSpace(ys), 10, 32)
	return Cell{x, y}, errX == nil && errY == nil
}

// Distance returns the straight-line distance between two cells.
func (c Cell) Distance(to Cell) float64 {
	dx, dy := float64(c.X-to.X), float64(c.Y-to.Y)
	return math.Sqrt(float64(dx*dx) + float64(dy*dy))
}
