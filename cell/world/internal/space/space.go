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
	junctions map[string]*junction // of a graph
	adjacency map[string][]string
}

type junction struct {
	location string
	roads    []stop
}

// A stop is a junction and how far away it is.
type stop struct {
	*junction
	distance float64
}

// Compile reads a template's spatial and adjacency sections.
func Compile(spatial, adjacency doc.Node) *Space {
	s := &Space{junctions: map[string]*junction{}, adjacency: map[string][]string{}}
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

func (s *Space) addRoad(edge doc.Node) {
	ends, weight := []string(nil), 1.0
	if edge.IsList() {
		ends = edge.Texts()
	} else {
		ends, weight = []string{edge.Get("from").Name(), edge.Get("to").Name()}, edge.Get("weight").Number(1)
	}
	if len(ends) < 2 || weight < 0 {
		edge.Fail(`Write ["a", "b"] or {"from": "a", "to": "b", "weight": 2}.`, "an edge needs two ends and a weight that is not negative")
		return
	}
	for i := range 2 {
		from, to := s.junction(ends[i]), s.junction(ends[1-i])
		from.roads = append(from.roads, stop{to, weight})
		s.adjacency[from.location] = append(s.adjacency[from.location], to.location)
	}
}

func (s *Space) junction(location string) *junction {
	if s.junctions[location] == nil {
		s.junctions[location] = &junction{location: location}
	}
	return s.junctions[location]
}

// Neighbors returns the locations one hop from a location.
func (s *Space) Neighbors(location string) []string { return s.adjacency[location] }

// Leads reports whether one may go from a location straight to another. In a
// world with no adjacency at all, one may go anywhere.
func (s *Space) Leads(m *limits.Meter, from, to string) bool {
	next := s.adjacency[from]
	return len(s.adjacency) == 0 || m.Spend(len(next)) && slices.Contains(next, to)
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
			if found = append(found, Hop{next, found[i].Hops + 1, i}); next == goal {
				return found
			}
		}
	}
	return found
}

// AlongRoads visits the locations of a graph within reach of origin, nearest first.
func (s *Space) AlongRoads(m *limits.Meter, origin string, reach float64, visit func(location string, distance float64)) {
	const roadCost = 8
	start := s.junctions[origin]
	if start == nil {
		visit(origin, 0)
		return
	}
	settled := map[*junction]bool{}
	for open := append(make(frontier, 0, 16), stop{start, 0}); len(open) > 0; {
		here := open[0]
		open = open.pop()
		if settled[here.junction] || !m.Spend(roadCost*len(here.roads)) {
			continue
		}
		settled[here.junction] = true
		visit(here.location, here.distance)
		for _, road := range here.roads {
			if d := here.distance + road.distance; d <= reach && !settled[road.junction] {
				open = open.push(stop{road.junction, d})
			}
		}
	}
}

// A frontier is a binary heap, nearest first. container/heap would allocate for each stop.
type frontier []stop

func (f frontier) push(s stop) frontier {
	f = append(f, s)
	for i := len(f) - 1; f[i].distance < f[(i-1)/2].distance; i = (i - 1) / 2 {
		f[i], f[(i-1)/2] = f[(i-1)/2], f[i]
	}
	return f
}

func (f frontier) pop() frontier {
	f[0], f = f[len(f)-1], f[:len(f)-1]
	for i, child := 0, 1; child < len(f); i, child = child, 2*child+1 {
		if child+1 < len(f) && f[child+1].distance < f[child].distance {
			child++
		}
		if f[i].distance <= f[child].distance {
			break
		}
		f[i], f[child] = f[child], f[i]
	}
	return f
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
