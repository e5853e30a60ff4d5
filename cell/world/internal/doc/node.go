package doc

import (
	"iter"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/cellward/cellward/cell/world/internal/limits"
	"github.com/cellward/cellward/cell/world/internal/value"
)

// A Node is one value of a document, or the absence of one. Null counts as
// absent.
type Node struct {
	doc    *document
	parent *Node // nil at the root
	step   step
	raw    any
}

// step leads from a container to a value: by index, or by key if index is -1.
type step struct {
	key   string
	index int
}

func (n Node) child(s step, raw any) Node {
	return Node{doc: n.doc, parent: &n, step: s, raw: raw}
}

// Path returns where n is, such as actions[0].name. The root's path is empty.
func (n Node) Path() string {
	switch {
	case n.parent == nil:
		return ""
	case n.step.index >= 0:
		return n.parent.Path() + "[" + strconv.Itoa(n.step.index) + "]"
	case n.parent.parent == nil:
		return shorten(n.step.key)
	}
	return n.parent.Path() + "." + shorten(n.step.key)
}

// Present reports whether there is a value other than null.
func (n Node) Present() bool { return n.raw != nil }

// Used reports whether there is a value other than null, false, zero or empty.
func (n Node) Used() bool {
	if obj, ok := n.raw.(*object); ok {
		return len(obj.members) > 0
	}
	return value.Truthy(n.raw)
}

// IsObject reports whether n is a JSON object.
func (n Node) IsObject() bool { _, ok := n.raw.(*object); return ok }

// IsList reports whether n is a JSON array.
func (n Node) IsList() bool { _, ok := n.raw.([]any); return ok }

// AsText returns n if it is text, and reports nothing if it is not.
func (n Node) AsText() (string, bool) { s, ok := n.raw.(string); return s, ok }

// Has reports whether n is an object with the key, without counting it as read.
func (n Node) Has(key string) bool {
	obj, ok := n.raw.(*object)
	return ok && obj.find(key) != nil
}

// expect returns n's value as a T, reporting a value of any other kind.
func expect[T any](n Node, kind string) (T, bool) {
	v, ok := n.raw.(T)
	if !ok && n.raw != nil {
		n.Fail("Write "+kind+" here.", "expected %s, found %s", kind, describe(n.raw))
	}
	return v, ok
}

func describe(raw any) string {
	switch raw := raw.(type) {
	case string:
		return "the text " + Quote(raw)
	case []any:
		return "a list"
	case *object:
		return "an object"
	}
	return value.Text(raw)
}

// Get returns the member of an object under key, or else under an alias.
func (n Node) Get(key string, aliases ...string) Node {
	found := n.child(step{key, -1}, nil)
	obj, ok := expect[*object](n, "an object")
	if !ok {
		return found
	}
	if !obj.opened {
		obj.opened = true
		n.doc.opened = append(n.doc.opened, n)
	}
	for _, name := range append([]string{key}, aliases...) {
		if m := obj.find(name); m == nil && obj.unread > 0 {
			obj.wanted = append(obj.wanted, name)
		} else if m != nil && obj.take(m) != nil && found.raw == nil {
			found.step.key, found.raw = name, m.raw
		}
	}
	return found
}

// Ignore accepts keys that have no effect, so that they are not called unknown.
func (n Node) Ignore(keys ...string) {
	for _, key := range keys {
		n.Get(key)
	}
}

// Items yields the items of a list.
func (n Node) Items() iter.Seq[Node] {
	list, _ := expect[[]any](n, "a list")
	return func(yield func(Node) bool) {
		for i, raw := range list {
			if !yield(Node{doc: n.doc, parent: &n, step: step{index: i}, raw: raw}) {
				return
			}
		}
	}
}

// Members yields the members of an object in the order written.
func (n Node) Members() iter.Seq2[string, Node] {
	obj, ok := expect[*object](n, "an object")
	return func(yield func(string, Node) bool) {
		for i := 0; ok && i < len(obj.members); i++ {
			m := &obj.members[i]
			ok = yield(m.key, Node{doc: n.doc, parent: &n, step: step{m.key, -1}, raw: obj.take(m)})
		}
	}
}

// Prose returns text of any length, or "" if it is absent. A number is accepted
// as its text.
func (n Node) Prose() string {
	if x, ok := n.raw.(float64); ok {
		return value.Text(x)
	}
	s, _ := expect[string](n, "text")
	return s
}

