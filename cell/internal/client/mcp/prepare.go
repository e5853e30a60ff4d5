package mcp

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// Prepare checks a model's arguments against a tool's schema, and returns the
// exact bytes that Call will send. It adds no defaults and fetches nothing.
// Preparing its result changes nothing. Its errors are written for the model.
func Prepare(schema []byte, arguments string) ([]byte, error) {
	tooLong := fmt.Errorf("the arguments are longer than %d KiB; send less in one call", maxArguments>>10)
	if len(arguments) > maxArguments {
		return nil, tooLong
	}
	v, err := decode(cmp.Or(strings.TrimSpace(arguments), "{}"))
	if err != nil {
		return nil, fmt.Errorf("the arguments are not usable JSON: %w", err)
	}
	if _, ok := v.(map[string]any); !ok {
		return nil, errors.New(`the arguments must be one JSON object, such as {"name": "value"}`)
	}
	exact := encode(v)
	if len(exact) > maxArguments {
		return nil, tooLong
	}
	compiled, err := compile(schema)
	if err != nil {
		return nil, fmt.Errorf("this tool cannot be called, since its schema cannot be used: %.400s", words(err.Error()))
	}
	if err := compiled.Validate(v); err != nil {
		return nil, fmt.Errorf("the arguments do not fit the tool's schema: %s", describe(err))
	}
	return exact, nil
}

// compile tries the older drafts too, since servers write them without saying so.
func compile(schema []byte) (*jsonschema.Schema, error) {
	doc, err := decode(cmp.Or(strings.TrimSpace(string(schema)), "{}"))
	if err != nil {
		return nil, err
	}
	if doc == nil {
		doc = true
	}
	const name = "mcp:///schema"
	var first error
	for _, draft := range []*jsonschema.Draft{jsonschema.Draft2020, jsonschema.Draft7, jsonschema.Draft4} {
		c := jsonschema.NewCompiler()
		c.DefaultDraft(draft)
		c.UseLoader(noLoader{}) // The default one reads files.
		c.UseRegexpEngine(compilePattern)
		if err := c.AddResource(name, doc); err != nil {
			return nil, err
		}
		compiled, err := c.Compile(name)
		if err == nil {
			return compiled, nil
		}
		first = cmp.Or(first, err)
	}
	return nil, first
}

type noLoader struct{}

func (noLoader) Load(string) (any, error) {
	return nil, errors.New("other documents are never fetched")
}

var anything = regexp.MustCompile("")

// compilePattern leaves to the server those patterns that Go cannot run, such
// as the lookahead in common patterns for e-mail addresses.
func compilePattern(pattern string) (jsonschema.Regexp, error) {
	if re, err := regexp.Compile(pattern); err == nil {
		return re, nil
	}
	return anything, nil
}

func describe(err error) string {
	root, ok := errors.AsType[*jsonschema.ValidationError](err)
	if !ok {
		return err.Error()
	}
	all := problems(root, message.NewPrinter(language.English))
	slices.Sort(all)
	all = slices.Compact(all)
	if len(all) > maxProblems {
		all = append(all[:maxProblems], fmt.Sprintf("and %d more", len(all)-maxProblems))
	}
	return strings.Join(all, "; ")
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
