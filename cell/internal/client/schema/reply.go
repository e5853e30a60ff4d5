package schema

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

const (
	maxReplySchema = 32 << 10
	maxSteps       = 300_000 // of one check, which runs in a transaction
)

// A Reply is the schema of a reply. All of it is checked but `format`, which JSON Schema makes a mere note.
// It is for one goroutine.
type Reply struct {
	compiled *jsonschema.Schema
	steps    int
}

// OfReply reads the schema of a reply, and refuses one that it could not wholly check.
func OfReply(text string) (*Reply, error) {
	if len(text) > maxReplySchema {
		return nil, fmt.Errorf("it is %d bytes, and may be at most %d", len(text), maxReplySchema)
	}
	root, err := Parse([]byte(text))
	if err != nil {
		return nil, err
	}
	if err := checkNumbers(text); err != nil {
		return nil, err
	}
	Modernize(root)
	if err := checkRefs(root); err != nil {
		return nil, err
	}
	r := new(Reply)
	formats := r.countSteps(root)
	r.compiled, err = compile(root, func(c *jsonschema.Compiler) {
		c.AssertFormat()
		for _, f := range formats {
			c.RegisterFormat(f)
		}
	})
	return r, err
}

// checkRefs allows references only to parts that Walk visits, since only their steps are counted.
func checkRefs(root Object) error {
	parts, refs := make(map[string]bool), []string(nil)
	_ = Walk(root, func(at string, s Object) { // Parse has checked its depth.
		parts[at] = true
		delete(s, "$id")
		delete(s, "id")
		for _, word := range []string{"$ref", "$dynamicRef", "$recursiveRef"} {
			if ref, ok := s[word].(string); ok {
				refs = append(refs, ref)
			}
		}
	})
	for _, written := range refs {
		if ref, _ := url.PathUnescape(written); !parts[ref] {
			return fmt.Errorf("%.100q is no part of it; refer to one as #/$defs/NAME", written)
		}
	}
	return nil
}

var errTooManySteps = errors.New("it takes too long to check against this schema; make the schema simpler")

// countSteps bounds a check, which a small schema could otherwise make last for ever. The validator has no limit of
// its own, so each part is given a format that counts its work: the one hook that runs before a part's branches.
func (r *Reply) countSteps(root Object) (formats []*jsonschema.Format) {
	_ = Walk(root, func(at string, s Object) { // Parse has checked its depth.
		choices, _ := s["enum"].([]any)
		required, _ := s["required"].([]any)
		pattern, _ := s["pattern"].(string)
		weight := 1 + (len(children(s))+len(choices)+len(required)+len(pattern))/4
		s["format"] = at
		formats = append(formats, &jsonschema.Format{Name: at, Validate: func(value any) error {
			r.steps += weight * (1 + length(value)/16)
			if r.steps > maxSteps {
				panic(errTooManySteps)
			}
			return nil
		}})
	})
	return formats
}

func length(value any) int {
	switch v := value.(type) {
	case string:
		return len(v) / 16
	case []any:
		return len(v)
	case Object:
		return len(v)
	}
	return 0
}

// hugeNumber matches a number that would take long to expand, as the validator does.
var hugeNumber = regexp.MustCompile(`(?:^|[\s:,\[])-?(?:[\d.]{400}|[\d.]+[eE][+-]?\d{4})`)

func checkNumbers(text string) error {
	if hugeNumber.MatchString(quoted.ReplaceAllString(text, `""`)) {
		return errors.New("it has a number of more than 400 digits")
	}
	return nil
}

// Check says why a text is not JSON that fits.
func (r *Reply) Check(text string) (err error) {
	value, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
	if err != nil {
		return fmt.Errorf("it is not JSON: %w", err)
	}
	if err := checkNumbers(text); err != nil {
		return err
	}
	defer func() {
		if r.steps > maxSteps {
			_ = recover()
			err = errTooManySteps
		}
	}()
	r.steps = 0
	return describe(r.compiled.Validate(value))
}

var (
	quoted = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)
	fenced = regexp.MustCompile("(?s)```(?i:json)?\\s*(.*?)```")
)

// Unwrap returns the JSON that a model has put in a fence, or in a sentence. If there is no one
// such value, it returns the text as it is.
func Unwrap(text string) string {
	text = strings.TrimSpace(text)
	candidates := []string{text}
	if fences := fenced.FindAllStringSubmatch(text, 2); len(fences) == 1 {
		candidates = append(candidates, fences[0][1])
	}
	if from, to := strings.IndexAny(text, "{["), strings.LastIndexAny(text, "]}"); from >= 0 && from < to {
		candidates = append(candidates, text[from:to+1])
	}
	for _, candidate := range candidates {
		var compact bytes.Buffer
		if json.Compact(&compact, []byte(candidate)) == nil {
			return compact.String()
		}
	}
	return text
}
