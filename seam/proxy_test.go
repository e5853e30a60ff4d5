package seam

import (
	"net"
	"net/netip"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// A proxy passes UDP datagrams to one address and back, until it is cut.
type proxy struct {
	front *net.UDPConn
	cut   atomic.Bool
	delay atomic.Int64 // each way, in nanoseconds
	heard atomic.Int64 // datagrams
}

func newProxy(t testing.TB, target string) *proxy {
	front, err := net.ListenUDP("udp", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
	check(t, err)
	r := &proxy{front: front}
	var wg sync.WaitGroup
	t.Cleanup(func() {
		front.Close()
		wg.Wait()
	})
	wg.Go(func() {
		backs := map[netip.AddrPort]net.Conn{}
		for packet := make([]byte, 2048); ; {
			n, source, err := front.ReadFromUDPAddrPort(packet)
			if err != nil {
				break
			}
			r.heard.Add(1)
			back := backs[source]
			if back == nil {
				if back, err = net.Dial("udp", target); err != nil {
					t.Error(err)
					break
				}
				backs[source] = back
				wg.Go(func() { r.carryBack(back, source) })
			}
			r.pass(packet[:n], back.Write)
		}
		for _, back := range backs {
			back.Close()
		}
	})
	return r
}

func (r *proxy) carryBack(back net.Conn, source netip.AddrPort) {
	for packet := make([]byte, 2048); ; {
		n, err := back.Read(packet)
		if err != nil {
			return
		}
		r.pass(packet[:n], func(b []byte) (int, error) { return r.front.WriteToUDPAddrPort(b, source) })
	}
}

// pass ignores errors, since a datagram may be lost.
func (r *proxy) pass(packet []byte, write func([]byte) (int, error)) {
	switch delay := time.Duration(r.delay.Load()); {
	case r.cut.Load():
	case delay == 0:
		_, _ = write(packet)
	default:
		packet = slices.Clone(packet)
		time.AfterFunc(delay, func() { _, _ = write(packet) })
	}
}

func (r *proxy) addr() string { return r.front.LocalAddr().String() }

// dark returns an address at which nothing ever answers.
func dark(t testing.TB) string {
	socket, err := net.ListenPacket("udp", "127.0.0.1:0")
	check(t, err)
	t.Cleanup(func() { socket.Close() })
	return socket.LocalAddr().String()
}
