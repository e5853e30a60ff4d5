package engine

import "slices"

// A slab cuts short lists from longer blocks, since allocating each by itself
// would be a large part of the cost of a turn.
type slab[T any] struct {
	block []T
	used  int
}

// take returns a list of n zero items, which is never nil.
func (s *slab[T]) take(n int) []T {
	const shortest, longest = 4, 64 // an agent that keeps one perception pins no more than the longest
	if s.block == nil || s.used+n > len(s.block) {
		block := slices.Grow([]T(nil), max(n, shortest, min(len(s.block)*3/2, longest))) // with what the allocator rounds up
		s.block, s.used = block[:cap(block)], 0
	}
	s.used += n
	return s.block[s.used-n : s.used : s.used]
}

// slabs is the memory that turns are made of.
type slabs struct {
	perceptions slab[Perception]
	sightings   slab[heldSighting]
	names       slab[string]
}
