package raftstore

import (
	"context"
	"sync/atomic"

	"github.com/hashicorp/raft"
)

// growth measures the log since the last snapshot.
type growth struct {
	entries, bytes atomic.Int64
	due            chan struct{}
}

// loopCompact takes a snapshot each time that the log has grown enough, and
// keeps as many entries behind it as have come since the one before.
func (s *Store) loopCompact(ctx context.Context) {
	for {
		select {
		case <-s.growth.due:
		case <-ctx.Done():
			return
		}
		r := s.raft.Load()
		if r == nil || !s.grownEnough() || s.snapshots.retention.keeps(s.growth.bytes.Load()) {
			continue
		}
		s.growth.bytes.Store(0)
		if err := compact(ctx, r, uint64(s.growth.entries.Swap(0))); err != nil && ctx.Err() == nil {
			s.quiet.warn("could not compact the log", "error", err)
		}
	}
}

// compact takes a snapshot, and deletes the log before it but for some entries.
func compact(ctx context.Context, r *raft.Raft, keep uint64) error {
	config := r.ReloadableConfig()
	config.TrailingLogs = keep
	if err := r.ReloadConfig(config); err != nil {
		return err
	}
	return await(ctx, r.Snapshot())
}

func (s *Store) noteGrowth(bytes int) {
	s.growth.entries.Add(1)
	s.growth.bytes.Add(int64(bytes))
	if s.grownEnough() {
		notify(s.growth.due)
	}
}

func (s *Store) grownEnough() bool {
	return s.growth.bytes.Load() >= s.cfg.SnapshotBytes || s.growth.entries.Load() >= snapshotEntries
}
