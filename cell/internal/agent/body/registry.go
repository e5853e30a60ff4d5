package body

import (
	"sync"

	"github.com/cellward/cellward/cell/internal/kernel"
	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/hold"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/manifest"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

// Work is what must follow a change to a body, and is done by later packages.
type Work struct {
	// Assign brings a body's own intentions to its template.
	Assign func(tx *raftstore.Tx, cause record.Cause, spec manifest.Member) error
	// Interrupt has each run of a body find that the body is no longer what it was.
	Interrupt func(tx *raftstore.Tx, name string)
}

// A Registry is the bodies of a cell, the acts on them, and their doors.
type Registry struct {
	cellwardv1.UnimplementedBodyServiceServer
	*kernel.Env
	work Work
	keys sync.Map // *did.Key by DID, once unsealed

	refilling *hold.Deed[refill]
	admitting *hold.Deed[admission]
	allowing  *hold.Deed[AllowanceChange]
}

// New returns the registry of a cell.
func New(env *kernel.Env, work Work) *Registry {
	r := &Registry{Env: env, work: work, refilling: refillDeed(), allowing: allowancesDeed()}
	r.admitting = r.admitDeed()
	return r
}

// Module returns what bodies add to a cell. Their doors are served with those of their runs.
func (r *Registry) Module() kernel.Module {
	return kernel.Module{
		Name:    "body",
		Needs:   []string{"run", "intent"},
		Deeds:   []hold.Definition{r.refilling, r.admitting, r.allowing},
		Phrases: []ask.Phrase{r.refillPhrase()},
		Parts:   kernel.Parts{Targets: ask.Targets{Bodies: r}},
	}
}
