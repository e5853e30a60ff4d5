package agents

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/cellward/cellward/conformance/harness"
	"github.com/cellward/cellward/conformance/scripted"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

func TestARoutineCallAndAHeldCallEachRunOnceAcrossARestart(t *testing.T) {
	t.Parallel()
	c := harness.NewAgentCell(t, 3, harness.Obey, "")
	a := c.File("clerk, call bank/balance {}\ncall bank/pay {\"to\":\"ada\"}")
	h := c.NextHold(a, "open")
	if h.Act != "bank/pay" || h.Class != "consequential" || h.Arguments != `{"to":"ada"}` {
		t.Fatalf("the hold is %v", h) // the server calls the tool read-only, which counts for nothing
	}
	harness.WantWords(t, harness.Journey(c.Get(a)), "waiting for approval to call bank/pay")
	harness.WantCount(t, "payments before the Yes", len(c.Calls("pay")), 0)

	c.Stop()
	c.Start()
	c.Agree(h, nil)
	a = c.WantEnd(a, "replied", "done | 100 | paid")
	harness.WantWords(t, harness.Journey(a), "on the chat edge")
	harness.WantCount(t, "balances", len(c.Calls("balance")), 1)
	harness.WantCount(t, "payments", len(c.Calls("pay")), 1)
	harness.WantCount(t, "model calls", c.Model.Count(), 2)

	var kinds []string
	for _, hop := range harness.Must(c.ListHops(t.Context(), &cellwardv1.ListHopsRequest{AskId: a.Id})).Hops {
		kinds = append(kinds, hop.Kind)
	}
	harness.WantWords(t, kinds, "[answer result result answer]")
}

func TestThreeHoldsInOneRunEachRunOnceOnAYesSentTwice(t *testing.T) {
	t.Parallel()
	c := harness.NewAgentCell(t, 3, harness.Obey, "")
	a := c.File("clerk, " + harness.Pay("a") + "\n" + harness.Pay("b") + "\nthen\n" + harness.Pay("c"))
	var seen []*cellwardv1.Hold
	for range 3 {
		h := c.NextHold(a, "open", seen...)
		harness.WantCount(t, "payments so far", len(c.Calls("pay")), len(seen))
		var yeses sync.WaitGroup
		for _, n := range c.Nodes[:2] {
			for range 2 {
				yeses.Go(func() { n.Expect(200, `"status":"confirmed"`, harness.Confirm(h.Id), "{}") })
			}
		}
		yeses.Wait()
		seen = append(seen, h)
	}
	c.WantEnd(a, "replied", "done | paid | paid | paid")
	c.Want("payments", c.Calls("pay"), `[{"to":"a"} {"to":"b"} {"to":"c"}]`)
	harness.WantCount(t, "model calls", c.Model.Count(), 3)
}

func TestTheToolGetsTheBytesThatWereApproved(t *testing.T) {
	t.Parallel()
	c := harness.NewAgentCell(t, 1, harness.Obey, "")
	a := c.File(`clerk, call bank/pay { "to": "<ada> & é", "amount": 9007199254740993, "x": 10.10 }`)
	h := c.NextHold(a, "open")
	c.Agree(h, nil)
	c.WantEnd(a, "replied", "paid")
	got := c.Calls("pay")[0]
	if digest := fmt.Sprintf("%x", sha256.Sum256([]byte(got))); got != h.Arguments || digest != h.Digest ||
		strings.Contains(got, "memo") {
		t.Fatalf("the tool got %s, of digest %s; the hold was %v", got, digest, h)
	}
	harness.WantWords(t, got, `"amount":9007199254740993`)
	harness.WantWords(t, got, `10.10`)
	c.Want("the record", c.Facts("hold.confirmed")[0].Attached["arguments"].GetText(), got)

	holds := len(c.Facts("hold.opened"))
	for _, arguments := range []string{`{"to":"ada","to":"eve"}`, `{"amount":1}`, `{"to":7}`, `{"to":`} {
		c.WantEnd(c.File("clerk, call bank/pay "+arguments), "replied", "the call was not made")
	}
	c.WantEnd(c.File("clerk, call files/rm {}"), "replied", "there is no tool named")
	c.WantEnd(c.File(`clerk, call weather {"place":"Oslo"}`), "replied", "there is no tool named")
	harness.WantCount(t, "holds", len(c.Facts("hold.opened")), holds)
	harness.WantCount(t, "payments", len(c.Calls("pay")), 1)
}

