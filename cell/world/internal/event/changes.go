package event

import (
	"iter"

	"github.com/cellward/cellward/cell/world/internal/value"
)

// A Change is one thing that an effect did: a write to a property, or whatever
// Other describes.
type Change struct {
	Entity, Field string
	Old, New      any
	Hidden        bool // the property is hidden, so only rules may see Old and New
	Other         map[string]any
}

// Changes is what an action or the derived rules have done, encoded as it happens.
type Changes struct {
	encoded []byte
	marks   []mark
}

// A mark follows each change.
type mark struct {
	end  int // in encoded
	size int // estimated, of all the changes so far
}

// Reset empties the list.
func (c *Changes) Reset() {
	c.encoded = c.encoded[:0]
	c.marks = c.marks[:0]
}

// Add appends a change.
func (c *Changes) Add(change Change) {
	b := putBool(c.room(), change.Other != nil)
	if change.Other != nil {
		c.keep(putMap(b, change.Other), 2*value.Size(nil)+value.MapSize(change.Other))
		return
	}
	b = putValue(putValue(putText(putText(b, change.Entity), change.Field), change.Old), change.New)
	c.keep(putBool(b, change.Hidden), len(change.Entity)+len(change.Field)+value.Size(change.Old)+value.Size(change.New))
}

// AddNumber is Add for a property that went from one number to another.
func (c *Changes) AddNumber(entity, field Name, from, to float64, hidden bool) {
	b := putNumber(putNumber(putName(putName(putBool(c.room(), false), entity), field), from), to)
	c.keep(putBool(b, hidden), len(entity.Text)+len(field.Text)+2*value.NumberSize)
}

// room returns the encoding so far, to be appended to and passed to keep.
func (c *Changes) room() []byte {
	if c.encoded == nil {
		return make([]byte, 0, 64)
	}
	return c.encoded
}

func (c *Changes) keep(encoded []byte, size int) {
	c.encoded = encoded
	c.marks = append(c.marks, mark{len(encoded), c.Size() + size})
}

// Len returns how many changes there are.
func (c *Changes) Len() int { return len(c.marks) }

// Size estimates the bytes of the changes when written out.
func (c *Changes) Size() int { return c.before(len(c.marks)).size }

func (c *Changes) before(i int) mark {
	if i == 0 {
		return mark{}
	}
	return c.marks[i-1]
}

// Last returns the newest change as the template's own rules see it. There must be one.
func (c *Changes) Last(g *Glossary) map[string]any {
	return readChange(&reader{c.encoded[c.before(len(c.marks)-1).end:], g}, true)
}

// A Fact is one change, as the body of derived_fact.
type Fact struct {
	Size    int
	encoded []byte
}

// Facts yields each change by itself.
func (c *Changes) Facts() iter.Seq[Fact] {
	return func(yield func(Fact) bool) {
		for i, to := range c.marks {
			if from := c.before(i); !yield(Fact{to.size - from.size, c.encoded[from.end:to.end]}) {
				return
			}
		}
	}
}

func readChange(r *reader, secrets bool) map[string]any {
	if r.bool() {
		return r.object()
	}
	entity, field, from, to, hidden := r.text(), r.text(), r.value(), r.value(), r.bool()
	if hidden && !secrets {
		return map[string]any{"entity": entity, "field": field, "hidden": true}
	}
	return map[string]any{"entity": entity, "field": field, "old": from, "new": to}
}
