package engine

import (
	"iter"
	"maps"
	"slices"

	"github.com/cellward/cellward/cell/world/internal/doc"
	"github.com/cellward/cellward/cell/world/internal/event"
	"github.com/cellward/cellward/cell/world/internal/expr"
	"github.com/cellward/cellward/cell/world/internal/limits"
	"github.com/cellward/cellward/cell/world/internal/state"
	"github.com/cellward/cellward/cell/world/internal/value"
)

// A Spec is a part of a template that is being loaded. Reading it as the wrong
// kind reports a fault at its path and gives a default, so a builder need not
// check for errors: if there are any, what it returns is never run.
type Spec struct {
	doc.Node
	c *compiler

	// What is known at load of the types of the actor, the action's target and
	// the effect's target. Any may be nil.
	actor, target, subject *state.Type

	action *action // that it is a part of, or nil
	within *effect // likewise
}

func (s Spec) at(n doc.Node) Spec {
	s.Node = n
	return s
}

// Get returns the member under key, or else under an alias.
func (s Spec) Get(key string, aliases ...string) Spec { return s.at(s.Node.Get(key, aliases...)) }

// Items yields the items of a list.
func (s Spec) Items() iter.Seq[Spec] {
	return func(yield func(Spec) bool) {
		for n := range s.Node.Items() {
			if !yield(s.at(n)) {
				return
			}
		}
	}
}

// Predicate compiles a test.
func (s Spec) Predicate() expr.Expr { return expr.Predicate(s.Node, s.leaf) }

// leaf lets a predicate's tree use any precondition.
func (s Spec) leaf(n doc.Node, op string) (holds func(*expr.Scope) bool, needsChoice bool) {
	build := s.c.registry.Preconditions.find(op)
	if build == nil {
		return nil, false
	}
	p := build(s.at(n))
	return func(scope *expr.Scope) bool {
		return p.Holds(&Context{Scope: *scope, engine: scope.State.Run.(*Engine)})
	}, p.NeedsChoice
}

// Formula compiles a value that may compute with operators.
func (s Spec) Formula() expr.Expr { return expr.Value(s.Node) }

// Reference compiles a literal or one $ reference.
func (s Spec) Reference() expr.Expr { return expr.Reference(s.Node) }

// Operand returns a function that gives an effect's value: v, scaled by the
// degree of success if the effect asks for that.
func (s Spec) Operand(v expr.Expr) func(*Context) (any, error) {
	scale := s.Scale()
	return func(c *Context) (any, error) {
		result, err := v.Eval(&c.Scope)
		return scale(c, result), err
	}
}

// Scale returns a function that applies an effect's scale_by_magnitude.
func (s Spec) Scale() func(c *Context, v any) any {
	scaled := s.Get("scale_by_magnitude").Bool(false)
	return func(c *Context, v any) any {
		if x, ok := v.(float64); ok && scaled && c.Result != nil {
			return x * c.Result.Degree
		}
		return v
	}
}

// declared reads the name of something that the template must declare.
func declared[T any](s Spec, kind string, all map[string]*T) *T {
	name := s.Text("")
	if all[name] == nil && name != "" {
		s.Unknown(kind, name, someKeys(s.c, kind, all))
	}
	return all[name]
}

// someKeys returns the sorted keys of all, for a hint, sorting them only once.
func someKeys[T any](c *compiler, kind string, all map[string]T) []string {
	if c.hints[kind] == nil {
		c.hints[kind] = slices.Sorted(maps.Keys(all))
	}
	return c.hints[kind]
}

// EntityType reads the name of a declared entity type. It is nil if absent.
func (s Spec) EntityType() *state.Type { return declared(s, "entity type", s.c.schema.Types) }

// KnownType is EntityType with a warning in place of the error.
func (s Spec) KnownType(name string) *state.Type {
	kind := s.c.schema.Types[name]
	if kind == nil {
		s.Doubt("entity type", name, someKeys(s.c, "entity type", s.c.schema.Types))
	}
	return kind
}

