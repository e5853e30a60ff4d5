package policy

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cellward/cellward/cell/internal/client/schema"
	"github.com/cellward/cellward/cell/internal/kernel/hold"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/cell/internal/manifest"
	"github.com/cellward/cellward/cell/internal/text/celexpr"
	"github.com/cellward/cellward/cell/internal/text/spell"
)

// This file holds a policy's expressions to its tools' schemas.

// A Misfit is a field that an expression reads, and that is not as it expects.
type Misfit struct {
	Key string // of the expression in its policy, as "when" or "limit.sum"
	spell.Miss
}

// Misfits checks a policy against the schemas of its tools, by their names. who begins each sentence.
func Misfits(who string, spec manifest.Policy, schemas map[string][]byte) (all []Misfit) {
	r, err := compile(spec)
	if err != nil {
		return nil // A manifest's checks have refused it.
	}
	roots := make(map[string]schema.Object)
	for tool, text := range schemas {
		roots[tool], _ = schema.Parse(text) // One that cannot be read declares nothing.
	}
	tested := make(map[string]bool)
	for i, e := range []*celexpr.Expr{r.when, r.sum, r.by} {
		if e == nil {
			continue
		}
		reads := e.Reads()
		if e == r.sum && e.Path() != nil {
			reads = append(slices.Clone(reads), celexpr.Read{Path: e.Path(), As: "number"})
		}
		for _, read := range reads {
			tested[read.Path[0]] = tested[read.Path[0]] || read.Tested
			if miss := misfit(who, read, roots, tested[read.Path[0]] || spec.Class == hold.Routine); miss.Words != "" {
				all = append(all, Misfit{[]string{"when", "limit.sum", "limit.by"}[i], miss})
			}
		}
	}
	return all
}

// misfit passes over a tool that lacks the field if that is harmless.
func misfit(who string, read celexpr.Read, roots map[string]schema.Object, harmless bool) spell.Miss {
	last := len(read.Path) - 1
	var having, lacking, others, types []string
	for _, tool := range slices.Sorted(maps.Keys(roots)) {
		parent := shapeOf(roots[tool], read.Path[:last])
		if found := parent.step(read.Path[last]); len(found.options) > 0 {
			having, types = append(having, tool), append(types, found.types()...)
		} else if names := parent.names(); len(names) > 0 || last == 0 {
			lacking, others = append(lacking, tool), append(others, names...)
		}
	}
	field := "args." + strings.ReplaceAll(strings.Join(read.Path, "."), "."+celexpr.Item, celexpr.Item)
	reads := who + " reads " + field
	switch {
	case len(having) == 0 && len(others) > 0:
		slices.Sort(others)
		hint := spell.Hint(read.Path[last], others)
		if hint == "" {
			hint = "; the fields there are " + rpc.Brief(strings.Join(slices.Compact(others), ", "), 200)
		}
		return spell.Miss{Words: reads + ", which is not in the schema of " + someTools(lacking) + hint, Sure: true}
	case len(having) == 0:
	case read.As != "" && !slices.Contains(types, read.As) && !slices.Contains(types, anyType):
		return spell.Miss{Words: fmt.Sprintf("%s as a %s, and in %s it is of type %s",
			reads, read.As, someTools(having), types[0]), Sure: true}
	case len(lacking) > 0 && last == 0 && !harmless:
		return spell.Miss{Words: fmt.Sprintf("%s, so it applies to every call of %s, where that is missing; "+
			"list fewer tools, or begin its when with has(%s) &&", reads, someTools(lacking), field)}
	}
	return spell.Miss{}
}

func someTools(names []string) string {
	const most = 3
	if len(names) > most {
		names = append(slices.Clone(names[:most]), fmt.Sprint(len(names)-most, " more"))
	}
	return rpc.Series(names, "and")
}

// A shape is every schema that one value may have.
type shape struct {
	root    schema.Object
	options []schema.Object
}

// maxOptions bounds a shape, whatever cycles a schema has.
const maxOptions = 64

func shapeOf(root schema.Object, path []string) shape {
	s := shape{root: root}
	s.add(root)
	for _, name := range path {
		s = s.step(name)
	}
	return s
}

func (s *shape) add(node any) {
	if node == true {
		node = schema.Object{}
	}
	o, ok := node.(schema.Object)
	if !ok || len(s.options) == maxOptions {
		return
	}
	s.options = append(s.options, o)
	if ref, ok := o["$ref"].(string); ok {
		s.add(schema.Resolve(s.root, ref))
	}
	for _, key := range combiners {
		branches, _ := o[key].([]any)
		for _, branch := range branches {
			s.add(branch)
		}
	}
}

var combiners = []string{"allOf", "anyOf", "oneOf"}

func (s shape) step(name string) shape {
	next := shape{root: s.root}
	for _, o := range s.options {
		properties, _ := o["properties"].(schema.Object)
		next.add(properties[name])
		if name == celexpr.Item {
			next.add(o["items"])
		}
		if _, isMap := o["additionalProperties"].(schema.Object); isMap || o["patternProperties"] != nil {
			next.add(true)
		}
	}
	return next
}

func (s shape) names() (names []string) {
	for _, o := range s.options {
		properties, _ := o["properties"].(schema.Object)
		names = slices.AppendSeq(names, maps.Keys(properties))
	}
	return names
}

const anyType = "any"

func (s shape) types() (types []string) {
	for _, o := range s.options {
		defers := o["$ref"] != nil || slices.ContainsFunc(combiners, func(key string) bool { return o[key] != nil })
		switch given := o["type"].(type) {
		case string:
			types = append(types, given)
		case []any:
			for _, name := range given {
				types = append(types, fmt.Sprint(name))
			}
		default:
			if !defers {
				types = append(types, anyType)
			}
		}
	}
	if slices.Contains(types, "integer") {
		types = append(types, "number")
	}
	if len(types) == 0 {
		return []string{anyType}
	}
	return types
}
