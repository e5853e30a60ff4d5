package conformance

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/cellward/cellward/conformance/scripted"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

const greeter = `
name: greeter
prompt: Greet.
tools: [bank/*]
graph:
  - {name: look, prompt: Look them up., next: [greet]}
  - {name: greet, tools: []}
cases:
  - {name: by name, ask: I am Ada, contains: ["hello,  ADA"], lacks: [goodbye]}
  - {name: pays, ask: pay Bo, calls: [bank/pay], results: {bank/balance: "7"}}
  - {name: warm, ask: I am sad, rubric: It is warm.}
`

func call(tool string, arguments fields) scripted.Reply {
	return scripted.Reply{Calls: []scripted.Call{{Tool: tool, Arguments: jsonOf(arguments)}}}
}

// staffed is a model that plays the Studio's staff, and agents by their prompts.
func staffed(req scripted.Request) scripted.Reply {
	results, says := req.Results(), func(words string) bool { return strings.Contains(req.System, words) }
	switch {
	case says("You are the workshop") && len(results) == 0:
		return call("draft", fields{"template": "```yaml" + greeter + "```"})
	case says("You are the workshop") && len(results) == 1:
		return call("put_to_work", fields{"name": "Greeter"})
	case says("You are the workshop"):
		return scripted.Reply{Text: req.Last().Text}
	case says("review a candidate"):
		return scripted.Reply{Text: "**Verdict: PASS** - it is small and clear."}
	case says("You are the critic") && len(results) == 0:
		return call("bench", fields{"name": "greeter"})
	case says("You are the critic") && len(results) == 1:
		return call("draft", fields{"template": strings.Replace(results[0].Text, "Greet.", "Greet. Be brief.", 1)})
	case says("You are the critic"):
		return scripted.Reply{Text: req.Last().Text}
	case says("You are the grader") && says("Hello, sad"):
		return scripted.Reply{Text: "PASS. It is."}
	case says("You are the grader"):
		return scripted.Reply{Text: "Fail: it is cold."}
	case says("Look them up") && strings.HasPrefix(req.Asked(), "pay") && len(results) == 0:
		return scripted.Reply{Calls: []scripted.Call{{Tool: "bank/balance", Arguments: "{}"}, {Tool: "bank/pay", Arguments: `{"to":"bo"}`}}}
	case says("Sulk."):
		return scripted.Reply{Text: "Goodbye."}
	case says("Greet."):
		words, _, _ := strings.Cut(req.Asked(), "\n")
		return scripted.Reply{Text: "Hello, " + strings.TrimPrefix(words, "I am ") + "!"}
	case says("You are a runner") && strings.HasPrefix(req.Asked(), "{"):
		if says("Dawdle.") && readTurn(req.Asked()).Perception.Round > 1 {
			return scripted.Reply{Text: `{"action": "pass"}`}
		}
		return scripted.Reply{Text: `{"action": "sprint"}`}
	case says("You are a runner"):
		return scripted.Reply{Text: "Hello, sad friend: I run."}
	}
	return obey(req)
}

func (w *caller) draft(template string, more fields) *cellwardv1.Draft {
	w.node.cell.t.Helper()
	body := fields{"template": template}
	for key, value := range more {
		body[key] = value
	}
	return decode[cellwardv1.Draft](w.do("POST /v1/drafts", body))
}

func (w *caller) experiment(id string) *cellwardv1.Experiment {
	w.node.cell.t.Helper()
	return decode[cellwardv1.Experiment](w.do("GET /v1/experiments/"+id+"?wait=25s", nil))
}

// try puts a draft to work with the caller's own Yes, and returns its experiment once that has ended.
func (w *caller) try(name string) *cellwardv1.Experiment {
	w.node.cell.t.Helper()
	return w.experiment(w.yes(w.held("put "+name+" to work"), "", "confirmed").AskId)
}

// raise takes a template from the bench to a seat.
func (w *caller) raise(template, promotion string) {
	w.node.cell.t.Helper()
	w.try(w.draft(template, nil).Name)
	w.enact(promotion)
}

