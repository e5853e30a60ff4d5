package seam

import (
	"errors"
	"testing"

	"github.com/libp2p/go-libp2p/p2p/net/swarm"
	"google.golang.org/protobuf/proto"

	"github.com/cellward/cellward/did"
	seamv1 "github.com/cellward/cellward/proto/cellward/seam/v1"
	"github.com/cellward/cellward/seam/internal/p2p"
)

func startRelay(t *testing.T, address string, cells ...*memCell) *Relay {
	cfg := RelayConfig{Listen: address}
	for _, c := range cells {
		cfg.Cells = append(cfg.Cells, c.self.Key.DID())
	}
	r, err := listenRelay(cfg, brisk)
	check(t, err)
	t.Cleanup(func() { check(t, r.Close()) })
	return r
}

// meetAt gives each cell only a relay for the other, and returns their links once both are up.
func (p pair) meetAt(t *testing.T, relay string) (out, back *Link) {
	p.one.pin(p.two, RelayScheme+relay)
	p.two.pin(p.one, RelayScheme+relay)
	back = p.hostTwo.Keep(t.Context(), "one")
	await(t, back, Connecting, "one is not at the relay")
	out = p.link(t)
	await(t, back, Up, "")
	return out, back
}

func TestCellsMeetAtARelayAndAgainWhenItRestarts(t *testing.T) {
	p := newPair(t, brisk)
	relay := startRelay(t, "127.0.0.1:0", p.one, p.two)
	out, back := p.meetAt(t, overTCP(t, relay.Addr())) // so that no hole is punched
	eventually(t, "a circuit", carriedBy(out, p2p.Circuit))
	for range 4 { // far more than a public relay would pass
		if _, err := out.Send(t.Context(), [][]byte{make([]byte, MaxBatchBytes)}); err != nil {
			t.Fatal(err)
		}
	}
	send(t, back, "back")
	paths, err := p.hostOne.Check(t.Context(), "two")
	if err != nil || paths[0].Transport != "relay" || paths[0].Fault != "" {
		t.Errorf("the paths are %+v, %v", paths, err)
	}

	// What comes through a circuit is checked as any other frame is.
	c := p.caller(t, out.session().conn)
	c.expect(c.signed(did.NewKey(), func(*seamv1.Envelope) {}), refused)
	p.caller(t, out.session().conn).expect([]byte("\xff not protobuf"), refused)

	check(t, relay.Close())
	await(t, out, Down, "")
	await(t, back, Down, "")
	startRelay(t, relay.Addr(), p.one, p.two)
	await(t, out, Up, "")
	await(t, back, Up, "")
	send(t, out, "again")
}

func TestAPunchedHoleTakesOverFromTheRelay(t *testing.T) {
	p := newPair(t, brisk)
	relay := startRelay(t, "127.0.0.1:0", p.one, p.two)
	out, back := p.meetAt(t, relay.Addr())
	defer staysUp(t, out)()
	defer staysUp(t, back)()
	eventually(t, "a direct link out", carriedBy(out, p2p.QUIC))
	eventually(t, "a direct link back", carriedBy(back, p2p.QUIC))
	check(t, relay.Close())
	send(t, out, "there")
	send(t, back, "back")
}

func TestARelayServesOnlyNamedCells(t *testing.T) {
	p := newPair(t, brisk)
	relay := startRelay(t, "127.0.0.1:0", p.two)
	p.one.pin(p.two, RelayScheme+relay.Addr())
	p.two.pin(p.one, RelayScheme+relay.Addr())
	await(t, p.hostOne.Keep(t.Context(), "two"), Down, "does not serve both")
	await(t, p.hostTwo.Keep(t.Context(), "one"), Down, "does not serve both")
}

func TestARelayRefusesBadHellos(t *testing.T) {
	p := newPair(t, brisk)
	relay := startRelay(t, "127.0.0.1:0", p.one, p.two)
	for _, over := range []p2p.Transport{p2p.QUIC, p2p.TCP} {
		for name, hello := range map[string]func(signed func(*did.Key, []byte) proto.Message, binding []byte) proto.Message{
			"another key": func(signed func(*did.Key, []byte) proto.Message, b []byte) proto.Message {
				return signed(did.NewKey(), b)
			},
			"replayed": func(signed func(*did.Key, []byte) proto.Message, _ []byte) proto.Message {
				return signed(p.one.self.Key, digest(nil))
			},
			"oversized": func(func(*did.Key, []byte) proto.Message, []byte) proto.Message {
				return &seamv1.RelayHello{Signature: make([]byte, smallFrame)}
			},
			"malformed": func(func(*did.Key, []byte) proto.Message, []byte) proto.Message { return &seamv1.Ack{Epoch: 1} },
		} {
			conn, err := p.hostOne.dialler(relay.Addr(), over)(t.Context())
			check(t, err)
			stream, err := conn.Open(t.Context(), relayProtocol)
			check(t, err)
			c, err := converse(stream, conn.LocalID, conn.RemoteID, true)
			check(t, err)
			_, _ = writeFrame(stream, hello(p.relayHello(t), c.binding)) // it may be refused before it is all written
			news := &seamv1.RelayNews{}
			_, err = readFrame(stream, smallFrame, news)
			if err != nil || !proto.Equal(news, &seamv1.RelayNews{Refused: true}) || (roster{relay}).Has(conn.LocalID) {
				t.Errorf("%s over %s got %v, %v", name, over, news, err)
			}
		}
	}
}

func (p pair) relayHello(t *testing.T) func(*did.Key, []byte) proto.Message {
	return func(key *did.Key, binding []byte) proto.Message {
		hello := &seamv1.RelayHello{Did: string(p.one.self.Key.DID()), Peer: string(p.two.self.Key.DID())}
		var err error
		hello.Signature, err = relayStatement(hello, binding).sign(key)
		check(t, err)
		return hello
	}
}

func TestOnlyAnIntroducedNodeIsDialledThroughARelay(t *testing.T) {
	p := newPair(t, brisk)
	relay := startRelay(t, "127.0.0.1:0", p.one, p.two)
	conn, err := p.hostOne.dialler(relay.Addr(), p2p.QUIC)(t.Context())
	check(t, err)
	through, err := p.hostOne.endpoint.UseRelay(conn, punchable(""))
	check(t, err)
	two := p.dial(t)
	two.Close()
	if _, err := through.Dial(t.Context(), two.RemoteID); !errors.Is(err, swarm.ErrGaterDisallowedConnection) {
		t.Errorf("the dial got %v", err)
	}
}
