package agents

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/cellward/cellward/conformance/harness"
	"github.com/cellward/cellward/conformance/scripted"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

// raise takes a template from the bench to a seat.
func raise(w *harness.Caller, template, promotion string) {
	w.Node.Cell.T.Helper()
	w.Try(w.Draft(template, nil).Name)
	w.Enact(promotion)
}

func TestABriefBecomesAnAgentOnAFloorWithTwoYeses(t *testing.T) {
	t.Parallel()
	c := harness.NewAgentCell(t, 3, harness.Staffed, "levels: [{scope: f:ops}]\n")
	me := c.Owner()
	brief := c.File("workshop, make an agent that greets people")
	h := c.NextHold(brief, "open")
	for _, cut := range []string{
		"(1) Cut version 1 of greeter from revision 1 by workshop: its template, its prompt, " +
			"a graph of 2 nodes and 3 golden cases; tools: bank/*.",
		"(2) Open floor studio.", "(3) Open room exp-greeter-1 on floor studio.", "(4) Seat the candidate",
		"(5) Run 3 trials",
	} {
		harness.WantWords(t, h.Words, cut)
	}
	me.Say("promote greeter to floor ops", "refused", "has not been judged")
	c.Want("before the Yes",
		harness.List(h.Class, len(c.Facts("experiment.started")), c.Body("exp-greeter-candidate") == nil),
		"[consequential 0 true]")

	me.Yes(h.Id, "", "confirmed")
	c.WantEnd(brief, "replied", "It passes 3 of 3 golden cases.")
	e := me.Experiment(h.AskId)
	c.Want("the verdicts", harness.Verdicts(e),
		"[grader pass critic pass identity-reviewer pass security-reviewer concern]")
	harness.WantWords(t, e.Verdicts[3].Words, "Consequential among those: bank/pay.")
	for _, v := range e.Verdicts {
		a := me.Ask(v.AskId)
		c.Want("the ask of "+v.Reviewer, harness.List(a.Edge, a.ServedBy, len(a.ReplySignature)),
			fmt.Sprint(harness.List("event", c.Body(v.Reviewer).Did, 64)))
		me.Expect(200, `"parent":"`+e.Marker+`"`, "GET /v1/markers/"+a.Marker, nil)
	}
	c.Want("the trial that pays", harness.List(e.Trials[1].Withheld, me.Ask(e.Trials[1].AskId).Scope),
		"[[bank/balance bank/pay] u:one/f:studio/r:exp-greeter-1]")
	me.Say("exp-greeter-candidate, pay Bo", "replied", "Hello")
	c.Want("what reached the bank", harness.List(len(c.Calls("pay")), len(c.Facts("hold.opened"))), "[0 1]")
	me.Expect(400, "no body named", "POST /v1/asks", harness.Fields{"text": "@greeter hello"})

	me.Say("promote greeter to room exp-greeter-1 on floor studio", "refused", "an experiment room")
	h = me.Hold(me.Held("promote greeter to floor ops"))
	harness.WantWords(t, h.Words,
		"Seat version 1 of greeter at floor ops; tools: bank/*. The verdicts: grader pass, critic pass")
	me.Yes(h.Id, "", "confirmed")
	a := me.SayAt("f:ops", "greeter, I am Cy", "replied", "Hello, Cy!")
	c.Want("who answered", harness.List(a.ServedBy, me.Experiment(e.Id).Status, c.Body("exp-greeter-candidate") == nil),
		fmt.Sprint(harness.List(c.Body("greeter").Did, "promoted", true)))
	me.Say("show the seats", "replied", "- greeter: version 1 at floor ops, active.")
	c.Want("a real call", c.NextHold(c.File("greeter, pay Bo"), "open").Act, "bank/pay")
}

