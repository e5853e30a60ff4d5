package manifest

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/cellward/cellward/cell/internal/client/provider"
)

// Universe is the scope of a Group that admits to the whole cell.
const Universe = "universe"

// SignIn is the company's OpenID Connect provider. Parse fills in the defaults, but for Scopes.
type SignIn struct {
	Issuer          string   `json:"issuer,omitempty"`
	ClientID        string   `json:"client_id,omitempty"`
	ClientSecretEnv string   `json:"client_secret_env,omitempty"`
	Groups          []Group  `json:"groups,omitempty"`
	Scopes          []string `json:"scopes,omitempty"`
	NameClaim       string   `json:"name_claim,omitempty"`
	GroupsClaim     string   `json:"groups_claim,omitempty"`
	Prompt          string   `json:"prompt,omitempty"`
	Recheck         Duration `json:"recheck,omitempty"`
}

// A Group is one of the provider's, under the cell's name for it.
type Group struct {
	Name  string `json:"name,omitempty"`
	Value string `json:"value,omitempty"` // in the provider's claim
	// Scope is the level that it admits to. Unlike other scopes, "" is none, so a forgotten line admits nobody.
	Scope string `json:"scope,omitempty"`
}

func (c checker) signIn(path string, s *SignIn) {
	const mostGroups = 256
	c.required(path+".issuer", s.Issuer)
	c.issuer(path+".issuer", s.Issuer)
	c.required(path+".client_id", s.ClientID)
	c.optional(path+".client_secret_env", s.ClientSecretEnv, c.variable)
	section(c, path+".groups", "name", s.Groups, c.group)
	switch admits := func(g Group) bool { return g.Scope != "" }; {
	case len(s.Groups) > mostGroups:
		c.fault(path+".groups", "list at most %d", mostGroups)
	case !slices.ContainsFunc(s.Groups, admits):
		c.fault(path+".groups", "nobody could sign in: list a group with a scope, as {name: staff, scope: universe}")
	}
	c.each(path+".scopes", s.Scopes, func(at, scope string) {
		if len(strings.Fields(scope)) != 1 {
			c.fault(at, "write one scope for each item of the list")
		}
	})
	if len(s.Scopes) > 0 && !slices.Contains(s.Scopes, "openid") {
		c.fault(path+".scopes", "these replace the default ones, so list openid too")
	}
	s.NameClaim = cmp.Or(s.NameClaim, "preferred_username")
	s.GroupsClaim = cmp.Or(s.GroupsClaim, "groups")
	s.Prompt = cmp.Or(s.Prompt, "consent")
	c.oneOf(path+".prompt", s.Prompt, "consent", "login", "select_account")
	s.Recheck = cmp.Or(s.Recheck, Duration(2*time.Minute))
	if every := time.Duration(s.Recheck); every < time.Second || every > 15*time.Minute {
		c.fault(path+".recheck", "write how often the provider is asked after each person, from 1s to 15m")
	}
}

func (c checker) issuer(path, text string) {
	switch u, err := url.Parse(text); {
	case err != nil || !provider.IsSecure(text):
		c.fault(path, "write a URL that starts with https://, or with http:// for a provider on loopback")
	case u.User != nil || u.RawQuery != "" || u.Fragment != "" || strings.Contains(u.Path, "/.well-known/"):
		c.fault(path, "write the issuer alone, with no user, query or /.well-known/ path")
	}
}

func (c checker) group(path string, g *Group) string {
	c.name(path+".name", g.Name)
	g.Value = cmp.Or(strings.TrimSpace(g.Value), g.Name)
	if g.Scope != "" {
		c.scope(path+".scope", &g.Scope)
		g.Scope = cmp.Or(g.Scope, Universe)
	}
	return g.Name
}
