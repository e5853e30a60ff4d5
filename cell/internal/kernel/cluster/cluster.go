// Package cluster is the one way in which a cell's nodes call each other: gRPC on the cluster
// port, to a given node or to whichever leads, through an election if need be.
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

// The channels. Nodes of every release know them by these names.
const (
	// Doors takes the calls of callers, which any node passes to the leader.
	Doors = "doors"
	// Internal takes the nodes' own calls.
	Internal = "seam"
)

var errNoLeader = rpc.Unavailable("the cell has no leader: a majority of its nodes must be up and reach each other; " +
	"try again, with the same Idempotency-Key if this was a POST")

var errNoCell = rpc.Unavailable("this node has not joined a cell yet; to found a new one, run `cellward init`")

// A Client reaches the gRPC servers on one channel of the cluster port.
type Client struct {
	store    *raftstore.Store
	identity *identity.Loader
	channel  string

	mu   sync.Mutex
	term context.Context // of the leader that conn leads to
	conn *grpc.ClientConn
}

// New returns a client of the given channel.
func New(store *raftstore.Store, loader *identity.Loader, channel string) *Client {
	return &Client{store: store, identity: loader, channel: channel}
}

// Listen returns the listener at which other nodes' calls arrive.
func (c *Client) Listen() net.Listener { return c.store.Listen(c.channel) }

// AtLeader calls here if this node leads, and otherwise there, with a connection
// to the node that does. If the leader changes it calls again, so the call must
// be safe to repeat. It gives up after five seconds without a leader, and at
// once on a node whose disk does not answer.
func (c *Client) AtLeader(
	ctx context.Context, here func(context.Context) error, there func(context.Context, grpc.ClientConnInterface) error,
) error {
	var deadline time.Time
	for {
		if err := c.store.Stalled(); err != nil {
			return rpc.Unavailable("%v; try another node, with the same Idempotency-Key if this was a POST", err)
		}
		leader, term := c.store.Leader()
		began, err := time.Now(), errNoLeader
		switch {
		case leader.Here:
			err = c.Here(ctx, here)
		case leader.ID != "":
			err = c.send(ctx, term, leader, there)
		}
		if status.Code(err) != codes.Unavailable {
			return err
		}
		// A call that waited long at one leader gets a whole election's patience anew.
		if now := time.Now(); deadline.IsZero() || now.Sub(began) > electionWait/2 {
			deadline = now.Add(electionWait)
		}
		if time.Now().After(deadline) || leader.ID == "" && time.Since(leader.Since) > electionWait {
			if c.store.Epoch() == 0 {
				return errNoCell
			}
			return errNoLeader
		}
		select {
		case <-term.Done():
		case <-time.After(retryInterval):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// Here runs call under this node's leadership, if it leads a cell that has booted.
func (c *Client) Here(ctx context.Context, call func(context.Context) error) error {
	led, cancel, err := c.store.Lead(ctx)
	if err != nil {
		return errNoLeader
	}
	defer cancel()
	if _, err = c.identity.Load(); err == nil {
		err = call(led)
	}
	switch {
	case errors.Is(err, raftstore.ErrNotLeader), errors.Is(err, raftstore.ErrLeadershipLost),
		errors.Is(err, identity.ErrNotBooted):
		return errNoLeader
	case errors.Is(err, context.Canceled) && ctx.Err() == nil: // by the end of the leadership
		return errNoLeader
	}
	return err
}

func (c *Client) send(
	ctx, term context.Context, leader raftstore.Leader, call func(context.Context, grpc.ClientConnInterface) error,
) error {
	conn, err := c.connect(term, leader.ID)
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
func (c *Client) connect(term context.Context, id string) (*grpc.ClientConn, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if term.Err() != nil {
		return nil, errNoLeader
	}
	if c.term == term {
		return c.conn, nil
	}
	conn, err := c.dial(id)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(term, func() { _ = conn.Close() })
	c.term, c.conn = term, conn
	return conn, nil
}

func (c *Client) dial(id string) (*grpc.ClientConn, error) {
	return grpc.NewClient("passthrough:///node",
		grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) {
			return c.store.Dial(ctx, id, c.channel)
		}),
		grpc.WithTransportCredentials(insecure.NewCredentials()), // the cluster port is mutual TLS
		grpc.WithConnectParams(grpc.ConnectParams{
			Backoff:           backoff.Config{BaseDelay: retryInterval, Multiplier: 2, MaxDelay: 4 * retryInterval},
			MinConnectTimeout: electionWait,
		}),
		grpc.WithStaticStreamWindowSize(windowBytes), grpc.WithStaticConnWindowSize(windowBytes),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(messageBytes)),
	)
}

// AtNode makes a call to the node with an ID, on a connection of its own, and gives it so long.
func AtNode[R any](ctx context.Context, c *Client, id string, timeout time.Duration,
	call func(context.Context, grpc.ClientConnInterface) (R, error),
) (reply R, err error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	conn, err := c.dial(id)
	if err != nil {
		return reply, err
	}
	defer conn.Close()
	return call(ctx, conn)
}
