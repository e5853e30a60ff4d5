package drill

import (
	"fmt"
	"io"
	"net"
	"sync"
)

// The labelled points of a held tool call, in order.
const (
	mindAnswered  = "mind.answered"  // the model's answer is not yet committed
	mindKept      = "mind.kept"      // it is
	toolHeld      = "tool.held"      // the hold is open
	toolConfirmed = "tool.confirmed" // it has its Yes, and the start of the call is not yet committed
	toolBegun     = "tool.begun"     // the start is committed, and the call not yet made
	toolReturned  = "tool.returned"  // the result is not yet committed
	toolKept      = "tool.kept"      // it is
)

// A gate is what nodes pass at each labelled point. A node connects, says its name
// and the point, and goes on when the connection is closed.
type gate struct {
	net.Listener

	mu     sync.Mutex
	point  string // empty while every node may pass
	caught chan catch
}

// A catch is a node that waits at the gate until it is closed.
type catch struct {
	io.Closer
	node string
}

func newGate() (*gate, error) {
	ln, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	g := &gate{Listener: ln}
	go func() {
		for {
			conn, err := ln.Accept()
			if err != nil {
				return
			}
			go g.admit(conn)
		}
	}()
	return g, nil
}

func (g *gate) admit(conn net.Conn) {
	var node, point string
	_, err := fmt.Fscanln(conn, &node, &point)
	g.mu.Lock()
	defer g.mu.Unlock()
	if err != nil || point != g.point {
		_ = conn.Close()
		return
	}
	g.point = ""
	g.caught <- catch{conn, node}
}

// shut catches the next node that comes to a point.
func (g *gate) shut(point string) <-chan catch {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.point, g.caught = point, make(chan catch, 1)
	return g.caught
}
