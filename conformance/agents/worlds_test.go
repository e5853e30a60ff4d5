package agents

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/cellward/cellward/cell/world"
	"github.com/cellward/cellward/conformance/harness"
	"github.com/cellward/cellward/conformance/scripted"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

func worldEnd(c *harness.Cell, w *cellwardv1.World, status string) *cellwardv1.World {
	c.T.Helper()
	w = harness.Must(c.GetWorld(c.T.Context(),
		&cellwardv1.GetWorldRequest{Id: w.Id, Wait: durationpb.New(2 * harness.Patience)}))
	if w.Status != status {
		c.T.Fatalf("the world is %v; want it %s", w, status)
	}
	return w
}

func frames(c *harness.Cell, w *cellwardv1.World) (all []string) {
	for _, f := range harness.Must(
		c.ListFrames(c.T.Context(), &cellwardv1.ListFramesRequest{Id: w.Id, PageSize: 1000})).Frames {
		all = append(all, fmt.Sprint(f.Step, f.Round, f.Values, f.Events))
	}
	return all
}

// replayed returns the state hash that a world's export comes to with no cell.
func replayed(c *harness.Cell, w *cellwardv1.World) string {
	c.T.Helper()
	export, err := c.ExportWorld(c.T.Context(), &cellwardv1.ExportWorldRequest{Id: w.Id})
	harness.Check(c.T, err)
	again, err := world.Kernel{}.Replay(c.T.Context(), []byte(export.Recording), nil)
	harness.Check(c.T, err)
	c.Want("the export's own hash", export.StateHash, harness.Must(again.Hash()))
	return export.StateHash
}

func TestAWorldPlayedInTwoCellsEndsTheSameWhenItsLeadersAreLost(t *testing.T) {
	t.Parallel()
	var pauseAt atomic.Int32
	paused, goOn := make(chan struct{}, 8), make(chan struct{})
	trade := func(req scripted.Request) scripted.Reply {
		turn := harness.ReadTurn(req.Asked())
		reply := scripted.Reply{
			Text: fmt.Sprintf("I choose:\n```json\n{\"action\": %q, \"parameters\": {\"amount\": %d.5}}\n```",
				turn.Valid[0], 1+turn.Perception.Round%3),
		}
		if turn.Entity == "farmer" && pauseAt.CompareAndSwap(int32(turn.Perception.Round), 0) {
			paused <- struct{}{}
			reply.Block = goOn
		}
		return reply
	}
	one, two := harness.PlanAgentCell(t, "one", 3, trade, "levels: [{scope: f:ops/r:pit}]\n"),
		harness.PlanAgentCell(t, "two", 3, trade, "    expose: [one]\n")
	one.Knows(two.Cell)
	two.Knows(one.Cell)
	one.Found()
	two.Found()
	req := &cellwardv1.StartWorldRequest{
		Template: strings.Replace(harness.ExampleWorld("market"), `"max_rounds": 30`, `"max_rounds": 45`, 1),
		Scope:    "f:ops/r:pit", Seed: 7, MaxRounds: 45,
		// the roofer plays at random
		Seats: map[string]string{"farmer": "clerk", "sailor": "clerk@two", "painter": "policy:first-valid"},
	}
	calm := worldEnd(one.Cell, one.BeginWorld(req), "finished")
	one.Want("the undisturbed run", harness.List(calm.TerminatedBy, calm.Steps, calm.Passed), "[market_closes 45 0]")

	pauseAt.Store(38) // past the first snapshot, and some moves after it
	w := one.BeginWorld(req)
	<-paused
	for _, c := range []*harness.AgentCell{one, two} {
		leader, _ := c.Roles()
		leader.Close()
	}
	close(goOn)
	w = worldEnd(one.Cell, w, "finished")
	one.Want("the disturbed run", harness.List(w.StateHash, w.Passed, w.Summary),
		fmt.Sprint(harness.List(calm.StateHash, 0, calm.Summary)))
	one.Want("its frames", frames(one.Cell, w), fmt.Sprint(frames(one.Cell, calm)))
	one.Want("its replay", replayed(one.Cell, w), w.StateHash)
	harness.WantCount(t, "turns that cell two was asked in the two runs", len(two.Asks("")), 2*45)

	turn := one.Asks("replied")[0]
	one.Want("a turn", harness.List(turn.Edge, turn.Scope, turn.Parent),
		fmt.Sprint(harness.List("work", "u:one/f:ops/r:pit", w.Id)))
	for _, asked := range two.Model.Requests() {
		if words := asked.Asked(); strings.Count(words, `"belief":`) != 1 || !strings.Contains(words, `"belief":0.7`) {
			t.Fatalf("the sailor was shown a belief that is not its own: %s", words)
		}
	}
	if strings.Contains(fmt.Sprint(w.Variables, frames(one.Cell, w)), "belief") {
		t.Fatal("a frame shows a hidden property")
	}
}

