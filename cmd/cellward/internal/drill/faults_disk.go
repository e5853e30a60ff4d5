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

func (s *stage) stallDir() string { return filepath.Join(s.dir, "stalls") }

// stalledAt returns the outage in which a node's disk hangs at one point. The node must say so.
func stalledAt(ctx context.Context, point string) outage {
	return func(s *stage, c *cell, n *node) (func() error, error) {
		s.say("the disk of %s hangs at %q", n, point)
		file := StallFile(s.stallDir(), c.Name, n.Name, point)
		if err := os.MkdirAll(s.stallDir(), 0o700); err != nil {
			return nil, err
		}
		end := func() error {
			blamesDisk := func() bool { return strings.Contains(n.unreadiness(), "disk has not answered") }
			if err := s.await(ctx, "node "+n.String()+" to say that its disk hangs", blamesDisk); err != nil {
				return err
			}
			s.say("%s is not ready, and says why; its disk answers again", n)
			return os.Remove(file)
		}
		return end, os.WriteFile(file, nil, 0o600)
	}
}

// unreadiness returns why a node is not ready, or "" if it is or does not answer.
func (n *node) unreadiness() string {
	response, err := scraper.Get(n.URL() + "/readyz")
	if err != nil {
		return ""
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusServiceUnavailable {
		return ""
	}
	words, _ := io.ReadAll(response.Body)
	return string(words)
}

// stallLeader returns the fault in which the leader's disk hangs until the others serve without it.
func stallLeader(point string) cellFault {
	return func(ctx context.Context, s *stage, c *cell, _ *rand.Rand) error {
		old, end, err := s.depose(ctx, c, stalledAt(ctx, point))
		if err != nil {
			return err
		}
		return s.rejoin(ctx, old, end)
	}
}

// stallFollower hangs a follower's disk, and wants the cell to finish asks before the follower has noticed.
func stallFollower(ctx context.Context, s *stage, c *cell, dice *rand.Rand) error {
	leader, err := s.awaitLeader(ctx, c.nodes)
	if err != nil {
		return err
	}
	n := pick(dice, c.others(leader))
	end, err := stalledAt(ctx, pick(dice, []string{logSync, stateApply}))(s, c, n)
	if err != nil {
		return err
	}
	since := s.now()
	answered := func(a *Ask) bool { return a.From == c.Name && a.Status == replied }
	if err := s.await(ctx, "cell "+c.Name+" to finish an ask", func() bool { return s.load.seen(since, answered) }); err != nil {
		return err
	}
	if why := n.unreadiness(); strings.Contains(why, "disk has not answered") {
		return fmt.Errorf("cell %s finished no ask for %v, while a follower's disk hung", c.Name, (s.now() - since).Round(time.Second))
	}
	s.say("cell %s finishes asks without it", c.Name)
	return s.rejoin(ctx, n, end)
}
