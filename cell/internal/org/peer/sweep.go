package peer

import (
	"context"
	"errors"

	"github.com/cellward/cellward/cell/internal/kernel/wait"
	"github.com/cellward/cellward/raftstore"
)

// due returns the next thing that an ask needs, given how its peer stands, or
// nil. An ask that the peer has yet to take is resumed by its acknowledgement.
func (r *Router) due(p *Peer, away *Away) func(*raftstore.Tx) error {
	switch why, taken := p.parking(), away.Letter == 0; {
	case p.Removed:
		return func(tx *raftstore.Tx) error { return r.abandon(tx, away) }
	case taken && away.Era != p.Era:
		return func(tx *raftstore.Tx) error { return postQuery(tx, p, away) }
	case why != "" && !away.Parked, why == "" && away.Parked && taken:
		return func(tx *raftstore.Tx) error { return r.park(tx, away, why) }
	}
	return nil
}

// loopSweep goes over a peer's unanswered asks each time that its row changes.
func (r *Router) loopSweep(ctx context.Context, name string) error {
	return wait.Each(ctx, r.Store, func() error { return r.sweep(ctx, name) }, peers.Row(raftstore.Text(name)))
}

// sweep gives each of a peer's unanswered asks what is due to it. It looks for
// them outside any update, so a sweep that finds nothing holds nobody up.
func (r *Router) sweep(ctx context.Context, name string) error {
	for after := raftstore.Key(""); ; {
		var found []raftstore.Key
		err := r.Store.Peek(func(tx *raftstore.Tx) error {
			p, err := peers.Get(tx, raftstore.Text(name))
			if err != nil {
				return err
			}
			for away := range aways.Scan(tx, raftstore.Range{Prefix: raftstore.Text(name), After: after}) {
				if r.due(p, away) != nil {
					found = append(found, awayKey(name, away.Ask))
					if len(found) == sweepBatch {
						break
					}
				}
			}
			return nil
		})
		if err != nil || len(found) == 0 {
			return err
		}
		err = r.Store.Update(ctx, func(tx *raftstore.Tx) (err error) {
			after, err = r.sweepAsks(tx, name, found)
			return err
		})
		if err != nil {
			return err
		}
	}
}

// sweepAsks deals with as many of some asks as its transaction has room for, and returns the last of them.
func (r *Router) sweepAsks(tx *raftstore.Tx, name string, keys []raftstore.Key) (last raftstore.Key, err error) {
	p, err := peers.Get(tx, raftstore.Text(name))
	if err != nil {
		return "", err
	}
	for _, last = range keys {
		if err := r.sweepAsk(tx, p, last); err != nil || tx.Full() {
			return last, err
		}
	}
	return last, nil
}

func (r *Router) sweepAsk(tx *raftstore.Tx, p *Peer, key raftstore.Key) error {
	for {
		away, err := aways.Get(tx, key)
		if errors.Is(err, raftstore.ErrNotFound) {
			return nil
		} else if err != nil {
			return err
		}
		next := r.due(p, away)
		if next == nil {
			return nil
		}
		if err := next(tx); err != nil {
			return err
		}
	}
}

// clear fails a removed peer's asks, drops its letters and then forgets it.
func (r *Router) clear(ctx context.Context, name string) error {
	if err := r.sweep(ctx, name); err != nil {
		return err
	}
	for gone := false; !gone; {
		err := r.Store.Update(ctx, func(tx *raftstore.Tx) error {
			dropped := 0
			for _, l := range lanes {
				for n := range outbox.Scan(tx, l.key(name), 0) {
					dropped++
					if dropped > sweepBatch {
						return nil
					}
					outbox.Remove(tx, l.key(name), n)
				}
			}
			peers.Delete(tx, raftstore.Text(name))
			gone = true
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}