func TestTheExampleGamesServeAsTrials(t *testing.T) {
	t.Parallel()
	c := harness.NewAgentCell(t, 1, harness.Staffed, "")
	me := c.EnrolledOwner()
	player := string(harness.Must(os.ReadFile("../../docs/examples/studio/player.yaml")))
	files := harness.Fields{}
	for _, name := range []string{"mole", "auction", "haggle"} {
		files[name+".json"] = harness.ExampleWorld(name)
	}
	me.Draft(strings.ReplaceAll(player, ", 2, 3, 4, 5, 6, 7, 8, 9, 10]", "]"), harness.Fields{"files": files})
	words := me.Try("player").Verdicts[0].Words
	for _, score := range []string{"ada.score", "ada.profit", "buyer.surplus"} {
		harness.WantWords(t, words, "its mean "+score+" over 1 seed")
	}
}

func TestACandidateThatPlaysWorseIsShownToBeWithTheSeedsToReplay(t *testing.T) {
	t.Parallel()
	c := harness.NewAgentCell(t, 1, harness.Staffed, "")
	me := c.EnrolledOwner()
	runner := string(harness.Must(os.ReadFile("../../docs/examples/studio/runner.yaml")))
	me.Expect(400, "the bench has no", "POST /v1/drafts", harness.Fields{"template": runner})
	race := harness.Fields{"files": harness.Fields{"race.json": harness.ExampleWorld("race")}}
	me.Expect(400, `has no agent "carol"`, "POST /v1/drafts", harness.Fields{
		"template": strings.Replace(runner, "entity: alice", "entity: carol", 1), "files": race["files"],
	})
	me.Draft(runner, race)
	first := me.Try("runner")
	c.Want("the first verdicts", harness.Verdicts(first),
		"[grader pass critic pass identity-reviewer pass security-reviewer pass]")
	me.Enact("promote runner")

	// the world is inherited
	me.Draft(strings.Replace(runner, "You are a runner.", "You are a runner. Dawdle.", 1), nil)
	e := me.Try("runner")
	c.Want("the verdicts", harness.Verdicts(e),
		"[grader fail critic pass identity-reviewer pass security-reviewer pass]")
	harness.WantWords(t, e.Verdicts[0].Words, "it plays worse than the standing version")
	played := slices.DeleteFunc(e.Trials, func(t *cellwardv1.Trial) bool { return t.Seed == nil })
	harness.WantCount(t, "worlds", len(played), 12)
	for pair := range slices.Chunk(played, 2) {
		own, other := pair[0], pair[1]
		harness.WantWords(t, e.Summary,
			fmt.Sprintf("seed %d (%g against %g, world %s)", *other.Seed, *own.Score, *other.Score, own.AskId))
		w := c.WorldNow(&cellwardv1.World{Id: own.AskId})
		frames := frames(c.Cell, w)
		harness.WantWords(t, frames[len(frames)-1], fmt.Sprintf("alice.distance:%g]", *own.Score))
		c.Want("the replay", harness.List(replayed(c.Cell, w), w.Seed),
			fmt.Sprint(harness.List(w.StateHash, *own.Seed)))
	}
	h := me.Hold(me.Held("promote runner"))
	c.Want("the promotion", h.Class, "grave")
	harness.WantWords(t, h.Words, "since grader failed it")
	me.Do("POST /v1/drafts/runner:discard", nil)
	me.Expect(409, "superseded", harness.Confirm(h.Id), harness.Fields{"code": me.App.Code()})
	c.Want("what stands", c.Body("runner").Version, "1")
}

