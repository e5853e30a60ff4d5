package schema

import (
	"maps"
	"net/url"
	"slices"
	"strings"
)

// Modernize rewrites, in place, the spellings of OpenAPI 3.0 and of drafts 3 and 4, which servers mix with later ones.
func Modernize(root Object) {
	_ = Walk(root, func(_ string, s Object) { // Parse has checked its depth.
		exclusiveBound(s, "exclusiveMinimum", "minimum")
		exclusiveBound(s, "exclusiveMaximum", "maximum")
		gatherRequired(s)
		allowNull(s)
	})
	if draft, _ := root["$schema"].(string); strings.Contains(draft, "draft-04") || strings.Contains(draft, "draft-03") {
		delete(root, "$schema")
	}
}

// exclusiveBound turns a flag beside a bound into a bound of its own.
func exclusiveBound(s Object, flag, bound string) {
	exclusive, isFlag := s[flag].(bool)
	if !isFlag {
		return
	}
	delete(s, flag)
	if exclusive && s[bound] != nil {
		s[flag] = s[bound]
		delete(s, bound)
	}
}

// gatherRequired moves each property's `required: true` into its object's list.
func gatherRequired(s Object) {
	if _, isFlag := s["required"].(bool); isFlag {
		delete(s, "required")
	}
	properties, _ := s["properties"].(Object)
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		property, _ := properties[name].(Object)
		listed, _ := s["required"].([]any)
		if property["required"] == true && !slices.Contains(listed, any(name)) {
			s["required"] = append(listed, name)
		}
	}
}

// allowNull spells `nullable: true` as a type or a branch.
func allowNull(s Object) {
	nullable, isFlag := s["nullable"].(bool)
	if isFlag {
		delete(s, "nullable")
	}
	if !nullable {
		return
	}
	switch kind := s["type"].(type) {
	case string:
		s["type"] = with([]any{kind}, "null")
	case []any:
		s["type"] = with(kind, "null")
	}
	if choices, ok := s["enum"].([]any); ok {
		s["enum"] = with(choices, nil)
	}
	branch := Object{}
	for _, word := range []string{"$ref", "allOf", "anyOf", "oneOf", "const"} {
		if value, ok := s[word]; ok {
			branch[word] = value
			delete(s, word)
		}
	}
	if len(branch) > 0 {
		s["anyOf"] = []any{branch, Object{"type": "null"}}
	}
}

func with(list []any, item any) []any {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

// DropDanglingRefs removes each $ref to a part that the schema lacks, so that anything is allowed there.
func DropDanglingRefs(root Object) {
	_ = Walk(root, func(_ string, s Object) { // Parse has checked its depth.
		written, _ := s["$ref"].(string)
		ref, _ := url.PathUnescape(written)
		if strings.HasPrefix(ref, "#/") && Resolve(root, ref) == nil {
			delete(s, "$ref")
		}
	})
}