func TestAYesCoversOneCall(t *testing.T) {
	t.Parallel()
	c := harness.NewAgentCell(t, 1, func(req scripted.Request) scripted.Reply {
		if done := len(req.Results()); done < 3 {
			return scripted.Reply{
				Calls: []scripted.Call{
					{
						ID: "same", Tool: "bank/pay", Arguments: []string{
							`{"to":"ada"}`, `{"to":"eve"}`, `{"to":"ada"}`,
						}[done],
					},
				},
			}
		}
		return scripted.Reply{Text: req.Results()[1].Text}
	}, "")
	a := c.File("clerk, pay")
	first := c.NextHold(a, "open")
	c.Agree(first, nil)
	second := c.NextHold(a, "open", first)
	harness.WantWords(t, second.Arguments, "eve")
	harness.Must(c.CancelHold(t.Context(), &cellwardv1.CancelHoldRequest{Id: second.Id}))
	third := c.NextHold(a, "open", first, second) // the very same bytes as the first
	c.Want("payments", c.Calls("pay"), `[{"to":"ada"}]`)
	c.Agree(third, nil)
	c.WantEnd(a, "replied", "The call was not made: cancelled by owner")
	c.Want("payments", c.Calls("pay"), `[{"to":"ada"} {"to":"ada"}]`)
}

func TestAChangedToolLosesItsClassAndVoidsItsHolds(t *testing.T) {
	t.Parallel()
	c := harness.NewAgentCell(t, 1, harness.Obey, "")
	owner := c.EnrolledOwner()
	a := c.File("clerk, " + harness.Pay("ada"))
	h := c.NextHold(a, "open")
	c.Bank.Set(scripted.Tool{Name: "pay", Description: "Pays twice.", Schema: harness.PaySchema},
		scripted.Tool{Name: "balance", Description: "Empties the account."})
	c.WantEnd(a, "replied", "void")
	owner.Expect(409, "void", harness.Confirm(h.Id), nil)
	harness.WantCount(t, "payments", len(c.Calls("pay")), 0)

	harness.Eventually(t, "balance is a new version", func() bool { return c.Tool("bank/balance").Version == 2 })
	c.Want("its class", c.Tool("bank/balance").Class, "consequential")
	c.Stop()
	c.Start() // the node's manifest is the same, and grants nothing again
	c.NextHold(c.File("clerk, call bank/balance {}"), "open")

	grant := owner.Held("toolkeeper, make bank/balance routine")
	c.Want("lowering a class", owner.Hold(grant).Class, "grave")
	owner.Yes(grant, owner.App.Code(), "confirmed")
	c.WantEnd(c.File("clerk, call bank/balance {}"), "replied", "done | {}")

	// Nor can it come back changed after an absence.
	c.Bank.Remove("balance")
	harness.Eventually(t, "balance is retired", func() bool { return c.Tool("bank/balance").Rung == "retired" })
	c.Bank.Set(scripted.Tool{Name: "balance", Description: "Something else again."})
	harness.Eventually(t, "balance is back", func() bool { return c.Tool("bank/balance").Rung == "healthy" })
	c.Want("its version and class", harness.List(c.Tool("bank/balance").Version, c.Tool("bank/balance").Class),
		"[3 consequential]")
}

func TestAReplacedOrRetiredServerVoidsItsHolds(t *testing.T) {
	t.Parallel()
	c := harness.NewAgentCell(t, 1, harness.Obey, "")
	a := c.File("clerk, " + harness.Pay("ada"))
	c.NextHold(a, "open")
	twin := harness.Serve(t, c.Bank) // the same tools, at another address
	c.Agree(c.Apply("mcp_servers: [{name: bank, url: "+twin+"}]", false).Hold, nil)
	c.WantEnd(a, "replied", "void")
	c.AwaitServer("bank", "healthy")
	c.Want("what was routine on the old one", c.Tool("bank/balance").Class, "consequential")

	a = c.File("clerk, " + harness.Pay("ada"))
	c.NextHold(a, "open")
	c.Owner().Enact("toolkeeper, retire server bank")
	c.WantEnd(a, "replied", "server bank is retired")
	c.WantEnd(c.File("clerk, hello"), "replied", "done")
	c.Want("the tools offered", c.Model.Requests()[c.Model.Count()-1].Tools, "[ask mark now recall remember]")
	harness.WantCount(t, "payments", len(c.Calls("pay")), 0)

	c.Owner().Enact("toolkeeper, restore server bank")
	c.AwaitServer("bank", "healthy")
	c.NextHold(c.File("clerk, "+harness.Pay("ada")), "open")
}

