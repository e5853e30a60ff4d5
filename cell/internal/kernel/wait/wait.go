// Package wait is the one way in which the kernel waits for the store to change.
package wait

import (
	"context"
	"time"

	"github.com/cellward/cellward/raftstore"
)

// A Next says when a step is to be taken again. Its zero value is OnChange.
type Next struct {
	done, now bool

	// At and Or are what else takes the step again, if no change comes first.
	At time.Time
	Or <-chan struct{}
	// Settle delays the step after a change, so that one step serves a burst of them.
	Settle time.Duration
}

// The usual values of Next.
var (
	OnChange = Next{}
	Now      = Next{now: true}
	Done     = Next{done: true}
)

// Within is after a change, or else after some time.
func Within(d time.Duration) Next { return Next{At: time.Now().Add(d)} }

// Loop takes a step, and again whenever that says, until it is Done or fails, or ctx ends.
// The topics are watched before the first step, so no change is missed.
func Loop(ctx context.Context, store *raftstore.Store, step func() (Next, error), topics ...raftstore.Topic) error {
	changed := store.Watch(topics...)
	defer changed.Close()
	for {
		next, err := step()
		if err != nil || next.done {
			return err
		}
		if err := next.await(ctx, changed.C); err != nil {
			return err
		}
	}
}

func (n Next) await(ctx context.Context, changed <-chan struct{}) error {
	if n.now {
		return context.Cause(ctx)
	}
	var due <-chan time.Time
	if !n.At.IsZero() {
		due = time.After(time.Until(n.At))
	}
	select {
	case <-changed:
		time.Sleep(n.Settle)
	case <-n.Or:
	case <-due:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	return nil
}

// Each takes a step now, and again after each change to one of the topics, until it fails or ctx ends.
func Each(ctx context.Context, store *raftstore.Store, step func() error, topics ...raftstore.Topic) error {
	return Loop(ctx, store, func() (Next, error) { return OnChange, step() }, topics...)
}

// A Condition is a question about what this node has applied.
type Condition func(*raftstore.Tx) (bool, error)

// Until returns once a condition holds.
func Until(ctx context.Context, store *raftstore.Store, holds Condition, topics ...raftstore.Topic) error {
	return UntilOr(ctx, store, time.Time{}, holds, topics...)
}

// UntilOr returns once a condition holds, or with no error at a deadline, unless that is zero.
func UntilOr(ctx context.Context, store *raftstore.Store, deadline time.Time, holds Condition,
	topics ...raftstore.Topic,
) error {
	return Loop(ctx, store, func() (Next, error) {
		var held bool
		err := store.Peek(func(tx *raftstore.Tx) (err error) {
			held, err = holds(tx)
			return err
		})
		if held || !deadline.IsZero() && !time.Now().Before(deadline) {
			return Done, err
		}
		return Next{At: deadline}, err
	}, topics...)
}
