package peer

import (
	"errors"

	"google.golang.org/protobuf/proto"

	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/identity"
	"github.com/cellward/cellward/did"
	seamv1 "github.com/cellward/cellward/proto/cellward/seam/v1"
	"github.com/cellward/cellward/raftstore"
)

// This file is what erasure and retention mean at the seam.

const (
	letterLabel = "seam letter"
	// lettersLooked bounds the search for the oldest reply that has yet to go.
	lettersLooked = 64
)

// An ErasureAsked is a peer's request that this cell erase some words.
type ErasureAsked struct {
	// Peer is its name, and For begins the principal.Principal.Peer of all its work here.
	Peer, For string
	// ID is the same each time that it comes.
	ID, Words string
}

// AskToErase asks a peer to erase some words, unless it has been removed. It goes after any stop that is on its way.
func AskToErase(tx *raftstore.Tx, cell *identity.Cell, name, id, words string) error {
	if _, err := find(tx, name); errors.Is(err, raftstore.ErrNotFound) {
		return nil
	}
	b, err := proto.Marshal(&seamv1.Message{Kind: &seamv1.Message_Erase{Erase: &seamv1.Erase{Id: id, Words: words}}})
	post(tx, name, stopLane, &Letter{Kind: &Letter_Sealed{cell.Vault.Seal(letterLabel, b)}})
	return err
}

func (r *Router) takeErase(tx *raftstore.Tx, from *Peer, m *seamv1.Erase) error {
	id := homeID(did.DID(from.first()), m.Id)
	return r.Erase(tx, ErasureAsked{Peer: from.Name, For: from.first() + "/", ID: id, Words: m.Words})
}

// annex keeps a peer's ask until its reply has gone, and then a tombstone for ever.
var annex = ask.Annex{
	Needs: func(tx *raftstore.Tx, a *ask.Ask) bool { return a.Origin != nil && mayBeUnsent(tx, a) },
	Prune: func(tx *raftstore.Tx, a *ask.Ask) {
		if a.Origin != nil {
			tombstones.Put(tx, &Tombstone{Id: a.Id, Pruned: true})
		}
	},
}

// mayBeUnsent reports whether a reply as old as the ask's still waits to go, or too many wait to tell.
func mayBeUnsent(tx *raftstore.Tx, a *ask.Ask) bool {
	looked := 0
	for _, letter := range outbox.Scan(tx, replyLane.key(a.Origin.Cell), 0) {
		if oldest, err := ask.Get(tx, letter.GetReply()); err == nil && oldest.Ended() && oldest.EndedAt <= a.EndedAt {
			return true
		}
		looked++
		if looked == lettersLooked {
			return true
		}
	}
	return false
}

// answerPruned tells a peer what can still be said of an ask, if that has been pruned.
func (r *Router) answerPruned(tx *raftstore.Tx, from *Peer, id, originID string) (pruned bool, err error) {
	t, _ := tombstones.Get(tx, raftstore.Text(id)) // any fault but a missing row is kept by the transaction
	if !t.GetPruned() {
		return false, nil
	}
	why := "outcome unknown: cell " + r.Cell().Name + " took this ask, and has since pruned it for its age"
	return true, postReply(tx, from, originID, ask.Failed, why)
}

// Witnesses returns the keys of the peers that hold this cell to its record.
func Witnesses(tx *raftstore.Tx) (keys []did.DID) {
	for p := range peers.Scan(tx, raftstore.Range{}) {
		if !p.Removed && p.Epoch != 0 {
			keys = append(keys, did.DID(p.Did))
		}
	}
	return keys
}
