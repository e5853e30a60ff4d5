// Package value defines what the values of a world mean. A plain value is what
// JSON holds: nil, bool, float64, string, []any or map[string]any. Stored values
// are plain, finite and never changed in place, so they are shared freely.
package value

import (
	"cmp"
	"encoding/json"
	"maps"
	"math"
	"math/bits"
	"slices"
	"strconv"
	"strings"
)

// An Object is a live part of the world that an expression can step into.
type Object interface {
	// Field returns the named member, or nil if there is none.
	Field(name string) any
}

// Finite reports whether x is neither infinite nor NaN.
func Finite(x float64) bool { return x-x == 0 }

// Whole reports whether x has no fraction.
func Whole(x float64) bool { return x == math.Trunc(x) }

// Numeric reads a number or a boolean, which counts as 1 or 0.
func Numeric(v any) (float64, bool) {
	switch v := v.(type) {
	case float64:
		return v, true
	case bool:
		if v {
			return 1, true
		}
		return 0, true
	}
	return 0, false
}

// Number reads a number, a boolean or the text of a finite decimal number.
func Number(v any) (float64, bool) {
	if x, ok := v.(float64); ok {
		return x, true
	}
	return coerce(v)
}

func coerce(v any) (float64, bool) {
	s, ok := v.(string)
	if !ok {
		return Numeric(v)
	}
	const longest = 400 // more than any float64 needs
	if len(s) > longest {
		return 0, false
	}
	s = strings.TrimSpace(s)
	if s == "" || strings.Trim(s, "0123456789+-.eE") != "" || strings.ContainsAny(s, "xX_") {
		return 0, false
	}
	x, err := strconv.ParseFloat(s, 64)
	return x, err == nil
}

// NumberOr is Number with a fallback.
func NumberOr(v any, fallback float64) float64 {
	if x, ok := Number(v); ok {
		return x
	}
	return fallback
}

// Truthy reports whether v is anything but null, false, zero or empty.
func Truthy(v any) bool {
	switch v := v.(type) {
	case nil:
		return false
	case bool:
		return v
	case float64:
		return v != 0
	case string:
		return v != ""
	case []any:
		return len(v) > 0
	case map[string]any:
		return len(v) > 0
	}
	return true
}

// Text returns v as a name or a key: text as it is, a number in its shortest
// form, an entity as its id. Null, lists and maps have no name and give "".
func Text(v any) string {
	switch v := v.(type) {
	case string:
		return v
	case bool:
		return strconv.FormatBool(v)
	case float64:
		text, _ := json.Marshal(v + 0) // fails, giving "", only if v is not finite
		return string(text)
	case Object:
		if e, ok := v.(entity); ok {
			return e.ID()
		}
	}
	return ""
}

// entity is the one kind of Object that has a plain form: its id.
type entity interface{ ID() string }

// Equal compares without conversion, except that true is 1 and false is 0.
func Equal(a, b any) bool {
	switch a := a.(type) {
	case nil:
		return b == nil
	case string:
		return a == b
	case []any:
		b, ok := b.([]any)
		return ok && slices.EqualFunc(a, b, Equal)
	case map[string]any:
		b, ok := b.(map[string]any)
		return ok && maps.EqualFunc(a, b, Equal)
	case entity:
		b, ok := b.(entity)
		return ok && a.ID() == b.ID()
	}
	order, ok := Order(a, b)
	return ok && order == 0
}

// Order compares two numbers or two texts. Nothing else has an order.
func Order(a, b any) (int, bool) {
	if x, ok := Numeric(a); ok {
		y, ok := Numeric(b)
		return cmp.Compare(x, y), ok
	}
	s, ok1 := a.(string)
	t, ok2 := b.(string)
	return strings.Compare(s, t), ok1 && ok2
}

// Contains reports whether item is a member of a list, a key of a map or a part
// of a text. ok is false if the question makes no sense.
func Contains(whole, item any) (found, ok bool) {
	key, isText := item.(string)
	switch whole := whole.(type) {
	case []any:
		return slices.ContainsFunc(whole, func(v any) bool { return Equal(v, item) }), true
	case map[string]any:
		_, found = whole[key]
		return found && isText, true
	case string:
		return isText && strings.Contains(whole, key), isText
	}
	return false, false
}

// A Comparison is one of the six ways to compare, as the set of orders that
// satisfy it.
type Comparison uint8

// The comparisons.
const (
	Less Comparison = 1 << iota
	Same
	Greater
	AtMost    = Less | Same
	AtLeast   = Greater | Same
	Different = Less | Greater
)

