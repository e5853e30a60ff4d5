// Package doc reads a JSON document for a compiler. Every value knows its path,
// a value of the wrong kind is reported and replaced by a default so that one
// pass finds every fault, and keys that nobody read are reported at the end.
package doc

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"

	"github.com/cellward/cellward/cell/world/internal/limits"
)

// object is a JSON object that remembers the order of its keys and which of
// them were read.
type object struct {
	keys    []string
	members map[string]*member
	wanted  []string // keys that were asked for and are absent
	opened  bool
}

type member struct {
	raw  any // nil, bool, float64, string, []any or *object
	read bool
}

func (o *object) add(key string, raw any) {
	if o.members == nil {
		o.members = map[string]*member{}
	}
	o.keys = append(o.keys, key)
	o.members[key] = &member{raw: raw}
}

// Clean returns text as UTF-8 with no byte order mark. It accepts UTF-16 that
// starts with one, which is how some Windows programs save.
func Clean(text []byte) ([]byte, error) {
	if bytes.HasPrefix(text, []byte{0xff, 0xfe}) || bytes.HasPrefix(text, []byte{0xfe, 0xff}) {
		return unicode.UTF16(unicode.BigEndian, unicode.ExpectBOM).NewDecoder().Bytes(text)
	}
	text = bytes.TrimLeft(text, "\uFEFF")
	if utf8.Valid(text) {
		return text, nil
	}
	at := 0
	for {
		r, width := utf8.DecodeRune(text[at:])
		if r == utf8.RuneError && width == 1 {
			return nil, fmt.Errorf("%s: the text is not UTF-8", position(text, at))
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
		root.Fail("Split it, or move bulk data out of it.", "the file is larger than the limit of %d MiB", limits.TemplateBytes>>20)
		return root, false
	}
	text, err := Clean(text)
	if err != nil {
		root.Fail("Save the file as UTF-8.", "%v", err)
		return root, false
	}
	p := parser{text: text, dec: json.NewDecoder(bytes.NewReader(text)), root: root}
	p.dec.UseNumber()
	if root.raw, ok = p.value(); !ok {
		return root, false
	}
	if _, err := p.dec.Token(); !errors.Is(err, io.EOF) {
		return root, p.malformed()
	}
	return root, true
}

type parser struct {
	text  []byte
	dec   *json.Decoder
	root  Node
	trail []step // from the root to the value being read
}

func (p *parser) fail(hint, format string, args ...any) bool {
	at := p.root
	for _, s := range p.trail {
		at = at.child(s, nil)
	}
	at.Fail(hint, format, args...)
	return false
}

// malformed reports a syntax error. The token reader's offsets are not exact,
// so the text is scanned again to find the place.
func (p *parser) malformed() bool {
	const hint = "JSON needs double quotes, and allows no comments and no comma after the last item."
	if len(bytes.TrimSpace(p.text)) == 0 {
		return p.fail("Write a JSON object.", "the file is empty")
	}
	var syntax *json.SyntaxError
	if err := json.Unmarshal(p.text, new(json.RawMessage)); errors.As(err, &syntax) {
		return p.fail(hint, "not valid JSON at %s: %v", position(p.text, int(syntax.Offset)-1), err)
	}
	return p.fail(hint, "not valid JSON")
}

func (p *parser) value() (any, bool) {
	token, err := p.dec.Token()
	if err != nil {
		return nil, p.malformed()
	}
	switch token := token.(type) {
	case json.Number:
		x, err := strconv.ParseFloat(string(token), 64)
		if err != nil {
			return nil, p.fail("Numbers go up to about 1.8e308.", "the number is too large")
		}
		return x + 0, true
	case json.Delim:
		if len(p.trail) >= limits.Nesting {
			return nil, p.fail("Flatten the structure.", "nested more than %d deep", limits.Nesting)
		}
		return p.container(token == '{')
	}
	return token, true
}

func (p *parser) container(isObject bool) (any, bool) {
	obj, list := new(object), []any{}
	for p.dec.More() {
		next := step{index: len(list)}
		if isObject {
			token, err := p.dec.Token()
			key, ok := token.(string)
			if err != nil || !ok {
				return nil, p.malformed()
			}
			next = step{key: key, index: -1}
		}
		p.trail = append(p.trail, next)
		if isObject && obj.members[next.key] != nil {
			return nil, p.fail("Remove one of the two.", "the key %s appears twice", Quote(next.key))
		}
		raw, ok := p.value()
		if !ok {
			return nil, false
		}
		p.trail = p.trail[:len(p.trail)-1]
		if isObject {
			obj.add(next.key, raw)
		} else {
			list = append(list, raw)
		}
	}
	if _, err := p.dec.Token(); err != nil {
		return nil, p.malformed()
	}
	if isObject {
		return obj, true
	}
	return list, true
}
