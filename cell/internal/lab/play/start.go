package play

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/hold"
	"github.com/cellward/cellward/cell/internal/kernel/principal"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/cell/world"
	"github.com/cellward/cellward/did/token"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

// A Ready is a world whose template has loaded, and fits its request.
type Ready struct {
	game     *Game
	first    *Frame
	template string

	warnings, numbers []string
}

// told returns a world with what loading it found.
func (r *Ready) told(w *cellwardv1.World) *cellwardv1.World {
	w.Warnings, w.Numbers = r.warnings, r.numbers
	return w
}

func (r *Ready) look(w *world.World) {
	issues := w.Template().Warnings()
	for _, issue := range issues[:min(len(issues), mostWarnings)] {
		r.warnings = append(r.warnings, rpc.Brief(issue.String(), 500))
	}
	for name := range w.Variables() {
		if len(r.numbers) == mostNumbers {
			break
		}
		if len(name) <= eventRunes {
			r.numbers = append(r.numbers, name)
		}
	}
}

// Prepare loads a world. It is called before the transaction that starts it, which must never wait on the engine.
func (s *Service) Prepare(ctx context.Context, req *cellwardv1.StartWorldRequest) (*Ready, error) {
	g, err := settings(req)
	if err != nil {
		return nil, err
	}
	r := &Ready{game: g, template: req.Template}
	err = s.work(ctx, func() error {
		t := &simulation{game: g}
		if err := cmp.Or(t.set(g.kernel(), []byte(req.Template), nil), t.fit(req)); err != nil {
			return err
		}
		r.first = t.frame()
		r.look(t.world)
		return nil
	})
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	} else if err != nil {
		return nil, rpc.Invalid("%s", strings.ToValidUTF8(err.Error()[:min(len(err.Error()), 4<<10)], ""))
	}
	return r, nil
}

// StartWorld implements cellwardv1.WorldServiceServer.
func (s *Service) StartWorld(ctx context.Context, req *cellwardv1.StartWorldRequest) (*cellwardv1.World, error) {
	ready, err := s.Prepare(ctx, req)
	if err != nil {
		return nil, err
	}
	if req.DryRun {
		return ready.told(&cellwardv1.World{Name: ready.game.Name, Variables: ready.game.Variables}), nil
	}
	call := rpc.From(ctx)
	start := func(tx *raftstore.Tx) (string, error) {
		scope, err := s.Asks.Level(tx, call.Seat.Audience, req.Scope)
		if err != nil {
			return "", err
		}
		a, err := s.start(tx, ready, scope, func(words string) (*ask.Ask, error) {
			return s.Asks.Begin(tx, call.Principal(), ask.Objective, scope, words)
		})
		return a.GetId(), err
	}
	return rpc.DoAndShow(ctx, s.Store, start, func(tx *raftstore.Tx, id string) (*cellwardv1.World, error) {
		w, err := show(tx, call, id)
		if err != nil {
			return nil, err
		}
		return ready.told(w), nil
	})
}

// Open starts a world that follows from an ask, at its asker's level, and returns
// the world's own ask. If it returns a rpc.Refusal it has written nothing.
func (s *Service) Open(tx *raftstore.Tx, r *Ready, from principal.Principal, parent *ask.Ask) (*ask.Ask, error) {
	return s.start(tx, r, from.Level, func(words string) (*ask.Ask, error) {
		return s.Asks.BeginUnder(tx, from, parent, words)
	})
}

// settings checks what of a request needs neither the template nor the store.
func settings(req *cellwardv1.StartWorldRequest) (*Game, error) {
	g := &Game{
		Status: running, Seed: req.Seed, MaxRounds: req.MaxRounds, Seats: make(map[string]string),
		Pace: int64(req.Pace.AsDuration()), Edition: uint32(world.NewestEdition),
	}
	timeout := bodyTimeout
	for entity, typed := range req.Seats {
		player := strings.TrimPrefix(rpc.Name(typed), "@")
		if strings.HasPrefix(player, personMark) {
			timeout = personTimeout
		}
		g.Seats[entity] = player
		if strings.HasPrefix(player, "policy:") && g.asks(entity) || player == "" {
			return nil, rpc.Invalid("the seat of %s must be a body, person:NAME, %s or %s",
				rpc.Quote(entity), random, firstValid)
		}
	}
	if req.TurnTimeout != nil {
		timeout = req.TurnTimeout.AsDuration()
	}
	g.TurnTimeout = int64(timeout)
	switch {
	case strings.TrimSpace(req.Template) == "":
		return nil, rpc.Invalid("template is empty; give a world's JSON as text")
	case len(g.Seats) > maxSeats:
		return nil, rpc.Invalid("a world has at most %d seats; the other entities play by %s", maxSeats, random)
	case timeout < shortestTurn || timeout > longestTurn:
		return nil, rpc.Invalid("turn_timeout takes 1 second to 24 hours")
	case g.Pace < 0 || time.Duration(g.Pace) > slowestPace:
		return nil, rpc.Invalid("pace takes up to 1 minute")
	case len(req.Variables) > maxVariables:
		return nil, rpc.Invalid("a world follows at most %d variables", maxVariables)
	}
	return g, nil
}

