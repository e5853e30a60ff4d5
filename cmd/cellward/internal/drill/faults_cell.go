package drill

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"syscall"
	"time"

	"github.com/cellward/cellward/cmd/cellward/internal/relay"
)

// A cellFault breaks one cell, shows that it bit, mends it and waits for the
// cell to be whole again.
type cellFault func(ctx context.Context, s *setup, c *cell, rng *rand.Rand) error

// What a node logs.
const (
	logLeading   = "leading the cell"
	logInstalled = "installed a snapshot from the leader"
)

// An outage takes one node away from its cell, until the function that it returns is called.
type outage func(s *setup, c *cell, n *node) (end func() error, err error)

func killed(s *setup, _ *cell, n *node) (func() error, error) {
	if !n.Running() {
		return nil, n.Failure()
	}
	s.say("SIGKILL to %s", n)
	n.Signal(syscall.SIGKILL)
	return func() error {
		<-n.Exited()
		s.say("starting %s again", n)
		return n.Start()
	}, nil
}

func paused(s *setup, _ *cell, n *node) (func() error, error) {
	s.say("SIGSTOP to %s", n)
	n.Signal(syscall.SIGSTOP)
	return func() error {
		s.say("SIGCONT to %s", n)
		n.Signal(syscall.SIGCONT)
		return nil
	}, nil
}

var (
	isolated = cutOff("%s is cut from its cell; its door and its seam stay open", relay.Cut, relay.Cut)
	deaf     = cutOff("%s can speak to its cell, but hears nothing", relay.Cut, good)
	mute     = cutOff("%s can hear its cell, but nothing that it says arrives", good, relay.Cut)
)

// cutOff returns an outage in which a node runs on without a majority, and so
// must acknowledge nothing.
func cutOff(story string, hears, says relay.Fault) outage {
	return func(s *setup, c *cell, n *node) (func() error, error) {
		s.say(story, n)
		c.setLinks(n, hears, says)
		since := s.now()
		return func() error {
			if s.load.seen(since, func(a *Ask) bool { return a.From == c.Name && a.Door == n.Name }) {
				return fmt.Errorf("node %s acknowledged an ask while it was cut from its cell", n)
			}
			s.say("%s has acknowledged nothing; its links are healed", n)
			c.setLinks(n, good, good)
			return nil
		}, nil
	}
}

// loseLeader returns the fault in which the leader suffers an outage until
// another has been elected and has finished asks.
func loseLeader(out outage) cellFault {
	return func(ctx context.Context, s *setup, c *cell, rng *rand.Rand) error {
		linger := between(rng, 300*time.Millisecond, time.Second)
		old, end, err := s.failLeader(ctx, c, out)
		if err != nil {
			return err
		}
		if err := sleep(ctx, linger); err != nil {
			return err
		}
		return s.rejoin(ctx, old, end)
	}
}

// failLeader puts a cell's leader through an outage, and returns once the cell answers without it.
func (s *setup) failLeader(ctx context.Context, c *cell, out outage) (old *node, end func() error, err error) {
	if old, err = s.awaitLeader(ctx, c.nodes); err != nil {
		return nil, nil, err
	}
	s.say("%s leads", old)
	if end, err = out(s, c, old); err != nil {
		return nil, nil, err
	}
	return old, end, s.awaitFailover(ctx, s.mark(LeaderLost, c), c.others(old))
}

func (s *setup) awaitFailover(ctx context.Context, m Mark, others []*node) error {
	if err := s.awaitAsk(ctx, "cell "+m.Cell+" to finish an ask again", m.At, m.endedBy); err != nil {
		return err
	}
	leader, err := s.awaitLeader(ctx, others)
	if err == nil {
		s.say("%s leads, and asks finish again", leader)
	}
	return err
}

// rejoin ends a node's outage, and waits until it acknowledges asks like any other.
func (s *setup) rejoin(ctx context.Context, n *node, end func() error) error {
	if err := end(); err != nil {
		return err
	}
	since := s.now()
	if err := s.awaitReady(ctx, n); err != nil {
		return err
	}
	served := func(a *Ask) bool { return a.From == n.Cell.Name && a.Door == n.Name }
	if err := s.awaitAsk(ctx, "node "+n.String()+" to take asks again", since, served); err != nil {
		return err
	}
	s.say("%s is back, and takes asks", n)
	return nil
}

// cutPower kills every node of a cell at once.
func cutPower(ctx context.Context, s *setup, c *cell, rng *rand.Rand) error {
	dark, order := between(rng, 200*time.Millisecond, 800*time.Millisecond), rng.Perm(len(c.nodes))
	for _, n := range c.nodes {
		if !n.Running() {
			return n.Failure()
		}
	}
	s.say("SIGKILL to every node of cell %s, for %v", c.Name, dark)
	for _, n := range c.nodes {
		n.Signal(syscall.SIGKILL)
	}
	for _, n := range c.nodes {
		<-n.Exited()
	}
	m := s.mark(LeaderLost, c)
	refused := func(a *Ask) bool { return a.From == c.Name && a.Tries > 1 }
	if err := sleep(ctx, dark); err != nil {
		return err
	}
	if err := s.awaitAsk(ctx, "an ask to find cell "+c.Name+" down", m.At, refused); err != nil {
		return err
	}
	s.say("starting the nodes of cell %s again", c.Name)
	for _, i := range order {
		if err := c.nodes[i].Start(); err != nil {
			return err
		}
	}
	if err := s.awaitReady(ctx, c.nodes...); err != nil {
		return err
	}
	return s.awaitFailover(ctx, m, c.nodes)
}

