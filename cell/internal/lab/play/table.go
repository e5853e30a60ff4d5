package play

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/cell/world"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

// A simulation is a game as the leader has it in memory: the engine, and what that has
// done since the last commit. It touches no store.
type simulation struct {
	game  *Game // its settings; the store has its progress
	world *world.World

	// How many moves and steps the engine has made, and their sum at the last snapshot.
	moves, snapped uint64
	steps          uint32
	// past has the committed moves that the engine has yet to make again.
	past []*Move

	made   []*Move
	frames []*Frame
	events []string // of the step under way
}

func (g *Game) kernel() world.Kernel {
	return world.Kernel{
		Seed: g.Seed, MaxRounds: int(g.MaxRounds), Work: workUnits, StateBytes: stateBytes, ForgetEvents: true,
		Edition: max(world.Edition(g.Edition), world.FirstEdition),
	}
}

// set starts the engine from a snapshot or, given none, from the beginning.
func (t *simulation) set(k world.Kernel, template []byte, from *Snapshot) error {
	k.OnEvent = func(e world.Event) {
		if e.Narrative != "" && e.ActorID != "" && e.VisibleTo("") && len(t.events) < frameEvents {
			t.events = append(t.events, rpc.Brief(e.Narrative, eventRunes))
		}
	}
	compiled, err := k.Compile(template)
	switch {
	case err != nil:
	case from == nil:
		t.world, err = k.Start(compiled)
	default:
		t.moves, t.steps, t.snapped = from.Moves, from.Steps, from.Moves+uint64(from.Steps)
		t.world, err = k.Resume(compiled, from.State)
	}
	return err
}

// advance makes one move or ends one step. It returns the turns if that is up to a body or a person.
func (t *simulation) advance(ctx context.Context) (turns []world.Turn, err error) {
	if turns, err = t.world.Next(ctx); err != nil {
		return nil, err
	}
	if len(turns) == 0 {
		t.steps++
		t.frames = append(t.frames, t.frame())
		return nil, nil
	}
	if len(t.past) == 0 && slices.ContainsFunc(turns, func(turn world.Turn) bool { return t.game.asks(turn.Entity) }) {
		return turns, nil
	}
	// The policies decide even where the move is known, which keeps their random streams in step.
	decisions, err := t.policies(ctx, turns)
	if err != nil {
		return nil, err
	}
	if len(t.past) > 0 {
		m := t.past[0]
		t.past = t.past[1:]
		return nil, t.make(ctx, m)
	}
	m, err := t.move(decisions)
	if err != nil {
		return nil, err
	}
	t.made = append(t.made, m)
	return nil, t.make(ctx, m)
}

// policies returns a decision for each turn, which is a pass where the player is no policy.
func (t *simulation) policies(ctx context.Context, turns []world.Turn) (decisions []*world.Decision, err error) {
	agents := map[string]world.Agent{random: t.world.RandomPolicy, firstValid: world.FirstValid}
	decisions = make([]*world.Decision, len(turns))
	for i, turn := range turns {
		if agent := agents[t.game.player(turn.Entity)]; agent != nil {
			decisions[i], err = agent(ctx, turn.Entity, turn.Perception, turn.Valid)
			if err != nil {
				return nil, err
			}
		}
	}
	return decisions, nil
}

// move returns the next move, as it is stored.
func (t *simulation) move(decisions []*world.Decision) (*Move, error) {
	text, err := json.Marshal(decisions)
	return &Move{Game: t.game.Ask, N: t.moves + 1, Decisions: text}, err
}

// make plays a move from its stored form, so that it is the same for every leader.
func (t *simulation) make(ctx context.Context, m *Move) error {
	var decisions []*world.Decision
	if err := json.Unmarshal(m.Decisions, &decisions); err != nil {
		return fmt.Errorf("read move %d: %w", m.N, err)
	}
	t.moves++
	return t.world.Decide(ctx, decisions...)
}

// snapshot returns nil unless one is due. It is taken between steps, so that a new
// leader sees the whole of a step's events.
func (t *simulation) snapshot() (*Snapshot, error) {
	progress := t.moves + uint64(t.steps)
	if progress-t.snapped < snapshotEvery || len(t.past) > 0 || t.world.Finished() {
		return nil, nil
	}
	state, err := t.world.Snapshot()
	t.snapped = progress
	return &Snapshot{Game: t.game.Ask, Moves: t.moves, Steps: t.steps, State: state}, err
}

func (t *simulation) frame() *Frame {
	f := &Frame{
		Game: t.game.Ask, Step: t.steps, Round: uint32(t.world.Round()), Time: t.world.Time(),
		Values: make(map[string]float64), Events: t.events, Boards: t.boards(),
	}
	t.events = nil
	for name, x := range t.world.Variables() {
		if slices.Contains(t.game.Variables, name) {
			f.Values[name] = x
			if len(f.Values) == len(t.game.Variables) {
				break
			}
		}
	}
	return f
}

func (t *simulation) boards() (boards []*Board) {
	grids := t.world.Boards(boardCells)
	for _, rows := range grids[:min(len(grids), frameBoards)] {
		boards = append(boards, boardOf(rows))
	}
	return boards
}

func boardOf(rows [][]any) *Board {
	b := &Board{}
	for _, row := range rows {
		b.Columns = uint32(len(row))
		for _, mark := range row {
			if mark == nil {
				mark = ""
			}
			b.Cells = append(b.Cells, rpc.Brief(fmt.Sprint(mark), markRunes))
		}
	}
	return b
}

func (f *Frame) show() *cellwardv1.Frame {
	return &cellwardv1.Frame{
		Step: f.Step, Round: f.Round, Time: f.Time, Values: f.Values, Events: f.Events, Boards: showBoards(f.Boards),
	}
}

func showBoards(boards []*Board) (shown []*cellwardv1.Board) {
	for _, b := range boards {
		shown = append(shown, &cellwardv1.Board{Columns: b.Columns, Cells: b.Cells})
	}
	return shown
}
