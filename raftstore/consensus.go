package raftstore

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/hashicorp/raft"
)

func (s *Store) raftConfig() *raft.Config {
	c := raft.DefaultConfig()
	c.LocalID = raft.ServerID(s.ID())
	c.Logger = s.quiet.forRaft()
	c.HeartbeatTimeout = s.cfg.ElectionTimeout
	c.ElectionTimeout = s.cfg.ElectionTimeout
	c.LeaderLeaseTimeout = s.cfg.ElectionTimeout
	c.CommitTimeout = 25 * time.Millisecond // how soon an idle follower learns of a commit
	c.MaxAppendEntries = batchEntries
	c.BatchApplyCh = true
	c.NoSnapshotRestoreOnStart = true
	c.NoLegacyTelemetry = true
	c.ShutdownOnRemove = false
	c.SnapshotThreshold = math.MaxUint64 // loopCompact goes by bytes
	return c
}

// bootstrap writes a log in which this node is the only member.
func (s *Store) bootstrap(self nodeInfo) error {
	only := raft.Server{ID: raft.ServerID(self.ID), Address: joinAddress(self.ID, self.Addr)}
	return raft.BootstrapCluster(s.raftConfig(), s.log, s.log, s.snapshots, nil,
		raft.Configuration{Servers: []raft.Server{only}})
}

// loopRaft runs Raft from the time that the node is a member.
func (s *Store) loopRaft(ctx context.Context) {
	select {
	case <-s.joined:
	case <-ctx.Done():
	}
	for ctx.Err() == nil {
		if err := s.runRaft(ctx); err != nil {
			s.fail(err)
		}
	}
}

// runRaft opens Raft and follows its leadership until it must be closed.
func (s *Store) runRaft(ctx context.Context) error {
	if err := s.log.reconcile(s.snapshots.latest()); err != nil {
		return damaged(s.cfg.Dir, err)
	}
	config := s.raftConfig()
	trans := newTransport(s.port, joinAddress(string(config.LocalID), s.cfg.Advertise), &s.stall.withdrawn, config.Logger)
	trans.replicating, trans.lagging = s.replicating, s.snapshots.retention.extend
	trans.moves, trans.synced, trans.askAgain = &s.moves, s.log.synced.Load, s.cfg.ElectionTimeout/preVotesPerTimeout
	trans.committed = s.committed
	trans.TimeoutScale = s.cfg.snapshotScale
	r, err := newRaft(config, s, trans)
	if err != nil {
		return errors.Join(damaged(s.cfg.Dir, err), trans.Close())
	}
	s.raft.Store(r)
	defer func() {
		stopped := r.Shutdown()
		if ctx.Err() != nil {
			_ = trans.Close() // ends calls to nodes that do not answer
		}
		_ = stopped.Error()
	}()

	// An observation that finds the channel full is dropped, which is harmless:
	// each one only prompts a fresh look.
	changes := make(chan raft.Observation, 1)
	r.RegisterObserver(raft.NewObserver(changes, false, func(o *raft.Observation) bool {
		switch o.Data.(type) {
		case raft.LeaderObservation, raft.RaftState:
			return true
		}
		return false
	}))
	electLoneVoter(r, config.LocalID)
	go loopElectionTimer(trans.ctx, r, config.LocalID, s.cfg.ElectionTimeout)
	s.followLeadership(ctx, r, changes)
	return nil
}

func newRaft(config *raft.Config, s *Store, trans *transport) (r *raft.Raft, err error) {
	defer func() { // Raft panics on a log with a gap
		if p := recover(); p != nil {
			err = fmt.Errorf("%v", p)
		}
	}()
	return raft.NewRaft(config, s.state, s.log.cached(), s.log, s.snapshots, trans)
}

// followLeadership keeps the published leader true, and a term running whenever
// Raft leads. It returns when ctx ends or Raft must be opened afresh.
func (s *Store) followLeadership(ctx context.Context, r *raft.Raft, changes <-chan raft.Observation) {
	var t *term
	stepDown := func() {
		s.leadership.publish("", nil)
		if t != nil {
			t.end()
			t = nil
		}
	}
	defer stepDown()
	self := s.ID()

	for {
		withdrawn := s.stall.withdrawn.Load() // then Raft may be stuck, and not know that it is cut off
		if withdrawn || t != nil && (t.ctx.Err() != nil || r.State() != raft.Leader || r.CurrentTerm() != t.number) {
			stepDown()
		}
		var again <-chan time.Time
		if t == nil && r.State() == raft.Leader && !withdrawn {
			s.leadership.publish("", nil)
			t = s.becomeLeader(ctx, r)
			if t == nil {
				again = time.After(redialInterval)
			}
		}
		var ended <-chan struct{}
		if t != nil {
			s.leadership.publish(self, t)
			ended = t.ctx.Done()
		} else if _, id := r.LeaderWithID(); string(id) != self && !withdrawn {
			s.leadership.publish(string(id), nil)
		}

		select {
		case <-changes:
		case <-s.stall.changed:
		case <-ended:
		case <-again:
		case <-s.log.stale:
			s.cfg.Logger.Info("reopening Raft: a snapshot replaced entries that were never committed")
			return
		case <-ctx.Done():
			return
		}
	}
}

// becomeLeader returns a new term once all earlier entries have been applied,
// or nil if leadership was lost first.
func (s *Store) becomeLeader(ctx context.Context, r *raft.Raft) *term {
	number := r.CurrentTerm()
	if await(ctx, r.Barrier(0)) != nil || r.CurrentTerm() != number {
		return nil
	}
	s.cfg.Logger.Info("leading the cell", "term", number)
	return beginTerm(ctx, number, r, s.state)
}

// await waits for a future, which Raft may never resolve once it is shut down.
func await(ctx context.Context, f raft.Future) error {
	done := make(chan error, 1)
	go func() { done <- f.Error() }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (s *Store) leads() bool {
	r := s.raft.Load()
	return r != nil && r.State() == raft.Leader
}

func (s *Store) replicating(term uint64, follower raft.ServerAddress) bool {
	r := s.raft.Load()
	return r != nil && r.State() == raft.Leader && r.CurrentTerm() == term &&
		slices.ContainsFunc(s.servers(), func(server raft.Server) bool { return server.Address == follower })
}

func (s *Store) committed() uint64 {
	if r := s.raft.Load(); r != nil {
		return r.CommitIndex()
	}
	return 0
}

// servers returns the latest membership that this node has seen in its log.
func (s *Store) servers() []raft.Server {
	if s.memory != nil {
		return []raft.Server{{ID: raft.ServerID(s.ID()), Address: joinAddress(s.ID(), s.cfg.Advertise)}}
	}
	if r := s.raft.Load(); r != nil {
		return r.GetConfiguration().Configuration().Servers
	}
	return nil
}

// voters returns the ID and address of each voter that this node knows of. It reads nothing from the disk.
func (s *Store) voters() []Member {
	var voters []Member
	for _, server := range s.servers() {
		if server.Suffrage == raft.Voter {
			id, addr := splitAddress(server.Address)
			voters = append(voters, Member{ID: id, Addr: addr})
		}
	}
	return voters
}
