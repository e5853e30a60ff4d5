package raftstore

import (
	"context"
	"fmt"
	"runtime"
	"sync"
	"time"

	"github.com/hashicorp/raft"
)

// A term is one unbroken stretch of leadership. It runs updates, packs their
// writes into entries and proposes them. At the first sign of trouble it ends,
// and its writes in flight are forgotten; the next term starts from a barrier.
type term struct {
	number   uint64
	state    *state
	ctx      context.Context // ends with the term
	cancel   context.CancelFunc
	work     chan struct{} // signalled when there is an open pack
	proposed chan struct{} // closed once no more entries will be proposed

	// mu is held while an update runs. Callers wait for it in line, so that however
	// many they are, the term's own loops and the queues' workers wait for only one.
	line       sync.Mutex
	mu         sync.Mutex
	open       *pack // takes the next transaction's writes; nil when idle
	overlay    overlay
	scratch    map[string][]byte // the running transaction's writes
	lastWrites int               // how many the last pack had
	clock      time.Time
}

// A proposer commits entries and has the state apply them, in order. It is Raft, or a [Memory]'s stand-in.
type proposer interface {
	Apply(entry []byte, timeout time.Duration) raft.ApplyFuture
}

// beginTerm starts leading. Every entry of earlier terms must have been applied.
func beginTerm(ctx context.Context, number uint64, r proposer, st *state) *term {
	h := st.head()
	t := &term{
		number:   number,
		state:    st,
		work:     make(chan struct{}, 1),
		proposed: make(chan struct{}),
		scratch:  make(map[string][]byte),
		clock:    time.Unix(0, h.clock),
	}
	t.ctx, t.cancel = context.WithCancel(ctx)
	go t.loopPropose(r, h.accepted)
	return t
}

// end returns once the term has proposed its last entry, so that a barrier
// issued afterwards covers them all.
func (t *term) end() {
	t.cancel()
	<-t.proposed
}

// submit runs fn as an update and returns the pack whose commit settles it.
// There is a pack even when fn fails, because fn may have failed on account of
// a write in flight; there is none if fn did not run.
func (t *term) submit(ctx context.Context, fn func(*Tx) error) (*pack, error) {
	if err := t.lockWithRoom(ctx, t.lockInLine); err != nil {
		return nil, err
	}
	defer t.mu.Unlock()
	return t.run(fn)
}

// run is submit with t.mu held.
func (t *term) run(fn func(*Tx) error) (*pack, error) {
	db, err := t.state.acquire()
	if err != nil {
		return nil, ErrNotLeader
	}
	defer db.release()

	if now := time.Now().Round(0); now.After(t.clock) {
		t.clock = now
	}
	if len(t.scratch) > scratchWrites { // a map never shrinks, and is as slow to clear as it once was large
		t.scratch = make(map[string][]byte)
	}
	clear(t.scratch)
	tx := &Tx{base: db, overlay: &t.overlay, writes: t.scratch, now: t.clock}
	p := t.openPack()
	if err := tx.run(fn); err != nil {
		return p, err
	}
	for key, value := range tx.writes {
		t.overlay.put(key, value)
	}
	p.size += tx.size
	return p, nil
}

func (t *term) lockInLine() {
	t.line.Lock()
	defer t.line.Unlock()
	t.mu.Lock()
}

// lockWithRoom locks t.mu once the open pack can take more. This is the store's
// back pressure.
func (t *term) lockWithRoom(ctx context.Context, lock func()) error {
	for {
		if t.ctx.Err() != nil {
			return ErrNotLeader
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		lock()
		full := t.open
		if full == nil || full.size < entryBytes {
			return nil
		}
		t.mu.Unlock()
		select {
		case <-full.sealed:
		case <-t.ctx.Done():
		case <-ctx.Done():
		}
	}
}

// openPack returns a pack that has not been proposed yet. t.mu must be held.
func (t *term) openPack() *pack {
	if t.open == nil {
		t.open = newPack(t.lastWrites)
		t.overlay.packs = append(t.overlay.packs, t.open)
		notify(t.work)
	}
	return t.open
}

// confirm returns once an entry proposed after the call has been accepted. That
// proves that no other node had been elected by the time of the call.
func (t *term) confirm(ctx context.Context) error {
	t.lockInLine()
	p := t.openPack()
	t.mu.Unlock()
	return t.await(ctx, p)
}

func (t *term) await(ctx context.Context, p *pack) error {
	select {
	case <-p.committed:
		return nil
	case <-t.ctx.Done():
	case <-ctx.Done():
	}
	if t.ctx.Err() != nil {
		return ErrLeadershipLost
	}
	return ctx.Err()
}

type proposal struct {
	pack   *pack
	future raft.ApplyFuture
}

// loopPropose seals the open pack whenever there is room in flight.
func (t *term) loopPropose(r proposer, accepted uint64) {
	room := make(chan struct{}, entriesInFlight)
	proposals := make(chan proposal, entriesInFlight)
	defer close(t.proposed)
	defer close(proposals)
	go t.loopSettle(proposals, room)

	for ; ; accepted++ {
		select {
		case <-t.work:
		case <-t.ctx.Done():
			return
		}
		select {
		case room <- struct{}{}:
		case <-t.ctx.Done():
			return
		}
		t.gather()
		t.mu.Lock()
		p, clock := t.open, t.clock
		t.open, t.lastWrites = nil, len(p.writes)
		t.mu.Unlock()
		close(p.sealed)

		e := entry{term: t.number, after: accepted, clock: clock.UnixNano(), writes: p.sorted()}
		proposals <- proposal{p, r.Apply(e.encode(), 0)}
	}
}

// gather lets whatever is ready to run add to the open pack, for as long as that goes on growing. An entry costs
// every node two syncs however little it has, so a busy cell makes fewer. An idle one does not wait.
func (t *term) gather() {
	began := time.Now()
	for seen := -1; time.Since(began) < gatherFor; runtime.Gosched() {
		t.mu.Lock()
		size := t.open.size
		t.mu.Unlock()
		if size == seen {
			return
		}
		seen = size
	}
}

// loopSettle takes the state machine's verdicts in order.
func (t *term) loopSettle(proposals <-chan proposal, room <-chan struct{}) {
	defer t.cancel()
	for p := range proposals {
		if err := verdict(p.future); err != nil {
			t.state.log.Info("leadership ended", "term", t.number, "cause", err)
			return
		}
		close(p.pack.committed)
		t.mu.Lock()
		t.overlay.settle()
		t.mu.Unlock()
		<-room
	}
}

// verdict says whether an entry took effect. Raft reports no error for an entry
// that it committed and the state machine dropped.
func verdict(f raft.ApplyFuture) error {
	if err := f.Error(); err != nil {
		return err
	}
	if err, ok := f.Response().(error); ok {
		return fmt.Errorf("entry %d: %w", f.Index(), err)
	}
	return nil
}
