package play

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/cell/internal/kernel/wait"
	"github.com/cellward/cellward/cell/world"
	"github.com/cellward/cellward/raftstore"
)

// errOver means that a game has ended under its leader's hands.
var errOver = errors.New("the world has ended")

// A fault is a failure of a world's own, which ends it. Any other is the cell's, and it is taken up again.
type fault struct{ error }

// loopWorlds gives each running world a goroutine. It runs on the leader.
func (s *Service) loopWorlds(ctx context.Context) error {
	loops, ctx := errgroup.WithContext(ctx)
	var taken raftstore.Key
	take := func(tx *raftstore.Tx) error { //nolint:unparam // Peek takes it
		for g := range inPlay.Scan(tx, raftstore.Range{After: taken}) {
			taken = g.key()
			loops.Go(func() error { return s.lead(ctx, g) })
		}
		return nil
	}
	loops.Go(func() error {
		started := sources.All() // written only when a game starts
		return wait.Each(ctx, s.Store, func() error { return s.Store.Peek(take) }, started)
	})
	return loops.Wait()
}

// lead plays a game until it ends.
func (s *Service) lead(ctx context.Context, g *Game) error {
	t := &simulation{game: g}
	err := s.play(ctx, t)
	if cause, own := errors.AsType[fault](err); own && ctx.Err() == nil {
		err = s.commit(ctx, t, nil, func(tx *raftstore.Tx, _ *Game, a *ask.Ask) error {
			return s.Asks.Fail(tx, a,
				fmt.Sprintf("the world stopped short after %s: %s",
					rpc.Count(int(t.steps), "step"), rpc.Brief(cause.Error(), 1000)))
		})
	}
	if errors.Is(err, errOver) {
		return nil
	}
	return err
}

// withEngine runs the engine, whose failures are the world's own.
func (s *Service) withEngine(ctx context.Context, use func() error) error {
	if err := s.work(ctx, use); err != nil {
		return fault{err}
	}
	return nil
}

// resume sets a table as the store has its game: at its snapshot, with the moves since to make again.
func (s *Service) resume(ctx context.Context, t *simulation, k world.Kernel) error {
	var source *Source
	var from *Snapshot
	err := s.Store.Peek(func(tx *raftstore.Tx) (err error) {
		from, _ = snapshots.Get(tx, t.game.key()) // any fault but a missing row is kept by the transaction
		t.past = slices.Collect(moves.Scan(tx, raftstore.Range{
			Prefix: t.game.key(), After: t.game.key().Num(from.GetMoves()),
		}))
		source, err = sources.Get(tx, t.game.key())
		return err
	})
	if err != nil {
		return err
	}
	return s.withEngine(ctx, func() error { return t.set(k, source.Template, from) })
}

func (s *Service) play(ctx context.Context, t *simulation) error {
	if err := s.resume(ctx, t, t.game.kernel()); err != nil {
		return err
	}
	for stepped := time.Now(); ; {
		var turns []world.Turn
		var snapshot *Snapshot
		var hash string
		paced := false
		err := s.withEngine(ctx, func() (err error) {
			for began := time.Now(); err == nil && turns == nil && !paced && time.Since(began) < slice &&
				len(t.made)+len(t.frames) < commitEvery; {
				before := t.steps
				switch turns, err = t.advance(ctx); {
				case err != nil || t.steps == before:
				case t.world.Finished():
					hash, err = t.world.Hash()
					return err
				case t.steps == maxSteps:
					return fmt.Errorf("a world in a cell has at most %d steps", maxSteps)
				default:
					var taken *Snapshot
					taken, err = t.snapshot()
					snapshot, paced = cmp.Or(taken, snapshot), t.game.Pace > 0 && t.steps > t.game.Steps
				}
			}
			return err
		})
		switch {
		case err != nil:
			return err
		case hash != "":
			return s.finish(ctx, t, hash)
		case turns != nil:
			err = s.poll(ctx, t, snapshot, turns)
		default:
			err = s.commit(ctx, t, snapshot, nil)
		}
		if err == nil && paced {
			err = s.await(ctx, t.game, stepped.Add(time.Duration(t.game.Pace)), nil)
			stepped = time.Now()
		}
		if err != nil {
			return err
		}
	}
}

