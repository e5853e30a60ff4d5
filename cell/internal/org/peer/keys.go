package peer

import (
	"context"
	"slices"

	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/did"
	seamv1 "github.com/cellward/cellward/proto/cellward/seam/v1"
	"github.com/cellward/cellward/raftstore"
	"github.com/cellward/cellward/seam"
)

// This file is how a peer stays the same cell when its key changes.

// pinsKept bounds Peer.Was, which always keeps the first.
const pinsKept = 16

// first returns the DID by which this cell first knew the peer.
func (p *Peer) first() string {
	if len(p.Was) > 0 {
		return p.Was[0]
	}
	return p.Did
}

func (p *Peer) earlierKeys() (keys []did.DID) {
	for _, key := range p.Was {
		keys = append(keys, did.DID(key))
	}
	return keys
}

// movePin keeps the old one among the earlier, if the peer has been met under it.
func (p *Peer) movePin(pin string) {
	if p.Did != "" && !p.Unmet {
		p.Was = append(p.Was, p.Did)
	}
	if len(p.Was) > pinsKept {
		p.Was = slices.Delete(p.Was, 1, 2)
	}
	p.Did = pin
}

// noteKeys pins the key that a peer has shown, which the seam has checked against any earlier pin.
func (r *Router) noteKeys(tx *raftstore.Tx, p *Peer, s seam.Sighting) error {
	if p.Unmet {
		p.Unmet = false
		if !slices.ContainsFunc(p.earlierKeys(), func(key did.DID) bool { return slices.Contains(s.Keys, key) }) {
			p.Was = nil
		}
	}
	was := p.Did
	if was == string(s.DID) {
		return nil
	}
	p.movePin(string(s.DID))
	if was == "" {
		return record.AppendOwn(tx, r.Cell(), "peer.pinned", p.ref(), record.Subject{"did": p.Did})
	}
	return record.AppendOwn(tx, r.Cell(), "peer.rotated", p.ref(), record.Subject{"did": p.Did, "was": was})
}

// noteRelease keeps whether a peer could follow this cell to another key. One that can names its own in an answer.
func (r *Router) noteRelease(ctx context.Context, p *Peer, answer *seamv1.Answer) error {
	follows := answer.Did != ""
	if follows == p.FollowsKeys {
		return nil
	}
	return r.change(ctx, p.Name, func(_ *raftstore.Tx, p *Peer) error {
		p.FollowsKeys = follows
		return nil
	})
}

// FollowsKeys reports whether a peer would follow this cell to another key by itself.
func FollowsKeys(tx *raftstore.Tx, name string) bool {
	p, _ := find(tx, name) // any fault but a missing row is kept by the transaction
	return p.GetFollowsKeys()
}
