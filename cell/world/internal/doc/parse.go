// Package doc reads a JSON document for a compiler. Every value knows its path,
// a value of the wrong kind is reported and replaced by a default so that one
// pass finds every fault, and keys that nobody read are reported at the end.
package doc

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/cellward/cellward/cell/world/internal/limits"
)

// object is a JSON object that remembers the order of its keys and which of
// them were read.
type object struct {
	members []member
	index   map[string]int // only if there are many
	unread  int
	wanted  []string // absent keys that were asked for while some were unread
	opened  bool
}

type member struct {
	key  string
	raw  any // nil, bool, float64, string, []any or *object
	read bool
}

func (o *object) add(key string, raw any) {
	const many = 16
	o.members = append(o.members, member{key: key, raw: raw})
	o.unread++
	if len(o.members) == many {
		o.index = map[string]int{}
	}
	for i := len(o.index); o.index != nil && i < len(o.members); i++ {
		o.index[o.members[i].key] = i
	}
}

// find returns the member with a key, or nil.
func (o *object) find(key string) *member {
	i, ok := o.index[key]
	if o.index == nil {
		i = slices.IndexFunc(o.members, func(m member) bool { return m.key == key })
		ok = i >= 0
	}
	if !ok {
		return nil
	}
	return &o.members[i]
}

// take returns a member's value and counts it as read.
func (o *object) take(m *member) any {
	if !m.read {
		m.read = true
		o.unread--
	}
	return m.raw
}

// CheckUTF8 says where a text stops being UTF-8, if it does.
func CheckUTF8(text []byte) error {
	if utf8.Valid(text) {
		return nil
	}
	at := 0
	for {
		r, width := utf8.DecodeRune(text[at:])
		if r == utf8.RuneError && width == 1 {
			return fmt.Errorf("%s: the text is not UTF-8", position(text, at))
		}
		at += width
	}
}

func position(text []byte, offset int) string {
	before := text[:max(0, min(offset, len(text)))]
	column := utf8.RuneCount(before[bytes.LastIndexByte(before, '\n')+1:]) + 1
	return fmt.Sprintf("line %d, column %d", bytes.Count(before, []byte{'\n'})+1, column)
}

// Parse reads one JSON value. If it cannot, ok is false and the root's Issues
// say why.
func Parse(text []byte) (root Node, ok bool) {
	root = Node{doc: new(document)}
	if len(text) > limits.TemplateBytes {
		root.Fail("Split it, or move bulk data out of it.", "the file is larger than the limit of %d MiB",
			limits.TemplateBytes>>20)
		return root, false
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	if err == nil {
		err = CheckUTF8(text)
	}
	if err != nil {
		root.Fail("Save the file as UTF-8.", "%v", err)
		return root, false
	}
	if len(bytes.TrimSpace(text)) == 0 {
		root.Fail("Write a JSON object.", "the file is empty")
		return root, false
	}
	p := parser{rest: text, root: root}
	if !json.Valid(text) {
		p.syntax = json.Unmarshal(text, new(json.RawMessage))
		if fault, ok := errors.AsType[*json.SyntaxError](p.syntax); ok {
			p.rest = text[:max(fault.Offset-1, 0)]
		}
		p.syntax = fmt.Errorf("not valid JSON at %s: %w", position(text, len(p.rest)), p.syntax)
	}
	if root.raw, ok = p.value(); ok && p.syntax != nil {
		ok = p.malformed()
	}
	return root, ok
}

// parser builds values from text that encoding/json has passed. Where that found
// a fault, the text is cut short, so running out of it gives the fault's path.
type parser struct {
	rest   []byte
	syntax error
	root   Node
	trail  []step // from the root to the value being read
}

func (p *parser) fail(hint, format string, args ...any) bool {
	at := p.root
	for _, s := range p.trail {
		at = at.child(s, nil)
	}
	at.Fail(hint, format, args...)
	return false
}

func (p *parser) malformed() bool {
	return p.fail("JSON needs double quotes, and allows no comments and no comma after the last item.", "%v", p.syntax)
}

// peek skips space and punctuation, and returns the next byte, or 0 at the end.
func (p *parser) peek() byte {
	p.rest = bytes.TrimLeft(p.rest, " \t\r\n,:")
	if len(p.rest) == 0 {
		return 0
	}
	return p.rest[0]
}

func (p *parser) value() (any, bool) {
	switch first := p.peek(); first {
	case '{', '[':
		if len(p.trail) >= limits.Nesting {
			return nil, p.fail("Flatten the structure.", "nested more than %d deep", limits.Nesting)
		}
		p.rest = p.rest[1:]
		return p.container(first == '{')
	case '"':
		return p.text()
	}
	length := bytes.IndexAny(p.rest, " \t\r\n,]}")
	if length < 0 {
		length = len(p.rest)
	}
	word := string(p.rest[:length])
	p.rest = p.rest[length:]
	switch word {
	case "true", "false":
		return word == "true", true
	case "null":
		return nil, true
	}
	x, err := strconv.ParseFloat(word, 64)
	switch {
	case errors.Is(err, strconv.ErrRange):
		return nil, p.fail("Numbers go up to about 1.8e308.", "the number is too large")
	case err != nil:
		return nil, p.malformed()
	}
	return x + 0, true
}

func (p *parser) text() (text string, ok bool) {
	escaped := false
	for i := 1; i < len(p.rest); i++ {
		switch p.rest[i] {
		case '\\':
			escaped = true
			i++
		case '"':
			quoted := p.rest[:i+1]
			p.rest = p.rest[i+1:]
			if !escaped {
				return string(quoted[1:i]), true
			}
			err := json.Unmarshal(quoted, &text)
			return text, err == nil || p.malformed()
		}
	}
	return "", p.malformed()
}

func (p *parser) container(isObject bool) (any, bool) {
	var obj *object
	if isObject {
		obj = new(object)
	}
	list := []any{}
	for next := p.peek(); next != '}' && next != ']'; next = p.peek() {
		at, ok := step{index: len(list)}, next != 0 || p.malformed()
		if ok && isObject {
			at.index = -1
			at.key, ok = p.text()
		}
		if !ok {
			return nil, false
		}
		p.trail = append(p.trail, at)
		if isObject && obj.find(at.key) != nil {
			return nil, p.fail("Remove one of the two.", "the key %s appears twice", Quote(at.key))
		}
		raw, ok := p.value()
		if !ok {
			return nil, false
		}
		p.trail = p.trail[:len(p.trail)-1]
		if isObject {
			obj.add(at.key, raw)
		} else {
			list = append(list, raw)
		}
	}
	p.rest = p.rest[1:]
	if isObject {
		return obj, true
	}
	return list, true
}
