package node

import (
	"sync/atomic"

	"google.golang.org/grpc"

	"github.com/cellward/cellward/cell/internal/apply"
	"github.com/cellward/cellward/cell/internal/health/nodestat"
	"github.com/cellward/cellward/cell/internal/kernel"
	"github.com/cellward/cellward/cell/internal/kernel/hold"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/manifest"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

// A Config describes this node to its Manager.
type Config struct {
	Name     string             // of the cell
	Manifest *manifest.Manifest // this node's; nil if it has none
	// KeepSeat puts the owner's seat where the operator will find it.
	KeepSeat func(token string) error

	Applier *apply.Applier
	Stats   *nodestat.Collector
}

// A Manager boots a cell and keeps it in step with its nodes.
type Manager struct {
	*kernel.Env
	Config

	remove  *hold.Deed[target]
	settled atomic.Bool // manifestDone has been true
}

// New returns the manager of a node.
func New(env *kernel.Env, cfg Config) *Manager {
	m := &Manager{Env: env, Config: cfg}
	m.remove = m.removeDeed()
	return m
}

// Module returns what its nodes add to a cell.
func (m *Manager) Module() kernel.Module {
	s := &service{Manager: m, copies: record.NewCopies(m.Store, m.Identity, m.Cluster)}
	return kernel.Module{
		Name:  "node",
		Needs: []string{"apply", "nodestat", "rotation", "erasure", "retention"},
		Deeds: []hold.Definition{m.remove},
		Doors: func(r grpc.ServiceRegistrar) {
			cellwardv1.RegisterCellServiceServer(r, s)
		},
		NodeServices: func(r grpc.ServiceRegistrar) { RegisterReportServiceServer(r, reporter{node: m}) },
		LeaderLoops: kernel.Loops{
			"manifests": m.loopManifests,
			"settings":  m.loopSettings,
			"removals":  m.loopRemovals,
			"roster":    m.loopRoster,
		},
	}
}
