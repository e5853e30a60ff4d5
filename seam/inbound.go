package seam

import (
	"context"
	"time"

	"github.com/cellward/cellward/did"
	seamv1 "github.com/cellward/cellward/proto/cellward/seam/v1"
	"github.com/cellward/cellward/seam/internal/p2p"
)

// An inbound is a connection that another node dialled.
type inbound struct {
	host         *Host
	conn         *p2p.Conn
	idle         *time.Timer // closes the connection; an accepted envelope puts it off
	leavePending func()
}

func (h *Host) acceptConns() {
	for {
		conn, err := h.endpoint.Accept(h.ctx)
		if err != nil {
			return
		}
		if !h.spawn(func() { h.serveConn(conn) }) {
			conn.Close()
		}
	}
}

func (h *Host) serveConn(conn *p2p.Conn) {
	defer conn.Close()
	ctx, drop := context.WithCancel(h.ctx)
	defer drop()
	in := &inbound{host: h, conn: conn, idle: time.AfterFunc(h.timing.idle, drop), leavePending: h.pending.enter(drop)}
	defer in.idle.Stop()
	defer in.leavePending()
	for {
		stream, err := conn.Accept(ctx)
		if err != nil || !h.spawn(func() { in.serveStream(stream) }) {
			return
		}
	}
}

// serveStream answers envelopes until one is refused, a hello is not accepted,
// or the stream ends.
func (in *inbound) serveStream(stream *p2p.Stream) {
	defer stream.Close()
	if stream.Negotiate(protocol) != nil {
		return
	}
	c, err := converse(stream, in.conn.LocalID, in.conn.RemoteID, false)
	if err != nil {
		if cause := frameCause(err); cause != "" {
			in.report(Refusal{Cause: cause})
		}
		return
	}
	for ; ; c.nonce++ {
		ack, err := in.answer(stream.Context(), c)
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
func (in *inbound) answer(ctx context.Context, c *conversation) (*seamv1.Ack, error) {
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
		in.leavePending()
		in.idle.Reset(in.host.timing.idle)
		verdict, answer = deliver(ctx, cell, e)
	}
	return c.ack(self, frame, verdict, answer, time.Now())
}

// deliver hands the batch of an accepted envelope to the cell.
func deliver(ctx context.Context, cell Cell, e *seamv1.Envelope) (seamv1.Verdict, []byte) {
	if len(e.Messages) == 0 {
		return accepted, nil
	}
	answer, err := cell.Receive(ctx, Verified{Cell: e.From, DID: did.DID(e.Did), Epoch: e.Epoch}, e.Messages)
	if err != nil || len(answer) > MaxBatchBytes {
		return busyTryAgain, nil
	}
	return accepted, answer
}

func (in *inbound) report(r Refusal) {
	r.Remote = in.conn.RemoteAddr()
	in.host.report(r)
}