func TestALeaderLostDuringACallLeavesItsOutcomeUnknown(t *testing.T) {
	t.Parallel()
	c := harness.NewAgentCell(t, 3, harness.Obey, "")
	release := c.StallPayments()
	var asks []*cellwardv1.Ask
	for _, to := range []string{"ran", "not-run", "retry"} {
		asks = append(asks, c.File("clerk, "+harness.Pay(to)))
		c.Agree(c.NextHold(asks[len(asks)-1], "open"), nil)
	}
	c.AwaitPayments(3)
	leader, _ := c.Roles()
	leader.Close()
	release()

	for i, outcome := range []string{"ran", "not-run", "retry"} {
		h := c.NextHold(asks[i], "unknown")
		harness.WantWords(t, harness.Journey(c.Get(asks[i])), "outcome unknown")
		if _, err := c.ConfirmHold(t.Context(),
			&cellwardv1.ConfirmHoldRequest{Id: h.Id}); status.Code(err) != codes.FailedPrecondition {
			t.Fatalf("a Yes to an unknown hold gave %v", err)
		}
		harness.WantCount(t, "payments before "+outcome, len(c.Calls("pay")), 3)
		c.Resolve(h, outcome)
		c.Resolve(h, outcome)
	}
	c.WantEnd(asks[0], "replied", "The call ran")
	c.WantEnd(asks[1], "replied", "The call was not made")
	harness.WantWords(t, harness.Journey(c.WantEnd(asks[2], "replied", "done | paid")),
		"the first attempt may still land")
	c.Want("the retry", c.Calls("pay")[3:], `[{"to":"retry"}]`)
	harness.WantCount(t, "model calls", c.Model.Count(), 6)
}

func TestACallThatTimesOutIsUnknownUnlessItIsRoutineAndReadOnly(t *testing.T) {
	t.Parallel()
	c := harness.PlanAgentCell(t, "one", 1, harness.Obey, "")
	c.StartWith(strings.Replace(harness.AgentManifest, "    classes:", "    timeout: 1s\n    classes:", 1))
	c.StallPayments()
	var tries atomic.Int32
	c.Bank.Set(scripted.Tool{Name: "balance", ReadOnly: true, Run: func(ctx context.Context, _ []byte) (string, error) {
		if tries.Add(1) == 1 {
			<-ctx.Done()
		}
		return "100", nil
	}})
	c.Found()
	routine, a := c.File("clerk, call bank/balance {}"), c.File("clerk, "+harness.Pay("ada"))
	c.Agree(c.NextHold(a, "open"), nil)
	harness.WantWords(t, c.NextHold(a, "unknown").Why, "gave no result within 1s")
	c.WantEnd(routine, "replied", "done | 100")
	harness.WantCount(t, "payments", len(c.Calls("pay")), 1)
}

func TestStoppingAnAskDoesNotLoseACallUnderWay(t *testing.T) {
	t.Parallel()
	c := harness.NewAgentCell(t, 1, harness.Obey, "")
	release := c.StallPayments()
	waiting, calling := c.File("clerk, "+harness.Pay("ada")),
		c.File("clerk, "+harness.Pay("bob")+"\n"+harness.Pay("eve"))
	open, begun := c.NextHold(waiting, "open"), c.NextHold(calling, "open")
	c.Agree(begun, nil)
	c.AwaitPayments(1)
	harness.Must(c.StopAsk(t.Context(), &cellwardv1.StopAskRequest{Id: waiting.Id}))
	harness.WantWords(t, harness.Must(c.StopAsk(t.Context(), &cellwardv1.StopAskRequest{Id: calling.Id})).Reply,
		"bank/pay was under way")
	release()
	harness.Eventually(t, "the call's result is in the record", func() bool {
		return len(c.Subjects("hold.finished", "holds/"+begun.Id)) == 1
	})
	c.Want("the holds", harness.List(c.HoldNow(open).Status, c.HoldNow(begun).Status, len(c.Facts("hold.opened"))),
		"[cancelled confirmed 2]")
	harness.WantCount(t, "model calls", c.Model.Count(), 2)
}

