package play

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/principal"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/cell/world"
	"github.com/cellward/cellward/raftstore"
)

// poll asks the bodies and people whose turn it is, unless an earlier leader has,
// and makes the move when all have answered or their time is up.
func (s *Service) poll(ctx context.Context, t *simulation, snapshot *Snapshot, turns []world.Turn) error {
	questions, size := make([]string, len(turns)), 0
	var boards []*Board
	err := s.withEngine(ctx, func() (err error) {
		boards = t.boards()
		for i, turn := range turns {
			if t.game.asks(turn.Entity) {
				questions[i], err = question(t.world.Template(), turn)
				if err != nil {
					return err
				}
				size += len(questions[i])
				if size > questionsBytes {
					return fmt.Errorf("what its players perceive at one time is past %d MiB", questionsBytes>>20)
				}
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	var due []*Due
	var until time.Time
	err = s.commit(ctx, t, snapshot, func(tx *raftstore.Tx, g *Game, a *ask.Ask) error {
		// A new leader gives the whole time again: the cell's own absence makes nobody late.
		until = tx.Now().Add(time.Duration(g.TurnTimeout))
		for i, asked := 0, len(g.Due) > 0; !asked && i < len(turns); i++ {
			if questions[i] == "" {
				continue
			}
			d, err := s.askTurn(tx, g, a, turns[i], questions[i])
			if err != nil {
				return err
			}
			g.Due = append(g.Due, d)
		}
		due, g.DueAt, g.Boards = g.Due, until.UnixNano(), boards
		games.Put(tx, g)
		return s.cause(a).Append(tx, "world.due", g.ref(), record.Subject{
			"move": g.Moves + 1, "due_at": until.UTC().Format(time.RFC3339),
		})
	})
	if err == nil {
		err = s.await(ctx, t.game, until, due)
	}
	if err != nil {
		return err
	}

	var decisions []*world.Decision
	if err := s.withEngine(ctx, func() (err error) { decisions, err = t.policies(ctx, turns); return err }); err != nil {
		return err
	}
	var m *Move
	err = s.commit(ctx, t, nil, func(tx *raftstore.Tx, g *Game, a *ask.Ask) (err error) {
		for _, d := range g.Due {
			i := slices.IndexFunc(turns, func(turn world.Turn) bool { return turn.Entity == d.Entity })
			decisions[i], err = s.settle(tx, g, a, d)
			if err != nil {
				return err
			}
		}
		if m, err = t.move(decisions); err != nil {
			return err
		}
		g.Due, g.DueAt = nil, 0
		err = s.keep(tx, g, a, []*Move{m})
		games.Put(tx, g)
		return err
	})
	if err != nil {
		return err
	}
	return s.withEngine(ctx, func() error { return t.make(ctx, m) })
}

// askTurn files the ask of one turn. Each entity has a session of its own, so a
// body that plays two recalls nothing of the one as the other.
func (s *Service) askTurn(tx *raftstore.Tx, g *Game, parent *ask.Ask, turn world.Turn, words string) (*Due, error) {
	due := &Due{Entity: turn.Entity, Valid: turn.Valid}
	from := parent.Principal().Via("world " + g.Id).As(principal.Kernel).Afresh() // a world's own rounds bound its turns
	var a *ask.Ask
	var err error
	if person, ok := strings.CutPrefix(g.player(turn.Entity), personMark); ok {
		a, err = s.Asks.AskPerson(tx, ask.Request{From: from, Text: words, Parent: parent}, person)
	} else {
		a, err = s.Asks.Submit(tx, ask.Request{
			From: from, Text: "@" + g.player(turn.Entity) + " " + words, Parent: parent, Edge: ask.Work, ForBody: true,
			Session: g.session(turn.Entity),
		})
	}
	if why, refused := rpc.Refusal(err); refused {
		due.WhyNot, err = why, nil
	}
	due.Ask, due.AskId = a.GetSeq(), a.GetId()
	return due, err
}

// settle returns the decision of a turn that was asked. A late or invalid answer is a pass, and is recorded.
func (s *Service) settle(tx *raftstore.Tx, g *Game, parent *ask.Ask, due *Due) (*world.Decision, error) {
	a, err := s.withdraw(tx, due, "the clock of world "+g.Id)
	why := ""
	switch {
	case err != nil:
		return nil, err
	case a == nil:
		why = "it could not be asked: " + due.WhyNot
	case !a.Ended():
		why = "the answer was late"
	case a.Status != ask.Replied:
		why = "its ask was " + a.Status
	default:
		decision, invalid := readAnswer(a.Reply, due.Valid)
		if invalid == nil {
			return decision, nil
		}
		why = "the answer was invalid: " + invalid.Error()
	}
	g.Passed++
	return nil, s.cause(parent).Append(tx, "world.passed", g.ref(), record.Subject{
		"move": g.Moves + 1, "entity": due.Entity, "player": g.player(due.Entity), "ask": due.AskId, "why": why,
	})
}
