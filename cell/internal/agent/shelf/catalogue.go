package shelf

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cellward/cellward/cell/internal/manifest"
	"github.com/cellward/cellward/cell/internal/text/spell"
	"github.com/cellward/cellward/raftstore"
)

// A Catalogue has the names of the tools of each server that is in use. A server that has yet to list them has nil.
type Catalogue map[string][]string

// NewCatalogue returns the catalogue as it will be once some servers are put on the shelf.
func NewCatalogue(tx *raftstore.Tx, coming ...manifest.Server) Catalogue {
	c := make(Catalogue)
	for s := range Servers(tx) {
		if s.Rung != Retired {
			c[s.Name] = s.toolNames(tx)
		}
	}
	for _, spec := range coming {
		s, err := FindServer(tx, spec.Name) // any fault but a missing row is kept by the transaction
		if err != nil || s.Rung == Retired || !SameWay(s.Spec(), spec) {
			c[spec.Name] = nil
		}
	}
	return c
}

// toolNames returns nil unless the server is healthy, since only then is what it last listed known to be all.
func (s *Server) toolNames(tx *raftstore.Tx) []string {
	if s.Rung != healthy {
		return nil
	}
	names := []string{}
	for t := range s.tools(tx) {
		if !t.Withdrawn {
			names = append(names, t.Name)
		}
	}
	return names
}

// Missing returns those of a template's tools that the catalogue lacks.
// who begins each sentence, as "clerk names" does.
func (c Catalogue) Missing(who string, patterns []string) (misses []spell.Miss) {
	for _, pattern := range patterns {
		server, tool, onShelf := strings.Cut(pattern, "/")
		if _, peer := manifest.AtPeer(pattern); !onShelf || peer != "" {
			continue
		}
		if why, sure := c.lacks(server, tool); why != "" {
			misses = append(misses, spell.Miss{Words: fmt.Sprintf("%s %s, %s", who, pattern, why), Sure: sure})
		}
	}
	return misses
}

// MissingClassed returns the tools that a server's entry gives a class, and the catalogue lacks.
func (c Catalogue) MissingClassed(spec manifest.Server) []spell.Miss {
	var classed []string
	for _, tool := range slices.Sorted(maps.Keys(spec.Classes)) {
		classed = append(classed, spec.Name+"/"+tool)
	}
	return c.Missing("a class is given to", classed)
}

func (c Catalogue) lacks(server, tool string) (why string, sure bool) {
	tools, known := c[server]
	if !known {
		why = "but no server named " + server + " is in use"
		near := spell.Nearest(server, slices.Sorted(maps.Keys(c)))
		if near == "" {
			return why, false
		}
		if meant := spell.Nearest(tool, c[near]); meant != "" {
			tool = meant
		}
		return fmt.Sprintf("%s; did you mean %q? If not, add that server first", why, near+"/"+tool), true
	}
	switch {
	case tool == "*", slices.Contains(tools, tool):
		return "", false
	case tools == nil:
		return "which cannot be checked until server " + server + " lists its tools", false
	}
	return "but server " + server + " has no such tool" + hintAmong(tool, tools), true
}

// hintAmong ends a message with the tool that was meant, or with where to find them all.
func hintAmong(tool string, tools []string) string {
	if hint := spell.Hint(tool, tools); hint != "" {
		return hint
	}
	return "; `cellward tool ls` lists them"
}

// Schemas is the function of that name, but only for the servers whose tools the catalogue knows.
func (c Catalogue) Schemas(tx *raftstore.Tx, patterns []string) map[string][]byte {
	schemas := Schemas(tx, patterns)
	maps.DeleteFunc(schemas, func(tool string, _ []byte) bool {
		server, _, _ := strings.Cut(tool, "/")
		return c[server] == nil
	})
	return schemas
}
