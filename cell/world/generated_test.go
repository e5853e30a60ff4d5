package world_test

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/cellward/cellward/cell/world"
	"github.com/cellward/cellward/cell/world/internal/generate"
)

// playGenerated returns all that a run shows, and its last hash. If it pauses, it resumes from
// a snapshot at about every fourth stop.
func playGenerated(t *testing.T, g generate.World, pauses bool) []byte {
	var seen []any
	r, stops := rand.New(rand.NewPCG(1, 1)), 0
	k := world.Kernel{Seed: g.Seed, OnEvent: func(e world.Event) { seen = append(seen, e) }}
	w, err := k.Load(g.Template)
	must(t, err)
	for !w.Finished() {
		turns, err := w.Next(t.Context())
		must(t, err)
		stops++
		if pauses && stops%4 == 0 {
			saved, err := w.Snapshot()
			must(t, err)
			w, err = k.Resume(w.Template(), saved)
			must(t, err)
			if len(turns) > 0 {
				turns, err = w.Next(t.Context())
				must(t, err)
			}
		}
		decisions := make([]*world.Decision, len(turns))
		for i, turn := range turns {
			// One run spells a perception out at once and the other at its end, so it must not change.
			seen = append(seen, turn)
			if pauses {
				seen[len(seen)-1] = struct {
					Entity     string     `json:"entity"`
					Perception world.View `json:"perception"`
					Valid      []string   `json:"valid_actions"`
				}{turn.Entity, turn.Perception.View(), turn.Valid}
			}
			if action, target, parameters := g.Choose(r, turn.Valid); action != "" {
				decisions[i] = &world.Decision{Action: action, Target: target, Parameters: parameters}
			}
		}
		if len(turns) > 0 {
			must(t, w.Decide(t.Context(), decisions...))
		}
	}
	return encode(t, append(seen, hashOf(t, w)))
}

func TestEveryPartResumesFromASnapshot(t *testing.T) {
	for n := range uint64(100) {
		if g := generate.New(n); !bytes.Equal(playGenerated(t, g, false), playGenerated(t, g, true)) {
			t.Errorf("template %d, with %v, plays differently when it is resumed", n, g.Parts)
		}
	}
}

// The release played this world, which meets each thing that the editions do differently.
func TestARunOfTheFirstEditionKeepsItsRules(t *testing.T) {
	recording := read(t, "testdata/v1/editions.json")
	whole, err := world.Kernel{}.Replay(t.Context(), recording, nil)
	must(t, err)
	again, err := whole.Recording()
	must(t, err)
	if world.EditionOf(recording) != world.FirstEdition || world.EditionOf(again) != world.FirstEdition {
		t.Error("the run has changed its edition")
	}
	_, err = world.Kernel{}.Replay(t.Context(), bytes.Replace(recording, []byte(`"version":1`), []byte(`"version":2`), 1), nil)
	wantError(t, err, "could never apply")
}
