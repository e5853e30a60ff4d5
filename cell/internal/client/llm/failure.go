package llm

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// A failure is an attempt that the server or the network turned down.
type failure struct {
	what       string
	words      string // the server's or the network's own
	status     int    // 0 unless the response had a status other than 200
	retryAfter time.Duration
}

func (f *failure) Error() string {
	if f.words == "" {
		return f.what
	}
	return f.what + ": " + f.words
}

// No status or code for an overflow is common to all servers, so go by their words.
var overflowWords = regexp.MustCompile(
	`(?i)context[ _](length|size|window|limit)|(prompt|input) is too long|maximum model length|too many (input )?tokens|exceeds the maximum number of tokens`)

func (f *failure) overflow() bool {
	return f.status == http.StatusRequestEntityTooLarge ||
		f.status != http.StatusTooManyRequests && overflowWords.MatchString(f.words)
}

func (f *failure) malformed() bool {
	return f.status == http.StatusBadRequest || f.status == http.StatusUnprocessableEntity
}

// passing reports whether the same request may do better later.
func (f *failure) passing() bool {
	switch f.status {
	case 0, http.StatusRequestTimeout, http.StatusTooManyRequests:
		return true
	}
	return f.status >= 500 && f.status != http.StatusNotImplemented
}

func (s *server) refusal(resp *http.Response) *failure {
	what := "turned the request down"
	switch code := resp.StatusCode; {
	case code == http.StatusUnauthorized && s.key == "":
		what = "wants a key, and none is set"
	case code == http.StatusUnauthorized, code == http.StatusForbidden:
		what = "did not accept the key"
	case code == http.StatusNotFound:
		what = "has no such model or path; check the URL, the API and the model's name"
		// Anthropic's "overloaded"
	case code == http.StatusTooManyRequests, code == http.StatusServiceUnavailable, code == 529:
		what = "is busy"
	case code >= 500:
		what = "failed"
	case code >= 300 && code < 400:
		what = "redirects, and redirects are not followed; give the final URL"
	}
	body, _ := io.ReadAll(io.LimitReader(resp.Body, maxErrorBody)) // The status is enough without it.
	return &failure{
		what:       fmt.Sprintf("the model server at %s %s (HTTP %d)", s.url.Host, what, resp.StatusCode),
		words:      s.quote(errorWords(body)),
		status:     resp.StatusCode,
		retryAfter: retryAfter(resp.Header.Get("Retry-After"), time.Now()),
	}
}

// errorWords finds the message in any of the shapes that servers give errors.
func errorWords(body []byte) string {
	var text string
	if json.Unmarshal(body, &text) == nil {
		return text
	}
	var shape struct{ Error, Message, Detail json.RawMessage }
	if json.Unmarshal(body, &shape) == nil {
		for _, inner := range []json.RawMessage{shape.Message, shape.Error, shape.Detail} {
			if inner != nil {
				text = cmp.Or(text, errorWords(inner))
			}
		}
	}
	text = cmp.Or(text, strings.TrimSpace(string(body)))
	if strings.HasPrefix(text, "<") {
		return "" // a proxy's page
	}
	return text
}

// quote makes one short line of a server's words. The key goes first, so that
// the cut cannot leave half of it.
func (s *server) quote(words string) string {
	words = strings.Join(strings.Fields(s.redact(words)), " ")
	if len(words) > maxErrorWords {
		words = words[:maxErrorWords] + "…"
	}
	return strings.ToValidUTF8(words, "")
}

func retryAfter(header string, now time.Time) time.Duration {
	if seconds, err := strconv.ParseFloat(header, 64); err == nil && seconds > 0 {
		return time.Duration(min(seconds, 1e9) * float64(time.Second))
	}
	if at, err := http.ParseTime(header); err == nil {
		return max(at.Sub(now), 0)
	}
	return 0
}
