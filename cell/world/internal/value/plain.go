package value

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/cellward/cellward/cell/world/internal/limits"
)

const (
	slot = limits.BytesPerUnit // the estimated size of a value with no contents

	// NumberSize is the Size of any number.
	NumberSize = slot

	// Huge is the Size of a value too large or too deep to measure.
	Huge = 1 << 28
)

// Size estimates the bytes that v takes when written out. A list that holds the
// same list twice counts it twice, which is why the count gives up at Huge.
func Size(v any) int {
	if _, ok := v.(float64); ok {
		return NumberSize
	}
	return min(size(v, 0, limits.Nesting), Huge)
}

// MapSize is Size for a map, and 0 for an empty one.
func MapSize(m map[string]any) int {
	if len(m) == 0 {
		return 0
	}
	return Size(m)
}

func size(v any, total, room int) int {
	if room < 0 {
		return Huge
	}
	total += slot
	switch v := v.(type) {
	case string:
		total += len(v)
	case []any:
		for _, item := range v {
			total = size(item, total, room-1)
			if total >= Huge {
				break
			}
		}
	case map[string]any:
		for key, item := range v {
			total = size(item, total+slot+len(key), room-1)
			if total >= Huge {
				break
			}
		}
	}
	return total
}

// ErrTooLarge is the reason that Plain refuses a value past the limits.
var ErrTooLarge = fmt.Errorf("a value is larger than %d MiB or nested more than %d deep",
	limits.ValueBytes>>20, limits.ValueNesting)

func tooLarge(v any) bool { return size(v, 0, limits.ValueNesting) > limits.ValueBytes }

// Plain returns a deep copy of v in plain form. An entity becomes its id, a
// number that is not finite becomes text, and any other Go value becomes what
// encoding/json makes of it.
func Plain(v any) (any, error) {
	if x, ok := v.(float64); ok && Finite(x) && (x != 0 || !math.Signbit(x)) {
		return v, nil
	}
	if tooLarge(v) {
		return nil, ErrTooLarge
	}
	var err error
	v = convert(v, &err)
	if err == nil && tooLarge(v) {
		err = ErrTooLarge
	}
	return v, err
}

// Copy is Plain for a value on its way out of the engine: it has no size limit,
// and a part with no plain form becomes null.
func Copy(v any) any { return convert(v, new(error)) }

// CopyMap is Copy for a map. The result is never nil.
func CopyMap(m map[string]any) map[string]any { return Copy(m).(map[string]any) }

func convert(v any, failure *error) any {
	switch x := v.(type) {
	case nil, bool:
		return v
	case string:
		return strings.ToValidUTF8(x, "\uFFFD")
	case int:
		return float64(x)
	case float64:
		if !Finite(x) {
			return strconv.FormatFloat(x, 'g', -1, 64)
		}
		return x + 0
	case []any:
		list := make([]any, len(x))
		for i, item := range x {
			list[i] = convert(item, failure)
		}
		return list
	case map[string]any:
		m := make(map[string]any, len(x))
		for key, item := range x {
			m[strings.ToValidUTF8(key, "\uFFFD")] = convert(item, failure)
		}
		return m
	case entity:
		return x.ID()
	case Object:
		*failure = errors.New("a part of the world is not a value; name one of its fields")
		return nil
	}
	var plain any
	text, err := json.Marshal(v)
	if err == nil {
		err = json.Unmarshal(text, &plain)
	}
	if err != nil {
		*failure = fmt.Errorf("a %T has no JSON form: %w", v, err)
	}
	return plain
}
