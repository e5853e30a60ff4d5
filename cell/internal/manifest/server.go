package manifest

import (
	"maps"
	"slices"
	"strings"

	"github.com/cellward/cellward/cell/internal/client/secrets"
)

// A Server is an MCP server: a Command with its Env and Sandbox, or a URL with its Headers and OAuth.
type Server struct {
	Name    string   `json:"name,omitempty"`
	Command []string `json:"command,omitempty"`
	Env     []string `json:"env,omitempty"`     // each as ReadVariable takes it
	Sandbox *Sandbox `json:"sandbox,omitempty"` // nil keeps the command from the cell's files, and from nothing else

	URL     string            `json:"url,omitempty"`
	URLEnv  string            `json:"url_env,omitempty"`
	Headers map[string]string `json:"headers_env,omitempty"` // header to variable name
	OAuth   *OAuth            `json:"oauth,omitempty"`

	Classes   map[string]string `json:"classes,omitempty"` // tool to "routine", "consequential" or "grave"
	Approvers []string          `json:"approvers,omitempty"`
	Quorum    int               `json:"quorum,omitempty"`
	FourEyes  bool              `json:"four_eyes,omitempty"`
	Timeout   Duration          `json:"timeout,omitempty"`
	// Idempotent says that it acts once for each jti of a receipt, however often that is sent.
	Idempotent bool `json:"idempotent,omitempty"`
	// Expose has the peers that may call its tools.
	Expose []string `json:"expose,omitempty"`
}

// Address returns where the server is, unless it is a command.
func (s Server) Address() secrets.Address { return secrets.Address{URL: s.URL, Variable: s.URLEnv} }

// A Sandbox narrows a command to some paths and no network, or is Off.
type Sandbox struct {
	Read    []string `json:"read,omitempty"`
	Write   []string `json:"write,omitempty"`
	Network bool     `json:"network,omitempty"`
	Off     bool     `json:"off,omitempty"`
}

// The grants of OAuth.
const (
	AuthorizationCode = "authorization_code"
	ClientCredentials = "client_credentials"
)

// OAuth says where a server's tokens come from.
type OAuth struct {
	Issuer          string   `json:"issuer,omitempty"` // needed unless it has the server's origin
	Grant           string   `json:"grant,omitempty"`  // AuthorizationCode by default
	ClientID        string   `json:"client_id,omitempty"`
	ClientSecretEnv string   `json:"client_secret_env,omitempty"`
	Scopes          []string `json:"scopes,omitempty"`
}

// A Variable is one of a command's. It has the value of the node's variable From or, with none, a plain Value.
type Variable struct{ Name, From, Value string }

// ReadVariable reads NAME, NAME=$OTHER or NAME=VALUE.
func ReadVariable(entry string) Variable {
	name, value, given := strings.Cut(entry, "=")
	if !given {
		return Variable{Name: name, From: name}
	}
	if from, ok := strings.CutPrefix(value, "$"); ok {
		return Variable{Name: name, From: strings.Trim(from, "{}")}
	}
	return Variable{Name: name, Value: value}
}

// Credentials lists the node's variables that the server is given.
func (s Server) Credentials() (names []string) {
	for _, entry := range s.Env {
		names = append(names, ReadVariable(entry).From)
	}
	names = append(names, slices.Sorted(maps.Values(s.Headers))...)
	if s.OAuth != nil {
		names = append(names, s.OAuth.ClientSecretEnv)
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}

func (c checker) server(path string, s *Server) string {
	c.name(path+".name", s.Name)
	c.address(path+".url", s.Address())
	c.environment(path+".env", s.Env)
	c.headers(path+".headers_env", s.Headers)
	c.each(path+".approvers", s.Approvers, c.approver)
	c.each(path+".expose", s.Expose, c.name)
	c.quorum(path, s.Quorum, s.Approvers)
	for _, tool := range slices.Sorted(maps.Keys(s.Classes)) {
		at := field(path+".classes", shown(tool))
		if !isToolName(tool) {
			c.fault(at, "name one tool, as its server does")
		}
		c.oneOf(at, s.Classes[tool], "routine", "consequential", "grave")
	}
	if s.Sandbox != nil {
		c.sandbox(path+".sandbox", s.Sandbox)
	}
	if s.OAuth != nil {
		c.oauth(path+".oauth", s.OAuth)
	}
	c.way(path, s)
	return s.Name
}

// way checks that a server is a command or a URL, with only the keys of that.
func (c checker) way(path string, s *Server) {
	switch {
	case c.broken[path+".command"] || c.broken[path+".url"]:
	case (s.Command == nil) == (s.Address() == secrets.Address{}):
		c.fault(path, "give command or url, and not both")
	case s.Command == nil && s.Env != nil:
		c.fault(path+".env", "this is for a command: a server at a URL takes headers_env")
	case s.Command == nil && s.Sandbox != nil:
		c.fault(path+".sandbox", "this is for a command")
	case s.Command != nil && s.Headers != nil:
		c.fault(path+".headers_env", "this is for a url: a command takes env")
	case s.Command != nil && s.OAuth != nil:
		c.fault(path+".oauth", "this is for a url")
	case secrets.HasSecret(strings.Join(s.Command, " ")):
		c.fault(path+".command", "this has a password or a key in it, which would be stored in clear: "+
			"put that in an environment variable of the nodes, and name it in env")
	case s.Command != nil:
		c.required(path+".command[0]", s.Command[0])
	}
}

func (c checker) environment(path string, entries []string) {
	seen := map[string]string{}
	for i, entry := range entries {
		at, v := item(path, i), ReadVariable(entry)
		c.variable(at, v.Name)
		switch {
		case c.broken[at]:
		case v.From != "":
			c.variable(at, v.From)
		case !v.mayBePlain():
			c.fault(at, "this looks like a secret: keep it in an environment variable, and write only its name here")
		}
		c.unique(seen, at, v.Name)
	}
}

func (v Variable) mayBePlain() bool {
	isPath := strings.HasPrefix(v.Value, "/") // whose folders may have any names
	return !secrets.NamesKey(v.Name) && !secrets.WordsHaveSecret(v.Value) && (isPath || !secrets.LooksSecret(v.Value))
}

func (c checker) sandbox(path string, s *Sandbox) {
	whole := func(at, name string) {
		if !strings.HasPrefix(name, "/") && !strings.HasPrefix(name+"/", "~/") {
			c.fault(at, "write a path that starts with / or ~/")
		}
	}
	c.each(path+".read", s.Read, whole)
	c.each(path+".write", s.Write, whole)
	if s.Off && (s.Network || len(s.Read)+len(s.Write) > 0) {
		c.fault(path, "a sandbox that is off takes nothing else")
	}
}

func (c checker) oauth(path string, o *OAuth) {
	c.optional(path+".issuer", o.Issuer, c.url)
	c.optional(path+".client_secret_env", o.ClientSecretEnv, c.variable)
	if o.Grant != "" {
		c.oneOf(path+".grant", o.Grant, AuthorizationCode, ClientCredentials)
	}
	if o.Grant == ClientCredentials {
		c.required(path+".client_secret_env", o.ClientSecretEnv)
	}
	if o.ClientSecretEnv != "" {
		c.required(path+".client_id", o.ClientID)
	}
}
