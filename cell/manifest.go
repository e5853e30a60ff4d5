package cell

import (
	"encoding/json"

	"github.com/cellward/cellward/cell/internal/manifest"
)

// A Manifest declares a cell's levels, minds, servers and crew.
type Manifest struct{ m *manifest.Manifest }

// ParseManifest reads a manifest in YAML or JSON, and checks all that can be
// checked without a cell. Its error has one fault a line, each with its line number.
func ParseManifest(text []byte) (*Manifest, error) {
	m, err := manifest.Parse(text)
	if err != nil {
		return nil, err
	}
	return &Manifest{m}, nil
}

// ImportServers reads the mcpServers block of another client. needs says, for each variable that takes the place of a
// secret, where in the block that is.
func ImportServers(text string) (m *Manifest, needs map[string]string, err error) {
	imported, err := manifest.ImportServers(text)
	if err != nil {
		return nil, nil, err
	}
	return &Manifest{imported.Manifest}, imported.Needs, nil
}

// AddToolset adds a toolset that has every tool of the manifest's servers.
func (m *Manifest) AddToolset(name string) {
	set := manifest.Toolset{Name: name}
	for _, server := range m.m.Servers {
		set.Tools = append(set.Tools, server.Name+"/*")
	}
	m.m.Toolsets = append(m.m.Toolsets, set)
}

// MarshalJSON returns the manifest in a form that ParseManifest reads back.
func (m *Manifest) MarshalJSON() ([]byte, error) { return json.Marshal(m.m) }

func (m *Manifest) parsed() *manifest.Manifest {
	if m == nil {
		return nil
	}
	return m.m
}

// A Duration is a length of time as a manifest writes it.
type Duration = manifest.Duration
