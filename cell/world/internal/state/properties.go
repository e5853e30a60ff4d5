package state

import (
	"encoding/json"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/cellward/cellward/cell/world/internal/value"
)

// Properties is a set of named values that never changes. A write to an entity
// replaces its set, so a perception can hold one without copying it.
type Properties struct {
	sorted []property
}

type property struct {
	name  string
	value any
}

// NewProperties returns the set of plain values in m.
func NewProperties(m map[string]any) Properties {
	sorted := make([]property, 0, len(m))
	for name, v := range m {
		sorted = append(sorted, property{name, v})
	}
	slices.SortFunc(sorted, func(a, b property) int { return strings.Compare(a.name, b.name) })
	return Properties{sorted}
}

func (p Properties) find(name string) (int, bool) {
	low, high := 0, len(p.sorted)
	for low < high {
		mid := (low + high) / 2
		order := strings.Compare(p.sorted[mid].name, name)
		if order == 0 {
			return mid, true
		}
		if order < 0 {
			low = mid + 1
		} else {
			high = mid
		}
	}
	return low, false
}

// index returns a property's place, or -1.
func (p Properties) index(name string) int {
	const few = 8 // up to here, testing each for equality beats a search
	if len(p.sorted) <= few {
		for i := range p.sorted {
			if p.sorted[i].name == name {
				return i
			}
		}
	} else if i, ok := p.find(name); ok {
		return i
	}
	return -1
}

func (p Properties) shared(name string) any {
	if i := p.index(name); i >= 0 {
		return p.sorted[i].value
	}
	return nil
}

// Len returns how many properties there are.
func (p Properties) Len() int { return len(p.sorted) }

// Has reports whether a property is there and is not null.
func (p Properties) Has(name string) bool { return p.shared(name) != nil }

// Get returns a copy of a property's value, or nil. Numbers are float64.
func (p Properties) Get(name string) any { return value.Copy(p.shared(name)) }

// Number returns a property as a number, or 0 if it is not one.
func (p Properties) Number(name string) float64 { return value.NumberOr(p.shared(name), 0) }

// All yields copies of the properties in order of name.
func (p Properties) All() iter.Seq2[string, any] {
	return func(yield func(string, any) bool) {
		for _, prop := range p.sorted {
			if !yield(prop.name, value.Copy(prop.value)) {
				return
			}
		}
	}
}

// Only returns the properties whose names keep accepts.
func (p Properties) Only(keep func(name string) bool) Properties {
	kept := make([]property, 0, len(p.sorted))
	for _, prop := range p.sorted {
		if keep(prop.name) {
			kept = append(kept, prop)
		}
	}
	return Properties{kept}
}

// With returns the set with one plain value written.
func (p Properties) With(name string, v any) Properties {
	p, _ = p.with(name, v)
	return p
}

// with returns the set with one value written, and the value that it had.
func (p Properties) with(name string, v any) (_ Properties, old any) {
	was, i := p.sorted, p.index(name)
	if i < 0 {
		i, _ = p.find(name)
		return Properties{slices.Concat(was[:i], []property{{name, v}}, was[i:])}, nil
	}
	sorted := make([]property, len(was)) // in this form the compiler joins it to the copy
	copy(sorted, was)
	sorted[i].value = v
	return Properties{sorted}, was[i].value
}

func (p Properties) asMap() map[string]any {
	m := make(map[string]any, len(p.sorted))
	for _, prop := range p.sorted {
		m[prop.name] = prop.value
	}
	return m
}

func (p Properties) size() int {
	total := 0
	for _, prop := range p.sorted {
		total += len(prop.name) + value.Size(prop.value)
	}
	return total
}

func (p Properties) String() string { return fmt.Sprint(p.asMap()) }

// MarshalJSON writes the properties as an object.
func (p Properties) MarshalJSON() ([]byte, error) { return json.Marshal(p.asMap()) }

// UnmarshalJSON reads the properties from an object.
func (p *Properties) UnmarshalJSON(text []byte) error {
	var m map[string]any
	err := json.Unmarshal(text, &m)
	*p = NewProperties(m)
	return err
}