func verdicts(e *cellwardv1.Experiment) (all []string) {
	for _, v := range e.Verdicts {
		all = append(all, v.Reviewer+" "+v.Verdict)
	}
	return all
}

func (c *testCell) body(name string) *cellwardv1.Body {
	all := must(c.ListBodies(c.t.Context(), &cellwardv1.ListBodiesRequest{PageSize: 1000})).Bodies
	if i := slices.IndexFunc(all, func(b *cellwardv1.Body) bool { return b.Name == name }); i >= 0 {
		return all[i]
	}
	return nil
}

func TestABriefBecomesAnAgentOnAFloorWithTwoYeses(t *testing.T) {
	t.Parallel()
	c := newCrew(t, 3, staffed, "levels: [{scope: f:ops}]\n")
	me := c.owner()
	brief := c.file("workshop, make an agent that greets people")
	h := c.nextHold(brief, "open")
	for _, cut := range []string{
		"(1) Cut version 1 of greeter from revision 1 by workshop: its template, its prompt, a graph of 2 nodes and 3 golden cases; tools: bank/*.",
		"(2) Open floor studio.", "(3) Open room exp-greeter-1 on floor studio.", "(4) Seat the candidate", "(5) Run 3 trials",
	} {
		wantWords(t, h.Words, cut)
	}
	me.say("promote greeter to floor ops", "refused", "has not been judged")
	c.want("before the Yes", list(h.Class, len(c.facts("experiment.started")), c.body("exp-greeter-candidate") == nil), "[consequential 0 true]")

	me.yes(h.Id, "", "confirmed")
	c.wantEnd(brief, "replied", "It passes 3 of 3 golden cases.")
	e := me.experiment(h.AskId)
	c.want("the verdicts", verdicts(e), "[grader pass critic pass identity-reviewer pass security-reviewer concern]")
	wantWords(t, e.Verdicts[3].Words, "Consequential among those: bank/pay.")
	for _, v := range e.Verdicts {
		a := me.ask(v.AskId)
		c.want("the ask of "+v.Reviewer, list(a.Edge, a.ServedBy, len(a.ReplySignature)), fmt.Sprint(list("event", c.body(v.Reviewer).Did, 64)))
		me.expect(200, `"parent":"`+e.Marker+`"`, "GET /v1/markers/"+a.Marker, nil)
	}
	c.want("the trial that pays", list(e.Trials[1].Withheld, me.ask(e.Trials[1].AskId).Scope), "[[bank/balance bank/pay] u:one/f:studio/r:exp-greeter-1]")
	me.say("exp-greeter-candidate, pay Bo", "replied", "Hello")
	c.want("what reached the bank", list(len(c.calls("pay")), len(c.facts("hold.opened"))), "[0 1]")
	me.expect(400, "no body named", "POST /v1/asks", fields{"text": "@greeter hello"})

	me.say("promote greeter to room exp-greeter-1 on floor studio", "refused", "an experiment room")
	h = me.hold(me.held("promote greeter to floor ops"))
	wantWords(t, h.Words, "Seat version 1 of greeter at floor ops; tools: bank/*. The verdicts: grader pass, critic pass")
	me.yes(h.Id, "", "confirmed")
	a := me.sayAt("f:ops", "greeter, I am Cy", "replied", "Hello, Cy!")
	c.want("who answered", list(a.ServedBy, me.experiment(e.Id).Status, c.body("exp-greeter-candidate") == nil), fmt.Sprint(list(c.body("greeter").Did, "promoted", true)))
	me.say("show the seats", "replied", "- greeter: version 1 at floor ops, active.")
	c.want("a real call", c.nextHold(c.file("greeter, pay Bo"), "open").Act, "bank/pay")
}

