package world

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
	"sync"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/cellward/cellward/cell/world/internal/doc"
	"github.com/cellward/cellward/cell/world/internal/engine"
	"github.com/cellward/cellward/cell/world/internal/value"
	"github.com/cellward/cellward/did/canon"
)

// A Template is a compiled world. It never changes, so any number of runs may
// share it at once.
type Template struct {
	compiled *engine.Template
	text     []byte // as UTF-8, with no byte order mark
	warnings []Issue
	digest   func() string
}

// A LoadError lists the faults that keep a template from loading.
type LoadError struct{ Issues []Issue }

func (e *LoadError) Error() string {
	lines := make([]string, len(e.Issues))
	for i, issue := range e.Issues {
		lines[i] = issue.String()
	}
	return strings.Join(lines, "\n")
}

// Lint returns every fault in a template: its errors, then its warnings.
func (k Kernel) Lint(template []byte) []Issue {
	_, issues := engine.Compile(template, k.registry(), k.Edition)
	return issues
}

// Compile checks a template and compiles its expressions. A faulty one gives a
// *LoadError.
func (k Kernel) Compile(template []byte) (*Template, error) {
	compiled, issues := engine.Compile(template, k.registry(), k.Edition)
	if compiled == nil || k.Strict && len(issues) > 0 {
		return nil, &LoadError{slices.DeleteFunc(issues, func(i Issue) bool { return i.Severity != doc.Error && !k.Strict })}
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), template)
	if err != nil {
		return nil, err
	}
	return &Template{compiled, text, issues, sync.OnceValue(func() string { return digest(text) })}, nil
}

// digest returns the SHA-256 of a JSON text's canonical bytes, in hex. A text that
// has none, such as one with a lone surrogate, is hashed as it stands.
func digest(text []byte) string {
	if canonical, err := canon.FromJSON(text); err == nil {
		text = canonical
	}
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:])
}

// Name returns the world's name.
func (t *Template) Name() string { return t.compiled.Brief.Name }

// Continuous reports whether the world runs on an event-driven clock, not in rounds.
func (t *Template) Continuous() bool { return t.compiled.Continuous() }

// Warnings returns what Lint found in the template.
func (t *Template) Warnings() []Issue { return slices.Clone(t.warnings) }

// Actions describes the template's actions in declaration order.
func (t *Template) Actions() []Action {
	actions := slices.Clone(t.compiled.Actions)
	for i, a := range actions {
		actions[i].Parameters = make([]map[string]any, len(a.Parameters))
		for j, p := range a.Parameters {
			actions[i].Parameters[j] = value.CopyMap(p)
		}
	}
	return actions
}
