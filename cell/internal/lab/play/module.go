package play

import (
	"google.golang.org/grpc"

	"github.com/cellward/cellward/cell/internal/kernel"
	"github.com/cellward/cellward/cell/internal/kernel/ask"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

// A Service is the worlds of a cell, and their doors.
type Service struct {
	cellwardv1.UnimplementedWorldServiceServer
	*kernel.Env

	// engine has a value in it while some world is being worked on, so that worlds
	// take one core between them whatever their templates do.
	engine chan struct{}
}

// New returns the worlds of a cell.
func New(env *kernel.Env) *Service { return &Service{Env: env, engine: make(chan struct{}, 1)} }

// Module returns what worlds add to a cell.
func (s *Service) Module() kernel.Module {
	return kernel.Module{
		Name:    "play",
		Waiters: map[string]ask.Waiter{waiter: s.askEnded},
		Doors: func(r grpc.ServiceRegistrar) {
			cellwardv1.RegisterWorldServiceServer(r, s)
		},
		LeaderLoops: kernel.Loops{"worlds": s.loopWorlds},
	}
}
