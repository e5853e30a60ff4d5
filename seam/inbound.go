package seam

import (
	"time"

	"github.com/cellward/cellward/did"
	seamv1 "github.com/cellward/cellward/proto/cellward/seam/v1"
	"github.com/cellward/cellward/seam/internal/p2p"
)

// An inbound is a stream that another node opened.
type inbound struct {
	host   *Host
	stream *p2p.Stream
}

func (h *Host) takeStream(stream *p2p.Stream) {
	if !h.spawn(inbound{h, stream}.serve) {
		stream.Reset()
	}
}

// serve answers envelopes until one is refused, a hello is not accepted, or the stream ends.
func (in inbound) serve() {
	stream := in.stream
	defer stream.Close()
	c, err := converse(stream, stream.Conn.LocalID, stream.Conn.RemoteID, false)
	if err != nil {
		if cause := frameCause(err); cause != "" {
			in.report(Refusal{Cause: cause})
		}
		return
	}
	for ; ; c.nonce++ {
		ack, err := in.answer(c)
		if err != nil {
			return
		}
		if _, err := writeFrame(stream, ack); err != nil {
			return
		}
		if ack.Verdict == refused || (c.nonce == 0 && ack.Verdict != accepted) {
			return
		}
	}
}

// answer reads one envelope, acts on it, and returns its ack.
func (in inbound) answer(c *conversation) (*seamv1.Ack, error) {
	e := &seamv1.Envelope{}
	frame, err := readFrame(c.stream, c.limit(), e)
	verdict, refusal := refused, Refusal{Cause: frameCause(err)}
	if err != nil && refusal.Cause == "" {
		return nil, err
	}
	cell, self, ready := in.host.ready()
	switch {
	case !ready && err != nil:
		return nil, err
	case !ready:
		return &seamv1.Ack{Version: wireVersion, Verdict: busyNotReady}, nil
	case err == nil:
		verdict, refusal = verify(e, c, self.Name, cell.Peer, time.Now())
	}
	if c.nonce == 0 && (verdict == accepted || verdict == busyUnpinned) {
		in.host.heardFrom(e.From)
	}
	var answer []byte
	switch verdict {
	case refused:
		in.report(refusal)
	case accepted:
		in.stream.Conn.Keep(e.From)
		verdict, answer = in.deliver(cell, e)
	}
	if len(self.Lineage) > 0 {
		peer, _ := cell.Peer(e.From)
		self = self.shownTo(peer)
	}
	return c.ack(self, frame, verdict, answer, time.Now())
}

// deliver hands the batch of an accepted envelope to the cell.
func (in inbound) deliver(cell Cell, e *seamv1.Envelope) (seamv1.Verdict, []byte) {
	if len(e.Messages) == 0 {
		return accepted, nil
	}
	ctx := in.stream.WhileAwaited(in.host.ctx)
	answer, err := cell.Receive(ctx, Verified{Cell: e.From, DID: did.DID(e.Did), Epoch: e.Epoch}, e.Messages)
	if err != nil || len(answer) > MaxBatchBytes {
		return busyTryAgain, nil
	}
	return accepted, answer
}

func (in inbound) report(r Refusal) {
	r.Remote = in.stream.Conn.RemoteAddr()
	in.host.report(r)
}
