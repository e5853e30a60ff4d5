package seam

import (
	"crypto/rand"
	"io"
	"time"

	seamv1 "github.com/cellward/cellward/proto/cellward/seam/v1"
)

const randomSize = 32

// A conversation is one side of a stream after the openings: envelopes go one
// way and acks the other, in turns. An envelope is good only with this binding
// and the next nonce, so refusing replays takes no more memory than this.
type conversation struct {
	stream  io.ReadWriter
	binding []byte
	nonce   uint64 // of the next envelope; 0 is the hello
}

// converse exchanges openings. Neither side waits for the other's before it writes.
func converse(stream io.ReadWriter, localID, remoteID string, dialled bool) (*conversation, error) {
	ours, theirs := &seamv1.Opening{Random: make([]byte, randomSize)}, &seamv1.Opening{}
	rand.Read(ours.Random)
	if _, err := writeFrame(stream, ours); err != nil {
		return nil, err
	}
	if _, err := readFrame(stream, smallFrame, theirs); err != nil {
		return nil, err
	}
	if len(theirs.Random) != randomSize {
		return nil, errMalformed
	}
	if dialled {
		return &conversation{stream: stream, binding: bindingOf(localID, remoteID, ours.Random, theirs.Random)}, nil
	}
	return &conversation{stream: stream, binding: bindingOf(remoteID, localID, theirs.Random, ours.Random)}, nil
}

// limit is the largest frame of this turn.
func (c *conversation) limit() uint32 {
	if c.nonce == 0 {
		return smallFrame
	}
	return largeFrame
}

// envelope returns the signed envelope for this turn.
func (c *conversation) envelope(
	self Self, to string, messages [][]byte, now time.Time,
) (_ *seamv1.Envelope, err error) {
	e := &seamv1.Envelope{
		Version:  wireVersion,
		From:     self.Name,
		To:       to,
		Did:      string(self.Key.DID()),
		Epoch:    self.Epoch,
		Time:     now.UnixMilli(),
		Nonce:    c.nonce,
		Binding:  c.binding,
		Messages: messages,
		Lineage:  self.Lineage.Recent(),
	}
	e.Signature, err = envelopeStatement(e).sign(self.Key)
	return e, err
}

// ack returns the signed answer to the frame of this turn. Only a sender that is
// accepted learns more than who we are.
func (c *conversation) ack(
	self Self, frame []byte, verdict seamv1.Verdict, answer []byte, now time.Time,
) (_ *seamv1.Ack, err error) {
	a := &seamv1.Ack{
		Version:  wireVersion,
		From:     self.Name,
		Did:      string(self.Key.DID()),
		Epoch:    self.Epoch,
		Time:     now.UnixMilli(),
		Binding:  c.binding,
		Envelope: digest(frame),
		Verdict:  verdict,
		Lineage:  self.Lineage.Recent(),
	}
	if verdict == accepted {
		a.Role, a.Addresses, a.Answer = follower, advertisable(self.Addresses), answer
		if self.Leads {
			a.Role = leader
		}
	}
	a.Signature, err = ackStatement(a).sign(self.Key)
	return a, err
}

// call takes the dialler's turn. It returns an ack that its own DID signed for
// this very envelope, or a fault that says why there is none.
func (c *conversation) call(e *seamv1.Envelope) (*seamv1.Ack, error) {
	frame, err := writeFrame(c.stream, e)
	if err != nil {
		return nil, err
	}
	ack := &seamv1.Ack{}
	if _, err := readFrame(c.stream, c.limit(), ack); err != nil {
		return nil, err
	}
	c.nonce++
	if ack.Verdict == busyNotReady {
		return nil, verdictFault(e.To, ack, time.Now())
	}
	if cause := checkAck(ack, c.binding, frame); cause != "" {
		return nil, distrust(e.To, Refusal{Claimed: sanitise(ack.From), Cause: cause})
	}
	return ack, nil
}
