// Package celexpr evaluates expressions in CEL about one call to a tool. Where a tool could read the call's
// arguments otherwise than an expression does, the expression has no value, and gives an error.
package celexpr

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"github.com/shopspring/decimal"
)

const (
	maxText    = 4096   // characters of an expression
	maxCost    = 50_000 // of one evaluation that loops: about one for each step
	maxPattern = 500    // instructions of a regular expression
	maxJoined  = 4096   // bytes of two strings that are added
)

// A Result is what an expression must give.
type Result int

// The results.
const (
	Condition Result = iota // true or false
	Amount                  // a number
	Key                     // a string, a number, or true or false
)

var environment = sync.OnceValues(func() (*cel.Env, error) {
	return cel.NewEnv(append(functions,
		cel.Variable("args", cel.MapType(cel.StringType, cel.DynType)),
		cel.Variable("tool", cel.StringType), cel.Variable("body", cel.StringType),
		cel.Variable("asker", cel.StringType), cel.Variable("scope", cel.StringType),
		cel.Variable("now", cel.TimestampType),
		cel.CrossTypeNumericComparisons(true), cel.ParserExpressionSizeLimit(maxText), cel.ExtendedValidations(),
	)...)
})

// An Expr is a compiled expression. It is safe for concurrent use.
type Expr struct {
	program cel.Program
	survey
}

// Compile reads an expression. Its error is one line, for the expression's author.
func Compile(text string, want Result) (*Expr, error) {
	env, err := environment()
	if err != nil {
		return nil, err
	}
	checked, issues := env.Compile(text)
	if issues.Err() != nil {
		return nil, explainIssue(text, issues.Errors()[0])
	}
	if err := want.check(checked.OutputType()); err != nil {
		return nil, err
	}
	e := &Expr{}
	e.survey, err = surveyOf(checked.NativeRep().Expr())
	if err != nil {
		return nil, err
	}
	options := []cel.ProgramOption{cel.CustomDecoratorV2(replaceOperators), cel.EvalOptions(cel.OptOptimize)}
	if e.loops { // any other takes each of its steps once
		options = append(options, cel.CostTracking(costs{}), cel.CostLimit(maxCost))
	}
	e.program, err = env.Program(checked, options...)
	return e, err
}

func explainIssue(text string, issue *cel.Error) error {
	cause, _, _ := strings.Cut(issue.Message, " (in container")
	cause, _, _ = strings.Cut(cause, " expecting ")
	switch {
	case strings.ContainsAny(text, "“”‘’\u00a0"):
		cause += "; type its quotes and spaces again, as plain ones"
	case strings.HasPrefix(cause, "undeclared reference"):
		cause += "; there are args, tool, body, asker, scope and now, and text goes in quotes"
	case strings.HasPrefix(cause, "Syntax error"):
		cause += "; write ==, &&, || and !, and numbers with no commas or signs of currency"
	}
	return fmt.Errorf("at character %d: %s", max(issue.Location.Column(), 0)+1, cause)
}

func (want Result) check(gives *cel.Type) error {
	kind := gives.Kind()
	number := kind == types.IntKind || kind == types.UintKind || kind == types.DoubleKind
	switch {
	case kind == types.DynKind:
	case want == Condition && kind != types.BoolKind:
		return fmt.Errorf("it gives %s, and must give true or false", gives)
	case want == Amount && !number:
		return fmt.Errorf("it gives %s, and must give a number", gives)
	case want == Key && !number && kind != types.StringKind && kind != types.BoolKind:
		return fmt.Errorf("it gives %s, and must give a string or a number", gives)
	}
	return nil
}

// A Call is what an expression is about.
type Call struct {
	Args                     *Args
	Tool, Body, Asker, Scope string
	Now                      time.Time
}

// ResolveName implements cel.Activation.
func (c *Call) ResolveName(name string) (any, bool) {
	switch name {
	case "args":
		return c.Args.values, true
	case "tool":
		return c.Tool, true
	case "body":
		return c.Body, true
	case "asker":
		return c.Asker, true
	case "scope":
		return c.Scope, true
	case "now":
		return c.Now, true
	}
	return nil, false
}

// Parent implements cel.Activation.
func (*Call) Parent() cel.Activation { return nil }

// ErrNoField marks the error of an expression that reads a field which the arguments lack.
var ErrNoField = errors.New("the arguments have no field")

var errWrongType = errors.New("a value has the wrong type")

func (e *Expr) eval(c *Call) (ref.Val, error) {
	if err := c.Args.checkFor(e); err != nil {
		return nil, err
	}
	value, _, err := e.program.Eval(c)
	if err == nil {
		return value, nil
	}
	field, missing := strings.CutPrefix(err.Error(), "no such key: ")
	switch {
	case missing:
		return nil, fmt.Errorf("%w %.80s", ErrNoField, field)
	case strings.HasPrefix(err.Error(), "no such overload"):
		return nil, errWrongType
	}
	return nil, fmt.Errorf("%.200s", err.Error())
}

// Holds evaluates a Condition.
func (e *Expr) Holds(c *Call) (bool, error) {
	value, err := e.eval(c)
	if err != nil {
		return false, err
	}
	holds, ok := value.(types.Bool)
	if !ok {
		return false, errWrongType
	}
	return bool(holds), nil
}

// Amount evaluates an Amount. One that is negative is an error.
func (e *Expr) Amount(c *Call) (decimal.Decimal, error) {
	value, err := e.eval(c)
	if err != nil {
		return decimal.Zero, err
	}
	return amountOf(value)
}

// Key evaluates a Key. Numbers that are equal have the same one.
func (e *Expr) Key(c *Call) (string, error) {
	value, err := e.eval(c)
	if err != nil {
		return "", err
	}
	if n, ok := decimalOf(value); ok {
		return n.String(), nil
	}
	switch value.(type) {
	case types.String, types.Bool:
		return fmt.Sprint(value.Value()), nil
	}
	return "", errWrongType
}
