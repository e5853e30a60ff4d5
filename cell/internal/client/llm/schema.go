package llm

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/cellward/cellward/cell/internal/client/schema"
)

var anthropicProperty = regexp.MustCompile(`^[a-zA-Z0-9_.-]{1,64}$`)

type adaptation struct {
	schema      [sha256.Size]byte
	strictNames bool
}

// adapted has the schemas that were last adapted, since each call to a model needs those of all its tools.
var adapted, _ = lru.New[adaptation, []byte](512) // It fails only for a size of 0.

// adaptOnce is adapt, for a caller that does not change the result.
func adaptOnce(text []byte, strictNames bool) ([]byte, error) {
	key := adaptation{sha256.Sum256(text), strictNames}
	if result, ok := adapted.Get(key); ok {
		return result, nil
	}
	result, err := adapt(text, strictNames)
	if err == nil && len(result) <= maxKeptSchema {
		adapted.Add(key, result)
	}
	return result, err
}

// adapt rewrites a schema into the part of JSON Schema that model APIs take,
// or says why it cannot. The result may allow more than the original: it only
// guides the model, and arguments are checked against the original.
func adapt(text []byte, strictNames bool) ([]byte, error) {
	root, err := schema.Parse(text)
	if err != nil {
		return nil, fmt.Errorf("its schema cannot be used: %w", err)
	}
	original, _ := schema.Parse(text)
	if err := mend(root); err != nil {
		return nil, err
	}
	if kind, typed := root["type"]; typed && !allows(kind, "object") {
		return nil, errors.New("its arguments are not an object")
	}
	f := flattener{root: root, properties: object{}, followed: map[string]bool{}}
	if required := f.gather(root); len(required) > 0 {
		root["required"] = required
	} else {
		delete(root, "required")
	}
	for _, word := range []string{"$ref", "allOf", "anyOf", "oneOf", "not", "enum", "const"} {
		if _, ok := root[word]; ok {
			delete(root, word)
			delete(root, "unevaluatedProperties") // It counted on the branches.
		}
	}
	root["type"], root["properties"] = "object", f.properties
	for _, name := range slices.Sorted(maps.Keys(f.properties)) {
		if strictNames && !anthropicProperty.MatchString(name) {
			return nil, fmt.Errorf("the API does not take an argument named %q", name)
		}
	}
	if reflect.DeepEqual(root, original) {
		return text, nil // This keeps the author's order of properties, which models follow.
	}
	return marshal(root)
}

func allows(kind any, name string) bool {
	list, _ := kind.([]any)
	return kind == name || slices.Contains(list, any(name))
}

// mend rewrites what servers refuse a whole request for, and refuses what points outside the schema.
func mend(root object) (fault error) {
	schema.Modernize(root)
	schema.DropDanglingRefs(root)
	err := schema.Walk(root, func(_ string, s object) {
		if ref, ok := s["$ref"].(string); ok && !strings.HasPrefix(ref, "#") {
			fault = errors.New("its schema refers to another document")
		}
		if tuple, ok := s["items"].([]any); ok { // the older spelling of prefixItems
			s["prefixItems"] = tuple
			delete(s, "items")
		}
		if _, ok := s["items"].(object); !ok && allows(s["type"], "array") {
			s["items"] = object{}
		}
		if pattern, ok := s["pattern"].(string); ok && !portable(pattern) {
			delete(s, "pattern")
		}
		byPattern, _ := s["patternProperties"].(object)
		for pattern := range byPattern {
			if !portable(pattern) {
				delete(s, "patternProperties")
				delete(s, "additionalProperties") // It counted on the patterns.
			}
		}
	})
	return cmp.Or(fault, err)
}

// portable reports whether a pattern has no lookaround, backreference or Unicode class, which makers refuse.
func portable(pattern string) bool {
	_, err := regexp.Compile(pattern)
	return err == nil && !strings.Contains(strings.ToLower(pattern), `\p{`)
}

// simplified keeps of an adapted schema only its names, types and descriptions.
func simplified(text []byte) []byte {
	root, err := schema.Parse(text)
	if err != nil {
		return []byte(`{"type":"object","properties":{}}`)
	}
	kept := []string{"type", "description", "properties", "required", "items", "enum"}
	_ = schema.Walk(root, func(_ string, s object) { // Parse has checked its depth.
		maps.DeleteFunc(s, func(word string, _ any) bool { return !slices.Contains(kept, word) })
		if kinds, ok := s["type"].([]any); ok && len(kinds) > 0 {
			s["type"] = kinds[0]
		}
	})
	plain, _ := marshal(root) // It was read from JSON.
	return plain
}

// A flattener collects the properties of a top-level union into one object.
type flattener struct {
	root, properties object
	followed         map[string]bool // each $ref is followed once, which ends cycles
}

// gather adds a branch's properties, and returns the names that it always requires.
func (f *flattener) gather(node any) (required []any) {
	s, _ := node.(object)
	properties, _ := s["properties"].(object)
	for name, p := range properties {
		if had, ok := f.properties[name]; ok && !reflect.DeepEqual(had, p) {
			p = object{"anyOf": []any{had, p}}
		}
		f.properties[name] = p
	}
	require := func(names []any) {
		for _, name := range names {
			if _, ok := name.(string); ok && !slices.Contains(required, name) {
				required = append(required, name)
			}
		}
	}
	list := func(word string) []any { l, _ := s[word].([]any); return l }
	require(list("required"))
	if ref, ok := s["$ref"].(string); ok && !f.followed[ref] {
		f.followed[ref] = true
		require(f.gather(schema.Resolve(f.root, ref)))
	}
	for _, branch := range list("allOf") {
		require(f.gather(branch))
	}
	for _, word := range []string{"anyOf", "oneOf"} {
		var common []any
		for i, branch := range list(word) {
			names := f.gather(branch)
			if i == 0 {
				common = names
			}
			common = slices.DeleteFunc(slices.Clone(common), func(name any) bool { return !slices.Contains(names, name) })
		}
		require(common)
	}
	return required
}
