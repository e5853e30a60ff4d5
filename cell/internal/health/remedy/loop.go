package remedy

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/cellward/cellward/cell/internal/agent/mind"
	"github.com/cellward/cellward/cell/internal/agent/shelf"
	"github.com/cellward/cellward/cell/internal/health/watch"
	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/work/intent"
	"github.com/cellward/cellward/raftstore"
)

// LoopRemedy opens a remedy for each red, and tends each that lives apart from the
// others, so that a slow one delays none. It runs on the leader.
func (k *Keeper) LoopRemedy(ctx context.Context) error {
	owners, err := intent.Topics(k.il.Store)
	if err != nil {
		return err
	}
	changed := k.il.Store.Watch(append(owners, watch.Changes, remedies.All())...)
	defer changed.Close()
	loops, ctx := errgroup.WithContext(ctx)
	loops.Go(func() error {
		for tended := uint64(0); ; {
			var owed bool
			err := k.il.Store.Peek(func(tx *raftstore.Tx) error {
				for r := range living.Scan(tx, raftstore.Range{After: raftstore.Num(tended)}) {
					tended = r.Seq
					loops.Go(func() error { return k.tend(ctx, r, owners) })
				}
				owed = len(unanswered(tx)) > 0
				return nil
			})
			if err == nil && owed {
				k.at("watch.red")
				err = k.il.Store.Update(ctx, k.openOne)
			} else if err == nil {
				err = changed.Wait(ctx)
			}
			if err != nil {
				return err
			}
		}
	})
	return loops.Wait()
}

func (k *Keeper) openOne(tx *raftstore.Tx) error {
	if owed := unanswered(tx); len(owed) > 0 {
		return k.open(tx, owed[0])
	}
	return nil
}

// tend takes a remedy's steps until it has an outcome.
func (k *Keeper) tend(ctx context.Context, r *Remedy, owners []raftstore.Topic) error {
	changed := k.il.Store.Watch(append([]raftstore.Topic{ask.Topic(r.Ask), watch.Changes, shelf.Changes, mind.Changes}, owners...)...)
	defer changed.Close()
	k.at("remedy.opened")
	for {
		var next step
		var q *question
		err := k.il.Store.Peek(func(tx *raftstore.Tx) error {
			j, err := k.load(tx, r.Seq)
			if err == nil {
				r, next = j.Remedy, j.next()
				q = j.question(next.choices)
			}
			return err
		})
		switch {
		case err != nil || r.Outcome != "":
			return err
		case next.write != nil || next.choices != nil:
			said, err := q.put(ctx, k.il.Store)
			if err != nil {
				return err
			}
			if err := k.advance(ctx, r, next.choices != nil, said); err != nil {
				return err
			}
			continue
		}
		select {
		case <-changed.C:
		case <-next.timer():
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// advance reads the watch again, and takes the step that is then due. It pulls a
// lever only if the planner has had its say on one.
func (k *Keeper) advance(ctx context.Context, r *Remedy, consulted bool, said *advice) error {
	var pulled bool
	err := k.il.Store.Update(ctx, func(tx *raftstore.Tx) error {
		if _, err := k.watches.Read(tx, r.Watch); err != nil {
			return err
		}
		j, err := k.load(tx, r.Seq)
		if err != nil {
			return err
		}
		picked, err := j.hear(said)
		if err != nil {
			return err
		}
		next := j.next()
		if pulled = consulted && next.choices != nil; pulled {
			return j.try(next.choices, picked)
		} else if next.write != nil {
			return next.write()
		}
		return nil
	})
	if err == nil && pulled {
		k.at("lever.pulled")
	}
	return err
}
