package peer

import (
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/did"
	"github.com/cellward/cellward/did/audit"
	seamv1 "github.com/cellward/cellward/proto/cellward/seam/v1"
	"github.com/cellward/cellward/raftstore"
)

// This file is the other side of witness.go: this cell's record, as its peers hold it.

// answerWitness takes a transaction that is read-only.
func (r *Router) answerWitness(tx *raftstore.Tx, from *DeliverRequest, m *seamv1.Witness) ([]byte, error) {
	cell := r.Cell()
	c, err := record.Sign(tx, cell)
	if err != nil {
		return nil, err
	}
	proof, err := record.ProveGrowth(tx, m.Size)
	if err != nil {
		return nil, err
	}
	answer := answerOf(c, proof)
	answer.Did = string(cell.Key.DID())
	n := audit.Note{
		Cell: cell.Key.DID(), Head: c.Head(),
		Follows: headSignedBy(cell.Keys, m.Follows), Lost: headSignedBy(cell.Keys, m.Lost),
	}
	answer.Note, err = n.Sign(cell.Key)
	if err != nil {
		return nil, err
	}
	answer.Cosigned = record.CosignedSize(tx, cell, did.DID(from.Did))
	if err := r.offerTools(tx, from.Cell, m.ToolsDigest, answer); err != nil {
		return nil, err
	}
	return proto.Marshal(answer)
}

// headSignedBy keeps a witness from having us name a head that was never ours.
func headSignedBy(cell []did.DID, a *seamv1.Answer) audit.Head {
	c := checkpointOf(a)
	if a != nil && slices.ContainsFunc(cell, func(key did.DID) bool { return c.Verify(key) == nil }) {
		return c.Head()
	}
	return audit.Head{}
}

// cosignatureEffect returns nil for a note that both cells have not signed.
func (r *Router) cosignatureEffect(from *DeliverRequest, note string) effect {
	own := r.Cell().Key.DID()
	if len(note) > noteBytes {
		return nil
	}
	w, err := audit.OpenCosigned(note, own, did.DID(from.Did))
	if err != nil {
		return nil
	}
	return func(tx *raftstore.Tx, _ *Peer) error {
		if err := record.KeepCosigned(tx, own, w, note); err != nil {
			r.Log.Warn("a cosignature was not kept", "peer", from.Cell, "error", err)
		}
		return nil
	}
}

// Reachable implements record.Witnesses.
func (*Router) Reachable(tx *raftstore.Tx, witness did.DID) bool {
	for p := range peers.Scan(tx, raftstore.Range{}) {
		if p.Did == string(witness) && p.State == up {
			return true
		}
	}
	return false
}
