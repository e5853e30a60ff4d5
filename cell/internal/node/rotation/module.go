// Package rotation replaces a cell's secret, or its key, while it runs.
package rotation

import (
	"sync"

	"google.golang.org/grpc"

	"github.com/cellward/cellward/cell/internal/kernel"
	"github.com/cellward/cellward/cell/internal/kernel/hold"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/did"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

// A Keeper is where a node keeps the cell's secret.
type Keeper interface {
	Read() (did.Secret, error)
	Replace(did.Secret) error
}

// A Service is the rotations, and their doors.
type Service struct {
	cellwardv1.UnimplementedRotationServiceServer
	*kernel.Env

	key    *hold.Deed[newKey]
	secret *hold.Deed[newSecret]

	keeping sync.Mutex // held while this node's secret may change
	keeper  Keeper
}

// New returns the rotations of a node whose secret is with keeper.
func New(env *kernel.Env, keeper Keeper) *Service {
	s := &Service{Env: env, keeper: keeper}
	s.key = s.keyDeed()
	s.secret = s.secretDeed()
	return s
}

// Module returns what rotation adds to a cell.
func (s *Service) Module() kernel.Module {
	return kernel.Module{
		Name:         "rotation",
		Needs:        []string{"people", "peer"},
		Deeds:        []hold.Definition{s.key, s.secret},
		Doors:        func(r grpc.ServiceRegistrar) { cellwardv1.RegisterRotationServiceServer(r, s) },
		NodeServices: func(r grpc.ServiceRegistrar) { RegisterSecretServiceServer(r, node{s: s}) },
		LeaderLoops:  kernel.Loops{"settle": s.loopSettle},
		NodeLoops:    kernel.Loops{"follow": s.loopFollow},
	}
}

func checkUpgraded(tx *raftstore.Tx) error {
	if tx.Format() < record.ApartFormat {
		return rpc.Conflict("a node of this cell runs an older release; upgrade every node first")
	}
	return nil
}