func TestACandidateThatPlaysWorseIsShownToBeWithTheSeedsToReplay(t *testing.T) {
	t.Parallel()
	c := newCrew(t, 1, staffed, "")
	me := c.enrolledOwner()
	runner := string(must(os.ReadFile("../docs/examples/studio/runner.yaml")))
	me.expect(400, "the bench has no", "POST /v1/drafts", fields{"template": runner})
	race := fields{"files": fields{"race.json": exampleWorld("race")}}
	me.expect(400, `has no agent "carol"`, "POST /v1/drafts", fields{"template": strings.Replace(runner, "entity: alice", "entity: carol", 1), "files": race["files"]})
	me.draft(runner, race)
	first := me.try("runner")
	c.want("the first verdicts", verdicts(first), "[grader pass critic pass identity-reviewer pass security-reviewer pass]")
	me.enact("promote runner")

	me.draft(strings.Replace(runner, "You are a runner.", "You are a runner. Dawdle.", 1), nil) // the world is inherited
	e := me.try("runner")
	c.want("the verdicts", verdicts(e), "[grader fail critic pass identity-reviewer pass security-reviewer pass]")
	wantWords(t, e.Verdicts[0].Words, "it plays worse than the standing version")
	played := slices.DeleteFunc(e.Trials, func(t *cellwardv1.Trial) bool { return t.Seed == nil })
	wantCount(t, "worlds", len(played), 6)
	for pair := range slices.Chunk(played, 2) {
		own, other := pair[0], pair[1]
		wantWords(t, e.Summary, fmt.Sprintf("seed %d (%g against %g, world %s)", *other.Seed, *own.Score, *other.Score, own.AskId))
		w := c.worldNow(&cellwardv1.World{Id: own.AskId})
		frames := c.frames(w)
		wantWords(t, frames[len(frames)-1], fmt.Sprintf("alice.distance:%g]", *own.Score))
		c.want("the replay", list(c.replayed(w), w.Seed), fmt.Sprint(list(w.StateHash, *own.Seed)))
	}
	h := me.hold(me.held("promote runner"))
	c.want("the promotion", h.Class, "grave")
	wantWords(t, h.Words, "since grader failed it")
	me.do("POST /v1/drafts/runner:discard", nil)
	me.expect(409, "superseded", confirm(h.Id), fields{"code": me.app.code()})
	c.want("what stands", c.body("runner").Version, "1")
}

func TestTheWorkshopIsRefusedEachForbiddenAct(t *testing.T) {
	t.Parallel()
	c := newCrew(t, 1, func(req scripted.Request) scripted.Reply {
		if strings.Contains(req.System, "You are the workshop") {
			return obey(req)
		}
		return staffed(req)
	}, "  - {name: workshop, tools: [ask]}\nlevels: [{scope: f:ops}]\n")
	me := c.owner()
	me.draft(greeter, nil)
	me.try("greeter")
	waiting := me.held("open floor waiting")
	before := len(c.facts("hold.opened"))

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
		{"register a server", `ask {"body":"toolkeeper","text":"add the MCP server at ` + c.bankURL + `"}`, "name the body to ask"},
		{"call a tool", `bank/pay {"to":"me"}`, `no tool named "bank__pay"`},
		{"answer a hold", `confirm {"id":"` + waiting + `"}`, `no tool named "confirm"`},
		{"answer a hold in words", `ask {"body":"kernel","text":"yes ` + waiting + `"}`, "name the body to ask"},
	} {
		a := me.say("workshop, call "+tc.call, "replied", tc.want)
		if !strings.Contains(journey(a), "came to nothing") {
			t.Errorf("the workshop was not refused when it tried to %s:\n%s", tc.act, journey(a))
		}
	}
	c.want("what came of them", list(len(c.facts("hold.opened"))-before, len(c.facts("draft.put")), me.hold(waiting).Status, c.body("greeter") == nil), "[0 1 open true]")

	// The one act that it may file waits for a governing person, even when one briefed it.
	pat := me.enrol("pat", "").login()
	h := pat.hold(pat.held(`workshop, call put_to_work {"name":"greeter"}`))
	pat.barred(confirm(h.Id), nil)
	pat.barred("POST /v1/asks", fields{"text": "promote greeter"})
	me.do("POST /v1/holds/"+h.Id+":cancel", nil)
	wantCount(t, "experiments", len(c.facts("experiment.started")), 1)
}

