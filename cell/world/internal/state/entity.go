package state

import (
	"maps"

	"github.com/cellward/cellward/cell/world/internal/event"
	"github.com/cellward/cellward/cell/world/internal/space"
	"github.com/cellward/cellward/cell/world/internal/value"
)

// An Entity is one thing in a world. It changes only through its State.
type Entity struct {
	card       *Card
	properties Properties
	public     Properties // those that are not hidden, once they have been asked for
	rank       int        // its place in declaration order
	alive      bool
	gone       bool // despawned or overwritten; an effect may still hold it
}

// A Card is who an entity is and where. Like Properties it never changes, so
// perceptions and runs share it. A move gives the entity a new one.
type Card struct {
	Type     *Type
	Location string
	ID, Name event.Name

	junction space.Junction // of the Location
}

func (s *Schema) card(id, name string, kind *Type, location string) *Card {
	return &Card{kind, location, s.Glossary.Name(id), s.Glossary.Name(name), s.Space.Junction(location)}
}

// CardOf returns an entity's card, which must not be modified.
func CardOf(e *Entity) *Card { return e.card }

// ID returns the entity's id.
func (e *Entity) ID() string { return e.card.ID.Text }

// Name returns the entity's display name.
func (e *Entity) Name() string { return e.card.Name.Text }

// Type returns the entity's type.
func (e *Entity) Type() *Type { return e.card.Type }

// Alive reports whether the entity has not been killed.
func (e *Entity) Alive() bool { return e.alive }

// Gone reports whether the entity has been despawned or overwritten.
func (e *Entity) Gone() bool { return e.gone }

// Location returns where the entity is, or "" if it is nowhere.
func (e *Entity) Location() string { return e.card.Location }

// Properties returns all the entity's properties, hidden ones included.
func (e *Entity) Properties() Properties { return e.properties }

// Public returns the entity's properties that are not hidden.
func (e *Entity) Public() Properties {
	kind := e.Type()
	if !kind.Secretive {
		return e.properties
	}
	if e.public.sorted == nil {
		e.public = e.properties.Only(func(name string) bool { return !kind.Hides(name) })
	}
	return e.public
}

// Get returns a property, or nil. A list or map must not be modified.
func (e *Entity) Get(property string) any { return e.properties.shared(property) }

// GetOrZero is Get with 0 in place of nil.
func (e *Entity) GetOrZero(property string) any {
	if v := e.Get(property); v != nil {
		return v
	}
	return 0.0
}

// Number returns a property as a number, or 0 if it is not one.
func (e *Entity) Number(property string) float64 { return e.properties.Number(property) }

// Field returns what an expression finds at entity.name: a property that is
// not null, or else one of the entity's own attributes.
func (e *Entity) Field(name string) any {
	if v := e.Get(name); v != nil {
		return v
	}
	switch name {
	case "id":
		return e.ID()
	case "name":
		return e.Name()
	case "entity_type":
		return e.Type().Name
	case "alive":
		return e.alive
	case "location_id":
		return value.OrNull(e.Location())
	case "properties":
		return (*PropertyView)(e)
	}
	return nil
}

// A PropertyView is entity.properties, for paths that go on to name one.
type PropertyView Entity

// Field implements value.Object.
func (v *PropertyView) Field(name string) any { return v.properties.shared(name) }

// Whole returns the view as a map, for paths that end at it.
func (v *PropertyView) Whole() map[string]any { return v.properties.asMap() }

func (e *Entity) size() int {
	const overhead = 160
	return overhead + len(e.ID()) + len(e.Name()) + len(e.Location()) + e.properties.size()
}

// ByRank orders entities as they were declared or spawned.
func ByRank(a, b *Entity) int { return a.rank - b.rank }

// IDs returns the ids of entities.
func IDs(entities []*Entity) []string {
	ids := make([]string, len(entities))
	for i, e := range entities {
		ids[i] = e.ID()
	}
	return ids
}

// ID returns an entity's id, or "" if there is no entity.
func ID(e *Entity) string {
	if e == nil {
		return ""
	}
	return e.ID()
}

// TokensProperty is where an entity keeps its tokens, as counts by kind.
const TokensProperty = "_tokens"

// Tokens returns a copy of an entity's tokens, which is never nil.
func (s *State) Tokens(e *Entity) map[string]any {
	held, _ := e.Get(TokensProperty).(map[string]any)
	tokens := make(map[string]any, len(held)+1)
	if s.Meter.Spend(2 * len(held)) {
		maps.Copy(tokens, held)
	}
	return tokens
}
