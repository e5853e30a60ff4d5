package canon

import (
	"bytes"
	"fmt"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"
)

// An integer is a JSON integer of any size, in its canonical spelling.
type integer string

// A parser reads RFC 8259 JSON. It exists because encoding/json lets duplicate
// keys through and replaces bad Unicode silently.
type parser struct {
	text []byte
	pos  int // the next byte to read
}

func parse(text []byte) (any, error) {
	p := parser{text: text}
	if p.take("\xff\xfe") || p.take("\xfe\xff") {
		return nil, errorAt(0, "the text must be saved as UTF-8, but has a UTF-16 byte order mark")
	}
	p.take("\uFEFF")
	v, err := p.value(0)
	if err != nil {
		return nil, err
	}
	p.skipSpace()
	if p.pos < len(text) {
		return nil, errorAt(p.pos, "trailing text after the value")
	}
	return v, nil
}

func errorAt(offset int, cause string) error {
	return fmt.Errorf("%s at offset %d", cause, offset)
}

func (p *parser) unexpected(want string) error {
	r, size := utf8.DecodeRune(p.text[p.pos:])
	switch {
	case size == 0:
		return errorAt(p.pos, "expected "+want+" but the text ends")
	case r == utf8.RuneError && size == 1:
		return errorAt(p.pos, "invalid UTF-8")
	}
	return errorAt(p.pos, fmt.Sprintf("expected %s but found %q", want, r))
}

// take consumes s if it comes next.
func (p *parser) take(s string) bool {
	if !bytes.HasPrefix(p.text[p.pos:], []byte(s)) {
		return false
	}
	p.pos += len(s)
	return true
}

// token consumes white space, then s if it comes next.
func (p *parser) token(s string) bool {
	p.skipSpace()
	return p.take(s)
}

// peek returns the next byte, or 0 at the end.
func (p *parser) peek() byte {
	if p.pos == len(p.text) {
		return 0
	}
	return p.text[p.pos]
}

func (p *parser) skipSpace() {
	for c := p.peek(); c == ' ' || c == '\t' || c == '\n' || c == '\r'; c = p.peek() {
		p.pos++
	}
}

func (p *parser) value(depth int) (any, error) {
	p.skipSpace()
	switch start, c := p.pos, p.peek(); {
	case c == '"':
		return p.string()
	case (c == '{' || c == '[') && depth == maxDepth:
		return nil, errorAt(start, errTooDeep.Error())
	case p.take("{"):
		return p.object(depth + 1)
	case p.take("["):
		return p.array(depth + 1)
	case p.take("true"):
		return true, nil
	case p.take("false"):
		return false, nil
	case p.take("null"):
		return nil, nil
	case p.take("NaN"), p.take("Infinity"), p.take("-Infinity"):
		return nil, errorAt(start, string(p.text[start:p.pos])+" is not a JSON number")
	case c == '-' || isDigit(c):
		return p.number()
	}
	return nil, p.unexpected("a value")
}

func (p *parser) array(depth int) (any, error) {
	var items []any
	for !p.token("]") {
		if len(items) > 0 && !p.take(",") {
			return nil, p.unexpected("',' or ']'")
		}
		item, err := p.value(depth)
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	return items, nil
}

func (p *parser) object(depth int) (any, error) {
	members := map[string]any{}
	for !p.token("}") {
		if len(members) > 0 && !p.take(",") {
			return nil, p.unexpected("',' or '}'")
		}
		p.skipSpace()
		start := p.pos
		key, err := p.string()
		if err != nil {
			return nil, err
		}
		if _, seen := members[key]; seen {
			return nil, errorAt(start, fmt.Sprintf("duplicate key %.64q", key))
		}
		if !p.token(":") {
			return nil, p.unexpected("':'")
		}
		if members[key], err = p.value(depth); err != nil {
			return nil, err
		}
	}
	return members, nil
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// digits consumes a run of digits and reports whether there was one.
func (p *parser) digits() bool {
	start := p.pos
	for isDigit(p.peek()) {
		p.pos++
	}
	return p.pos > start
}

// number returns a float64 if the text has a fraction or an exponent, and
// otherwise an integer.
func (p *parser) number() (any, error) {
	start := p.pos
	p.take("-")
	if !p.take("0") && !p.digits() {
		return nil, p.unexpected("a digit")
	}
	whole := p.pos
	if p.take(".") && !p.digits() {
		return nil, p.unexpected("a digit")
	}
	if p.take("e") || p.take("E") {
		_ = p.take("+") || p.take("-")
		if !p.digits() {
			return nil, p.unexpected("a digit")
		}
	}
	text := string(p.text[start:p.pos])
	if text == "-0" {
		return integer("0"), nil
	}
	if p.pos == whole {
		return integer(text), nil
	}
	f, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return nil, errorAt(start, "number overflows to Infinity")
	}
	return f, nil
}

func (p *parser) string() (string, error) {
	if !p.take(`"`) {
		return "", p.unexpected("a string in double quotes")
	}
	var escaped []byte // what precedes start, once there has been an escape
	start := p.pos
	for {
		switch r, size := utf8.DecodeRune(p.text[p.pos:]); {
		case r == '"':
			p.pos++
			return string(escaped) + string(p.text[start:p.pos-1]), nil
		case r == '\\':
			escaped = append(escaped, p.text[start:p.pos]...)
			r, err := p.escape()
			if err != nil {
				return "", err
			}
			escaped, start = utf8.AppendRune(escaped, r), p.pos
		case r < ' ':
			return "", errorAt(p.pos, fmt.Sprintf("unescaped control character %q in a string", r))
		case r == utf8.RuneError && size <= 1:
			return "", p.unexpected("a closing quote")
		default:
			p.pos += size
		}
	}
}

var unescapes = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// escape reads one backslash escape, or the two that make a surrogate pair.
func (p *parser) escape() (rune, error) {
	start := p.pos
	if r, ok := p.unicodeEscape(); ok {
		if !utf16.IsSurrogate(r) {
			return r, nil
		}
		low, _ := p.unicodeEscape()
		r = utf16.DecodeRune(r, low)
		if r == utf8.RuneError {
			return 0, errorAt(start, "lone surrogate")
		}
		return r, nil
	}
	p.pos++
	c := unescapes[p.peek()]
	if c == 0 {
		return 0, errorAt(start, "invalid escape")
	}
	p.pos++
	return rune(c), nil
}

// unicodeEscape consumes \uXXXX if it comes next.
func (p *parser) unicodeEscape() (rune, bool) {
	rest := p.text[p.pos:]
	if len(rest) < 6 || rest[0] != '\\' || rest[1] != 'u' {
		return 0, false
	}
	unit, err := strconv.ParseUint(string(rest[2:6]), 16, 16)
	if err != nil {
		return 0, false
	}
	p.pos += 6
	return rune(unit), true
}
