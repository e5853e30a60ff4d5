package mcp

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

const redacted = "[redacted]"

// secrets are the values that must not leave a link, longest first.
type secrets []string

func secretsOf(spec Spec) secrets {
	values := append(slices.Collect(maps.Values(spec.Env)), spec.Secrets...)
	for _, value := range spec.Headers {
		_, token, _ := strings.Cut(value, " ") // "Bearer TOKEN"
		values = append(values, value, token)
	}
	if u, err := url.Parse(strings.TrimSpace(spec.URL)); err == nil {
		password, _ := u.User.Password()
		values = append(values, password, u.RawQuery)
	}
	var s secrets
	for _, value := range values {
		value = strings.TrimSpace(value)
		if len(value) >= minSecret {
			// A server may echo a value inside JSON or a URL.
			plain := encode(value)
			escaped, _ := json.Marshal(value) // A string always marshals.
			s = append(s, value, string(plain[1:len(plain)-1]), string(escaped[1:len(escaped)-1]), url.QueryEscape(value))
		}
	}
	slices.SortFunc(s, func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })
	return slices.Compact(s)
}

func (s secrets) longest() int {
	if len(s) == 0 {
		return 0
	}
	return len(s[0])
}

func (s secrets) redact(text string) string {
	if len(s) == 0 {
		return text
	}
	var pairs []string
	for _, secret := range s {
		pairs = append(pairs, secret, redacted)
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

// clean makes text fit to keep. Secrets go before the cut, which could halve one.
func (s secrets) clean(text string, limit int) string {
	text = strings.ToValidUTF8(s.redact(text), "\ufffd")
	if len(text) <= limit {
		return text
	}
	mark := fmt.Sprintf("\n[cut: there was more than %d KiB]", limit>>10)
	return strings.ToValidUTF8(text[:limit-len(mark)], "") + mark
}

var blots = regexp.MustCompile("\x00+")

// last returns the last n bytes of text, without secrets. They are first
// blotted out in place, so that one which straddles the cut leaves nothing.
func (s secrets) last(text string, n int) string {
	for _, secret := range s {
		text = strings.ReplaceAll(text, secret, strings.Repeat("\x00", len(secret)))
	}
	return blots.ReplaceAllString(text[max(len(text)-n, 0):], redacted)
}
