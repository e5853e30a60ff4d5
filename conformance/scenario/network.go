package scenario

import (
	"context"
	"net"
	"net/http"
	"sync"
	"syscall"
	"testing"

	"github.com/cellward/cellward/cell"
)

// A network is listeners in memory, by address. While it lasts, cells can dial nothing else.
type network struct {
	t         *testing.T
	listeners sync.Map
}

func newNetwork(t *testing.T) *network {
	n := &network{t: t}
	t.Cleanup(cell.DialThrough(n.dial))
	return n
}

func (n *network) listen(address string) net.Listener {
	l := &listener{conns: make(chan net.Conn)}
	l.open, l.close = context.WithCancel(context.Background())
	n.listeners.Store(address, l)
	return l
}

// serve serves HTTP until the test ends.
func (n *network) serve(address string, handler http.Handler) net.Listener {
	l, server := n.listen(address), &http.Server{Handler: handler}
	go func() { _ = server.Serve(l) }()
	n.t.Cleanup(func() { _ = server.Close() })
	return l
}

func (n *network) dial(_ context.Context, _, address string) (net.Conn, error) {
	refused := &net.OpError{Op: "dial", Net: "tcp", Err: syscall.ECONNREFUSED}
	found, ok := n.listeners.Load(address)
	if !ok {
		return nil, refused
	}
	l := found.(*listener)
	near, far := net.Pipe()
	select {
	case l.conns <- far:
		return near, nil
	case <-l.open.Done():
		return nil, refused
	}
}

type listener struct {
	conns chan net.Conn
	open  context.Context
	close context.CancelFunc
}

func (l *listener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.conns:
		return conn, nil
	case <-l.open.Done():
		return nil, net.ErrClosed
	}
}

func (l *listener) Close() error {
	l.close()
	return nil
}

func (l *listener) Addr() net.Addr { return &net.TCPAddr{} }
