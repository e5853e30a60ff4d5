package raftstore

import (
	"context"
	"time"
)

// Update runs fn as a transaction on the leader and returns once its writes are
// on a majority of disks. If fn fails, nothing is written, and its error is
// returned once all that it read is known to be committed.
//
// After ErrLeadershipLost, or the end of ctx, the writes may or may not commit.
func (s *Store) Update(ctx context.Context, fn func(*Tx) error) error {
	t, err := s.termOf(ctx)
	if err != nil {
		return err
	}
	p, failure := t.submit(ctx, fn)
	if p != nil {
		if err := t.await(ctx, p); err != nil {
			return err
		}
	}
	return failure
}

// View runs fn, read-only, on a state that holds every update acknowledged
// before the call. Views run alongside updates and each other.
func (s *Store) View(ctx context.Context, fn func(*Tx) error) error {
	t, err := s.termOf(ctx)
	if err != nil {
		return err
	}
	if err := t.confirm(ctx); err != nil {
		return err
	}
	return s.Peek(fn)
}

// Peek runs fn, read-only, on what this node has applied. That state is
// consistent and committed, but it may be behind the leader's. On the leader it
// holds every update that this node has acknowledged.
func (s *Store) Peek(fn func(*Tx) error) error {
	s.memory.awaitThaw()
	view, err := s.state.view()
	if err != nil {
		return err
	}
	defer view.release()
	tx := &Tx{base: view.pinned, view: view, now: time.Now()}
	return tx.run(fn)
}
