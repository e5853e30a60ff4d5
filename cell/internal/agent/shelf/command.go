package shelf

import (
	"cmp"
	"net"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/cell/internal/manifest"
)

// splitCommand parts a command line at its spaces, but not within quotes. No
// shell sees it, so nothing in it is expanded.
func splitCommand(line string) (words []string, err error) {
	var word strings.Builder
	var quote rune
	begun := false
	for _, r := range line + " " {
		switch {
		case quote != 0 && r == quote:
			quote = 0
		case quote != 0:
			word.WriteRune(r)
		case r == '"' || r == '\'':
			quote, begun = r, true
		case !unicode.IsSpace(r):
			word.WriteRune(r)
			begun = true
		case begun:
			words, begun = append(words, word.String()), false
			word.Reset()
		}
	}
	if quote != 0 {
		return nil, rpc.Invalid("the command has a %c that is never closed", quote)
	}
	return words, nil
}

// joinCommand shows a command so that each argument can be told from the next.
func joinCommand(words []string) string {
	shown := slices.Clone(words)
	for i, word := range shown {
		if quoted := strconv.Quote(word); word == "" || strings.ContainsAny(word, " '`") || quoted != `"`+word+`"` {
			shown[i] = quoted
		}
	}
	return "`" + strings.Join(shown, " ") + "`"
}

var (
	launchers = []string{
		"npx", "uvx", "bunx", "pipx", "uv", "node", "deno", "python", "python3", "sh",
		"bash", "env", "go", "docker", "run", "exec",
	}
	nameNoise = regexp.MustCompile(`^(?:mcp[-_.]|server[-_]|www\.)+|(?:[-_](?:mcp|server))+$`)
	notInName = regexp.MustCompile(`[^a-z0-9_-]+`)
)

// nameFor makes up a name for a server: "filesystem" for npx -y
// @modelcontextprotocol/server-filesystem, and "docs" for https://docs.example/mcp.
func nameFor(spec manifest.Server) string {
	name := ""
	if u, err := url.Parse(spec.URL); err == nil && net.ParseIP(u.Hostname()) == nil && u.Hostname() != "localhost" {
		name = u.Hostname()
	} else if err == nil {
		name = strings.TrimSuffix("local-"+u.Port(), "-")
	}
	if spec.URLEnv != "" {
		name = strings.TrimSuffix(spec.URLEnv, "_URL")
	}
	for _, word := range spec.Command {
		name = filepath.Base(word)
		if !strings.HasPrefix(word, "-") && !slices.Contains(launchers, name) {
			break
		}
	}
	name = nameNoise.ReplaceAllString(strings.ToLower(name), "")
	name = nameNoise.ReplaceAllString(name[:strings.IndexAny(name+".", ".@")], "")
	name = strings.Trim(notInName.ReplaceAllString(name, "-"), "-")
	return cmp.Or(name[:min(len(name), 40)], "server")
}
