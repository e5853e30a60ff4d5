// Package schema reads JSON Schemas as tools and people write them, and checks values against them.
// It fetches nothing.
package schema

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

const (
	maxDepth    = 64
	maxProblems = 8 // with a value, told at once
)

// An Object is a schema, or a part of one.
type Object = map[string]any

// Parse reads a schema, keeping its numbers exact. None at all allows anything.
func Parse(text []byte) (Object, error) {
	switch string(bytes.TrimSpace(text)) {
	case "", "null", "true":
		return Object{}, nil
	}
	doc, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	root, ok := doc.(Object)
	if err != nil || !ok {
		return nil, errors.New("it is not a JSON object")
	}
	return root, Walk(root, func(string, Object) {})
}

// Walk visits a schema and then each within it, with its place as a $ref gives that. visit may change the schema.
func Walk(root Object, visit func(ref string, s Object)) error { return walk(root, "#", 0, visit) }

func walk(s Object, ref string, depth int, visit func(string, Object)) error {
	if depth > maxDepth {
		return fmt.Errorf("it is more than %d levels deep", maxDepth)
	}
	visit(ref, s)
	within := children(s)
	for _, step := range slices.Sorted(maps.Keys(within)) {
		child, ok := within[step].(Object)
		if !ok {
			continue
		}
		if err := walk(child, ref+"/"+step, depth+1, visit); err != nil {
			return err
		}
	}
	return nil
}

var (
	escape   = strings.NewReplacer("~", "~0", "/", "~1")
	unescape = strings.NewReplacer("~1", "/", "~0", "~")
)

// children returns the schemas directly within one, by the steps that lead to each.
func children(s Object) map[string]any {
	all := make(map[string]any)
	for word, value := range s {
		switch word {
		case "properties", "patternProperties", "dependentSchemas", "dependencies", "$defs", "definitions":
			named, _ := value.(Object)
			for name, child := range named {
				all[word+"/"+escape.Replace(name)] = child
			}
		case "items", "prefixItems", "additionalItems", "unevaluatedItems", "contains", "additionalProperties",
			"unevaluatedProperties", "propertyNames", "allOf", "anyOf", "oneOf", "not", "if", "then", "else":
			list, isList := value.([]any)
			for i, child := range list {
				all[word+"/"+strconv.Itoa(i)] = child
			}
			if !isList {
				all[word] = value
			}
		}
	}
	return all
}

// Resolve returns what a $ref of the form #/a/b points to, or nil.
func Resolve(root Object, ref string) any {
	var node any = root
	for _, step := range strings.Split(ref, "/")[1:] {
		switch parent := node.(type) {
		case Object:
			node = parent[unescape.Replace(step)]
		case []any:
			i, err := strconv.Atoi(step)
			if err != nil || i < 0 || i >= len(parent) {
				return nil
			}
			node = parent[i]
		default:
			return nil
		}
	}
	return node
}

// compile tries the older drafts too, since people write them without saying so.
func compile(root Object, prepare func(*jsonschema.Compiler)) (*jsonschema.Schema, error) {
	const name = "cellward:///schema"
	var first error
	for _, draft := range []*jsonschema.Draft{jsonschema.Draft2020, jsonschema.Draft7, jsonschema.Draft4} {
		c := jsonschema.NewCompiler()
		c.DefaultDraft(draft)
		c.UseLoader(noLoader{}) // The default one reads files.
		prepare(c)
		if err := c.AddResource(name, root); err != nil {
			return nil, err
		}
		compiled, err := c.Compile(name)
		if err == nil {
			return compiled, nil
		}
		first = cmp.Or(first, err)
	}
	if invalid, ok := errors.AsType[*jsonschema.SchemaValidationError](first); ok {
		return nil, describe(invalid.Err)
	}
	words := strings.Fields(strings.ReplaceAll(first.Error(), name, ""))
	return nil, fmt.Errorf("%.400s", strings.Join(words, " "))
}

type noLoader struct{}

func (noLoader) Load(string) (any, error) {
	return nil, errors.New("other documents are never fetched")
}

// A Tool is the schema of a tool's arguments. What cannot be checked here is left to its server.
type Tool struct{ compiled *jsonschema.Schema }

// tools has the schemas that were last read, since each call to a tool needs its own.
var tools, _ = lru.New[[sha256.Size]byte, Tool](128) // It fails only for a size of 0.

// OfTool reads the schema of a tool.
func OfTool(text []byte) (Tool, error) {
	key := sha256.Sum256(text)
	if t, ok := tools.Get(key); ok {
		return t, nil
	}
	t, err := readTool(text)
	if err == nil {
		tools.Add(key, t)
	}
	return t, err
}

func readTool(text []byte) (Tool, error) {
	root, err := Parse(text)
	if err != nil {
		return Tool{}, err
	}
	Modernize(root)
	DropDanglingRefs(root)
	compiled, err := compile(root, func(c *jsonschema.Compiler) { c.UseRegexpEngine(compilePattern) })
	return Tool{compiled}, err
}

// Check says how a value, whose numbers are json.Numbers, does not fit.
func (t Tool) Check(value any) error { return describe(t.compiled.Validate(value)) }

var anything = regexp.MustCompile("")

// compilePattern passes those patterns that Go cannot run, such as the lookahead in common ones for e-mail addresses.
func compilePattern(pattern string) (jsonschema.Regexp, error) {
	if re, err := regexp.Compile(pattern); err == nil {
		return re, nil
	}
	return anything, nil
}

func describe(err error) error {
	root, ok := errors.AsType[*jsonschema.ValidationError](err)
	if !ok {
		return err
	}
	all := problems(root, message.NewPrinter(language.English))
	slices.Sort(all)
	all = slices.Compact(all)
	if len(all) > maxProblems {
		all = append(all[:maxProblems], fmt.Sprintf("and %d more", len(all)-maxProblems))
	}
	return errors.New(strings.Join(all, "; "))
}

func problems(e *jsonschema.ValidationError, p *message.Printer) (all []string) {
	for _, cause := range e.Causes {
		all = append(all, problems(cause, p)...)
	}
	if all != nil {
		return all
	}
	problem := e.ErrorKind.LocalizedString(p)
	if len(e.InstanceLocation) > 0 {
		problem = strings.Join(e.InstanceLocation, ".") + ": " + problem
	}
	return []string{fmt.Sprintf("%.300s", problem)}
}
