package cell

import (
	"context"
	"errors"
	"net"
	"time"

	"google.golang.org/grpc"

	"github.com/cellward/cellward/cell/internal/agent/toolset"
	"github.com/cellward/cellward/cell/internal/kernel/identity"
	"github.com/cellward/cellward/cell/internal/kernel/principal"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/cell/internal/node"
	"github.com/cellward/cellward/cell/internal/org/people"
	"github.com/cellward/cellward/did/token"
	"github.com/cellward/cellward/raftstore"
)

// The methods in this file make a Node a gateway.Kernel, which documents them.

// Register gives the kernel's services to a gateway.
func (n *Node) Register(r grpc.ServiceRegistrar) { n.kernel.RegisterDoors(r) }

// Ready returns why the node should be sent no requests, or nil.
func (n *Node) Ready() error {
	if err := n.store.Stalled(); err != nil {
		return err
	}
	switch {
	case n.leaving.Load():
		return errors.New("this node is shutting down")
	case n.store.Epoch() == 0:
		return errors.New("this node is waiting to join its cell, or for `cellward init`")
	case !n.store.Ready():
		return errors.New("this node knows no leader, or has not caught up")
	case !n.manager.Booted():
		return identity.ErrNotBooted
	}
	return nil
}

// Seat returns the seat that a token stands for, as far as this node knows.
func (n *Node) Seat(signed string) (*token.Seat, error) {
	cell, err := n.env.Identity.Load()
	if errors.Is(err, identity.ErrNotBooted) {
		return nil, rpc.Unavailable("this node has not joined a running cell yet; try again, or ask another node")
	} else if err != nil {
		return nil, err
	}
	return n.seats.Check(cell, signed)
}

// InPerson reports whether a seat is a person's own.
func (n *Node) InPerson(seat *token.Seat) bool { return n.kindOf(seat) == principal.Person }

// ServesToolset reports whether this node is ready, and knows of a toolset that the seat may use.
func (n *Node) ServesToolset(seat *token.Seat, name string) bool {
	err := n.store.Peek(func(tx *raftstore.Tx) error {
		_, err := toolset.FindFor(tx, n.env.Cell(), &rpc.Call{Seat: seat}, name)
		return err
	})
	return err == nil && n.store.Ready()
}

// CountRequest counts a request at this node's door.
func (n *Node) CountRequest(remote string, err error, took time.Duration) {
	n.stats.CountRequest(remote, err, took)
}

// WithCall returns the context in which a service answers a call.
func (n *Node) WithCall(
	ctx context.Context, seat *token.Seat, from, key, trace string, digest []byte, began time.Time,
) context.Context {
	call := &rpc.Call{Seat: seat, Kind: n.kindOf(seat), From: from, Key: key, Digest: digest, Began: began, Trace: trace}
	return rpc.With(ctx, call)
}

// WithStream returns the context in which a service answers a stream.
func (n *Node) WithStream(ctx context.Context, seat *token.Seat, facts uint64) context.Context {
	seated := func(tx *raftstore.Tx) error { return people.CheckSeat(tx, n.env.Identity.Cell(), seat) }
	return rpc.With(ctx, &rpc.Call{Seat: seat, Kind: n.kindOf(seat), Facts: facts, Seated: seated})
}

// kindOf says what bears a seat, which is nil at an open door.
func (n *Node) kindOf(seat *token.Seat) (kind principal.Kind) {
	if seat == nil {
		return kind
	}
	// A store that cannot be read has stopped the node, and leaves a kind that is no person.
	_ = n.store.Peek(func(tx *raftstore.Tx) error {
		kind = people.KindOf(tx, seat)
		return nil
	})
	return kind
}

// AtLeader runs a call on this node if it leads, and otherwise on the one that does.
func (n *Node) AtLeader(
	ctx context.Context, here func(context.Context) error, there func(context.Context, grpc.ClientConnInterface) error,
) error {
	return n.doors.AtLeader(ctx, here, there)
}

// IfLeader runs a call that another node has forwarded.
func (n *Node) IfLeader(ctx context.Context, call func(context.Context) error) error {
	return n.doors.Here(ctx, call)
}

// Forwarded returns the listener at which other nodes' calls arrive.
func (n *Node) Forwarded() net.Listener { return n.doors.Listen() }

// doorAddresses returns the HOST:PORT of each node's door.
func (n *Node) doorAddresses() (addresses []string, err error) {
	members, err := n.store.Members()
	for _, m := range members {
		addresses = append(addresses, m.Labels[node.HTTPLabel])
	}
	return addresses, err
}
