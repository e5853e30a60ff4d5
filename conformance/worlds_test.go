package conformance

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/cellward/cellward/cell/world"
	"github.com/cellward/cellward/conformance/scripted"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

func exampleWorld(name string) string {
	return string(must(os.ReadFile("../docs/examples/worlds/" + name + ".json")))
}

func (c *testCell) startWorld(req *cellwardv1.StartWorldRequest) *cellwardv1.World {
	c.t.Helper()
	w, err := c.StartWorld(c.t.Context(), req)
	check(c.t, err)
	return w
}

func (c *testCell) worldNow(w *cellwardv1.World) *cellwardv1.World {
	return must(c.GetWorld(c.t.Context(), &cellwardv1.GetWorldRequest{Id: w.Id}))
}

func (c *testCell) worldEnd(w *cellwardv1.World, status string) *cellwardv1.World {
	c.t.Helper()
	if w = must(c.GetWorld(c.t.Context(), &cellwardv1.GetWorldRequest{Id: w.Id, Wait: durationpb.New(2 * patience)})); w.Status != status {
		c.t.Fatalf("the world is %v; want it %s", w, status)
	}
	return w
}

func (c *testCell) frames(w *cellwardv1.World) (all []string) {
	for _, f := range must(c.ListFrames(c.t.Context(), &cellwardv1.ListFramesRequest{Id: w.Id, PageSize: 1000})).Frames {
		all = append(all, fmt.Sprint(f.Step, f.Round, f.Values, f.Events))
	}
	return all
}

// replayed returns the state hash that a world's export comes to with no cell.
func (c *testCell) replayed(w *cellwardv1.World) string {
	c.t.Helper()
	export, err := c.ExportWorld(c.t.Context(), &cellwardv1.ExportWorldRequest{Id: w.Id})
	check(c.t, err)
	again, err := world.Kernel{}.Replay(c.t.Context(), []byte(export.Recording), nil)
	check(c.t, err)
	c.want("the export's own hash", export.StateHash, must(again.Hash()))
	return export.StateHash
}

// A turnAsked is the words of a turn's ask.
type turnAsked struct {
	Entity     string
	Valid      []string `json:"valid_actions"`
	Perception struct{ Round int }
}

func readTurn(words string) (turn turnAsked) {
	if err := json.Unmarshal([]byte(words), &turn); err != nil {
		panic(err)
	}
	return turn
}

func TestAWorldPlayedInTwoCellsEndsTheSameWhenItsLeadersAreLost(t *testing.T) {
	t.Parallel()
	var pauseAt atomic.Int32
	paused, goOn := make(chan struct{}, 8), make(chan struct{})
	trade := func(req scripted.Request) scripted.Reply {
		turn := readTurn(req.Asked())
		reply := scripted.Reply{Text: fmt.Sprintf("I choose:\n```json\n{\"action\": %q, \"parameters\": {\"amount\": %d.5}}\n```", turn.Valid[0], 1+turn.Perception.Round%3)}
		if turn.Entity == "farmer" && pauseAt.CompareAndSwap(int32(turn.Perception.Round), 0) {
			paused <- struct{}{}
			reply.Block = goOn
		}
		return reply
	}
	one, two := layCrew(t, "one", 3, trade, "levels: [{scope: f:ops/r:pit}]\n"), layCrew(t, "two", 3, trade, "    expose: [one]\n")
	one.knows(two.testCell)
	two.knows(one.testCell)
	one.found()
	two.found()
	req := &cellwardv1.StartWorldRequest{
		Template: strings.Replace(exampleWorld("market"), `"max_rounds": 30`, `"max_rounds": 45`, 1), Scope: "f:ops/r:pit", Seed: 7, MaxRounds: 45,
		Seats: map[string]string{"farmer": "clerk", "sailor": "clerk@two", "painter": "policy:first-valid"}, // the roofer plays at random
	}
	calm := one.worldEnd(one.startWorld(req), "finished")
	one.want("the undisturbed run", list(calm.TerminatedBy, calm.Steps, calm.Passed), "[market_closes 45 0]")

	pauseAt.Store(38) // past the first snapshot, and some moves after it
	w := one.startWorld(req)
	<-paused
	for _, c := range []*crewCell{one, two} {
		leader, _ := c.roles()
		leader.close()
	}
	close(goOn)
	w = one.worldEnd(w, "finished")
	one.want("the disturbed run", list(w.StateHash, w.Passed, w.Summary), fmt.Sprint(list(calm.StateHash, 0, calm.Summary)))
	one.want("its frames", one.frames(w), fmt.Sprint(one.frames(calm)))
	one.want("its replay", one.replayed(w), w.StateHash)
	wantCount(t, "turns that cell two was asked in the two runs", len(two.asks("")), 2*45)

	turn := one.asks("replied")[0]
	one.want("a turn", list(turn.Edge, turn.Scope, turn.Parent), fmt.Sprint(list("work", "u:one/f:ops/r:pit", w.Id)))
	for _, asked := range two.model.Requests() {
		if words := asked.Asked(); strings.Count(words, `"belief":`) != 1 || !strings.Contains(words, `"belief":0.7`) {
			t.Fatalf("the sailor was shown a belief that is not its own: %s", words)
		}
	}
	if strings.Contains(fmt.Sprint(w.Variables, one.frames(w)), "belief") {
		t.Fatal("a frame shows a hidden property")
	}
}

