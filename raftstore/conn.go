package raftstore

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"sync"
)

// Listen accepts the connections that other members open with Dial on a
// channel. They share the cluster port and its authentication.
func (s *Store) Listen(channel string) net.Listener {
	return s.port.listen(channel, textAddr(s.cfg.Advertise))
}

// Dial connects to a channel of the member with the given ID.
func (s *Store) Dial(ctx context.Context, id, channel string) (net.Conn, error) {
	for _, server := range s.servers() {
		if string(server.ID) == id {
			_, addr := splitAddress(server.Address)
			return s.port.dialMember(ctx, id, addr, channel)
		}
	}
	return nil, fmt.Errorf("node %s is not a member", id)
}

// A channelListener is one channel of a port as a net.Listener.
type channelListener struct {
	addr     net.Addr
	accepted chan net.Conn
	closed   chan struct{}
	close    func()
}

func (p *port) listen(channel string, addr net.Addr) *channelListener {
	l := &channelListener{addr: addr, accepted: make(chan net.Conn), closed: make(chan struct{})}
	l.close = sync.OnceFunc(func() { close(l.closed) })
	p.handle(channel, func(conn net.Conn, _ nodeInfo) {
		select {
		case l.accepted <- conn:
		case <-l.closed:
			_ = conn.Close()
		}
	})
	return l
}

func (l *channelListener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.accepted:
		return conn, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l *channelListener) Close() error   { l.close(); return nil }
func (l *channelListener) Addr() net.Addr { return l.addr }

type textAddr string

func (textAddr) Network() string  { return "tcp" }
func (a textAddr) String() string { return string(a) }

// abruptTLS closes without the TLS close_notify, which can block for seconds on a
// connection that is cut. Every protocol on the port frames its own messages.
type abruptTLS struct{ *tls.Conn }

func (c abruptTLS) Close() error { return c.NetConn().Close() }

// A connSet closes many connections at once, and any that come later.
type connSet struct {
	mu     sync.Mutex
	open   map[net.Conn]string // to the key at the other end, once that is known
	closed bool
}

type trackedConn struct {
	net.Conn
	set *connSet
}

func (cs *connSet) track(conn net.Conn) net.Conn {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	if cs.closed {
		_ = conn.Close()
		return conn
	}
	if cs.open == nil {
		cs.open = make(map[net.Conn]string)
	}
	cs.open[conn] = ""
	return trackedConn{conn, cs}
}

func (c trackedConn) Close() error {
	c.set.mu.Lock()
	delete(c.set.open, c.Conn)
	c.set.mu.Unlock()
	return c.Conn.Close()
}

// noteKey keeps the key that a tracked connection has shown in its handshake.
func (cs *connSet) noteKey(conn abruptTLS) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	tracked, _ := conn.NetConn().(trackedConn)
	if _, open := cs.open[tracked.Conn]; open {
		cs.open[tracked.Conn] = peerKey(conn.ConnectionState())
	}
}

func (cs *connSet) closeIf(unwanted func(key string) bool) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	for conn, key := range cs.open {
		if unwanted(key) {
			_ = conn.Close()
		}
	}
}

func (cs *connSet) closeAll() {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	cs.closed = true
	for conn := range cs.open {
		_ = conn.Close()
	}
	cs.open = nil
}
