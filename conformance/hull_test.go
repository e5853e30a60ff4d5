package conformance

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/cellward/cellward/conformance/scripted"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

func (c *crewCell) lastRequest() scripted.Request { return c.model.Requests()[c.model.Count()-1] }

func TestABodyWithNoMindSaysHowToAddOne(t *testing.T) {
	t.Parallel()
	c := layCrew(t, "one", 1, obey, "")
	c.startWith("crew: [{name: clerk, prompt: You pay invoices.}]")
	c.found()
	c.wantEnd(c.file("clerk, hello"), "refused", "cellward up --mind URL --model NAME")
	c.wantEnd(c.file("objective: get the weather tool healthy again"), "refused", "number the steps yourself")
}

func TestRecallBringsTheSessionAndTheNotesUpThePath(t *testing.T) {
	t.Parallel()
	c := newCrew(t, 1, obey, "levels: [{scope: f:ops}, {scope: f:lab}]\n")
	owner := c.owner()
	owner.sayAt("", "remember that the boiler is blue", "replied", "Noted")
	owner.sayAt("f:lab", "remember that the boiler is leaking", "replied", "Noted")
	in := func(w *caller, session, text string) *cellwardv1.Ask {
		return decode[cellwardv1.Ask](w.do("POST /v1/asks", fields{"text": text, "scope": "f:ops", "session": session, "wait": "20s"}))
	}
	first := in(owner, "", "echo, my name is Kit")
	in(owner, first.Session, "clerk, one")
	a := in(owner, first.Session, "clerk, what about the boiler?")
	wantWords(t, journey(a), "recalled 2 earlier turns and 1 note")
	req := c.lastRequest()
	c.want("the conversation", len(req.Messages), "5")
	wantWords(t, req.Messages[0].Text, "my name is Kit")
	wantWords(t, req.System, "You pay invoices.")
	wantWords(t, req.System, "the boiler is blue")
	if strings.Contains(string(req.Body), "leaking") {
		t.Fatal("recall went sideways")
	}

	in(owner.enrol("ada", "").login(), first.Session, "clerk, who am I?")
	c.want("another person in the same session", len(c.lastRequest().Messages), "1")
}

func TestForgettingReachesTheHopsAndStopsAnAskThatHasTheWords(t *testing.T) {
	t.Parallel()
	c := newCrew(t, 1, obey, "")
	told := c.wantEnd(c.file(`clerk, call remember {"text":"the vault code is 7741"}`), "replied", "Noted")
	c.wantEnd(c.file(`clerk, call recall {"query":"vault"}`), "replied", "7741")
	c.wantEnd(c.file(`clerk, call ask {"body":"librarian","text":"the vault?"}`), "replied", "7741")
	living := c.file(`clerk, call recall {"query":"vault"}` + "\n" + pay("ada"))
	c.nextHold(living, "open")
	c.wantEnd(c.file("librarian, forget the vault code"), "replied", "I forgot 1 note")
	c.wantEnd(living, "cancelled", "")
	c.want("the text", c.get(told).Text, "[forgotten]")
	if bytes.Contains(must(os.ReadFile(c.backup())), []byte("code is 7741")) {
		t.Fatal("the words are still in the store")
	}
}

func TestABodyThatAsksToForgetWhatItRecalledIsStoppedOnce(t *testing.T) {
	t.Parallel()
	c := newCrew(t, 1, obey, "")
	c.ask("remember that the vault code is 7741")
	a := c.file(`clerk, call ask {"body":"librarian","text":"forget the vault code"}`)
	h := c.nextHold(a, "open")
	c.agree(h, nil)
	c.wantEnd(a, "cancelled", "")
	c.wantEnd(&cellwardv1.Ask{Id: h.AskId}, "cancelled", "")
	c.wantEnd(c.file("the vault code?"), "replied", "I know nothing")
	c.want("endings of the ask to forget", len(c.subjects("ask.replied", "asks/"+h.AskId)), "0")
}

func TestTheBuiltInBodiesCanBeHiddenFromPeers(t *testing.T) {
	t.Parallel()
	two, one := layCrew(t, "two", 1, obey, "  - {name: librarian, expose: []}\n"), layCell(t, "one", 1)
	one.knows(two.testCell)
	two.knows(one)
	one.found()
	two.found()
	one.wantEnd(one.file("librarian@two, hello"), "refused", "for its peers; it has echo")
}

