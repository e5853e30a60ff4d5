package peer

import (
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

// Changes is the topic of every peer.
var Changes = peers.All()

// Lost reports whether a peer has gone silent or is refused. One that was cut here
// on purpose, or has never been reached, is not lost.
func Lost(p *cellwardv1.Peer) bool {
	return p.CutUntil == nil && (p.State == down || p.State == refused)
}

// Redial drops the link to a peer and makes another, looking its addresses up afresh.
func Redial(tx *raftstore.Tx, name string) error {
	p, err := find(tx, name)
	if err == nil {
		p.revise(tx)
	}
	return err
}
