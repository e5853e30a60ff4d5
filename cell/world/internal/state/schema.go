// Package state holds what a world consists of at one moment: its entities and
// their places, resources, relations, factions and physical quantities.
package state

import (
	"github.com/cellward/cellward/cell/world/internal/event"
	"github.com/cellward/cellward/cell/world/internal/space"
	"github.com/cellward/cellward/cell/world/internal/value"
)

// A Schema is the part of a world that no run changes. Runs share it.
type Schema struct {
	Types      map[string]*Type
	Resources  map[string]*Resource
	Relations  map[string]*Relation
	Factions   map[string]string // names, by id
	Parents    map[string]string // of the factions that have one
	Quantities map[string]*Quantity
	Tables     map[string]any
	Space      *space.Space
	Glossary   event.Glossary
}

// A Type is a kind of entity.
type Type struct {
	Name       string
	Index      int // its place among the declared types
	Agent      bool
	Properties map[string]*Property
	Defaults   Properties
	Secretive  bool      // some property is hidden
	Secrets    []*Secret // hidden properties that some observers are shown

	concealed map[string]*Secret // the same, by property
}

// Knows reports whether an observer may see one of an owner's properties.
// Nobody, nil, sees only what is not hidden.
func (s *State) Knows(observer, owner *Entity, property string) bool {
	if !owner.Type().Hides(property) {
		return true
	}
	if secret := owner.Type().concealed[property]; secret != nil && observer != nil {
		return s.Meter.Spend(secret.Cost) && secret.Sees(s, observer, owner)
	}
	return observer == owner
}

// A Secret is a property that only some observers see.
type Secret struct {
	Property string
	Declared bool // so that observers are shown the mask even where it has no value
	Mask     any  // what the others see
	Sees     func(s *State, observer, owner *Entity) bool
	Cost     int // of calling Sees
}

// Conceal hides a property from all but some observers. Where several secrets name
// one property, an observer must pass them all. It is for building the schema.
func (t *Type) Conceal(secret *Secret) {
	if p := t.Properties[secret.Property]; p != nil {
		p.Hidden, secret.Declared = true, true
	}
	if t.concealed == nil {
		t.concealed = map[string]*Secret{}
	}
	t.Secretive = true
	earlier := t.concealed[secret.Property]
	if earlier == nil {
		t.concealed[secret.Property], t.Secrets = secret, append(t.Secrets, secret)
		return
	}
	first := earlier.Sees
	earlier.Mask, earlier.Cost = secret.Mask, earlier.Cost+secret.Cost
	earlier.Sees = func(s *State, observer, owner *Entity) bool {
		return first(s, observer, owner) && secret.Sees(s, observer, owner)
	}
}

// Hides reports whether a property is kept out of events, and from other entities.
func (t *Type) Hides(property string) bool {
	if !t.Secretive {
		return false
	}
	if p := t.Properties[property]; p != nil {
		return p.Hidden
	}
	return t.concealed[property] != nil
}

// The kinds of Property.
const (
	Float  = "float"
	Int    = "int"
	String = "string"
	Bool   = "bool"
	Enum   = "enum"
	List   = "list"
	JSON   = "json" // any value
)

// A Property is the declaration of one property of a Type.
type Property struct {
	Kind    string
	Bounds  value.Bounds
	Hidden  bool
	Choices []any // nil if any value will do
	Guessed bool  // the template gave a kind that is not known, so it counts as a Float
}

// Numeric reports whether the property holds a number.
func (p *Property) Numeric() bool { return p.Kind == Float || p.Kind == Int }

// Allows reports whether v is among the property's choices, if it has any.
func (p *Property) Allows(v any) bool {
	found, _ := value.Contains(p.Choices, v)
	return found || len(p.Choices) == 0
}

// Fits reports whether v is of the property's kind.
func (p *Property) Fits(v any) bool {
	if p.Kind == JSON {
		return true
	}
	switch v := v.(type) {
	case float64:
		return p.Kind == Float || p.Kind == Enum || p.Kind == Int && value.Whole(v)
	case string:
		return p.Kind == String || p.Kind == Enum
	case bool:
		return p.Kind == Bool || p.Kind == Enum
	case []any:
		return p.Kind == List
	}
	return false
}

// A Resource is a kind of thing that entities hold amounts of.
type Resource struct {
	Name      string
	Conserved bool
	Discrete  bool
	Bounds    value.Bounds // on each holding
}

// A Relation is a kind of edge between entities.
type Relation struct {
	Name      string
	Symmetric bool
	Default   float64
	Bounds    value.Bounds
}

// A Quantity is a variable or a param of the physics.
type Quantity struct {
	Slot     int // its index in State.Quantities
	Variable bool
	Bounds   value.Bounds
}