// KnownFaction warns unless the template declares a faction with the id.
func (s Spec) KnownFaction(id string) {
	if _, ok := s.c.schema.Factions[id]; !ok {
		s.Doubt("faction", id, someKeys(s.c, "faction", s.c.schema.Factions))
	}
}

// Resource reads the name of a declared resource, which is required.
func (s Spec) Resource() *state.Resource {
	s.Name()
	return declared(s, "resource", s.c.schema.Resources)
}

// Relation reads the name of a relation type, which is required. One that is not
// declared has no bounds, goes one way, and is 0 where there is no edge.
func (s Spec) Relation() *state.Relation {
	name := s.Name()
	if r := s.c.schema.Relations[name]; r != nil {
		return r
	}
	if name != "" {
		s.Doubt("relation type", name, someKeys(s.c, "relation type", s.c.schema.Relations))
	}
	return &state.Relation{Name: name, Bounds: value.Unbounded}
}

// Start returns the state that every run starts from. It must not be changed.
func (s Spec) Start() *state.State { return s.c.state }

// Choice reads one of a few words, of which the first is the default. Any other is an error.
func (s Spec) Choice(kind string, words ...string) string {
	word := s.Keyword(words[0])
	if !slices.Contains(words, word) {
		s.Unknown(kind, word, words)
	}
	return word
}

// TypeName reads the name of an entity type, and warns unless it is declared or absent.
func (s Spec) TypeName() string {
	name := s.Text("")
	if name != "" {
		s.KnownType(name)
	}
	return name
}

// EntityID reads an id, which is required, and warns unless some entity can have it.
func (s Spec) EntityID() string { return s.c.entityID(s) }

// ActionNames reads a list of actions, and warns of any that is not declared.
func (s Spec) ActionNames() []string { return actionNames(s) }

// Entries yields the members of an object in the order written.
func (s Spec) Entries() iter.Seq2[string, Spec] {
	return func(yield func(string, Spec) bool) {
		for key, n := range s.Members() {
			if !yield(key, s.at(n)) {
				return
			}
		}
	}
}

// Field reads the name of the property that an effect writes. If the target's
// type is known at load, it also returns the declaration or warns of its lack.
func (s Spec) Field() (string, *state.Property) {
	name := s.Name()
	if s.subject == nil || name == "" {
		return name, nil
	}
	declaration := s.subject.Properties[name]
	if declaration == nil {
		s.Doubt("field", name, someKeys(s.c, "field of "+s.subject.Name, s.subject.Properties))
	}
	return name, declaration
}

// PropertyOf reads the name of a property that is read from the entities of a type. It warns
// of one that the type does not declare, and that none of them starts with.
func (s Spec) PropertyOf(typeName, fallback string) string {
	name, kind := s.Text(fallback), s.c.schema.Types[typeName]
	if !s.Present() || name == "" || kind == nil || kind.Properties[name] != nil {
		return name
	}
	entities := s.c.state.OfType(typeName)
	has := func(e *state.Entity) bool { return e.Get(name) != nil }
	if s.Affords(len(entities)) && !slices.ContainsFunc(entities, has) {
		s.Doubt("property", name, someKeys(s.c, "field of "+kind.Name, kind.Properties))
	}
	return name
}

// Declaration returns a function that finds how an entity's type declares a
// property. For the type that the effect is known to target, it looks nothing up.
func Declaration(s Spec, property string) func(*state.Entity) *state.Property {
	kind := s.subject
	var known *state.Property
	if kind != nil {
		known = kind.Properties[property]
	}
	return func(e *state.Entity) *state.Property {
		if e.Type() == kind {
			return known
		}
		return e.Type().Properties[property]
	}
}

// Known returns a text as a name that the log can hold in a byte or two.
func Known(s Spec, text string) event.Name { return s.c.schema.Glossary.Add(text) }

// NewEntity reads the id of an entity that an effect creates, so that other
// effects may target it.
func (s Spec) NewEntity() string {
	id := s.Name()
	if _, ok := s.c.entities[id]; !ok {
		s.c.entities[id] = nil
	}
	return id
}

// Action reads the name of an action and returns its success effects, which are
// filled in by the time the load ends. It is nil if there is no such action.
func (s Spec) Action() *Effects {
	if a := s.knownAction(s.Name()); a != nil {
		return &a.onSuccess
	}
	return nil
}

