package manifest

import (
	"cmp"
	"maps"
	"slices"

	"github.com/cellward/cellward/cell/internal/client/llm"
	"github.com/cellward/cellward/cell/internal/client/secrets"
)

// A Mind is a model behind an API.
type Mind struct {
	Name      string            `json:"name,omitempty"`
	API       string            `json:"api,omitempty"` // Parse fills in the one that the URL suggests
	URL       string            `json:"url,omitempty"`
	URLEnv    string            `json:"url_env,omitempty"` // in place of a URL that has a secret in it
	Model     string            `json:"model,omitempty"`
	KeyEnv    string            `json:"key_env,omitempty"`
	Headers   map[string]string `json:"headers_env,omitempty"` // header to variable name
	ExtraBody JSON              `json:"extra_body,omitempty"`

	USDPerMTokIn         float64 `json:"usd_per_mtok_in,omitempty"`
	USDPerMTokOut        float64 `json:"usd_per_mtok_out,omitempty"`
	USDPerMTokCacheRead  float64 `json:"usd_per_mtok_cache_read,omitempty"`
	USDPerMTokCacheWrite float64 `json:"usd_per_mtok_cache_write,omitempty"`

	MaxTokens     int      `json:"max_tokens,omitempty"`
	ContextTokens int      `json:"context_tokens,omitempty"`
	Concurrency   int      `json:"concurrency,omitempty"`
	Timeout       Duration `json:"timeout,omitempty"` // of a silence
}

// Address returns where the mind is.
func (m Mind) Address() secrets.Address { return secrets.Address{URL: m.URL, Variable: m.URLEnv} }

// Priced reports whether the mind's calls cost anything.
func (m Mind) Priced() bool { return m.USDPerMTokIn > 0 || m.USDPerMTokOut > 0 }

// Credentials lists the variables whose values the mind is sent.
func (m Mind) Credentials() []string {
	names := slices.Sorted(maps.Values(m.Headers))
	if m.KeyEnv != "" {
		names = slices.Insert(names, 0, m.KeyEnv)
	}
	return names
}

// AsTyped completes an entry that someone gave in one line: its URL gets a scheme and, at a maker's own
// host, it gets that maker's variable for the key. No other host is sent a key unless its variable is named.
func (m Mind) AsTyped() Mind {
	m.URL = llm.WithScheme(m.URL)
	m.KeyEnv = cmp.Or(m.KeyEnv, llm.KeyVariableAt(m.URL))
	return m
}

func (c checker) mind(path string, m *Mind) string {
	const leastContext = 512
	m.API = cmp.Or(m.API, llm.APIAt(m.URL))
	c.name(path+".name", m.Name)
	c.oneOf(path+".api", m.API, llm.Chat, llm.Responses, llm.Anthropic)
	c.address(path+".url", m.Address())
	if m.URLEnv == "" {
		c.required(path+".url", m.URL)
	}
	c.required(path+".model", m.Model)
	c.optional(path+".key_env", m.KeyEnv, c.variable)
	c.headers(path+".headers_env", m.Headers)
	if secrets.WordsHaveSecret(string(m.ExtraBody)) {
		c.fault(path+".extra_body", "this has a password or a key in it, which would be stored in clear: use headers_env")
	}
	if m.ContextTokens > 0 && m.ContextTokens < leastContext {
		c.fault(path+".context_tokens", "this is at least %d; write it in full, as 32768", leastContext)
	}
	return m.Name
}
