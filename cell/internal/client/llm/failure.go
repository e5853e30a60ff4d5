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

	"github.com/cellward/cellward/cell/internal/client/web"
)

// A failure is an attempt that the server or the network turned down.
type failure struct {
	what       string
	words      string // the server's or the network's own
	code       string // one of those below, if the server gave a code that means it
	status     int    // of the response, or else of the error in it; 0 if there is none
	retryAfter time.Duration
}

// What a failure means, where its status does not say.
const (
	codeOverflow = "overflow"
	codeNoCredit = "no credit"
	codeRefused  = "refused"
	codeBadKey   = "bad key"
)

var meanings = map[string]string{
	"context_length_exceeded":   codeOverflow,
	"exceed_context_size_error": codeOverflow,
	"string_above_max_length":   codeOverflow,
	"request_too_large":         codeOverflow,

	"insufficient_quota":         codeNoCredit,
	"billing_hard_limit_reached": codeNoCredit,
	"billing_error":              codeNoCredit,

	"content_filter":           codeRefused,
	"content_policy_violation": codeRefused,
	"invalid_prompt":           codeRefused,

	"invalid_api_key":      codeBadKey,
	"authentication_error": codeBadKey,
	"API_KEY_INVALID":      codeBadKey,
}

func (f *failure) Error() string {
	if f.words == "" {
		return f.what
	}
	return f.what + ": " + f.words
}

// Many servers have no code for an overflow, so their words count too.
var overflowWords = regexp.MustCompile(
	`(?i)context[ _](length|size|window|limit)|(prompt|input) is too long|maximum model length|too many (input )?tokens|exceeds the maximum number of tokens`)

func (f *failure) overflow() bool {
	return f.code == codeOverflow || f.status == http.StatusRequestEntityTooLarge ||
		f.status != http.StatusTooManyRequests && overflowWords.MatchString(f.words)
}

func (f *failure) malformed() bool {
	return f.status == http.StatusBadRequest || f.status == http.StatusUnprocessableEntity
}

// final reports whether no change to the request, and no wait, would help.
func (f *failure) final() bool { return f.code != "" && f.code != codeOverflow }

// general reports whether any other request would meet the same failure.
func (f *failure) general() bool {
	if f.code != "" {
		return f.code == codeNoCredit || f.code == codeBadKey
	}
	return !f.overflow() && !f.malformed()
}

// passing reports whether the same request may do better later.
func (f *failure) passing() bool {
	switch f.status {
	case 0, http.StatusRequestTimeout, http.StatusTooManyRequests:
		return true
	}
	return f.status >= 500 && f.status != http.StatusNotImplemented
}

// meaning says what the server did.
func (f *failure) meaning() string {
	const overloaded = 529 // Anthropic's
	switch status := f.status; {
	case f.code == codeNoCredit, status == http.StatusPaymentRequired:
		return "says that the account has no credit or quota left"
	case f.code == codeRefused:
		return "refused the conversation for its content"
	case f.code == codeBadKey, status == http.StatusUnauthorized:
		return "did not accept the key"
	case status == http.StatusForbidden:
		return "does not allow this"
	case status == http.StatusNotFound:
		return "has no such model or path; check the URL, the API and the model's name"
	case status == http.StatusTooManyRequests, status == http.StatusServiceUnavailable, status == overloaded:
		return "is busy"
	case status == 0, status >= 500:
		return "failed"
	case status >= 300 && status < 400:
		return "redirects, and redirects are not followed; give the final URL"
	}
	return "turned the request down"
}

func (s *server) refusal(resp *http.Response) *failure {
	body, _ := io.ReadAll(io.LimitReader(resp.Body, maxErrorBody)) // The status is enough without it.
	f := readFailure(body)
	f.status, f.words = resp.StatusCode, s.quote(f.words)
	f.retryAfter = cmp.Or(web.RetryAfter(resp.Header, time.Now()), f.retryAfter)
	what := f.meaning()
	if f.status == http.StatusUnauthorized && s.key == "" && len(s.given) == 0 {
		what = "wants a key, and none is set"
	}
	f.what = fmt.Sprintf("the model server at %s %s (HTTP %d)", s.base.Host, what, f.status)
	return f
}

var waitInWords = regexp.MustCompile(`(?i)(?:retry|try again) in ([\d.hms]+s)\b`)

// readFailure finds the words, the code and the wait in any of the shapes that servers give errors.
func readFailure(body []byte) *failure {
	f := new(failure)
	f.read(body, 0)
	if text := strings.TrimSpace(string(body)); f.words == "" && !strings.HasPrefix(text, "<") { // a proxy's page
		f.words = text
	}
	if m := waitInWords.FindStringSubmatch(f.words); m != nil {
		wait, _ := time.ParseDuration(m[1]) // What cannot be read is no wait.
		f.retryAfter = max(f.retryAfter, wait)
	}
	return f
}

func (f *failure) read(value []byte, depth int) {
	const deepest = 8
	var text string
	var list []json.RawMessage
	var shape fields
	switch {
	case depth > deepest:
	case json.Unmarshal(value, &text) == nil && json.Valid([]byte(text)): // as OpenRouter quotes a provider
		f.read([]byte(text), depth+1)
	case text != "":
		f.words = strings.TrimPrefix(f.words+": "+text, ": ")
	case json.Unmarshal(value, &list) == nil:
		for _, item := range list {
			f.read(item, depth+1)
		}
	case json.Unmarshal(value, &shape) == nil:
		f.readCodes(shape)
		for _, name := range []string{"message", "error", "detail", "details", "response", "metadata", "raw"} {
			f.read(shape[name], depth+1)
		}
	}
}

func (f *failure) readCodes(shape fields) {
	for _, name := range []string{"code", "type", "reason"} {
		f.code = cmp.Or(f.code, meanings[shape.text(name)])
	}
	if shape["flagged_input"] != nil { // OpenRouter's moderation
		f.code = codeRefused
	}
	if status, err := strconv.Atoi(string(shape["code"])); err == nil && status >= 400 && status < 600 {
		f.status = cmp.Or(f.status, status)
	}
	if wait, err := time.ParseDuration(shape.text("retryDelay")); err == nil {
		f.retryAfter = max(f.retryAfter, wait)
	}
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
