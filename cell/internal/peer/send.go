package peer

import (
	"context"
	"errors"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/cellward/cellward/raftstore"
	"github.com/cellward/cellward/seam"
)

// loopSend sends one lane of the outbox. Each batch is deleted once the peer
// has committed it, and the next is on its way meanwhile.
func (r *Router) loopSend(ctx context.Context, name string, l lane, link *seam.Link) error {
	posted := r.Store.Watch(outbox.All())
	defer posted.Close()
	deleting, ctx := errgroup.WithContext(ctx)
	deleting.SetLimit(1)

	var err error
	for sent := uint64(0); err == nil; {
		var b batch
		if err = awaitUp(ctx, link); err != nil {
			break
		}
		if err = r.Store.Peek(func(tx *raftstore.Tx) (err error) { b, err = nextBatch(tx, r.Self.Cell(), name, l, sent); return err }); err != nil {
			break
		}
		failure := send(ctx, link, b.messages)
		if busy := errors.Is(failure, seam.ErrBusy); l == askLane && busy != b.peer.Busy && (busy || failure == nil) {
			if err = r.change(ctx, name, func(_ *raftstore.Tx, p *Peer) error { p.Busy = busy; return nil }); err != nil {
				break
			}
		}
		switch {
		case failure != nil:
			r.Log.Debug("a batch was not acknowledged", "peer", name, "error", failure)
			err = pause(ctx, retryAfter)
		case len(b.letters) == 0:
			err = posted.Wait(ctx)
		default:
			sent = b.letters[len(b.letters)-1]
			deleting.Go(func() error {
				return r.Store.Update(ctx, func(tx *raftstore.Tx) error { return r.acknowledged(tx, l, b) })
			})
		}
	}
	return errors.Join(deleting.Wait(), err)
}

func send(ctx context.Context, link *seam.Link, messages [][]byte) error {
	if len(messages) == 0 {
		return nil
	}
	_, err := exchange(ctx, link, messages)
	return err
}

// exchange sends a batch. A peer that takes too long over it counts as busy.
func exchange(ctx context.Context, link *seam.Link, messages [][]byte) (answer []byte, err error) {
	bounded, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()
	if answer, err = link.Send(bounded, messages); errors.Is(err, context.DeadlineExceeded) {
		err = seam.ErrBusy
	}
	return answer, err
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
