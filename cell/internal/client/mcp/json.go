package mcp

import (
	"bytes"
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

	"github.com/go-json-experiment/json/jsontext"
)

// decode reads one JSON value that can mean only one thing. Numbers keep their spelling.
func decode(text string) (any, error) {
	if !utf8.ValidString(text) {
		return nil, errors.New("the text is not UTF-8")
	}
	dec := jsontext.NewDecoder(bytes.NewBufferString(text),
		jsontext.AllowInvalidUTF8(true),    // half of an escaped surrogate pair becomes U+FFFD
		jsontext.AllowDuplicateNames(true), // decodeObject refuses them, by name
	)
	v, err := decodeValue(dec)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, errors.New("the JSON ends too soon")
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return nil, syntax.Err
	}
	if err != nil {
		return nil, err
	}
	if _, err := dec.ReadToken(); !errors.Is(err, io.EOF) {
		return nil, errors.New("there is more text after the JSON")
	}
	return v, nil
}

func decodeValue(dec *jsontext.Decoder) (any, error) {
	token, err := dec.ReadToken()
	if err != nil {
		return nil, err
	}
	if dec.StackDepth() > maxDepth {
		return nil, fmt.Errorf("the JSON is more than %d levels deep", maxDepth)
	}
	switch token.Kind() {
	case '{':
		return decodeObject(dec)
	case '[':
		return decodeList(dec)
	case '"':
		return token.String(), nil
	case '0':
		number := token.String()
		return json.Number(number), checkNumber(number)
	case 't', 'f':
		return token.Bool(), nil
	}
	return nil, nil //nolint:nilnil // JSON's null
}

func decodeObject(dec *jsontext.Decoder) (map[string]any, error) {
	object := map[string]any{}
	for {
		switch dec.PeekKind() {
		case 't', 'f', 'n': // which the decoder would take for a misspelt true, false or null
			return nil, errors.New("a key must be in double quotes")
		}
		key, err := dec.ReadToken()
		if err != nil || key.Kind() == '}' {
			return object, err
		}
		name := key.String()
		if _, twice := object[name]; twice {
			return nil, fmt.Errorf("the key %.80q appears twice", name)
		}
		if object[name], err = decodeValue(dec); err != nil {
			return nil, err
		}
	}
}

func decodeList(dec *jsontext.Decoder) ([]any, error) {
	list := []any{}
	for dec.PeekKind() != ']' {
		v, err := decodeValue(dec)
		if err != nil {
			return nil, err
		}
		list = append(list, v)
	}
	_, err := dec.ReadToken()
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
	b = slices.Grow(b, len(s)+len(`""}`))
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
