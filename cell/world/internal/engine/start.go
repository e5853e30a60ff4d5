package engine

import (
	"maps"
	"math"
	"slices"

	"github.com/cellward/cellward/cell/world/internal/doc"
	"github.com/cellward/cellward/cell/world/internal/physics"
	"github.com/cellward/cellward/cell/world/internal/state"
	"github.com/cellward/cellward/cell/world/internal/value"
)

// startingState reads the schema and everything that a run starts with.
func (c *compiler) startingState(root Spec) {
	for s := range root.Get("entity_types").Items() {
		c.entityType(s)
	}
	for s := range root.Get("entities").Items() {
		c.entity(s)
	}
	c.resources(root)
	c.relations(root)
	for s := range root.Get("factions").Items() {
		s.Ignore("properties")
		id := fresh(s.Get("id"), "faction", c.schema.Factions)
		c.schema.Factions[id] = s.Get("name").Text(id)
		if parent, ok := s.Get("parent").AsText(); ok {
			c.schema.Parents[id] = parent
		}
		for member := range s.Get("member_ids").Items() {
			c.state.SetFaction(c.entityID(member), id)
		}
	}
	c.t.Physics = physics.Compile(root.Get("physics").Node, c.state)
	c.t.Physics.Tick(c.state, 0)
}

// fresh reads a name that must not be among those taken.
func fresh[T any](s Spec, kind string, taken map[string]T) string {
	name := s.Name()
	if _, ok := taken[name]; ok && name != "" {
		s.Fail("Rename one of them.", "the %s %s is declared twice", kind, doc.Quote(name))
	}
	return name
}

// entityID reads an id that should be an entity's.
func (c *compiler) entityID(s Spec) string {
	id := s.Name()
	c.atEnd = append(c.atEnd, func() {
		if _, ok := c.entities[id]; !ok && id != "" {
			s.Doubt("entity", id, someKeys(c, "entity", c.entities))
		}
	})
	return id
}

// choice reads one of a few words. Any other gets a warning and is returned too.
func choice(s Spec, kind string, words ...string) string {
	word := s.Keyword(words[0])
	if !slices.Contains(words, word) {
		s.Doubt(kind, word, words)
	}
	return word
}

var propertyKinds = []string{state.Float, state.Int, state.String, state.Bool, state.Enum, state.List, state.JSON}

func (c *compiler) entityType(s Spec) {
	kind := &state.Type{
		Name:       fresh(s.Get("name"), "entity type", c.schema.Types),
		Agent:      choice(s.Get("role"), "role", "agent", "object", "location", "abstract") == "agent",
		Properties: map[string]*state.Property{},
		Index:      len(c.t.roles),
	}
	defaults := map[string]any{}
	for p := range s.Get("properties").Items() {

		name := fresh(p.Get("name"), "property", kind.Properties)
		property := &state.Property{
			Kind:   choice(p.Get("type"), "property type", propertyKinds...),
			Bounds: doc.Bounds(p.Get("min_value").Node, p.Get("max_value").Node, value.Unbounded),
			Hidden: p.Get("hidden").Bool(false),
		}
		if !slices.Contains(propertyKinds, property.Kind) {
			property.Kind, property.Guessed = state.Float, true
		}
		if choices := p.Get("enum_values"); choices.IsList() {
			property.Choices, _ = choices.Stored().([]any)
		}
		kind.Properties[name] = property
		kind.Secretive = kind.Secretive || property.Hidden
		if v := startingValue(p.Get("default").Node, name, property); v != nil {
			defaults[name] = v
		}
	}
	kind.Defaults = state.NewProperties(defaults)
	c.schema.Types[kind.Name] = kind
	c.t.roles = append(c.t.roles, role{})
}