// fit checks a request against the world that it starts, and gives the game its name and its variables.
func (t *simulation) fit(req *cellwardv1.StartWorldRequest) error {
	if t.world == nil {
		return nil
	}
	var agents, numbers []string
	for e := range t.world.Entities() {
		if e.Type().Agent {
			agents = append(agents, e.ID())
		}
	}
	for name := range t.world.Variables() {
		if len(name) <= eventRunes {
			numbers = append(numbers, name)
		}
	}
	for _, entity := range slices.Sorted(maps.Keys(req.Seats)) {
		if !slices.Contains(agents, entity) {
			return fmt.Errorf("the world has no agent %s to seat a player on; it has %s",
				rpc.Quote(entity), rpc.Brief(strings.Join(agents, ", "), 400))
		}
	}
	for _, name := range req.Variables {
		if !slices.Contains(numbers, name) {
			return fmt.Errorf("%s is not a number that the world shows at its start; it has %s",
				rpc.Quote(name), rpc.Brief(strings.Join(numbers, ", "), 400))
		} else if !slices.Contains(t.game.Variables, name) {
			t.game.Variables = append(t.game.Variables, name)
		}
	}
	t.game.Name = rpc.Brief(t.world.Template().Name(), eventRunes)
	if len(req.Variables) == 0 {
		t.game.Variables = numbers[:min(len(numbers), defaultVariables)]
	}
	return nil
}

func (s *Service) start(
	tx *raftstore.Tx, r *Ready, scope token.Scope, begin func(words string) (*ask.Ask, error),
) (*ask.Ask, error) {
	g, first, seats := proto.CloneOf(r.game), proto.CloneOf(r.first), record.Subject{}
	for _, entity := range slices.Sorted(maps.Keys(g.Seats)) {
		seats[entity] = g.Seats[entity]
		if g.asks(entity) {
			if err := s.checkPlayer(tx, scope, g.Seats[entity]); err != nil {
				return nil, err
			}
		}
	}
	if len(slices.Collect(inPlay.Scan(tx, raftstore.Range{}))) >= maxRunning {
		return nil, rpc.Full("%d worlds are running in this cell; stop one, or try again when one has ended", maxRunning)
	}
	a, err := begin(fmt.Sprintf("play the world %s with seed %d", g.Name, g.Seed))
	if err != nil {
		return nil, err
	}
	a.Waiter = waiter + "/" + a.Id
	g.Ask, g.Id, g.Scope, g.StartedBy, g.StartedAt, first.Game = a.Seq, a.Id, a.Scope, a.AskedBy, a.AskedAt, a.Seq
	if hold.CheckUpgraded(tx, "the newest rules") != nil { // any node may come to lead the game
		g.Edition = uint32(world.FirstEdition)
	}
	games.Put(tx, g)
	frames.Put(tx, first)
	sources.Put(tx, &Source{Game: a.Seq, Template: []byte(r.template)})
	subject := record.Subject{
		"template_sha256": record.Hash(r.template), "seed": g.Seed, "max_rounds": uint64(g.MaxRounds), "seats": seats,
	}
	if err := s.Asks.Cause(a).Append(tx, "world.started", g.ref(), subject); err != nil {
		return a, err
	}
	return a, s.Asks.Work(tx, a)
}

// checkPlayer returns a 400 unless a body or a person can be asked at a level.
func (s *Service) checkPlayer(tx *raftstore.Tx, scope token.Scope, player string) error {
	if name, ok := strings.CutPrefix(player, personMark); ok {
		if !s.Holds.People.IsMember(tx, name) {
			return rpc.Invalid("there is no person named %s in this cell", rpc.Quote(name))
		}
		return nil
	}
	heard, err := s.Asks.Interpret(tx, ask.Request{
		From: principal.OfKernel(scope), Text: "@" + player + " {}", ForBody: true,
	})
	if err == nil && (!heard.Addressed || heard.Office != "" || ask.Words("@"+player+" {}", heard.WordsAt) != "{}") {
		err = rpc.Invalid("%s is not a body; a player is a body, person:NAME, %s or %s",
			rpc.Quote(player), random, firstValid)
	}
	return err
}
