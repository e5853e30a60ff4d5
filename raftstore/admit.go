package raftstore

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/hashicorp/raft"
)

// answerJoin is the other end of announce.
func (s *Store) answerJoin(node nodeInfo, request joinRequest) joinResponse {
	ctx, cancel, err := s.Lead(s.ctx)
	if err != nil {
		response := joinResponse{Later: "node " + s.cfg.Node + " knows no leader"}
		if addr := s.leaderAddress(); addr != s.cfg.Advertise {
			response.Leader = addr
		}
		return response
	}
	defer cancel()
	if err := s.changing.Acquire(ctx, 1); err != nil {
		return joinResponse{Later: err.Error()}
	}
	defer s.changing.Release(1)

	voter, err := s.admit(ctx, node, request)
	var refusal Refusal
	switch {
	case errors.As(err, &refusal):
		return joinResponse{Refusal: refusal}
	case err != nil:
		return joinResponse{Later: err.Error()}
	}
	return joinResponse{Applied: s.state.head().applied, Voter: voter}
}

// admit takes a node one step nearer to being a voter at its present address,
// and reports whether it is one. A new node is first told which cell this is,
// then fed the log, and votes only once it has caught up. At that point it
// replaces any earlier node of its name.
func (s *Store) admit(ctx context.Context, node nodeInfo, request joinRequest) (voter bool, err error) {
	rows, err := s.memberRows()
	if err != nil {
		return false, err
	}
	members, err := s.Members()
	if err != nil {
		return false, err
	}
	row := rows[node.ID]
	if row.Removed {
		return false, refusef("node %s was removed from cell %s; to bring it back, empty its directory, "+
			"keeping the secret, and start it with --join", node.Name, node.Cell)
	}
	if err := s.refuseOlder(node, request.Labels); err != nil {
		return false, err
	}
	if err := s.vet(ctx, node, members); err != nil || node.Cluster == "" {
		return false, err
	}
	if row.Name != node.Name || !maps.Equal(row.Labels, request.Labels) {
		row = memberRow{Member: Member{ID: node.ID, Name: node.Name, Labels: request.Labels}}
		if err := s.Update(ctx, row.put); err != nil {
			return false, err
		}
	}

	r, id, address := s.raft.Load(), raft.ServerID(node.ID), joinAddress(node.ID, node.Addr)
	i := slices.IndexFunc(members, func(m Member) bool { return m.ID == node.ID })
	switch {
	case i < 0 || members[i].Addr != node.Addr:
		s.cfg.Logger.Info("admitting a node", "name", node.Name, "address", node.Addr)
		if i >= 0 && node.ID != s.ID() {
			defer s.moves.begin(joinAddress(node.ID, members[i].Addr))()
		}
		defer s.watches.notify(membershipChanged)
		return false, await(ctx, r.AddNonvoter(id, address, 0, 0)) // a voter keeps its vote
	case members[i].Voter || !request.CaughtUp:
		return members[i].Voter, nil
	}
	for _, m := range members {
		if m.Name == node.Name && m.ID != node.ID {
			if err := s.removeMember(ctx, m); err != nil {
				return false, err
			}
		}
	}
	s.cfg.Logger.Info("a node has caught up and now votes", "name", node.Name)
	err = await(ctx, r.AddVoter(id, address, 0, 0))
	s.watches.notify(membershipChanged)
	if err != nil {
		return false, err
	}
	s.awaitKnownAsVoter(ctx, node.ID)
	return true, nil
}

// awaitKnownAsVoter gives each running member a little time to learn that a node votes. Raft denies its vote to a node
// that it does not know as a voter, so until then a cell whose nodes are all ready might not outlive its leader.
func (s *Store) awaitKnownAsVoter(ctx context.Context, id string) {
	ctx, cancel := context.WithTimeout(ctx, voterPatience)
	defer cancel()
	var asking sync.WaitGroup
	for _, m := range s.voters() {
		asking.Go(func() {
			for {
				other, err := s.port.probe(ctx, m.Addr)
				unaware := err == nil && len(other.Voters) > 0 && !slices.Contains(other.Voters, id)
				if !unaware || !sleep(ctx, voterLook) {
					return
				}
			}
		})
	}
	asking.Wait()
}

// vet refuses a node whose directory or name a running member has, and holds
// back one that cannot be reached where it says that it is.
func (s *Store) vet(ctx context.Context, node nodeInfo, members []Member) error {
	if node.Run == s.run {
		return nil
	}
	for _, m := range members {
		if m.ID != node.ID && m.Name != node.Name {
			continue
		}
		switch other, err := s.port.probe(ctx, m.Addr); {
		case err != nil || other.ID != m.ID || other.Run == node.Run:
		case m.ID == node.ID:
			return refuseCopyOf(other)
		default:
			return refusef("a node named %s is running at %s; give this one another --node", m.Name, m.Addr)
		}
	}
	if other, err := s.port.probe(ctx, node.Addr); err != nil || other.Run != node.Run {
		return fmt.Errorf("the leader cannot reach this node at %s; check --advertise-cluster", node.Addr)
	}
	return nil
}

// removeMember takes a member out of the cell for good. The row is marked first, so
// that the node cannot announce itself back in.
func (s *Store) removeMember(ctx context.Context, m Member) error {
	s.cfg.Logger.Info("removing a node", "name", m.Name, "id", m.ID)
	if err := s.Update(ctx, memberRow{Member: Member{ID: m.ID, Name: m.Name}, Removed: true}.put); err != nil {
		return err
	}
	defer s.watches.notify(membershipChanged)
	return await(ctx, s.raft.Load().RemoveServer(raft.ServerID(m.ID), 0, 0))
}
