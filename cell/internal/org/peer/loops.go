package peer

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/wait"
	"github.com/cellward/cellward/raftstore"
	"github.com/cellward/cellward/seam"
)

// A peerLoops is the leader's work for one revision of one peer. Each peer has its
// own, so a dark one delays no other.
type peerLoops struct {
	revision uint64
	cancel   context.CancelFunc
	done     chan struct{}
}

func (t *peerLoops) stop() {
	t.cancel()
	<-t.done
}

// loopPeers keeps the loops of each peer. It runs on the leader.
func (r *Router) loopPeers(ctx context.Context) error {
	running := make(map[string]*peerLoops)
	defer func() {
		for _, t := range running {
			t.stop()
		}
	}()
	return wait.Each(ctx, r.Store, func() error {
		current := make(map[string]*Peer)
		if err := r.Store.Peek(func(tx *raftstore.Tx) error {
			for p := range peers.Scan(tx, raftstore.Range{}) {
				current[p.Name] = p
			}
			return nil
		}); err != nil {
			return err
		}
		for name, t := range running {
			if current[name].GetRevision() != t.revision {
				t.stop()
				delete(running, name)
			}
		}
		for name, p := range current {
			if running[name] == nil {
				running[name] = r.startLoops(ctx, p)
			}
		}
		return nil
	}, peers.All())
}

func (r *Router) startLoops(ctx context.Context, p *Peer) *peerLoops {
	ctx, cancel := context.WithCancel(ctx)
	t := &peerLoops{revision: p.Revision, cancel: cancel, done: make(chan struct{})}
	go func() {
		defer close(t.done)
		for {
			err := r.runLoops(ctx, p)
			if err == nil || pause(ctx, time.Second) != nil {
				return
			}
			r.Log.Error("work for a peer failed, and starts again", "peer", p.Name, "error", err)
		}
	}()
	return t
}

func (r *Router) runLoops(ctx context.Context, p *Peer) error {
	if p.Removed {
		return r.clear(ctx, p.Name)
	}
	loops, ctx := errgroup.WithContext(ctx)
	loops.Go(func() error { return r.loopSweep(ctx, p.Name) })
	if p.CutUntil != 0 {
		loops.Go(func() error { return r.healInTime(ctx, p) })
		return loops.Wait()
	}
	link := r.Host.Keep(ctx, p.Name)
	loops.Go(func() error { return r.loopState(ctx, p, link) })
	loops.Go(func() error { return r.loopWitness(ctx, p.Name, link) })
	for _, l := range lanes {
		loops.Go(func() error { return r.loopSend(ctx, p.Name, l, link) })
	}
	return loops.Wait()
}

// change edits a peer's row in a transaction of its own.
func (r *Router) change(ctx context.Context, name string, edit func(*raftstore.Tx, *Peer) error) error {
	return r.Store.Update(ctx, func(tx *raftstore.Tx) error {
		p, err := find(tx, name)
		if err != nil {
			return err
		}
		if err := edit(tx, p); err != nil {
			return err
		}
		peers.Put(tx, p)
		return nil
	})
}

// loopState keeps a peer's row in step with its link. A new leader leaves the
// row as it was until its own link has a verdict.
func (r *Router) loopState(ctx context.Context, of *Peer, link *seam.Link) error {
	for {
		status, changed := link.Status()
		if status.State != seam.Connecting {
			err := r.change(ctx, of.Name, func(tx *raftstore.Tx, p *Peer) error {
				if p.Revision != of.Revision {
					return nil
				}
				return r.setState(tx, p, stateOf(status.State, p), clip(status.Why))
			})
			if err != nil {
				return err
			}
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

func stateOf(link seam.State, p *Peer) string {
	switch {
	case link == seam.Up:
		return up
	case link == seam.Refused:
		return refused
	case p.Epoch == 0:
		return unseen
	}
	return down
}

// setState sets a peer's state, and records it if it is a change. The caller stores p.
func (r *Router) setState(tx *raftstore.Tx, p *Peer, state, why string) error {
	was := p.State
	p.State, p.Why = state, why
	if state == up {
		p.OfferedDid = ""
	}
	if state == was {
		return nil
	}
	return record.AppendOwn(tx, r.Cell(), "peer."+state, p.ref(), record.Subject{"why": why})
}

func (r *Router) healInTime(ctx context.Context, cut *Peer) error {
	if err := pause(ctx, time.Until(time.Unix(0, cut.CutUntil))); err != nil {
		return err
	}
	return r.change(ctx, cut.Name, func(tx *raftstore.Tx, p *Peer) error {
		if p.Revision != cut.Revision {
			return nil
		}
		p.heal(tx)
		return record.AppendOwn(tx, r.Cell(), "peer.healed", p.ref(), record.Subject{})
	})
}

// heal ends a cut. The peer stays down until its link says otherwise.
func (p *Peer) heal(tx *raftstore.Tx) {
	p.CutUntil, p.Why = 0, "the cut has ended; dialling it again"
	p.revise(tx)
}
