package state

import (
	"fmt"
	"iter"
	"maps"
	"slices"

	"github.com/cellward/cellward/cell/world/internal/event"
	"github.com/cellward/cellward/cell/world/internal/limits"
	"github.com/cellward/cellward/cell/world/internal/space"
	"github.com/cellward/cellward/cell/world/internal/value"
)

// State is one world at one moment. Queries that scan pay on its Meter and come
// back empty once that has stopped. It is not safe for concurrent use.
type State struct {
	Schema *Schema
	Meter  *limits.Meter
	Board  Board // the run's first; nil if it has none
	Run    any   // the engine, for the preconditions that a predicate uses

	Round       int
	Quantities  []float64 // physics variables and params, by Quantity.Slot
	PhysicsTime float64

	entities          rankedList
	byID              map[string]*Entity
	byType            []rankedList // by Type.Index
	byPlace           map[string]rankedList
	nowhere           rankedList
	onRoad            []rankedList         // of a graph, by Junction
	tiles             map[space.Cell]*tile // of a grid, by their first cell
	nextRank          int
	populationVersion int // changes whenever the set of living entities does

	pools    map[string]*Pool
	edges    edges
	factions map[string]string // faction id, by entity id

	bytes, MostBytes int
}

// A Board answers the functions that expressions have for boards, such as $piece_at.
type Board interface {
	Answer(s *State, function string, args []any) any
}

// New returns a state with nothing in it, and room for some entities.
// A map that few worlds need is made at its first write.
func New(schema *Schema, meter *limits.Meter, entities int) *State {
	return &State{
		Schema: schema, Meter: meter, byID: make(map[string]*Entity, entities),
		entities: make(rankedList, 0, entities), MostBytes: limits.StateBytes,
	}
}

// A rankedList is a list of entities in rank order.
type rankedList []*Entity

// shiftsPerUnit is how many places in a rankedList move for one unit of work.
const shiftsPerUnit = 256

func (r rankedList) with(m *limits.Meter, e *Entity) rankedList {
	if len(r) == 0 || r[len(r)-1].rank < e.rank {
		return append(r, e)
	}
	i, _ := slices.BinarySearchFunc(r, e, ByRank)
	m.Spend((len(r) - i) / shiftsPerUnit)
	return slices.Insert(r, i, e)
}

func (r rankedList) without(m *limits.Meter, e *Entity) rankedList {
	i, _ := slices.BinarySearchFunc(r, e, ByRank)
	m.Spend((len(r) - i) / shiftsPerUnit)
	return slices.Delete(r, i, i+1)
}

// Grow accounts for bytes gained or lost, and stops the run past the limit.
func (s *State) Grow(bytes int) {
	s.bytes += bytes
	if s.bytes > s.MostBytes {
		s.outgrown()
	}
}

func (s *State) outgrown() {
	s.Meter.Exceed("the state has grown past %.4g MiB", float64(s.MostBytes)/(1<<20))
}

func (s *State) scan(r rankedList) []*Entity {
	if !s.Meter.Spend(len(r)) {
		return nil
	}
	return r
}

// Entity returns the entity with an id, or nil.
func (s *State) Entity(id string) *Entity { return s.byID[id] }

// Entities returns every entity, dead ones included, in declaration order. Like
// OfType and At it returns the state's own list, which is good until an entity
// is added, removed or moved.
func (s *State) Entities() []*Entity { return s.scan(s.entities) }

// OfType returns the entities of a type, dead ones included.
func (s *State) OfType(name string) []*Entity { return s.scan(s.ofType(name)) }

func (s *State) ofType(name string) rankedList {
	if kind := s.Schema.Types[name]; kind != nil && kind.Index < len(s.byType) {
		return s.byType[kind.Index]
	}
	return nil
}

// At returns the entities at a location, or for "" those that are nowhere.
func (s *State) At(location string) []*Entity {
	if location == "" {
		return s.scan(s.nowhere)
	}
	return s.scan(s.byPlace[location])
}

// Living returns a new list of the living entities of a type.
func (s *State) Living(typeName string) []*Entity {
	return slices.DeleteFunc(slices.Clone(s.OfType(typeName)), func(e *Entity) bool { return !e.alive })
}

// Agents returns a new list of the living agents.
func (s *State) Agents() []*Entity {
	return slices.DeleteFunc(slices.Clone(s.Entities()), func(e *Entity) bool { return !e.alive || !e.Type().Agent })
}

// Everyone yields every entity in declaration order. It is for the host, so it
// pays nothing on the meter.
func (s *State) Everyone() iter.Seq[*Entity] { return slices.Values(s.entities) }

// SortedLiving returns the sorted ids of the living entities of a type. It is
// for agents, so it pays nothing on the meter.
func (s *State) SortedLiving(typeName string) []string {
	var ids []string
	for _, e := range s.ofType(typeName) {
		if e.alive {
			ids = append(ids, e.ID())
		}
	}
	slices.Sort(ids)
	return ids
}

// PopulationVersion returns a number that changes whenever an entity comes, dies or goes.
func (s *State) PopulationVersion() int { return s.populationVersion }

