package raftstore

import (
	"net"
	"sync/atomic"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/hashicorp/raft"
)

// A Memory stands in for a directory, in tests. The store that it opens is the only node of its cell, and
// leads at once. It has the same transactions, state and watches as any other, but no disk, port or Raft.
// It sets no timer, so it can run in a bubble of testing/synctest.
type Memory struct {
	fs     vfs.FS
	id     identity
	terms  uint64
	frozen atomic.Pointer[chan struct{}] // nil unless frozen; closed at the thaw
}

// NewMemory returns an empty Memory.
func NewMemory() *Memory {
	return &Memory{fs: vfs.NewMem(), id: identity{Format: formatVersion, ID: newID(), Cluster: newID(), Epoch: 1}}
}

// Open returns a store with all that earlier ones committed here. Those must have been closed.
// Of cfg it uses Cell, Node, Key, Labels, Logger and At.
func (m *Memory) Open(cfg Config) (*Store, error) {
	cfg.Listener = noListener{}
	s := newStore(cfg.withDefaults())
	s.memory = m
	s.port = newPort(cfg.Listener, nil, nil, s.info)
	id := m.id
	id.Cell, id.Name = cfg.Cell, cfg.Node
	s.id.Store(&id)
	s.credentials.private = cfg.Key

	d := &disk{fs: m.fs, log: s.cfg.Logger, fail: s.failDisk, at: s.cfg.At, compactions: atOnce{}}
	opened, err := openState(d, &s.watches, true)
	if err != nil {
		return nil, err
	}
	s.state = opened.state
	s.state.logged = func(uint64) error { return nil }

	m.terms++
	t := beginTerm(s.ctx, m.terms, soleVoter{m, s.state, m.terms}, s.state)
	s.leadership.publish(id.ID, t)
	s.settled.Store(true)
	s.loops.Go(func() {
		<-t.ctx.Done()
		s.leadership.publish("", nil)
		t.end()
	})
	return s, nil
}

// Freeze makes every read and commit wait, until thaw is called. Whatever polls the store then stands
// still, so a fake clock can be set far forward at no cost.
func (m *Memory) Freeze() (thaw func()) {
	thawed := make(chan struct{})
	m.frozen.Store(&thawed)
	return func() {
		m.frozen.Store(nil)
		close(thawed)
	}
}

// awaitThaw returns at once for a store on disk, whose Memory is nil.
func (m *Memory) awaitThaw() {
	if m == nil {
		return
	}
	if thawed := m.frozen.Load(); thawed != nil {
		<-*thawed
	}
}

// A soleVoter is a proposer that needs nobody's vote, and so applies each entry at once.
type soleVoter struct {
	memory *Memory
	state  *state
	term   uint64
}

func (v soleVoter) Apply(entry []byte, _ time.Duration) raft.ApplyFuture {
	v.memory.awaitThaw()
	l := &raft.Log{Index: v.state.head().applied + 1, Term: v.term, Type: raft.LogCommand, Data: entry}
	return applied{l.Index, v.state.Apply(l)}
}

// applied is the future of an entry that has been applied already.
type applied struct {
	index   uint64
	verdict any
}

func (applied) Error() error    { return nil }
func (a applied) Index() uint64 { return a.index }
func (a applied) Response() any { return a.verdict }

// atOnce lets every compaction start at once. Pebble's own scheduler ticks ten times a second,
// which would make a month on a fake clock take minutes.
type atOnce struct{}

func (atOnce) TrySchedule() (bool, pebble.CompactionGrantHandle) { return true, atOnce{} }
func (atOnce) Register(int, pebble.DBForCompaction)              {}
func (atOnce) Unregister()                                       {}
func (atOnce) UpdateGetAllowedWithoutPermission()                {}
func (atOnce) Started()                                          {}
func (atOnce) MeasureCPU(pebble.CompactionGoroutineKind)         {}
func (atOnce) CumulativeStats(pebble.CompactionGrantHandleStats) {}
func (atOnce) Done()                                             {}

// noListener is the cluster port of a node that has no others to hear from.
type noListener struct{}

func (noListener) Accept() (net.Conn, error) { return nil, net.ErrClosed }
func (noListener) Close() error              { return nil }
func (noListener) Addr() net.Addr            { return textAddr("memory") }
