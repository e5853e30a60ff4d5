package drill

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// The labelled points at which a node waits for its disk.
const (
	logSync    = "log-sync"
	stateApply = "apply"
)

// StallFile returns the file in dir that holds a node at a labelled point for as long as it exists.
func StallFile(dir, cell, node, point string) string {
	return filepath.Join(dir, cell+"."+node+"."+point)
}

func (s *setup) stallDir() string { return filepath.Join(s.dir, "stalls") }

// stalledAt returns the outage in which a node's disk hangs at one point. The node must say so.
func stalledAt(ctx context.Context, point string) outage {
	return func(s *setup, c *cell, n *node) (func() error, error) {
		s.say("the disk of %s hangs at %q", n, point)
		file := StallFile(s.stallDir(), c.Name, n.Name, point)
		if err := os.MkdirAll(s.stallDir(), 0o700); err != nil {
			return nil, err
		}
		end := func() error {
			if err := s.await(ctx, "node "+n.String()+" to say that its disk hangs", n.blamesDisk); err != nil {
				return err
			}
			s.say("%s is not ready, and says why; its disk answers again", n)
			return os.Remove(file)
		}
		return end, os.WriteFile(file, nil, 0o600)
	}
}

// blamesDisk reports whether a node says that it is not ready because its disk hangs.
func (n *node) blamesDisk() bool {
	response, err := scraper.Get(n.URL() + "/readyz")
	if err != nil {
		return false
	}
	defer response.Body.Close()
	words, _ := io.ReadAll(response.Body)
	return response.StatusCode == http.StatusServiceUnavailable && strings.Contains(string(words), "disk has not answered")
}

// stallLeader returns the fault in which the leader's disk hangs until the others serve without it.
func stallLeader(point string) cellFault {
	return func(ctx context.Context, s *setup, c *cell, _ *rand.Rand) error {
		old, end, err := s.failLeader(ctx, c, stalledAt(ctx, point))
		if err != nil {
			return err
		}
		return s.rejoin(ctx, old, end)
	}
}

// stallLeaderTimed is stallLeader, and wants the cell to serve again within stallFailover.
func stallLeaderTimed(point string) cellFault {
	return func(ctx context.Context, s *setup, c *cell, rng *rand.Rand) error {
		for range stallTries {
			if err := stallLeader(point)(ctx, s, c, rng); err != nil {
				return err
			}
			m := s.lastMark(c)
			inTime := func(a *Ask) bool { return m.endedBy(a) && a.Ended-m.At <= stallFailover }
			if s.load.seen(m.At, inTime) {
				return nil
			}
			s.say("cell %s took more than %v to serve again", c.Name, stallFailover)
		}
		return fmt.Errorf("cell %s did not serve within %v of its leader's disk hanging, in any of %d tries",
			c.Name, stallFailover, stallTries)
	}
}

// stallFollower hangs a follower's disk, and wants the cell to finish asks before the follower has noticed.
// A storm's other faults may delay them, so there they need only finish.
func stallFollower(ctx context.Context, s *setup, c *cell, rng *rand.Rand) error {
	leader, err := s.awaitLeader(ctx, c.nodes)
	if err != nil {
		return err
	}
	n := pick(rng, c.others(leader))
	end, err := stalledAt(ctx, pick(rng, []string{logSync, stateApply}))(s, c, n)
	if err != nil {
		return err
	}
	since := s.now()
	answered := func(a *Ask) bool { return a.From == c.Name && a.Status == replied }
	if err := s.awaitAsk(ctx, "cell "+c.Name+" to finish an ask", since, answered); err != nil {
		return err
	}
	if s.drill.Name != Storm && n.blamesDisk() {
		return fmt.Errorf("cell %s finished no ask for %v, while a follower's disk hung",
			c.Name, (s.now() - since).Round(time.Second))
	}
	s.say("cell %s finishes asks without it", c.Name)
	return s.rejoin(ctx, n, end)
}
