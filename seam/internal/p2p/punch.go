package p2p

import (
	"maps"
	"net"
	"slices"
	"sync"

	"github.com/libp2p/go-libp2p/core/network"
	"github.com/libp2p/go-libp2p/p2p/protocol/holepunch"
	"github.com/libp2p/go-libp2p/p2p/protocol/identify"
	ma "github.com/multiformats/go-multiaddr"
)

// A puncher turns a circuit into a direct connection where the NATs on both sides allow, by libp2p's DCUtR.
// It starts when a relay first says where it sees this node.
type puncher struct {
	endpoint *Endpoint

	mu      sync.Mutex
	seenAt  map[*Relay]ma.Multiaddr
	service *holepunch.Service
	closed  bool
}

func (p *puncher) add(by *Relay, seenAt ma.Multiaddr) (err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return net.ErrClosed
	}
	if p.service == nil {
		p.seenAt = map[*Relay]ma.Multiaddr{}
		p.service, err = holepunch.NewService(p.endpoint.host, afterHello{endpoint: p.endpoint}, p.addresses)
	}
	p.seenAt[by] = seenAt
	return err
}

func (p *puncher) remove(by *Relay) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.seenAt, by)
}

func (p *puncher) addresses() []ma.Multiaddr {
	p.mu.Lock()
	defer p.mu.Unlock()
	return ma.Unique(slices.Collect(maps.Values(p.seenAt)))
}

func (p *puncher) Close() error {
	p.mu.Lock()
	p.closed = true
	service := p.service
	p.mu.Unlock()
	if service == nil {
		return nil
	}
	return service.Close()
}

// afterHello stands in for identify, of which hole punching wants only to know when a circuit is ready.
type afterHello struct {
	identify.IDService
	endpoint *Endpoint
}

// IdentifyWait also waits for the introduction. A node's circuit can come before the relay's news of it, and until
// that the gater refuses to dial it, which would waste the only try.
func (a afterHello) IdentifyWait(c network.Conn) <-chan struct{} {
	ready := make(chan struct{})
	settled := a.endpoint.conns.track(c).settled
	go func() {
		defer close(ready)
		<-settled
		a.endpoint.gater.awaitNode(c.RemotePeer(), circuitTimeout)
	}()
	return ready
}
