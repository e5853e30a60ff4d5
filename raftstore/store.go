package raftstore

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"errors"
	"log/slog"
	"net"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/hashicorp/raft"
	"golang.org/x/sync/semaphore"
)

// Config describes one node.
type Config struct {
	// Dir holds the node's data. It must be empty, but for OwnFiles, or have
	// been made by this package. It is locked while the store is open.
	Dir      string
	OwnFiles []string

	Cell, Node string
	// Key is the same on every node of the cell, and is what makes it one of them. See [Store.SetKeys].
	Key ed25519.PrivateKey

	// Listener is the cluster port, which the store takes over. Advertise is the
	// address at which others reach it; by default, its own.
	Listener  net.Listener
	Advertise string
	// Join lists cluster addresses of the cell. It may include this node's own.
	Join []string
	// Labels are published to every member: see [Store.Members].
	Labels map[string]string

	// ElectionTimeout is 400 ms by default, and SnapshotBytes, the log that is
	// written between snapshots, 32 MiB.
	ElectionTimeout time.Duration
	SnapshotBytes   int64

	Logger *slog.Logger

	// At, if set, is called at labelled points, so that a test can delay or fail
	// one exact step: "log-append", "log-sync", "apply-due", "apply", "disk-probe", "snapshot-flushed",
	// "snapshot-received", "snapshot-marked", "log-copied", and those that begin with "migrate-".
	At func(point string)

	fs       vfs.FS // holds the state; the identity and the log are always on disk
	openFile func(string, int, os.FileMode) (*os.File, error)
	dial     dialFunc
	// snapshotScale is how many bytes of a snapshot earn a follower one rpcTimeout to install it.
	snapshotScale int
}

func (cfg Config) withDefaults() Config {
	cfg.Advertise = cmp.Or(cfg.Advertise, cfg.Listener.Addr().String())
	cfg.ElectionTimeout = cmp.Or(cfg.ElectionTimeout, electionTimeout)
	cfg.SnapshotBytes = cmp.Or(cfg.SnapshotBytes, snapshotBytes)
	cfg.Logger = cmp.Or(cfg.Logger, slog.New(slog.DiscardHandler))
	cfg.fs = cmp.Or(cfg.fs, vfs.Default)
	cfg.snapshotScale = cmp.Or(cfg.snapshotScale, raft.DefaultTimeoutScale)
	if cfg.At == nil {
		cfg.At = func(string) {}
	}
	if cfg.dial == nil {
		cfg.dial = dialTCP
	}
	return cfg
}

// A Store is one node's replica.
type Store struct {
	cfg   Config
	quiet *quietLog
	run   string // random for each Open

	ctx   context.Context // ends on Close or on failure, with the cause
	stop  context.CancelCauseFunc
	loops sync.WaitGroup
	close func() error

	diskFailure sync.Once
	diskFailed  chan struct{}

	lock      *os.File
	log       *raftLog
	state     *state
	snapshots *snapshots
	port      *port
	raft      atomic.Pointer[raft.Raft] // nil until the node is a member
	memory    *Memory                   // if set, the store has no lock, log, snapshots or Raft

	credentials credentials

	id       atomic.Pointer[identity]
	joining  sync.Mutex // held while id changes
	founding atomic.Bool
	joined   chan struct{}       // closed once id is a member's
	settled  atomic.Bool         // a leader has seen this node caught up and voting
	changing *semaphore.Weighted // held by the leader while it changes the membership

	leadership leadership
	watches    watchSet
	growth     growth
	moves      moves
	stall      stallState
}

// Open opens a node. A new one waits until it has joined a cell through
// cfg.Join, or is told to found one. The listener is closed if Open fails.
func Open(cfg Config) (_ *Store, err error) {
	cfg = cfg.withDefaults()
	s := newStore(cfg)
	s.port = newPort(cfg.Listener, s.credentials.config(cfg.Node), cfg.dial, s.info)
	err = s.unlessStuck(s.openDir)
	if errors.Is(err, errStuck) {
		return nil, s.Err()
	}
	if err != nil {
		s.stop(err)
		_ = s.close()
		return nil, err
	}

	s.port.handle(channelJoin, answering(s.answerJoin))
	s.port.handle(channelFound, answering(s.answerFound))
	s.loops.Go(s.port.loopAccept)
	loops := []func(context.Context){s.loopRaft, s.loopAnnounce, s.loopCompact, s.loopScrub, s.loopStall, s.loopProbe}
	for _, loop := range loops {
		s.loops.Go(func() { loop(s.ctx) })
	}
	return s, nil
}

// newStore returns a store that has no port and no state yet.
func newStore(cfg Config) *Store {
	s := &Store{
		cfg: cfg, quiet: newQuietLog(cfg.Logger), run: newID(),
		joined: make(chan struct{}), diskFailed: make(chan struct{}),
	}
	s.ctx, s.stop = context.WithCancelCause(context.Background())
	s.close = sync.OnceValue(s.shutDown)
	s.watches.byTopic = make(map[Topic][]*Watch)
	s.growth.due = make(chan struct{}, 1)
	s.stall.changed = make(chan struct{}, 1)
	s.changing = semaphore.NewWeighted(1)
	s.leadership.publish("", nil)
	return s
}