func TestAReplyIsStreamedToTheAskerAtAnyNode(t *testing.T) {
	t.Parallel()
	rest := make(chan struct{})
	c := newCrew(t, 3, func(scripted.Request) scripted.Reply { return scripted.Reply{Text: "once upon a time", Pause: rest} }, "")
	_, followers := c.roles()
	at, a := c.client(c.seat, followers[0]), c.file("clerk, tell a story")
	for a.Draft != "once upon a time" {
		a = must(at.GetAsk(t.Context(), &cellwardv1.GetAskRequest{Id: a.Id, Wait: durationpb.New(patience), SeenDraft: new(int32(len(a.Draft)))}))
		if a.Status != "working" || a.Draft == "" {
			t.Fatalf("the wait ended on %v", a)
		}
	}
	close(rest)
	c.want("the draft of an ask that has ended", c.wantEnd(a, "replied", "once upon a time").Draft, "")
}

func TestASlowAskBlocksNoOtherAndStopEndsItsModelCall(t *testing.T) {
	t.Parallel()
	never := make(chan struct{})
	c := newCrew(t, 1, func(req scripted.Request) scripted.Reply {
		if req.Asked() == "slow" {
			return scripted.Reply{Block: never}
		}
		return obey(req)
	}, "")
	slow, held := c.file("clerk, slow"), c.file("clerk, "+pay("ada"))
	c.nextHold(held, "open")
	eventually(t, "the model has the slow ask", func() bool { return c.model.Waiting() == 1 })
	c.want("its status", c.get(slow).Status, "working")
	c.wantEnd(c.file("clerk, quick"), "replied", "done")
	c.want("the stop", must(c.StopAsk(t.Context(), &cellwardv1.StopAskRequest{Id: slow.Id})).Status, "cancelled")
	eventually(t, "the model call is abandoned", func() bool { return c.model.Waiting() == 0 })
}

func TestAMindHasNoMoreCallsAtOnceThanItsEntrySays(t *testing.T) {
	t.Parallel()
	gate := make(chan struct{})
	c := layCrew(t, "one", 1, func(scripted.Request) scripted.Reply { return scripted.Reply{Text: "ok", Block: gate} }, "")
	c.startWith(strings.Replace(crewManifest, "model: scripted", "model: scripted, concurrency: 3", 1))
	c.found()
	var asks []*cellwardv1.Ask
	for range 10 {
		asks = append(asks, c.file("clerk, hello"))
	}
	eventually(t, "all are at work", func() bool { return len(c.asks("working")) == 10 && c.model.Waiting() >= 3 })
	c.wantEnd(c.file("echo, hello"), "replied", "hello")
	wantCount(t, "calls in flight", c.model.Count(), 3)
	close(gate)
	for _, a := range asks {
		c.wantEnd(a, "replied", "ok")
	}
}

func TestANewLeaderGoesOnFromTheLastHop(t *testing.T) {
	t.Parallel()
	never := make(chan struct{})
	c := newCrew(t, 3, func(req scripted.Request) scripted.Reply {
		if req.N == 2 {
			return scripted.Reply{Block: never}
		}
		return obey(req)
	}, "")
	a := c.file("clerk, call bank/balance {}\nthen\ncall bank/balance {}")
	eventually(t, "the second model call is made", func() bool { return c.model.Count() == 2 })
	leader, _ := c.roles()
	leader.close()
	c.wantEnd(a, "replied", "done | 100 | 100")
	wantCount(t, "balances", len(c.calls("balance")), 2)
	wantCount(t, "model calls, of which only the one that was cut off is made again", c.model.Count(), 4)
}

func TestWhatGoesWrongWithAModelReachesTheAsker(t *testing.T) {
	t.Parallel()
	var busy atomic.Bool
	c := newCrew(t, 1, func(req scripted.Request) scripted.Reply {
		calls := []scripted.Call{{Tool: "bank/pay", Arguments: `{"to":"ada"}`}}
		switch req.Asked() {
		case "busy":
			if !busy.Swap(true) {
				return scripted.Reply{Status: 429, RetryAfter: "1"}
			}
		case "refuse":
			return scripted.Reply{Status: 401, Text: "bad key"}
		case "cut":
			return scripted.Reply{Calls: calls, Cut: true}
		case "break":
			return scripted.Reply{Calls: calls, Break: true}
		case "loop":
			return scripted.Reply{Calls: []scripted.Call{{Tool: "now", Arguments: "{}"}}}
		case "nothing":
			return scripted.Reply{}
		case "long":
			return scripted.Reply{Text: strings.Repeat("é", 200_000)}
		}
		return scripted.Reply{Text: "ok"}
	}, "    max_rounds: 3\n")
	asks := make(map[string]*cellwardv1.Ask)
	for words := range strings.FieldsSeq("busy refuse cut break loop nothing long") {
		asks[words] = c.file("clerk, " + words)
	}
	wantWords(t, journey(c.wantEnd(asks["busy"], "replied", "ok")), "mind local is tried again in 1s")
	c.wantEnd(asks["refuse"], "failed", "bad key")
	c.wantEnd(asks["cut"], "failed", "no tool was called")
	c.wantEnd(asks["break"], "failed", "clerk got no answer")
	c.wantEnd(asks["loop"], "failed", "has used its 3 rounds")
	c.wantEnd(asks["nothing"], "failed", "an empty answer")
	c.wantEnd(asks["long"], "replied", "[cut here")
	wantCount(t, "holds", len(c.facts("hold.opened")), 0)
}