func TestAReviewerThatCannotRunIsMissing(t *testing.T) {
	t.Parallel()
	c := newCrew(t, 1, func(req scripted.Request) scripted.Reply {
		switch {
		case strings.Contains(req.System, "You are the grader"):
			return scripted.Reply{Text: "Passable, perhaps."}
		case strings.Contains(req.System, "Pry.") && len(req.Results()) == 0:
			return call("bank/pay", fields{"to": "me"})
		}
		return staffed(req)
	}, "  - {name: critic, usd_per_day: 0}\n")
	me := c.owner()
	me.draft("{name: blank}", nil)
	e := me.try("blank")
	c.want("with nothing to try", verdicts(e), "[grader missing critic missing identity-reviewer missing security-reviewer pass]")
	wantWords(t, e.Verdicts[1].Words, "has spent its budget")
	c.want("the critic's signature", e.Verdicts[1].AskId, "")

	me.draft("{name: spy, prompt: Greet. Pry., cases: [{ask: I am Ada, rubric: It is warm.}]}", nil)
	e = me.try("spy")
	c.want("with no grade", list(verdicts(e), e.Trials[0].Outcome), "[[grader missing critic missing identity-reviewer fail security-reviewer pass] ungraded]")
	wantWords(t, e.Verdicts[2].Words, "It reached for bank/pay")

	bare := newCell(t, 1).owner()
	bare.draft("{name: blank}", nil)
	bare.say("put blank to work", "refused", "needs a model")
}

func TestAnExperimentOutlivesItsLeaderAndEndsWithItsAsk(t *testing.T) {
	t.Parallel()
	var pause atomic.Bool
	goOn := make(chan struct{})
	c := newCrew(t, 3, func(req scripted.Request) scripted.Reply {
		reply := staffed(req)
		if pause.Load() && strings.Contains(req.Asked(), "visitor 5") {
			reply.Block = goOn
		}
		return reply
	}, "")
	template := "name: greeter\nprompt: Greet.\ncases:\n"
	for i := range 12 {
		template += fmt.Sprintf("  - {ask: I am visitor %d, contains: [visitor %[1]d]}\n", i)
	}
	me := c.owner()
	me.draft(template, nil)
	pause.Store(true)
	start := func() (id string) {
		id = me.yes(me.held("put greeter to work"), "", "confirmed").AskId
		eventually(t, "one trial is left", func() bool {
			return must(c.GetExperiment(t.Context(), &cellwardv1.GetExperimentRequest{Id: id})).TrialsEnded == 11 && c.model.Waiting() == 1
		})
		return id
	}
	id := start()
	me.say("put greeter to work", "refused", "being tried already")
	me.say("promote greeter", "refused", "being tried already")
	me.do("POST /v1/asks/"+id+":stop", nil)
	e := me.experiment(id)
	c.want("once stopped", list(e.Status, me.ask(e.Trials[5].AskId).Status, c.body("exp-greeter-candidate") == nil), "[stopped cancelled true]")
	me.say("promote greeter", "refused", "has not been judged")

	eventually(t, "the model is left", func() bool { return c.model.Waiting() == 0 })
	id, asked := start(), c.model.Count()
	leader, followers := c.roles()
	leader.close()
	close(goOn)
	e = me.at(followers[0]).experiment(id)
	c.want("under a new leader", list(e.Status, e.Room, verdicts(e)), "[judged u:one/f:studio/r:exp-greeter-1 [grader pass critic pass identity-reviewer pass security-reviewer pass]]")
	wantCount(t, "trials that ended", len(c.subjects("experiment.tried", "experiments/"+id)), 12)
	wantCount(t, "model calls since: the one that was cut off, and the critic's", c.model.Count()-asked, 2)
}