// Text is Prose for a short text such as a name, with a fallback if it is absent.
func (n Node) Text(fallback string) string {
	s := n.Prose()
	if len(s) > limits.NameBytes {
		n.Fail("Shorten it.", "a name cannot be longer than %d bytes", limits.NameBytes)
		return fallback
	}
	if n.raw == nil {
		return fallback
	}
	return s
}

// Name returns text that must be there and must not be empty.
func (n Node) Name() string {
	if n.raw == nil || n.raw == "" {
		n.Fail("Give it a value.", "is required")
	}
	return n.Text("")
}

// Keyword returns n's text trimmed and in lower case, or fallback if it is empty.
func (n Node) Keyword(fallback string) string {
	if word := strings.ToLower(strings.TrimSpace(n.Text(""))); word != "" {
		return word
	}
	return fallback
}

// Texts returns a list of texts. One text alone counts as a list of one.
func (n Node) Texts() []string {
	if _, ok := n.AsText(); ok {
		return slices.DeleteFunc([]string{n.Text("")}, func(s string) bool { return s == "" })
	}
	var texts []string
	for item := range n.Items() {
		texts = append(texts, item.Text(""))
	}
	return texts
}

// Number returns n's number, or fallback if it is absent. The text of a number
// is accepted.
func (n Node) Number(fallback float64) float64 {
	if s, ok := n.AsText(); ok {
		if x, ok := value.Number(s); ok {
			return x
		}
	}
	if x, ok := expect[float64](n, "a number"); ok {
		return x
	}
	return fallback
}

// Int is Number without the fraction, kept within 32 bits.
func (n Node) Int(fallback int) int {
	return int(max(-math.MaxInt32, min(math.MaxInt32, n.Number(float64(fallback)))))
}

// Bool returns n's truth value, or fallback if it is absent.
func (n Node) Bool(fallback bool) bool {
	if b, ok := expect[bool](n, "true or false"); ok {
		return b
	}
	return fallback
}

// Value returns n as a plain value.
func (n Node) Value() any { return plain(n.raw) }

// Stored is Value for a value that a run will keep, which must be within limits.
func (n Node) Stored() any {
	v, err := value.Plain(n.Value())
	if err != nil {
		n.Fail("Put it in a table and read the parts with $lookup.", "%v", err)
	}
	return v
}

// Map returns an object as a plain map, which is never nil.
func (n Node) Map() map[string]any {
	if obj, ok := expect[*object](n, "an object"); ok {
		return plain(obj).(map[string]any)
	}
	return map[string]any{}
}

func plain(raw any) any {
	switch raw := raw.(type) {
	case []any:
		list := make([]any, len(raw))
		for i, item := range raw {
			list[i] = plain(item)
		}
		return list
	case *object:
		out := make(map[string]any, len(raw.members))
		for i := range raw.members {
			out[raw.members[i].key] = plain(raw.take(&raw.members[i]))
		}
		return out
	}
	return raw
}

// Substitute offers every text in n, itself included, to replace, and puts the
// plain value that it returns in the text's place. It skips n's members that are
// named in except.
func Substitute(n Node, except []string, replace func(text string, at Node) (any, bool)) {
	switch raw := n.raw.(type) {
	case []any:
		for item := range n.Items() {
			Substitute(item, nil, replace)
		}
	case *object:
		parent := new(n)
		for _, m := range raw.members {
			if !slices.Contains(except, m.key) {
				Substitute(Node{doc: n.doc, parent: parent, step: step{m.key, -1}, raw: m.raw}, nil, replace)
			}
		}
	case string:
		v, ok := replace(raw, n)
		if !ok || n.parent == nil {
			return
		}
		if n.step.index >= 0 {
			n.parent.raw.([]any)[n.step.index] = fromPlain(v)
		} else {
			n.parent.raw.(*object).find(n.step.key).raw = fromPlain(v)
		}
	}
}

func fromPlain(v any) any {
	switch v := v.(type) {
	case []any:
		list := make([]any, len(v))
		for i, item := range v {
			list[i] = fromPlain(item)
		}
		return list
	case map[string]any:
		obj := new(object)
		for _, key := range slices.Sorted(maps.Keys(v)) {
			obj.add(key, fromPlain(v[key]))
		}
		return obj
	}
	return v
}

// Bounds reads a range from its two ends, either of which may be absent.
func Bounds(low, high Node, fallback value.Bounds) value.Bounds {
	b := value.Bounds{Min: low.Number(fallback.Min), Max: high.Number(fallback.Max)}
	if b.Min > b.Max {
		low.Fail("Lower the min or raise the max.", "the min, %v, is above the max, %v", b.Min, b.Max)
		return fallback
	}
	return b
}