func TestABudgetStopsABodyUntilARefillIsConfirmed(t *testing.T) {
	t.Parallel()
	c := newCrew(t, 1, func(scripted.Request) scripted.Reply {
		return scripted.Reply{Text: "ok", TokensIn: 200_000, TokensOut: 200_000}
	}, "    usd_per_day: 1\n")
	owner := c.owner()
	spend := owner.say("clerk, one", "replied", "ok").Spend
	c.want("the ask's spend", list(spend.TokensIn, spend.TokensOut, spend.Usd), "[200000 200000 0.6]")
	owner.say("clerk, two", "replied", "ok")
	owner.say("clerk, three", "refused", "clerk has spent its budget for today, $1.20 of $1.00")
	owner.enrol("ada", "").login().barred("POST /v1/asks", fields{"text": "refill clerk with $5"})
	id := owner.held("Refill clerk with $0.50.")
	owner.say("clerk, three", "refused", "budget")
	owner.yes(id, "", "confirmed")
	owner.say("clerk, three", "replied", "ok")
	owner.say("clerk, four", "refused", "$1.80 of $1.50")
	wantCount(t, "model calls", c.model.Count(), 3)

	clerk := must(c.ListBodies(t.Context(), &cellwardv1.ListBodiesRequest{})).Bodies[0]
	local := must(c.ListMinds(t.Context(), &cellwardv1.ListMindsRequest{})).Minds[0]
	c.want("the meters", list(clerk.Name, clerk.SpendToday.Usd, clerk.Spend.TokensIn, *clerk.UsdToday, local.Spend.Usd), "[clerk 1.8 600000 1.5 1.8]")
}

func TestAGraphsNodesNarrowTheToolsAndPassOnTheirAnswers(t *testing.T) {
	t.Parallel()
	c := newCrew(t, 1, func(req scripted.Request) scripted.Reply {
		switch results := req.Results(); {
		case strings.Contains(req.System, "Triage.") && len(results) == 0:
			return scripted.Reply{Calls: []scripted.Call{{Tool: "bank/pay", Arguments: `{"to":"eve"}`}, {Tool: "next", Arguments: `{"node":"settle"}`}}}
		case strings.Contains(req.System, "Triage."):
			return scripted.Reply{Text: "it is due; " + results[0].Text}
		}
		return scripted.Reply{Text: fmt.Sprint(req.System, req.Tools, req.Asked())}
	}, `    graph:
      - {name: triage, prompt: Triage., tools: [bank/balance], next: [decline, settle]}
      - {name: decline, prompt: Decline., tools: []}
      - {name: settle, prompt: Settle., tools: [bank/pay]}
`)
	a := c.wantEnd(c.file("clerk, invoice 7"), "replied", "Settle.[bank__pay]invoice 7")
	wantWords(t, a.Reply, "it is due; Error: there is no tool named")
	wantWords(t, journey(a), "went on to node settle")
	c.want("the first node's tools", c.model.Requests()[0].Tools, "[next bank__balance]")
	wantCount(t, "holds", len(c.facts("hold.opened")), 0)
}

