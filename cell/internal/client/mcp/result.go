package mcp

import (
	"encoding/json"
	"errors"
	"strings"
)

var errUnreadable = errors.New("the server's result could not be read")

type content struct {
	Type, Text, MimeType, URI, Name string
	Resource                        *content
}

func readResult(raw []byte) (Result, error) {
	var r *struct {
		Content           []content
		StructuredContent json.RawMessage
		IsError           bool
		ResultType        string
	}
	if json.Unmarshal(raw, &r) != nil || r == nil {
		return Result{}, errUnreadable
	}
	switch r.ResultType {
	case "", "complete":
	case "input_required":
		return Result{"the tool stopped to ask for more input, which cannot be given here", true}, nil
	default:
		return Result{}, errUnreadable // It may stand for work that goes on.
	}
	var parts []string
	hasText := false
	for _, c := range r.Content {
		parts = append(parts, c.describe())
		hasText = hasText || c.Text != ""
	}
	// Servers are meant to repeat structured content as text, so it is added only where they did not.
	structured := string(r.StructuredContent)
	if !hasText && structured != "" && structured != "null" && !repeatsMedia(r.Content) {
		parts = append(parts, structured)
	}
	return Result{strings.Join(parts, "\n"), r.IsError}, nil
}

// repeatsMedia reports whether structured content is likely to hold the same
// base64 again, as the reference file server's does.
func repeatsMedia(all []content) bool {
	for _, c := range all {
		if c.Type != "text" && c.Type != "resource_link" {
			return true
		}
	}
	return false
}

func (c content) describe() string {
	switch {
	case c.Type == "text":
		return c.Text
	case c.Type == "resource_link":
		return "[" + words("a link to", c.Name, c.URI) + "]"
	case c.Resource != nil && c.Resource.Text != "":
		return "[" + c.Resource.URI + "]\n" + c.Resource.Text
	case c.Resource != nil:
		return "[" + words("resource", c.Resource.URI, c.Resource.MimeType) + ", not shown]"
	}
	return "[" + words(c.Type, c.MimeType) + ", not shown]"
}

func words(all ...string) string { return strings.Join(strings.Fields(strings.Join(all, " ")), " ") }
