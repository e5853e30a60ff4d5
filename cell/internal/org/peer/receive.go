package peer

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/did"
	seamv1 "github.com/cellward/cellward/proto/cellward/seam/v1"
	"github.com/cellward/cellward/raftstore"
	"github.com/cellward/cellward/seam"
)

// An effect is what one message does to the cell.
type effect func(tx *raftstore.Tx, from *Peer) error

// receive commits a verified batch, whole or not at all. It runs on the leader.
func (r *Router) receive(ctx context.Context, batch *DeliverRequest) (answer []byte, err error) {
	var effects []effect
	var witness *seamv1.Witness
	for _, b := range batch.Messages {
		// What cannot be read is passed over. To refuse it would block its lane for ever.
		var m seamv1.Message
		if proto.Unmarshal(b, &m) != nil {
			r.Log.Warn("a peer sent a message that cannot be read", "peer", batch.Cell)
		} else if w := m.GetWitness(); w != nil {
			witness = w
		} else if e := r.effectOf(batch, &m); e != nil {
			effects = append(effects, e)
		}
	}
	err = r.Store.Update(ctx, func(tx *raftstore.Tx) error {
		// The node that verified the envelope may have been behind.
		from, err := find(tx, batch.Cell)
		if err != nil {
			return err
		}
		if from.Did != batch.Did || from.Unmet || from.Epoch > batch.Epoch || from.CutUntil != 0 {
			return fmt.Errorf("peer %s has changed since its envelope was checked", from.Name)
		}
		if from.Epoch < batch.Epoch {
			if err := r.raiseEpoch(tx, from, batch.Epoch); err != nil {
				return err
			}
			peers.Put(tx, from)
		}
		for _, apply := range effects {
			if err := apply(tx, from); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil || witness == nil {
		return nil, err
	}
	if witness.AskBack {
		r.wish(batch.Cell)
	}
	// The update has just shown that this node leads, so its state is the latest.
	err = r.Store.Peek(func(tx *raftstore.Tx) (err error) {
		answer, err = r.answerWitness(tx, batch, witness)
		return err
	})
	return answer, err
}

// effectOf returns nil for a message with no usable id, or of a later release.
func (r *Router) effectOf(from *DeliverRequest, m *seamv1.Message) effect {
	usable := func(id string) bool { return id != "" && len(id) <= ask.LabelBytes }
	switch {
	case usable(m.GetAsk().GetId()):
		return func(tx *raftstore.Tx, p *Peer) error { return r.takeAsk(tx, p, m.GetAsk()) }
	case usable(m.GetStop().GetId()):
		return func(tx *raftstore.Tx, p *Peer) error { return r.takeStop(tx, p, m.GetStop()) }
	case usable(m.GetQuery().GetId()):
		return func(tx *raftstore.Tx, p *Peer) error { return r.takeQuery(tx, p, m.GetQuery()) }
	case usable(m.GetProgress().GetId()):
		return func(tx *raftstore.Tx, p *Peer) error { return r.takeProgress(tx, p, m.GetProgress()) }
	case usable(m.GetReply().GetId()):
		reply := checkReply(r.Cell().Keys, from.Cell, m.GetReply())
		return func(tx *raftstore.Tx, p *Peer) error { return r.takeReply(tx, p, reply) }
	case usable(m.GetErase().GetId()):
		return func(tx *raftstore.Tx, p *Peer) error { return r.takeErase(tx, p, m.GetErase()) }
	case m.GetCosignature() != nil:
		return r.cosignatureEffect(from, m.GetCosignature().Note)
	}
	return nil
}

// raiseEpoch fences a peer's older copies. The caller stores p.
func (r *Router) raiseEpoch(tx *raftstore.Tx, p *Peer, epoch uint64) error {
	was := p.Epoch
	p.Epoch = epoch
	if was == 0 {
		return nil
	}
	p.Era++
	return record.AppendOwn(tx, r.Cell(), "peer.rebuilt", p.ref(), record.Subject{"epoch": epoch, "was": was})
}

// noteSighting commits what our own dial proved about a peer.
func (r *Router) noteSighting(tx *raftstore.Tx, p *Peer, s seam.Sighting) error {
	if p.Did != "" && !slices.Contains(s.Keys, did.DID(p.Did)) || p.Epoch > s.Epoch {
		return errors.New("the peer has changed since it was dialled")
	}
	if err := r.noteKeys(tx, p, s); err != nil {
		return err
	}
	p.Advertised = s.Advertised
	if p.Epoch < s.Epoch {
		return r.raiseEpoch(tx, p, s.Epoch)
	}
	return nil
}

// noteRefusal records why an envelope was refused, which its sender is never told.
func (r *Router) noteRefusal(tx *raftstore.Tx, refusal *ReportRequest) error {
	if p, err := find(tx, refusal.Claimed); err == nil && refusal.Dialled && refusal.Cause == string(seam.OtherKey) {
		p.OfferedDid = refusal.Did
		peers.Put(tx, p)
	}
	return record.AppendOwn(tx, r.Cell(), "seam.refused", "seam", record.Subject{
		"claimed": refusal.Claimed, "did": refusal.Did, "cause": refusal.Cause,
		"remote": refusal.Remote, "dialled": refusal.Dialled,
	})
}
