package peer

import (
	"google.golang.org/grpc"

	"github.com/cellward/cellward/cell/internal/kernel"
	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/hold"
	"github.com/cellward/cellward/did/token"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
	"github.com/cellward/cellward/seam"
)

// Bodies says which of the cell's bodies a peer may ask.
type Bodies interface {
	Exposed(tx *raftstore.Tx, peer string) []string
	Exposes(tx *raftstore.Tx, body, peer string) bool
	LevelOf(tx *raftstore.Tx, body string) token.Scope
}

// A Config is what a Router needs beside the kernel.
type Config struct {
	Host   *seam.Host
	Bodies Bodies
	Tools  Tools
	// Forgets reports whether some words to a body ask it to erase a note.
	Forgets func(body, words string) bool
	// Erase is told that a peer asks for an erasure.
	Erase func(*raftstore.Tx, ErasureAsked) error
	// Advertised lists the seam addresses of the nodes of this cell, whose store it is given.
	Advertised func(*raftstore.Store) []string
}

// New returns this cell's side of the seam.
func New(env *kernel.Env, cfg Config) *Router { return &Router{Env: env, Config: cfg} }

// Module returns what peers add to a cell.
func (r *Router) Module() kernel.Module {
	s := &service{
		Router: r,
		add:    r.deed("peer.add", r.weighAdd, add),
		remove: r.deed("peer.remove", r.weighRemove, remove),
		accept: r.deed("peer.accept", r.weighAccept, accept),
		drill:  r.drillDeed(),
	}
	return kernel.Module{
		Name:         "peer",
		Needs:        []string{"body", "run"},
		Deeds:        []hold.Definition{s.add, s.remove, s.accept, s.drill},
		Annexes:      []ask.Annex{annex},
		Parts:        kernel.Parts{Targets: ask.Targets{Peers: r}, Witnesses: r},
		Doors:        func(at grpc.ServiceRegistrar) { cellwardv1.RegisterPeerServiceServer(at, s) },
		NodeServices: func(at grpc.ServiceRegistrar) { RegisterRelayServiceServer(at, &Inbound{Router: r}) },
		LeaderLoops:  kernel.Loops{"peers": r.loopPeers},
	}
}
