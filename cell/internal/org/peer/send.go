package peer

import (
	"context"
	"errors"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/cellward/cellward/cell/internal/kernel/wait"
	"github.com/cellward/cellward/raftstore"
	"github.com/cellward/cellward/seam"
)

// loopSend sends one lane of the outbox. Each batch is deleted once the peer
// has committed it, and the next is on its way meanwhile.
func (r *Router) loopSend(ctx context.Context, name string, l lane, link *seam.Link) error {
	deleting, ctx := errgroup.WithContext(ctx)
	deleting.SetLimit(1)

	size, sent := firstBatch, uint64(0)
	next := func() (wait.Next, error) {
		if err := awaitUp(ctx, link); err != nil {
			return wait.Done, err
		}
		var b batch
		err := r.Store.Peek(func(tx *raftstore.Tx) (err error) {
			b, err = r.nextBatch(tx, name, l, sent, size)
			return err
		})
		if err != nil {
			return wait.Done, err
		}
		began := time.Now()
		failure := send(ctx, link, b.messages)
		took := time.Since(began)
		if err := r.noteLane(ctx, b.peer, l, failure); err != nil {
			return wait.Done, err
		}
		switch {
		case failure != nil:
			r.Log.Debug("a batch was not acknowledged", "peer", name, "error", failure)
			size = size.afterFailure()
			return wait.Now, pause(ctx, retryAfter)
		case len(b.letters) == 0:
			return wait.OnChange, nil
		}
		size, sent = size.after(b.bytes, took), b.letters[len(b.letters)-1]
		deleting.Go(func() error {
			return r.Store.Update(ctx, func(tx *raftstore.Tx) error { return r.acknowledged(tx, l, b) })
		})
		return wait.Now, nil
	}
	err := wait.Loop(ctx, r.Store, next, outbox.All())
	return errors.Join(deleting.Wait(), err)
}

func send(ctx context.Context, link *seam.Link, messages [][]byte) error {
	if len(messages) == 0 {
		return nil
	}
	_, err := link.Send(ctx, messages)
	return err
}

// noteLane keeps why a lane is stuck though its link is up, or that it no longer is.
// It writes only if that is news. A link that is down says so for itself.
func (r *Router) noteLane(ctx context.Context, was *Peer, l lane, failure error) error {
	why := ""
	if errors.Is(failure, seam.ErrBusy) {
		why = failure.Error()
	}
	linkDown := failure != nil && why == ""
	known := why == was.Stuck[l.String()] && (l != askLane || was.Busy == (why != ""))
	if linkDown || known {
		return nil
	}
	return r.change(ctx, was.Name, func(_ *raftstore.Tx, p *Peer) error {
		p.setStuck(l, why)
		return nil
	})
}

func (p *Peer) setStuck(l lane, why string) {
	if l == askLane {
		p.Busy = why != ""
	}
	if why == "" {
		delete(p.Stuck, l.String())
		return
	}
	if p.Stuck == nil {
		p.Stuck = make(map[string]string)
	}
	p.Stuck[l.String()] = why
}

// trouble says why the link is not up, or else which of its lanes is stuck.
func (p *Peer) trouble() string {
	for _, l := range lanes {
		if why := p.Stuck[l.String()]; why != "" && p.State == up {
			return "our " + l.String() + " are stuck, since " + why
		}
	}
	return p.Why
}

func (r *Router) acknowledged(tx *raftstore.Tx, l lane, b batch) error {
	p, err := peers.Get(tx, raftstore.Text(b.peer.Name))
	if err != nil {
		return err
	}
	for _, n := range b.letters {
		outbox.Remove(tx, l.key(p.Name), n)
	}
	for _, seq := range b.asks {
		if err := r.taken(tx, p, b.peer.Era, seq); err != nil {
			return err
		}
	}
	return nil
}

func awaitUp(ctx context.Context, link *seam.Link) error {
	for {
		status, changed := link.Status()
		if status.State == seam.Up {
			return context.Cause(ctx)
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
