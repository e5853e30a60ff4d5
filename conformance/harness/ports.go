package harness

import (
	"fmt"
	"math/rand/v2"
	"net"
	"testing"
)

// Ports come in pairs, from below those of outgoing connections. Whoever listens on the second of
// a pair has claimed the first.
const firstPort, portPairs = 6000, 2000

// FreeAddr returns an address, for TCP and UDP, that no other test in any process is given until
// this one ends. So it is still free when a node restarts.
func FreeAddr(t testing.TB) string {
	for _, pair := range rand.Perm(portPairs) {
		port := firstPort + 2*pair
		claim, err := net.Listen("tcp", loopback(port+1))
		if err != nil {
			continue
		}
		if isFree(loopback(port)) {
			t.Cleanup(func() { _ = claim.Close() })
			return loopback(port)
		}
		Check(t, claim.Close())
	}
	t.Fatal("no free port")
	return ""
}

func loopback(port int) string { return fmt.Sprint("127.0.0.1:", port) }

func isFree(addr string) bool {
	ln, err := net.Listen("tcp", addr)
	if err != nil {
		return false
	}
	defer ln.Close()
	conn, err := net.ListenPacket("udp", addr)
	if err != nil {
		return false
	}
	return conn.Close() == nil
}