func TestABodyAsksAnotherAndCannotSayTheKernelsWords(t *testing.T) {
	t.Parallel()
	one, two := layCrew(t, "one", 1, obey, "  - {name: payer, tools: [bank/pay, ask]}\n"), layCell(t, "two", 1)
	one.knows(two)
	two.knows(one.testCell)
	one.found()
	two.found()
	call := func(body, text string) string { return "call ask " + jsonOf(fields{"body": body, "text": text}) }
	one.wantEnd(one.file("clerk, "+call("echo", "here")+"\n"+call("echo@two", "there")), "replied", "done | here | there")

	a := one.file("clerk, " + call("payer", pay("ada")))
	one.agree(one.nextHold(a, "open"), nil) // the child's hold is its parent's too
	one.wantEnd(a, "replied", "done | done | paid")

	a = one.file("clerk, " + call("payer", pay("eve")))
	h := one.nextHold(a, "open")
	must(one.StopAsk(t.Context(), &cellwardv1.StopAskRequest{Id: a.Id}))
	one.want("the child and its hold", list(one.get(&cellwardv1.Ask{Id: h.AskId}).Status, one.holdNow(h).Status), "[cancelled cancelled]")

	holds := len(one.facts("hold.opened"))
	for _, try := range [][3]string{
		{"kernel", "open floor ops", "name the body"}, {"toolkeeper", "add the MCP server at http://127.0.0.1:1", "name the body"},
		{"", "open floor ops", "name the body"}, {"planner", "1. echo, hi", "name the body"}, {"nobody", "hi", "no body named"},
		{"echo", "every 5 seconds, tick", "done | every 5 seconds, tick"}, {"echo", "stop", "done | stop"},
		{"payer", call("clerk", "hi"), "is waiting for this very ask"},
	} {
		req := &cellwardv1.CreateAskRequest{Text: "clerk, " + call(try[0], try[1]), Kind: "thought"}
		one.wantEnd(must(one.CreateAsk(t.Context(), req)), "replied", try[2])
	}
	one.want("holds and intentions", list(len(one.facts("hold.opened"))-holds, len(one.facts("intention.stood"))), "[0 7]") // the kernel's six, and the critic's
}

func TestDutiesAndInterestsTakeTheWorkAndEventEdges(t *testing.T) {
	t.Parallel()
	c := newCrew(t, 1, obey, `  - {name: chaser, interests: [invoice-late]}
  - {name: echo, scope: f:ops, duties: [{every: every second, ask: tick}]}
`)
	latest := func(target string) (found *cellwardv1.Ask) {
		eventually(t, target+" has answered", func() bool {
			replied := c.asks("replied")
			i := slices.IndexFunc(replied, func(a *cellwardv1.Ask) bool { return a.Target == target })
			if i >= 0 {
				found = replied[i]
			}
			return i >= 0
		})
		return found
	}
	duty := latest("echo")
	c.want("the duty", list(duty.Text, duty.Edge, duty.Scope), "[echo, tick work u:one/f:ops]")

	marking := c.wantEnd(c.file(`clerk, call mark {"kind":"invoice-late","words":"invoice 7 is late"}`), "replied", "Set invoice-late")
	event := latest("chaser")
	wantWords(t, journey(event), "on the event edge")
	wantWords(t, c.lastRequest().Asked(), "invoice 7 is late")
	tree := must(c.GetMarker(t.Context(), &cellwardv1.GetMarkerRequest{Id: marking.Marker}))
	c.want("the tree", list(tree.Children[0].Kind, tree.Children[0].Children[0].Id), "[invoice-late "+event.Marker+"]")

	c.agree(c.apply("crew: [{name: echo, scope: f:ops}]", false).Hold, nil)
	standing := must(c.ListIntentions(t.Context(), &cellwardv1.ListIntentionsRequest{Status: "standing", Kind: "role"})).Intentions
	c.want("what stands once the duty is gone", list(len(standing), standing[0].Planner, standing[1].Planner), "[2 chaser critic]")
}

func TestTheLibrarianThinksWithAMindAndTellsTheWeather(t *testing.T) {
	t.Parallel()
	sky := serve(t, scripted.Weather(scripted.Place{Name: "Oslo", Country: "Norway", Celsius: 4, Code: 63}))
	c := newCrew(t, 1, obey, "  - {name: librarian, tools: [weather, now]}\nweather: {forecast_url: "+sky+", geocoding_url: "+sky+"}\n")
	c.wantEnd(c.file("remember that the door is blue"), "replied", "Noted")
	wantCount(t, "model calls to keep a note", c.model.Count(), 0)
	c.wantEnd(c.file(`call weather {"place":"Oslo"}`), "replied", "4")
	c.wantEnd(c.file(`call now {"zone":"Asia/Tokyo"}`), "replied", "+09:00")
	c.wantEnd(c.file(`call now {"zone":"Mars"}`), "replied", "is not a time zone")
}
