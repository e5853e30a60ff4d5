package relay_test

import (
	"bytes"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"os"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/cellward/cellward/cmd/cellward/internal/relay"
)

// clientHello returns the bytes with which a node opens a connection.
func clientHello(node string) []byte {
	ours, theirs := net.Pipe()
	defer theirs.Close()
	go func() {
		_ = tls.Client(ours, &tls.Config{
			ServerName: "cell", NextProtos: []string{"cellward-cluster/1", "from/" + node},
		}).Handshake()
	}()
	buf := make([]byte, 16<<10)
	return buf[:must(theirs.Read(buf))]
}

type wire struct {
	*testing.T
	relay  *relay.TCP
	target net.Listener
}

func newWire(t *testing.T) wire {
	target := must(net.Listen("tcp", "127.0.0.1:0"))
	r := must(relay.NewTCP(target.Addr().String()))
	t.Cleanup(func() { _, _ = r.Close(), target.Close() })
	return wire{t, r, target}
}

func (w wire) dial(opening []byte) net.Conn {
	conn := must(net.Dial("tcp", w.relay.Addr()))
	w.Cleanup(func() { _ = conn.Close() })
	must(conn.Write(opening))
	return conn
}

func (w wire) accept(opening []byte) net.Conn {
	w.Helper()
	_ = w.target.(*net.TCPListener).SetDeadline(time.Now().Add(patience))
	conn := must(w.target.Accept())
	w.Cleanup(func() { _ = conn.Close() })
	w.expect(conn, string(opening))
	return conn
}

func (w wire) connect(node string) (client, target net.Conn) {
	hello := clientHello(node)
	return w.dial(hello), w.accept(hello)
}

func (w wire) expect(conn net.Conn, want string) {
	w.Helper()
	_ = conn.SetReadDeadline(time.Now().Add(patience))
	got := make([]byte, len(want))
	if _, err := io.ReadFull(conn, got); err != nil || string(got) != want {
		w.Fatalf("read %q, %v; want %q", got, err, want)
	}
}

func (w wire) expectSilence(conn net.Conn) {
	w.Helper()
	_ = conn.SetReadDeadline(time.Now().Add(50 * time.Millisecond))
	if n, err := conn.Read(make([]byte, 1)); !errors.Is(err, os.ErrDeadlineExceeded) {
		w.Fatalf("read %d bytes, %v; want silence", n, err)
	}
}

func (w wire) expectEnd(conn net.Conn) {
	w.Helper()
	_ = conn.SetReadDeadline(time.Now().Add(patience))
	if n, err := conn.Read(make([]byte, 1)); n > 0 || errors.Is(err, os.ErrDeadlineExceeded) {
		w.Fatalf("read %d bytes, %v; want the end", n, err)
	}
}

func TestTCPCutsOneNodeInOneDirection(t *testing.T) {
	w := newWire(t)
	cut, cutTarget := w.connect("n1")
	other, otherTarget := w.connect("n2")
	w.relay.Set("n1", relay.Cut, relay.Fault{})

	must(cut.Write([]byte("held")))
	must(cutTarget.Write([]byte("back")))
	must(other.Write([]byte("free")))
	w.expect(cut, "back")
	w.expect(otherTarget, "free")
	w.expectSilence(cutTarget)

	w.relay.Set("n1", relay.Fault{}, relay.Fault{})
	w.expect(cutTarget, "held")
}

func TestTCPHidesACloseUntilTheCutHeals(t *testing.T) {
	w := newWire(t)
	client, target := w.connect("n1")
	w.relay.Set("n1", relay.Fault{}, relay.Cut)
	must(target.Write([]byte("last words")))
	_ = target.Close()
	w.expectSilence(client)

	w.relay.Set("n1", relay.Fault{}, relay.Fault{})
	w.expect(client, "last words")
	w.expectEnd(client)
}

func TestTCPHoldsANewConnection(t *testing.T) {
	w := newWire(t)
	w.relay.Set("n1", relay.Cut, relay.Cut)
	hello := clientHello("n1")
	w.expectSilence(w.dial(hello))
	w.connect("n2") // is the first that the target sees

	w.relay.Set("n1", relay.Fault{}, relay.Fault{})
	w.accept(hello)
}

func TestTCPDelays(t *testing.T) {
	w := newWire(t)
	client, target := w.connect("n1")
	const delay = 30 * time.Millisecond
	w.relay.Set("n1", relay.Fault{Delay: delay}, relay.Fault{})
	sent := time.Now()
	must(client.Write([]byte("late")))
	w.expect(target, "late")
	if held := time.Since(sent); held < delay {
		t.Errorf("held for %v, want at least %v", held, delay)
	}
}

func TestTCPEndsConnections(t *testing.T) {
	w := newWire(t)
	held, _ := w.connect("n1")
	w.relay.Set("n1", relay.Cut, relay.Cut)
	must(held.Write([]byte("never")))

	_ = w.target.Close()
	w.expectEnd(w.dial(clientHello("n2")))
	_ = w.relay.Close()
	w.expectEnd(held)
}

// The relay looks into the opening bytes, and must pass them on whatever they are.
func TestTCPCarriesAnyOpening(t *testing.T) {
	w, hello := newWire(t), clientHello("n1")
	rapid.Check(t, func(t *rapid.T) {
		sent := bytes.Clone(hello[:rapid.IntRange(0, len(hello)).Draw(t, "kept")])
		sent = append(sent, rapid.SliceOf(rapid.Byte()).Draw(t, "rest")...)
		client := w.dial(sent)
		_ = client.(*net.TCPConn).CloseWrite()
		w.expectEnd(w.accept(sent))
	})
}