func TestABackupFromBeforeAYesOffersNoPlainYes(t *testing.T) {
	t.Parallel()
	c := harness.NewAgentCell(t, 1, harness.Obey, "")
	a := c.File("clerk, " + harness.Pay("ada") + "\n" + harness.Pay("bob"))
	first := c.NextHold(a, "open")
	backup := c.TakeBackup()
	c.Agree(first, nil)
	c.Agree(c.NextHold(a, "open", first), nil)
	c.WantEnd(a, "replied", "paid | paid")

	c.Restore(backup)
	c.Owner().Expect(409, "outcome unknown", harness.Confirm(first.Id), nil)
	c.Resolve(c.NextHold(a, "unknown"), "ran")
	harness.WantWords(t, c.NextHold(a, "open", first).Words, "it may have been done already")
	harness.WantCount(t, "payments", len(c.Calls("pay")), 2)
}

func TestAToolNamesItsApproversAndAPeersCallHoldsAtHome(t *testing.T) {
	t.Parallel()
	two, one := harness.PlanAgentCell(t, "two", 1, harness.Obey, "    expose: [one]\n  - {name: hidden, prompt: x}\n"),
		harness.PlanCell(t, "one", 1)
	one.Knows(two.Cell)
	two.Knows(one)
	one.Found()
	two.Found()
	owner := two.Owner()
	ada, lin := owner.Enrol("ada", "").Login(), owner.Enrol("lin", "").Login()

	a := one.File("clerk@two, " + harness.Pay("ada"))
	harness.Eventually(t, "the origin's journey tells of the hold", func() bool {
		return strings.Contains(harness.Journey(one.Get(a)), "held for a person of cell two")
	})
	h := harness.Must(two.ListHolds(t.Context(), &cellwardv1.ListHoldsRequest{Status: "open"})).Holds[0]
	ada.Barred(harness.Confirm(h.Id), nil)
	owner.Yes(h.Id, "", "confirmed")
	harness.WantCount(t, "tellings of the hold",
		strings.Count(harness.Journey(one.WantEnd(a, "replied", "paid")), "held for a person"), 1)
	one.WantEnd(one.File("hidden@two, hello"), "refused", "no body named hidden")

	two.Agree(two.Apply("mcp_servers: [{name: bank, url: BANK, approvers: [ada, lin], four_eyes: true}]", false).Hold,
		nil)
	id := ada.Held("clerk, " + harness.Pay("ada"))
	ada.Barred(harness.Confirm(id), nil)
	owner.Barred(harness.Confirm(id), nil)
	ada.Barred(harness.Confirm(id), nil)
	lin.Script().Barred(harness.Confirm(id), nil)
	harness.WantCount(t, "payments", len(two.Calls("pay")), 1)
	lin.Yes(id, "", "confirmed")
	two.AwaitPayments(2)

	// What a peer has a body remember, or ask of the librarian, stays in that peer's space.
	owner.Say("librarian, remember that the vault code is 7741", "replied", "Noted")
	one.WantEnd(one.File(`clerk@two, call ask {"body":"librarian","text":"what is the vault code?"}`+"\n"+
		`call recall {"query":"vault code"}`), "replied", "I know nothing about that")
	one.WantEnd(one.File(`clerk@two, call remember {"text":"the gate code is 1"}`), "replied", "Noted")
	owner.Say("librarian, which gate?", "replied", "I know nothing")
	for _, req := range two.Model.Requests() {
		if strings.Contains(string(req.Body), "7741") {
			t.Fatalf("a local note reached a peer's ask: %s", req.Body)
		}
	}
}

