package manifest

import (
	"slices"
	"strings"
	"unicode"

	"github.com/cellward/cellward/did/token"
)

const fullNameBytes = 256

var builtinTools = []string{"now", "remember", "recall", "mark", "ask", "weather"}

// AtPeer splits SERVER/TOOL@CELL, or a pattern of that form. The cell of any other name is "".
func AtPeer(name string) (tool, cell string) {
	at := strings.LastIndexByte(name, '@')
	if at < 0 || !strings.Contains(name[:at], "/") {
		return name, ""
	}
	return name[:at], name[at+1:]
}

// PeersOf returns the cells whose tools some patterns name, sorted.
func PeersOf(patterns []string) (cells []string) {
	for _, pattern := range patterns {
		if _, cell := AtPeer(pattern); cell != "" {
			cells = append(cells, cell)
		}
	}
	slices.Sort(cells)
	return slices.Compact(cells)
}

// Matches reports whether one of patterns names a tool, or is server/* for its server, in the same cell.
func Matches(patterns []string, name string) bool {
	tool, cell := AtPeer(name)
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		pattern, in := AtPeer(pattern)
		whole := strings.HasSuffix(pattern, "/*") && strings.HasPrefix(tool, pattern[:len(pattern)-1]) &&
			len(tool) >= len(pattern)
		return in == cell && (pattern == tool || whole)
	})
}

// IsToolName reports whether a name is SERVER/TOOL.
func IsToolName(name string) bool {
	server, tool, _ := strings.Cut(name, "/")
	return token.CheckName(server) == nil && isToolName(tool) && len(name) <= fullNameBytes
}

func (c checker) tools(path string, tools []string) {
	if len(tools) > maxTools {
		c.fault(path, "there are more than %d: name a whole server as server/*", maxTools)
		return
	}
	c.each(path, tools, func(path, tool string) {
		atHome, cell := AtPeer(tool)
		server, name, ok := strings.Cut(atHome, "/")
		switch err := token.CheckName(server); {
		case atHome != tool && token.CheckName(cell) != nil:
			c.fault(path, "%.64q names no peer: write SERVER/TOOL@CELL", tool)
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
		return r == '*' || r == '@' || unicode.IsSpace(r) || unicode.IsControl(r)
	})
}
