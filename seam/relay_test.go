package seam

import (
	"net"
	"net/netip"
	"sync"
	"sync/atomic"
	"testing"
)

// A relay passes UDP datagrams to one address and back, until it is cut.
type relay struct {
	front *net.UDPConn
	cut   atomic.Bool
	dials atomic.Int64 // sources seen; each dial has a socket of its own
}

func newRelay(t testing.TB, target string) *relay {
	front, err := net.ListenUDP("udp", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
	check(t, err)
	r := &relay{front: front}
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
			back := backs[source]
			if back == nil {
				if back, err = net.Dial("udp", target); err != nil {
					t.Error(err)
					break
				}
				backs[source] = back
				r.dials.Add(1)
				wg.Go(func() { r.carryBack(back, source) })
			}
			if !r.cut.Load() {
				_, _ = back.Write(packet[:n]) // a datagram may be lost
			}
		}
		for _, back := range backs {
			back.Close()
		}
	})
	return r
}

func (r *relay) carryBack(back net.Conn, source netip.AddrPort) {
	for packet := make([]byte, 2048); ; {
		n, err := back.Read(packet)
		if err != nil {
			return
		}
		if !r.cut.Load() {
			_, _ = r.front.WriteToUDPAddrPort(packet[:n], source) // a datagram may be lost
		}
	}
}

func (r *relay) addr() string { return r.front.LocalAddr().String() }

// dark returns an address at which nothing ever answers.
func dark(t testing.TB) string {
	socket, err := net.ListenPacket("udp", "127.0.0.1:0")
	check(t, err)
	t.Cleanup(func() { socket.Close() })
	return socket.LocalAddr().String()
}
