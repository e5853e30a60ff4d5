package gateway

import (
	"container/list"
	"context"
	"net"
	"sync"
	"sync/atomic"
	"time"
)

// A conn is a connection to the door, beneath any TLS.
type conn struct {
	net.Conn
	remote string
	lobby  *lobby
	place  *list.Element // in the lobby, whose lock guards it

	seated  atomic.Bool
	written atomic.Int64

	open     context.Context // ends when it is closed
	setEnded context.CancelFunc
}

// connAddr leads from a request to its conn: both servers tell a handler the local address.
type connAddr struct {
	net.Addr
	conn *conn
}

func connAt(local net.Addr) *conn { return local.(connAddr).conn }

func (c *conn) LocalAddr() net.Addr { return connAddr{c.Conn.LocalAddr(), c} }

func (c *conn) Write(p []byte) (int, error) {
	n, err := c.Conn.Write(p)
	c.written.Add(int64(n))
	return n, err
}

func (c *conn) Close() error {
	c.lobby.leave(c)
	c.setEnded()
	return c.Conn.Close()
}

// markSeated takes the connection out of the lobby, since a request on it has shown a seat.
func (c *conn) markSeated() {
	if !c.seated.Swap(true) {
		c.lobby.leave(c)
	}
}

// closeIfStalled closes the connection unless it keeps sending until done is called. It is the
// write deadline of gRPC, which gives a server no other way to drop a message that it has queued.
func (c *conn) closeIfStalled(patience time.Duration) (done func()) {
	var finished atomic.Bool
	var timer atomic.Pointer[time.Timer]
	var look func(before int64, left int)
	look = func(before int64, left int) {
		timer.Store(time.AfterFunc(patience, func() {
			switch now := c.written.Load(); {
			case finished.Load():
			case now-before < writeBytes || left == 1:
				_ = c.Close()
			default:
				look(now, left-1)
			}
		}))
	}
	look(c.written.Load(), writeTimeouts)
	return func() {
		finished.Store(true)
		timer.Load().Stop()
	}
}

// A lobby has the connections on which no seat has been shown. When it is full the oldest is
// closed, so strangers can neither fill a node's memory nor keep a newcomer out.
type lobby struct {
	size int

	mu    sync.Mutex
	conns list.List
}

func (l *lobby) enter(raw net.Conn) *conn {
	c := &conn{Conn: raw, remote: raw.RemoteAddr().String(), lobby: l}
	c.open, c.setEnded = context.WithCancel(context.Background())

	var oldest *conn
	l.mu.Lock()
	c.place = l.conns.PushBack(c)
	if l.conns.Len() > l.size {
		oldest = l.conns.Front().Value.(*conn)
	}
	l.mu.Unlock()

	if oldest != nil {
		_ = oldest.Close()
	}
	return c
}

func (l *lobby) leave(c *conn) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.conns.Remove(c.place) // which does nothing the second time
}