func startingValue(n doc.Node, name string, property *state.Property) any {
	v := n.Stored()
	if v == nil || property == nil {
		return v
	}
	// Arithmetic and tests rely on numbers and booleans being what they are declared.
	report := n.Warn
	if !property.Guessed && (property.Numeric() || property.Kind == state.Bool) {
		report = n.Fail
	}
	if !property.Fits(v) {
		report("Write a value of that type, or change the property's type.",
			"%s is declared %s, and its initial value is not", doc.Quote(name), property.Kind)
	}
	CheckChoice(n, name, property, v)
	return v
}

// CheckChoice reports a literal that is not among a property's enum_values.
func CheckChoice(at doc.Node, name string, property *state.Property, v any) {
	if property.Allows(v) {
		return
	}
	report := at.Warn
	if property.Kind == state.Enum {
		report = at.Reject
	}
	report("Write one of them, or add this one to the list.",
		"the value is not among the enum_values of %s", doc.Quote(name))
}

// Properties reads the starting properties of an entity of a type.
func (s Spec) Properties(kind *state.Type) map[string]any {
	properties := map[string]any{}
	for name, n := range s.Members() {
		properties[name] = startingValue(n, name, kind.Properties[name])
	}
	return properties
}

func (c *compiler) entity(s Spec) {
	id := fresh(s.Get("id"), "entity", c.entities)
	s.Get("entity_type").Name()
	kind := s.Get("entity_type").EntityType()
	c.entities[id] = kind
	if kind == nil {
		kind = &state.Type{}
	}
	name, location := s.Get("name").Text(id), s.Get("location_id").Text("")
	properties, alive := s.Get("properties").Properties(kind), s.Get("alive").Bool(true)
	c.state.Meter.At = s.Path()
	if c.state.Meter.Err() != nil {
		return
	}
	c.schema.Glossary.Add(id)
	c.schema.Glossary.Add(name)
	if e := c.state.Spawn(id, name, kind, location, properties); !alive {
		c.state.Kill(e)
	}
}

func (c *compiler) resources(root Spec) {
	for s := range root.Get("resource_types").Items() {
		r := &state.Resource{
			Name:      fresh(s.Get("name"), "resource", c.schema.Resources),
			Conserved: s.Get("conservation").Bool(true),
			Discrete:  s.Get("discrete").Bool(true),
			Bounds:    doc.Bounds(s.Get("min_value").Node, s.Get("max_value").Node, value.Bounds{Max: math.Inf(1)}),
		}
		c.state.Supply(r, s.Get("initial_supply").Number(0))
	}
	for s := range root.Get("resource_holdings").Items() {
		id, amount := c.entityID(s.Get("entity_id", "entity")), s.Get("amount").Number(0)
		if r := s.Get("resource", "name").Resource(); r != nil {
			c.state.Endow(r, id, amount)
		}
	}
	for s := range root.Get("resource_unallocated").Items() {
		amount := s.Get("amount").Number(0)
		if r := s.Get("resource", "name").Resource(); r != nil {
			c.state.Pool(r.Name).Unallocated = amount
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.schema.Resources)) {
		if !value.Finite(c.state.Pool(name).Unallocated) {
			root.Get("resource_holdings").Fail("Use smaller amounts.", "the holdings of %s overflow", doc.Quote(name))
		}
	}
}

func (c *compiler) relations(root Spec) {
	for s := range root.Get("relation_types").Items() {
		r := &state.Relation{
			Name:      fresh(s.Get("name"), "relation type", c.schema.Relations),
			Symmetric: s.Get("symmetric").Bool(false),
			Default:   s.Get("default_value").Number(0),
			Bounds:    doc.Bounds(s.Get("min_value").Node, s.Get("max_value").Node, value.Bounds{Min: -1, Max: 1}),
		}
		c.schema.Relations[r.Name] = r
	}
	for s := range root.Get("initial_relations").Items() {
		from, to := c.entityID(s.Get("from", "from_entity")), c.entityID(s.Get("to", "to_entity"))
		v := s.Get("value").Number(0)
		if r := s.Get("type", "relation").Relation(); r != nil {
			c.state.Relate(r, from, to, v)
		}
	}
}
