package peer

import (
	"context"
	"errors"

	"golang.org/x/mod/sumdb/tlog"
	"google.golang.org/protobuf/proto"

	"github.com/cellward/cellward/cell/internal/kernel/identity"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/did"
	seamv1 "github.com/cellward/cellward/proto/cellward/seam/v1"
	"github.com/cellward/cellward/raftstore"
	"github.com/cellward/cellward/seam"
)

// Each cell holds its peers to the checkpoints that they have signed. As soon as
// a link is up, and every few seconds after, it asks for a new one with the
// proof that it extends the last.

func (r *Router) loopWitness(ctx context.Context, name string, link *seam.Link) error {
	for {
		if err := awaitUp(ctx, link); err != nil {
			return err
		}
		_, changed := link.Status()
		if err := r.witness(ctx, name, link); err != nil {
			return err
		}
		waiting, cancel := context.WithTimeout(ctx, witnessEvery)
		select {
		case <-changed:
		case <-waiting.Done():
		}
		cancel()
	}
}

func (r *Router) witness(ctx context.Context, name string, link *seam.Link) error {
	var before *Peer
	if err := r.Store.Peek(func(tx *raftstore.Tx) (err error) {
		before, err = find(tx, name)
		return err
	}); err != nil || before.Alarm != "" {
		return err
	}
	held := before.witnessed()
	request, err := proto.Marshal(&seamv1.Message{
		Kind: &seamv1.Message_Witness{Witness: &seamv1.Witness{Size: held.Size}},
	})
	if err != nil {
		return err
	}
	answer, err := link.Send(ctx, [][]byte{request})
	if err != nil || len(answer) == 0 {
		return context.Cause(ctx) // the link's own loop reports on the link
	}
	latest, proof, fault := readAnswer(answer, did.DID(before.Did))
	if fault == nil && latest.Epoch == held.Epoch {
		fault = latest.Extends(held, proof)
		if fault == nil && latest.Size == held.Size {
			return nil
		}
	}
	return r.change(ctx, name, func(tx *raftstore.Tx, p *Peer) (err error) {
		switch {
		case p.Era != before.Era || p.Revision != before.Revision:
			return nil // it is another history by now
		case fault == nil && latest.Epoch != p.Epoch:
			fault = errors.New("its checkpoint is not of the epoch that it speaks in")
		case fault == nil:
			p.Checkpoint, err = proto.Marshal(answerOf(latest, nil))
			return err
		}
		// The checkpoint that it contradicts is kept, and both go on the record.
		p.Alarm = fault.Error()
		return record.AppendOwn(tx, r.Cell(), "peer.alarm", p.ref(), record.Subject{
			"why": p.Alarm, "held": held.Subject(), "shown": latest.Subject(),
		})
	})
}

// witnessed returns the checkpoint that we hold of the peer's present epoch, or
// an empty one. A rebuilt cell says so by its epoch, and starts afresh.
func (p *Peer) witnessed() record.Checkpoint {
	var a seamv1.Answer
	if proto.Unmarshal(p.Checkpoint, &a) != nil || a.Epoch != p.Epoch || len(a.Root) != tlog.HashSize {
		return record.Checkpoint{Epoch: p.Epoch}
	}
	return checkpointOf(&a)
}

func checkpointOf(a *seamv1.Answer) record.Checkpoint {
	return record.Checkpoint{Epoch: a.Epoch, Size: a.Size, Root: tlog.Hash(a.Root), Signature: a.Signature}
}

func answerOf(c record.Checkpoint, proof tlog.TreeProof) *seamv1.Answer {
	a := &seamv1.Answer{Epoch: c.Epoch, Size: c.Size, Root: c.Root[:], Signature: c.Signature}
	for _, h := range proof {
		a.Proof = append(a.Proof, h[:])
	}
	return a
}

var errBadCheckpoint = errors.New("its checkpoint is malformed, or not signed by its key")

func readAnswer(b []byte, signer did.DID) (c record.Checkpoint, proof tlog.TreeProof, err error) {
	var a seamv1.Answer
	if proto.Unmarshal(b, &a) != nil || len(a.Root) != tlog.HashSize || checkpointOf(&a).Verify(signer) != nil {
		return c, nil, errBadCheckpoint
	}
	for _, h := range a.Proof {
		if len(h) != tlog.HashSize {
			return c, nil, errBadCheckpoint
		}
		proof = append(proof, tlog.Hash(h))
	}
	return checkpointOf(&a), proof, nil
}

// proveRecord answers a Witness. tx must be read-only.
func proveRecord(tx *raftstore.Tx, cell *identity.Cell, m *seamv1.Witness) ([]byte, error) {
	c, err := record.Sign(tx, cell)
	if err != nil {
		return nil, err
	}
	proof, err := record.ProveGrowth(tx, m.Size)
	if err != nil {
		return nil, err
	}
	return proto.Marshal(answerOf(c, proof))
}
