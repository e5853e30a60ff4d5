package raftstore

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/raft"
)

// Remove takes the named node out of the cell. It is refused if the voters that
// remain and answer would not be a majority. A leader asked to remove itself
// hands over and returns ErrNotLeader, so that the caller asks its successor.
func (s *Store) Remove(ctx context.Context, name string) error {
	return s.reshape(ctx, name, func(ctx context.Context, target Member, others []Member) error {
		voters := slices.DeleteFunc(others, func(m Member) bool { return !m.Voter })
		if len(voters) == 0 {
			return refusef("%s is the cell's only voter; add another node first", name)
		}
		if up := len(s.Reachable(ctx, voters)); up <= len(voters)/2 {
			return refusef("without %s, only %d of the %d remaining voters would be up, which is no majority; remove or restart the nodes that are down first", name, up, len(voters))
		}
		if target.ID != s.identity().ID {
			return s.expel(ctx, target)
		}
		if err := s.handOver(ctx, voters); err != nil {
			return err
		}
		return ErrNotLeader
	})
}

// Transfer hands leadership to the named voter or, given no name, to any other
// that answers.
func (s *Store) Transfer(ctx context.Context, name string) error {
	if name == "" {
		return s.reshape(ctx, s.cfg.Node, func(ctx context.Context, _ Member, others []Member) error {
			return s.handOver(ctx, others)
		})
	}
	return s.reshape(ctx, name, func(ctx context.Context, target Member, _ []Member) error {
		if target.ID == s.identity().ID {
			return nil
		}
		return s.handOver(ctx, []Member{target})
	})
}

// reshape runs change on the leader, with the named member and the rest.
func (s *Store) reshape(ctx context.Context, name string, change func(context.Context, Member, []Member) error) error {
	ctx, cancel, err := s.Lead(ctx)
	if err != nil {
		return err
	}
	defer cancel()
	s.changing.Lock()
	defer s.changing.Unlock()
	members, err := s.Members()
	if err != nil {
		return err
	}
	var names []string
	for i, m := range members {
		if m.Name == name {
			return change(ctx, m, slices.Delete(members, i, i+1))
		}
		names = append(names, m.Name)
	}
	return fmt.Errorf("node %s %w; the nodes are %s", name, ErrNotFound, strings.Join(names, ", "))
}

func (s *Store) handOver(ctx context.Context, candidates []Member) error {
	heirs := slices.DeleteFunc(s.Reachable(ctx, candidates), func(m Member) bool { return !m.Voter })
	if len(heirs) == 0 {
		return Refusal("no such voter is up to take the lead")
	}
	heir := heirs[0]
	future := s.raft.Load().LeadershipTransferToServer(raft.ServerID(heir.ID), joinAddress(heir.ID, heir.Addr))
	// The handover ends the leadership that ctx is bound to, so wait beyond it.
	switch err := await(s.ctx, future); {
	case err == nil, errors.Is(err, raft.ErrLeadershipLost):
		return nil
	case errors.Is(err, raft.ErrNotLeader):
		return ErrNotLeader
	default:
		return refusef("%s did not take the lead (%v); try again once it has caught up", heir.Name, err)
	}
}

// Reachable returns those of the members that answer within a second. The
// first to answer comes first.
func (s *Store) Reachable(ctx context.Context, members []Member) []Member {
	var (
		mu     sync.Mutex
		up     []Member
		probes sync.WaitGroup
	)
	for _, m := range members {
		probes.Go(func() {
			if m.ID != s.identity().ID {
				if other, err := s.port.probe(ctx, m.Addr); err != nil || other.ID != m.ID {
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
