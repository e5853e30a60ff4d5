package raftstore

import (
	"errors"
	"io"

	"github.com/hashicorp/raft"
)

const sinkID = "sink"

// A flushPoint is a raft.FSMSnapshot of this node's own state.
type flushPoint struct{ applied uint64 }

func (p flushPoint) Persist(s raft.SnapshotSink) error {
	s.(*sink).applied = p.applied
	return nil
}

func (flushPoint) Release() {}

// A sink takes one snapshot. Raft writes the leader's bytes to it, or else has
// a flushPoint persist itself, which writes none.
type sink struct {
	snapshots *snapshots
	meta      *raft.SnapshotMeta
	applied   uint64 // set by a flushPoint

	// Set by the first Write, which starts loading a database beside the state.
	incoming *database
	pipe     *io.PipeWriter
	loaded   chan error
}

func (s *sink) ID() string { return sinkID }

func (s *sink) Write(p []byte) (int, error) {
	if s.incoming == nil {
		db, err := s.snapshots.state.disk.openDatabase(newStateName())
		if err != nil {
			return 0, err
		}
		r, w := io.Pipe()
		s.incoming, s.pipe, s.loaded = db, w, make(chan error, 1)
		go func() {
			err := loadDump(db, r, nil)
			r.CloseWithError(err)
			s.loaded <- err
		}()
	}
	return s.pipe.Write(p)
}

func (s *sink) Close() error {
	if s.incoming == nil {
		return s.snapshots.flush(s.meta, s.applied)
	}
	_ = s.pipe.Close()
	if err := <-s.loaded; err != nil {
		s.incoming.retire()
		return err
	}
	return s.snapshots.install(s.meta, s.incoming)
}

func (s *sink) Cancel() error {
	if s.incoming != nil {
		s.pipe.CloseWithError(errors.New("snapshot cancelled"))
		<-s.loaded
		s.incoming.retire()
	}
	return nil
}
