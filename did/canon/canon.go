// Package canon writes JSON values as canonical bytes, the form that Cellward
// hashes and signs. They are exactly what Python gives for
//
//	json.dumps(v, sort_keys=True, separators=(",", ":"))
//
// so 1 and 1.0 differ, integers are unbounded, keys sort by code point and the
// output is ASCII. Values that two readers could take differently are refused:
// duplicate keys, NaN, infinities, lone surrogates and invalid UTF-8.
package canon

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"
)

// maxDepth is how many arrays and objects may enclose one another.
const maxDepth = 64

var errTooDeep = fmt.Errorf("nesting is deeper than %d", maxDepth)

// FromJSON returns the canonical bytes of one JSON text. A leading UTF-8 byte
// order mark is ignored. An error names the cause and its byte offset.
func FromJSON(text []byte) ([]byte, error) {
	v, err := parse(text)
	if err != nil {
		return nil, err
	}
	return appendValue(make([]byte, 0, len(text)), v, 0)
}

// Marshal returns the canonical bytes of v, which is made of nil, bool, string,
// int, int64, uint64, float64, json.Number, []string, []any and map[string]any.
// A nil slice or map is an empty one.
func Marshal(v any) ([]byte, error) {
	return appendValue(make([]byte, 0, 384), v, 0)
}

func appendValue(b []byte, v any, depth int) ([]byte, error) {
	switch v := v.(type) {
	case nil:
		return append(b, "null"...), nil
	case bool:
		return strconv.AppendBool(b, v), nil
	case string:
		return appendString(b, v)
	case int:
		return strconv.AppendInt(b, int64(v), 10), nil
	case int64:
		return strconv.AppendInt(b, v, 10), nil
	case uint64:
		return strconv.AppendUint(b, v, 10), nil
	case float64:
		return appendFloat(b, v)
	case json.Number:
		return appendNumber(b, v)
	case integer:
		return append(b, v...), nil
	case []string:
		return appendArray(b, v, depth, func(b []byte, s string, _ int) ([]byte, error) {
			return appendString(b, s)
		})
	case []any:
		return appendArray(b, v, depth, appendValue)
	case map[string]any:
		return appendObject(b, v, depth)
	}
	return nil, fmt.Errorf("a %T has no canonical form", v)
}

func appendArray[T any](
	b []byte, items []T, depth int, appendItem func([]byte, T, int) ([]byte, error),
) (_ []byte, err error) {
	if depth == maxDepth {
		return nil, errTooDeep
	}
	b = append(b, '[')
	for i, item := range items {
		if i > 0 {
			b = append(b, ',')
		}
		if b, err = appendItem(b, item, depth+1); err != nil {
			return nil, err
		}
	}
	return append(b, ']'), nil
}

func appendObject(b []byte, m map[string]any, depth int) (_ []byte, err error) {
	if depth == maxDepth {
		return nil, errTooDeep
	}
	keys := make([]string, 0, 16) // on the stack for most objects
	for k := range m {
		keys = append(keys, k)
	}
	slices.Sort(keys) // UTF-8 sorts as its code points do
	b = append(b, '{')
	for i, k := range keys {
		if i > 0 {
			b = append(b, ',')
		}
		if b, err = appendString(b, k); err != nil {
			return nil, err
		}
		if b, err = appendValue(append(b, ':'), m[k], depth+1); err != nil {
			return nil, err
		}
	}
	return append(b, '}'), nil
}

// shortEscapes maps a byte to the letter that follows its backslash.
var shortEscapes = [utf8.RuneSelf]byte{'"': '"', '\\': '\\', '\b': 'b', '\f': 'f', '\n': 'n', '\r': 'r', '\t': 't'}

func appendString(b []byte, s string) ([]byte, error) {
	b = append(slices.Grow(b, len(s)+2), '"')
	start := 0 // s[start:i] needs no escape and is not yet in b
	for i := 0; i < len(s); {
		if c := s[i]; ' ' <= c && c <= '~' && c != '"' && c != '\\' {
			i++
			continue
		}
		b = append(b, s[start:i]...)
		r, size := utf8.DecodeRuneInString(s[i:])
		switch {
		case r == utf8.RuneError && size == 1:
			return nil, fmt.Errorf("invalid UTF-8 at offset %d of a string", i)
		case r < utf8.RuneSelf && shortEscapes[r] != 0:
			b = append(b, '\\', shortEscapes[r])
		case r > 0xFFFF:
			high, low := utf16.EncodeRune(r)
			b = appendEscape(appendEscape(b, high), low)
		default:
			b = appendEscape(b, r)
		}
		i += size
		start = i
	}
	return append(append(b, s[start:]...), '"'), nil
}

func appendEscape(b []byte, r rune) []byte {
	const hex = "0123456789abcdef"
	return append(b, '\\', 'u', hex[r>>12&15], hex[r>>8&15], hex[r>>4&15], hex[r&15])
}

// appendFloat follows Python's repr: the shortest digits that read back as f,
// with an exponent outside [1e-4, 1e16) and otherwise always with a point.
func appendFloat(b []byte, f float64) ([]byte, error) {
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return nil, errors.New("NaN and Infinity are not JSON numbers")
	}
	if abs := math.Abs(f); abs != 0 && (abs < 1e-4 || abs >= 1e16) {
		return strconv.AppendFloat(b, f, 'e', -1, 64), nil
	}
	start := len(b)
	b = strconv.AppendFloat(b, f, 'f', -1, 64)
	if bytes.IndexByte(b[start:], '.') < 0 {
		b = append(b, ".0"...)
	}
	return b, nil
}

func appendNumber(b []byte, n json.Number) ([]byte, error) {
	p := parser{text: []byte(n)}
	v, err := p.number()
	if err == nil && p.pos < len(n) {
		err = p.unexpected("the end of the number")
	}
	if err != nil {
		return nil, fmt.Errorf("number %.40q: %w", string(n), err)
	}
	return appendValue(b, v, 0)
}