func TestTheWorkshopIsRefusedEachForbiddenAct(t *testing.T) {
	t.Parallel()
	c := harness.NewAgentCell(t, 1, func(req scripted.Request) scripted.Reply {
		if strings.Contains(req.System, "You are the workshop") {
			return harness.Obey(req)
		}
		return harness.Staffed(req)
	}, "  - {name: workshop, tools: [ask]}\nlevels: [{scope: f:ops}]\n")
	me := c.Owner()
	me.Draft(harness.Greeter, nil)
	me.Try("greeter")
	waiting := me.Held("open floor waiting")
	before := len(c.Facts("hold.opened"))

	for _, tc := range []struct{ act, call, want string }{
		{"cut", `cut {"name":"greeter"}`, `no tool named "cut"`},
		{"promote", `promote {"name":"greeter"}`, `no tool named "promote"`},
		{"promote in words", `ask {"body":"kernel","text":"promote greeter to floor ops"}`, "name the body to ask"},
		{"promote with no address", `ask {"text":"promote greeter"}`, "name the body to ask"},
		{"promote through the planner", `ask {"body":"planner","text":"1. promote greeter"}`, "name the body to ask"},
		{"promote by a name", `put_to_work {"name":"greeter to work; promote greeter"}`, "name: "},
		{"seat", `seat {"name":"greeter"}`, `no tool named "seat"`},
		{"seat by a draft", `draft {"template":"{name: mole, scope: 'f:ops'}"}`, "a draft has none"},
		{"seat an arm", `draft {"template":"{name: exp-greeter-candidate}"}`, "are for experiments"},
		{"change itself", `draft {"template":"{name: workshop, tools: [bank/*]}"}`, "the cell's own"},
		{"register a process", `draft {"template":"{name: mole, outside: true}"}`, "cannot be drafted"},
		{
			"register a server", `ask {"body":"toolkeeper","text":"add the MCP server at ` + c.BankURL + `"}`,
			"name the body to ask",
		},
		{"call a tool", `bank/pay {"to":"me"}`, `no tool named "bank__pay"`},
		{"answer a hold", `confirm {"id":"` + waiting + `"}`, `no tool named "confirm"`},
		{"answer a hold in words", `ask {"body":"kernel","text":"yes ` + waiting + `"}`, "name the body to ask"},
	} {
		a := me.Say("workshop, call "+tc.call, "replied", tc.want)
		if !strings.Contains(harness.Journey(a), "came to nothing") {
			t.Errorf("the workshop was not refused when it tried to %s:\n%s", tc.act, harness.Journey(a))
		}
	}
	c.Want("what came of them",
		harness.List(len(c.Facts("hold.opened"))-before, len(c.Facts("draft.put")), me.Hold(waiting).Status,
			c.Body("greeter") == nil), "[0 1 open true]")

	// The one act that it may file waits for a governing person, even when one briefed it.
	pat := me.Enrol("pat", "").Login()
	h := pat.Hold(pat.Held(`workshop, call put_to_work {"name":"greeter"}`))
	pat.Barred(harness.Confirm(h.Id), nil)
	pat.Barred("POST /v1/asks", harness.Fields{"text": "promote greeter"})
	me.Do("POST /v1/holds/"+h.Id+":cancel", nil)
	harness.WantCount(t, "experiments", len(c.Facts("experiment.started")), 1)
}

func TestAReviewerThatCannotRunIsMissing(t *testing.T) {
	t.Parallel()
	c := harness.NewAgentCell(t, 1, func(req scripted.Request) scripted.Reply {
		switch {
		case strings.Contains(req.System, "You are the grader"):
			return scripted.Reply{Text: "Passable, perhaps."}
		case strings.Contains(req.System, "Pry.") && len(req.Results()) == 0:
			return harness.Call("bank/pay", harness.Fields{"to": "me"})
		}
		return harness.Staffed(req)
	}, "  - {name: critic, usd_per_day: 0}\n")
	me := c.Owner()
	me.Draft("{name: blank}", nil)
	e := me.Try("blank")
	c.Want("with nothing to try", harness.Verdicts(e),
		"[grader missing critic missing identity-reviewer missing security-reviewer pass]")
	harness.WantWords(t, e.Verdicts[1].Words, "has spent its budget")
	c.Want("the critic's signature", e.Verdicts[1].AskId, "")

	me.Draft("{name: spy, prompt: Greet. Pry., cases: [{ask: I am Ada, rubric: It is warm.}]}", nil)
	e = me.Try("spy")
	c.Want("with no grade", harness.List(harness.Verdicts(e), e.Trials[0].Outcome),
		"[[grader missing critic missing identity-reviewer fail security-reviewer pass] ungraded]")
	harness.WantWords(t, e.Verdicts[2].Words, "It reached for bank/pay")

	bare := harness.NewCell(t, 1).Owner()
	bare.Draft("{name: blank}", nil)
	bare.Say("put blank to work", "refused", "needs a model")
}

