package celexpr

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"cel.dev/cel-go/common/types"
	"github.com/shopspring/decimal"
)

// Args are the arguments of a call, read once for any number of expressions.
type Args struct {
	values    map[string]any
	spellings map[string][]string // of the keys at any depth, by their folded form
	err       error               // why no expression can read them
}

// ReadArgs reads a JSON object that has no key twice. Every number becomes a double.
func ReadArgs(text []byte) *Args {
	a := &Args{spellings: make(map[string][]string)}
	dec := json.NewDecoder(bytes.NewReader(text))
	dec.UseNumber()
	if dec.Decode(&a.values) != nil {
		a.err = errors.New("the arguments are not a JSON object")
		return a
	}
	a.noteKeys(a.values)
	for key, value := range a.values {
		converted, exact := a.convert(value)
		if !exact {
			converted = types.NewErr("%.80s has a number with more digits than a double keeps", key)
		}
		a.values[key] = converted
	}
	return a
}

// convert also reports whether every number in a value is kept whole.
func (a *Args) convert(value any) (_ any, exact bool) {
	exact = true
	switch value := value.(type) {
	case json.Number:
		return doubleOf(string(value))
	case string:
		return types.String(value), true
	case []any:
		for i, item := range value {
			converted, ok := a.convert(item)
			value[i], exact = converted, exact && ok
		}
	case map[string]any:
		a.noteKeys(value)
		for key, item := range value {
			converted, ok := a.convert(item)
			value[key], exact = converted, exact && ok
		}
	}
	return value, exact
}

// doubleOf reports whether a number is the one that its double is written as.
func doubleOf(text string) (_ types.Double, exact bool) {
	const sureDigits = 15
	f, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return 0, false
	}
	if len(text) <= sureDigits && !strings.ContainsAny(text, "eE") {
		return types.Double(f), true
	}
	written, err := decimal.NewFromString(text)
	if err != nil || f == 0 { // to compare 1e-999999999 would write it out
		return 0, err == nil && written.IsZero()
	}
	return types.Double(f), written.Equal(decimal.NewFromFloat(f))
}

func (a *Args) noteKeys(object map[string]any) {
	here := make(map[string]string, len(object))
	for key := range object {
		folded := fold(key)
		if other, twice := here[folded]; twice {
			a.err = fmt.Errorf("a tool may take the keys %.80q and %.80q for one", min(key, other), max(key, other))
		}
		here[folded] = key
		// Two spellings are enough to find one that differs from any name.
		if known := a.spellings[folded]; len(known) == 0 || len(known) == 1 && known[0] != key {
			a.spellings[folded] = append(known, key)
		}
	}
}

// fold spells a key as the most lenient of JSON's readers match it: in any case, and with or without _ and -.
func fold(key string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' {
			return -1
		}
		return unicode.ToLower(unicode.ToUpper(r))
	}, key)
}

// checkFor says why an expression might not see in the arguments what a tool would.
func (a *Args) checkFor(e *Expr) error {
	if !e.readsArgs {
		return nil
	}
	if a.err != nil {
		return a.err
	}
	for _, f := range e.fields {
		for _, key := range a.spellings[f.folded] {
			if key != f.name {
				return fmt.Errorf("a tool may take the key %.80q for %q", key, f.name)
			}
		}
	}
	return nil
}
