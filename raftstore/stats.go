package raftstore

// Stats is a node's figures, for monitoring.
type Stats struct {
	Term uint64
	// Raft indexes: the end of the log, and how far it is committed, applied and
	// covered by a snapshot.
	Logged, Committed, Applied, Snapshot uint64
	// StateBytes is the size of the state on disk.
	StateBytes uint64
}

// Stats returns the node's figures. They are zero until it is a member.
func (s *Store) Stats() Stats {
	r := s.raft.Load()
	if r == nil {
		return Stats{}
	}
	stats := Stats{Term: r.CurrentTerm(), Logged: r.LastIndex(), Committed: r.CommitIndex(), Applied: r.AppliedIndex()}
	if meta := s.snapshots.latest(); meta != nil {
		stats.Snapshot = meta.Index
	}
	if db, err := s.state.acquire(); err == nil {
		defer db.release()
		stats.StateBytes = db.Metrics().DiskSpaceUsage()
	}
	return stats
}