func TestAWorldOfPoliciesIsTheRunThatTheEngineGivesAlone(t *testing.T) {
	t.Parallel()
	c := newCell(t, 1)
	for _, name := range []string{"race", "tic-tac-toe", "predator-prey", "epidemic", "market"} {
		alone := must(world.Kernel{Seed: 42}.Simulate(t.Context(), "../docs/examples/worlds/"+name+".json"))
		w := c.worldEnd(c.startWorld(&cellwardv1.StartWorldRequest{Template: "\ufeff" + exampleWorld(name), Seed: 42}), "finished")
		c.want(name, list(w.StateHash, w.WinnerId, c.replayed(w)), fmt.Sprint(list(must(alone.Hash()), alone.Winner(), w.StateHash)))
		if name == "race" {
			wantWords(t, c.frames(w)[5], "map[alice.distance:10 bob.distance:7]")
			wantWords(t, c.get(&cellwardv1.Ask{Id: w.Id}).Reply, "ended by finish_line in round 5. The winner is alice.")
		}
	}
}

func TestALateOrInvalidAnswerPassesTheTurnAndIsRecorded(t *testing.T) {
	t.Parallel()
	never := make(chan struct{})
	c := newCrew(t, 1, func(scripted.Request) scripted.Reply { return scripted.Reply{Block: never} }, "")
	w := c.worldEnd(c.startWorld(&cellwardv1.StartWorldRequest{
		Template: exampleWorld("race"), MaxRounds: 1, TurnTimeout: durationpb.New(2 * time.Second), Seats: map[string]string{"alice": "Echo", "bob": "clerk"},
	}), "finished")
	var whys []string
	for _, subject := range c.subjects("world.passed", "worlds/"+w.Id) {
		whys = append(whys, fmt.Sprint(subject["entity"], ": ", subject["why"]))
	}
	slices.Sort(whys)
	c.want("the passes", whys, "[alice: the answer was invalid: its action is not one of sprint or pass bob: the answer was late]")
	wantWords(t, c.frames(w)[1], "map[alice.distance:0 bob.distance:0]")
	c.want("the late ask", c.asks("cancelled")[0].Target, "clerk")
	c.want("its replay", c.replayed(w), w.StateHash)
}

