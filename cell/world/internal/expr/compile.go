package expr

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cellward/cellward/cell/world/internal/doc"
	"github.com/cellward/cellward/cell/world/internal/state"
	"github.com/cellward/cellward/cell/world/internal/syntax"
	"github.com/cellward/cellward/cell/world/internal/value"
)

// term evaluates part of an expression, noting any fault in the scope.
type term func(*Scope) any

func constant(v any) term { return func(*Scope) any { return v } }

// An Expr is a compiled predicate, value or reference. The zero Expr is null.
type Expr struct {
	// NeedsChoice says that it reads $target or $params, which are not known
	// until an agent has chosen.
	NeedsChoice bool

	eval    term // nil for a literal
	literal any
	cost    int
}

// Literal returns the expression's value if it is known at load.
func (e Expr) Literal() (v any, ok bool) { return e.literal, e.eval == nil }

// Eval returns the expression's value, or the first thing that went wrong.
func (e Expr) Eval(s *Scope) (any, error) {
	if e.eval == nil {
		return e.literal, nil
	}
	s.fault = nil
	if !s.spend(e.cost) {
		return nil, s.fault
	}
	v := e.eval(s)
	if s.fault != nil {
		return nil, s.fault
	}
	return v, nil
}

// Holds reports whether the expression is true. Any fault makes it false.
func (e Expr) Holds(s *Scope) bool {
	v, _ := e.Eval(s)
	return truthy(v)
}

// compiler builds one Expr, reporting faults at a node of the template.
type compiler struct {
	at     doc.Node
	strict bool // the language is that of values, not of predicates
	leaves Leaves
	out    Expr
}

func (c *compiler) finish(eval term) Expr {
	c.out.eval = eval
	return c.out
}

// parse gives null in place of a text that it cannot read.
func (c *compiler) parse(read func(string) (*syntax.Node, error), src, hint string) *syntax.Node {
	n, err := read(src)
	if err != nil {
		c.at.Fail(hint, "cannot read %s: %v", doc.Quote(src), err)
		return &syntax.Node{Kind: syntax.Literal}
	}
	c.out.cost += len(src) / hashedPerUnit
	return n
}

func (c *compiler) source(read func(string) (*syntax.Node, error), src, hint string) term {
	return c.term(c.parse(read, src, hint))
}

const valueHint = "Values use + - * / % **, comparisons, in, and, or, not; they have no &&, ||, ! or ^."

// Value compiles the value of set, add, subtract or multiply.
func Value(n doc.Node) Expr {
	at, src, computed := valueSource(n)
	if !computed {
		return Expr{literal: n.Value()}
	}
	c := compiler{at: at, strict: true}
	return c.finish(c.source(syntax.Value, src, valueHint))
}

// valueSource finds the text of a value that is to be computed.
func valueSource(n doc.Node) (at doc.Node, src string, computed bool) {
	if n.Has("expr") {
		n.Only("expr")
		return n.Get("expr"), n.Get("expr").Prose(), true
	}
	src, _ = n.AsText()
	src = strings.TrimSpace(src)
	return n, src, strings.Contains(src, "$") && strings.ContainsAny(src[:1], "$(+-")
}

// Reference compiles text that is one $ reference or call. Anything else is
// taken literally.
func Reference(n doc.Node) Expr {
	if src, _ := n.AsText(); strings.HasPrefix(strings.TrimSpace(src), "$") {
		parsed, err := syntax.Reference(src)
		if err == nil {
			c := compiler{at: n, out: Expr{cost: len(src) / hashedPerUnit}}
			return c.finish(c.term(parsed))
		}
		n.Warn("Only set, add, subtract and multiply compute with operators.",
			"%s is not one reference, so it is taken as text", doc.Quote(src))
	}
	return Expr{literal: n.Value()}
}

func (c *compiler) terms(nodes []*syntax.Node, compile func(*syntax.Node) term) []term {
	terms := make([]term, len(nodes))
	for i, n := range nodes {
		terms[i] = compile(n)
	}
	return terms
}

func evalAll(s *Scope, terms []term) []any {
	values := make([]any, len(terms))
	for i, t := range terms {
		values[i] = t(s)
	}
	return values
}

