package scenario

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// opaque are the fields that are shown by a name, whatever they hold.
var opaque = []string{"device_key", "next_page_token", "code"}

// show returns what is wanted of an answer, which is what follows "->" in a command.
func (r *runner) show(a answer, wanted string) (shown []string) {
	first, rest := cut(wanted)
	switch {
	case a.status > http.StatusOK:
		return []string{fmt.Sprintf("%d %s", a.status, text(a.json, "error"))}
	case first == "as":
		r.seat(r.person(rest), a)
	case first == "has":
		for words := range strings.SplitSeq(rest, " | ") {
			verdict := "lacks "
			if strings.Contains(a.body, words) {
				verdict = "has "
			}
			shown = append(shown, verdict+words)
		}
	case strings.HasSuffix(first, ":"):
		return r.showEach(r.field(a.json, strings.TrimSuffix(first, ":")), strings.Fields(rest))
	default:
		for path := range strings.FieldsSeq(wanted) {
			value := r.field(a.json, path)
			if slices.Contains(opaque, path) && value != "" {
				value = r.names.of(path, render(value))
			}
			shown = append(shown, path+": "+render(value))
		}
	}
	return shown
}

// showEach returns a row for each item of a list.
func (r *runner) showEach(list any, paths []string) (rows []string) {
	items, _ := list.([]any)
	if len(items) == 0 {
		return []string{"none"}
	}
	for _, path := range paths {
		r.field(items, path)
	}
	for _, item := range items {
		var cells []string
		for _, path := range paths {
			value, _ := follow(item, path)
			cells = append(cells, render(value))
		}
		rows = append(rows, strings.Join(cells, " | "))
	}
	return rows
}

func (r *runner) field(value any, path string) any {
	value, ok := follow(value, path)
	if !ok {
		r.failf("the answer has no %s", path)
	}
	return value
}

// follow returns what a dotted path leads to. A field of a list is the list of its items' fields.
func follow(value any, path string) (_ any, ok bool) {
	if path == "" {
		return value, true
	}
	name, rest, _ := strings.Cut(path, ".")
	switch value := value.(type) {
	case string:
		return follow(decode([]byte(value)), path)
	case object:
		if field, ok := value[name]; ok {
			return follow(field, rest)
		}
	case []any:
		if name == "#" {
			return len(value), true
		}
		if i, err := strconv.Atoi(name); err == nil {
			if i >= len(value) {
				return nil, false
			}
			return follow(value[i], rest)
		}
		fields, found := make([]any, len(value)), len(value) == 0
		for i, item := range value {
			fields[i], ok = follow(item, path)
			found = found || ok
		}
		return fields, found
	}
	return nil, false
}

// text returns a field that is a string, or "".
func text(value any, path string) string {
	field, _ := follow(value, path)
	s, _ := field.(string)
	return s
}

func render(value any) string {
	switch value := value.(type) {
	case nil:
		return "-"
	case string:
		if value == "" {
			return `""`
		}
		return value
	case []any:
		items := make([]string, len(value))
		for i, item := range value {
			items[i] = render(item)
		}
		return "[" + strings.Join(items, ", ") + "]"
	}
	data, _ := json.Marshal(value) // it came from JSON
	return string(data)
}
