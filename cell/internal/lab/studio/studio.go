// Package studio takes an agent from a draft on the bench, through an experiment
// beside the version that stands, to a seat. Each of the two steps holds for a Yes.
package studio

import (
	"google.golang.org/grpc"

	"github.com/cellward/cellward/cell/internal/agent/body"
	"github.com/cellward/cellward/cell/internal/kernel"
	"github.com/cellward/cellward/cell/internal/kernel/hold"
	"github.com/cellward/cellward/cell/internal/lab/play"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

// A Service is the drafts and experiments of a cell, and their doors.
type Service struct {
	cellwardv1.UnimplementedStudioServiceServer
	*kernel.Env
	bodies *body.Registry
	worlds *play.Service

	cutting     *hold.Deed[cut]
	placing     *hold.Deed[placement]
	withdrawing *hold.Deed[withdrawal]
}

// New returns the Studio of a cell.
func New(env *kernel.Env, bodies *body.Registry, worlds *play.Service) *Service {
	s := &Service{Env: env, bodies: bodies, worlds: worlds}
	s.cutting = s.cutDeed()
	s.placing = s.placeDeed()
	s.withdrawing = s.withdrawDeed()
	return s
}

// Module returns what the Studio adds to a cell.
func (s *Service) Module() kernel.Module {
	return kernel.Module{
		Name:    "studio",
		Needs:   []string{"body", "play"},
		Deeds:   []hold.Definition{s.cutting, s.placing, s.withdrawing},
		Phrases: s.phrases(),
		Doors: func(r grpc.ServiceRegistrar) {
			cellwardv1.RegisterStudioServiceServer(r, s)
		},
		LeaderLoops: kernel.Loops{"experiments": s.loopExperiments},
	}
}
