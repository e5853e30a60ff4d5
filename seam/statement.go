package seam

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"

	"github.com/cellward/cellward/did"
	"github.com/cellward/cellward/did/canon"
	seamv1 "github.com/cellward/cellward/proto/cellward/seam/v1"
)

const (
	protocol      = "/cellward/seam/1"
	relayProtocol = "/cellward/relay/1"
	wireVersion   = 1

	envelopePurpose = "seam-envelope/v1"
	ackPurpose      = "seam-ack/v1"
	relayPurpose    = "seam-relay/v1"
)

// A statement is what a signature covers: canonical JSON, because protobuf has
// more than one encoding of a message.
type statement struct {
	purpose string
	fields  map[string]any
}

func envelopeStatement(e *seamv1.Envelope) statement {
	return statement{envelopePurpose, map[string]any{
		"version": uint64(e.Version),
		"from":    e.From,
		"to":      e.To,
		"did":     e.Did,
		"epoch":   e.Epoch,
		"time":    e.Time,
		"nonce":   e.Nonce,
		"binding": hex.EncodeToString(e.Binding),
		"batch":   hex.EncodeToString(batchDigest(e.Messages)),
	}}
}

func ackStatement(a *seamv1.Ack) statement {
	return statement{ackPurpose, map[string]any{
		"version":   uint64(a.Version),
		"from":      a.From,
		"did":       a.Did,
		"epoch":     a.Epoch,
		"time":      a.Time,
		"binding":   hex.EncodeToString(a.Binding),
		"envelope":  hex.EncodeToString(a.Envelope),
		"verdict":   int(a.Verdict),
		"role":      int(a.Role),
		"addresses": a.Addresses,
		"answer":    hex.EncodeToString(digest(a.Answer)),
	}}
}

func relayStatement(h *seamv1.RelayHello, binding []byte) statement {
	return statement{relayPurpose, map[string]any{"did": h.Did, "peer": h.Peer, "binding": hex.EncodeToString(binding)}}
}

func (s statement) sign(key *did.Key) ([]byte, error) {
	canonical, err := canon.Marshal(s.fields)
	if err != nil {
		return nil, err
	}
	return key.Sign(s.purpose, canonical), nil
}

func (s statement) signedBy(signer string, signature []byte) bool {
	canonical, err := canon.Marshal(s.fields)
	return err == nil && did.DID(signer).Verify(s.purpose, canonical, signature) == nil
}

// bindingOf names one stream. Each side's randomness makes it fresh for that
// side, and the peer IDs keep a third node from relaying between the two.
func bindingOf(diallerID, listenerID string, diallerRandom, listenerRandom []byte) []byte {
	return batchDigest([][]byte{[]byte(diallerID), []byte(listenerID), diallerRandom, listenerRandom})
}

// batchDigest hashes each part after its length, so no byte can move between parts.
func batchDigest(parts [][]byte) []byte {
	h := sha256.New()
	var length [lengthSize]byte
	for _, part := range parts {
		binary.BigEndian.PutUint32(length[:], uint32(len(part)))
		h.Write(length[:])
		h.Write(part)
	}
	return h.Sum(nil)
}

func digest(b []byte) []byte {
	sum := sha256.Sum256(b)
	return sum[:]
}
