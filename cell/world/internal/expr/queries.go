package expr

import (
	"math"
	"slices"

	"github.com/cellward/cellward/cell/world/internal/state"
	"github.com/cellward/cellward/cell/world/internal/value"
)

// The functions that ask about entities, relations and adjacency.

func ids(entities []*state.Entity) []any { return value.List(state.IDs(entities)) }

func has(e *state.Entity, field string) bool {
	if field == "alive" {
		return e.Alive()
	}
	return value.Truthy(e.Get(field))
}

func count(s *Scope, args []any) any {
	entities := s.State.OfType(value.Text(args[0]))
	if len(args) == 1 {
		return float64(len(entities))
	}
	n, field := 0.0, value.Text(args[1])
	for _, e := range entities {
		if has(e, field) {
			n++
		}
	}
	return n
}

func findFirst(s *Scope, args []any) any {
	field := value.Text(args[1])
	for _, e := range s.State.OfType(value.Text(args[0])) {
		if has(e, field) {
			return e.ID()
		}
	}
	return nil
}

// fold combines one property over all the entities of a type.
func fold(ifNone any, combine func(a, b float64) float64) func(*Scope, []any) any {
	return func(s *Scope, args []any) any {
		entities, property := s.State.OfType(value.Text(args[0])), value.Text(args[1])
		if len(entities) == 0 {
			return ifNone
		}
		result := entities[0].Number(property)
		for _, e := range entities[1:] {
			result = combine(result, e.Number(property))
		}
		return result
	}
}

func neighbors(s *Scope, args []any) []string {
	return s.State.Neighbors(value.Text(args[0]), value.Text(args[1]))
}

func neighborCount(s *Scope, args []any) any {
	found := neighbors(s, args)
	if len(args) > 2 {
		found = slices.DeleteFunc(found, func(id string) bool {
			e := s.State.Entity(id)
			return e == nil || !value.Truthy(e.Get(value.Text(args[2])))
		})
	}
	return float64(len(found))
}

func neighborSum(s *Scope, args []any) any {
	total := 0.0
	for _, id := range neighbors(s, args) {
		if e := s.State.Entity(id); e != nil {
			total += e.Number(value.Text(args[2]))
		}
	}
	return total
}

func occupants(s *Scope, location string) []*state.Entity {
	if location == "" || !s.spend(1) {
		return nil
	}
	return s.State.At(location)
}

func adjacentEntities(s *Scope, args []any) any {
	var found []*state.Entity
	for _, next := range s.State.Schema.Space.Neighbors(value.Text(args[0])) {
		found = append(found, occupants(s, next)...)
		if s.State.Meter.Err() != nil {
			return nil
		}
	}
	return ids(found)
}

func withinRange(s *Scope, args []any) any {
	hops, ok := integer(args[1])
	if !ok {
		return nil
	}
	var found []*state.Entity
	for _, hop := range s.State.Schema.Space.Explore(s.State.Meter, value.Text(args[0]),
		"", int(min(hops, math.MaxInt32))) {
		found = append(found, occupants(s, hop.Location)...)
	}
	slices.SortFunc(found, state.ByRank)
	return ids(found)
}

// route returns a shortest path between two locations, both included, or an
// empty list if there is none.
func route(s *Scope, args []any) []any {
	goal := value.Text(args[1])
	hops := s.State.Schema.Space.Explore(s.State.Meter, value.Text(args[0]), goal, math.MaxInt)
	path := []any{}
	if last := len(hops) - 1; hops[last].Location == goal {
		for i := last; i >= 0; i = hops[i].From {
			path = append(path, hops[i].Location)
		}
	}
	slices.Reverse(path)
	return path
}

func connectedComponent(s *Scope, args []any) any {
	var found []any
	for _, hop := range s.State.Schema.Space.Explore(s.State.Meter, value.Text(args[0]), "", math.MaxInt) {
		found = append(found, hop.Location)
	}
	return found
}
