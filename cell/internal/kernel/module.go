package kernel

import (
	"cmp"
	"context"

	"google.golang.org/grpc"

	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/erase"
	"github.com/cellward/cellward/cell/internal/kernel/hold"
	"github.com/cellward/cellward/cell/internal/kernel/prune"
	"github.com/cellward/cellward/cell/internal/kernel/record"
)

// A Module is all that one package adds to a cell.
type Module struct {
	Name string
	// Needs names the modules whose acts, doors or loops this one relies on.
	Needs []string

	// Deeds are the changes that can hold for a Yes.
	Deeds []hold.Definition
	// Phrases are the words that the cell reads for itself.
	Phrases []ask.Phrase
	// Waiters are told that an ask which waits on this module has ended, and Listeners that any ask has.
	Waiters   map[string]ask.Waiter
	Listeners []ask.Listener
	// HoldListeners are told of each hold's every status.
	HoldListeners []hold.Listener
	// Annexes are its rows that belong to asks, Places its other tables with people's words, and Series those that age.
	Annexes []ask.Annex
	Places  []erase.Place
	Series  []prune.Series
	Parts

	// Doors are served to callers, and NodeServices to the cell's other nodes.
	Doors, NodeServices Services
	// LeaderLoops run while this node leads, and NodeLoops while it runs. One that fails is started again.
	LeaderLoops, NodeLoops Loops
}

// Parts are what asks, holds and the record need of later groups. One module gives each.
type Parts struct {
	ask.Targets
	Levels    Levels
	People    hold.People
	Disks     ask.Disks
	Witnesses record.Witnesses
	Tracer    ask.Tracer
}

// Levels says which floors and rooms there are, and their rules.
type Levels interface {
	ask.Levels
	hold.Rules
}

func (p *Parts) take(given Parts) {
	p.Bodies = cmp.Or(p.Bodies, given.Bodies)
	p.Runner = cmp.Or(p.Runner, given.Runner)
	p.Peers = cmp.Or(p.Peers, given.Peers)
	p.Intentions = cmp.Or(p.Intentions, given.Intentions)
	p.Planner = cmp.Or(p.Planner, given.Planner)
	p.Levels = cmp.Or(p.Levels, given.Levels)
	p.People = cmp.Or(p.People, given.People)
	p.Disks = cmp.Or(p.Disks, given.Disks)
	p.Witnesses = cmp.Or(p.Witnesses, given.Witnesses)
	p.Tracer = cmp.Or(p.Tracer, given.Tracer)
}

// Loops are work that goes on until its context ends, by name.
type Loops map[string]func(context.Context) error

// Services registers some gRPC services.
type Services func(grpc.ServiceRegistrar)