// Comparisons maps each name and symbol of a comparison to its meaning.
var Comparisons = map[string]Comparison{
	"eq": Same, "==": Same, "=": Same, "neq": Different, "ne": Different, "!=": Different,
	"lt": Less, "<": Less, "lte": AtMost, "<=": AtMost,
	"gt": Greater, ">": Greater, "gte": AtLeast, ">=": AtLeast,
}

// Accepts reports whether an order of -1, 0 or 1 satisfies c.
func (c Comparison) Accepts(order int) bool { return c&(1<<(order+1)) != 0 }

// Apply compares a with b. ok is false if c needs an order and they have none.
func (c Comparison) Apply(a, b any) (holds, ok bool) {
	if c == Same || c == Different {
		return Equal(a, b) == (c == Same), true
	}
	order, ok := Order(a, b)
	return ok && c.Accepts(order), ok
}

// Holds is Apply for callers to whom "cannot be compared" means no.
func (c Comparison) Holds(a, b any) bool {
	holds, _ := c.Apply(a, b)
	return holds
}

// Round rounds x to a number of decimal places as Python does: by its exact
// binary value, with ties to even.
func Round(x float64, places int) float64 {
	if Whole(x) {
		return x + 0
	}
	// Scaling is off by far less than this margin, so only near a tie is the slow,
	// exact way needed.
	scale := math.Pow10(places)
	if scaled := x * scale; math.Abs(scaled) < 1e9 && math.Abs(scaled-math.Floor(scaled)-0.5) > 1e-4 {
		return math.Round(scaled)/scale + 0
	}
	var buf [32]byte
	rounded, _ := strconv.ParseFloat(string(strconv.AppendFloat(buf[:0], x, 'f', places, 64)), 64)
	return rounded + 0 // adding zero turns -0 into 0
}

// Mod returns the remainder of a/b with the sign of b, which must not be zero.
func Mod(a, b float64) float64 {
	r := truncatedMod(a, b)
	if r != 0 && (r < 0) != (b < 0) {
		r += b
	}
	return r
}

// truncatedMod is math.Mod, which takes a step for each bit by which a is larger
// than b. This takes one for each 63, so no operands make an operator slow.
func truncatedMod(a, b float64) float64 {
	if !Finite(a) || !Finite(b) || math.Abs(a) < math.Abs(b) {
		return math.Mod(a, b)
	}
	fa, ea := math.Frexp(math.Abs(a))
	fb, eb := math.Frexp(math.Abs(b))
	divisor := uint64(fb * (1 << 53))
	r := uint64(fa*(1<<53)) % divisor
	for gap := ea - eb; gap > 0; gap -= 63 {
		hi, lo := bits.Mul64(r, 1<<min(gap, 63))
		r = bits.Rem64(hi, lo, divisor)
	}
	return math.Copysign(math.Ldexp(float64(r), eb-53), a)
}

// Bounds is a closed range whose ends may be infinite.
type Bounds struct{ Min, Max float64 }

// Unbounded is the range that holds every number.
var Unbounded = Bounds{Min: math.Inf(-1), Max: math.Inf(1)}

// Clamp returns the number in b that is nearest to x.
func (b Bounds) Clamp(x float64) float64 { return min(b.Max, max(b.Min, x)) }

// List converts items to a plain list.
func List[T string | float64](items []T) []any {
	list := make([]any, len(items))
	for i, item := range items {
		list[i] = item
	}
	return list
}

// OrNull returns s, or nil if it is empty.
func OrNull(s string) any {
	if s == "" {
		return nil
	}
	return s
}

// Nullable is text that is written to JSON as null when it is empty.
type Nullable string

// MarshalJSON implements json.Marshaler.
func (s Nullable) MarshalJSON() ([]byte, error) { return json.Marshal(OrNull(string(s))) }

// small holds the commonest numbers ready-made, since putting a float64 in an
// interface allocates.
var small = func() (boxed [256]any) {
	for i := range boxed {
		boxed[i] = float64(i)
	}
	return boxed
}()

// Of returns a finite x as a plain value.
func Of(x float64) any {
	if i := uint8(int64(x)); float64(i) == x {
		return small[i]
	}
	return x
}

// Count reads a number or a boolean as a whole number within 32 bits.
func Count(v any, fallback int) int {
	if x, ok := Numeric(v); ok && Finite(x) {
		return int(max(-math.MaxInt32, min(math.MaxInt32, x)))
	}
	return fallback
}
