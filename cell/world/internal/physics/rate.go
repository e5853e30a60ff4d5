package physics

import (
	"cmp"
	"errors"
	"maps"
	"math"
	"slices"

	"github.com/cellward/cellward/cell/world/internal/doc"
	"github.com/cellward/cellward/cell/world/internal/state"
	"github.com/cellward/cellward/cell/world/internal/syntax"
	"github.com/cellward/cellward/cell/world/internal/value"
)

var (
	errDivision  = errors.New("division by zero")
	errDomain    = errors.New("a function was given a number outside its domain")
	errOverflow  = errors.New("overflow")
	errNotFinite = errors.New("the result is not a finite number")
)

// A point is where a rate is evaluated.
type point struct {
	quantities []float64
	time       float64
	fault      error
}

func (p *point) fail(err error) float64 {
	if p.fault == nil {
		p.fault = err
	}
	return 0
}

// checked faults where Python's math module raises: on an undefined result, or
// on an infinite one from finite input.
func (p *point) checked(result float64, fromFinite bool) float64 {
	switch {
	case math.IsNaN(result):
		return p.fail(errDomain)
	case fromFinite && math.IsInf(result, 0):
		return p.fail(errOverflow)
	}
	return result
}

// A rate is a compiled expression. Each operator is a call of its own, so the
// compiler cannot fuse a product with a sum and round differently.
type rate func(*point) float64

func constant(x float64) rate { return func(*point) float64 { return x } }

var constants = map[string]float64{"pi": math.Pi, "e": math.E, "tau": 2 * math.Pi}

type rateCompiler struct {
	at         doc.Node
	quantities map[string]*state.Quantity
	names      []string // of the quantities, for hints
	cost       int
}

func (c *rateCompiler) source(at doc.Node) rate {
	c.at = at
	src := at.Prose()
	n, err := syntax.Rate(src)
	if err != nil {
		at.Fail("Rates name variables without $, write powers as **, and have no not.", "cannot read %s: %v",
			doc.Quote(src), err)
		return constant(0)
	}
	return c.compile(n)
}

func (c *rateCompiler) compile(n *syntax.Node) rate {
	c.cost++
	args := make([]rate, len(n.Args))
	for i, arg := range n.Args {
		args[i] = c.compile(arg)
	}
	switch n.Kind {
	case syntax.Symbol:
		return c.symbol(n.Name)
	case syntax.Call:
		return c.call(n.Name, args)
	case syntax.Binary:
		return operator(n.Name, args[0], args[1])
	case syntax.Chain:
		return chain(n.Ops, args)
	case syntax.Unary:
		if n.Name == "+" {
			return args[0]
		}
		return func(p *point) float64 { return -args[0](p) }
	case syntax.Choice:
		return func(p *point) float64 {
			if args[0](p) != 0 {
				return args[1](p)
			}
			return args[2](p)
		}
	}
	return constant(value.NumberOr(n.Value, 0))
}

func (c *rateCompiler) symbol(name string) rate {
	if name == "t" {
		return func(p *point) float64 { return p.time }
	}
	if q := c.quantities[name]; q != nil {
		slot := q.Slot
		return func(p *point) float64 { return p.quantities[slot] }
	}
	x, ok := constants[name]
	if !ok {
		c.at.Unknown("name", name, c.names)
	}
	return constant(x)
}

func operator(op string, a, b rate) rate {
	switch op {
	case "+":
		return func(p *point) float64 { return a(p) + b(p) }
	case "-":
		return func(p *point) float64 { return a(p) - b(p) }
	case "*":
		return func(p *point) float64 { return float64(a(p) * b(p)) }
	case "**":
		return func(p *point) float64 { return power(p, a(p), b(p)) }
	case "and", "or":
		decisive := op == "or"
		return func(p *point) float64 {
			if x := a(p); (x != 0) == decisive {
				return x
			}
			return b(p)
		}
	}
	divide := divisions[op]
	return func(p *point) float64 {
		x, y := a(p), b(p)
		if y == 0 {
			return p.fail(errDivision)
		}
		return divide(x, y)
	}
}

var divisions = map[string]func(x, y float64) float64{
	"/": func(x, y float64) float64 { return x / y },
	"%": value.Mod,
	// Python floors by way of the remainder, so 1 // 0.1 is 9 and not 10.
	"//": func(x, y float64) float64 { return math.Round((x - value.Mod(x, y)) / y) },
}

func power(p *point, x, y float64) float64 {
	if x == 0 && y < 0 {
		return p.fail(errDivision)
	}
	return p.checked(math.Pow(x, y), value.Finite(x) && value.Finite(y))
}

func chain(ops []string, args []rate) rate {
	tests := make([]value.Comparison, len(ops))
	for i, op := range ops {
		tests[i] = value.Comparisons[op]
	}
	return func(p *point) float64 {
		left := args[0](p)
		for i, test := range tests {
			right := args[i+1](p)
			if !test.Accepts(cmp.Compare(left, right)) {
				return 0
			}
			left = right
		}
		return 1
	}
}

// A function takes from least to most arguments.
type function struct {
	least, most int
	build       func(args []rate) rate
}

var functions = map[string]function{
	"sin": unary(math.Sin), "cos": unary(math.Cos), "tan": unary(math.Tan), "tanh": unary(math.Tanh),
	"exp": unary(math.Exp), "sqrt": unary(math.Sqrt), "abs": unary(math.Abs),
	"floor": unary(math.Floor), "ceil": unary(math.Ceil),
	"sign":    unary(func(x float64) float64 { return float64(cmp.Compare(x, 0)) }),
	"sigmoid": unary(func(x float64) float64 { return 1 / (1 + math.Exp(-x)) }),
	"min":     reducing(math.Min), "max": reducing(math.Max),
	"pow": {2, 2, func(args []rate) rate { return operator("**", args[0], args[1]) }},
	"log": {1, 2, func(args []rate) rate {
		if len(args) == 2 {
			return operator("/", logarithm(args[0]), logarithm(args[1]))
		}
		return logarithm(args[0])
	}},
	"clamp": {3, 3, func(args []rate) rate {
		return func(p *point) float64 { return max(args[1](p), min(args[2](p), args[0](p))) }
	}},
}

// Functions returns the names of the functions that a rate may call, sorted.
func Functions() []string { return slices.Sorted(maps.Keys(functions)) }

func unary(f func(float64) float64) function {
	return function{1, 1, func(args []rate) rate {
		return func(p *point) float64 {
			x := args[0](p)
			return p.checked(f(x), value.Finite(x))
		}
	}}
}

func reducing(f func(a, b float64) float64) function {
	return function{2, math.MaxInt, func(args []rate) rate {
		return func(p *point) float64 {
			x := args[0](p)
			for _, arg := range args[1:] {
				x = f(x, arg(p))
			}
			return x
		}
	}}
}

func logarithm(arg rate) rate {
	return func(p *point) float64 {
		if x := arg(p); x > 0 {
			return math.Log(x)
		}
		return p.fail(errDomain)
	}
}

func (c *rateCompiler) call(name string, args []rate) rate {
	f, ok := functions[name]
	switch {
	case !ok:
		c.at.Unknown("function", name, Functions())
	case len(args) < f.least || len(args) > f.most:
		c.at.Fail("Check the call's arguments.", "%s cannot take %d arguments", name, len(args))
	default:
		return f.build(args)
	}
	return constant(0)
}