func TestAWorldOfPoliciesIsTheRunThatTheEngineGivesAlone(t *testing.T) {
	t.Parallel()
	c := harness.NewCell(t, 1)
	for _, name := range []string{"race", "tic-tac-toe", "predator-prey", "epidemic", "market"} {
		alone := harness.Must(world.Kernel{Seed: 42}.Simulate(t.Context(), "../../docs/examples/worlds/"+name+".json"))
		w := worldEnd(c,
			c.BeginWorld(&cellwardv1.StartWorldRequest{Template: "\ufeff" + harness.ExampleWorld(name), Seed: 42}),
			"finished")
		c.Want(name, harness.List(w.StateHash, w.WinnerId, replayed(c, w)),
			fmt.Sprint(harness.List(harness.Must(alone.Hash()), alone.Winner(), w.StateHash)))
		if name == "race" {
			harness.WantWords(t, frames(c, w)[5], "map[alice.distance:10 bob.distance:7]")
			harness.WantWords(t, c.Get(&cellwardv1.Ask{Id: w.Id}).Reply,
				"ended by finish_line in round 5. The winner is alice.")
		}
	}
}

func TestALateOrInvalidAnswerPassesTheTurnAndIsRecorded(t *testing.T) {
	t.Parallel()
	never := make(chan struct{})
	c := harness.NewAgentCell(t, 1, func(scripted.Request) scripted.Reply { return scripted.Reply{Block: never} }, "")
	w := worldEnd(c.Cell, c.BeginWorld(&cellwardv1.StartWorldRequest{
		Template: harness.ExampleWorld("race"), MaxRounds: 1, TurnTimeout: durationpb.New(2 * time.Second),
		Seats: map[string]string{"alice": "Echo", "bob": "clerk"},
	}), "finished")
	var whys []string
	for _, subject := range c.Subjects("world.passed", "worlds/"+w.Id) {
		whys = append(whys, fmt.Sprint(subject["entity"], ": ", subject["why"]))
	}
	slices.Sort(whys)
	c.Want("the passes", whys,
		"[alice: the answer was invalid: its action is not one of sprint or pass bob: the answer was late]")
	harness.WantWords(t, frames(c.Cell, w)[1], "map[alice.distance:0 bob.distance:0]")
	c.Want("the late ask", c.Asks("cancelled")[0].Target, "clerk")
	c.Want("its replay", replayed(c.Cell, w), w.StateHash)
}

