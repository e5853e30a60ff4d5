package ask

import (
	"slices"

	"github.com/cellward/cellward/cell/internal/kernel/erase"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/text/sought"
	"github.com/cellward/cellward/raftstore"
)

// An Annex is the rows that another package keeps for each ask. Any of its functions may be nil.
type Annex struct {
	// Needs reports whether an ask that has ended is still needed.
	Needs func(tx *raftstore.Tx, a *Ask) bool
	// Forget takes the words out of the rows, and Prune deletes them.
	Forget, Prune func(tx *raftstore.Tx, a *Ask)
}

// Places returns where asks keep words.
func (m *Manager) Places() []erase.Place {
	return []erase.Place{
		erase.In(asks, func(tx *raftstore.Tx, a *Ask, w sought.Words) *erase.Found {
			inStep := func(step *Step) bool { return w.InAny(step.Words) }
			return m.FoundIf(tx, a.Seq, w.InAny(a.Reply) || slices.ContainsFunc(a.Journey, inStep))
		}),
		erase.In(texts, func(tx *raftstore.Tx, t *Text, w sought.Words) *erase.Found {
			return m.FoundIf(tx, t.Seq, w.InAny(t.Text, t.ReplySchema))
		}),
		erase.In(earlySteps, func(tx *raftstore.Tx, s *EarlyStep, w sought.Words) *erase.Found {
			return m.FoundIf(tx, s.Ask, w.InAny(s.Step.Words))
		}),
	}
}

// FoundIf returns the ask at a place if it has the words that are sought. It then loses all of its words, since
// parts of those may be elsewhere in it, or in what a model's provider gave that cannot be read.
func (m *Manager) FoundIf(tx *raftstore.Tx, seq uint64, has bool) *erase.Found {
	if !has {
		return nil
	}
	a, err := Get(tx, seq)
	if err != nil {
		return nil
	}
	found := &erase.Found{Kind: "ask", Name: a.Id, For: a.ForPeer, Peers: a.Peers()}
	found.Erase = func(tx *raftstore.Tx, cause record.Cause) error {
		if !a.Ended() {
			if err := m.Stop(tx, a, cause.Chain); err != nil {
				return err
			}
		}
		a, err := Get(tx, seq)
		if err == nil {
			m.forget(tx, a)
		}
		return err
	}
	return found
}

// Peers names those that have been sent the ask's text or its reply.
func (a *Ask) Peers() (names []string) {
	if a.Away() {
		names = append(names, a.Home)
	}
	if a.Origin != nil {
		names = append(names, a.Origin.Cell)
	}
	return names
}

// forget takes every word out of an ask that has ended.
func (m *Manager) forget(tx *raftstore.Tx, a *Ask) {
	a.deleteEarlySteps(tx)
	a.Journey, a.EarlySteps = []*Step{{At: tx.Now().UnixNano(), Words: "its words were erased"}}, 0
	a.Forgotten, a.HasReplySchema, a.ActsBytes = true, false, 0
	a.TextErased, a.ReplyErased = a.Pruned(), false
	m.Erase(tx, a, true, true)
	for _, annex := range m.Annexes {
		if annex.Forget != nil {
			annex.Forget(tx, a)
		}
	}
}

func (a *Ask) deleteEarlySteps(tx *raftstore.Tx) {
	for n := range uint64(a.EarlySteps) {
		earlySteps.Delete(tx, a.key().Num(n))
	}
}
