package manifest

import (
	"slices"
	"strings"
	"unicode"

	"github.com/cellward/cellward/did/token"
)

var builtinTools = []string{"now", "remember", "recall", "mark", "ask", "weather"}

// Matches reports whether one of patterns names tool, or is server/* for its server.
func Matches(patterns []string, tool string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		return pattern == tool ||
			strings.HasSuffix(pattern, "/*") && strings.HasPrefix(tool, pattern[:len(pattern)-1]) && len(tool) >= len(pattern)
	})
}

func (c checker) tools(path string, tools []string) {
	if len(tools) > maxTools {
		c.fault(path, "there are more than %d: name a whole server as server/*", maxTools)
		return
	}
	c.each(path, tools, func(path, tool string) {
		server, name, ok := strings.Cut(tool, "/")
		switch err := token.CheckName(server); {
		case !ok && !slices.Contains(builtinTools, tool):
			c.fault(path, "%.64q is not server/tool, server/* or a built-in tool: %s", tool, hint(tool, builtinTools))
		case err != nil:
			c.fault(path, "%v", err)
		case ok && name != "*" && !isToolName(name):
			c.fault(path, "%.64q names no tool: write %s/TOOL, or %[2]s/* for them all", tool, server)
		}
	})
}

// isToolName is loose because servers choose the names, and the protocol only advises them.
func isToolName(name string) bool {
	return name != "" && !strings.ContainsFunc(name, func(r rune) bool {
		return r == '*' || unicode.IsSpace(r) || unicode.IsControl(r)
	})
}