// restartInTurn stops and starts each node in good order, as an upgrade does.
func restartInTurn(ctx context.Context, s *setup, c *cell, rng *rand.Rand) error {
	elections := c.logged(logLeading)
	for _, i := range rng.Perm(len(c.nodes)) {
		n := c.nodes[i]
		if err := s.terminate(ctx, n); err != nil {
			return err
		}
		if err := sleep(ctx, between(rng, 200*time.Millisecond, 700*time.Millisecond)); err != nil {
			return err
		}
		if err := s.rejoin(ctx, n, n.Start); err != nil {
			return err
		}
	}
	if c.logged(logLeading) == elections {
		return fmt.Errorf("every node of cell %s was restarted, and yet the lead never moved", c.Name)
	}
	return nil
}

// terminate sends a node SIGTERM, and wants it to exit 0.
func (s *setup) terminate(ctx context.Context, n *node) error {
	s.say("SIGTERM to %s", n)
	n.Signal(syscall.SIGTERM)
	if err := s.await(ctx, "node "+n.String()+" to exit", func() bool { return !n.Running() }); err != nil {
		return err
	}
	if !n.Ended().Success() {
		return n.Failure()
	}
	return nil
}

// catchUpFollower keeps a follower down until the log that it needs is gone.
func catchUpFollower(ctx context.Context, s *setup, c *cell, rng *rand.Rand) error {
	which := rng.IntN(len(c.nodes) - 1)
	leader, err := s.awaitLeader(ctx, c.nodes)
	if err != nil {
		return err
	}
	n := c.others(leader)[which]
	end, err := killed(s, c, n)
	if err != nil {
		return err
	}
	return s.forceSnapshot(ctx, c, n, end)
}

// catchUpLeader does the same to a leader that is cut off, and so is left with
// entries that were never committed.
func catchUpLeader(ctx context.Context, s *setup, c *cell, _ *rand.Rand) error {
	old, end, err := s.failLeader(ctx, c, isolated)
	if err != nil {
		return err
	}
	return s.forceSnapshot(ctx, c, old, end)
}

// forceSnapshot ends a node's outage once the others have compacted their logs past
// its own, and wants it to catch up by a snapshot.
func (s *setup) forceSnapshot(ctx context.Context, c *cell, n *node, end func() error) error {
	if err := s.awaitCompaction(ctx, c.others(n)); err != nil {
		return err
	}
	s.say("cell %s no longer has the log that %s needs", c.Name, n)
	before := n.logged(logInstalled)
	if err := s.rejoin(ctx, n, end); err != nil {
		return err
	}
	err := s.await(ctx, "node "+n.String()+" to install a snapshot", func() bool {
		return n.logged(logInstalled) > before
	})
	if err != nil {
		return err
	}
	s.say("%s has logged %q", n, logInstalled)
	return nil
}

// awaitCompaction waits until some nodes have dropped all the log that they have
// now. Each keeps its log back to about the snapshot before its latest, so the
// third from now makes sure.
func (s *setup) awaitCompaction(ctx context.Context, nodes []*node) error {
	const snapshots = 3
	seen := make([][]float64, len(nodes)) // each node's snapshots, from the one that it has now
	return s.await(ctx, "cell "+nodes[0].Cell.Name+" to compact its log", func() bool {
		done := true
		for i, n := range nodes {
			if index := n.metric("raft_snapshot_index"); len(seen[i]) == 0 || index > slices.Max(seen[i]) {
				seen[i] = append(seen[i], index)
			}
			done = done && len(seen[i]) > snapshots
		}
		return done || sleep(ctx, scrapePause) != nil
	})
}

// slowCluster delays what the nodes of a cell say to each other, and now and then loses some.
func slowCluster(ctx context.Context, s *setup, c *cell, rng *rand.Rand) error {
	f := relay.Fault{
		Loss: 0.005, Delay: between(rng, 2*time.Millisecond, 10*time.Millisecond), Jitter: 10 * time.Millisecond,
	}
	spell := between(rng, 2*time.Second, 3*time.Second)
	s.say("between the nodes of cell %s: %s", c.Name, f)
	c.setCluster(f)
	since := s.now()
	if err := sleep(ctx, spell); err != nil {
		return err
	}
	answered := func(a *Ask) bool { return a.From == c.Name && a.Status == replied }
	if err := s.awaitAsk(ctx, "cell "+c.Name+" to finish an ask over slow links", since, answered); err != nil {
		return err
	}
	if s.load.seen(since, func(a *Ask) bool { return answered(a) && a.Acknowledged-a.Began < 2*f.Delay }) {
		return fmt.Errorf("cell %s acknowledged an ask in less than one round trip between its nodes", c.Name)
	}
	s.say("the links within cell %s are good again", c.Name)
	c.setCluster(good)
	return nil
}
