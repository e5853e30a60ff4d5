package drill

import (
	"context"
	"math/rand/v2"
	"os"
)

// upgrade rolls a cell from the older binary to this one, as the manual says to, while its
// peer stays as it was. On the way a snapshot passes between the two builds in each direction.
func upgrade(ctx context.Context, s *setup, c *cell, rng *rand.Rand) error {
	this, err := os.Executable()
	if err != nil {
		return err
	}
	order := rng.Perm(len(c.nodes))
	first, second, last := c.nodes[order[0]], c.nodes[order[1]], c.nodes[order[2]]
	for _, step := range []struct {
		node          *node
		exe           string
		forceSnapshot bool
	}{
		{first, this, true}, // the older build leads
		{second, this, false},
		{last, s.plan.From, true}, // this build leads, and the older follows
		{last, this, false},
	} {
		n := step.node
		if err := s.terminate(ctx, n); err != nil {
			return err
		}
		n.Exe = step.exe
		start := func() error {
			s.say("starting %s on %s", n, n.Exe)
			return n.Start()
		}
		if step.forceSnapshot {
			err = s.forceSnapshot(ctx, c, n, start)
		} else {
			err = s.rejoin(ctx, n, start)
		}
		if err != nil {
			return err
		}
		if err := s.awaitHealth(ctx); err != nil {
			return err
		}
	}
	s.say("cell %s runs this build, and its peer the older one", c.Name)
	return nil
}
