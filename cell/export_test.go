//go:build long

package cell

import "github.com/cellward/cellward/raftstore"

// Store lets a benchmark fill a node faster than its doors could.
func (n *Node) Store() *raftstore.Store { return n.store }