// openDir makes every check that can refuse the directory before it writes there.
func (s *Store) openDir() (err error) {
	if s.lock, err = lockDir(s.cfg.Dir); err != nil {
		return err
	}
	id, err := claimDir(s.cfg)
	if err != nil {
		return err
	}
	s.id.Store(&id)
	if err := s.credentials.set(s.cfg.Key, id.Keys.Accepted); err != nil {
		return err
	}
	if err := s.refuseCopy(id); err != nil {
		return err
	}

	d := &disk{fs: s.cfg.fs, dir: s.cfg.Dir, log: s.cfg.Logger, fail: s.failDisk, at: s.cfg.At, openFile: s.cfg.openFile}
	if err := migrate(d); err != nil {
		return err
	}
	if s.log, err = openLog(d, !id.member() || id.Rebuilt); err != nil {
		return err
	}
	s.log.failure = s.Err
	if err := removeFormat1Log(d); err != nil {
		return err
	}
	if s.snapshots, err = openState(d, &s.watches, !id.member()); err != nil {
		return err
	}
	s.state, s.log.snapshot = s.snapshots.state, s.snapshots.latest
	s.state.grown, s.state.logged, s.log.leads = s.noteGrowth, s.log.await, s.leads

	if id.Rebuilt {
		if err := s.refound(); err != nil {
			return err
		}
	}
	if id.member() {
		return s.becomeMember(id.Cluster, id.Epoch)
	}
	return nil
}

func (s *Store) identity() identity { return *s.id.Load() }

func (s *Store) info() nodeInfo {
	id := s.identity()
	var voters []string
	for _, m := range s.voters() {
		voters = append(voters, m.ID)
	}
	return nodeInfo{
		Cell: s.cfg.Cell, Cluster: id.Cluster, Epoch: id.Epoch, ID: id.ID,
		Name: s.cfg.Node, Addr: s.cfg.Advertise, Run: s.run, Founding: s.founding.Load(),
		Slow: s.slow(), Withdrawn: s.stall.withdrawn.Load(), Scrubbed: id.Scrubbed, Voters: voters,
	}
}

// ID returns this node's ID, which is random for each directory.
func (s *Store) ID() string { return s.identity().ID }

// Epoch returns the cell's epoch, which rises when the cell is restored or
// recovered. It is zero until the node is a member.
func (s *Store) Epoch() uint64 { return s.identity().Epoch }

// Ready reports whether this node is a voter that knows a leader and has caught up,
// on a disk that answers.
func (s *Store) Ready() bool {
	leader, _ := s.Leader()
	return leader.ID != "" && s.settled.Load() && s.Stalled() == nil
}

// Done is closed when the store has failed or is being closed.
func (s *Store) Done() <-chan struct{} { return s.ctx.Done() }

// Err returns why the store failed, or nil if it has not. A store that has
// failed takes no further part in its cell, and must be closed.
func (s *Store) Err() error {
	if err := context.Cause(s.ctx); !errors.Is(err, errClosed) {
		return err
	}
	return nil
}

// fail stops the node. By the time it returns, no other node can hear this one.
func (s *Store) fail(err error) {
	s.stop(err)
	s.port.close()
}

func (s *Store) failDisk(err error) {
	s.fail(diskError{err})
	s.diskFailure.Do(func() { close(s.diskFailed) })
}

type diskError struct{ error }

func (e diskError) Unwrap() error { return e.error }

func (e diskError) Error() string {
	if errors.As(e.error, &damage{}) {
		return e.error.Error()
	}
	return e.error.Error() + "; the node stopped rather than acknowledge what it could not keep: " +
		"mend the disk or free some space, then start it again"
}

// Close stops the node and releases its directory.
func (s *Store) Close() error { return s.close() }

func (s *Store) shutDown() error {
	if s.Stalled() != nil {
		s.failDisk(errStuck)
	}
	s.fail(errClosed)
	return s.unlessStuck(s.closeDir)
}

var errStuck = errors.New("the disk does not respond")

// unlessStuck runs work, and abandons it soon after the disk has failed. Pebble
// retries a failed flush for ever, and what waits for it never returns.
func (s *Store) unlessStuck(work func() error) error {
	done := make(chan error, 1)
	go func() { done <- work() }()
	select {
	case err := <-done:
		return err
	case <-s.diskFailed:
	}
	select {
	case err := <-done:
		return err
	case <-time.After(stuckAfter):
		return errStuck
	}
}

func (s *Store) closeDir() (err error) {
	s.loops.Wait()
	if s.state != nil {
		err = s.state.close(s.Err() == nil)
	}
	if s.log != nil {
		err = errors.Join(err, s.log.close())
	}
	if s.lock != nil {
		err = errors.Join(err, s.lock.Close())
	}
	return err
}