// Spawn adds an entity whose properties are its type's defaults overlaid with
// the given plain values. It takes the place of any entity with the same id.
func (s *State) Spawn(id, name string, kind *Type, location string, properties map[string]any) *Entity {
	e := &Entity{card: s.Schema.card(id, name, kind, location), alive: true, properties: kind.Defaults}
	if len(properties) > 0 {
		all := kind.Defaults.asMap()
		maps.Copy(all, properties)
		e.properties = NewProperties(all)
	}
	s.Meter.Spend(s.add(e) / limits.BytesPerUnit)
	return e
}

// Breed is Spawn during a run, where a property with no default starts at 0. It returns
// nil if the meter stops.
func (s *State) Breed(id, name string, kind *Type, location string, overrides map[string]any) *Entity {
	if !s.Meter.Spend(limits.EffectCost * (len(kind.Properties) + len(overrides))) {
		return nil
	}
	properties := make(map[string]any, len(kind.Properties))
	for key := range kind.Properties {
		if !kind.Defaults.Has(key) {
			properties[key] = 0.0
		}
	}
	maps.Copy(properties, overrides)
	return s.Spawn(id, name, kind, location, properties)
}

// add indexes e and returns its size.
func (s *State) add(e *Entity) int {
	if old := s.byID[e.ID()]; old != nil {
		s.remove(old)
		e.rank = old.rank
	} else {
		e.rank = s.nextRank
		s.nextRank++
	}
	s.byID[e.ID()] = e
	s.entities = s.entities.with(s.Meter, e)
	if missing := e.Type().Index + 1 - len(s.byType); missing > 0 {
		s.byType = append(s.byType, make([]rankedList, missing)...)
	}
	s.byType[e.Type().Index] = s.byType[e.Type().Index].with(s.Meter, e)
	s.arrive(e)
	s.populationVersion++
	size := e.size()
	s.Grow(size)
	return size
}

func (s *State) remove(e *Entity) {
	delete(s.byID, e.ID())
	s.entities = s.entities.without(s.Meter, e)
	s.byType[e.Type().Index] = s.byType[e.Type().Index].without(s.Meter, e)
	s.leave(e)
	s.populationVersion++
	s.Grow(-e.size())
	e.gone = true
}

// Despawn removes an entity with its edges and its seat in a faction. It
// reports false if the entity was gone already.
func (s *State) Despawn(e *Entity) bool {
	if e.gone {
		return false
	}
	s.remove(e)
	s.dropEdges(e.ID())
	delete(s.factions, e.ID())
	return true
}

// Kill clears an entity's alive flag.
func (s *State) Kill(e *Entity) {
	e.alive = false
	s.populationVersion++
}

// Plain is value.Plain, paid for whether or not v turns out to be within limits.
func (s *State) Plain(v any) (any, error) {
	if !s.Meter.Spend(value.Size(v) / (limits.BytesPerUnit / 2)) {
		return nil, s.Meter.Err()
	}
	return value.Plain(v)
}

// Set writes a property, with no regard to its declared kind or bounds.
func (s *State) Set(e *Entity, property string, v any) (event.Change, error) {
	v, err := s.Plain(v)
	if err != nil {
		return event.Change{}, fmt.Errorf("set %s: %w", property, err)
	}
	return event.Change{
		Entity: e.ID(), Field: property, Old: s.write(e, property, v), New: v, Hidden: e.Type().Hides(property),
	}, nil
}

// SetNumber is Set for a finite number, which cannot fail.
func (s *State) SetNumber(e *Entity, property string, x float64) { s.write(e, property, value.Of(x)) }

func (s *State) write(e *Entity, property string, v any) (old any) {
	before := e.properties.Len()
	e.properties, old = e.properties.with(property, v)
	if e.public.sorted != nil {
		e.public = Properties{}
	}
	size := value.Size(v)
	s.Meter.Spend(before / 4)
	if e.properties.Len() > before {
		size += len(property)
	} else {
		size -= value.Size(old)
	}
	if !e.gone {
		s.Grow(size)
	}
	return old
}

// Faction returns the id of an entity's faction, or "".
func (s *State) Faction(e *Entity) string {
	if len(s.factions) == 0 {
		return ""
	}
	return s.factions[e.ID()]
}

// SetFaction puts the entity with an id in a faction, and out of any other.
func (s *State) SetFaction(id, faction string) {
	if s.factions == nil {
		s.factions = map[string]string{}
	}
	s.factions[id] = faction
}

// Organization returns the id of the topmost ancestor of an entity's faction, or "". Where
// the parents form a loop, it is the faction itself.
func (s *State) Organization(e *Entity) string {
	top := s.Faction(e)
	for range len(s.Schema.Parents) + 1 {
		parent, ok := s.Schema.Parents[top]
		if !ok || !s.Meter.Spend(1) {
			return top
		}
		top = parent
	}
	return s.Faction(e)
}

// Allied reports whether two entities are in one faction.
func (s *State) Allied(a, b *Entity) bool {
	faction := s.Faction(a)
	return faction != "" && faction == s.Faction(b)
}