func (c *compiler) term(n *syntax.Node) term {
	c.out.cost++
	switch n.Kind {
	case syntax.Literal:
		if n.Name != "" {
			c.at.Warn("Did you mean $"+n.Name+"?", "the dotted word %s is null", doc.Quote(n.Name))
		}
		return constant(n.Value)
	case syntax.List:
		items := c.terms(n.Args, c.term)
		return func(s *Scope) any { return evalAll(s, items) }
	case syntax.Root, syntax.Call, syntax.Unusable:
		find, missing := c.optional(n), fmt.Errorf("%s is missing", describe(n))
		return func(s *Scope) any {
			if v := find(s); v != nil {
				return v
			}
			return s.fail(missing)
		}
	}
	if c.strict {
		return strictOperator(n, c.terms(n.Args, c.term))
	}
	return looseOperator(n.Name, c.terms(n.Args, c.term))
}

// describe names a reference without its arguments.
func describe(n *syntax.Node) string {
	var name strings.Builder
	name.WriteString("$" + strings.TrimPrefix(n.Name, "$"))
	if n.Kind == syntax.Call {
		name.WriteString("(…)")
	}
	for _, key := range n.Path {
		name.WriteString("." + value.Text(key.Value))
	}
	return doc.Quote(name.String())
}

// optional is term, except that a reference to nothing gives null and no fault.
func (c *compiler) optional(n *syntax.Node) term {
	var start term
	switch n.Kind {
	case syntax.Root:
		c.out.NeedsChoice = c.out.NeedsChoice || n.Name == "target" || n.Name == "params"
		start = roots[n.Name]
		if start == nil {
			c.at.Doubt("reference", n.Name, slices.Sorted(maps.Keys(roots)))
			return constant(nil)
		}
	case syntax.Call:
		start = c.call(n)
	case syntax.Unusable:
		c.at.Warn("Move the operator outside the call.", "the argument %s has an operator, so it is always missing",
			doc.Quote(n.Name))
		return constant(nil)
	default:
		return c.term(n)
	}
	c.out.cost++
	path, names := c.terms(n.Path, c.term), make([]string, len(n.Path))
	for i, key := range n.Path {
		names[i], _ = key.Value.(string)
	}
	if n.Kind == syntax.Root && n.Name == "state" && len(names) > 2 && names[0] == "entities" && names[1] != "" {
		id := names[1] // the commonest path goes straight to its entity
		if name := names[2]; len(names) == 3 && name != "" && name != "properties" {
			return func(s *Scope) any {
				if e := s.State.Entity(id); e != nil {
					return e.Field(name)
				}
				return nil
			}
		}
		start, path, names = func(s *Scope) any { return orNull(s.State.Entity(id)) }, path[2:], names[2:]
	}
	if len(path) == 0 {
		return start
	}
	return func(s *Scope) any {
		v := start(s)
		for i, name := range names {
			if name != "" {
				v = field(v, name)
			} else {
				v = member(v, s.paidFor(path[i](s)))
			}
		}
		if view, ok := v.(*state.PropertyView); ok {
			v = view.Whole()
			s.weigh(v)
		}
		return v
	}
}

// literals returns the values of the nodes if all are literal, or else nil.
func literals(nodes []*syntax.Node) []any {
	values := make([]any, len(nodes))
	for i, n := range nodes {
		values[i] = n.Value
		if n.Kind != syntax.Literal {
			return nil
		}
	}
	return values
}

func (c *compiler) call(n *syntax.Node) term {
	fn, known := functions[n.Name]
	switch {

	case !known:
		c.at.Doubt("function", n.Name, Functions())
	case len(n.Args) < fn.required:
		c.at.Warn("Give it all its arguments.", "$%s needs %d arguments, so it is always missing", n.Name, fn.required)
		known = false
	}
	compile := c.term
	if n.Name == "first" {
		compile = c.optional
	}
	args, strict := c.terms(n.Args, compile), c.strict
	if known && strict && n.Name == "if" {
		return lazyIf(args)
	}
	c.out.cost += 4
	fixed := literals(n.Args)
	numbers := fixed != nil && allNumbers(fixed)
	return func(s *Scope) any {
		values := fixed
		if values == nil {
			values = evalAll(s, args)
		}
		for i := 0; !numbers && i < len(values); i++ {
			s.paidFor(values[i])
		}
		if !known || strict && s.fault != nil || s.State.Meter.Err() != nil {
			return nil
		}
		if strict && fn.numeric && !numbers && !allNumbers(values) {
			return s.fail(errNotNumber)
		}
		v := fn.call(s, values)
		if x, ok := v.(float64); ok && !value.Finite(x) {
			return s.fail(errNotFinite)
		}
		return v
	}
}

func allNumbers(values []any) bool {
	return !slices.ContainsFunc(values, func(v any) bool { _, ok := v.(float64); return !ok })
}
