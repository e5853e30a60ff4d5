package p2p

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/libp2p/go-libp2p/core/network"
	manet "github.com/multiformats/go-multiaddr/net"
	"github.com/multiformats/go-multistream"
	"github.com/quic-go/quic-go"
)

// A Conn is a connection to a node that has proved its ID. Either side opens streams. It closes by itself
// unless it is kept.
type Conn struct {
	LocalID, RemoteID string // libp2p peer IDs, in base58
	Transport         Transport

	conn    network.Conn
	set     *connSet
	quic    *quic.Conn // nil on another transport
	dialled bool       // by Dial
	trip    atomic.Int64
	idle    *time.Timer

	settled chan struct{} // closed once it has been kept, or has ended
	settle  func()

	// These are guarded by the set's lock.
	kept bool
	cell string
}

func newConn(set *connSet, nc network.Conn) *Conn {
	c := &Conn{
		LocalID: nc.LocalPeer().String(), RemoteID: nc.RemotePeer().String(), Transport: transportOf(nc.RemoteMultiaddr()),
		conn: nc, set: set, dialled: adoptionOf(nc) != nil, settled: make(chan struct{}),
	}
	if c.Transport == QUIC {
		nc.As(&c.quic)
	}
	c.settle = sync.OnceFunc(func() { close(c.settled) })
	return c
}

// Keep puts off the connection's end, since it has just been of use with a cell, or with no cell, "".
func (c *Conn) Keep(cell string) { c.set.keep(c, cell) }

func (c *Conn) isKept() bool {
	c.set.mu.Lock()
	defer c.set.mu.Unlock()
	return c.kept
}

// RemoteAddr returns the node's IP address and port, or else says that it is behind a relay.
func (c *Conn) RemoteAddr() string {
	address, err := manet.ToNetAddr(c.conn.RemoteMultiaddr()[:2])
	if err != nil || c.Transport == Circuit {
		return "a relay"
	}
	return address.String()
}

// RoundTrip returns the time that a message and its answer have lately taken, or 0 if that is not known.
func (c *Conn) RoundTrip() time.Duration {
	// On a long path QUIC sends its handshake again, measures nothing by it, and gives a guess for a while.
	if c.quic != nil && (!c.dialled || c.isKept()) {
		return c.quic.ConnectionStats().SmoothedRTT
	}
	return time.Duration(c.trip.Load())
}

// Measured takes a round trip, for the transports that do not say. The estimate rises at once, and falls slowly.
func (c *Conn) Measured(trip time.Duration) {
	was := c.trip.Load()
	c.trip.Store(max(int64(trip), was-was/8))
}

// Allow returns how long to wait on this path for what would be given some time on a short one.
func (c *Conn) Allow(base time.Duration) time.Duration { return base + slowTrips*c.RoundTrip() }

// Close ends the connection and its streams. It may be called more than once.
func (c *Conn) Close() {
	_ = c.conn.Close() // it is gone either way
	c.set.forget(c.conn)
}

// Closed reports whether either side has ended the connection.
func (c *Conn) Closed() bool { return c.conn.IsClosed() }

// Open opens a stream for a protocol. The proposal travels with the first write,
// so a node that lacks the protocol fails the first read.
func (c *Conn) Open(ctx context.Context, protocol string) (*Stream, error) {
	s, err := c.conn.NewStream(ctx)
	if err != nil {
		return nil, err
	}
	return newStream(c, s, multistream.NewMSSelect(s, protocol)), nil
}