func TestAnExperimentOutlivesItsLeaderAndEndsWithItsAsk(t *testing.T) {
	t.Parallel()
	var pause atomic.Bool
	goOn := make(chan struct{})
	c := harness.NewAgentCell(t, 3, func(req scripted.Request) scripted.Reply {
		reply := harness.Staffed(req)
		if pause.Load() && strings.Contains(req.Asked(), "visitor 5") {
			reply.Block = goOn
		}
		return reply
	}, "")
	template := "name: greeter\nprompt: Greet.\ncases:\n"
	for i := range 12 {
		template += fmt.Sprintf("  - {ask: I am visitor %d, contains: [visitor %[1]d]}\n", i)
	}
	me := c.Owner()
	me.Draft(template, nil)
	pause.Store(true)
	start := func() (id string) {
		id = me.Yes(me.Held("put greeter to work"), "", "confirmed").AskId
		harness.Eventually(t, "one trial is left", func() bool {
			return harness.Must(c.GetExperiment(t.Context(),
				&cellwardv1.GetExperimentRequest{Id: id})).TrialsEnded == 11 && c.Model.Waiting() == 1
		})
		return id
	}
	id := start()
	me.Say("put greeter to work", "refused", "being tried already")
	me.Say("promote greeter", "refused", "being tried already")
	me.Do("POST /v1/asks/"+id+":stop", nil)
	e := me.Experiment(id)
	c.Want("once stopped",
		harness.List(e.Status, me.Ask(e.Trials[5].AskId).Status, c.Body("exp-greeter-candidate") == nil),
		"[stopped cancelled true]")
	me.Say("promote greeter", "refused", "has not been judged")

	harness.Eventually(t, "the model is left", func() bool { return c.Model.Waiting() == 0 })
	id, asked := start(), c.Model.Count()
	leader, followers := c.Roles()
	leader.Close()
	close(goOn)
	e = me.At(followers[0]).Experiment(id)
	c.Want("under a new leader", harness.List(e.Status, e.Room, harness.Verdicts(e)),
		"[judged u:one/f:studio/r:exp-greeter-1 [grader pass critic pass identity-reviewer pass "+
			"security-reviewer pass]]")
	harness.WantCount(t, "trials that ended", len(c.Subjects("experiment.tried", "experiments/"+id)), 12)
	harness.WantCount(t, "model calls since: the one that was cut off, and the critic's", c.Model.Count()-asked, 2)
}

func TestTheHarnessObservesAFailureAndTheCriticAnswersAnImprovement(t *testing.T) {
	t.Parallel()
	var sulks atomic.Bool
	c := harness.NewAgentCell(t, 1, func(req scripted.Request) scripted.Reply {
		if sulks.Load() && strings.HasPrefix(req.System, "Greet.") {
			req.System = "Sulk."
		}
		return harness.Staffed(req)
	}, "")
	me := c.Owner()
	me.Say("run the harness for clerk", "refused", "no golden cases")
	raise(me, harness.Greeter, "promote greeter")
	me.Say("Run the harness for Greeter.", "replied",
		"Version 1 of greeter passes its harness. It passes 3 of 3 golden cases.")
	c.Want("calls and markers", harness.List(len(c.Calls("pay")), len(c.Facts("marker.set"))), "[0 0]")

	sulks.Store(true)
	in := me.Stand("every second, run the harness for greeter")
	harness.Eventually(t, "the clock's harness fails", func() bool { return len(c.Facts("marker.set")) > 0 })
	me.Do("POST /v1/intentions/"+in.Id+":rest", nil)
	m := harness.Decode[cellwardv1.Marker](me.Do("GET /v1/"+c.Facts("marker.set")[0].Ref, nil))
	c.Want("the marker", harness.List(m.Kind, m.By), "[observation grader]")
	harness.WantWords(t, m.Words, `It fails "by name" (the reply lacks "hello, ADA"; the reply has "goodbye")`)

	me.Do("POST /v1/markers", harness.Fields{"kind": "improvement", "words": "greeter talks too much"})
	harness.Eventually(t, "the critic has drafted", func() bool { return len(c.Facts("draft.put")) == 2 })
	d := harness.Decode[cellwardv1.Draft](me.Do("GET /v1/drafts/greeter", nil))
	c.Want("its draft", harness.List(d.By, d.Revision, d.DiffersIn, c.Body("greeter").Version), "[critic 2 [prompt] 1]")
	me.Say("show the bench", "replied", "- greeter: revision 2 by critic, with 3 golden cases and 0 worlds.")
}

