package state

import (
	"github.com/cellward/cellward/cell/world/internal/space"
)

// Move puts an entity at a location, whether or not a way leads there.
func (s *State) Move(e *Entity, location string) {
	moved := *e.card
	moved.Location, moved.junction = location, s.Schema.Space.Junction(location)
	if e.gone {
		e.card = &moved
		return
	}
	s.Grow(len(location) - len(e.Location()))
	s.leave(e)
	e.card = &moved
	s.arrive(e)
}

func (s *State) cell(location string) (space.Cell, bool) {
	if s.Schema.Space.Kind != space.Grid {
		return space.Cell{}, false
	}
	return space.ParseCell(location)
}

// tileSide is the width of a tile. It must be a power of two.
const tileSide = 4

// A tile is a square of a grid's cells, so that a neighbourhood takes a few
// look-ups and not one for each cell.
type tile struct {
	cells     [tileSide][tileSide]rankedList
	occupants int
}

// tileOf returns the first cell of the tile that holds a cell.
func tileOf(c space.Cell) space.Cell {
	return space.Cell{X: c.X &^ (tileSide - 1), Y: c.Y &^ (tileSide - 1)}
}

func (t *tile) at(c space.Cell) *rankedList { return &t.cells[c.Y&(tileSide-1)][c.X&(tileSide-1)] }

func (s *State) arrive(e *Entity) {
	if e.Location() == "" {
		s.nowhere = s.nowhere.with(s.Meter, e)
		return
	}
	if s.byPlace == nil {
		s.byPlace, s.tiles = map[string]rankedList{}, map[space.Cell]*tile{}
		s.onRoad = make([]rankedList, s.Schema.Space.Junctions())
	}
	s.byPlace[e.Location()] = s.byPlace[e.Location()].with(s.Meter, e)
	s.mirror(e.card)
	if cell, ok := s.cell(e.Location()); ok {
		t := s.tiles[tileOf(cell)]
		if t == nil {
			t = new(tile)
			s.tiles[tileOf(cell)] = t
		}
		*t.at(cell) = t.at(cell).with(s.Meter, e)
		t.occupants++
	}
}

// leave keeps only occupied places in the indexes, so that what a search costs
// depends on the state and not on its history.
func (s *State) leave(e *Entity) {
	if e.Location() == "" {
		s.nowhere = s.nowhere.without(s.Meter, e)
		return
	}
	s.byPlace[e.Location()] = s.byPlace[e.Location()].without(s.Meter, e)
	if len(s.byPlace[e.Location()]) == 0 {
		delete(s.byPlace, e.Location())
	}
	s.mirror(e.card)
	if cell, ok := s.cell(e.Location()); ok {
		t := s.tiles[tileOf(cell)]
		*t.at(cell) = t.at(cell).without(s.Meter, e)
		t.occupants--
		if t.occupants == 0 {
			delete(s.tiles, tileOf(cell))
		}
	}
}

// mirror makes the rankedList of a card's place the rankedList of its junction too.
func (s *State) mirror(c *Card) {
	if c.junction != space.OffRoad {
		s.onRoad[c.junction] = s.byPlace[c.Location]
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

// Within appends the entities on a grid or graph that are within reach of from,
// in no set order. Its cost follows the size of the neighbourhood, not of the world.
func (s *State) Within(found []Nearby, from *Entity, reach float64) []Nearby {
	if origin := from.card.junction; origin != space.OffRoad {
		s.Schema.Space.AlongRoads(s.Meter, origin, reach, func(j space.Junction, d float64) {
			found = AppendNearby(found, s.scan(s.onRoad[j]), d)
		})
		return found
	}
	centre, ok := s.cell(from.Location())
	if !ok {
		return AppendNearby(found, s.At(from.Location()), 0)
	}
	r := int64(min(reach, 1<<34)) // as far as two cells can be apart
	low, high := space.Cell{X: centre.X - r, Y: centre.Y - r}, space.Cell{X: centre.X + r, Y: centre.Y + r}
	visit := func(corner space.Cell, t *tile) {
		for y := max(low.Y, corner.Y); t != nil && y <= min(high.Y, corner.Y+tileSide-1); y++ {
			for x := max(low.X, corner.X); x <= min(high.X, corner.X+tileSide-1); x++ {
				cell := space.Cell{X: x, Y: y}
				if d := centre.Distance(cell); d <= reach {
					found = AppendNearby(found, s.scan(*t.at(cell)), d)
				}
			}
		}
	}
	across, occupied := float64(2*r/tileSide+2), float64(len(s.tiles))
	switch {
	case !s.Meter.Spend(tileSide * tileSide * int(min(across*across, occupied))):
	case across*across >= occupied:
		for corner, t := range s.tiles {
			visit(corner, t)
		}
	default:
		for y := tileOf(low).Y; y <= high.Y; y += tileSide {
			for x := tileOf(low).X; x <= high.X; x += tileSide {
				visit(space.Cell{X: x, Y: y}, s.tiles[space.Cell{X: x, Y: y}])
			}
		}
	}
	return found
}
