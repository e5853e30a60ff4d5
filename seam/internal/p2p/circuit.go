package p2p

import (
	"context"
	"net/netip"
	"time"

	"github.com/libp2p/go-libp2p/core/peer"
	"github.com/libp2p/go-libp2p/p2p/protocol/circuitv2/client"
	"github.com/libp2p/go-libp2p/p2p/protocol/circuitv2/relay"
	ma "github.com/multiformats/go-multiaddr"
)

// RenewEvery is how often Reserve must be called.
const RenewEvery = reservationTTL / 4

// A Relay is a connection to a circuit relay that has admitted this node.
type Relay struct {
	endpoint *Endpoint
	id       peer.ID
}

// UseRelay takes the UDP port from which the relay sees this node, if it does. Call Leave when the connection ends.
func (e *Endpoint) UseRelay(c *Conn, seenAt netip.AddrPort) (*Relay, error) {
	r := &Relay{endpoint: e, id: c.conn.RemotePeer()}
	if !seenAt.IsValid() {
		return r, nil
	}
	return r, e.puncher.add(r, QUIC.at(seenAt))
}

// Reserve has the relay take circuits for this node.
func (r *Relay) Reserve(ctx context.Context) error {
	_, err := client.Reserve(ctx, r.endpoint.host, peer.AddrInfo{ID: r.id})
	return err
}

// Introduce takes the node that the relay names, in place of any other, and the UDP port from which it sees that.
func (r *Relay) Introduce(node string, seenAt netip.AddrPort) {
	id, _ := peer.Decode(node) // no node has the empty ID
	allowed := peer.AddrInfo{ID: id, Addrs: []ma.Multiaddr{r.circuit()}}
	if seenAt.IsValid() {
		allowed.Addrs = append(allowed.Addrs, QUIC.at(seenAt))
	}
	r.endpoint.gater.allow(r, allowed)
}

func (r *Relay) circuit() ma.Multiaddr {
	return ma.StringCast("/p2p/" + r.id.String() + "/p2p-circuit")
}

// Dial returns a connection to the node that was introduced: the best that there is already, or else a new circuit.
func (r *Relay) Dial(ctx context.Context, node string) (*Conn, error) {
	id, err := peer.Decode(node)
	if err != nil {
		return nil, err
	}
	e, began := r.endpoint, time.Now()
	e.swarm.Backoff().Clear(id)
	e.host.Peerstore().AddAddr(id, r.circuit(), addressLife)
	nc, err := e.swarm.DialPeer(ctx, id)
	if err != nil {
		return nil, err
	}
	c := e.conns.track(nc)
	c.Measured(time.Since(began) / circuitTrips)
	return c, nil
}

// Leave forgets what the relay has said.
func (r *Relay) Leave() {
	r.endpoint.gater.withdraw(r)
	r.endpoint.puncher.remove(r)
}

// Members says which nodes a relay serves, by their IDs.
type Members interface {
	Has(node string) bool
	MayReach(from, to string) bool
}

// ServeCircuits makes the endpoint a circuit relay for some nodes. Call it at most once, and before Close.
func (e *Endpoint) ServeCircuits(members Members) error {
	service, err := relay.New(e.host, relay.WithACL(acl{members}), relay.WithResources(relay.Resources{
		ReservationTTL: reservationTTL, MaxCircuits: circuitsANode, BufferSize: circuitBuffer,
		MaxReservations: relayedNodes, MaxReservationsPerIP: relayedNodes, MaxReservationsPerASN: relayedNodes,
	}))
	if err == nil {
		e.closers = append(e.closers, service)
	}
	return err
}

type acl struct{ Members }

func (a acl) AllowReserve(node peer.ID, _ ma.Multiaddr) bool { return a.Has(node.String()) }

func (a acl) AllowConnect(from peer.ID, _ ma.Multiaddr, to peer.ID) bool {
	return a.MayReach(from.String(), to.String())
}
