package raftstore

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"sync/atomic"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// Raft's heartbeats touch no disk, so a leader whose disk hangs would lead for ever and
// commit nothing. Raft cannot be asked to step down, since it may be waiting for that
// disk. So the node withdraws: it cuts itself from the others, as a partition would,
// until the disk answers. It stays if they could not do without it, and so a pause of
// storage that they all share costs no election.

// probeFile is written now and then, so that an idle node notices too.
const probeFile = ".probe"

var errWithdrawn = errors.New("this node has withdrawn from its cell until its disk answers")

// An activity is one kind of work on the disk, done one piece at a time.
type activity struct {
	steps atomic.Uint64 // odd while a piece is under way

	// For loopStall alone.
	seen  uint64
	looks int
}

func (a *activity) begin() { a.steps.Add(1) }
func (a *activity) end()   { a.steps.Add(1) }

// look returns how long the present piece has been under way. That is counted in looks, and
// not by the clock, so the disk is not blamed for time in which the process did not run.
func (a *activity) look() time.Duration {
	steps := a.steps.Load()
	if steps%2 == 1 && steps == a.seen {
		a.looks++
	} else {
		a.looks = 0
	}
	a.seen = steps
	return time.Duration(a.looks) * stallLook
}

// A stallState is what is known of a disk that does not answer.
type stallState struct {
	waited    atomic.Int64  // the time that the oldest work has taken so far
	withdrawn atomic.Bool   // no Raft message is sent or taken
	changed   chan struct{} // signalled when withdrawn changes
}

func (s *Store) stallLimit() time.Duration {
	return stallTimeouts * max(s.cfg.ElectionTimeout, electionTimeout)
}

// Stalled returns an error while the node's disk does not answer, and otherwise nil.
func (s *Store) Stalled() error {
	waited := time.Duration(s.stall.waited.Load())
	if waited < s.stallLimit() {
		return nil
	}
	return fmt.Errorf("this node's disk has not answered for %v; it serves again by itself once the disk does",
		waited.Truncate(time.Second))
}

// slow is true well before Stalled is, so that of nodes whose disks stop together, none counts on another.
func (s *Store) slow() bool { return time.Duration(s.stall.waited.Load()) >= s.stallLimit()/2 }

// loopStall times the disk's work. It waits for nothing else, since even the logger may write to that disk.
func (s *Store) loopStall(ctx context.Context) {
	d := s.log.disk
	var standingAside atomic.Bool
	for sleep(ctx, stallLook) {
		s.stall.waited.Store(int64(max(d.logging.look(), d.applying.look(), d.probing.look())))
		if s.Stalled() != nil && standingAside.CompareAndSwap(false, true) {
			s.loops.Go(func() {
				defer standingAside.Store(false)
				s.standAside(ctx)
			})
		}
	}
}

// standAside lasts as long as one stall.
func (s *Store) standAside(ctx context.Context) {
	go s.cfg.Logger.Error("the disk does not answer, so this node is not ready", "dir", s.cfg.Dir, "for", s.stallLimit())
	for s.Stalled() != nil {
		if !s.stall.withdrawn.Load() && s.dispensable(ctx) && s.Stalled() != nil {
			s.setWithdrawn(true)
		}
		if !sleep(ctx, stallLook) {
			return
		}
	}
	s.setWithdrawn(false)
	s.cfg.Logger.Info("the disk answers again")
}

func (s *Store) setWithdrawn(withdrawn bool) {
	s.stall.withdrawn.Store(withdrawn)
	notify(s.stall.changed)
}

// dispensable reports whether a majority of the voters are well without this node.
// It reads nothing from the disk.
func (s *Store) dispensable(ctx context.Context) bool {
	voters := s.voters()
	majority := len(voters)/2 + 1
	others := slices.DeleteFunc(voters, func(m Member) bool { return m.ID == s.ID() })
	return len(s.Reachable(ctx, others)) >= majority
}

// loopProbe keeps the disk in use. Only its delay counts: a write that matters reports its own error.
func (s *Store) loopProbe(ctx context.Context) {
	for sleep(ctx, probeInterval) {
		_ = s.log.disk.probe()
	}
}

func (d *disk) probe() error {
	d.probing.begin()
	defer d.probing.end()
	d.at("disk-probe")
	f, err := d.fs.OpenReadWrite(d.path(probeFile), vfs.WriteCategoryUnspecified)
	if err != nil {
		return err
	}
	defer f.Close()
	if _, err := f.WriteAt([]byte{'\n'}, 0); err != nil {
		return err
	}
	return f.SyncData()
}

// A withdrawableConn is a Raft connection that carries nothing while its node is withdrawn.
type withdrawableConn struct {
	net.Conn
	withdrawn *atomic.Bool
}

func (c withdrawableConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if c.withdrawn.Load() {
		return 0, errWithdrawn
	}
	return n, err
}

func (c withdrawableConn) Write(p []byte) (int, error) {
	if c.withdrawn.Load() {
		return 0, errWithdrawn
	}
	return c.Conn.Write(p)
}

// sleep reports whether a time has passed before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