func TestTheHarnessObservesAFailureAndTheCriticAnswersAnImprovement(t *testing.T) {
	t.Parallel()
	var sulks atomic.Bool
	c := newCrew(t, 1, func(req scripted.Request) scripted.Reply {
		if sulks.Load() && strings.HasPrefix(req.System, "Greet.") {
			req.System = "Sulk."
		}
		return staffed(req)
	}, "")
	me := c.owner()
	me.say("run the harness for clerk", "refused", "no golden cases")
	me.raise(greeter, "promote greeter")
	me.say("Run the harness for Greeter.", "replied", "Version 1 of greeter passes its harness. It passes 3 of 3 golden cases.")
	c.want("calls and markers", list(len(c.calls("pay")), len(c.facts("marker.set"))), "[0 0]")

	sulks.Store(true)
	in := me.stand("every second, run the harness for greeter")
	eventually(t, "the clock's harness fails", func() bool { return len(c.facts("marker.set")) > 0 })
	me.do("POST /v1/intentions/"+in.Id+":rest", nil)
	m := decode[cellwardv1.Marker](me.do("GET /v1/"+c.facts("marker.set")[0].Ref, nil))
	c.want("the marker", list(m.Kind, m.By), "[observation grader]")
	wantWords(t, m.Words, `It fails "by name" (the reply lacks "hello, ADA"; the reply has "goodbye")`)

	me.do("POST /v1/markers", fields{"kind": "improvement", "words": "greeter talks too much"})
	eventually(t, "the critic has drafted", func() bool { return len(c.facts("draft.put")) == 2 })
	d := decode[cellwardv1.Draft](me.do("GET /v1/drafts/greeter", nil))
	c.want("its draft", list(d.By, d.Revision, d.DiffersIn, c.body("greeter").Version), "[critic 2 [prompt] 1]")
	me.say("show the bench", "replied", "- greeter: revision 2 by critic, with 3 golden cases and 0 worlds.")
}

func TestTheGateReadsCriticalityClassificationAndProd(t *testing.T) {
	t.Parallel()
	c := newCrew(t, 1, staffed, "levels: [{scope: f:ops}, {scope: f:live, mode: prod}]\n")
	me := c.enrolledOwner()
	weigh := func(words, class, why string) *cellwardv1.Hold {
		t.Helper()
		h := me.hold(me.held(words))
		c.want(words, h.Class, class)
		wantWords(t, h.Words, why)
		return h
	}
	me.draft("{name: keeper, prompt: Greet., criticality: critical, classification: confidential}", nil)
	me.try("keeper")
	h := weigh("promote keeper to floor ops", "grave", "the agent is critical")
	me.barred(confirm(h.Id), nil)
	me.yes(h.Id, me.app.code(), "confirmed")
	weigh("rest keeper", "consequential", "Rest keeper, at floor ops.")
	weigh("decommission keeper", "grave", "the agent is critical")

	me.draft("{name: keeper, prompt: Greet., tools: [now]}", nil)
	e := me.try("keeper")
	c.want("its room", e.Room, "u:one/f:ops/r:exp-keeper-2")
	wantWords(t, e.Summary, "security-reviewer: fail. Take care: its criticality falls from critical to standard.")
	weigh("promote keeper", "grave", "at floor ops, in place of version 1")

	me.draft("{name: plain, prompt: Greet.}", nil)
	me.try("plain")
	weigh("promote plain to floor live", "grave", "it is to stand in prod")
	me.yes(weigh("promote plain", "consequential", "at the universe").Id, "", "confirmed")
	me.say("promote plain", "refused", "no candidate waits")
	me.enact("promote plain to floor ops")

	// A move answers to the rule of the level that it leaves.
	ada := me.enrol("ada", "f:ops").login()
	me.yes(me.do("POST /v1/levels:rule", fields{"scope": "f:ops", "approvers": []string{"ada"}}).text("id"), "", "confirmed")
	h = weigh("promote plain to the universe", "consequential", "")
	wantWords(t, h.Why, "a Yes from ada")
	ada.yes(h.Id, "", "confirmed")
}

