package llm

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"unicode"
)

// An api is one of the two wire formats.
type api interface {
	path() string
	authorize(h http.Header, key string)
	encode(model string, req *Request, tools *toolbox) any
	// decode adds one event of a stream, or a whole response, to the draft.
	decode(data []byte, d *draft) error
	// adjust changes how requests are written if the server's words ask for
	// that, and reports whether it did.
	adjust(words string) bool
}

// A server is an Endpoint that has been checked.
type server struct {
	api
	url        *url.URL
	model, key string
	secrets    []string
}

var versioned = regexp.MustCompile(`/v\d[^/]*(/|$)`)

// Check says what is wrong with the endpoint, without contacting it.
func (e Endpoint) Check() error {
	_, err := e.server()
	return err
}

func (e Endpoint) server() (*server, error) {
	u, err := parseURL(strings.TrimSpace(e.URL))
	if err != nil {
		return nil, err
	}
	s := &server{url: u, model: strings.TrimSpace(e.Model), key: strings.TrimSpace(e.Key), secrets: e.Secrets}
	switch strings.ToLower(strings.TrimSpace(e.API)) {
	case "openai", "":
		s.api = &openAI{newLimit: u.Hostname() == "api.openai.com"}
	case "anthropic":
		s.api = anthropic{}
	default:
		return nil, fmt.Errorf("%q is not a model API: use openai or anthropic", e.API)
	}
	if s.model == "" {
		return nil, errors.New("the model has no name")
	}
	if strings.ContainsFunc(s.key, unicode.IsControl) {
		return nil, errors.New("the model's key has a line break or another control character in it")
	}
	u.Path = strings.TrimRight(u.Path, "/")
	if !strings.HasSuffix(u.Path, s.path()) {
		if !versioned.MatchString(u.Path) {
			u.Path += "/v1"
		}
		u.Path += s.path()
	}
	return s, nil
}

// parseURL never repeats the URL in its error, since a URL may hold a secret.
func parseURL(text string) (*url.URL, error) {
	bare := !strings.Contains(text, "://")
	if bare {
		text = "https://" + text
	}
	u, err := url.Parse(text)
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("the model server's URL should look like http://127.0.0.1:11434/v1")
	}
	if bare && (u.Hostname() == "localhost" || net.ParseIP(u.Hostname()).IsLoopback()) {
		u.Scheme = "http"
	}
	return u, nil
}

// redact takes the secrets out of words that came from the server.
func (s *server) redact(words string) string {
	for _, secret := range append([]string{s.key}, s.secrets...) {
		if secret != "" {
			words = strings.ReplaceAll(words, secret, "[redacted]")
		}
	}
	return words
}
