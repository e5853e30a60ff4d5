package expr

import (
	"github.com/cellward/cellward/cell/world/internal/syntax"
	"github.com/cellward/cellward/cell/world/internal/value"
)

// strictOperator applies an operator as values do: an operand of the wrong kind
// is a fault, so bad data never turns into a plausible number.
func strictOperator(n *syntax.Node, operands []term) term {
	first := operands[0]
	switch {
	case n.Kind == syntax.Chain:
		return chain(n.Ops, operands)
	case n.Name == "not":
		return func(s *Scope) any { return !boolean(s, first) }
	case n.Name == "and":
		return func(s *Scope) any { return boolean(s, first) && boolean(s, operands[1]) }
	case n.Name == "or":
		return func(s *Scope) any { return boolean(s, first) || boolean(s, operands[1]) }
	case n.Kind == syntax.Unary:
		operands = []term{constant(0.0), first}
	}
	left, right := operands[0], operands[1]
	compute, divides := arithmetic[n.Name], n.Name == "/" || n.Name == "%"
	return func(s *Scope) any {
		x, y := number(s, left), number(s, right)
		if divides && y == 0 {
			return s.fail(errDivision)
		}
		return finite(s, compute(x, y))
	}
}

func number(s *Scope, t term) float64 {
	x, ok := t(s).(float64)
	if !ok {
		s.fail(errNotNumber)
	}
	return x
}

func boolean(s *Scope, t term) bool {
	b, ok := t(s).(bool)
	if !ok {
		s.fail(errNotBoolean)
	}
	return b
}

func chain(ops []string, operands []term) term {
	return func(s *Scope) any {
		left := operands[0](s)
		for i, op := range ops {
			right := operands[i+1](s)
			var holds, ok bool
			if op == "in" || op == "not_in" {
				holds, ok = contains(s, right, left)
				holds = holds == (op == "in")
			} else if s.weigh(left) {
				holds, ok = value.Comparisons[op].Apply(left, right)
			}
			if !ok {
				return s.fail(errNoOrder)
			}
			if !holds {
				return false
			}
			left = right
		}
		return true
	}
}

// lazyIf is $if in a value, which evaluates only the branch that it takes.
func lazyIf(args []term) term {
	args = append(args, constant(nil))
	return func(s *Scope) any {
		if boolean(s, args[0]) {
			return args[1](s)
		}
		return args[2](s)
	}
}
