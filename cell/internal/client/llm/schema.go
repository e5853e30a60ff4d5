package llm

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
)

var anthropicProperty = regexp.MustCompile(`^[a-zA-Z0-9_.-]{1,64}$`)

// adapt rewrites a schema into the part of JSON Schema that model APIs take,
// or says why it cannot. The result may allow more than the original: it only
// guides the model, and arguments are checked against the original.
func adapt(schema []byte, strictNames bool) ([]byte, error) {
	if text := string(bytes.TrimSpace(schema)); text == "" || text == "null" || text == "true" {
		schema = []byte("{}")
	}
	root, ok := parseSchema(schema)
	if !ok {
		return nil, errors.New("its schema is not a JSON object")
	}
	original, _ := parseSchema(schema)
	if err := mend(root, 0); err != nil {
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
		return schema, nil // This keeps the author's order of properties, which models follow.
	}
	return marshal(root)
}

func parseSchema(schema []byte) (root object, ok bool) {
	dec := json.NewDecoder(bytes.NewReader(schema))
	dec.UseNumber()
	ok = json.Valid(schema) && dec.Decode(&root) == nil
	return root, ok
}

func allows(kind any, name string) bool {
	list, _ := kind.([]any)
	return kind == name || slices.Contains(list, any(name))
}

// mend gives every array its items, and refuses what points outside the schema.
func mend(node any, depth int) error {
	schema, ok := node.(object)
	if !ok {
		return nil
	}
	if depth > maxSchemaDepth {
		return fmt.Errorf("its schema is more than %d levels deep", maxSchemaDepth)
	}
	if ref, ok := schema["$ref"].(string); ok && !strings.HasPrefix(ref, "#") {
		return errors.New("its schema refers to another document")
	}
	if tuple, ok := schema["items"].([]any); ok { // the older spelling of prefixItems
		schema["prefixItems"] = tuple
		delete(schema, "items")
	}
	if _, ok := schema["items"].(object); !ok && allows(schema["type"], "array") {
		schema["items"] = object{}
	}
	for _, child := range subschemas(schema) {
		if err := mend(child, depth+1); err != nil {
			return err
		}
	}
	return nil
}

func subschemas(schema object) []any {
	var all []any
	for word, value := range schema {
		switch word {
		case "items", "additionalProperties", "contains", "not", "if", "then", "else":
			all = append(all, value)
		case "allOf", "anyOf", "oneOf", "prefixItems":
			list, _ := value.([]any)
			all = append(all, list...)
		case "properties", "patternProperties", "$defs", "definitions":
			named, _ := value.(object)
			all = slices.AppendSeq(all, maps.Values(named))
		}
	}
	return all
}

// A flattener collects the properties of a top-level union into one object.
type flattener struct {
	root, properties object
	followed         map[string]bool // each $ref is followed once, which ends cycles
}

// gather adds a branch's properties, and returns the names that it always requires.
func (f *flattener) gather(node any) (required []any) {
	schema, _ := node.(object)
	properties, _ := schema["properties"].(object)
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
	list := func(word string) []any { l, _ := schema[word].([]any); return l }
	require(list("required"))
	if ref, ok := schema["$ref"].(string); ok && !f.followed[ref] {
		f.followed[ref] = true
		require(f.gather(f.resolve(ref)))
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

func (f *flattener) resolve(ref string) any {
	var node any = f.root
	for _, step := range strings.Split(ref, "/")[1:] {
		parent, _ := node.(object)
		node = parent[strings.NewReplacer("~1", "/", "~0", "~").Replace(step)]
	}
	return node
}
