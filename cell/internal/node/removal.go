package node

import (
	"context"
	"errors"
	"fmt"

	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/hold"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/cell/internal/kernel/wait"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

// Raft changes the membership outside any transaction. So a Yes only stores a removal,
// which whoever leads then carries out. It names the node by its ID, and is safe to repeat.
var removals = raftstore.NewTable("removal", func(r *Removal) raftstore.Key { return raftstore.Num(r.Ask) })

// A target is the node that a removal is for.
type target struct {
	Node string `json:"node"`
	ID   string `json:"id"`
}

func (m *Manager) removeDeed() *hold.Deed[target] {
	return &hold.Deed[target]{
		Kind: "node.remove",
		Weigh: func(_ *raftstore.Tx, t target) (hold.Terms, error) {
			words := fmt.Sprintf("Take node %s out of the cell, unless that would lose the quorum.", t.Node)
			return hold.Terms{Class: hold.Consequential, Words: words}, nil
		},
		Impact: removalImpact,
		Run: func(tx *raftstore.Tx, on hold.Occasion, t target) error {
			removals.Put(tx, &Removal{Ask: on.Ask.Seq, Id: t.ID, Name: t.Node})
			if err := on.Append(tx, "node.removal-asked", "nodes/"+t.Node, record.Subject{"id": t.ID}); err != nil {
				return err
			}
			return m.Asks.Work(tx, on.Ask)
		},
	}
}

func removalImpact(tx *raftstore.Tx, t target) ([]*hold.Touch, error) {
	touches := []*hold.Touch{{Kind: "node", Name: t.Node, Words: "stops, and can come back only from an empty directory"}}
	for v := range roster.Scan(tx, raftstore.Range{}) {
		if v.Id != t.ID {
			touches = append(touches, &hold.Touch{Kind: "node", Name: v.Name, Words: "remains a voter"})
		}
	}
	return touches, nil
}

// RemoveNode implements cellwardv1.CellServiceServer. What would be refused after the
// Yes, as the nodes now are, is refused with no hold.
func (s *service) RemoveNode(ctx context.Context, req *cellwardv1.RemoveNodeRequest) (*cellwardv1.Cell, error) {
	node, objection := s.member(req.Name)
	if objection == nil {
		objection = refusal(s.Store.CheckRemove(ctx, node.ID))
	}
	call := rpc.From(ctx)
	holdID, err := rpc.Do(ctx, s.Store, func(tx *raftstore.Tx) (string, error) {
		if objection != nil {
			return "", objection
		}
		a, err := s.remove.Begin(tx, call, target{node.Name, node.ID})
		return a.GetHoldId(), err
	})
	if err != nil {
		return nil, err
	}
	shown, err := s.GetCell(ctx, nil)
	if err != nil {
		return nil, err
	}
	shown.HoldId = holdID
	return shown, nil
}

// loopRemovals carries out the removals that have their Yes. It runs on the leader.
func (m *Manager) loopRemovals(ctx context.Context) error {
	return wait.Loop(ctx, m.Store, func() (wait.Next, error) {
		r, a, err := m.nextRemoval(ctx)
		if err != nil || r == nil {
			return wait.OnChange, err
		}
		return wait.Now, m.carryOut(ctx, r, a)
	}, removals.All())
}

// nextRemoval returns the oldest removal and its ask, or nil.
func (m *Manager) nextRemoval(ctx context.Context) (r *Removal, a *ask.Ask, err error) {
	err = m.Store.View(ctx, func(tx *raftstore.Tx) (err error) {
		for r = range removals.Scan(tx, raftstore.Range{}) {
			a, err = ask.Get(tx, r.Ask)
			break
		}
		return err
	})
	return r, a, err
}

// carryOut removes a node and ends the ask. A leader that is to go hands over, and
// leaves both to its successor.
func (m *Manager) carryOut(ctx context.Context, r *Removal, a *ask.Ask) error {
	var outcome error
	if !a.Ended() {
		outcome = m.Store.Remove(ctx, r.Id)
	}
	why, refused := errors.AsType[raftstore.Refusal](outcome)
	if outcome != nil && !refused && !errors.Is(outcome, raftstore.ErrNotFound) {
		return outcome
	}
	return m.Store.Update(ctx, func(tx *raftstore.Tx) error {
		removals.Delete(tx, raftstore.Num(r.Ask))
		a, err := ask.Get(tx, r.Ask)
		switch {
		case err != nil || a.Ended():
			return err
		case refused:
			return m.Asks.Fail(tx, a, string(why))
		}
		return m.Asks.Answer(tx, a, fmt.Sprintf("Node %s is out, and stops by itself.", r.Name))
	})
}
