package celexpr

import (
	"errors"
	"math"
	"strings"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
	"cel.dev/cel-go/interpreter"
	"github.com/shopspring/decimal"
)

// This file is where expressions differ from standard CEL: arithmetic is decimal and mixes ints with doubles,
// and to compare values of different kinds is an error, where it would be false.

var functions = []cel.EnvOption{
	cel.Function("sum",
		cel.Overload("sum_list", []*cel.Type{cel.ListType(cel.DynType)}, cel.DynType, cel.UnaryBinding(sum))),
	ofText("lowerAscii", func(s string) string {
		return strings.Map(func(r rune) rune {
			if r >= 'A' && r <= 'Z' {
				return r - 'A' + 'a'
			}
			return r
		}, s)
	}),
	ofText("trim", strings.TrimSpace),
}

func ofText(name string, change func(string) string) cel.EnvOption {
	binding := cel.UnaryBinding(func(v ref.Val) ref.Val { return types.String(change(string(v.(types.String)))) })
	return cel.Function(name, cel.MemberOverload("string_"+name, []*cel.Type{cel.StringType}, cel.StringType, binding))
}

func sum(list ref.Val) ref.Val {
	total := decimal.Zero
	for items := list.(traits.Lister).Iterator(); items.HasNext() == types.True; {
		amount, err := amountOf(items.Next())
		if err != nil {
			return types.WrapErr(err)
		}
		total = total.Add(amount)
	}
	return types.Double(total.InexactFloat64())
}

func decimalOf(v ref.Val) (decimal.Decimal, bool) {
	switch n := v.(type) {
	case types.Int:
		return decimal.NewFromInt(int64(n)), true
	case types.Uint:
		return decimal.NewFromUint64(uint64(n)), true
	case types.Double:
		if f := float64(n); !math.IsNaN(f) && !math.IsInf(f, 0) {
			return decimal.NewFromFloat(f), true
		}
	}
	return decimal.Zero, false
}

func amountOf(v ref.Val) (decimal.Decimal, error) {
	amount, ok := decimalOf(v)
	switch {
	case !ok:
		return decimal.Zero, errWrongType
	case amount.IsNegative():
		return decimal.Zero, errors.New("an amount is negative")
	}
	return amount, nil
}

type operator func(a, b ref.Val) ref.Val

var replaced = map[string]operator{
	operators.Add:       arithmetic(decimal.Decimal.Add, add),
	operators.Subtract:  arithmetic(decimal.Decimal.Sub, standard(traits.Subtractor.Subtract)),
	operators.Multiply:  arithmetic(decimal.Decimal.Mul, standard(traits.Multiplier.Multiply)),
	operators.Divide:    notByZero(arithmetic(decimal.Decimal.Div, standard(traits.Divider.Divide))),
	operators.Modulo:    notByZero(arithmetic(decimal.Decimal.Mod, standard(traits.Modder.Modulo))),
	operators.Equals:    equal,
	operators.NotEquals: notEqual,
	operators.In:        isIn,
}

func replaceOperators(step interpreter.InterpretableV2) (interpreter.InterpretableV2, error) {
	call, ok := step.(interpreter.InterpretableCall)
	if !ok || replaced[call.Function()] == nil {
		return step, nil
	}
	op := replaced[call.Function()]
	apply := func(args ...ref.Val) ref.Val { return op(args[0], args[1]) }
	return interpreter.NewCall(call.ID(), call.Function(), "", call.Args(), apply), nil
}

func standard[T any](method func(T, ref.Val) ref.Val) operator {
	return func(a, b ref.Val) ref.Val {
		if left, ok := a.(T); ok {
			return method(left, b)
		}
		return types.NoSuchOverloadErr()
	}
}

func add(a, b ref.Val) ref.Val {
	left, _ := a.(types.String)
	right, _ := b.(types.String)
	if len(left)+len(right) > maxJoined {
		return types.NewErr("two strings come to more than %d bytes", maxJoined)
	}
	return standard(traits.Adder.Add)(a, b)
}

func arithmetic(exact func(a, b decimal.Decimal) decimal.Decimal, otherwise operator) operator {
	return func(a, b ref.Val) ref.Val {
		if a.Type() != types.DoubleType && b.Type() != types.DoubleType {
			return otherwise(a, b)
		}
		left, leftOK := decimalOf(a)
		right, rightOK := decimalOf(b)
		if !leftOK || !rightOK {
			return types.NoSuchOverloadErr()
		}
		return types.Double(exact(left, right).InexactFloat64())
	}
}

func notByZero(divide operator) operator {
	return func(a, b ref.Val) ref.Val {
		if n, ok := decimalOf(b); ok && n.IsZero() {
			return types.NewErr("division by zero")
		}
		return divide(a, b)
	}
}

func kindOf(v ref.Val) ref.Type {
	switch v.(type) {
	case types.Int, types.Uint:
		return types.DoubleType
	}
	return v.Type()
}

// equal lets anything be compared with null, which is how one asks whether a value is given.
func equal(a, b ref.Val) ref.Val {
	if kindOf(a) != kindOf(b) && a != types.NullValue && b != types.NullValue {
		return types.NoSuchOverloadErr()
	}
	return types.Equal(a, b)
}

func notEqual(a, b ref.Val) ref.Val {
	same := equal(a, b)
	if is, ok := same.(types.Bool); ok {
		return !is
	}
	return same
}

func isIn(item, among ref.Val) ref.Val {
	list, ok := among.(traits.Lister)
	if !ok {
		return standard(traits.Container.Contains)(among, item)
	}
	var found ref.Val = types.False
	for i, n := types.Int(0), list.Size().(types.Int); i < n; i++ {
		same := equal(item, list.Get(i))
		if same == types.True {
			return same
		}
		if types.IsError(same) {
			found = same
		}
	}
	return found
}

// costs weighs a function by the size of what it reads, whatever types that turns out to have.
type costs struct{}

// CallCost implements interpreter.ActualCostEstimator.
func (costs) CallCost(function, _ string, args []ref.Val, _ ref.Val) *uint64 {
	const bytesPerStep = 16
	cost := uint64(1)
	for i, arg := range args {
		switch arg := arg.(type) {
		case types.String:
			cost += uint64(len(arg)) / bytesPerStep
		case types.Bytes:
			cost += uint64(len(arg)) / bytesPerStep
		case traits.Sizer:
			switch {
			case function == "sum", function == operators.In && i == 1:
				cost += uint64(arg.Size().(types.Int))
			case function == operators.Equals, function == operators.NotEquals, function == operators.In:
				cost += maxCost / 100 // it may be of any depth
			}
		}
	}
	return &cost
}
