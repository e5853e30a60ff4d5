package node

import (
	"context"
	"slices"

	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/wait"
	"github.com/cellward/cellward/raftstore"
)

// The roster is the voters as the record last told of them. Raft changes the
// membership outside any transaction, so its facts follow just after.
var roster = raftstore.NewTable("voter", func(v *Voter) raftstore.Key { return raftstore.Text(v.Id) })

// loopRoster records the nodes that join and leave. It runs on the leader.
func (m *Manager) loopRoster(ctx context.Context) error {
	return m.onMembers(ctx, func(tx *raftstore.Tx, members []raftstore.Member) error {
		cell := m.Cell()
		for v := range roster.Scan(tx, raftstore.Range{}) {
			if !slices.ContainsFunc(members, func(member raftstore.Member) bool { return member.ID == v.Id }) {
				roster.Delete(tx, raftstore.Text(v.Id))
				if err := record.AppendOwn(tx, cell, "node.left", "nodes/"+v.Name, record.Subject{"id": v.Id}); err != nil {
					return err
				}
			}
		}
		for _, member := range members {
			if member.Voter && !roster.Has(tx, raftstore.Text(member.ID)) {
				roster.Put(tx, &Voter{Id: member.ID, Name: member.Name})
				err := record.AppendOwn(tx, cell, "node.joined", "nodes/"+member.Name, record.Subject{"id": member.ID})
				if err != nil {
					return err
				}
			}
		}
		return nil
	})
}

// onMembers runs an update now, and again after each change to the members.
func (m *Manager) onMembers(ctx context.Context, update func(*raftstore.Tx, []raftstore.Member) error) error {
	return wait.Each(ctx, m.Store, func() error {
		members, err := m.Store.Members()
		if err != nil {
			return err
		}
		return m.Store.Update(ctx, func(tx *raftstore.Tx) error { return update(tx, members) })
	}, raftstore.Membership)
}
