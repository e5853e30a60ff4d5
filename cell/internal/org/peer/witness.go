package peer

import (
	"context"
	"errors"
	"time"

	"golang.org/x/mod/sumdb/tlog"
	"google.golang.org/protobuf/proto"

	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/did"
	"github.com/cellward/cellward/did/audit"
	seamv1 "github.com/cellward/cellward/proto/cellward/seam/v1"
	"github.com/cellward/cellward/raftstore"
	"github.com/cellward/cellward/seam"
)

// Each cell holds its peers to the checkpoints that they have signed. As soon as a link is up, every few seconds
// after, and when the peer wishes, it asks for a new one with the proof that it extends the last, and cosigns that.

func (r *Router) loopWitness(ctx context.Context, name string, link *seam.Link) error {
	wanted := r.Store.Watch(record.WitnessWanted)
	defer wanted.Close()
	for askBack := false; ; {
		if err := awaitUp(ctx, link); err != nil {
			return err
		}
		_, changed := link.Status()
		if err := r.witness(ctx, name, link, askBack); err != nil {
			return err
		}
		askBack = false
		select {
		case <-wanted.C:
			askBack = true
		case <-r.wishOf(name):
		case <-changed:
		case <-time.After(witnessEvery):
		case <-ctx.Done():
		}
	}
}

// wishOf returns the channel that has a token while a peer waits to be witnessed.
func (r *Router) wishOf(name string) chan struct{} {
	wish, _ := r.wishes.LoadOrStore(name, make(chan struct{}, 1))
	return wish.(chan struct{})
}

func (r *Router) wish(name string) {
	select {
	case r.wishOf(name) <- struct{}{}:
	default:
	}
}

// witness is one round. If the link fails in it, the link's own loop reports that.
func (r *Router) witness(ctx context.Context, name string, link *seam.Link, askBack bool) error {
	var p *Peer
	err := r.Store.Peek(func(tx *raftstore.Tx) (err error) {
		p, err = find(tx, name)
		return err
	})
	if err != nil {
		return err
	}
	request := &seamv1.Witness{
		Size: p.held().Size, Follows: p.Follows, Lost: p.Lost, AskBack: askBack, ToolsDigest: p.ToolsDigest,
	}
	reply, err := say(ctx, link, &seamv1.Message{Kind: &seamv1.Message_Witness{Witness: request}})
	if err != nil || len(reply) == 0 {
		return context.Cause(ctx)
	}
	answer := &seamv1.Answer{}
	if proto.Unmarshal(reply, answer) != nil {
		answer.Reset() // and so its checkpoint is malformed
	}
	if err := r.noteRelease(ctx, p, answer); err != nil {
		return err
	}
	if answer.Did != "" && answer.Did != p.Did {
		return nil // it is changing its key, and the next round is under the new one
	}
	if err := r.keepTools(ctx, p, answer); err != nil || p.Alarm != "" {
		return err
	}
	kept, err := r.keepCheckpoint(ctx, p, answer)
	switch {
	case kept == nil || err != nil:
		return err
	case !proto.Equal(kept.Follows, p.Follows) || !proto.Equal(kept.Lost, p.Lost):
		r.wish(name) // its note has yet to name them
	case answer.Note != "" && answer.Cosigned != answer.Size:
		return r.cosign(ctx, kept, answer.Note, link)
	}
	return nil
}

func say(ctx context.Context, link *seam.Link, m *seamv1.Message) (answer []byte, err error) {
	b, err := proto.Marshal(m)
	if err != nil {
		return nil, err
	}
	return link.Send(ctx, [][]byte{b})
}

// keepCheckpoint commits the checkpoint of an answer or else an alarm, and returns the peer
// if it holds that checkpoint.
func (r *Router) keepCheckpoint(ctx context.Context, before *Peer, answer *seamv1.Answer) (kept *Peer, err error) {
	held := before.held()
	latest, proof, fault := readAnswer(answer, did.DID(before.Did))
	extends := latest.Extends(held, proof)
	if fault == nil && latest.Epoch == held.Epoch {
		fault = extends
		if fault == nil && latest.Size == held.Size {
			return before, nil
		}
	}
	err = r.change(ctx, before.Name, func(tx *raftstore.Tx, p *Peer) (err error) {
		switch {
		case p.Era != before.Era || p.Revision != before.Revision || p.Did != before.Did:
			return nil // it is another history by now
		case fault == nil && latest.Epoch != p.Epoch:
			fault = errors.New("its checkpoint is not of the epoch that it speaks in")
		case fault == nil:
			if held.Size > 0 && held.Epoch != latest.Epoch { // a rebuilt cell says so by its epoch
				p.Follows = answerOf(held, nil)
			}
			if extends != nil {
				p.Lost = answerOf(held, nil)
			}
			kept = p
			p.Checkpoint, err = proto.Marshal(answerOf(latest, nil))
			return err
		}
		// The checkpoint that it contradicts is kept, and both go on the record.
		p.Alarm = fault.Error()
		return record.AppendOwn(tx, r.Cell(), "peer.alarm", p.ref(), record.Subject{
			"why": p.Alarm, "held": held.Subject(), "shown": latest.Subject(),
		})
	})
	return kept, err
}

// cosign gives a peer its note back, if that says just what we hold of its record.
func (r *Router) cosign(ctx context.Context, p *Peer, signed string, link *seam.Link) error {
	n := audit.Note{
		Cell: did.DID(p.Did), Head: p.held().Head(),
		Follows: checkpointOf(p.Follows).Head(), Lost: checkpointOf(p.Lost).Head(),
	}
	cosigned, err := n.Cosign(signed, r.Cell().Key)
	if err != nil {
		r.Log.Warn("a peer's note was not cosigned", "peer", p.Name, "error", err)
		return nil
	}
	message := &seamv1.Message{Kind: &seamv1.Message_Cosignature{Cosignature: &seamv1.Cosignature{Note: cosigned}}}
	_, _ = say(ctx, link, message) // the next round finds if it did not arrive
	return context.Cause(ctx)
}

// held returns the last checkpoint that we took of the peer, in whichever epoch, or an empty one.
func (p *Peer) held() record.Checkpoint {
	var a seamv1.Answer
	if proto.Unmarshal(p.Checkpoint, &a) != nil {
		return record.Checkpoint{}
	}
	return checkpointOf(&a)
}

// witnessed returns how many facts we hold the peer to in its present epoch.
func (p *Peer) witnessed() uint64 {
	if held := p.held(); held.Epoch == p.Epoch {
		return held.Size
	}
	return 0
}

// checkpointOf returns an empty one for an answer that has none.
func checkpointOf(a *seamv1.Answer) record.Checkpoint {
	if len(a.GetRoot()) != tlog.HashSize {
		return record.Checkpoint{}
	}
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

func readAnswer(a *seamv1.Answer, signer did.DID) (c record.Checkpoint, proof tlog.TreeProof, err error) {
	if checkpointOf(a).Verify(signer) != nil {
		return c, nil, errBadCheckpoint
	}
	for _, h := range a.Proof {
		if len(h) != tlog.HashSize {
			return c, nil, errBadCheckpoint
		}
		proof = append(proof, tlog.Hash(h))
	}
	return checkpointOf(a), proof, nil
}
