package manifest

import (
	"slices"
	"strings"
	"time"
)

// LongestWait is the most that a request waits for a toolset's call. The TypeScript SDK gives up after a minute.
const LongestWait = 50 * time.Second

const outerSlash, outerAt = "__", "__at__"

// A Toolset is some tools that agents outside the cell may call.
type Toolset struct {
	Name  string   `json:"name,omitempty"`
	Scope string   `json:"scope,omitempty"`
	Tools []string `json:"tools,omitempty"`
	Wait  Duration `json:"wait,omitempty"` // of a request, for a call that is held
}

func (c checker) toolset(path string, t *Toolset) string {
	c.name(path+".name", t.Name)
	c.scope(path+".scope", &t.Scope)
	c.tools(path+".tools", t.Tools)
	if len(t.Tools) == 0 {
		c.fault(path+".tools", "list some tools, such as bank/*")
	}
	for _, tool := range builtinTools {
		if tool != "ask" && Matches(t.Tools, tool) {
			c.fault(path+".tools", "%s is for bodies: a toolset takes server/tool, server/* and ask", tool)
		}
	}
	if len(t.Tools) <= maxTools {
		c.apart(path+".tools", t.servers())
	}
	if t.Wait < 0 || time.Duration(t.Wait) > LongestWait {
		c.fault(path+".wait", "give at most %s, since clients give up after a minute", LongestWait)
	}
	return t.Name
}

// apart refuses two servers whose tools could come to have one name outside the cell.
func (c checker) apart(path string, servers []string) {
	for _, short := range servers {
		for _, long := range servers {
			if long != short && strings.HasPrefix(long+outerSlash, short+outerSlash) {
				c.fault(path, "the tools of %s and %s could not be told apart by SERVER__TOOL; rename one", short, long)
			}
		}
	}
}

func (t Toolset) servers() (names []string) {
	for _, pattern := range t.Tools {
		if server, _, ok := strings.Cut(pattern, "/"); ok {
			names = append(names, server)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// OuterName returns what a tool is called outside the cell, where models take no slash in a name.
func OuterName(tool string) string {
	tool, cell := AtPeer(tool)
	if cell != "" {
		tool += outerAt + cell
	}
	return strings.Replace(tool, "/", outerSlash, 1)
}

// Tool returns the toolset's tool that has a name outside the cell, or "" if it can have none.
func (t Toolset) Tool(outerName string) string {
	tool := outerName
	for _, server := range t.servers() {
		if rest, ok := strings.CutPrefix(outerName, server+outerSlash); ok {
			tool = server + "/" + rest
		}
	}
	for _, cell := range PeersOf(t.Tools) {
		if atHome, ok := strings.CutSuffix(tool, outerAt+cell); ok {
			tool = atHome + "@" + cell
		}
	}
	if OuterName(tool) != outerName || !Matches(t.Tools, tool) {
		return ""
	}
	return tool
}

// Describe says what the toolset has.
func (t Toolset) Describe() string {
	words := "tools: " + strings.Join(t.Tools, ", ")
	if t.Wait != 0 {
		words += "; wait: " + t.Wait.String()
	}
	return words
}
