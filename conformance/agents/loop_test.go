package agents

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/cellward/cellward/conformance/harness"
	"github.com/cellward/cellward/conformance/scripted"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

func TestABodyWithNoMindSaysHowToAddOne(t *testing.T) {
	t.Parallel()
	c := harness.PlanAgentCell(t, "one", 1, harness.Obey, "")
	c.StartWith("crew: [{name: clerk, prompt: You pay invoices.}]")
	c.Found()
	c.WantEnd(c.File("clerk, hello"), "refused", "cellward up --mind URL --model NAME")
	c.WantEnd(c.File("objective: get the weather tool healthy again"), "refused", "number the steps yourself")
}

func TestRecallBringsTheSessionAndTheNotesUpThePath(t *testing.T) {
	t.Parallel()
	c := harness.NewAgentCell(t, 1, harness.Obey, "levels: [{scope: f:ops}, {scope: f:lab}]\n")
	owner := c.Owner()
	owner.SayAt("", "remember that the boiler is blue", "replied", "Noted")
	owner.SayAt("f:lab", "remember that the boiler is leaking", "replied", "Noted")
	in := func(w *harness.Caller, session, text string) *cellwardv1.Ask {
		return harness.Decode[cellwardv1.Ask](w.Do("POST /v1/asks",
			harness.Fields{"text": text, "scope": "f:ops", "session": session, "wait": "20s"}))
	}
	first := in(owner, "", "echo, my name is Kit")
	in(owner, first.Session, "clerk, one")
	a := in(owner, first.Session, "clerk, what about the boiler?")
	harness.WantWords(t, harness.Journey(a), "recalled 2 earlier turns and 1 note")
	req := c.LastRequest()
	c.Want("the conversation", len(req.Messages), "5")
	harness.WantWords(t, req.Messages[0].Text, "my name is Kit")
	harness.WantWords(t, req.System, "You pay invoices.")
	harness.WantWords(t, req.System, "the boiler is blue")
	if strings.Contains(string(req.Body), "leaking") {
		t.Fatal("recall went sideways")
	}

	in(owner.Enrol("ada", "").Login(), first.Session, "clerk, who am I?")
	c.Want("another person in the same session", len(c.LastRequest().Messages), "1")
}

func TestForgettingReachesTheHopsAndStopsAnAskThatHasTheWords(t *testing.T) {
	t.Parallel()
	c := harness.NewAgentCell(t, 1, harness.Obey, "")
	told := c.WantEnd(c.File(`clerk, call remember {"text":"the vault code is 7741"}`), "replied", "Noted")
	c.WantEnd(c.File(`clerk, call recall {"query":"vault"}`), "replied", "7741")
	c.WantEnd(c.File(`clerk, call ask {"body":"librarian","text":"the vault?"}`), "replied", "7741")
	living := c.File(`clerk, call recall {"query":"vault"}` + "\n" + harness.Pay("ada"))
	c.NextHold(living, "open")
	c.WantEnd(c.File("librarian, forget the vault code"), "replied", "I forgot 1 note")
	c.WantEnd(living, "cancelled", "")
	c.Want("the text", c.Get(told).Text, "[forgotten]")
	if c.RowsWith("code is 7741") != nil {
		t.Fatal("the words are still in the store")
	}
}

func TestABodyThatAsksToForgetWhatItRecalledIsStoppedOnce(t *testing.T) {
	t.Parallel()
	c := harness.NewAgentCell(t, 1, harness.Obey, "")
	c.AskAndWait("remember that the vault code is 7741")
	a := c.File(`clerk, call ask {"body":"librarian","text":"forget the vault code"}`)
	h := c.NextHold(a, "open")
	c.Agree(h, nil)
	c.WantEnd(a, "cancelled", "")
	c.WantEnd(&cellwardv1.Ask{Id: h.AskId}, "cancelled", "")
	c.WantEnd(c.File("the vault code?"), "replied", "I know nothing")
	c.Want("endings of the ask to forget", len(c.Subjects("ask.replied", "asks/"+h.AskId)), "0")
}

func TestTheBuiltInBodiesCanBeHiddenFromPeers(t *testing.T) {
	t.Parallel()
	two, one := harness.PlanAgentCell(t, "two", 1, harness.Obey, "  - {name: librarian, expose: []}\n"),
		harness.PlanCell(t, "one", 1)
	one.Knows(two.Cell)
	two.Knows(one)
	one.Found()
	two.Found()
	one.WantEnd(one.File("librarian@two, hello"), "refused", "for its peers; it has echo")
}

