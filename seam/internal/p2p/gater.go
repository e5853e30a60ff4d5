package p2p

import (
	"slices"
	"sync"
	"time"

	"github.com/libp2p/go-libp2p/core/control"
	"github.com/libp2p/go-libp2p/core/network"
	"github.com/libp2p/go-libp2p/core/peer"
	ma "github.com/multiformats/go-multiaddr"
)

// A gater keeps the swarm from dialling anything but a node that a configured relay has just introduced: through
// that relay, or at the address from which the relay sees it. So no other node can steer a dial.
type gater struct {
	mu      sync.Mutex
	allowed map[*Relay]peer.AddrInfo
	changed chan struct{} // is closed and replaced at each allow
}

func newGater() *gater {
	return &gater{allowed: map[*Relay]peer.AddrInfo{}, changed: make(chan struct{})}
}

func (g *gater) allow(by *Relay, node peer.AddrInfo) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.allowed[by] = node
	close(g.changed)
	g.changed = make(chan struct{})
}

// awaitNode returns once a relay has introduced a node, or after some time.
func (g *gater) awaitNode(id peer.ID, most time.Duration) {
	for giveUp := time.After(most); ; {
		introduced, changed := g.knows(id)
		if introduced {
			return
		}
		select {
		case <-changed:
		case <-giveUp:
			return
		}
	}
}

func (g *gater) knows(id peer.ID) (introduced bool, changed <-chan struct{}) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, node := range g.allowed {
		if node.ID == id {
			return true, nil
		}
	}
	return false, g.changed
}

func (g *gater) withdraw(by *Relay) {
	g.mu.Lock()
	defer g.mu.Unlock()
	delete(g.allowed, by)
}

func (g *gater) InterceptAddrDial(id peer.ID, address ma.Multiaddr) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, node := range g.allowed {
		if node.ID == id && slices.ContainsFunc(node.Addrs, address.Equal) {
			return true
		}
	}
	return false
}

// Anyone may dial in, since a node's ID says nothing of its cell until it has said hello.

func (*gater) InterceptPeerDial(peer.ID) bool                                           { return true }
func (*gater) InterceptAccept(network.ConnMultiaddrs) bool                              { return true }
func (*gater) InterceptSecured(network.Direction, peer.ID, network.ConnMultiaddrs) bool { return true }
func (*gater) InterceptUpgraded(network.Conn) (bool, control.DisconnectReason)          { return true, 0 }