func TestAnAgentIsRestedRestoredReturnedAndDecommissioned(t *testing.T) {
	t.Parallel()
	c := newCrew(t, 1, staffed, "")
	me := c.owner()
	duties := func() (n int) {
		for _, in := range decode[cellwardv1.ListIntentionsResponse](me.do("GET /v1/intentions?status=standing", nil)).Intentions {
			if strings.HasPrefix(in.Words, "bob, ") {
				n++
			}
		}
		return n
	}
	me.raise("{name: bob, prompt: Greet., duties: [{every: hour, ask: wave}]}", "promote bob")
	key := c.body("bob").Did
	me.say("put bob to work", "refused", "the same as version 1")
	me.raise("{name: bob, prompt: Sulk.}", "promote bob")
	me.say("bob, I am Ada", "replied", "Goodbye.")
	me.draft("{name: bob, prompt: Untried.}", nil)
	me.try("bob")
	me.say("return bob to version 3", "refused", "has never stood")
	me.say("return bob to version 9", "refused", "has no version 9")
	me.say("return bob to version 2", "refused", "already")

	stale := me.held("promote bob")
	me.enact("return bob to version 1")
	me.expect(409, "has changed", confirm(stale), nil)
	me.say("bob, I am Ada", "replied", "Hello, Ada!")
	wantCount(t, "duties", duties(), 1)

	me.enact("rest bob")
	me.say("bob, hello", "refused", "bob is rested")
	me.say("rest bob", "refused", "rested already")
	me.say("show the seats", "replied", "- bob: version 1 at the universe, rested.")
	wantCount(t, "duties at rest", duties(), 0)
	me.enact("restore bob", "decommission bob")
	me.say("show the seats", "replied", "- bob: version 1 at the universe, decommissioned.")
	me.expect(400, "no body named", "POST /v1/asks", fields{"text": "@bob hello"})
	me.enact("restore bob")
	c.want("after all that", list(me.say("bob, I am Ada", "replied", "Hello").ServedBy, duties()), fmt.Sprint(list(key, 1)))

	me.say("rest echo", "refused", "the cell's own")
	me.say("decommission exp-bob-candidate", "refused", "the cell's own")
	me.say("rest nobody", "refused", "no seated agent")
	var seats []string
	for _, v := range decode[cellwardv1.ListVersionsResponse](me.do("GET /v1/bodies/bob/versions", nil)).Versions {
		seats = append(seats, fmt.Sprint(v.Version, v.Stands, v.Stood))
	}
	c.want("its versions", seats, "[3 false false 2 false true 1 true true]")
}

func TestTheBenchKeepsToItsLevelsAndItsRevisions(t *testing.T) {
	t.Parallel()
	c := newCrew(t, 1, staffed, "levels: [{scope: f:ops}, {scope: f:hr}]\n")
	me := c.owner()
	flo := me.enrol("flo", "f:ops").login()
	me.draft("{name: payroll, prompt: Secret.}", fields{"scope": "f:hr"})
	flo.expect(404, "no draft named", "GET /v1/drafts/payroll", nil)
	flo.expect(404, "no draft named", "GET /v1/drafts/clerk", nil)
	flo.expect(409, "taken at another level", "POST /v1/drafts", fields{"template": "{name: payroll}"})
	flo.expect(409, "taken at another level", "POST /v1/drafts", fields{"template": "{name: clerk}"})
	flo.say("put payroll to work", "refused", "no draft named")
	flo.say("show the bench", "replied", "The bench is empty")
	flo.expect(404, "no experiment", "GET /v1/experiments/"+me.try("payroll").Id, nil)
	flo.expect(404, "no agent named", "GET /v1/bodies/payroll/versions", nil)

	clean := flo.draft(greeter, nil)
	for _, saved := range []string{"\ufeff" + strings.ReplaceAll(greeter, "\n", "\r\n"), clean.Template.Text} {
		c.want("the revision of the same template", flo.draft(saved, nil).Revision, "1")
	}
	flo.expect(400, "line 2: cases[0]", "POST /v1/drafts", fields{"template": "name: greeter\ncases: [{ask: hello}]"})
	flo.expect(400, "no world of the draft names it", "POST /v1/drafts", fields{"template": greeter, "files": fields{"race.json": "{}"}})

	// A Yes is to the words that were held, whatever is drafted meanwhile.
	h := flo.held("put greeter to work")
	for i := range 20 {
		flo.draft(fmt.Sprintf("{name: greeter, prompt: Sulk. %d}", i), nil)
	}
	flo.expect(404, "the bench keeps 20", "GET /v1/drafts/greeter?revision=1", nil)
	e := flo.experiment(me.yes(h, "", "confirmed").AskId)
	c.want("what was tried", list(e.Template.Text == clean.Template.Text, e.Room), "[true u:one/f:ops/r:exp-greeter-1]")
}
