package state

import (
	"github.com/cellward/cellward/cell/world/internal/space"
)

// Move puts an entity at a location, whether or not a way leads there.
func (s *State) Move(e *Entity, location string) {
	if e.gone {
		e.location = location
		return
	}
	s.Grow(len(location) - len(e.location))
	s.leave(e)
	e.location = location
	s.arrive(e)
}

func (s *State) cell(location string) (space.Cell, bool) {
	if s.Schema.Space.Kind != space.Grid {
		return space.Cell{}, false
	}
	return space.ParseCell(location)
}

func (s *State) arrive(e *Entity) {
	s.byPlace[e.location] = s.byPlace[e.location].with(s.Meter, e)
	if cell, ok := s.cell(e.location); ok {
		s.byCell[cell] = s.byCell[cell].with(s.Meter, e)
	}
}

func (s *State) leave(e *Entity) {
	vacate(s, s.byPlace, e.location, e)
	if cell, ok := s.cell(e.location); ok {
		vacate(s, s.byCell, cell, e)
	}
}

// vacate keeps only occupied places in an index, so that what a search costs
// depends on the state and not on its history.
func vacate[K comparable](s *State, index map[K]roster, place K, e *Entity) {
	if index[place] = index[place].without(s.Meter, e); len(index[place]) == 0 {
		delete(index, place)
	}
}

// Nearby is an entity and how far away it is.
type Nearby struct {
	Entity   *Entity
	Distance float64
}

// AppendNearby appends entities that are all at one distance.
func AppendNearby(found []Nearby, entities []*Entity, distance float64) []Nearby {
	for _, e := range entities {
		found = append(found, Nearby{e, distance})
	}
	return found
}

// Within appends the entities on a grid or graph that are within reach of origin,
// in no set order. Its cost follows the size of the neighbourhood, not of the world.
func (s *State) Within(found []Nearby, origin string, reach float64) []Nearby {
	if s.Schema.Space.Kind == space.Graph {
		s.Schema.Space.AlongRoads(s.Meter, origin, reach, func(location string, d float64) {
			found = AppendNearby(found, s.At(location), d)
		})
		return found
	}
	centre, ok := s.cell(origin)
	if !ok {
		return AppendNearby(found, s.At(origin), 0)
	}
	visit := func(cell space.Cell) {
		if d := centre.Distance(cell); d <= reach {
			found = AppendNearby(found, s.scan(s.byCell[cell]), d)
		}
	}
	side, occupied := 2*reach+1, float64(len(s.byCell))
	switch {
	case !s.Meter.Spend(int(min(side*side, occupied))):
	case side*side >= occupied:
		for cell := range s.byCell {
			visit(cell)
		}
	default:
		r := int64(reach)
		for y := centre.Y - r; y <= centre.Y+r; y++ {
			for x := centre.X - r; x <= centre.X+r; x++ {
				visit(space.Cell{X: x, Y: y})
			}
		}
	}
	return found
}
