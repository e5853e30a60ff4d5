package state

import (
	"maps"
	"math"
	"slices"

	"github.com/cellward/cellward/cell/world/internal/value"
)

// A Pool is who holds how much of one resource.
type Pool struct {
	Holdings    map[string]float64 `json:"holdings"` // by entity id
	Unallocated float64            `json:"unallocated"`
}

// Pool returns the pool of a resource, or nil if none is declared.
func (s *State) Pool(resource string) *Pool { return s.pools[resource] }

// Field returns the holding of the entity with an id.
func (p *Pool) Field(id string) any { return p.Holdings[id] }

// Total returns all that there is of the resource.
func (p *Pool) Total() float64 {
	total := 0.0
	for _, id := range slices.Sorted(maps.Keys(p.Holdings)) { // a fixed order, since sums round
		total += p.Holdings[id]
	}
	return total + p.Unallocated
}

func (r *Resource) portion(amount float64) float64 {
	if r.Discrete {
		return math.Trunc(amount) + 0
	}
	return amount
}

// Supply declares a resource, all of it unallocated. It is for building the
// starting state, before the schema is shared.
func (s *State) Supply(r *Resource, amount float64) {
	s.Schema.Resources[r.Name] = r
	s.openPool(r.Name).Unallocated = amount
}

func (s *State) openPool(resource string) *Pool {
	if s.pools == nil {
		s.pools = map[string]*Pool{}
	}
	s.pools[resource] = &Pool{Holdings: map[string]float64{}}
	return s.pools[resource]
}

// Endow sets a holding. A conserved resource comes out of the
// unallocated supply, even if that goes negative.
func (s *State) Endow(r *Resource, id string, amount float64) {
	pool := s.pools[r.Name]
	amount = r.portion(r.Bounds.Clamp(amount))
	if r.Conserved {
		pool.Unallocated -= amount - pool.Holdings[id]
	}
	pool.Holdings[id] = amount
}

// Transfer moves an amount between two entities, or to the unallocated supply if
// to is nil. It returns how much moved: 0 if the transfer is refused.
func (s *State) Transfer(r *Resource, from, to *Entity, amount float64) float64 {
	pool := s.pools[r.Name]
	amount = r.portion(amount)
	left := pool.Holdings[from.ID()] - amount
	switch {
	case amount <= 0 || from.ID() == ID(to):
		return 0
	case to == nil:
		if left < 0 || !value.Finite(pool.Unallocated+amount) {
			return 0
		}
		pool.Unallocated += amount
	default:
		gained := pool.Holdings[to.ID()] + amount
		if left < r.Bounds.Min || gained > r.Bounds.Max || !value.Finite(gained) {
			return 0
		}
		pool.Holdings[to.ID()] = gained
	}
	pool.Holdings[from.ID()] = left
	return amount
}
