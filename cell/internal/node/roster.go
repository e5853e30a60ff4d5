package node

import (
	"context"
	"slices"

	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/raftstore"
)

// The roster is the voters as the record last told of them. Raft changes the
// membership outside any transaction, so its facts follow just after.
var roster = raftstore.NewTable("voter", func(v *Voter) raftstore.Key { return raftstore.Text(v.Id) })

// LoopRoster records the nodes that join and leave. It runs on the leader.
func (h *House) LoopRoster(ctx context.Context) error {
	return h.onMembers(ctx, func(tx *raftstore.Tx, members []raftstore.Member) error {
		cell := h.Self.Cell()
		for v := range roster.Scan(tx, raftstore.Range{}) {
			if !slices.ContainsFunc(members, func(m raftstore.Member) bool { return m.ID == v.Id }) {
				roster.Delete(tx, raftstore.Text(v.Id))
				if err := record.Upkeep(tx, cell, "node.left", "nodes/"+v.Name, record.Subject{"id": v.Id}); err != nil {
					return err
				}
			}
		}
		for _, m := range members {
			if m.Voter && !roster.Has(tx, raftstore.Text(m.ID)) {
				roster.Put(tx, &Voter{Id: m.ID, Name: m.Name})
				if err := record.Upkeep(tx, cell, "node.joined", "nodes/"+m.Name, record.Subject{"id": m.ID}); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

// onMembers runs an update now, and again after each change to the members.
func (h *House) onMembers(ctx context.Context, update func(*raftstore.Tx, []raftstore.Member) error) error {
	changed := h.Store.Watch(raftstore.Membership)
	defer changed.Close()
	for {
		members, err := h.Store.Members()
		if err != nil {
			return err
		}
		if err := h.Store.Update(ctx, func(tx *raftstore.Tx) error { return update(tx, members) }); err != nil {
			return err
		}
		if err := changed.Wait(ctx); err != nil {
			return err
		}
	}
}
