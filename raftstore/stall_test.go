package raftstore

import (
	"errors"
	"testing"
	"time"
)

// awaitStall waits until a node says that its disk does not answer.
func awaitStall(t *testing.T, s *Store) {
	t.Helper()
	eventually(t, "the node notices", func() bool { return s.Stalled() != nil })
	wantError(t, s.Stalled(), "disk has not answered")
	if s.Ready() {
		t.Fatal("the node is ready")
	}
}

func patient(cfg *Config) { cfg.ElectionTimeout = electionTimeout }

func TestALeaderWhoseDiskHangsGivesWayAndComesBack(t *testing.T) {
	t.Parallel()
	for _, point := range []string{"log-sync", "apply", "disk-probe"} {
		t.Run(point, func(t *testing.T) {
			t.Parallel()
			c := newCluster(t, 3, patient)
			c.put("before", "v")
			old := c.leader()
			s := old.open()
			release := stall(old, point)
			result := make(chan error, 1)
			go func() { result <- s.Update(t.Context(), putting("during", "v")) }()
			c.put("after", "v", old)
			awaitStall(t, s)
			if err := <-result; point != "disk-probe" && !errors.Is(err, ErrLeadershipLost) {
				t.Fatalf("the write that met the stall gave %v", err)
			}
			if err := s.View(t.Context(), func(*Tx) error { return nil }); !errors.Is(err, ErrNotLeader) {
				t.Fatalf("the old leader answered %v", err)
			}
			err := c.atLeader(func(leader *Store) error { return leader.Transfer(t.Context(), s.ID()) }, old)
			wantError(t, err, "waiting for its disk")

			release()
			c.awaitReady()
			c.awaitSameBytes()
			if peek(s, "before") != "v" || peek(s, "after") != "v" {
				t.Fatal("an acknowledged write is gone")
			}
		})
	}
}

func TestAFollowerWhoseDiskHangsStopsNobody(t *testing.T) {
	t.Parallel()
	c := newCluster(t, 3, patient)
	follower := c.others(c.leader())[0]
	release := stall(follower, "log-sync")
	eventually(t, "the follower withdraws", func() bool {
		c.put("k", "v", follower)
		return follower.open().stall.withdrawn.Load()
	})
	awaitStall(t, follower.open())
	c.put("k", "later", follower)
	release()
	c.awaitReady()
	c.awaitSameBytes()
}

func TestALeaderThatTheOthersCannotReplaceStays(t *testing.T) {
	t.Parallel()
	for name, size := range map[string]int{"it is alone": 1, "every disk hangs": 3} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := newCluster(t, size, patient)
			s := c.leader().open()
			var releases []func()
			for _, n := range c.nodes {
				releases = append(releases, stall(n, "log-sync"))
			}
			result := make(chan error, 1)
			go func() { result <- s.Update(t.Context(), putting("k", "v")) }()
			awaitStall(t, s)
			eventually(t, "it has had time to withdraw", func() bool {
				return time.Duration(s.stall.waited.Load()) > s.stallLimit()+3*stallLook
			})
			if s.stall.withdrawn.Load() {
				t.Fatal("it withdrew")
			}
			for _, release := range releases {
				release()
			}
			check(t, <-result)
		})
	}
}

func TestWorkThatAdvancesIsNoStall(t *testing.T) {
	var a activity
	for range 100 {
		a.begin()
		a.look()
		if waited := a.look(); waited != stallLook {
			t.Fatalf("one piece has taken %v", waited)
		}
		a.end()
	}
	if waited := a.look() + a.look(); waited != 0 {
		t.Fatalf("no work has taken %v", waited)
	}
}

func TestATransferHasADeadline(t *testing.T) {
	t.Parallel()
	s := newCluster(t, 1, nil).nodes[0].open()
	check(t, s.changing.Acquire(t.Context(), 1)) // as by a change of membership that waits for a disk
	defer s.changing.Release(1)
	if err := s.Transfer(t.Context(), s.ID()); !errors.Is(err, ErrTransferTimeout) {
		t.Fatalf("got %v", err)
	}
}
