package cell

import (
	"github.com/cellward/cellward/cell/internal/lab/play"
	"github.com/cellward/cellward/cell/internal/manifest"
	"github.com/cellward/cellward/cell/world"
)

// A Model is one model on one server, as people type it. API and KeyVariable may be empty,
// for those that the URL suggests.
type Model struct{ URL, Name, API, KeyVariable string }

// Agent returns an agent that plays one run of a world by asking the model, with no cell.
// An answer that is no decision passes the turn, and passed is told why.
func (m Model) Agent(t *world.Template, passed func(entity string, why error)) world.Agent {
	mind := manifest.Mind{Name: m.Name, URL: m.URL, Model: m.Name, API: m.API, KeyEnv: m.KeyVariable}
	return play.ModelAgent(mind.AsTyped(), t, passed)
}
