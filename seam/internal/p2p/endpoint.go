// Package p2p is the seam's libp2p host: QUIC and TCP on one port number, circuits through a relay, and hole
// punching. It is built from libp2p's parts, and has no identify, discovery or NAT service. It dials only
// what it is told to, and keeps a connection only while its owner finds that of use.
package p2p

import (
	"context"
	"crypto/ed25519"
	"errors"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/libp2p/go-libp2p/core/crypto"
	"github.com/libp2p/go-libp2p/core/network"
	"github.com/libp2p/go-libp2p/core/peer"
	"github.com/libp2p/go-libp2p/core/protocol"
	blankhost "github.com/libp2p/go-libp2p/p2p/host/blank"
	"github.com/libp2p/go-libp2p/p2p/host/eventbus"
	"github.com/libp2p/go-libp2p/p2p/host/peerstore/pstoremem"
	"github.com/libp2p/go-libp2p/p2p/net/swarm"
	ma "github.com/multiformats/go-multiaddr"
)

// A Config describes an Endpoint.
type Config struct {
	Listen string // HOST:PORT; port 0 picks a free one
	Seed   []byte // of the node's Ed25519 key

	// Protocol is the only one that a stranger may speak, and Serve takes each stream of it.
	Protocol string
	Serve    func(*Stream)
	// Idle is how long a connection lasts after it was made, or last kept.
	Idle time.Duration
	// Named is told when a connection that was not dialled here is first known to be some cell's. It may be nil.
	Named func(cell string)
}

// An Endpoint is one node's host.
type Endpoint struct {
	cfg     Config
	host    host
	swarm   *swarm.Swarm
	socket  *socket
	gater   *gater
	adopter *adopter
	conns   *connSet
	puncher *puncher
	noTCP   error

	closers []io.Closer // in the order in which they were opened
	close   func() error
}

// host is libp2p's smallest, but that it dials as hole punching needs.
type host struct{ *blankhost.BlankHost }

// Connect leaves it to the swarm whether a connection that it has will do.
func (h host) Connect(ctx context.Context, to peer.AddrInfo) error {
	h.Peerstore().AddAddrs(to.ID, to.Addrs, addressLife)
	_, err := h.Network().DialPeer(ctx, to.ID)
	return err
}

// Listen binds the port, and begins to serve.
func Listen(cfg Config) (*Endpoint, error) {
	e := &Endpoint{cfg: cfg, gater: newGater(), adopter: newAdopter()}
	e.conns = newConnSet(cfg)
	e.close = sync.OnceValue(e.closeParts)
	if err := e.open(); err != nil {
		return nil, errors.Join(err, e.Close())
	}
	return e, nil
}

func (e *Endpoint) open() error {
	key, err := crypto.UnmarshalEd25519PrivateKey(ed25519.NewKeyFromSeed(e.cfg.Seed))
	if err != nil {
		return err
	}
	e.socket, err = bind(e.cfg.Listen, e.cfg.Seed)
	if err != nil {
		return err
	}
	e.closers = append(e.closers, e.socket)
	if err := e.openHost(key); err != nil {
		return err
	}
	if err := e.addTransports(key); err != nil {
		return err
	}
	e.puncher = &puncher{endpoint: e}
	e.closers = append(e.closers, e.host, e.puncher)
	return e.listen()
}

func (e *Endpoint) openHost(key crypto.PrivKey) error {
	id, err := peer.IDFromPrivateKey(key)
	if err != nil {
		return err
	}
	peers, err := pstoremem.NewPeerstore()
	if err != nil {
		return err
	}
	e.closers = append(e.closers, peers)
	if err := peers.AddPrivKey(id, key); err != nil {
		return err
	}
	resources, err := newResourceManager()
	if err != nil {
		return err
	}
	e.closers = append(e.closers, resources)

	bus := eventbus.NewBus()
	e.swarm, err = swarm.NewSwarm(id, peers, bus,
		swarm.WithConnectionGater(e.gater), swarm.WithResourceManager(resources),
		swarm.WithDialRanker(swarm.NoDelayDialRanker), swarm.WithDialTimeoutLocal(circuitTimeout),
		swarm.WithUDPBlackHoleSuccessCounter(nil), swarm.WithIPv6BlackHoleSuccessCounter(nil))
	if err != nil {
		return err
	}
	e.host = host{blankhost.NewBlankHost(e.swarm, blankhost.WithEventBus(bus))}
	e.host.SetStreamHandler(protocol.ID(e.cfg.Protocol), func(s network.Stream) {
		e.cfg.Serve(newStream(e.conns.track(s.Conn()), s, s))
	})
	e.swarm.SetStreamHandler(e.admit)
	e.swarm.Notify(&network.NotifyBundle{ConnectedF: e.connected, DisconnectedF: e.disconnected})
	return nil
}

// admit gives a stream to its protocol's handler. A stranger has only a few, and those of another protocol
// wait until its connection is kept.
func (e *Endpoint) admit(s network.Stream) {
	c := e.conns.track(s.Conn())
	if !c.isKept() && s.Conn().Stat().NumStreams > strangerStreams {
		_ = s.Reset() // it has no further use
		return
	}
	id, handle, err := e.host.Mux().Negotiate(s)
	if err == nil && string(id) != e.cfg.Protocol {
		<-c.settled
	}
	if err != nil || c.Closed() {
		_ = s.Reset() // likewise
		return
	}
	_ = handle(id, s) // the host's handlers return nil
}

func (e *Endpoint) connected(_ network.Network, nc network.Conn) {
	c := e.conns.track(nc)
	if a := adoptionOf(nc); a != nil {
		a.joined <- c
	}
}

// disconnected forgets a node with its last connection, or strangers would fill the peer store.
func (e *Endpoint) disconnected(n network.Network, nc network.Conn) {
	e.conns.forget(nc)
	if id := nc.RemotePeer(); id != n.LocalPeer() && len(n.ConnsToPeer(id)) == 0 {
		n.Peerstore().RemovePeer(id)
	}
}

// Addr returns the HOST:PORT that the endpoint is bound to.
func (e *Endpoint) Addr() string { return e.socket.local.String() }

// NoTCP returns why the endpoint listens only for QUIC, or nil.
func (e *Endpoint) NoTCP() error { return e.noTCP }

// ConnsOf returns the connections to a cell's nodes, but for those that Dial made.
func (e *Endpoint) ConnsOf(cell string) []*Conn { return e.conns.of(cell) }

// Close ends every connection, and frees the port.
func (e *Endpoint) Close() error { return e.close() }

func (e *Endpoint) closeParts() error {
	var failures []error
	for _, part := range slices.Backward(e.closers) {
		failures = append(failures, part.Close())
	}
	return errors.Join(failures...)
}

func has(address ma.Multiaddr, code int) bool {
	return slices.ContainsFunc(address, func(c ma.Component) bool { return c.Code() == code })
}
