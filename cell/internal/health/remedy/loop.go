package remedy

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/cellward/cellward/cell/internal/agent/mind"
	"github.com/cellward/cellward/cell/internal/agent/shelf"
	"github.com/cellward/cellward/cell/internal/health/watch"
	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/wait"
	"github.com/cellward/cellward/cell/internal/work/intent"
	"github.com/cellward/cellward/raftstore"
)

// loopRemedy opens a remedy for each red, and pursues each that lives apart from the
// others, so that a slow one delays none. It runs on the leader.
func (m *manager) loopRemedy(ctx context.Context) error {
	owners, err := intent.Topics(m.Store)
	if err != nil {
		return err
	}
	loops, ctx := errgroup.WithContext(ctx)
	var taken uint64
	look := func() (wait.Next, error) {
		var owed bool
		err := m.Store.Peek(func(tx *raftstore.Tx) error {
			for r := range living.Scan(tx, raftstore.Range{After: raftstore.Num(taken)}) {
				taken = r.Seq
				loops.Go(func() error { return m.pursue(ctx, r, owners) })
			}
			owed = len(unanswered(tx)) > 0
			return nil
		})
		if err != nil || !owed {
			return wait.OnChange, err
		}
		m.At("watch.red")
		return wait.Now, m.Store.Update(ctx, m.openOne)
	}
	topics := append([]raftstore.Topic{watch.Changes, remedies.All()}, owners...)
	loops.Go(func() error { return wait.Loop(ctx, m.Store, look, topics...) })
	return loops.Wait()
}

func (m *manager) openOne(tx *raftstore.Tx) error {
	if owed := unanswered(tx); len(owed) > 0 {
		return m.open(tx, owed[0])
	}
	return nil
}

// pursue takes a remedy's steps until it has an outcome.
func (m *manager) pursue(ctx context.Context, r *Remedy, owners []raftstore.Topic) error {
	m.At("remedy.opened")
	topics := append([]raftstore.Topic{ask.Topic(r.Ask), watch.Changes, shelf.Changes, mind.Changes}, owners...)
	return wait.Loop(ctx, m.Store, func() (wait.Next, error) {
		var next step
		var q *question
		err := m.Store.Peek(func(tx *raftstore.Tx) error {
			j, err := m.load(tx, r.Seq)
			if err == nil {
				r, next = j.Remedy, j.next()
				q = j.question(next.choices)
			}
			return err
		})
		switch {
		case err != nil || r.Outcome != "":
			return wait.Done, err
		case next.write == nil && next.choices == nil:
			return next.idle(), nil
		}
		said, err := q.put(ctx, m.Store)
		if err != nil {
			return wait.Done, err
		}
		return wait.Now, m.advance(ctx, r, next.choices != nil, said)
	}, topics...)
}

// advance reads the watch again, and takes the step that is then due. It pulls a
// lever only if the planner has had its say on one.
func (m *manager) advance(ctx context.Context, r *Remedy, consulted bool, said *advice) error {
	var pulled bool
	err := m.Store.Update(ctx, func(tx *raftstore.Tx) error {
		if _, err := m.watches.Read(tx, r.Watch); err != nil {
			return err
		}
		j, err := m.load(tx, r.Seq)
		if err != nil {
			return err
		}
		picked, err := j.hear(said)
		if err != nil {
			return err
		}
		next := j.next()
		pulled = consulted && next.choices != nil
		if pulled {
			return j.try(next.choices, picked)
		} else if next.write != nil {
			return next.write()
		}
		return nil
	})
	if err == nil && pulled {
		m.At("lever.pulled")
	}
	return err
}
