// Package cluster takes a call to whichever node leads, through an election if need be.
package cluster

import (
	"context"
	"errors"
	"net"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"

	"github.com/cellward/cellward/cell/internal/kernel/identity"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/raftstore"
)

const (
	electionWait  = 5 * time.Second
	retryInterval = 25 * time.Millisecond
	windowBytes   = 4 << 20 // a fixed window spares each call a ping to measure the link
	messageBytes  = 8 << 20
)

var errNoLeader = rpc.Unavailable("the cell has no leader: a majority of its nodes must be up and reach each other; try again, with the same Idempotency-Key if this was a POST")

var errNoCell = rpc.Unavailable("this node has not joined a cell yet; to found a new one, run `cellward init`")

// A Forwarder reaches the leader's gRPC server on one channel of the cluster port.
type Forwarder struct {
	store   *raftstore.Store
	self    *identity.Keeper
	channel string

	mu     sync.Mutex
	tenure context.Context // of the leader that conn leads to
	conn   *grpc.ClientConn
}

// New returns a forwarder on the given channel.
func New(store *raftstore.Store, keeper *identity.Keeper, channel string) *Forwarder {
	return &Forwarder{store: store, self: keeper, channel: channel}
}

// Listen returns the listener at which other nodes' forwarded calls arrive.
func (f *Forwarder) Listen() net.Listener { return f.store.Listen(f.channel) }

// AtLeader calls here if this node leads, and otherwise there, with a connection
// to the node that does. If the leader changes it calls again, so the call must
// be safe to repeat. It gives up after five seconds without a leader, and at
// once on a node whose disk does not answer.
func (f *Forwarder) AtLeader(ctx context.Context, here func(context.Context) error, there func(context.Context, grpc.ClientConnInterface) error) error {
	var deadline time.Time
	for {
		if err := f.store.Stalled(); err != nil {
			return rpc.Unavailable("%v; try another node, with the same Idempotency-Key if this was a POST", err)
		}
		leader, tenure := f.store.Leader()
		began, err := time.Now(), errNoLeader
		switch {
		case leader.Here:
			err = f.Here(ctx, here)
		case leader.ID != "":
			err = f.send(ctx, tenure, leader, there)
		}
		if status.Code(err) != codes.Unavailable {
			return err
		}
		// A call that waited long at one leader gets a whole election's patience anew.
		if now := time.Now(); deadline.IsZero() || now.Sub(began) > electionWait/2 {
			deadline = now.Add(electionWait)
		}
		if time.Now().After(deadline) || leader.ID == "" && time.Since(leader.Since) > electionWait {
			if f.store.Epoch() == 0 {
				return errNoCell
			}
			return errNoLeader
		}
		select {
		case <-tenure.Done():
		case <-time.After(retryInterval):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// Here runs call under this node's leadership, if it leads a cell that has booted.
func (f *Forwarder) Here(ctx context.Context, call func(context.Context) error) error {
	led, cancel, err := f.store.Lead(ctx)
	if err != nil {
		return errNoLeader
	}
	defer cancel()
	if _, err = f.self.Load(); err == nil {
		err = call(led)
	}
	switch {
	case errors.Is(err, raftstore.ErrNotLeader), errors.Is(err, raftstore.ErrLeadershipLost), errors.Is(err, identity.ErrNotBooted):
		return errNoLeader
	case errors.Is(err, context.Canceled) && ctx.Err() == nil: // by the end of the leadership
		return errNoLeader
	}
	return err
}

func (f *Forwarder) send(ctx, tenure context.Context, leader raftstore.Leader, call func(context.Context, grpc.ClientConnInterface) error) error {
	conn, err := f.connect(tenure, leader.ID)
	if err != nil {
		return err
	}
	if err = call(ctx, conn); status.Code(err) == codes.Canceled && ctx.Err() == nil {
		return errNoLeader
	}
	return err
}

// connect returns the connection to one leader. It is closed when the leader
// changes, which ends the calls that wait on one that is paused or cut off.
func (f *Forwarder) connect(tenure context.Context, id string) (*grpc.ClientConn, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if tenure.Err() != nil {
		return nil, errNoLeader
	}
	if f.tenure == tenure {
		return f.conn, nil
	}
	conn, err := grpc.NewClient("passthrough:///leader",
		grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) { return f.store.Dial(ctx, id, f.channel) }),
		grpc.WithTransportCredentials(insecure.NewCredentials()), // the cluster port is mutual TLS
		grpc.WithConnectParams(grpc.ConnectParams{
			Backoff:           backoff.Config{BaseDelay: retryInterval, Multiplier: 2, MaxDelay: 4 * retryInterval},
			MinConnectTimeout: electionWait,
		}),
		grpc.WithStaticStreamWindowSize(windowBytes), grpc.WithStaticConnWindowSize(windowBytes),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(messageBytes)),
	)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(tenure, func() { _ = conn.Close() })
	f.tenure, f.conn = tenure, conn
	return conn, nil
}