func TestAReplyIsStreamedToTheAskerAtAnyNode(t *testing.T) {
	t.Parallel()
	rest := make(chan struct{})
	c := harness.NewAgentCell(t, 3, func(scripted.Request) scripted.Reply {
		return scripted.Reply{Text: "once upon a time", Pause: rest}
	}, "")
	_, followers := c.Roles()
	at, a := c.NewClient(c.Seat, followers[0]), c.File("clerk, tell a story")
	for a.Draft != "once upon a time" {
		a = harness.Must(at.GetAsk(t.Context(), &cellwardv1.GetAskRequest{
			Id: a.Id, Wait: durationpb.New(harness.Patience), SeenDraft: new(int32(len(a.Draft))),
		}))
		if a.Status != "working" || a.Draft == "" {
			t.Fatalf("the wait ended on %v", a)
		}
	}
	close(rest)
	c.Want("the draft of an ask that has ended", c.WantEnd(a, "replied", "once upon a time").Draft, "")
}

func TestASlowAskBlocksNoOtherAndStopEndsItsModelCall(t *testing.T) {
	t.Parallel()
	never := make(chan struct{})
	c := harness.NewAgentCell(t, 1, func(req scripted.Request) scripted.Reply {
		if req.Asked() == "slow" {
			return scripted.Reply{Block: never}
		}
		return harness.Obey(req)
	}, "")
	slow, held := c.File("clerk, slow"), c.File("clerk, "+harness.Pay("ada"))
	c.NextHold(held, "open")
	harness.Eventually(t, "the model has the slow ask", func() bool { return c.Model.Waiting() == 1 })
	c.Want("its status", c.Get(slow).Status, "working")
	c.WantEnd(c.File("clerk, quick"), "replied", "done")
	c.Want("the stop",
		harness.Must(c.StopAsk(t.Context(), &cellwardv1.StopAskRequest{Id: slow.Id})).Status, "cancelled")
	harness.Eventually(t, "the model call is abandoned", func() bool { return c.Model.Waiting() == 0 })
}

func TestAMindHasNoMoreCallsAtOnceThanItsEntrySays(t *testing.T) {
	t.Parallel()
	gate := make(chan struct{})
	c := harness.PlanAgentCell(t, "one", 1, func(scripted.Request) scripted.Reply {
		return scripted.Reply{Text: "ok", Block: gate}
	}, "")
	c.StartWith(strings.Replace(harness.AgentManifest, "model: scripted", "model: scripted, concurrency: 3", 1))
	c.Found()
	var asks []*cellwardv1.Ask
	for range 10 {
		asks = append(asks, c.File("clerk, hello"))
	}
	harness.Eventually(t, "all are at work", func() bool {
		return len(c.Asks("working")) == 10 && c.Model.Waiting() >= 3
	})
	c.WantEnd(c.File("echo, hello"), "replied", "hello")
	harness.WantCount(t, "calls in flight", c.Model.Count(), 3)
	close(gate)
	for _, a := range asks {
		c.WantEnd(a, "replied", "ok")
	}
}

func TestANewLeaderGoesOnFromTheLastHop(t *testing.T) {
	t.Parallel()
	never := make(chan struct{})
	c := harness.NewAgentCell(t, 3, func(req scripted.Request) scripted.Reply {
		if req.N == 2 {
			return scripted.Reply{Block: never}
		}
		return harness.Obey(req)
	}, "")
	a := c.File("clerk, call bank/balance {}\nthen\ncall bank/balance {}")
	harness.Eventually(t, "the second model call is made", func() bool { return c.Model.Count() == 2 })
	leader, _ := c.Roles()
	leader.Close()
	c.WantEnd(a, "replied", "done | 100 | 100")
	harness.WantCount(t, "balances", len(c.Calls("balance")), 2)
	harness.WantCount(t, "model calls, of which only the one that was cut off is made again", c.Model.Count(), 4)
}

