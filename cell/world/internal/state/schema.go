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
	Secretive  bool // some property is hidden
}

// Hides reports whether a property is known only to the entity that has it.
func (t *Type) Hides(property string) bool {
	if !t.Secretive {
		return false
	}
	p := t.Properties[property]
	return p != nil && p.Hidden
}

// The kinds of Property.
const (
	Float  = "float"
	Int    = "int"
	String = "string"
	Bool   = "bool"
	Enum   = "enum"
	List   = "list"
)

// A Property is the declaration of one property of a Type.
type Property struct {
	Kind   string
	Bounds value.Bounds
	Hidden bool
}

// Numeric reports whether the property holds a number.
func (p *Property) Numeric() bool { return p.Kind == Float || p.Kind == Int }

// Fits reports whether v is of the property's kind.
func (p *Property) Fits(v any) bool {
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
