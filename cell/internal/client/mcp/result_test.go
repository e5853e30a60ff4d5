package mcp

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"
)

const png = "\x89PNG\r\n\x1a\n"

func imageOf(mime, data string) string {
	return fmt.Sprintf(`{"type":"image","mimeType":%q,"data":%q}`, mime, base64.StdEncoding.EncodeToString([]byte(data)))
}

func TestStructuredContentIsGivenOnce(t *testing.T) {
	text := func(s string) string { return fmt.Sprintf(`{"type":"text","text":%q}`, s) }
	for _, c := range []struct{ content, structured, want string }{
		{text("Found 2 invoices."), `{"invoices":[7,8]}`, "Found 2 invoices.\n" + `{"invoices":[7,8]}`},
		{text("{\n \"b\": 1.0, \"a\": 2}"), `{"a":2,"b":1}`, "{\n \"b\": 1.0, \"a\": 2}"},
		{text("hello"), `{"result":"hello"}`, "hello"},
		{text("5"), `{"result":5}`, "5"},
		{text("a") + "," + text(`{"n": 1}`), `{"result":["a",{"n":1}]}`, "a\n" + `{"n": 1}`},
		{text("a"), `{"result":["a","b"]}`, "a\n" + `{"result":["a","b"]}`},
		{"", `{"result":[]}`, `{"result":[]}`},
		{"", `{"id":9007199254740993}`, `{"id":9007199254740993}`},
		{text("a"), `null`, "a"},
		{
			imageOf("image/png", png), `{"width":3,"data":"iVBORw0KGgo="}`,
			"[image image/png]\n" + `{"data":"[as above]","width":3}`,
		},
	} {
		got, err := readResult(fmt.Appendf(nil, `{"content":[%s],"structuredContent":%s}`, c.content, c.structured))
		if err != nil || got.Text != c.want {
			t.Errorf("%s beside %s gave %q, %v; want %q", c.structured, c.content, got.Text, err, c.want)
		}
	}
}

func TestImagesAreKeptWithinBounds(t *testing.T) {
	large := imageOf("image/png", png+strings.Repeat("x", 900<<10))
	for name, c := range map[string]struct {
		content     string
		kept, named int
	}{
		"mislabelled":   {imageOf("image/jpeg", png), 1, 0},
		"in a resource": {`{"type":"resource","resource":{"uri":"a:b","blob":"iVBORw0KGgo="}}`, 1, 0},
		"not a picture": {imageOf("image/svg+xml", "<svg/>"), 0, 1},
		"cut":           {`{"type":"image","data":"iVBORw0KGgo=[cut]"}`, 0, 1},
		"too many":      {strings.Repeat(imageOf("image/png", png)+",", 9) + imageOf("image/png", png), 8, 2},
		"too large":     {large + "," + large + "," + large, 2, 1},
	} {
		got, err := readResult([]byte(`{"content":[` + c.content + `]}`))
		if err != nil || len(got.Images) != c.kept || strings.Count(got.Text, "not shown") != c.named {
			t.Errorf("%s: %d images and %q, %v", name, len(got.Images), got.Text, err)
		}
		for _, image := range got.Images {
			if image.MIME != "image/png" || !strings.HasPrefix(string(image.Data), png) {
				t.Errorf("%s: an image is %s", name, image.MIME)
			}
		}
	}
}