func TestAPersonPlaysTheirOwnTurnsAndCanStopTheWorld(t *testing.T) {
	t.Parallel()
	c := harness.NewCell(t, 1)
	owner := c.Owner()
	ada := owner.Enrol("ada", "").Login()
	w := c.BeginWorld(&cellwardv1.StartWorldRequest{
		Template: harness.ExampleWorld("tic-tac-toe"), Seats: map[string]string{"crosses": "person:ada"},
	})
	play := "POST /v1/worlds/" + w.Id + ":play"
	due := func(round uint32) {
		harness.Eventually(t, "it is ada's turn", func() bool {
			w = c.WorldNow(w)
			return len(w.Turns) == 1 && w.Round == round
		})
	}
	due(0)
	c.Want("her ask", harness.ReadTurn(ada.Ask(w.Turns[0].AskId).Text).Valid, "[place]")
	owner.Barred(play, harness.Fields{"action": "place"})
	ada.Expect(400, "not one of place or pass", play, harness.Fields{"action": "resign"})
	ada.Expect(400, "must be a JSON object", play, harness.Fields{"action": "place", "parameters": "5"})
	ada.Expect(409, "still running", "GET /v1/worlds/"+w.Id+"/recording", nil)
	first := harness.Fields{"action": "Place", "parameters": `{"cell": 5}`, "turn": w.Turns[0].AskId}
	ada.Do(play, first)
	due(1)
	ada.Expect(409, "that turn has been played", play, first)
	frames := harness.Must(c.ListFrames(t.Context(), &cellwardv1.ListFramesRequest{Id: w.Id})).Frames
	board := frames[len(frames)-1].Boards[0]
	c.Want("the board", harness.List(board.Columns, board.Cells[4], strings.Join(frames[0].Boards[0].Cells, "")), "[3 X ]")

	c.Stop()
	c.Start()
	turn := c.WorldNow(w).Turns[0].AskId
	c.Want("her turn after a restart", turn, w.Turns[0].AskId)
	ada.Do(play, harness.Fields{"action": "pass"})
	due(2)
	harness.Must(c.StopAsk(t.Context(), &cellwardv1.StopAskRequest{Id: w.Id}))
	c.Want("her last turn", ada.Ask(w.Turns[0].AskId).Status, "cancelled")
	ada.Expect(409, "is stopped", play, harness.Fields{"action": "place"})
	w = worldEnd(c, w, "stopped")
	c.Want("passes", w.Passed, "0")
	harness.WantWords(t, harness.Must(c.ExportWorld(t.Context(), &cellwardv1.ExportWorldRequest{Id: w.Id})).Recording,
		`"parameters":{"cell":5}`)
	replayed(c, w)
}

func TestADryRunGivesLintsWarningsAndStartsNothing(t *testing.T) {
	t.Parallel()
	c := harness.NewCell(t, 1)
	misspelt := strings.Replace(harness.ExampleWorld("race"), `"actions"`, `"actoins"`, 1)
	w := harness.Must(c.StartWorld(t.Context(), &cellwardv1.StartWorldRequest{Template: misspelt, DryRun: true}))
	harness.WantWords(t, strings.Join(w.Warnings, "\n"), "actoins")
	harness.WantWords(t, strings.Join(w.Numbers, " "), "alice.distance")
	c.Want("worlds", len(harness.Must(c.ListWorlds(t.Context(), &cellwardv1.ListWorldsRequest{})).Worlds), "0")
}

func TestABadWorldIsRefusedOrStoppedAndStallsNothing(t *testing.T) {
	t.Parallel()
	c := harness.NewCell(t, 1)
	race := harness.ExampleWorld("race")
	for words, req := range map[string]*cellwardv1.StartWorldRequest{
		"template is empty": {},
		"actions[0].actor_type": {
			Template: strings.Replace(race, `"actor_type": "runner"`, `"actor_type": "walker"`, 1),
		},
		"64":                          {Template: strings.Repeat("[", 100_000)},
		`no agent "carol"`:            {Template: race, Seats: map[string]string{"carol": "echo"}},
		`no body named "scout"`:       {Template: race, Seats: map[string]string{"alice": "scout"}},
		`no cell named "two"`:         {Template: race, Seats: map[string]string{"alice": "echo@two"}},
		`no person named "ada"`:       {Template: race, Seats: map[string]string{"alice": "person:ada"}},
		`"kernel" is not a body`:      {Template: race, Seats: map[string]string{"alice": "kernel"}},
		"policy:first-valid":          {Template: race, Seats: map[string]string{"alice": "policy:best"}},
		"is not a level":              {Template: race, Scope: "f:ops/r:pit"},
		"not a number that the world": {Template: harness.ExampleWorld("market"), Variables: []string{"farmer.belief"}},
	} {
		_, err := c.StartWorld(t.Context(), req)
		harness.WantWords(t, err, words)
	}
	harness.WantCount(t, "asks", len(c.Asks("")), 0)

	endless := c.BeginWorld(&cellwardv1.StartWorldRequest{
		Template: strings.Replace(race, `"target": 10`, `"target": 1e18`, 1), MaxRounds: 1 << 30,
	})
	greedy := c.BeginWorld(&cellwardv1.StartWorldRequest{
		Template: strings.Replace(race, "$random(1, 3)", "$dice(1e15)", 1),
	})
	c.WantEnd(c.File("echo, still here"), "replied", "still here")
	harness.WantWords(t, worldEnd(c, endless, "failed").Summary, "at most 10000 steps")
	harness.WantWords(t, worldEnd(c, greedy, "failed").Summary, "actions[0].effects_on_success[0]")
	replayed(c, endless)
}
