package raftstore

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/hashicorp/raft"
)

// Membership is the topic of the members' names and labels and, on the leader,
// of all else that Members returns.
const Membership Topic = "~node/"

var membershipChanged = []write{{key: []byte(Membership)}}

// A Member is one node of a cell.
type Member struct {
	ID     string            `json:"id"`
	Name   string            `json:"name"`
	Addr   string            `json:"-"`
	Voter  bool              `json:"-"` // false while it catches up
	Labels map[string]string `json:"labels,omitempty"`
}

// A memberRow is what the state holds of a node. Its address and its vote are
// in Raft's configuration. The row outlives a removal, to keep the node out.
type memberRow struct {
	Member
	Removed bool `json:"removed,omitempty"`
}

// Members returns the cell's nodes as far as this one knows, sorted by name.
func (s *Store) Members() ([]Member, error) {
	rows, err := s.memberRows()
	if err != nil {
		return nil, err
	}
	var members []Member
	for _, server := range s.servers() {
		m := rows[string(server.ID)].Member
		m.ID, m.Addr = splitAddress(server.Address)
		m.Voter = server.Suffrage == raft.Voter
		if m.ID == s.ID() { // its own row may be yet to come
			m.Name, m.Labels = s.cfg.Node, s.cfg.Labels
		}
		members = append(members, m)
	}
	slices.SortStableFunc(members, func(a, b Member) int { return cmp.Compare(a.Name, b.Name) })
	return members, nil
}

func (s *Store) memberRows() (map[string]memberRow, error) {
	rows := make(map[string]memberRow)
	err := s.Peek(func(tx *Tx) error {
		for key, value := range tx.scan(string(Membership), Range{}) {
			var row memberRow
			if err := json.Unmarshal(value, &row); err != nil {
				return fmt.Errorf("read %q: %w", key, err)
			}
			rows[row.ID] = row
		}
		return nil
	})
	return rows, err
}

func (row memberRow) put(tx *Tx) error {
	b, err := json.Marshal(row)
	tx.put(string(Membership)+row.ID, b)
	return err
}
