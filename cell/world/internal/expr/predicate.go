package expr

import (
	"cmp"
	"errors"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/cellward/cellward/cell/world/internal/doc"
	"github.com/cellward/cellward/cell/world/internal/syntax"
	"github.com/cellward/cellward/cell/world/internal/value"
)

var (
	errNotNumber  = errors.New("a number is needed")
	errNotFinite  = errors.New("the result is not a finite number")
	errNotBoolean = errors.New("true or false is needed")
	errDivision   = errors.New("division by zero")
	errNoOrder    = errors.New("the values cannot be compared")
)

const predicateHint = "Check the operators and brackets; equality is ==, and a reference starts with $."

// Predicate compiles a test, written as text or as a tree. An absent one is false.
func Predicate(n doc.Node, leaves Leaves) Expr {
	c := compiler{leaves: leaves}
	return c.finish(c.predicate(n))
}

// Compare compiles the test that left stands in the relation op to right.
func Compare(left, op, right doc.Node) Expr {
	var c compiler
	return c.finish(c.comparison(left, op, right))
}

func (c *compiler) predicate(n doc.Node) term {
	c.out.cost++
	src, isText := n.AsText()
	switch {
	case n.IsObject():
		return c.tree(n)
	case n.IsList():
		n.Fail(`Join several with {"op": "and", "children": [...]}.`, "a predicate is text or an object, not a list")
	case isText && strings.TrimSpace(src) != "":
		c.at = n
		return c.source(syntax.Predicate, src, predicateHint)
	}
	return constant(n.Value())
}

func (c *compiler) tree(n doc.Node) term {
	op := n.Get("op", "operator")
	switch name := op.Keyword(""); name {
	case "":
		return constant(true)
	case "and", "&&", "or", "||":
		var children []term
		for child := range n.Get("children").Items() {
			children = append(children, c.predicate(child))
		}
		decisive := name == "or" || name == "||"
		return func(s *Scope) any {
			for _, child := range children {
				if truthy(child(s)) == decisive {
					return decisive
				}
			}
			return !decisive
		}
	case "not", "!":
		return looseOperator("not", []term{c.predicate(n.Get("child"))})
	case "defined":
		operand := c.operand(n.Get("value", "left"))
		return func(s *Scope) any {
			earlier := s.fault
			s.fault = nil
			defined := operand(s) != nil && s.fault == nil
			s.fault = earlier
			return defined
		}
	}
	if leaf := c.leaf(n, op.Keyword("")); leaf != nil {
		return leaf
	}
	return c.comparison(n.Get("left"), op, n.Get("right"))
}

var memberships = []string{"in", "not_in", "contains"}

func compares(op string) bool {
	_, ok := value.Comparisons[op]
	return ok || slices.Contains(memberships, op)
}

func (c *compiler) comparison(left, op, right doc.Node) term {
	name := op.Keyword("")
	if !compares(name) {
		op.Unknown("operator", name, append(slices.Sorted(maps.Keys(value.Comparisons)), memberships...))
	}
	return looseOperator(name, []term{c.operand(left), c.operand(right)})
}

// operand compiles one side of a tree's comparison. Text is an expression only
// if it has a $ in it.
func (c *compiler) operand(n doc.Node) term {
	c.out.cost++
	if n.IsList() {
		var items []term
		for item := range n.Items() {
			items = append(items, c.operand(item))
		}
		return func(s *Scope) any { return evalAll(s, items) }
	}
	if src, _ := n.AsText(); strings.Contains(src, "$") || n.IsObject() {
		return c.predicate(n)
	}
	return constant(n.Value())
}

var falseTexts = []string{"", "false", "no", "0", "off", "null", "none"}

func truthy(v any) bool {
	if b, ok := v.(bool); ok {
		return b
	}
	const longest = 64 // beyond any padded spelling of the false texts
	if s, ok := v.(string); ok && len(s) < longest {
		return !slices.Contains(falseTexts, strings.ToLower(strings.TrimSpace(s)))
	}
	return value.Truthy(v)
}

// arithmetic holds the operators that both languages share. A divisor is never 0.
var arithmetic = map[string]func(a, b float64) float64{
	"+":  func(a, b float64) float64 { return a + b },
	"-":  func(a, b float64) float64 { return a - b },
	"*":  func(a, b float64) float64 { return a * b },
	"/":  func(a, b float64) float64 { return a / b },
	"%":  value.Mod,
	"**": math.Pow,
}

func finite(s *Scope, x float64) any {
	if !value.Finite(x) {
		return s.fail(errNotFinite)
	}
	return value.Of(x)
}

// looseOperator applies an operator as predicates do: every operand is
// evaluated, and text that reads as a number counts as one.
func looseOperator(op string, operands []term) term {
	if len(operands) == 1 && op == "not" {
		return func(s *Scope) any { return !truthy(operands[0](s)) }
	}
	if len(operands) == 1 {
		operands = []term{constant(0.0), operands[0]}
	}
	left, right, apply := operands[0], operands[1], looseBinary(op)
	return func(s *Scope) any { return apply(s, left(s), right(s)) }
}

func looseBinary(op string) func(s *Scope, a, b any) any {
	if compute := arithmetic[op]; compute != nil {
		divides := op == "/" || op == "%"
		return func(s *Scope, a, b any) any {
			x, ok1 := value.Number(a)
			y, ok2 := value.Number(b)
			switch {
			case !ok1 || !ok2:
				return s.fail(errNotNumber)
			case divides && y == 0:
				return 0.0
			}
			return finite(s, compute(x, y))
		}
	}
	switch op {
	case "and":
		return func(_ *Scope, a, b any) any { return truthy(a) && truthy(b) }
	case "or":
		return func(_ *Scope, a, b any) any { return truthy(a) || truthy(b) }
	case "in", "not_in", "contains":
		return func(s *Scope, item, whole any) any {
			if op == "contains" {
				item, whole = whole, item
			}
			found, ok := contains(s, whole, item)
			return ok && found == (op != "not_in")
		}
	}
	comparison := value.Comparisons[op]
	return func(s *Scope, a, b any) any {
		if x, ok := value.Number(a); ok {
			if y, ok := value.Number(b); ok {
				return comparison.Accepts(cmp.Compare(x, y))
			}
		}
		return s.weigh(a) && comparison.Holds(a, b)
	}
}

func contains(s *Scope, whole, item any) (found, ok bool) {
	if !s.weigh(whole) {
		return false, false
	}
	return value.Contains(whole, item)
}
