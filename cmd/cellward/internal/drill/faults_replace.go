package drill

import (
	"context"
	"math/rand/v2"
	"os"
	"slices"

	pb "github.com/cellward/cellward/proto/cellward/v1"
)

// wiped is the outage of a machine that is lost, and replaced by an empty one of the same name.
func wiped(s *setup, c *cell, n *node) (func() error, error) {
	start, err := killed(s, c, n)
	if err != nil {
		return nil, err
	}
	<-n.Exited()
	s.say("the directory of %s is deleted", n)
	return start, os.RemoveAll(n.Dir)
}

// replaceNodes replaces the leader, and then another node. While that one is gone, the cell
// has a majority only if the first replacement votes.
func replaceNodes(ctx context.Context, s *setup, c *cell, rng *rand.Rand) error {
	first, start, err := s.failLeader(ctx, c, wiped)
	if err != nil {
		return err
	}
	if err := s.joinAnew(ctx, first, start); err != nil {
		return err
	}

	second := pick(rng, c.others(first))
	if start, err = wiped(s, c, second); err != nil {
		return err
	}
	since := s.now()
	answered := func(a *Ask) bool { return a.From == c.Name && a.Status == replied }
	if err := s.awaitAsk(ctx, "cell "+c.Name+" to finish an ask on its new node's vote", since, answered); err != nil {
		return err
	}
	s.say("asks finish on the vote of the new %s", first)
	return s.joinAnew(ctx, second, start)
}

// joinAnew starts an empty node, and waits until it has taken the place of its old self.
func (s *setup) joinAnew(ctx context.Context, n *node, start func() error) error {
	if err := s.rejoin(ctx, n, start); err != nil {
		return err
	}
	return s.awaitVoters(ctx, n)
}

// awaitVoters waits until a node lists a whole cell of voters that are up, and no others.
func (s *setup) awaitVoters(ctx context.Context, n *node) error {
	return s.await(ctx, "every node of cell "+n.Cell.Name+" to vote", func() bool {
		attempt, cancel := context.WithTimeout(ctx, callTimeout)
		defer cancel()
		listed, err := n.ListNodes(attempt, &pb.ListNodesRequest{})
		unfit := func(h *pb.NodeHealth) bool { return !h.Up || !h.Node.Voter }
		return err == nil && len(listed.Nodes) == nodesPerCell && !slices.ContainsFunc(listed.Nodes, unfit)
	})
}
