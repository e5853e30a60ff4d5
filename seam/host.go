package seam

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cellward/cellward/did"
	"github.com/cellward/cellward/seam/internal/p2p"
)

// Config is what a Host needs before there is a cell to serve.
type Config struct {
	Listen  string       // HOST:PORT, for QUIC and TCP; port 0 picks a free one
	NodeKey *did.Key     // the node's libp2p identity, never shared
	Logger  *slog.Logger // optional
}

// A Host is one node's end of the seam.
type Host struct {
	endpoint *p2p.Endpoint
	timing   timing
	cell     atomic.Pointer[Cell] // nil until Serve
	refusals *refusalFilter

	ctx     context.Context // ends at Close
	cancel  context.CancelFunc
	running sync.WaitGroup
	close   func() error

	mu    sync.Mutex // also orders spawn before Close's wait
	links map[*Link]struct{}
}

var adviseOnBuffer sync.Once

// Listen binds the seam's port. Until Serve, the Host answers busy.
func Listen(cfg Config) (*Host, error) {
	return listen(cfg, defaultTiming)
}

func listen(cfg Config, t timing) (*Host, error) {
	if cfg.NodeKey == nil {
		return nil, errors.New("open seam: no node key")
	}
	h := &Host{timing: t, refusals: newRefusalFilter(), links: map[*Link]struct{}{}}
	h.ctx, h.cancel = context.WithCancel(context.Background())
	h.close = sync.OnceValue(h.shutDown)
	var err error
	h.endpoint, err = p2p.Listen(p2p.Config{
		Listen: cfg.Listen, Seed: cfg.NodeKey.Seed(), Protocol: protocol, Serve: h.takeStream, Idle: t.idle, Named: h.wake,
	})
	if err != nil {
		h.cancel()
		return nil, fmt.Errorf("open seam: %w", err)
	}
	if cfg.Logger != nil {
		h.advise(cfg.Logger)
	}
	return h, nil
}

// advise logs what the operator could do better.
func (h *Host) advise(log *slog.Logger) {
	if err := h.endpoint.NoTCP(); err != nil {
		log.Warn("the seam does not have its TCP port, so peers that cannot send it UDP cannot dial it", "error", err)
	}
	if p2p.BufferIsCapped() {
		adviseOnBuffer.Do(func() {
			log.Info("the system caps UDP buffers, which can slow a fast seam",
				"fix", fmt.Sprintf("sysctl -w net.core.rmem_max=%d net.core.wmem_max=%[1]d", p2p.WantedBuffer))
		})
	}
}

// Addr returns the HOST:PORT that the Host is bound to.
func (h *Host) Addr() string { return h.endpoint.Addr() }

// Serve starts answering for a cell. It does not block. Call it once.
func (h *Host) Serve(cell Cell) { h.cell.Store(&cell) }

// Close ends every link and connection and frees the port. When it returns, the
// Host's goroutines have made their last call to the Cell.
func (h *Host) Close() error { return h.close() }

func (h *Host) shutDown() error {
	h.mu.Lock()
	h.cancel()
	h.mu.Unlock()
	err := h.endpoint.Close()
	h.running.Wait()
	return err
}

// Keep keeps a link to a peer until ctx ends or the Host closes.
func (h *Host) Keep(ctx context.Context, peer string) *Link {
	l := newLink(h, peer)
	kept := h.spawn(func() {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(h.ctx, cancel)()
		defer h.register(l)()
		newConnector(l).run(ctx)
	})
	if !kept {
		l.stop()
	}
	return l
}

func (h *Host) register(l *Link) (unregister func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.links[l] = struct{}{}
	return func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		delete(h.links, l)
	}
}

// heardFrom cuts short the wait of our own link to a peer that has just dialled us.
func (h *Host) heardFrom(peer string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for l := range h.links {
		if status, _ := l.Status(); l.peer == peer && status.State != Up {
			l.wakeConnector()
		}
	}
}

// wake has our own link to a peer look at a connection that it did not dial.
func (h *Host) wake(peer string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for l := range h.links {
		if l.peer == peer {
			l.wakeConnector()
		}
	}
}

// spawn runs f in a goroutine that Close waits for, unless Close has begun.
func (h *Host) spawn(f func()) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.ctx.Err() != nil {
		return false
	}
	h.running.Go(f)
	return true
}

// ready returns the cell and who it is, if it can speak.
func (h *Host) ready() (Cell, Self, bool) {
	cell := h.cell.Load()
	if cell == nil {
		return nil, Self{}, false
	}
	self, ok := (*cell).Self()
	return *cell, self, ok && self.Key != nil
}

// report tells the cell of a refusal, without making the refused side wait.
func (h *Host) report(r Refusal) {
	if cell := h.cell.Load(); cell != nil && h.refusals.allow(r, time.Now()) {
		h.spawn(func() { (*cell).Refused(r) })
	}
}
