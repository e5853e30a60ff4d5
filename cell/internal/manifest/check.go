package manifest

import (
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/cellward/cellward/cell/internal/client/secrets"
	"github.com/cellward/cellward/did/token"
)

// A checker holds a decoded manifest to the rules, and gives scopes, cadences and defaults their one spelling.
type checker struct{ *report }

func (c checker) manifest(m *Manifest) {
	section(c, "levels", "scope", m.Levels, c.level)
	section(c, "minds", "name", m.Minds, c.mind)
	section(c, "mcp_servers", "name", m.Servers, c.server)
	section(c, "crew", "name", m.Crew, c.member)
	section(c, "toolsets", "name", m.Toolsets, c.toolset)
	section(c, "policies", "name", m.Policies, c.policy)
	section(c, "notifiers", "name", m.Notifiers, c.notifier)
	c.each("marker_kinds", m.MarkerKinds, c.name)
	if w := m.Weather; w != nil {
		c.address("weather.forecast_url", w.Forecast())
		c.address("weather.geocoding_url", w.Geocoding())
	}
	if w := m.Webhook; w != nil {
		c.address("webhook.url", secrets.Address{URL: w.URL, Variable: w.URLEnv})
		if w.URL == "" && w.URLEnv == "" {
			c.fault("webhook", "give url or url_env, and not both")
		}
	}
	if m.Allowances != nil {
		c.allowances(m.Allowances)
	}
	if m.SignIn != nil {
		c.signIn("sign_in", m.SignIn)
	}
}

func (c checker) allowances(a *Allowances) {
	const most = 1_000_000
	if a.AsksPerRoot != nil && *a.AsksPerRoot > most {
		c.fault("allowances.asks_per_root", "this is at most %d", most)
	}
	if a.PeerUSDPerDay != nil && *a.PeerUSDPerDay > most {
		c.fault("allowances.peer_usd_per_day", "this is at most %d", most)
	}
}

// section checks each entry of a list. check returns the entry's value for key, which no two may share.
func section[T any](c checker, path, key string, entries []T, check func(string, *T) string) {
	seen := map[string]string{}
	for i := range entries {
		at := item(path, i)
		c.unique(seen, field(at, key), check(at, &entries[i]))
	}
}

func (c checker) unique(seen map[string]string, path, value string) {
	if first, ok := seen[value]; ok {
		c.fault(path, "this repeats %s, on line %d", first, c.lines[first])
	} else if !c.broken[path] {
		seen[value] = path
	}
}

func (c checker) each(path string, values []string, check func(path, value string)) {
	seen := map[string]string{}
	for i, value := range values {
		check(item(path, i), value)
		c.unique(seen, item(path, i), value)
	}
}

func (c checker) optional(path, value string, check func(path, value string)) {
	if value != "" {
		check(path, value)
	}
}

func (c checker) required(path, value string) {
	if strings.TrimSpace(value) == "" {
		c.fault(path, "this is required")
	}
}

func (c checker) name(path, name string) {
	c.required(path, name)
	if err := token.CheckName(name); err != nil {
		c.fault(path, "%v", err)
	}
}

func (c checker) oneOf(path, value string, choices ...string) {
	if !slices.Contains(choices, value) {
		c.fault(path, "%q is not known: %s", shown(value), hint(value, choices))
	}
}

// address checks the URL at path, or the variable whose key is that with _env after it. Neither is required.
func (c checker) address(path string, a secrets.Address) {
	c.optional(path, a.URL, c.url)
	c.optional(path+"_env", a.Variable, c.variable)
	if at := strings.LastIndexByte(path, '.'); a.URL != "" && a.Variable != "" {
		c.fault(path[:at], "give %s or %[1]s_env, and not both", path[at+1:])
	}
}

func (c checker) url(path, text string) {
	u, err := url.Parse(text)
	if secrets.URLHasSecret(text) {
		c.fault(path, "%s", secrets.SecretInURL(path[strings.LastIndexByte(path, '.')+1:]+"_env"))
	} else if err != nil || u.Scheme != "http" && u.Scheme != "https" ||
		u.Hostname() == "" || strings.TrimSpace(text) != text {
		c.fault(path, "write a URL that starts with http:// or https:// and a host")
	} else if _, err := strconv.ParseUint(u.Port(), 10, 16); err != nil && u.Port() != "" {
		c.fault(path, "a port is at most 65535")
	}
}

func (c checker) variable(path, name string) {
	if secrets.LooksSecret(name) {
		c.fault(path, "this looks like a secret: keep it in an environment variable, and write that variable's name here")
	} else if !variableName.MatchString(name) {
		c.fault(path, "write only the name of an environment variable, such as API_KEY, with no $ and no value")
	}
}

func (c checker) scope(path string, scope *string) {
	*scope = strings.TrimPrefix(strings.TrimSpace(*scope), "u:/")
	if *scope == "" || *scope == "u:" || *scope == "universe" {
		*scope = ""
		return
	}
	whole := *scope
	if !strings.HasPrefix(whole, "u:") {
		whole = "u:cell/" + whole
	}
	if _, err := token.ParseScope(whole); err != nil {
		c.fault(path,
			"%.160q is not a scope: write universe, f:FLOOR or f:FLOOR/r:ROOM, with names of a-z, 0-9, _ and -", *scope)
	}
}

func (c checker) level(path string, l *Level) string {
	if c.lines[path+".scope"] == 0 {
		c.fault(path+".scope", "this is required: write universe, f:FLOOR or f:FLOOR/r:ROOM")
	}
	c.scope(path+".scope", &l.Scope)
	if l.Mode != "" {
		c.oneOf(path+".mode", l.Mode, "dev", "prod")
	}
	if l.Experiment && !strings.Contains(l.Scope, "/r:") {
		c.fault(path+".experiment", "only a room can be an experiment")
	}
	c.each(path+".approvers", l.Approvers, c.approver)
	c.quorum(path, l.Quorum, l.Approvers)
	return l.Scope
}

func (c checker) headers(path string, variables map[string]string) {
	seen := map[string]string{}
	for _, header := range slices.Sorted(maps.Keys(variables)) {
		at := field(path, shown(header))
		if !headerName.MatchString(header) {
			c.fault(at, `write a header and a variable's name, as "Authorization: API_TOKEN"`)
		}
		c.variable(at, variables[header])
		c.unique(seen, at, strings.ToLower(header))
	}
}
