package space

import (
	"github.com/cellward/cellward/cell/world/internal/doc"
	"github.com/cellward/cellward/cell/world/internal/limits"
)

// A Junction is the number of a location that has a road. Searches go by number,
// since in a large graph each look-up by name misses the processor's cache.
type Junction int

// OffRoad is the Junction of every location that has no road.
const OffRoad Junction = 0

// A stop is a junction and how far away it is.
type stop struct {
	junction Junction
	distance float64
}

func (s *Space) addRoad(edge doc.Node) {
	ends, weight := []string(nil), 1.0
	if edge.IsList() {
		ends = edge.Texts()
	} else {
		ends, weight = []string{edge.Get("from").Name(), edge.Get("to").Name()}, edge.Get("weight").Number(1)
	}
	if len(ends) < 2 || weight < 0 {
		edge.Fail(`Write ["a", "b"] or {"from": "a", "to": "b", "weight": 2}.`,
			"an edge needs two ends and a weight that is not negative")
		return
	}
	for i := range 2 {
		from, to := s.addJunction(ends[i]), s.addJunction(ends[1-i])
		s.roads[from] = append(s.roads[from], stop{to, weight})
		s.adjacency[ends[i]] = append(s.adjacency[ends[i]], ends[1-i])
	}
}

func (s *Space) addJunction(location string) Junction {
	if s.junctions[location] == OffRoad {
		s.junctions[location] = Junction(len(s.roads))
		s.roads = append(s.roads, nil)
	}
	return s.junctions[location]
}

// Junction returns the number of a location.
func (s *Space) Junction(location string) Junction { return s.junctions[location] }

// Junctions returns a number above that of every Junction.
func (s *Space) Junctions() int { return len(s.roads) }

// AlongRoads visits the junctions within reach of origin, nearest first.
func (s *Space) AlongRoads(m *limits.Meter, origin Junction, reach float64, visit func(j Junction, distance float64)) {
	const roadCost = 8
	settled := map[Junction]bool{}
	for open := append(make(frontier, 0, 16), stop{origin, 0}); len(open) > 0; {
		here := open[0]
		open = open.pop()
		roads := s.roads[here.junction]
		if settled[here.junction] || !m.Spend(roadCost*len(roads)) {
			continue
		}
		settled[here.junction] = true
		visit(here.junction, here.distance)
		for _, road := range roads {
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
