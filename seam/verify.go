package seam

import (
	"bytes"
	"strings"
	"time"

	"github.com/cellward/cellward/did"
	seamv1 "github.com/cellward/cellward/proto/cellward/seam/v1"
)

const (
	accepted     = seamv1.Verdict_VERDICT_ACCEPTED
	refused      = seamv1.Verdict_VERDICT_REFUSED
	busyNotReady = seamv1.Verdict_VERDICT_BUSY_NOT_READY
	busyUnpinned = seamv1.Verdict_VERDICT_BUSY_UNPINNED
	busyClosed   = seamv1.Verdict_VERDICT_BUSY_CLOSED
	busyTryAgain = seamv1.Verdict_VERDICT_BUSY_TRY_AGAIN

	follower = seamv1.NodeRole_NODE_ROLE_FOLLOWER
	leader   = seamv1.NodeRole_NODE_ROLE_LEADER
)

// The rules. Each returns the empty Cause for what passes.

// checkEnvelope checks that an envelope is well formed and signed by its own DID.
func checkEnvelope(e *seamv1.Envelope) Cause {
	switch {
	case e.Version != wireVersion, e.Nonce == 0 && len(e.Messages) > 0:
		return Malformed
	case !batchFits(e.Messages):
		return Oversized
	case !envelopeStatement(e).signedBy(e.Did, e.Signature):
		return BadSignature
	}
	return ""
}

// checkPlace checks that a signed envelope was meant for this turn, here and now.
func checkPlace(e *seamv1.Envelope, c *conversation, self string, now time.Time) Cause {
	switch {
	case !bytes.Equal(e.Binding, c.binding), e.Nonce != c.nonce:
		return Replay
	case e.To != self:
		return WrongRecipient
	case stale(e.Time, now):
		return StaleTime
	}
	return ""
}

// checkAck checks that an ack is signed by its own DID and answers this frame.
func checkAck(a *seamv1.Ack, binding, frame []byte) Cause {
	switch {
	case a.Version != wireVersion:
		return Malformed
	case !ackStatement(a).signedBy(a.Did, a.Signature):
		return BadSignature
	case !bytes.Equal(a.Binding, binding), !bytes.Equal(a.Envelope, digest(frame)):
		return Replay
	}
	return ""
}

// checkPin checks a proven signer against what is pinned for a peer, if anything is.
func checkPin(peer Peer, signer did.DID, lineage did.Lineage, epoch uint64) Cause {
	switch {
	case peer.DID == "":
		return ""
	case !lineage.Recent().Leads(peer.DID, signer):
		return OtherKey
	case epoch < peer.Epoch:
		return LowerEpoch
	}
	return ""
}

// verify decides on a decoded envelope. The Refusal is set when the verdict is refused.
func verify(
	e *seamv1.Envelope, c *conversation, self string, peers func(string) (Peer, bool), now time.Time,
) (seamv1.Verdict, Refusal) {
	r := Refusal{Claimed: sanitise(e.From)}
	r.Cause = checkEnvelope(e)
	if r.Cause != "" {
		return refused, r
	}
	r.DID = did.DID(e.Did)
	r.Cause = checkPlace(e, c, self, now)
	if r.Cause != "" {
		return refused, r
	}
	peer, known := peers(e.From)
	r.Cause = Stranger
	if known {
		r.Cause = checkPin(peer, r.DID, e.Lineage, e.Epoch)
	}
	switch {
	case r.Cause != "":
		return refused, r
	case peer.DID != r.DID, peer.Unmet:
		return busyUnpinned, Refusal{}
	case peer.Closed:
		return busyClosed, Refusal{}
	}
	return accepted, Refusal{}
}

func batchFits(messages [][]byte) bool {
	size := 0
	for _, m := range messages {
		size += len(m)
	}
	return size <= MaxBatchBytes && len(messages) <= MaxBatchMessages
}

func stale(unixMilli int64, now time.Time) bool {
	return unixMilli < now.Add(-maxSkew).UnixMilli() || unixMilli > now.Add(maxSkew).UnixMilli()
}

// sanitise makes a name from the wire safe to record and show.
func sanitise(name string) string {
	return strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || '0' <= r && r <= '9' || r == '_' || r == '-' {
			return r
		}
		return '?'
	}, name[:min(len(name), maxClaimed)])
}
