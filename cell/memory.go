package cell

import (
	"cmp"
	"context"
	"log/slog"
	"net"
	"sync/atomic"

	"github.com/cellward/cellward/cell/internal/client/web"
	"github.com/cellward/cellward/did"
	"github.com/cellward/cellward/raftstore"
	"github.com/cellward/cellward/seam"
)

// A Memory stands in for the directory of a cell of one node, in tests. That node has the whole kernel,
// but no file and no socket, so it can run in a bubble of testing/synctest. It reaches no peer.
type Memory struct {
	secrets *secretInMemory
	store   *raftstore.Memory
	seat    atomic.Pointer[string]
}

// NewMemory returns the Memory of a cell that has yet to be founded.
func NewMemory() *Memory {
	m := &Memory{secrets: &secretInMemory{}, store: raftstore.NewMemory()}
	m.secrets.Store(new(did.NewSecret()))
	return m
}

type secretInMemory struct{ atomic.Pointer[did.Secret] }

func (s *secretInMemory) Read() (did.Secret, error) { return *s.Load(), nil }

func (s *secretInMemory) Replace(next did.Secret) error {
	s.Store(&next)
	return nil
}

// Open starts the node: the first time it founds the cell, and after a Close it carries on.
// The files, addresses and DiskSpace of cfg are not used.
func (m *Memory) Open(cfg Config) (*Node, error) {
	n, cfg, err := m.bind(cfg)
	if err != nil {
		return nil, err
	}
	if err := n.start(cfg, n.modules); err != nil {
		return nil, err
	}
	return n, nil
}

// bind returns a node that has yet to start, and the Config to start it with.
func (m *Memory) bind(cfg Config) (*Node, Config, error) {
	if err := cfg.Check(); err != nil {
		return nil, cfg, err
	}
	cfg.memory = m
	cfg.Logger = cmp.Or(cfg.Logger, slog.New(slog.DiscardHandler))
	store, err := m.store.Open(raftstore.Config{
		Cell: cfg.Cell, Node: cfg.Node, Key: m.Secret().ClusterKey(),
		Labels: cfg.labels(), Logger: cfg.Logger, At: cfg.At,
	})
	if err != nil {
		return nil, cfg, err
	}
	// There is always room. The read makes the loop that measures it stand still during a freeze.
	cfg.DiskSpace = func(string) (used, free uint64, err error) {
		return 0, 1 << 40, store.Peek(func(*raftstore.Tx) error { return nil })
	}
	return &Node{log: cfg.Logger, secret: m.Secret(), store: store, host: seam.Unbound()}, cfg, nil
}

// Secret returns the cell's secret.
func (m *Memory) Secret() did.Secret { return *m.secrets.Load() }

// Seat returns the owner's first seat, or "" until the node has been ready.
func (m *Memory) Seat() string {
	if seat := m.seat.Load(); seat != nil {
		return *seat
	}
	return ""
}

// Freeze holds the node still until thaw is called, so that a fake clock can be set far forward at no cost.
func (m *Memory) Freeze() (thaw func()) { return m.store.Freeze() }

// DialThrough has every cell in the process make its HTTP connections with dial, until restore is called.
// No cell may be running at either time.
func DialThrough(dial func(ctx context.Context, network, address string) (net.Conn, error)) (restore func()) {
	before := web.Dial
	web.Dial = dial
	return func() {
		web.Pooled.CloseIdleConnections()
		web.Dial = before
	}
}
