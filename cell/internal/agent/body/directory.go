package body

import (
	"slices"

	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/did/token"
	"github.com/cellward/cellward/raftstore"
)

// This file is which bodies an ask, or a peer, can reach.

// Default implements ask.Bodies.
func (*Registry) Default() string { return Librarian }

// Names implements ask.Bodies.
func (*Registry) Names(tx *raftstore.Tx, from token.Scope) (names []string) {
	for b := range active(tx) {
		if b.Reaches(from) && !ask.IsOffice(b.Name) && !IsStaff(b.Name) && !b.IsArm() {
			names = append(names, b.Name)
		}
	}
	return names
}

// LevelOf implements ask.Bodies.
func (r *Registry) LevelOf(tx *raftstore.Tx, name string) token.Scope {
	if b := Find(tx, name); b.IsLive() {
		return token.Scope(b.Scope)
	} else if IsStaff(name) {
		return r.Cell().Scope
	}
	return ""
}

// Exposes reports whether a peer may ask a body.
func (*Registry) Exposes(tx *raftstore.Tx, name, peer string) bool {
	return Find(tx, name).exposedTo(peer)
}

// Exposed lists the bodies that a peer may ask.
func (*Registry) Exposed(tx *raftstore.Tx, peer string) (names []string) {
	for b := range active(tx) {
		if b.exposedTo(peer) {
			names = append(names, b.Name)
		}
	}
	return names
}

func (b *Body) exposedTo(peer string) bool {
	return b.IsActive() && !b.IsArm() && slices.ContainsFunc(exposure(b.Spec()), func(to string) bool {
		return to == "*" || to == peer
	})
}
