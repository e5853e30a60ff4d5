package ask

import (
	"github.com/cellward/cellward/did/token"
	"github.com/cellward/cellward/raftstore"
)

// This file is what asks need of later groups.

// Targets are whom an ask can be for.
type Targets struct {
	Bodies Bodies
	// Runner does the work of the Bodies, and Planner that of objectives.
	Runner     Runner
	Planner    Target
	Peers      Peers
	Intentions Intentions
}

// A Target does the work of some asks.
type Target interface {
	// Deliver starts or queues an ask's work. If it returns an rpc.Refusal, what it
	// wrote is taken back, and the ask is refused in those words.
	Deliver(tx *raftstore.Tx, a *Ask) error
	// Stop withdraws an ask that was delivered, and is being cancelled.
	Stop(tx *raftstore.Tx, a *Ask) error
}

// A Runner is the Target of the cell's own bodies.
type Runner interface {
	Target
	// Serve is Deliver for an ask whose caller waits for it. It may take the ask as far as that can go with no I/O.
	Serve(tx *raftstore.Tx, a *Ask) error
}

// Bodies is the directory of the cell's own bodies.
type Bodies interface {
	// Default names the one that takes thoughts that are addressed to none.
	Default() string
	// Names lists those that an ask at a level can reach.
	Names(tx *raftstore.Tx, from token.Scope) []string
	// LevelOf returns a body's level, or "" if there is no such body.
	LevelOf(tx *raftstore.Tx, name string) token.Scope
}

// Peers is the Target of the bodies of other cells.
type Peers interface {
	Target
	Names(tx *raftstore.Tx) []string
	Has(tx *raftstore.Tx, name string) bool
	// SendBack is told when an ask that came from a peer is held, goes on or ends.
	SendBack(tx *raftstore.Tx, a *Ask) error
}

// Intentions is the Target of words that are to stand.
type Intentions interface {
	Target
	// Preview says what the intention of an ask that is not filed would do, or returns the rpc.Refusal that it would
	// meet. It writes nothing.
	Preview(tx *raftstore.Tx, a *Ask, text *Text) (string, error)
	// IsOwn reports whether some Bare words are those of one of the kernel's own intentions.
	IsOwn(words string) bool
}

// Levels knows which floors and rooms have been opened.
type Levels interface {
	Exists(tx *raftstore.Tx, scope token.Scope) bool
}

// Disks knows how full the cell's disks are.
type Disks interface {
	// NoRoom says why they can take no new work, or "".
	NoRoom() string
}

// A Waiter is told that an ask has ended whose Waiter field is its name, a slash and id.
type Waiter func(tx *raftstore.Tx, a *Ask, id string) error

// A Listener is told of every ask that ends, so it must be cheap.
type Listener func(tx *raftstore.Tx, a *Ask)
