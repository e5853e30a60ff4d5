package state

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/cellward/cellward/cell/world/internal/limits"
	"github.com/cellward/cellward/cell/world/internal/value"
)

// An Image is a State as plain data, with no indexes. It is how a template holds
// its starting state and how a snapshot holds a later one.
type Image struct {
	Round       int               `json:"round"`
	Entities    []EntityView      `json:"entities"`
	Pools       map[string]Pool   `json:"resources"`
	Edges       []Edge            `json:"relations"`
	Factions    map[string]string `json:"factions"`
	Quantities  []float64         `json:"physics"`
	PhysicsTime float64           `json:"physics_time"`

	cards []*Card // of the Entities, unless the image has been through JSON
}

// An EntityView is all of one entity at one moment.
type EntityView struct {
	ID         string         `json:"id"`
	Name       string         `json:"name"`
	Type       string         `json:"entity_type"`
	Properties Properties     `json:"properties"`
	Location   value.Nullable `json:"location_id"`
	Alive      bool           `json:"alive"`
}

// View returns the entity as it is now, hidden properties included.
func (e *Entity) View() EntityView { return e.card.View(e.properties, e.alive) }

// View returns the card's entity with the given properties.
func (c *Card) View(properties Properties, alive bool) EntityView {
	return EntityView{c.ID.Text, c.Name.Text, c.Type.Name, properties, value.Nullable(c.Location), alive}
}

// EntityViews returns every entity as it is now, in declaration order.
func (s *State) EntityViews() []EntityView {
	all := make([]EntityView, len(s.entities))
	for i, e := range s.entities {
		all[i] = e.View()
	}
	return all
}

// Image returns a copy of the state.
func (s *State) Image() *Image {
	pools := make(map[string]Pool, len(s.pools))
	for name, pool := range s.pools {
		pools[name] = Pool{maps.Clone(pool.Holdings), pool.Unallocated}
	}
	factions := make(map[string]string, len(s.factions)) // never nil, which JSON would spell differently
	maps.Copy(factions, s.factions)
	cards := make([]*Card, len(s.entities))
	for i, e := range s.entities {
		cards[i] = e.card
	}
	return &Image{
		Round: s.Round, Entities: s.EntityViews(), Pools: pools, Edges: s.Edges(),
		Factions: factions, Quantities: slices.Clone(s.Quantities), PhysicsTime: s.PhysicsTime, cards: cards,
	}
}

// Restore builds the state that an image shows, leaving the image as it is.
func Restore(schema *Schema, meter *limits.Meter, mostBytes int, img *Image) (*State, error) {
	if len(img.Quantities) != len(schema.Quantities) {
		return nil, errors.New("the physics does not match the template's")
	}
	s := New(schema, meter, len(img.Entities))
	s.Round, s.Quantities, s.PhysicsTime = img.Round, slices.Clone(img.Quantities), img.PhysicsTime
	s.MostBytes = mostBytes
	for i := range img.Entities {
		card, err := img.card(schema, i)
		if err != nil {
			return nil, err
		}
		s.add(&Entity{card: card, alive: img.Entities[i].Alive, properties: img.Entities[i].Properties})
	}
	for name := range schema.Resources {
		pool := s.openPool(name)
		maps.Copy(pool.Holdings, img.Pools[name].Holdings)
		pool.Unallocated = img.Pools[name].Unallocated
	}
	for _, e := range img.Edges {
		s.putEdge(e)
	}
	for id, faction := range img.Factions {
		s.SetFaction(id, faction)
	}
	return s, meter.Err()
}

func (img *Image) card(schema *Schema, i int) (*Card, error) {
	if img.cards != nil {
		return img.cards[i], nil
	}
	p := &img.Entities[i]
	kind := schema.Types[p.Type]
	if kind == nil {
		return nil, fmt.Errorf("entity %q has the unknown type %q", p.ID, p.Type)
	}
	return schema.card(p.ID, p.Name, kind, string(p.Location)), nil
}
