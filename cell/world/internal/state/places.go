package state

import (
	"slices"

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
	here := s.byPlace[e.location]
	s.byPlace[e.location] = here.with(s.Meter, e)
	if cell, ok := s.cell(e.location); ok && len(here) == 0 {
		s.byCell[cell] = append(s.byCell[cell], e.location)
	}
}

func (s *State) leave(e *Entity) {
	if rest := s.byPlace[e.location].without(s.Meter, e); len(rest) > 0 {
		s.byPlace[e.location] = rest
		return
	}
	delete(s.byPlace, e.location)
	if cell, ok := s.cell(e.location); ok {
		s.byCell[cell] = slices.DeleteFunc(s.byCell[cell], func(l string) bool { return l == e.location })
		if len(s.byCell[cell]) == 0 {
			delete(s.byCell, cell)
		}
	}
}

// Within returns the places on a grid or graph within reach of origin, origin
// included, in no set order. On a grid it leaves out places with nobody in them.
// Its cost follows the size of the neighbourhood, not of the world.
func (s *State) Within(origin string, reach float64) []space.Place {
	if s.Schema.Space.Kind == space.Graph {
		return s.Schema.Space.AlongRoads(s.Meter, origin, reach)
	}
	centre, ok := s.cell(origin)
	if !ok {
		return []space.Place{{Location: origin}}
	}
	places := make([]space.Place, 0, 16)
	visit := func(cell space.Cell) {
		if d := centre.Distance(cell); d <= reach {
			for _, location := range s.byCell[cell] {
				places = append(places, space.Place{Location: location, Distance: d})
			}
		}
	}
	side := 2*reach + 1
	if !s.Meter.Spend(int(min(side*side, float64(len(s.byCell))))) {
		return nil
	}
	if side*side >= float64(len(s.byCell)) {
		for cell := range s.byCell {
			visit(cell)
		}
		return places
	}
	r := int64(reach)
	for y := centre.Y - r; y <= centre.Y+r; y++ {
		for x := centre.X - r; x <= centre.X+r; x++ {
			visit(space.Cell{X: x, Y: y})
		}
	}
	return places
}