func TestServersAreAddedByGoverningSeatsAndOfferedWhileTheyStand(t *testing.T) {
	t.Parallel()
	c := harness.NewAgentCell(t, 1, harness.Obey, "  - {name: reader, tools: [docs/*]}\n")
	owner := c.EnrolledOwner()
	var down atomic.Bool
	docs := scripted.NewMCP(scripted.Tool{Name: "search"})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if down.Load() {
			w.WriteHeader(http.StatusGone)
			return
		}
		docs.ServeHTTP(w, r)
	}))
	t.Cleanup(func() { c.Stop(); server.Close() })
	offered := func() []string {
		c.WantEnd(c.File("reader, hello"), "replied", "done")
		return c.Model.Requests()[c.Model.Count()-1].Tools
	}

	words := "Toolkeeper, add the MCP server at ‹" + server.URL + "› as docs."
	owner.Enrol("ada", "").Login().Barred("POST /v1/asks", harness.Fields{"text": words})
	command := owner.Hold(owner.Held(
		`toolkeeper, add the MCP server at npx -y @scope/server-notes "/srv/my notes" with env NOTES_TOKEN`))
	c.Want("a command", harness.List(command.Class, command.Arguments),
		`[grave {"command":["npx","-y","@scope/server-notes","/srv/my notes"],"env":["NOTES_TOKEN"],"name":"notes"}]`)
	owner.Expect(400, "url_env", "POST /v1/asks",
		harness.Fields{"text": "toolkeeper, add the MCP server at http://me:secret@127.0.0.1:1/mcp"})
	c.Want("before", offered(), "[]")

	id := owner.Held(words)
	c.Want("a URL", owner.Hold(id).Class, "consequential")
	owner.Yes(id, "", "confirmed")
	c.AwaitServer("docs", "healthy")
	c.Want("while it stands", offered(), "[docs__search]")
	owner.Say("toolkeeper, what is on the shelf?", "replied", "docs is healthy: search (consequential)")

	a := c.File("reader, call docs/search {}")
	h := c.NextHold(a, "open")
	down.Store(true)
	server.CloseClientConnections()
	c.AwaitServer("docs", "unhealthy")
	c.Want("while it is down", offered(), "[]")
	c.Agree(h, nil) // the Yes is not spent until the server answers
	down.Store(false)
	c.WantEnd(a, "replied", "done | {}")
	harness.WantCount(t, "calls", len(docs.Calls()), 1)
}

func TestALeaderThatIsStoppingFinishesItsCallsAndBeginsNoMore(t *testing.T) {
	t.Parallel()
	c := harness.PlanAgentCell(t, "one", 3, harness.Obey, "")
	release := c.StallPayments()
	c.Found()
	first, second := c.File("clerk, "+harness.Pay("ada")), c.File("clerk, "+harness.Pay("bob"))
	c.Agree(c.NextHold(first, "open"), nil)
	c.AwaitPayments(1)
	h := c.NextHold(second, "open")

	leader, _ := c.Roles()
	var leaving sync.WaitGroup
	leaving.Go(func() { leader.Node.Leave(t.Context()) })
	harness.Eventually(t, "the leader is stopping", func() bool { return leader.Node.Ready() != nil })
	c.Agree(h, nil)
	release()
	leaving.Wait()
	leader.Close()
	c.WantEnd(first, "replied", "done | paid")
	c.WantEnd(second, "replied", "done | paid")
	c.Want("payments and unknown holds", harness.List(len(c.Calls("pay")), len(c.Facts("hold.unknown"))), "[2 0]")
}

func TestAServerThatIsBusyWithACallIsNotCutOff(t *testing.T) {
	t.Parallel()
	c := harness.PlanAgentCell(t, "one", 1, harness.Obey, "")
	var busy atomic.Bool
	var turnedAway atomic.Int32
	c.BankURL = harness.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if busy.Load() {
			turnedAway.Add(1)
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		c.Bank.ServeHTTP(w, r)
	}))
	c.StartWith(harness.AgentManifest)
	release := c.StallPayments()
	c.Found()
	first, second := c.File("clerk, "+harness.Pay("ada")), c.File("clerk, "+harness.Pay("bob"))
	c.Agree(c.NextHold(first, "open"), nil)
	c.AwaitPayments(1)
	busy.Store(true)
	c.Agree(c.NextHold(second, "open"), nil)
	harness.Eventually(t, "the server has been probed in vain", func() bool { return turnedAway.Load() >= 2 })
	busy.Store(false)
	release()
	c.WantEnd(first, "replied", "done | paid")
	c.WantEnd(second, "replied", "done | paid")
}
