package state

import (
	"maps"
	"slices"
)

// An Edge is the value of one relation from one entity to another.
type Edge struct {
	From  string  `json:"from"`
	To    string  `json:"to"`
	Type  string  `json:"type"`
	Value float64 `json:"value"`
}

type edgeKey struct{ from, to, kind string }

type rankedEdge struct {
	Edge
	rank int // order of creation
}

func (e *rankedEdge) size() int { return 200 + len(e.From) + len(e.To) + len(e.Type) }

// edges indexes the edges. Each list is in order of creation.
type edges struct {
	byKey              map[edgeKey]*rankedEdge
	outgoing, incoming map[string][]*rankedEdge
	nextRank           int
}

// Related returns the value of a relation: that of its edge, or else its default.
func (s *State) Related(r *Relation, from, to string) float64 {
	if e := s.edges.byKey[edgeKey{from, to, r.Name}]; e != nil {
		return e.Value
	}
	return r.Default
}

// Relate sets an edge within its bounds, both ways if the relation is symmetric.
func (s *State) Relate(r *Relation, from, to string, v float64) {
	v = r.Bounds.Clamp(v)
	s.putEdge(Edge{from, to, r.Name, v})
	if r.Symmetric {
		s.putEdge(Edge{to, from, r.Name, v})
	}
}

func (s *State) putEdge(edge Edge) {
	all, key := &s.edges, edgeKey{edge.From, edge.To, edge.Type}
	if e := all.byKey[key]; e != nil {
		e.Value = edge.Value
		return
	}
	if all.byKey == nil {
		all.byKey = map[edgeKey]*rankedEdge{}
		all.outgoing, all.incoming = map[string][]*rankedEdge{}, map[string][]*rankedEdge{}
	}
	e := &rankedEdge{edge, all.nextRank}
	all.nextRank++
	all.byKey[key] = e
	all.outgoing[e.From] = append(all.outgoing[e.From], e)
	all.incoming[e.To] = append(all.incoming[e.To], e)
	s.Grow(e.size())
}

func (s *State) dropEdges(id string) {
	all := &s.edges
	for _, edge := range s.EdgesOf(id) {
		key := edgeKey{edge.From, edge.To, edge.Type}
		e := all.byKey[key]
		delete(all.byKey, key)
		s.Grow(-e.size())
		lists, other := all.incoming, e.To
		if e.To == id {
			lists, other = all.outgoing, e.From
		}
		if s.Meter.Spend(len(lists[other]) / 16) {
			lists[other] = slices.DeleteFunc(lists[other], func(x *rankedEdge) bool { return x == e })
		}
	}
	delete(all.outgoing, id)
	delete(all.incoming, id)
}

// EdgesOf returns the edges that touch an entity: outgoing, then incoming.
func (s *State) EdgesOf(id string) []Edge {
	found := []Edge{}
	if len(s.edges.byKey) == 0 {
		return found
	}
	out, in := s.edges.outgoing[id], s.edges.incoming[id]
	if !s.Meter.Spend(4 * (len(out) + len(in))) {
		return found
	}
	for _, e := range out {
		found = append(found, e.Edge)
	}
	for _, e := range in {
		if e.From != id {
			found = append(found, e.Edge)
		}
	}
	return found
}

// Neighbors returns the sorted ids of the others that a relation joins to an
// entity, in either direction.
func (s *State) Neighbors(id, relation string) []string {
	var ids []string
	for _, e := range s.EdgesOf(id) {
		switch {
		case e.Type != relation || e.From == e.To:
		case e.From == id:
			ids = append(ids, e.To)
		default:
			ids = append(ids, e.From)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// Edges returns every edge in order of creation.
func (s *State) Edges() []Edge {
	ranked := slices.SortedFunc(maps.Values(s.edges.byKey), func(a, b *rankedEdge) int { return a.rank - b.rank })
	all := make([]Edge, len(ranked))
	for i, e := range ranked {
		all[i] = e.Edge
	}
	return all
}

// Joined reports whether there is an edge of a relation from one entity to another.
func (s *State) Joined(r *Relation, from, to string) bool {
	return s.edges.byKey[edgeKey{from, to, r.Name}] != nil
}
