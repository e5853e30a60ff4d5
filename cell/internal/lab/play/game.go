// Package play runs worlds in a cell. The engine runs in the leader's memory,
// outside any transaction; what is committed is each move, and now and then a
// snapshot, from which another leader carries on the same run.
package play

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"google.golang.org/protobuf/proto"

	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

// The statuses of a game.
const (
	running  = "running"
	finished = "finished"
	stopped  = "stopped"
	failed   = "failed"
)

// waiter is how a game's ask names it.
const waiter = "world"

var (
	games  = raftstore.NewTable("game", (*Game).key)
	inPlay = games.Index("game.running", func(g *Game) raftstore.Key {
		if g.Status != running {
			return ""
		}
		return g.key()
	})
	sources   = raftstore.NewTable("game.source", func(s *Source) raftstore.Key { return raftstore.Num(s.Game) })
	snapshots = raftstore.NewTable("game.snapshot", func(s *Snapshot) raftstore.Key { return raftstore.Num(s.Game) })
	moves     = raftstore.NewTable("game.move", func(m *Move) raftstore.Key { return raftstore.Num(m.Game).Num(m.N) })
	frames    = raftstore.NewTable("game.frame", func(f *Frame) raftstore.Key {
		return raftstore.Num(f.Game).Num(uint64(f.Step))
	})
)

func (g *Game) key() raftstore.Key { return raftstore.Num(g.Ask) }
func (g *Game) ref() string        { return "worlds/" + g.Id }

// The ways to name a player that is no body.
const (
	personMark = "person:"
	random     = "policy:random"
	firstValid = "policy:first-valid"
)

func (g *Game) player(entity string) string { return cmp.Or(g.Seats[entity], random) }

// asks reports whether an entity's turns are asks.
func (g *Game) asks(entity string) bool {
	return g.player(entity) != random && g.player(entity) != firstValid
}

func (g *Game) session(entity string) string { return record.Hash(g.Id + "/" + entity)[:24] }

// find returns a game that the caller may see.
func find(tx *raftstore.Tx, call *rpc.Call, id string) (*Game, error) {
	a, err := ask.Find(tx, id)
	if err == nil {
		var g *Game
		if g, err = games.Get(tx, raftstore.Num(a.Seq)); err == nil && call.Sees(g.Scope) {
			return g, nil
		}
	}
	if err == nil || errors.Is(err, raftstore.ErrNotFound) {
		err = rpc.Missing("there is no world %s in this cell", rpc.Quote(id))
	}
	return nil, err
}

// work has the engine to itself while it runs use. A template that makes the engine
// panic fails its own world and nothing else.
func (s *Service) work(ctx context.Context, use func() error) (err error) {
	select {
	case s.engine <- struct{}{}:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("the engine failed: %v", p)
		}
		<-s.engine
	}()
	return use()
}

// askEnded ends a game with its ask, and stops the turns that it waited for.
func (s *Service) askEnded(tx *raftstore.Tx, a *ask.Ask, _ string) error {
	g, err := games.Get(tx, raftstore.Num(a.Seq))
	if err != nil {
		return fmt.Errorf("read world %s: %w", a.Id, err)
	}
	for _, due := range g.Due {
		if _, err := s.withdraw(tx, due, "the end of world "+g.Id); err != nil {
			return err
		}
	}
	g.Due, g.Summary, g.Status = nil, a.Reply,
		map[string]string{ask.Replied: finished, ask.Cancelled: stopped, ask.Failed: failed}[a.Status]
	games.Put(tx, g)
	snapshots.Delete(tx, g.key())
	return s.Asks.Cause(a).Append(tx, "world."+g.Status, g.ref(), record.Subject{
		"steps": uint64(g.Steps), "moves": g.Moves, "terminated_by": g.TerminatedBy,
		"winner_id": g.Winner, "state_hash": g.StateHash,
	})
}

// withdraw stops the ask of a turn unless it has ended, and returns it as it was. That is nil if there was none.
func (s *Service) withdraw(tx *raftstore.Tx, due *Due, why string) (*ask.Ask, error) {
	if due.Ask == 0 {
		return nil, nil
	}
	a, err := ask.Get(tx, due.Ask)
	if err != nil || a.Ended() {
		return a, err
	}
	return a, s.Asks.Stop(tx, proto.CloneOf(a), s.Cell().Chain(why))
}

func (g *Game) show() *cellwardv1.World {
	shown := &cellwardv1.World{
		Id: g.Id, Name: g.Name, Scope: g.Scope, Status: g.Status, StartedBy: g.StartedBy, StartedAt: rpc.Time(g.StartedAt),
		Seed: g.Seed, Seats: g.Seats, Steps: g.Steps, Round: g.Round, Passed: g.Passed, Variables: g.Variables,
		TerminatedBy: g.TerminatedBy, WinnerId: g.Winner, StateHash: g.StateHash, Summary: g.Summary,
		Boards: showBoards(g.Boards),
	}
	for _, due := range g.Due {
		shown.Turns = append(shown.Turns, &cellwardv1.WorldTurn{
			Entity: due.Entity, Player: g.player(due.Entity), AskId: due.AskId,
			ValidActions: due.Valid, DueAt: rpc.Time(g.DueAt),
		})
	}
	return shown
}