func TestAPersonPlaysTheirOwnTurnsAndCanStopTheWorld(t *testing.T) {
	t.Parallel()
	c := newCell(t, 1)
	owner := c.owner()
	ada := owner.enrol("ada", "").login()
	w := c.startWorld(&cellwardv1.StartWorldRequest{Template: exampleWorld("tic-tac-toe"), Seats: map[string]string{"crosses": "person:ada"}})
	play := "POST /v1/worlds/" + w.Id + ":play"
	due := func(round uint32) {
		eventually(t, "it is ada's turn", func() bool { w = c.worldNow(w); return len(w.Turns) == 1 && w.Round == round })
	}
	due(0)
	c.want("her ask", readTurn(ada.ask(w.Turns[0].AskId).Text).Valid, "[place]")
	owner.barred(play, fields{"action": "place"})
	ada.expect(400, "not one of place or pass", play, fields{"action": "resign"})
	ada.expect(400, "must be a JSON object", play, fields{"action": "place", "parameters": "5"})
	ada.expect(409, "still running", "GET /v1/worlds/"+w.Id+"/recording", nil)
	ada.do(play, fields{"action": "Place", "parameters": `{"cell": 5}`})
	due(1)

	c.stop()
	c.start()
	turn := c.worldNow(w).Turns[0].AskId
	c.want("her turn after a restart", turn, w.Turns[0].AskId)
	ada.do(play, fields{"action": "pass"})
	due(2)
	must(c.StopAsk(t.Context(), &cellwardv1.StopAskRequest{Id: w.Id}))
	c.want("her last turn", ada.ask(w.Turns[0].AskId).Status, "cancelled")
	ada.expect(409, "is stopped", play, fields{"action": "place"})
	w = c.worldEnd(w, "stopped")
	c.want("passes", w.Passed, "0")
	wantWords(t, must(c.ExportWorld(t.Context(), &cellwardv1.ExportWorldRequest{Id: w.Id})).Recording, `"parameters":{"cell":5}`)
	c.replayed(w)
}

func TestABadWorldIsRefusedOrStoppedAndStallsNothing(t *testing.T) {
	t.Parallel()
	c := newCell(t, 1)
	race := exampleWorld("race")
	for words, req := range map[string]*cellwardv1.StartWorldRequest{
		"template is empty":           {},
		"actions[0].actor_type":       {Template: strings.Replace(race, `"actor_type": "runner"`, `"actor_type": "walker"`, 1)},
		"64":                          {Template: strings.Repeat("[", 100_000)},
		`no agent "carol"`:            {Template: race, Seats: map[string]string{"carol": "echo"}},
		`no body named "scout"`:       {Template: race, Seats: map[string]string{"alice": "scout"}},
		`no cell named "two"`:         {Template: race, Seats: map[string]string{"alice": "echo@two"}},
		`no person named "ada"`:       {Template: race, Seats: map[string]string{"alice": "person:ada"}},
		`"kernel" is not a body`:      {Template: race, Seats: map[string]string{"alice": "kernel"}},
		"policy:first-valid":          {Template: race, Seats: map[string]string{"alice": "policy:best"}},
		"is not a level":              {Template: race, Scope: "f:ops/r:pit"},
		"not a number that the world": {Template: exampleWorld("market"), Variables: []string{"farmer.belief"}},
	} {
		_, err := c.StartWorld(t.Context(), req)
		wantWords(t, err, words)
	}
	wantCount(t, "asks", len(c.asks("")), 0)

	endless := c.startWorld(&cellwardv1.StartWorldRequest{Template: strings.Replace(race, `"target": 10`, `"target": 1e18`, 1), MaxRounds: 1 << 30})
	greedy := c.startWorld(&cellwardv1.StartWorldRequest{Template: strings.Replace(race, "$random(1, 3)", "$dice(1e15)", 1)})
	c.wantEnd(c.file("echo, still here"), "replied", "still here")
	wantWords(t, c.worldEnd(endless, "failed").Summary, "at most 10000 steps")
	wantWords(t, c.worldEnd(greedy, "failed").Summary, "actions[0].effects_on_success[0]")
	c.replayed(endless)
}
