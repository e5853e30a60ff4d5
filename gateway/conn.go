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
	remote   string
	unseated *unseatedConns
	place    *list.Element // in unseated, whose lock guards it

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
	c.unseated.leave(c)
	c.setEnded()
	return c.Conn.Close()
}

// markSeated takes the connection out of unseatedConns, since a request on it has shown a seat.
func (c *conn) markSeated() {
	if !c.seated.Swap(true) {
		c.unseated.leave(c)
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

// unseatedConns has the connections on which no seat has been shown. When it is full the oldest is
// closed, so strangers can neither fill a node's memory nor keep a newcomer out.
type unseatedConns struct {
	size int

	mu    sync.Mutex
	conns list.List
}

func (u *unseatedConns) enter(raw net.Conn) *conn {
	c := &conn{Conn: raw, remote: raw.RemoteAddr().String(), unseated: u}
	c.open, c.setEnded = context.WithCancel(context.Background())

	var oldest *conn
	u.mu.Lock()
	c.place = u.conns.PushBack(c)
	if u.conns.Len() > u.size {
		oldest = u.conns.Front().Value.(*conn)
	}
	u.mu.Unlock()

	if oldest != nil {
		_ = oldest.Close()
	}
	return c
}

func (u *unseatedConns) leave(c *conn) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.conns.Remove(c.place) // which does nothing the second time
}
