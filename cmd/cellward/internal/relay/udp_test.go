package relay_test

import (
	"net"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/cellward/cellward/cmd/cellward/internal/relay"
)

const patience = 10 * time.Second

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func await(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

type socket struct {
	*testing.T
	net.PacketConn
}

func newSocket(t *testing.T, addr string) socket {
	s := socket{t, must(net.ListenPacket("udp", addr))}
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func (s socket) send(to, text string) {
	must(s.WriteTo([]byte(text), must(net.ResolveUDPAddr("udp", to))))
}

// expect reads the next datagram, and returns who sent it.
func (s socket) expect(want string) string {
	s.Helper()
	_ = s.SetReadDeadline(time.Now().Add(patience))
	buf := make([]byte, 64)
	n, from, err := s.ReadFrom(buf)
	if err != nil || string(buf[:n]) != want {
		s.Fatalf("read %q, %v; want %q", buf[:n], err, want)
	}
	return from.String()
}

func newUDP(t *testing.T) (r *relay.UDP, client, target socket) {
	client, target = newSocket(t, "127.0.0.1:0"), newSocket(t, "127.0.0.1:0")
	r = must(relay.NewUDP(target.LocalAddr().String()))
	t.Cleanup(func() { _ = r.Close() })
	return r, client, target
}

func TestUDPKeepsClientsApart(t *testing.T) {
	r, first, target := newUDP(t)
	second := newSocket(t, "127.0.0.1:0")
	first.send(r.Addr(), "one")
	one := target.expect("one")
	second.send(r.Addr(), "two")
	two := target.expect("two")
	target.send(two, "for two")
	target.send(one, "for one")
	first.expect("for one")
	second.expect("for two")
}

func TestUDPCutsOneDirection(t *testing.T) {
	r, client, target := newUDP(t)
	r.Set(relay.Fault{}, relay.Cut)
	client.send(r.Addr(), "in")
	back := target.expect("in")
	target.send(back, "lost")
	await(t, "the reply is lost", func() bool { return r.Counts().Lost == 1 })

	r.Set(relay.Cut, relay.Fault{})
	client.send(r.Addr(), "lost")
	target.send(back, "out")
	client.expect("out")
	await(t, "the request is lost", func() bool { return r.Counts().Lost == 2 })

	r.Set(relay.Fault{}, relay.Fault{})
	client.send(r.Addr(), "healed")
	target.expect("healed")
}

func TestUDPDoublesAndDelays(t *testing.T) {
	r, client, target := newUDP(t)
	const delay = 30 * time.Millisecond
	r.Set(relay.Fault{Duplicate: 1, Delay: delay, Jitter: time.Millisecond}, relay.Fault{})
	sent := time.Now()
	client.send(r.Addr(), "twice")
	target.expect("twice")
	if held := time.Since(sent); held < delay {
		t.Errorf("held for %v, want at least %v", held, delay)
	}
	target.expect("twice")
}