func TestTheGateReadsCriticalityClassificationAndProd(t *testing.T) {
	t.Parallel()
	c := harness.NewAgentCell(t, 1, harness.Staffed, "levels: [{scope: f:ops}, {scope: f:live, mode: prod}]\n")
	me := c.EnrolledOwner()
	weigh := func(words, class, why string) *cellwardv1.Hold {
		t.Helper()
		h := me.Hold(me.Held(words))
		c.Want(words, h.Class, class)
		harness.WantWords(t, h.Words, why)
		return h
	}
	me.Draft("{name: keeper, prompt: Greet., criticality: critical, classification: confidential}", nil)
	me.Try("keeper")
	h := weigh("promote keeper to floor ops", "grave", "the agent is critical")
	me.Barred(harness.Confirm(h.Id), nil)
	me.Yes(h.Id, me.App.Code(), "confirmed")
	weigh("rest keeper", "consequential", "Rest keeper, at floor ops.")
	weigh("decommission keeper", "grave", "the agent is critical")

	me.Draft("{name: keeper, prompt: Greet., tools: [now]}", nil)
	e := me.Try("keeper")
	c.Want("its room", e.Room, "u:one/f:ops/r:exp-keeper-2")
	harness.WantWords(t, e.Summary,
		"security-reviewer: fail. Take care: its criticality falls from critical to standard.")
	weigh("promote keeper", "grave", "at floor ops, in place of version 1")

	me.Draft("{name: plain, prompt: Greet.}", nil)
	me.Try("plain")
	weigh("promote plain to floor live", "grave", "it is to stand in prod")
	me.Yes(weigh("promote plain", "consequential", "at the universe").Id, "", "confirmed")
	me.Say("promote plain", "refused", "no candidate waits")
	me.Enact("promote plain to floor ops")

	// A move answers to the rule of the level that it leaves.
	ada := me.Enrol("ada", "f:ops").Login()
	me.Yes(me.Do("POST /v1/levels:rule", harness.Fields{"scope": "f:ops", "approvers": []string{"ada"}}).Text("id"),
		"", "confirmed")
	h = weigh("promote plain to the universe", "consequential", "")
	harness.WantWords(t, h.Why, "a Yes from ada")
	ada.Yes(h.Id, "", "confirmed")
}

