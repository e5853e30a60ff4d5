package expr

import (
	"errors"
	"math"
	"slices"

	"github.com/cellward/cellward/cell/world/internal/doc"
	"github.com/cellward/cellward/cell/world/internal/exact"
	"github.com/cellward/cellward/cell/world/internal/limits"
	"github.com/cellward/cellward/cell/world/internal/syntax"
	"github.com/cellward/cellward/cell/world/internal/value"
)

// An Exact is a value whose arithmetic does not round: 3 * 0.1 is 0.3.
type Exact struct {
	Expr   // for its literal and its cost
	amount exactTerm
}

type exactTerm func(*Scope) exact.Number

var errTooLong = errors.New("the number has too many digits")

// ExactValue compiles the amount of a transfer.
func ExactValue(n doc.Node) Exact {
	at, src, computed := valueSource(n)
	if !computed {
		x, _ := n.Value().(float64)
		fixed := exact.Of(x)
		return Exact{Expr{literal: n.Value()}, func(*Scope) exact.Number { return fixed }}
	}
	c := compiler{at: at, strict: true}
	parsed := c.parse(syntax.Value, src, valueHint)
	amount := c.exact(parsed)
	return Exact{c.finish(constant(nil)), amount}
}

// Eval returns the amount, or the first thing that went wrong.
func (e Exact) Eval(s *Scope) (exact.Number, error) {
	s.fault = nil
	if !s.spend(e.cost) {
		return exact.Number{}, s.fault
	}
	x := e.amount(s)
	return x, s.fault
}

func (c *compiler) exacts(nodes []*syntax.Node) []exactTerm {
	terms := make([]exactTerm, len(nodes))
	for i, n := range nodes {
		terms[i] = c.exact(n)
	}
	return terms
}

func (c *compiler) exact(n *syntax.Node) exactTerm {
	c.out.cost++
	call := n.Kind == syntax.Call && len(n.Path) == 0 && len(n.Args) > 0
	switch {
	case n.Kind == syntax.Unary && n.Name != "not":
		operand := c.exact(n.Args[0])
		return func(s *Scope) exact.Number { return compute(s, n.Name, exact.Number{}, operand(s)) }
	case n.Kind == syntax.Binary && arithmetic[n.Name] != nil:
		left, right := c.exact(n.Args[0]), c.exact(n.Args[1])
		return func(s *Scope) exact.Number { return compute(s, n.Name, left(s), right(s)) }
	case call && n.Name == "if" && len(n.Args) == 3:
		test, then, otherwise := c.exactTest(n.Args[0]), c.exact(n.Args[1]), c.exact(n.Args[2])
		return func(s *Scope) exact.Number {
			if test(s) {
				return then(s)
			}
			return otherwise(s)
		}
	case call && slices.Contains([]string{"min", "max", "sum", "avg", "abs"}, n.Name):
		return exactFold(n.Name, c.exacts(n.Args))
	}
	plain := c.term(n)
	return func(s *Scope) exact.Number { return paid(s, exact.Of(number(s, plain))) }
}

// exactTest compiles the test of an $if. One that compares sums or products does so exactly.
func (c *compiler) exactTest(n *syntax.Node) func(*Scope) bool {
	computes := func(side *syntax.Node) bool { return side.Kind == syntax.Binary && arithmetic[side.Name] != nil }
	if n.Kind == syntax.Chain && len(n.Args) == 2 && slices.ContainsFunc(n.Args, computes) {
		if how, ok := value.Comparisons[n.Ops[0]]; ok {
			sides := c.exacts(n.Args)
			return func(s *Scope) bool { return how.Accepts(sides[0](s).Cmp(sides[1](s))) }
		}
	}
	test := c.term(n)
	return func(s *Scope) bool { return boolean(s, test) }
}

func exactFold(name string, args []exactTerm) exactTerm {
	return func(s *Scope) exact.Number {
		result := args[0](s)
		for _, arg := range args[1:] {
			x := arg(s)
			switch {
			case name == "sum" || name == "avg":
				result = compute(s, "+", result, x)
			case name == "min" && x.Cmp(result) < 0, name == "max" && x.Cmp(result) > 0:
				result = x
			}
		}
		switch name {
		case "avg":
			return compute(s, "/", result, exact.Of(float64(len(args))))
		case "abs":
			return result.Abs()
		}
		return result
	}
}

// paid charges for a number by its size, and gives 0 in place of one that is too long.
func paid(s *Scope, x exact.Number) exact.Number {
	bits := x.Bits()
	if bits > limits.ExactBits {
		s.fail(errTooLong)
	}
	if s.fault != nil || bits > 0 && !s.spend(limits.EventCost+bits/2) {
		return exact.Number{}
	}
	return x
}

func compute(s *Scope, op string, a, b exact.Number) (result exact.Number) {
	switch {
	case op == "+":
		result = a.Add(b)
	case op == "-":
		result = a.Sub(b)
	case op == "*":
		result = a.Mul(b)
	case op == "**":
		result = power(s, a, b)
	case b.Sign() == 0:
		s.fail(errDivision)
	case op == "/":
		result = a.Quo(b)
	default:
		result = a.Mod(b)
	}
	return paid(s, result)
}

// power is exact for a whole exponent, if the result is not too long.
func power(s *Scope, base, exponent exact.Number) exact.Number {
	const smallBits = 53
	n := exponent.Float()
	if exponent.Whole() && math.Abs(n)*float64(max(base.Bits(), smallBits)) <= limits.ExactBits {
		result := base.Pow(int(math.Abs(n)))
		if n < 0 {
			return compute(s, "/", exact.Of(1), result)
		}
		return result
	}
	x, _ := finite(s, math.Pow(base.Float(), n)).(float64)
	return exact.Of(x)
}
