package hold

import (
	"slices"
	"strings"

	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/erase"
	"github.com/cellward/cellward/cell/internal/kernel/prune"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/text/sought"
	"github.com/cellward/cellward/raftstore"
)

// This file is how holds lose their words, and are pruned.

// Erased reports whether the hold's words and arguments are gone.
func (h *Hold) Erased() bool { return h.ErasedDigest != "" }

// unsettled reports whether the hold still waits, for a person or for its act.
func (h *Hold) unsettled() bool {
	return h.Status == Open || h.Status == Unknown || h.Attempt != Attempt_ATTEMPT_UNSPECIFIED
}

// Annex keeps an ask for as long as its hold is unsettled.
var Annex = ask.Annex{Needs: func(tx *raftstore.Tx, a *ask.Ask) bool {
	if a.HoldId == "" {
		return false
	}
	h, err := Find(tx, a.HoldId)
	return err == nil && h.unsettled()
}}

// Place returns where holds keep words. One that has yet to run is cancelled, with its ask.
func (m *Manager) Place() erase.Place {
	return erase.Beside(holds, func(tx *raftstore.Tx, h *Hold, w sought.Words) *erase.Found {
		inShare := func(s *Share) bool { return w.InAny(s.Words) }
		if !w.In(h.Arguments) && !w.InAny(h.Words, h.Why) && !slices.ContainsFunc(h.Shares, inShare) {
			return nil
		}
		a, _ := ask.Get(tx, h.Ask) // any fault is kept by the transaction
		found := &erase.Found{Kind: "hold", Name: h.Id, For: a.GetForPeer(), Evidence: true}
		found.Erase = func(tx *raftstore.Tx, cause record.Cause) error {
			if h.unsettled() && !a.Ended() {
				if err := m.Asks.Stop(tx, a, cause.Chain); err != nil {
					return err
				}
			}
			h, err := Get(tx, h.Seq)
			if err == nil {
				h.forget(tx)
			}
			return err
		}
		return found
	})
}

func (h *Hold) forget(tx *raftstore.Tx) {
	record.Detach(tx, h.ArgumentsCommitment, h.WordsCommitment, h.ReasonCommitment)
	h.ErasedDigest, h.Sketch = h.Digest(), 0
	h.Arguments, h.Words, h.Shares = []byte(ask.Forgotten), ask.Forgotten, nil
	h.Why, _, _ = strings.Cut(h.Why, reasonOpens)
	if h.Status == Unknown || h.Status == Cancelled && h.DecidedBy == "" { // the cell may have quoted its act
		h.Why = ask.Forgotten
	}
	holds.Put(tx, h)
}

// Settled returns since when nothing has needed a hold, or 0 if something still does.
func (m *Manager) Settled(tx *raftstore.Tx, h *Hold) int64 {
	if h.unsettled() {
		return 0
	}
	return m.Asks.SettledAt(tx, h.Ask, h.DecidedAt)
}

// Series returns the holds, for pruning.
func (m *Manager) Series() prune.Series {
	return prune.Of("holds", holds, func(tx *raftstore.Tx) func(*Hold) prune.Row {
		return func(h *Hold) prune.Row {
			return prune.Row{
				Key: h.key(), Scope: h.Scope, Began: h.OpenedAt,
				Settled:    func() int64 { return m.Settled(tx, h) },
				EraseWords: func() { h.forget(tx) },
				Delete: func() {
					record.Detach(tx, h.ArgumentsCommitment, h.WordsCommitment, h.ReasonCommitment)
					record.DeleteMarker(tx, h.Marker)
					counts.Add(tx, raftstore.Text(h.Status), -1)
					holds.Delete(tx, h.key())
				},
			}
		}
	})
}
