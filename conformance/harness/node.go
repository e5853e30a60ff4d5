package harness

import (
	"context"
	"net"
	"sync"

	"github.com/cellward/cellward/cell"
	"github.com/cellward/cellward/gateway"
)

// A Node is one node of a Cell. A test may change its settings while it is closed.
type Node struct {
	Cell   *Cell
	Config cell.Config
	Door   gateway.Config
	HTTP   string

	Node   *cell.Node
	Server *gateway.Server

	mu   sync.Mutex
	gate chan struct{} // if set, the node applies nothing until it is closed
}

func (n *Node) wipe() {
	n.Config.Dir = n.Cell.T.TempDir()
	n.Cell.T.Cleanup(n.Close)
}

// Open starts the node and its door.
func (n *Node) Open() {
	t := n.Cell.T
	var err error
	n.Node, err = cell.Open(t.Context(), n.Config)
	Check(t, err)
	n.Server, err = gateway.Serve(Must(net.Listen("tcp", n.HTTP)), n.Node, n.Door)
	Check(t, err)
}

// Close stops a node at once, with no handover and no wait for its calls.
func (n *Node) Close() {
	if n.Node == nil {
		return
	}
	n.Release()
	ended, cancel := context.WithCancel(context.Background())
	cancel()
	n.Server.Shutdown(ended)
	Check(n.Cell.T, n.Node.Close())
	n.Node = nil
}

func (n *Node) at(point string) {
	n.mu.Lock()
	gate := n.gate
	n.mu.Unlock()
	if gate != nil && point == "apply-due" {
		<-gate
	}
}

// Stall keeps the node from applying entries, until release.
func (n *Node) Stall() {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.gate = make(chan struct{})
}

// Release ends a Stall.
func (n *Node) Release() {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.gate != nil {
		close(n.gate)
		n.gate = nil
	}
}
