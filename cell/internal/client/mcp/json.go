package mcp

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// decode reads one JSON value that can mean only one thing. Numbers keep their spelling.
func decode(text string) (any, error) {
	if !utf8.ValidString(text) {
		return nil, errors.New("the text is not UTF-8")
	}
	dec := json.NewDecoder(strings.NewReader(text))
	dec.UseNumber()
	v, err := decodeValue(dec, 1)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, errors.New("the JSON ends too soon")
	} else if err != nil {
		return nil, err
	}
	if _, err := dec.Token(); !errors.Is(err, io.EOF) {
		return nil, errors.New("there is more text after the JSON")
	}
	return v, nil
}

func decodeValue(dec *json.Decoder, depth int) (any, error) {
	token, err := dec.Token()
	if number, ok := token.(json.Number); ok {
		return number, checkNumber(string(number))
	}
	if _, ok := token.(json.Delim); !ok {
		return token, err
	}
	if depth > maxDepth {
		return nil, fmt.Errorf("the JSON is more than %d levels deep", maxDepth)
	}
	list, object := []any{}, map[string]any{}
	for dec.More() {
		var key json.Token
		if token == json.Delim('{') {
			if key, err = dec.Token(); err != nil {
				return nil, err
			}
		}
		v, err := decodeValue(dec, depth+1)
		if err != nil {
			return nil, err
		}
		if name, ok := key.(string); !ok {
			list = append(list, v)
		} else if _, twice := object[name]; twice {
			return nil, fmt.Errorf("the key %.80q appears twice", name)
		} else {
			object[name] = v
		}
	}
	if _, err = dec.Token(); token == json.Delim('{') {
		return object, err
	}
	return list, err
}

func checkNumber(number string) error {
	_, exponent, ok := strings.Cut(strings.ToLower(number), "e")
	if n, err := strconv.Atoi(exponent); len(number) > maxDigits || ok && (err != nil || n > maxDigits || n < -maxDigits) {
		return fmt.Errorf("the number %.20s has more than %d digits", number, maxDigits)
	}
	return nil
}

// encode writes a decoded value for a person to approve: compact, with sorted
// keys, and with nothing escaped but what JSON needs and what cannot be seen.
func encode(v any) []byte { return appendValue(nil, v) }

func appendValue(b []byte, v any) []byte {
	switch v := v.(type) {
	case map[string]any:
		b = append(b, '{')
		for i, key := range slices.Sorted(maps.Keys(v)) {
			if i > 0 {
				b = append(b, ',')
			}
			b = appendValue(append(appendString(b, key), ':'), v[key])
		}
		return append(b, '}')
	case []any:
		b = append(b, '[')
		for i, item := range v {
			if i > 0 {
				b = append(b, ',')
			}
			b = appendValue(b, item)
		}
		return append(b, ']')
	case string:
		return appendString(b, v)
	case nil:
		return append(b, "null"...)
	}
	return fmt.Append(b, v) // a bool or a json.Number
}

var shortEscapes = map[rune]string{'"': `\"`, '\\': `\\`, '\n': `\n`, '\r': `\r`, '\t': `\t`}

func appendString(b []byte, s string) []byte {
	b = append(b, '"')
	for _, r := range s {
		if ' ' <= r && r <= '~' && r != '"' && r != '\\' {
			b = append(b, byte(r))
			continue
		}
		switch escape, short := shortEscapes[r]; {
		case short:
			b = append(b, escape...)
		case unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp): // These can hide or reorder text.
			for _, unit := range utf16.AppendRune(nil, r) {
				b = fmt.Appendf(b, `\u%04x`, unit)
			}
		default:
			b = utf8.AppendRune(b, r)
		}
	}
	return append(b, '"')
}
