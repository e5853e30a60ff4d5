package doc

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/cellward/cellward/cell/world/internal/limits"
)

// The severities of an Issue.
const (
	Error   = "error"
	Warning = "warning"
)

// An Issue is one fault in a document.
type Issue struct {
	Severity string `json:"severity"` // "error" or "warning"
	Path     string `json:"path"`     // empty for the document as a whole
	Message  string `json:"message"`
	Hint     string `json:"hint"` // what to do about it
}

func (i Issue) String() string {
	where := i.Path
	if where != "" {
		where += ": "
	}
	return strings.TrimSpace(where + i.Message + ". " + i.Hint)
}

type document struct {
	errors, warnings []Issue
	faulted          map[string]bool // paths that have an error
	opened           []Node          // objects read key by key
	tolerant         bool            // Reject only warns
}

// Fail reports an error at n. Only the first at each path is kept, and none
// beneath a value that is already at fault.
func (n Node) Fail(hint, format string, args ...any) {
	d := n.doc
	if len(d.errors) >= limits.Issues {
		return
	}
	path := n.Path()
	if d.faulted[path] || n.raw == nil && n.parent != nil && d.faulted[n.parent.Path()] {
		return
	}
	if d.faulted == nil {
		d.faulted = map[string]bool{}
	}
	d.faulted[path] = true
	d.errors = append(d.errors, Issue{Error, path, fmt.Sprintf(format, args...), hint})
}

// Warn reports something at n that loads but is probably a mistake.
func (n Node) Warn(hint, format string, args ...any) {
	if d := n.doc; len(d.warnings) < limits.Issues {
		d.warnings = append(d.warnings, Issue{Warning, n.Path(), fmt.Sprintf(format, args...), hint})
	}
}

// Reject is Fail for a fault that the first release let pass. In the template of a run
// that was stored then, it is Warn.
func (n Node) Reject(hint, format string, args ...any) {
	if n.doc.tolerant {
		n.Warn(hint, format, args...)
	} else {
		n.Fail(hint, format, args...)
	}
}

// Tolerate has Reject only warn, in the document that root is of.
func Tolerate(root Node) { root.doc.tolerant = true }

// Only rejects each key of an object that is not listed, for objects in which a key
// that had no effect would make a run wrong.
func (n Node) Only(keys ...string) {
	for key, member := range n.Members() {
		if key != "description" && !slices.Contains(keys, key) {
			member.Reject(suggest(key, keys), "unknown key %s", Quote(key))
		}
	}
}

// Unknown reports an error at n: name is not one of the known things of a kind.
func (n Node) Unknown(kind, name string, known []string) {
	if len(n.doc.errors) < limits.Issues {
		n.Fail(suggest(name, known), "unknown %s %s", kind, Quote(name))
	}
}

// Doubt is Unknown as a warning.
func (n Node) Doubt(kind, name string, known []string) {
	if len(n.doc.warnings) < limits.Issues {
		n.Warn(suggest(name, known), "unknown %s %s", kind, Quote(name))
	}
}

// Unbuilt reports that n uses a part of the format that this engine lacks.
func (n Node) Unbuilt(name string) {
	n.Fail("Remove it, or express it with the parts that `cellward world contract` lists.",
		"%s is not supported by this engine", name)
}

// Refuse reports each of the keys that the object uses as Unbuilt.
func (n Node) Refuse(keys ...string) {
	for _, key := range keys {
		if member := n.Get(key); member.Used() {
			member.Unbuilt(key)
		}
	}
}

// RejectUnbuilt is Refuse for a key that the first release let pass.
func (n Node) RejectUnbuilt(key string) {
	if member := n.Get(key); member.Used() {
		member.Reject("Remove it.", "%s is not supported", key)
	}
}

// RefuseIfEnabled reports a section as Unbuilt if its key enabled is set.
func (n Node) RefuseIfEnabled() {
	if n.Get("enabled").Used() {
		n.Unbuilt(n.Path())
	}
	n.Value()
}

// Issues finishes reading: it warns of keys that nobody asked for, then returns
// the document's errors followed by its warnings.
func Issues(root Node) []Issue {
	d := root.doc
	for _, n := range d.opened {
		obj := n.raw.(*object)
		for _, m := range obj.members {
			if key := m.key; !m.read && key != "description" && len(d.warnings) < limits.Issues {
				hint := "It has no effect; remove it."
				if near := nearest(key, obj.wanted); near != "" {
					hint = "Did you mean " + Quote(near) + "?"
				}
				n.child(step{key, -1}, nil).Warn(hint, "unknown key %s", Quote(key))
			}
		}
	}
	d.opened = nil
	return slices.Concat(d.errors, d.warnings)
}

// Quote quotes text from a document for a message, shortened if it is long.
func Quote(s string) string { return strconv.Quote(shorten(s)) }

func shorten(s string) string {
	count := 0
	for i := range s {
		count++
		if count > 80 {
			return s[:i] + "…"
		}
	}
	return s
}

func suggest(name string, known []string) string {
	const most = 24
	if near := nearest(name, known); near != "" {
		return "Did you mean " + Quote(near) + "?"
	}
	if len(known) == 0 {
		return "None is declared; declare it first."
	}
	var names []string
	for _, k := range known[:min(len(known), most)] {
		names = append(names, shorten(k))
	}
	if len(known) > most {
		names = append(names, "…")
	}
	return "Use one of: " + strings.Join(names, ", ") + "."
}

// nearest returns the known name that name is most likely a misspelling of, or "".
func nearest(name string, known []string) string {
	const mostCompared = 200
	typed := []rune(strings.ToLower(shorten(name)))
	best, bestDistance := "", min(len(typed)/3, 2)+1
	for _, k := range known[:min(len(known), mostCompared)] {
		if d := editDistance(typed, []rune(strings.ToLower(shorten(k)))); d < bestDistance {
			best, bestDistance = k, d
		}
	}
	return best
}

func editDistance(a, b []rune) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range a {
		diagonal := row[0]
		row[0] = i + 1
		for j := range b {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
