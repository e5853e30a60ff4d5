package p2p

import (
	"context"
	"errors"
	"net"
	"sync"

	"github.com/libp2p/go-libp2p/core/network"
	"github.com/libp2p/go-libp2p/core/peer"
	"github.com/libp2p/go-libp2p/core/transport"
	ma "github.com/multiformats/go-multiaddr"
)

// An adopter gives the swarm a connection that was dialled with one of its transports, by playing a listener.
//
// The swarm's own dial would not do. It answers with any connection that it has to the node: one that has
// gone silent, or one from a node of the first release, on which only that node may open streams.
type adopter struct {
	waiting chan *adoption
	closed  chan struct{}
	close   func()
}

type adoption struct {
	transport.CapableConn
	joined chan *Conn
}

// As lets an adoption be found from the swarm's connection.
func (a *adoption) As(target any) bool {
	if t, ok := target.(**adoption); ok {
		*t = a
		return true
	}
	return a.CapableConn.As(target)
}

// adoptionOf returns nil for a connection that the swarm accepted or dialled for itself.
func adoptionOf(c network.Conn) (a *adoption) {
	c.As(&a)
	return a
}

func newAdopter() *adopter {
	a := &adopter{waiting: make(chan *adoption), closed: make(chan struct{})}
	a.close = sync.OnceFunc(func() { close(a.closed) })
	return a
}

func (a *adopter) adopt(dialled transport.CapableConn) (*Conn, error) {
	child := &adoption{CapableConn: dialled, joined: make(chan *Conn, 1)}
	for offer := a.waiting; ; offer = nil {
		select {
		case offer <- child:
		case c := <-child.joined:
			return c, nil
		case <-a.closed:
			return nil, errors.Join(net.ErrClosed, dialled.Close())
		}
	}
}

// The rest makes an adopter a transport.Transport and its own transport.Listener.

func (a *adopter) Accept() (transport.CapableConn, error) {
	select {
	case child := <-a.waiting:
		return child, nil
	case <-a.closed:
		return nil, transport.ErrListenerClosed
	}
}

func (a *adopter) Close() error {
	a.close()
	return nil
}

func (*adopter) Dial(context.Context, ma.Multiaddr, peer.ID) (transport.CapableConn, error) {
	return nil, errors.ErrUnsupported
}

func (a *adopter) Listen(ma.Multiaddr) (transport.Listener, error) { return a, nil }
func (*adopter) CanDial(ma.Multiaddr) bool                         { return false }
func (*adopter) Protocols() []int                                  { return []int{ma.P_MEMORY} }
func (*adopter) Proxy() bool                                       { return false }
func (*adopter) Addr() net.Addr                                    { return nil }
func (*adopter) Multiaddr() ma.Multiaddr                           { return ma.StringCast("/memory/0") }
