package glass

import (
	"bytes"
	"compress/gzip"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
)

func get(t *testing.T, path, encodings, etag string) *httptest.ResponseRecorder {
	w, r := httptest.NewRecorder(), httptest.NewRequestWithContext(t.Context(), http.MethodGet, path, nil)
	r.Header.Set("Accept-Encoding", encodings)
	r.Header.Set("If-None-Match", etag)
	File(path).ServeHTTP(w, r)
	return w
}

func TestEveryFileIsServedZippedAndOnlyOnce(t *testing.T) {
	size := 0
	for path := range files {
		plain, zipped := get(t, path, "br, gzip;q=0.0", ""), get(t, path, "deflate, gzip;q=0.5, br", "")
		size += zipped.Body.Len()
		if plain.Header().Get("Content-Type") == "" {
			t.Errorf("%s has no type", path)
		}
		unzipper, err := gzip.NewReader(zipped.Body)
		if err != nil {
			t.Fatalf("%s: %v", path, err)
		}
		if b, err := io.ReadAll(unzipper); err != nil || len(b) == 0 || !bytes.Equal(b, plain.Body.Bytes()) {
			t.Errorf("%s unzips to %d bytes, and has %d: %v", path, len(b), plain.Body.Len(), err)
		}
		if again := get(t, path, "gzip", zipped.Header().Get("ETag")); again.Code != http.StatusNotModified {
			t.Errorf("%s, unchanged, gave %d", path, again.Code)
		}
	}
	t.Logf("the page is %d bytes gzipped", size)
	if size >= 200_000 {
		t.Error("that is past 200 KB")
	}
	if File("/v1/cell") != nil {
		t.Error("the page hides a door")
	}
}
