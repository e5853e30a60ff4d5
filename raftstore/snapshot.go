package raftstore

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"sync"

	"github.com/hashicorp/raft"
)

const (
	snapshotFile = "snapshot.json"
	statePrefix  = "state-"
)

// A mark is the contents of snapshotFile. It names the directory that holds the
// state, and promises that the state there covers the log up to Meta.Index.
// Replacing this one file is what swaps in a state received from the leader.
type mark struct {
	State   string             `json:"state"`
	Applied uint64             `json:"applied"` // the least applied index that the state may have
	Meta    *raft.SnapshotMeta `json:"meta,omitempty"`
}

// snapshots is a raft.SnapshotStore that keeps no copies. Taking a snapshot is a
// flush and a new mark, so it costs no more as history grows. Sending one
// streams the live state, which may be ahead of the mark; the receiver skips the
// entries that it then already has.
type snapshots struct {
	state     *state
	retention logRetention

	mu   sync.Mutex
	mark mark
}

var _ raft.SnapshotStore = (*snapshots)(nil)

func newStateName() string { return statePrefix + strings.ToLower(rand.Text()[:8]) }

// openState opens the state that the mark names and deletes any other, which a
// crash during a swap left behind. Only a new node may lack a mark.
func openState(d *disk, watches *watchSet, isNew bool) (*snapshots, error) {
	var m mark
	switch err := readJSON(d.fs, d.path(snapshotFile), &m); {
	case errors.Is(err, fs.ErrNotExist) && isNew:
		m.State = newStateName()
		if err := writeJSON(d.fs, d.path(snapshotFile), m); err != nil {
			return nil, err
		}
	case err != nil:
		return nil, damaged(d.dir, err)
	}
	db, err := d.openDatabase(m.State)
	if err != nil {
		return nil, damaged(d.dir, err)
	}
	h, err := readHead(db)
	if err == nil && h.applied < m.Applied {
		err = fmt.Errorf("the state ends at entry %d, before its snapshot at %d", h.applied, m.Applied)
	}
	if err != nil {
		db.release()
		return nil, damaged(d.dir, err)
	}
	if err := removeStatesBut(d, m.State); err != nil {
		db.release()
		return nil, err
	}
	st := &state{disk: d, log: d.log, watches: watches, grown: func(int) {}, db: db, at: h}
	return &snapshots{state: st, mark: m}, nil
}

func removeStatesBut(d *disk, keep string) error {
	names, err := d.fs.List(d.dir)
	for _, name := range names {
		if strings.HasPrefix(name, statePrefix) && name != keep {
			err = errors.Join(err, d.fs.RemoveAll(d.path(name)))
		}
	}
	return err
}

func (ss *snapshots) latest() *raft.SnapshotMeta {
	ss.mu.Lock()
	defer ss.mu.Unlock()
	return ss.mark.Meta
}

// List implements raft.SnapshotStore.
func (ss *snapshots) List() ([]*raft.SnapshotMeta, error) {
	meta := ss.latest()
	if meta == nil {
		return nil, nil
	}
	listed := *meta
	listed.ID = "live"
	return []*raft.SnapshotMeta{&listed}, nil
}

// Create implements raft.SnapshotStore.
func (ss *snapshots) Create(
	version raft.SnapshotVersion, index, term uint64, c raft.Configuration, configIndex uint64, _ raft.Transport,
) (raft.SnapshotSink, error) {
	meta := &raft.SnapshotMeta{
		Version: version, Index: index, Term: term, Configuration: c, ConfigurationIndex: configIndex,
	}
	return &sink{snapshots: ss, meta: meta}, nil
}

// Open implements raft.SnapshotStore. It sizes and streams one pinned view.
func (ss *snapshots) Open(id string) (*raft.SnapshotMeta, io.ReadCloser, error) {
	latest := ss.latest()
	if latest == nil {
		return nil, nil, errors.New("there is no snapshot")
	}
	meta := *latest
	if id == sinkID {
		// Raft opens what it has just received, only to pass it to Restore.
		return &meta, io.NopCloser(strings.NewReader("")), nil
	}
	db, err := ss.state.acquire()
	if err != nil {
		return nil, nil, err
	}
	ss.retention.begin()
	pinned := db.NewSnapshot()
	unpin := func() { _ = pinned.Close(); db.release() }
	if meta.Size, err = dumpSize(pinned); err != nil {
		unpin()
		ss.retention.end()
		return nil, nil, fmt.Errorf("size snapshot: %w", err)
	}
	ss.retention.allow(meta.Size)
	r, w := io.Pipe()
	go func() {
		defer unpin()
		w.CloseWithError(writeDump(w, pinned, nil))
	}()
	return &meta, outgoing{r, sync.OnceFunc(ss.retention.end)}, nil
}

// An outgoing is a snapshot on its way. Raft closes it once the follower has answered.
type outgoing struct {
	*io.PipeReader
	closed func()
}

func (o outgoing) Close() error {
	o.closed()
	return o.PipeReader.Close()
}

// flush makes the present state the snapshot that meta describes.
func (ss *snapshots) flush(meta *raft.SnapshotMeta, applied uint64) error {
	db, err := ss.state.acquire()
	if err != nil {
		return err
	}
	defer db.release()
	if err := db.Flush(); err != nil {
		return err
	}
	ss.state.disk.at("snapshot-flushed")

	ss.mu.Lock()
	defer ss.mu.Unlock()
	if ss.mark.Meta != nil && ss.mark.Meta.Index >= meta.Index {
		return nil // a later snapshot came from the leader meanwhile
	}
	return ss.setMark(mark{State: ss.mark.State, Applied: max(applied, ss.mark.Applied), Meta: meta})
}

// install makes a received database the state, unless ours is as far along. It
// takes over db.
func (ss *snapshots) install(meta *raft.SnapshotMeta, db *database) error {
	st := ss.state
	received, err := readHead(db)
	if err != nil {
		db.retire()
		return err
	}
	st.applying.Lock()
	defer st.applying.Unlock()
	if own := st.head(); own.applied >= received.applied {
		db.retire()
		return ss.flush(meta, own.applied)
	}

	st.disk.at("snapshot-received")
	ss.mu.Lock()
	defer ss.mu.Unlock()
	if err := ss.setMark(mark{State: db.name, Applied: received.applied, Meta: meta}); err != nil {
		db.release() // the mark on disk may name either state; the next start sees which
		return err
	}
	st.disk.at("snapshot-marked")
	st.replace(db, received, nil).retire()
	st.watches.notifyAll()
	st.log.Info("installed a snapshot from the leader", "index", received.applied)
	return nil
}

// setMark writes m to disk. ss.mu must be held.
func (ss *snapshots) setMark(m mark) error {
	d := ss.state.disk
	if err := writeJSON(d.fs, d.path(snapshotFile), m); err != nil {
		d.fail(err)
		return err
	}
	ss.mark = m
	return nil
}