func TestWhatGoesWrongWithAModelReachesTheAsker(t *testing.T) {
	t.Parallel()
	var busy atomic.Bool
	c := harness.NewAgentCell(t, 1, func(req scripted.Request) scripted.Reply {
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
		asks[words] = c.File("clerk, " + words)
	}
	harness.WantWords(t, harness.Journey(c.WantEnd(asks["busy"], "replied", "ok")), "mind local is tried again in 1s")
	c.WantEnd(asks["refuse"], "failed", "bad key")
	c.WantEnd(asks["cut"], "failed", "no tool was called")
	c.WantEnd(asks["break"], "failed", "clerk got no answer")
	c.WantEnd(asks["loop"], "failed", "has used its 3 rounds")
	c.WantEnd(asks["nothing"], "failed", "an empty answer")
	c.WantEnd(asks["long"], "replied", "[cut here")
	harness.WantCount(t, "holds", len(c.Facts("hold.opened")), 0)
}

func TestABudgetStopsABodyUntilARefillIsConfirmed(t *testing.T) {
	t.Parallel()
	c := harness.NewAgentCell(t, 1, func(scripted.Request) scripted.Reply {
		return scripted.Reply{Text: "ok", TokensIn: 200_000, TokensOut: 200_000}
	}, "    usd_per_day: 1\n")
	owner := c.Owner()
	spend := owner.Say("clerk, one", "replied", "ok").Spend
	c.Want("the ask's spend", harness.List(spend.TokensIn, spend.TokensOut, spend.Usd), "[200000 200000 0.6]")
	owner.Say("clerk, two", "replied", "ok")
	owner.Say("clerk, three", "refused", "clerk has spent its budget for today, $1.20 of $1.00")
	owner.Enrol("ada", "").Login().Barred("POST /v1/asks", harness.Fields{"text": "refill clerk with $5"})
	id := owner.Held("Refill clerk with $0.50.")
	owner.Say("clerk, three", "refused", "budget")
	owner.Yes(id, "", "confirmed")
	owner.Say("clerk, three", "replied", "ok")
	owner.Say("clerk, four", "refused", "$1.80 of $1.50")
	harness.WantCount(t, "model calls", c.Model.Count(), 3)

	clerk := harness.Must(c.ListBodies(t.Context(), &cellwardv1.ListBodiesRequest{})).Bodies[0]
	local := harness.Must(c.ListMinds(t.Context(), &cellwardv1.ListMindsRequest{})).Minds[0]
	c.Want("the meters",
		harness.List(clerk.Name, clerk.SpendToday.Usd, clerk.Spend.TokensIn, *clerk.UsdToday, local.Spend.Usd),
		"[clerk 1.8 600000 1.5 1.8]")
}

func TestAGraphsNodesNarrowTheToolsAndPassOnTheirAnswers(t *testing.T) {
	t.Parallel()
	c := harness.NewAgentCell(t, 1, func(req scripted.Request) scripted.Reply {
		switch results := req.Results(); {
		case strings.Contains(req.System, "Triage.") && len(results) == 0:
			return scripted.Reply{
				Calls: []scripted.Call{
					{Tool: "bank/pay", Arguments: `{"to":"eve"}`}, {Tool: "next", Arguments: `{"node":"settle"}`},
				},
			}
		case strings.Contains(req.System, "Triage."):
			return scripted.Reply{Text: "it is due; " + results[0].Text}
		}
		return scripted.Reply{Text: fmt.Sprint(req.System, req.Tools, req.Asked())}
	}, `    graph:
      - {name: triage, prompt: Triage., tools: [bank/balance], next: [decline, settle]}
      - {name: decline, prompt: Decline., tools: []}
      - {name: settle, prompt: Settle., tools: [bank/pay]}
`)
	a := c.WantEnd(c.File("clerk, invoice 7"), "replied", "Settle.[bank__pay]invoice 7")
	harness.WantWords(t, a.Reply, "it is due; Error: there is no tool named")
	harness.WantWords(t, harness.Journey(a), "went on to node settle")
	c.Want("the first node's tools", c.Model.Requests()[0].Tools, "[next bank__balance]")
	harness.WantCount(t, "holds", len(c.Facts("hold.opened")), 0)
}

func TestABodyAsksAnotherAndCannotSayTheKernelsWords(t *testing.T) {
	t.Parallel()
	one, two := harness.PlanAgentCell(t, "one", 1, harness.Obey, "  - {name: payer, tools: [bank/pay, ask]}\n"),
		harness.PlanCell(t, "two", 1)
	one.Knows(two)
	two.Knows(one.Cell)
	one.Found()
	two.Found()
	call := func(body, text string) string {
		return "call ask " + harness.JSONOf(harness.Fields{"body": body, "text": text})
	}
	one.WantEnd(one.File("clerk, "+call("echo", "here")+"\n"+call("echo@two", "there")), "replied",
		"done | here | there")

	a := one.File("clerk, " + call("payer", harness.Pay("ada")))
	one.Agree(one.NextHold(a, "open"), nil) // the child's hold is its parent's too
	one.WantEnd(a, "replied", "done | done | paid")

	a = one.File("clerk, " + call("payer", harness.Pay("eve")))
	h := one.NextHold(a, "open")
	harness.Must(one.StopAsk(t.Context(), &cellwardv1.StopAskRequest{Id: a.Id}))
	one.Want("the child and its hold",
		harness.List(one.Get(&cellwardv1.Ask{Id: h.AskId}).Status, one.HoldNow(h).Status), "[cancelled cancelled]")

	holds := len(one.Facts("hold.opened"))
	for _, try := range [][3]string{
		{"kernel", "open floor ops", "name the body"}, {
			"toolkeeper", "add the MCP server at http://127.0.0.1:1", "name the body",
		},
		{"", "open floor ops", "name the body"}, {"planner", "1. echo, hi", "name the body"},
		{"nobody", "hi", "no body named"},
		{"echo", "every 5 seconds, tick", "done | every 5 seconds, tick"}, {"echo", "stop", "done | stop"},
		{"payer", call("clerk", "hi"), "is waiting for this very ask"},
	} {
		req := &cellwardv1.CreateAskRequest{Text: "clerk, " + call(try[0], try[1]), Kind: "thought"}
		one.WantEnd(harness.Must(one.CreateAsk(t.Context(), req)), "replied", try[2])
	}
	// the kernel's six, and the critic's
	one.Want("holds and intentions",
		harness.List(len(one.Facts("hold.opened"))-holds, len(one.Facts("intention.stood"))), "[0 7]")
}

func TestDutiesAndInterestsTakeTheWorkAndEventEdges(t *testing.T) {
	t.Parallel()
	c := harness.NewAgentCell(t, 1, harness.Obey, `  - {name: chaser, interests: [invoice-late]}
  - {name: echo, scope: f:ops, duties: [{every: every second, ask: tick}]}
`)
	latest := func(target string) (found *cellwardv1.Ask) {
		harness.Eventually(t, target+" has answered", func() bool {
			replied := c.Asks("replied")
			i := slices.IndexFunc(replied, func(a *cellwardv1.Ask) bool { return a.Target == target })
			if i >= 0 {
				found = replied[i]
			}
			return i >= 0
		})
		return found
	}
	duty := latest("echo")
	c.Want("the duty", harness.List(duty.Text, duty.Edge, duty.Scope), "[echo, tick work u:one/f:ops]")

	marking := c.WantEnd(c.File(`clerk, call mark {"kind":"invoice-late","words":"invoice 7 is late"}`), "replied",
		"Set invoice-late")
	event := latest("chaser")
	harness.WantWords(t, harness.Journey(event), "on the event edge")
	harness.WantWords(t, c.LastRequest().Asked(), "invoice 7 is late")
	tree := harness.Must(c.GetMarker(t.Context(), &cellwardv1.GetMarkerRequest{Id: marking.Marker}))
	c.Want("the tree", harness.List(tree.Children[0].Kind, tree.Children[0].Children[0].Id),
		"[invoice-late "+event.Marker+"]")

	c.Agree(c.Apply("crew: [{name: echo, scope: f:ops}]", false).Hold, nil)
	standing := harness.Must(c.ListIntentions(t.Context(),
		&cellwardv1.ListIntentionsRequest{Status: "standing", Kind: "role"})).Intentions
	c.Want("what stands once the duty is gone", harness.List(len(standing), standing[0].Planner, standing[1].Planner),
		"[2 chaser critic]")
}

func TestTheLibrarianThinksWithAMindAndTellsTheWeather(t *testing.T) {
	t.Parallel()
	sky := harness.Serve(t, scripted.Weather(scripted.Place{Name: "Oslo", Country: "Norway", Celsius: 4, Code: 63}))
	c := harness.NewAgentCell(t, 1, harness.Obey,
		"  - {name: librarian, tools: [weather, now]}\nweather: {forecast_url: "+sky+", geocoding_url: "+sky+"}\n")
	c.WantEnd(c.File("remember that the door is blue"), "replied", "Noted")
	harness.WantCount(t, "model calls to keep a note", c.Model.Count(), 0)
	c.WantEnd(c.File(`call weather {"place":"Oslo"}`), "replied", "4")
	c.WantEnd(c.File(`call now {"zone":"Asia/Tokyo"}`), "replied", "+09:00")
	c.WantEnd(c.File(`call now {"zone":"Mars"}`), "replied", "is not a time zone")
}
