package node

import (
	"context"
	"errors"
	"fmt"

	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/hold"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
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

// DefineActs adds the removal of a node to the acts that can hold. It is called at open.
func (h *House) DefineActs() {
	h.remove = hold.Deed[target]{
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
			return h.Interlock.Desk.Work(tx, on.Ask)
		},
	}.In(h.Interlock)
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
func (s *Service) RemoveNode(ctx context.Context, req *cellwardv1.RemoveNodeRequest) (*cellwardv1.Cell, error) {
	node, objection := s.member(req.Name)
	if objection == nil {
		objection = refusal(s.Store.CheckRemove(ctx, node.ID))
	}
	call := rpc.From(ctx)
	var holdID string
	err := s.Store.Update(ctx, func(tx *raftstore.Tx) (err error) {
		holdID, err = call.Once(tx, func() (string, error) {
			if objection != nil {
				return "", objection
			}
			a, err := s.House.remove.Begin(tx, call, target{node.Name, node.ID})
			return a.GetHoldId(), err
		})
		return err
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

// LoopRemovals carries out the removals that have their Yes. It runs on the leader.
func (h *House) LoopRemovals(ctx context.Context) error {
	changed := h.Store.Watch(removals.All())
	defer changed.Close()
	for {
		r, a, err := h.nextRemoval(ctx)
		switch {
		case err != nil:
		case r == nil:
			err = changed.Wait(ctx)
		default:
			err = h.carryOut(ctx, r, a)
		}
		if err != nil {
			return err
		}
	}
}

// nextRemoval returns the oldest removal and its ask, or nil.
func (h *House) nextRemoval(ctx context.Context) (r *Removal, a *ask.Ask, err error) {
	err = h.Store.View(ctx, func(tx *raftstore.Tx) (err error) {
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
func (h *House) carryOut(ctx context.Context, r *Removal, a *ask.Ask) error {
	var outcome error
	if !a.Ended() {
		outcome = h.Store.Remove(ctx, r.Id)
	}
	why, refused := errors.AsType[raftstore.Refusal](outcome)
	if outcome != nil && !refused && !errors.Is(outcome, raftstore.ErrNotFound) {
		return outcome
	}
	return h.Store.Update(ctx, func(tx *raftstore.Tx) error {
		removals.Delete(tx, raftstore.Num(r.Ask))
		a, err := ask.Get(tx, r.Ask)
		switch {
		case err != nil || a.Ended():
			return err
		case refused:
			return h.Interlock.Desk.Fail(tx, a, string(why))
		}
		return h.Interlock.Desk.Answer(tx, a, fmt.Sprintf("Node %s is out, and stops by itself.", r.Name))
	})
}
