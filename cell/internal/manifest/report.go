package manifest

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cellward/cellward/cell/internal/text/spell"
)

// A report gathers faults. A path reads like crew[0].tools[1], and the whole manifest's is empty.
type report struct {
	lines  map[string]int  // of each path that the file gives a value
	broken map[string]bool // paths with a fault, of which no more is said
	faults []fault
}

type fault struct {
	line int
	text string
}

func newReport() *report { return &report{lines: map[string]int{}, broken: map[string]bool{}} }

func field(path, key string) string {
	if path == "" {
		return key
	}
	return path + "." + key
}

func item(path string, i int) string { return fmt.Sprintf("%s[%d]", path, i) }

// fault blames path, at its own line or that of the nearest value around it, unless either has a fault already.
func (r *report) fault(path, format string, args ...any) {
	at := path
	for r.lines[at] == 0 && !r.broken[at] && at != "" {
		at = at[:max(strings.LastIndexAny(at, ".["), 0)]
	}
	if !r.broken[at] {
		r.faultAt(r.lines[at], path, format, args...)
		r.broken[path] = true
	}
}

func (r *report) faultAt(line int, path, format string, args ...any) {
	if path != "" {
		path += ": "
	}
	r.faults = append(r.faults, fault{
		line, fmt.Sprintf("line %d: %s%s", max(line, 1), path, fmt.Sprintf(format, args...)),
	})
}

func (r *report) err() error {
	slices.SortStableFunc(r.faults, func(a, b fault) int { return cmp.Compare(a.line, b.line) })
	var errs []error
	for _, f := range r.faults[:min(len(r.faults), maxFaults)] {
		errs = append(errs, errors.New(f.text))
	}
	if more := len(r.faults) - maxFaults; more > 0 {
		errs = append(errs, fmt.Errorf("and %d more", more))
	}
	return errors.Join(errs...)
}

// hint names the choice nearest to a wrong word, or else all of them.
func hint(word string, choices []string) string {
	word = strings.ToLower(strings.TrimSpace(word[:min(len(word), 64)]))
	best, least := "", len(word)/3+2
	for _, choice := range choices {
		d := spell.Distance(word, choice)
		if len(word) > 2 && (strings.Contains(choice, word) || strings.Contains(word, choice)) {
			d = min(d, 2)
		}
		if d < least {
			best, least = choice, d
		}
	}
	if best != "" {
		return fmt.Sprintf("did you mean %q?", best)
	}
	return "use one of " + strings.Join(choices, ", ")
}
