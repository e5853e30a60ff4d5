// Package glass is the page that a cell serves at its door. Its source is in src,
// and `npm run build` makes dist, which is committed so that Go alone builds the product.
package glass

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"embed"
	"fmt"
	"net/http"
	"path"
	"regexp"
	"strings"
	"sync"
	"time"
)

//go:embed dist
var dist embed.FS

var contentTypes = map[string]string{
	".html": "text/html; charset=utf-8",
	".js":   "text/javascript; charset=utf-8",
	".css":  "text/css; charset=utf-8",
	".txt":  "text/plain; charset=utf-8",
	".svg":  "image/svg+xml",
}

var files = listFiles()

func listFiles() map[string]http.Handler {
	entries, _ := dist.ReadDir("dist") // It is embedded.
	byPath := make(map[string]http.Handler)
	for _, entry := range entries {
		name := entry.Name()
		byPath["/"+strings.TrimSuffix(name, "index.html")] = newFile(name, contentTypes[path.Ext(name)])
	}
	return byPath
}

// File returns the handler of the page's file at a path, or nil if it has none there.
func File(at string) http.Handler { return files[at] }

// A form is a file's bytes in one encoding.
type form struct {
	bytes []byte
	etag  string
}

func newForm(b []byte) form {
	sum := sha256.Sum256(b)
	return form{b, fmt.Sprintf(`"%x"`, sum[:12])}
}

// takesGzip matches an Accept-Encoding that names gzip with a weight above 0.
var takesGzip = regexp.MustCompile(`(?i)(^|,)\s*gzip\s*(;\s*q=(1|0\.\d*[1-9])[\d.]*\s*)?(,|$)`)

// newFile reads and compresses its file when that is first wanted, since most commands serve none.
func newFile(name, contentType string) http.HandlerFunc {
	forms := sync.OnceValues(func() (plain, zipped form) {
		b, _ := dist.ReadFile("dist/" + name) // A test finds each of them.
		var buffer bytes.Buffer
		zipper := gzip.NewWriter(&buffer)
		_, _ = zipper.Write(b)
		_ = zipper.Close()
		return newForm(b), newForm(buffer.Bytes())
	})
	return func(w http.ResponseWriter, r *http.Request) {
		h := w.Header()
		sent, zipped := forms()
		if takesGzip.MatchString(r.Header.Get("Accept-Encoding")) {
			sent = zipped
			h.Set("Content-Encoding", "gzip")
		}
		h.Set("Content-Type", contentType)
		h.Set("Vary", "Accept-Encoding")
		// A browser keeps the file and asks whether it has changed, so an upgrade shows at once.
		h.Set("Cache-Control", "no-cache")
		h.Set("ETag", sent.etag)
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(sent.bytes))
	}
}
