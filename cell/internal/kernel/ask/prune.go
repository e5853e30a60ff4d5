package ask

import (
	"slices"

	"github.com/cellward/cellward/cell/internal/kernel/allowance"
	"github.com/cellward/cellward/cell/internal/kernel/prune"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/raftstore"
)

// standIn is what rows that outlast an ask find in its place: one that ended long ago, and has no words.
func standIn(seq uint64) *Ask {
	return &Ask{Seq: seq, Status: Cancelled, EndedAt: 1, Reply: Forgotten, TextErased: true, ReplyErased: true}
}

// Pruned reports whether the ask is only a stand-in.
func (a *Ask) Pruned() bool { return a.Id == "" }

// Settled returns since when nothing has needed an ask, or 0 if something still does.
func (m *Manager) Settled(tx *raftstore.Tx, a *Ask) int64 {
	needs := func(annex Annex) bool { return annex.Needs != nil && annex.Needs(tx, a) }
	if !a.Ended() || a.AwaitsHome || slices.ContainsFunc(m.Annexes, needs) {
		return 0
	}
	if a.Blocks == 0 {
		return a.EndedAt
	}
	return m.SettledAt(tx, a.Blocks, a.EndedAt)
}

// SettledAt is Settled for something that ended at a time, and that is needed for as long as the ask at a place is.
func (m *Manager) SettledAt(tx *raftstore.Tx, seq uint64, ended int64) int64 {
	a, err := Get(tx, seq)
	if err != nil {
		return 0
	}
	return m.settledWith(tx, a, ended)
}

// SettledWith is SettledAt for the ask with an id.
func (m *Manager) SettledWith(tx *raftstore.Tx, id string, ended int64) int64 {
	a, err := Find(tx, id)
	if err != nil { // any fault but a missing row is kept by the transaction
		return ended
	}
	return m.settledWith(tx, a, ended)
}

func (m *Manager) settledWith(tx *raftstore.Tx, a *Ask, ended int64) int64 {
	if since := m.Settled(tx, a); since != 0 {
		return max(since, ended)
	}
	return 0
}

// Series returns the asks, for pruning.
func (m *Manager) Series() prune.Series {
	return prune.Of("asks", asks, func(tx *raftstore.Tx) func(*Ask) prune.Row {
		return func(a *Ask) prune.Row {
			return prune.Row{
				Key: a.key(), Scope: a.Scope, Began: a.AskedAt,
				Settled: func() int64 { return m.Settled(tx, a) },
				EraseWords: func() {
					if !a.Forgotten {
						m.forget(tx, a)
					}
				},
				Delete: func() { m.prune(tx, a) },
			}
		}
	})
}

func (m *Manager) prune(tx *raftstore.Tx, a *Ask) {
	for _, annex := range m.Annexes {
		if annex.Prune != nil {
			annex.Prune(tx, a)
		}
	}
	if n := a.CountActs(tx); n > 0 {
		for act := range acts.Scan(tx, raftstore.Range{Prefix: a.key()}) {
			acts.Delete(tx, act.key())
		}
		actCounts.Add(tx, a.key(), -int64(n))
	}
	if a.Kind != Intention { // that goes on under its ask's marker
		record.DeleteMarker(tx, a.Marker)
		allowance.Close(tx, a.Marker)
	}
	a.deleteEarlySteps(tx)
	texts.Delete(tx, a.key())
	asks.Delete(tx, a.key())
	if latest := counts.Get(tx, latestPruned); a.Seq > latest {
		counts.Add(tx, latestPruned, int64(a.Seq-latest))
	}
}
