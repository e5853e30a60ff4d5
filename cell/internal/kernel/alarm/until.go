package alarm

import (
	"context"
	"time"

	"github.com/cellward/cellward/raftstore"
)

// Until returns once a condition holds, or with no error at a deadline. It looks
// now, and again after each change to one of the topics.
func Until(ctx context.Context, store *raftstore.Store, deadline time.Time, topics []raftstore.Topic, holds func(*raftstore.Tx) (bool, error)) error {
	changed := store.Watch(topics...)
	defer changed.Close()
	for over := time.After(time.Until(deadline)); ; {
		var done bool
		if err := store.Peek(func(tx *raftstore.Tx) (err error) { done, err = holds(tx); return err }); err != nil || done {
			return err
		}
		select {
		case <-changed.C:
		case <-over:
			return nil
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}
