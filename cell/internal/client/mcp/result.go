package mcp

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"
)

var errUnreadable = errors.New("the server's result could not be read")

type content struct {
	Type, Text, MimeType, URI, Name string
	Data, Blob                      string // in base64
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
		return Result{Text: "the tool stopped to ask for more input, which cannot be given here", IsError: true}, nil
	default:
		return Result{}, errUnreadable // It may stand for work that goes on.
	}
	result := Result{IsError: r.IsError}
	var parts []string
	for _, c := range r.Content {
		parts = append(parts, result.take(c))
	}
	if structured := unsaid(r.StructuredContent, r.Content); structured != "" {
		parts = append(parts, structured)
	}
	result.Text = strings.Join(parts, "\n")
	return result, nil
}

// take returns the text that stands for a piece of content, and keeps it if it is an image.
func (r *Result) take(c content) string {
	switch {
	case c.Type == "text":
		return c.Text
	case c.Type == "resource_link":
		return "[" + words("a link to", c.Name, c.URI) + "]"
	case c.Resource != nil && c.Resource.Text != "":
		return "[" + c.Resource.URI + "]\n" + c.Resource.Text
	}
	name, encoded := words(c.Type, c.MimeType), c.Data
	if c.Resource != nil {
		name, encoded = words("resource", c.Resource.URI, c.Resource.MimeType), c.Resource.Blob
	}
	image, ok := readImage(encoded)
	if !ok || !r.hasRoomFor(image) {
		return "[" + name + ", not shown]"
	}
	r.Images = append(r.Images, image)
	return "[" + name + "]"
}

var imageTypes = []string{"image/png", "image/jpeg", "image/gif", "image/webp"}

// readImage goes by an image's bytes, since a model's maker refuses a whole request for one that is mislabelled.
// One that was cut on the wire is not base64.
func readImage(encoded string) (Image, bool) {
	data, err := base64.StdEncoding.DecodeString(encoded)
	image := Image{MIME: http.DetectContentType(data), Data: data}
	return image, err == nil && slices.Contains(imageTypes, image.MIME)
}

func (r *Result) hasRoomFor(image Image) bool {
	size := len(image.Data)
	for _, kept := range r.Images {
		size += len(kept.Data)
	}
	return len(r.Images) < maxImages && size <= maxImageBytes
}

// unsaid returns structured content as JSON, or "" if the rest of the result has it already. Servers are
// meant to repeat it as text, but many give only a summary there.
func unsaid(structured json.RawMessage, all []content) string {
	whole, err := decode(string(structured))
	if err != nil {
		return string(structured) // absent, or fit only to be passed on
	}
	if whole == nil || repeats(whole, all) {
		return ""
	}
	// Some SDKs wrap a value that is not an object, as {"result": …}.
	if object, ok := whole.(map[string]any); ok && len(object) == 1 {
		for _, inner := range object {
			if repeats(inner, all) {
				return ""
			}
		}
	}
	media := make(map[string]bool)
	for _, c := range all {
		media[c.Data] = true
		if c.Resource != nil {
			media[c.Resource.Blob] = true
		}
	}
	return string(encode(without(whole, media)))
}

// repeats reports whether a value is one of the texts, or is the list of them all.
func repeats(value any, all []content) bool {
	if list, ok := value.([]any); ok && len(list) > 0 && slices.EqualFunc(all, list, content.says) {
		return true
	}
	meaning := Meaning(string(encode(value)))
	return slices.ContainsFunc(all, func(c content) bool {
		return c.Text != "" && (value == c.Text || Meaning(c.Text) == meaning)
	})
}

func (c content) says(value any) bool {
	return c.Text != "" && (value == c.Text || Meaning(c.Text) == Meaning(string(encode(value))))
}

// without replaces each copy of some base64 in a value. The reference file server repeats its media so.
func without(value any, media map[string]bool) any {
	switch v := value.(type) {
	case map[string]any:
		for key, item := range v {
			v[key] = without(item, media)
		}
	case []any:
		for i, item := range v {
			v[i] = without(item, media)
		}
	case string:
		if v != "" && media[v] {
			return "[as above]"
		}
	}
	return value
}

func words(all ...string) string { return strings.Join(strings.Fields(strings.Join(all, " ")), " ") }
