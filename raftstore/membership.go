package raftstore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/raft"
)

// Remove takes the member with an ID out of the cell. It is refused if the
// voters that remain and answer would not be a majority. A leader asked to
// remove itself hands over and returns ErrNotLeader, so that the caller asks
// its successor.
func (s *Store) Remove(ctx context.Context, id string) error {
	return s.changeMembership(ctx, id, func(ctx context.Context, target Member, others []Member) error {
		up, err := s.majorityWithout(ctx, target, others)
		if err != nil {
			return err
		}
		if target.ID != s.ID() {
			return s.removeMember(ctx, target)
		}
		return cmp.Or(s.handOver(ctx, up[0]), ErrNotLeader)
	})
}

// CheckRemove returns the refusal that Remove would now give, and changes nothing.
func (s *Store) CheckRemove(ctx context.Context, id string) error {
	return s.changeMembership(ctx, id, func(ctx context.Context, target Member, others []Member) error {
		_, err := s.majorityWithout(ctx, target, others)
		return err
	})
}

// majorityWithout returns the other voters that answer, or a refusal if they are no majority.
func (s *Store) majorityWithout(ctx context.Context, target Member, others []Member) ([]Member, error) {
	voters := slices.DeleteFunc(others, func(m Member) bool { return !m.Voter })
	if len(voters) == 0 {
		return nil, refusef("%s is the cell's only voter; add another node first", target.Name)
	}
	up := s.Reachable(ctx, voters)
	if len(up) <= len(voters)/2 {
		return nil, refusef("without %s, only %d of the %d remaining voters would be up, which is no majority; "+
			"remove or restart the nodes that are down first", target.Name, len(up), len(voters))
	}
	return up, nil
}

// Transfer hands leadership to the voter with an ID, or gives up after TransferTimeout.
func (s *Store) Transfer(ctx context.Context, id string) error {
	ctx, cancel := context.WithTimeoutCause(ctx, TransferTimeout, ErrTransferTimeout)
	defer cancel()
	return s.changeMembership(ctx, id, func(ctx context.Context, target Member, _ []Member) error {
		switch {
		case target.ID == s.ID():
			return nil
		case !target.Voter || len(s.Reachable(ctx, []Member{target})) == 0:
			return refusef("%s is down, still catching up or waiting for its disk, so it cannot lead", target.Name)
		}
		return s.handOver(ctx, target)
	})
}

// Heir returns another voter that could lead.
func (s *Store) Heir(ctx context.Context) (Member, error) {
	members, err := s.Members()
	if err != nil {
		return Member{}, err
	}
	up := s.Reachable(ctx, slices.DeleteFunc(members, func(m Member) bool { return !m.Voter || m.ID == s.ID() }))
	if len(up) == 0 {
		return Member{}, Refusal("no other voter is up to take the lead")
	}
	return up[0], nil
}

// changeMembership runs change on the leader, with one member and the rest.
func (s *Store) changeMembership(
	ctx context.Context, id string, change func(context.Context, Member, []Member) error,
) error {
	ctx, cancel, err := s.Lead(ctx)
	if err != nil {
		return err
	}
	defer cancel()
	if s.changing.Acquire(ctx, 1) != nil {
		return context.Cause(ctx)
	}
	defer s.changing.Release(1)
	members, err := s.Members()
	if err != nil {
		return err
	}
	i := slices.IndexFunc(members, func(m Member) bool { return m.ID == id })
	if i < 0 {
		return fmt.Errorf("node %s: %w", id, ErrNotFound)
	}
	target := members[i]
	err = change(ctx, target, slices.Delete(members, i, i+1))
	if errors.Is(err, raft.ErrNotLeader) || errors.Is(err, raft.ErrLeadershipLost) {
		return ErrLeadershipLost
	}
	return err
}

// handOver returns nil once this node's leadership has ended.
func (s *Store) handOver(ctx context.Context, successor Member) error {
	if leader, _ := s.Leader(); !leader.Here {
		return ErrNotLeader
	}
	// The handover ends the present term, so the wait must outlast it.
	deadline, ok := ctx.Deadline()
	if latest := time.Now().Add(TransferTimeout); !ok || latest.Before(deadline) {
		deadline = latest
	}
	ctx, cancel := context.WithDeadlineCause(s.ctx, deadline, ErrTransferTimeout)
	defer cancel()
	r := s.raft.Load()
	number := r.CurrentTerm()
	err := await(ctx, r.LeadershipTransferToServer(raft.ServerID(successor.ID), joinAddress(successor.ID, successor.Addr)))
	if errors.Is(err, raft.ErrNotLeader) {
		return ErrNotLeader
	}
	if errors.Is(err, ErrTransferTimeout) {
		return err
	}
	// Raft gives up after one election timeout, when a successor with a slow disk may
	// still be storing its vote.
	for grace := time.After(handOverGrace); ; {
		leader, unchanged := s.Leader()
		if !leader.Here && r.CurrentTerm() != number {
			return nil
		}
		select {
		case <-unchanged.Done():
		case <-grace:
			return refusef("%s did not take the lead (%v); try again once it has caught up",
				successor.Name, cmp.Or(err, errors.New("it held no election")))
		}
	}
}

// Reachable returns those of the members that answer within a second, and whose disks
// do too. The first to answer comes first.
func (s *Store) Reachable(ctx context.Context, members []Member) []Member {
	var (
		mu     sync.Mutex
		up     []Member
		probes sync.WaitGroup
	)
	for _, m := range members {
		probes.Go(func() {
			if m.ID != s.ID() {
				if other, err := s.port.probe(ctx, m.Addr); err != nil || other.ID != m.ID || other.Slow {
					return
				}
			}
			mu.Lock()
			defer mu.Unlock()
			up = append(up, m)
		})
	}
	probes.Wait()
	return up
}
