package manifest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/cellward/cellward/cell/internal/client/secrets"
)

// An Import is the servers of another client's mcpServers block, without their secrets.
type Import struct {
	Manifest *Manifest
	// Needs says, for each variable that the nodes must have, where in the block its value is.
	Needs map[string]string

	values map[string]string // of those, to tell two secrets that had one name
}

// foreignServer is an entry as the common clients write it. Their other keys say nothing that a cell needs.
type foreignServer struct {
	Command   string
	Args      []any
	Env       map[string]any
	URL       string
	ServerURL string
	HTTPURL   string
	Headers   map[string]string
	Cwd       string
	Disabled  bool
}

// ImportServers reads a block of servers, whole or as the lines that a server's own page prints.
func ImportServers(text string) (*Import, error) {
	given, err := readBlock(text)
	if err != nil {
		return nil, err
	}
	im := &Import{Needs: make(map[string]string), values: make(map[string]string)}
	var m Manifest
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if given[name].Disabled {
			continue
		}
		s, err := im.server(name, given[name])
		if err == nil {
			_, err = Check(Manifest{Servers: []Server{s}})
		}
		if err != nil {
			return nil, fmt.Errorf("server %q: %w", shown(name), err)
		}
		m.Servers = append(m.Servers, s)
	}
	if len(m.Servers) == 0 {
		return nil, errors.New(`it has no server; give a file with {"mcpServers": {"NAME": {"command": …}}}`)
	}
	im.Manifest, err = Check(m)
	return im, err
}

// commentOrComma matches a string, and what editors allow in JSON besides: a comment, or a comma before a bracket.
var commentOrComma = regexp.MustCompile(`(?s)("(?:[^"\\]|\\.)*")|//[^\n]*|/\*.*?\*/|,(\s*[}\]])`)

func readBlock(text string) (map[string]foreignServer, error) {
	if len(text) > maxSize {
		return nil, fmt.Errorf("it is larger than %d MiB", maxSize>>20)
	}
	text = strings.TrimSpace(commentOrComma.ReplaceAllString(text, "$1$2"))
	if strings.HasPrefix(text, `"`) {
		text = "{" + text + "}"
	}
	text = commentOrComma.ReplaceAllString(text, "$1$2") // a comment may have stood between a comma and its bracket
	block := json.RawMessage(text)
	for _, key := range []string{"mcp", "mcpServers", "servers"} {
		var keys map[string]json.RawMessage
		if err := json.Unmarshal(block, &keys); err != nil {
			return nil, fmt.Errorf("it is not a JSON object: %w", err)
		}
		if inner, ok := keys[key]; ok {
			block = inner
		}
	}
	var servers map[string]foreignServer
	dec := json.NewDecoder(strings.NewReader(string(block)))
	dec.UseNumber()
	if err := dec.Decode(&servers); err != nil {
		return nil, errors.New(`its servers cannot be read; each is like {"command": "npx", "args": […]} or {"url": …}`)
	}
	return servers, nil
}

var (
	notInName     = regexp.MustCompile(`[^a-z0-9_-]+`)
	notInVariable = regexp.MustCompile(`[^A-Z0-9]+`)
	reference     = regexp.MustCompile(`^\$\{(?:env:)?(\w+)\}$|^\$(\w+)$`)
	// plainName ends the name of a setting. Any other variable may be a secret, whatever it looks like.
	plainName = regexp.MustCompile(`(?i)(^|_)(REGION|PROFILE|LEVEL|MODE|ENV|HOST|PORT|URL|ENDPOINT|PATH|FILE|DIR|DIRECTORY|` +
		`TIMEOUT|DEBUG|LANG|TZ|TIMEZONE|TRANSPORT|TOOLSETS|ONLY|ENABLED|VERSION|MODEL)$`)
)

func (im *Import) server(given string, f foreignServer) (Server, error) {
	s := Server{Name: strings.Trim(notInName.ReplaceAllString(strings.ToLower(given), "-"), "-")}
	if f.Cwd != "" {
		return s, errors.New("a command runs in the node's own folder: remove cwd, and write whole paths")
	}
	if f.Command != "" {
		s.Command = []string{f.Command}
	}
	for _, arg := range f.Args {
		s.Command = append(s.Command, fmt.Sprint(arg))
	}
	if slices.ContainsFunc(s.Command, func(word string) bool { return strings.Contains(word, "${") }) {
		return s, errors.New("nothing in a command is expanded: write out each ${…}, or pass it in env")
	}
	s.URL = cmp.Or(f.URL, f.ServerURL, f.HTTPURL)
	if secrets.URLHasSecret(s.URL) || strings.Contains(s.URL, "${") {
		s.URL, s.URLEnv = "", im.need(s.Name, s.Name+"_URL", s.URL, "its URL")
	}
	for _, name := range slices.Sorted(maps.Keys(f.Env)) {
		s.Env = append(s.Env, im.variable(s.Name, name, fmt.Sprint(f.Env[name])))
	}
	for _, header := range slices.Sorted(maps.Keys(f.Headers)) {
		if s.Headers == nil {
			s.Headers = make(map[string]string)
		}
		s.Headers[header] = im.need(s.Name, s.Name+"_"+header, f.Headers[header], "the whole of its header "+shown(header))
	}
	return s, nil
}

// variable returns an entry of env.
func (im *Import) variable(server, name, value string) string {
	plain := Variable{Name: name, Value: value}
	if plainName.MatchString(name) && plain.mayBePlain() && !strings.ContainsAny(value, "$<") {
		return name + "=" + value
	}
	from := im.need(server, name, value, "its "+shown(name))
	if from == name {
		return name
	}
	return name + "=$" + from
}

// need returns the nodes' variable for a value: the one that it refers to, or else one of the wanted name.
func (im *Import) need(server, wanted, value, where string) string {
	spell := func(name string) string { return notInVariable.ReplaceAllString(strings.ToUpper(name), "_") }
	name := spell(wanted)
	if m := reference.FindStringSubmatch(value); m != nil {
		name = m[1] + m[2]
	} else if other, taken := im.values[name]; taken && other != value {
		name = spell(server + "_" + wanted)
	}
	im.values[name] = value
	im.Needs[name] = cmp.Or(im.Needs[name], "for "+server+", "+where)
	return name
}
