package mcp

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/cellward/cellward/cell/internal/client/schema"
)

var errLongArguments = fmt.Errorf("the arguments are longer than %d KiB; send less in one call", maxArguments>>10)

// Prepare checks a model's arguments against a tool's schema, and returns the
// exact bytes that Call will send. It adds no defaults and fetches nothing.
// Preparing its result changes nothing. Its errors are written for the model.
func Prepare(ofTool []byte, arguments string) ([]byte, error) {
	if len(arguments) > maxArguments {
		return nil, errLongArguments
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
		return nil, errLongArguments
	}
	compiled, err := schema.OfTool(ofTool)
	if err != nil {
		return nil, fmt.Errorf("this tool cannot be called, since its schema cannot be used: %w", err)
	}
	if err := compiled.Check(v); err != nil {
		return nil, fmt.Errorf("the arguments do not fit the tool's schema: %w", err)
	}
	return exact, nil
}