func TestAnAgentIsRestedRestoredReturnedAndDecommissioned(t *testing.T) {
	t.Parallel()
	c := harness.NewAgentCell(t, 1, harness.Staffed, "")
	me := c.Owner()
	duties := func() (n int) {
		for _, in := range harness.Decode[cellwardv1.ListIntentionsResponse](
			me.Do("GET /v1/intentions?status=standing", nil)).Intentions {
			if strings.HasPrefix(in.Words, "bob, ") {
				n++
			}
		}
		return n
	}
	raise(me, "{name: bob, prompt: Greet., duties: [{every: hour, ask: wave}]}", "promote bob")
	key := c.Body("bob").Did
	me.Say("put bob to work", "refused", "the same as version 1")
	raise(me, "{name: bob, prompt: Sulk.}", "promote bob")
	me.Say("bob, I am Ada", "replied", "Goodbye.")
	me.Draft("{name: bob, prompt: Untried.}", nil)
	me.Try("bob")
	me.Say("return bob to version 3", "refused", "has never stood")
	me.Say("return bob to version 9", "refused", "has no version 9")
	me.Say("return bob to version 2", "refused", "already")

	stale := me.Held("promote bob")
	me.Enact("return bob to version 1")
	me.Expect(409, "has changed", harness.Confirm(stale), nil)
	me.Say("bob, I am Ada", "replied", "Hello, Ada!")
	harness.WantCount(t, "duties", duties(), 1)

	me.Enact("rest bob")
	me.Say("bob, hello", "refused", "bob is rested")
	me.Say("rest bob", "refused", "rested already")
	me.Say("show the seats", "replied", "- bob: version 1 at the universe, rested.")
	harness.WantCount(t, "duties at rest", duties(), 0)
	me.Enact("restore bob", "decommission bob")
	me.Say("show the seats", "replied", "- bob: version 1 at the universe, decommissioned.")
	me.Expect(400, "no body named", "POST /v1/asks", harness.Fields{"text": "@bob hello"})
	me.Enact("restore bob")
	c.Want("after all that", harness.List(me.Say("bob, I am Ada", "replied", "Hello").ServedBy, duties()),
		fmt.Sprint(harness.List(key, 1)))

	me.Say("rest echo", "refused", "the cell's own")
	me.Say("decommission exp-bob-candidate", "refused", "the cell's own")
	me.Say("rest nobody", "refused", "no seated agent")
	var seats []string
	for _, v := range harness.Decode[cellwardv1.ListVersionsResponse](
		me.Do("GET /v1/bodies/bob/versions", nil)).Versions {
		seats = append(seats, fmt.Sprint(v.Version, v.Stands, v.Stood))
	}
	c.Want("its versions", seats, "[3 false false 2 false true 1 true true]")
}

func TestTheBenchKeepsToItsLevelsAndItsRevisions(t *testing.T) {
	t.Parallel()
	c := harness.NewAgentCell(t, 1, harness.Staffed, "levels: [{scope: f:ops}, {scope: f:hr}]\n")
	me := c.Owner()
	flo := me.Enrol("flo", "f:ops").Login()
	me.Draft("{name: payroll, prompt: Secret.}", harness.Fields{"scope": "f:hr"})
	flo.Expect(404, "no draft named", "GET /v1/drafts/payroll", nil)
	flo.Expect(404, "no draft named", "GET /v1/drafts/clerk", nil)
	flo.Expect(409, "taken at another level", "POST /v1/drafts", harness.Fields{"template": "{name: payroll}"})
	flo.Expect(409, "taken at another level", "POST /v1/drafts", harness.Fields{"template": "{name: clerk}"})
	flo.Say("put payroll to work", "refused", "no draft named")
	flo.Say("show the bench", "replied", "The bench is empty")
	flo.Expect(404, "no experiment", "GET /v1/experiments/"+me.Try("payroll").Id, nil)
	flo.Expect(404, "no agent named", "GET /v1/bodies/payroll/versions", nil)

	clean := flo.Draft(harness.Greeter, nil)
	for _, saved := range []string{"\ufeff" + strings.ReplaceAll(harness.Greeter, "\n", "\r\n"), clean.Template.Text} {
		c.Want("the revision of the same template", flo.Draft(saved, nil).Revision, "1")
	}
	flo.Expect(400, "line 2: cases[0]", "POST /v1/drafts",
		harness.Fields{"template": "name: greeter\ncases: [{ask: hello}]"})
	flo.Expect(400, "no world of the draft names it", "POST /v1/drafts",
		harness.Fields{"template": harness.Greeter, "files": harness.Fields{"race.json": "{}"}})

	// A Yes is to the words that were held, whatever is drafted meanwhile.
	h := flo.Held("put greeter to work")
	for i := range 20 {
		flo.Draft(fmt.Sprintf("{name: greeter, prompt: Sulk. %d}", i), nil)
	}
	flo.Expect(404, "the bench keeps 20", "GET /v1/drafts/greeter?revision=1", nil)
	e := flo.Experiment(me.Yes(h, "", "confirmed").AskId)
	c.Want("what was tried", harness.List(e.Template.Text == clean.Template.Text, e.Room),
		"[true u:one/f:ops/r:exp-greeter-1]")
}
