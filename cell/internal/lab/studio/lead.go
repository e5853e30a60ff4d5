package studio

import (
	"context"
	"errors"
	"time"

	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/cell/internal/kernel/wait"
	"github.com/cellward/cellward/raftstore"
)

// loopExperiments gives each running experiment a goroutine. All their state is in
// the store, so a new leader goes on from the last trial and repeats none. It runs on the leader.
func (s *Service) loopExperiments(ctx context.Context) error {
	loops, ctx := errgroup.WithContext(ctx)
	// An experiment has the place of its ask, which may have been held for long, so they begin in any order.
	var taken map[uint64]bool
	take := func(tx *raftstore.Tx) error { //nolint:unparam // Peek takes it
		now := make(map[uint64]bool)
		for e := range underWay.Scan(tx, raftstore.Range{}) {
			now[e.Ask] = true
			if !taken[e.Ask] {
				loops.Go(func() error { return s.lead(ctx, e.Ask) })
			}
		}
		taken = now
		return nil
	}
	loops.Go(func() error {
		return wait.Each(ctx, s.Store, func() error { return s.Store.Peek(take) }, experiments.All())
	})
	return loops.Wait()
}

// lead takes one experiment to its end.
func (s *Service) lead(ctx context.Context, seq uint64) error {
	since, worlds := time.Now(), make(map[uint32]loaded)
	for {
		var x *progress
		update := func(step func(*raftstore.Tx) error) error {
			return s.Store.Update(ctx, func(tx *raftstore.Tx) (err error) {
				if x, err = loadProgress(tx, seq, since); err != nil || x.Status != running {
					return err
				}
				return step(tx)
			})
		}
		switch err := update(func(tx *raftstore.Tx) error { return s.advance(tx, x, worlds) }); {
		case err == nil:
		case ctx.Err() != nil, errors.Is(err, raftstore.ErrLeadershipLost), errors.Is(err, raftstore.ErrNotLeader):
			return err
		case status.Code(err) == codes.ResourceExhausted:
			if err := s.await(ctx, time.Now().Add(fullPause), seq); err != nil {
				return err
			}
			continue
		default:
			s.Log.Error("an experiment failed", "place", seq, "error", err)
			return update(func(tx *raftstore.Tx) error { return s.giveUp(tx, x) })
		}

		var err error
		switch {
		case x.Status != running:
			return nil
		case len(x.wanted) > 0:
			worlds, err = s.load(ctx, x)
		default:
			err = s.await(ctx, x.until, append(x.awaited, seq)...)
		}
		if err != nil {
			return err
		}
	}
}

// load prepares the worlds that an experiment needs. No transaction may wait on the engine.
func (s *Service) load(ctx context.Context, x *progress) (map[uint32]loaded, error) {
	worlds := make(map[uint32]loaded)
	for n, req := range x.wanted {
		ready, err := s.worlds.Prepare(ctx, req)
		why, refused := rpc.Refusal(err)
		if err != nil && !refused {
			return nil, err
		} else if refused {
			why = "the world did not load: " + rpc.Brief(why, 300)
		}
		worlds[n] = loaded{ready, why}
	}
	return worlds, nil
}

// await returns at a deadline, or when any of some asks has ended.
func (s *Service) await(ctx context.Context, until time.Time, asks ...uint64) error {
	var topics []raftstore.Topic
	for _, seq := range asks {
		topics = append(topics, ask.Topic(seq))
	}
	return wait.UntilOr(ctx, s.Store, until, func(tx *raftstore.Tx) (bool, error) {
		for _, seq := range asks {
			if a, err := ask.Get(tx, seq); err != nil || a.Ended() {
				return true, err
			}
		}
		return false, nil
	}, topics...)
}
