package llm

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"unicode"

	"github.com/cellward/cellward/cell/internal/client/schema"
)

// An api is one of the wire formats.
type api interface {
	path() string
	encode(model string, req *Request, tools *toolbox) object
	// decode adds one event of a stream, or a whole response, to the draft.
	decode(data []byte, d *draft) error
	// adjust changes how requests are written if the server's words ask for
	// that, and reports whether it did.
	adjust(words string) bool
	// headers are those that the format itself needs.
	headers() http.Header
}

// A server is an Endpoint that has been checked.
type server struct {
	api
	base       *url.URL // to which the api's path is added
	model, key string
	given      map[string]string // headers
	extra      object
	azureKey   bool // the key goes in a header of Azure's own
	secrets    []string
}

var (
	versioned  = regexp.MustCompile(`/v\d[^/]*(/|$)`)
	methodPath = regexp.MustCompile(`/(chat/completions|responses|messages)$`)
)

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
	s := &server{base: u, model: strings.TrimSpace(e.Model), key: strings.TrimSpace(e.Key), given: e.Headers}
	name := cmp.Or(strings.ToLower(strings.TrimSpace(e.API)), APIAt(e.URL))
	switch name {
	case Chat:
		s.api = &chat{newLimit: makerOf(u).newLimit}
	case Responses:
		s.api = &responses{}
	case Anthropic:
		s.api = &anthropic{}
	default:
		return nil, fmt.Errorf("%q is not a model API: use openai, responses or anthropic", e.API)
	}
	if s.model == "" {
		return nil, errors.New("the model has no name")
	}
	s.secrets = append([]string{s.key}, e.Secrets...)
	for _, value := range e.Headers {
		value = strings.TrimSpace(value)
		if len(value) >= minSecret {
			s.secrets = append(s.secrets, value, value[strings.LastIndexByte(value, ' ')+1:]) // "Bearer TOKEN"
		}
	}
	if strings.ContainsFunc(strings.Join(s.secrets, ""), unicode.IsControl) {
		return nil, errors.New("the model's key or a header has a line break or another control character in it")
	}
	if e.ExtraBody != nil {
		s.extra, err = schema.Parse(e.ExtraBody)
		if err != nil {
			return nil, errors.New("the extra body is not a JSON object")
		}
	}
	s.azureKey = isAzure(u)
	s.completePath(name)
	return s, nil
}

// completePath adds what people leave out: all of the path, or the /v1 that Anthropic's own clients add.
func (s *server) completePath(api string) {
	u := s.base
	path := strings.TrimRight(u.Path, "/")
	u.Path = methodPath.ReplaceAllString(path, "")
	switch {
	case path == "":
		u.Path = cmp.Or(makerOf(u).path, "/v1")
	case u.Path == path && api == Anthropic:
		s.addVersion()
	}
	if query := u.Query(); strings.Contains(path, azureDeployments) && !query.Has("api-version") {
		query.Set("api-version", azureVersion)
		u.RawQuery = query.Encode()
	}
}

// addVersion adds /v1 to a path that names no version, and reports whether it did.
func (s *server) addVersion() bool {
	if versioned.MatchString(s.base.Path) || strings.Contains(s.base.Path, azureDeployments) {
		return false
	}
	s.base.Path += "/v1"
	return true
}

func (s *server) url() string {
	u := *s.base
	u.Path += s.path()
	return u.String()
}

// header returns all that a request is sent with.
func (s *server) header() http.Header {
	h := s.headers()
	h.Set("Content-Type", "application/json")
	h.Set("User-Agent", "cellward")
	_, isAnthropic := s.api.(*anthropic)
	switch {
	case s.key == "":
	case isAnthropic:
		h.Set("X-Api-Key", s.key)
	case s.azureKey && !strings.HasPrefix(s.key, "eyJ"): // which begins a token of Entra's
		h.Set("Api-Key", s.key)
	default:
		h.Set("Authorization", "Bearer "+s.key)
	}
	for name, value := range s.given {
		name = http.CanonicalHeaderKey(name)
		if name != betaHeader {
			h.Del(name)
		}
		h.Add(name, strings.TrimSpace(value))
	}
	return h
}

// merge lays one JSON object over another, as RFC 7396 does.
func merge(into, patch object) object {
	for name, value := range patch {
		switch inner, isObject := value.(object); {
		case value == nil:
			delete(into, name)
		case isObject:
			below, _ := into[name].(object)
			copied := object{}
			maps.Copy(copied, below)
			into[name] = merge(copied, inner)
		default:
			into[name] = value
		}
	}
	return into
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
	for _, secret := range s.secrets {
		if secret != "" {
			words = strings.ReplaceAll(words, secret, "[redacted]")
		}
	}
	return words
}
