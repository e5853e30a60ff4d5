package seam

import (
	"context"
	"net/netip"
	"sync"
	"time"

	seamv1 "github.com/cellward/cellward/proto/cellward/seam/v1"
	"github.com/cellward/cellward/seam/internal/p2p"
)

// A visit keeps this node at a relay, where one of a peer's can find it, and learns when that has come.
type visit struct {
	link    *Link
	address string // the relay's HOST:PORT
	end     context.CancelFunc

	mu    sync.Mutex
	relay *p2p.Relay
	node  string // the peer's, if it is there
	fault *fault // why it is not; nil too until the relay has first been tried
}

func (l *Link) visit(ctx context.Context, address string) *visit {
	v := &visit{link: l, address: address}
	ctx, v.end = context.WithCancel(ctx)
	l.host.spawn(func() {
		for ctx.Err() == nil {
			again := time.After(l.host.timing.retryMax)
			v.note(nil, "", v.faultOf(v.stay(ctx)))
			select {
			case <-again:
			case <-ctx.Done():
			}
		}
	})
	return v
}

// note keeps how the visit stands, and tells the connector when the peer has come.
func (v *visit) note(relay *p2p.Relay, node string, f *fault) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if node != "" && node != v.node {
		v.link.wakeConnector()
	}
	v.relay, v.node, v.fault = relay, node, f
}

// dial returns a connection to the peer's node, or why there is none yet.
func (v *visit) dial(ctx context.Context) (*p2p.Conn, error) {
	v.mu.Lock()
	relay, node, f := v.relay, v.node, v.fault
	v.mu.Unlock()
	switch {
	case node != "":
		return relay.Dial(ctx, node)
	case f != nil:
		return nil, f
	}
	return nil, faultf(peerMeeting, "still connecting to the relay at %s", v.address)
}

// stay returns why its connection to the relay ended.
func (v *visit) stay(ctx context.Context) error {
	host := v.link.host
	conn, err := host.endpoint.Dial(ctx, v.address, host.timing.patience(), p2p.QUIC, p2p.TCP)
	if err != nil {
		return err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, conn.Close)()
	stream, err := conn.Open(ctx, relayProtocol)
	if err != nil {
		return err
	}
	welcome, err := v.greet(stream)
	if err != nil {
		return err
	}
	conn.Keep("")
	relay, err := host.endpoint.UseRelay(conn, punchable(welcome.SeenAt))
	if err != nil {
		return err
	}
	defer relay.Leave()
	for renewed, polls := (time.Time{}), time.Tick(host.timing.retryMax/2); ; {
		if time.Since(renewed) > p2p.RenewEvery {
			if err := relay.Reserve(ctx); err != nil {
				return err
			}
			renewed = time.Now()
		}
		if err := v.poll(stream, relay); err != nil {
			return err
		}
		select {
		case <-polls:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (v *visit) greet(stream *p2p.Stream) (*seamv1.RelayNews, error) {
	_, self, peer, f := v.link.parties()
	if f != nil {
		return nil, f
	}
	stream.SetDeadline(time.Now().Add(stream.Conn.Allow(v.link.host.timing.dial)))
	c, err := converse(stream, stream.Conn.LocalID, stream.Conn.RemoteID, true)
	if err != nil {
		return nil, err
	}
	hello := &seamv1.RelayHello{Did: string(self.Key.DID()), Peer: string(peer.DID), Lineage: self.Lineage.Recent()}
	for _, key := range peer.Was {
		hello.PeerWas = append(hello.PeerWas, string(key))
	}
	hello.Signature, err = relayStatement(hello, c.binding).sign(self.Key)
	if err != nil {
		return nil, err
	}
	if _, err := writeFrame(stream, hello); err != nil {
		return nil, err
	}
	news := &seamv1.RelayNews{}
	if _, err := readFrame(stream, smallFrame, news); err != nil {
		return nil, err
	}
	if news.Refused {
		return nil, faultf(unreachable,
			"the relay at %s does not serve both this cell and %s: have its operator name both DIDs", v.address, v.link.peer)
	}
	return news, nil
}

func (v *visit) poll(stream *p2p.Stream, relay *p2p.Relay) error {
	began := time.Now()
	stream.SetDeadline(began.Add(stream.Conn.Allow(v.link.host.timing.relayPoll)))
	if _, err := writeFrame(stream, &seamv1.RelayPoll{}); err != nil {
		return err
	}
	news := &seamv1.RelayNews{}
	if _, err := readFrame(stream, smallFrame, news); err != nil {
		return err
	}
	stream.Conn.Measured(time.Since(began))
	stream.Conn.Keep("")
	relay.Introduce(news.Node, punchable(news.NodeSeenAt))
	v.note(relay, news.Node, faultf(peerMeeting,
		"%s is not at the relay at %s: check that it is running, and has that relay as this cell's address",
		v.link.peer, v.address))
	return nil
}

// punchable returns a UDP port that a relay has named, or the zero value unless that is one host's.
func punchable(seenAt string) netip.AddrPort {
	port, err := netip.ParseAddrPort(seenAt)
	if err != nil || !namesOneHost(seenAt) {
		return netip.AddrPort{}
	}
	return port
}

func (v *visit) faultOf(err error) *fault {
	if frameCause(err) != "" {
		return faultf(unreachable, "what answers at %s is no relay: correct the address of %s", v.address, v.link.peer)
	}
	return faultOf("the relay to "+v.link.peer, v.address, err)
}
