package play

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/did/token"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

// GetWorld implements cellwardv1.WorldServiceServer.
func (s *Service) GetWorld(ctx context.Context, req *cellwardv1.GetWorldRequest) (*cellwardv1.World, error) {
	call := rpc.From(ctx)
	var g *Game
	look := func(tx *raftstore.Tx) (err error) { g, err = find(tx, call, req.Id); return err }
	if err := s.Store.View(ctx, look); err != nil {
		return nil, err
	}
	if req.Wait.AsDuration() > 0 {
		if err := s.await(ctx, g, call.Began.Add(req.Wait.AsDuration()), nil); err != nil && !errors.Is(err, errOver) {
			return nil, err
		}
		if err := s.Store.Peek(look); err != nil {
			return nil, err
		}
	}
	return g.show(), nil
}

// ListWorlds implements cellwardv1.WorldServiceServer.
func (s *Service) ListWorlds(
	ctx context.Context, req *cellwardv1.ListWorldsRequest,
) (*cellwardv1.ListWorldsResponse, error) {
	page := &cellwardv1.ListWorldsResponse{}
	return page, s.Store.View(ctx, func(tx *raftstore.Tx) error {
		within, err := s.Asks.Level(tx, rpc.From(ctx).Seat.Audience, req.Scope)
		if err != nil {
			return err
		}
		page.Worlds, page.NextPageToken, err = rpc.PageRows(req, tx, games.Scan, raftstore.Range{Reverse: true},
			(*Game).key, func(g *Game) (*cellwardv1.World, error) {
				if !within.Contains(token.Scope(g.Scope)) {
					return nil, nil
				}
				return g.show(), nil
			})
		return err
	})
}

// ListFrames implements cellwardv1.WorldServiceServer.
func (s *Service) ListFrames(
	ctx context.Context, req *cellwardv1.ListFramesRequest,
) (*cellwardv1.ListFramesResponse, error) {
	page := &cellwardv1.ListFramesResponse{}
	return page, s.Store.View(ctx, func(tx *raftstore.Tx) error {
		g, err := find(tx, rpc.From(ctx), req.Id)
		if err != nil {
			return err
		}
		r := raftstore.Range{Prefix: g.key()}
		if req.From > 0 {
			r.After = g.key().Num(uint64(req.From) - 1)
		}
		key := func(f *Frame) raftstore.Key { return raftstore.Num(uint64(f.Step)) }
		page.Frames, page.NextPageToken, err = rpc.PageRows(req, tx, frames.Scan, r,
			key, func(f *Frame) (*cellwardv1.Frame, error) {
				return f.show(), nil
			})
		return err
	})
}

// PlayTurn implements cellwardv1.WorldServiceServer. A person who names an action
// that is not valid is told so, and keeps the turn.
func (s *Service) PlayTurn(ctx context.Context, req *cellwardv1.PlayTurnRequest) (*cellwardv1.World, error) {
	c := choice{Action: req.Action, Target: req.Target}
	if strings.TrimSpace(req.Parameters) != "" && json.Unmarshal([]byte(req.Parameters), &c.Parameters) != nil {
		return nil, rpc.Invalid(`parameters must be a JSON object, such as {"cell": 4}`)
	}
	reply, err := json.Marshal(c)
	if err != nil {
		return nil, err
	}
	call := rpc.From(ctx)
	play := func(tx *raftstore.Tx) (string, error) {
		g, err := find(tx, call, req.Id)
		if err != nil {
			return "", err
		}
		due, a, err := g.turnOf(tx, call.Caller(), req.Entity, req.Turn)
		if err != nil {
			return "", err
		}
		if _, invalid := readAnswer(string(reply), due.Valid); invalid != nil {
			return "", rpc.Invalid("that is no move for %s, since %v", due.Entity, invalid)
		}
		a.Tell(tx.Now(), call.Caller()+" played it")
		ending := ask.Ending{Status: ask.Replied, Reply: string(reply), By: s.Cell().Chain(call.Who()...)}
		return "", s.Asks.End(tx, a, ending)
	}
	return rpc.DoAndShow(ctx, s.Store, play, func(tx *raftstore.Tx, _ string) (*cellwardv1.World, error) {
		return show(tx, call, req.Id)
	})
}

// show returns the world with an id, if the caller may see it.
func show(tx *raftstore.Tx, call *rpc.Call, id string) (*cellwardv1.World, error) {
	g, err := find(tx, call, id)
	if err != nil {
		return nil, err
	}
	return g.show(), nil
}

// turnOf returns the turn that waits for a person, of an entity and with an ask's id if they name those.
func (g *Game) turnOf(tx *raftstore.Tx, person, entity, turn string) (due *Due, a *ask.Ask, err error) {
	player := personMark + person
	if entity != "" && g.Seats[entity] != player || !slices.Contains(slices.Collect(maps.Values(g.Seats)), player) {
		return nil, nil, rpc.ErrNotConfirmed
	}
	for _, d := range g.Due {
		if g.Seats[d.Entity] != player || entity != "" && d.Entity != entity || d.Ask == 0 {
			continue
		}
		waiting, err := ask.Get(tx, d.Ask)
		switch {
		case err != nil:
			return nil, nil, err
		case waiting.Ended(), turn != "" && waiting.Id != turn:
		case due != nil:
			return nil, nil, rpc.Invalid("you have more than one turn due; name the entity, such as %s or %s",
				due.Entity, d.Entity)
		default:
			due, a = d, waiting
		}
	}
	if due == nil && turn != "" {
		return nil, nil, rpc.Conflict("that turn has been played, or has passed")
	}
	if due == nil {
		return nil, nil, rpc.Conflict("world %s is %s, and no turn of yours is due", g.Id, g.Status)
	}
	return due, a, nil
}

// ExportWorld implements cellwardv1.WorldServiceServer. It plays the committed moves
// again from the start, so it also shows that the run was what its moves say. A world
// that is running has none to give: a recording shows what is hidden from its players.
func (s *Service) ExportWorld(
	ctx context.Context, req *cellwardv1.ExportWorldRequest,
) (*cellwardv1.ExportWorldResponse, error) {
	t := &simulation{}
	if err := s.Store.View(ctx, func(tx *raftstore.Tx) (err error) {
		t.game, err = find(tx, rpc.From(ctx), req.Id)
		return err
	}); err != nil {
		return nil, err
	}
	if t.game.Status == running {
		return nil,
			rpc.Conflict("world %s is still running; export it when it has ended, or stop it with `cellward stop %[1]s`", req.Id)
	}
	k := t.game.kernel()
	k.Record = true
	err := s.resume(ctx, t, k)
	for err == nil && t.steps < t.game.Steps {
		err = s.work(ctx, func() error {
			turns, err := t.advance(ctx)
			t.frames = nil
			if len(turns)+len(t.made) > 0 {
				return errors.New("its moves run out before its steps do")
			}
			return err
		})
	}
	res := &cellwardv1.ExportWorldResponse{}
	if err == nil {
		err = s.work(ctx, func() (err error) {
			recording, unrecorded := t.world.Recording()
			res.Recording = string(recording)
			res.StateHash, err = t.world.Hash()
			return errors.Join(unrecorded, err)
		})
	}
	if err == nil && t.game.StateHash != "" && t.game.StateHash != res.StateHash {
		return nil, rpc.Conflict("world %s plays differently on this node than on the one that led it, "+
			"as can happen between processor families", req.Id)
	}
	return res, err
}
