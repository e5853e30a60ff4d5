package cell

import "github.com/cellward/cellward/raftstore"

// StateHash sums up all that the node holds, so that it can be compared with the cell's other nodes.
func (n *Node) StateHash() (raftstore.StateHash, error) { return n.store.StateHash() }
