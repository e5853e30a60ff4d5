package seam

import (
	"io"
	"net"
	"testing"
	"time"

	"github.com/cellward/cellward/seam/internal/p2p"
)

// overTCP returns an address that passes TCP to another, and no UDP.
func overTCP(t *testing.T, target string) string {
	front, err := net.Listen("tcp", dark(t))
	for err != nil { // the number is taken for TCP
		front, err = net.Listen("tcp", dark(t))
	}
	t.Cleanup(func() { front.Close() })
	carry := func(to, from net.Conn) {
		defer to.Close()
		_, _ = io.Copy(to, from) // either end may hang up
	}
	go func() {
		for {
			near, err := front.Accept()
			if err != nil {
				return
			}
			far, err := net.Dial("tcp", target)
			if err != nil {
				near.Close()
				continue
			}
			go carry(near, far)
			go carry(far, near)
		}
	}()
	return front.Addr().String()
}

func carriedBy(l *Link, t p2p.Transport) func() bool {
	return func() bool {
		s := l.session()
		return s != nil && s.conn.Transport == t
	}
}

func TestTCPServesWhereUDPIsDropped(t *testing.T) {
	p := newPair(t, brisk)
	p.one.configure("two", overTCP(t, p.hostTwo.Addr()))
	l := p.link(t)
	eventually(t, "a link over TCP", carriedBy(l, p2p.TCP))
	answer, err := l.Send(t.Context(), [][]byte{make([]byte, MaxBatchBytes)})
	if err != nil || len(answer) != MaxBatchBytes {
		t.Errorf("the largest batch got %d bytes, %v", len(answer), err)
	}
	abandonSends(t, p, l)
}

func TestALinkComesUpOverALongPath(t *testing.T) {
	t.Parallel()
	p := newPair(t, defaultTiming)
	far := newProxy(t, p.hostTwo.Addr())
	far.delay.Store(int64(450 * time.Millisecond))
	p.one.configure("two", far.addr())
	send(t, p.link(t), "hello")
}

func TestAPeerWithNoAddressIsReachedOnItsOwnConnection(t *testing.T) {
	p := newPair(t, brisk)
	p.two.pin(p.one)
	back := p.hostTwo.Keep(t.Context(), "one")
	await(t, back, Connecting, "has not dialled")
	out := p.link(t)
	await(t, back, Up, "")
	send(t, back, "back")

	// The connection follows the lead, and the new leader answers on it.
	second := p.two.start(t, brisk)
	p.two.with(func() {
		p.two.self.Addresses = []string{second.Addr()}
		p.two.leader = second
	})
	back = second.Keep(t.Context(), "one")
	await(t, back, Up, "")
	send(t, back, "back again")
	send(t, out, "there")
}

func TestAStrangersConnectionIsNeverUsed(t *testing.T) {
	p, impostor := newPair(t, brisk), newCell("one")
	p.two.pin(p.one)
	impostor.pin(p.two, p.hostTwo.Addr())
	await(t, impostor.start(t, brisk).Keep(t.Context(), "two"), Refused, "")
	if conns := p.hostTwo.endpoint.ConnsOf("one"); len(conns) > 0 {
		t.Errorf("two takes %d connections for one's", len(conns))
	}
}

func TestANodeOnLoopbackDialsFromAnotherInterface(t *testing.T) {
	p := newPair(t, brisk)
	p.hostOne = p.one.startAt(t, brisk, "127.0.0.2:0")
	send(t, p.link(t), "x")
}

func TestCheckTriesEveryPath(t *testing.T) {
	short := brisk
	short.find = 2 * defaultTiming.dial
	p := newPair(t, short)
	both, tcpOnly := p.hostTwo.Addr(), overTCP(t, p.hostTwo.Addr())
	p.one.pin(p.two, both, tcpOnly)
	paths, err := p.hostOne.Check(t.Context(), "two")
	check(t, err)
	if len(paths) != 4 {
		t.Fatalf("the paths are %+v", paths)
	}
	for _, path := range paths {
		works := path.Address == both || path.Transport == "tcp"
		if path.Answered != works || (path.Fault == "") != works || (path.RoundTrip > 0) != works ||
			path.Skew.Abs() > patience {
			t.Errorf("got %+v", path)
		}
	}
	if _, err := p.hostOne.Check(t.Context(), "three"); err == nil {
		t.Error("a cell that is no peer was checked")
	}
}