func (s Spec) knownAction(name string) *action {
	a := s.c.t.actionsByName[name]
	if a == nil && name != "" {
		s.Doubt("action", name, someKeys(s.c, "action", s.c.t.actionsByName))
	}
	return a
}

// Comparison reads the name or symbol of a comparison.
func (s Spec) Comparison(fallback string) value.Comparison {
	name := s.Keyword(fallback)
	comparison, ok := value.Comparisons[name]
	if !ok {
		s.Unknown("operator", name, []string{"eq", "neq", "gt", "gte", "lt", "lte"})
	}
	return comparison
}

// Subject reads "actor", "target" or an entity's id, and returns a function that
// finds that entity or nil.
func (s Spec) Subject() func(*Context) *state.Entity { return subject(s.Text("")) }

func subject(name string) func(*Context) *state.Entity {
	switch name {
	case "", "actor":
		return func(c *Context) *state.Entity { return c.Actor }
	case "target":
		return func(c *Context) *state.Entity { return c.Target }
	}
	return func(c *Context) *state.Entity { return c.State.Entity(name) }
}

// Condition compiles an effect's guard: a predicate, or a test of one entity.
func (s Spec) Condition(defaultOperator string) func(*Context) bool {
	test := s
	if s.IsObject() {
		s.Ignore("subject", "field", "operator", "value", "check_type")
		test = s.Get("expr")
	}
	if !s.IsObject() || isPredicate(test) {
		holds := test.Predicate()
		return func(c *Context) bool { return holds.Holds(&c.Scope) }
	}
	var check func(c *Context, e *state.Entity, want any) bool
	switch kind := s.Get("check_type").Keyword("property"); kind {
	case "property":
		field, comparison := s.Get("field").Text(""), s.Get("operator").Comparison(defaultOperator)
		check = func(c *Context, e *state.Entity, want any) bool {
			if have := e.Get(field); have != nil {
				return c.Compare(have, comparison, want)
			}
			return c.Compare(0.0, comparison, want)
		}
	case "alive":
		check = func(_ *Context, e *state.Entity, want any) bool {
			return want == nil && e.Alive() || value.Equal(e.Alive(), want)
		}
	case "has_status":
		s.Get("check_type").Warn("Keep the status in a property.",
			"no operation here applies a status, so has_status is never true")
		check = func(*Context, *state.Entity, any) bool { return false }
	default:
		s.Get("check_type").Unknown("check type", kind, []string{"property", "alive", "has_status"})
	}
	subject, operand := s.Get("subject").Subject(), s.Get("value").Reference()
	return func(c *Context) bool {
		want, err := operand.Eval(&c.Scope)
		e := subject(c)
		return err == nil && e != nil && check(c, e, want)
	}
}

// isPredicate reports whether an expr key holds anything; empty text does not count.
func isPredicate(s Spec) bool {
	text, isText := s.AsText()
	return s.Present() && (!isText || text != "")
}

// Termination compiles a termination condition, with its guard.
func (s Spec) Termination() Termination {
	s.Ignore("name", "sub_conditions")
	s.c.fillLookups(s.Get("params"), "expr", "predicate")
	guard := s.Get("params").Get("expr", "predicate")
	s.Get("params").Get("entity_type").EntityType()
	check := s.c.registry.Terminations.build("check type", s.Get("check_type"), "expr", s)
	if !isPredicate(guard) || s.c.compared[guard.Path()] {
		return check
	}
	holds := guard.Predicate()
	return func(c *Context) *Ending {
		if !holds.Holds(&c.Scope) {
			return nil
		}
		return check(c)
	}
}

// Measure compiles a termination's params.expr as a quantity to compare, so that it is no guard.
func (s Spec) Measure() expr.Expr {
	s.c.compared[s.Path()] = true
	return s.Predicate()
}

// Affords pays for work at load that may grow faster than the template does. If it
// reports false, the template will not load.
func (s Spec) Affords(steps int) bool { return s.c.state.Meter.Spend(limits.EventCost * steps) }