// commit stores what the engine has done, and then runs more, if given, in the same transaction.
func (s *Service) commit(
	ctx context.Context, t *simulation, snapshot *Snapshot, more func(*raftstore.Tx, *Game, *ask.Ask) error,
) error {
	full := false
	err := s.Store.Update(ctx, func(tx *raftstore.Tx) error {
		g, err := games.Get(tx, t.game.key())
		if err != nil || g.Status != running {
			return cmp.Or(err, errOver)
		}
		a, err := ask.Get(tx, g.Ask)
		if err != nil {
			return err
		}
		if err := s.keep(tx, g, a, t.made); err != nil {
			return err
		}
		for _, f := range t.frames {
			if f.Step > g.Steps {
				frames.Put(tx, f)
				g.Steps, g.Round, g.Boards = f.Step, f.Round, nil
			}
		}
		games.Put(tx, g)
		if snapshot != nil {
			snapshots.Put(tx, snapshot)
		}
		full = g.MoveBytes > movesBytes
		if more == nil {
			return nil
		}
		return more(tx, g, a)
	})
	t.made, t.frames = nil, nil
	if err == nil && full && more == nil {
		return fault{fmt.Errorf("its decisions are past %d MiB, which is the most that a cell keeps of one", movesBytes>>20)}
	}
	return err
}

// keep stores the next moves of a game. The caller stores the game.
func (s *Service) keep(tx *raftstore.Tx, g *Game, a *ask.Ask, made []*Move) error {
	if len(made) == 0 {
		return nil
	}
	if made[0].N != g.Moves+1 {
		return fmt.Errorf("world %s has %d moves, and was given move %d", g.Id, g.Moves, made[0].N)
	}
	var all []byte
	for _, m := range made {
		moves.Put(tx, m)
		all = append(append(all, m.Decisions...), '\n')
	}
	g.Moves, g.MoveBytes = g.Moves+uint64(len(made)), g.MoveBytes+uint64(len(all))
	return s.cause(a).Append(tx, "world.played", g.ref(), record.Subject{
		"from": made[0].N, "to": g.Moves, "decisions_sha256": record.Hash(all),
	})
}

func (s *Service) cause(a *ask.Ask) record.Cause {
	return record.Cause{Scope: a.Scope, Chain: s.Cell().Chain(), Marker: a.Marker}
}

func (s *Service) finish(ctx context.Context, t *simulation, hash string) error {
	w := t.world
	words := fmt.Sprintf("%s (seed %d) ended by %s in round %d.",
		t.game.Name, t.game.Seed, cmp.Or(w.TerminatedBy(), "running out of rounds"), w.Round())
	if w.Winner() != "" {
		words += " The winner is " + w.Winner() + "."
	}
	return s.commit(ctx, t, nil, func(tx *raftstore.Tx, g *Game, a *ask.Ask) error {
		g.TerminatedBy, g.Winner, g.StateHash = w.TerminatedBy(), w.Winner(), hash
		games.Put(tx, g)
		return s.Asks.Answer(tx, a, words+" State hash: "+hash)
	})
}

// await returns at a deadline, or when all of some turns have been answered. It returns errOver if the game ends first.
func (s *Service) await(ctx context.Context, g *Game, until time.Time, due []*Due) error {
	topics := []raftstore.Topic{games.Row(g.key())}
	for _, d := range due {
		topics = append(topics, ask.Topic(d.Ask))
	}
	return wait.UntilOr(ctx, s.Store, until, func(tx *raftstore.Tx) (bool, error) {
		if now, err := games.Get(tx, g.key()); err != nil || now.Status != running {
			return false, cmp.Or(err, errOver)
		}
		for _, d := range due {
			if a, err := ask.Get(tx, d.Ask); d.Ask != 0 && (err != nil || !a.Ended()) {
				return false, err
			}
		}
		return len(due) > 0, nil
	}, topics...)
}
