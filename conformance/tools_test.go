package conformance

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

	"github.com/cellward/cellward/conformance/scripted"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

func TestARoutineCallAndAHeldCallEachRunOnceAcrossARestart(t *testing.T) {
	t.Parallel()
	c := newCrew(t, 3, obey, "")
	a := c.file("clerk, call bank/balance {}\ncall bank/pay {\"to\":\"ada\"}")
	h := c.nextHold(a, "open")
	if h.Act != "bank/pay" || h.Class != "consequential" || h.Arguments != `{"to":"ada"}` {
		t.Fatalf("the hold is %v", h) // the server calls the tool read-only, which counts for nothing
	}
	wantWords(t, journey(c.get(a)), "this thought now changes something")
	wantCount(t, "payments before the Yes", len(c.calls("pay")), 0)

	c.stop()
	c.start()
	c.agree(h, nil)
	a = c.wantEnd(a, "replied", "done | 100 | paid")
	wantWords(t, journey(a), "on the chat edge")
	wantCount(t, "balances", len(c.calls("balance")), 1)
	wantCount(t, "payments", len(c.calls("pay")), 1)
	wantCount(t, "model calls", c.model.Count(), 2)

	var kinds []string
	for _, hop := range must(c.ListHops(t.Context(), &cellwardv1.ListHopsRequest{AskId: a.Id})).Hops {
		kinds = append(kinds, hop.Kind)
	}
	wantWords(t, kinds, "[answer result result answer]")
}

func pay(to string) string { return `call bank/pay {"to":"` + to + `"}` }

func (c *testCell) resolve(h *cellwardv1.Hold, outcome string) *cellwardv1.Hold {
	c.t.Helper()
	h, err := c.ResolveHold(c.t.Context(), &cellwardv1.ResolveHoldRequest{Id: h.Id, Outcome: outcome})
	check(c.t, err)
	return h
}

func (c *testCell) holdNow(h *cellwardv1.Hold) *cellwardv1.Hold {
	return must(c.GetHold(c.t.Context(), &cellwardv1.GetHoldRequest{Id: h.Id}))
}

func (c *testCell) tool(name string) *cellwardv1.Tool {
	for _, t := range must(c.ListTools(c.t.Context(), &cellwardv1.ListToolsRequest{})).Tools {
		if t.Name == name {
			return t
		}
	}
	return nil
}

func (c *testCell) awaitServer(name, rung string) (found *cellwardv1.Server) {
	c.t.Helper()
	eventually(c.t, "server "+name+" is "+rung, func() bool {
		for _, s := range must(c.ListServers(c.t.Context(), &cellwardv1.ListServersRequest{})).Servers {
			if s.Name == name {
				found = s
			}
		}
		return found.GetRung() == rung
	})
	return found
}

// stallPayments makes each payment wait, once it has begun, until release is called.
func (c *crewCell) stallPayments() (release func()) {
	gate := make(chan struct{})
	release = sync.OnceFunc(func() { close(gate) })
	c.t.Cleanup(release)
	c.bank.Set(scripted.Tool{Name: "pay", Description: "Pays someone.", Schema: paySchema, ReadOnly: true, Run: func(context.Context, []byte) (string, error) {
		<-gate
		return "paid", nil
	}})
	return release
}

func (c *crewCell) awaitPayments(n int) {
	c.t.Helper()
	eventually(c.t, fmt.Sprint(n, " payments have begun"), func() bool { return len(c.calls("pay")) == n })
}

func TestThreeHoldsInOneRunEachRunOnceOnAYesSentTwice(t *testing.T) {
	t.Parallel()
	c := newCrew(t, 3, obey, "")
	a := c.file("clerk, " + pay("a") + "\n" + pay("b") + "\nthen\n" + pay("c"))
	var seen []*cellwardv1.Hold
	for range 3 {
		h := c.nextHold(a, "open", seen...)
		wantCount(t, "payments so far", len(c.calls("pay")), len(seen))
		var yeses sync.WaitGroup
		for _, n := range c.nodes[:2] {
			for range 2 {
				yeses.Go(func() { n.expect(200, `"status":"confirmed"`, confirm(h.Id), "{}") })
			}
		}
		yeses.Wait()
		seen = append(seen, h)
	}
	c.wantEnd(a, "replied", "done | paid | paid | paid")
	c.want("payments", c.calls("pay"), `[{"to":"a"} {"to":"b"} {"to":"c"}]`)
	wantCount(t, "model calls", c.model.Count(), 3)
}

func TestTheToolGetsTheBytesThatWereApproved(t *testing.T) {
	t.Parallel()
	c := newCrew(t, 1, obey, "")
	a := c.file(`clerk, call bank/pay { "to": "<ada> & é", "amount": 9007199254740993, "x": 10.10 }`)
	h := c.nextHold(a, "open")
	c.agree(h, nil)
	c.wantEnd(a, "replied", "paid")
	got := c.calls("pay")[0]
	if digest := fmt.Sprintf("%x", sha256.Sum256([]byte(got))); got != h.Arguments || digest != h.Digest || strings.Contains(got, "memo") {
		t.Fatalf("the tool got %s, of digest %s; the hold was %v", got, digest, h)
	}
	wantWords(t, got, `"amount":9007199254740993`)
	wantWords(t, got, `10.10`)
	c.want("the record", c.subjects("hold.confirmed", "holds/"+h.Id)[0]["arguments"], got)

	holds := len(c.facts("hold.opened"))
	for _, arguments := range []string{`{"to":"ada","to":"eve"}`, `{"amount":1}`, `{"to":7}`, `{"to":`} {
		c.wantEnd(c.file("clerk, call bank/pay "+arguments), "replied", "the call was not made")
	}
	c.wantEnd(c.file("clerk, call files/rm {}"), "replied", "there is no tool named")
	c.wantEnd(c.file(`clerk, call weather {"place":"Oslo"}`), "replied", "there is no tool named")
	wantCount(t, "holds", len(c.facts("hold.opened")), holds)
	wantCount(t, "payments", len(c.calls("pay")), 1)
}

func TestAYesCoversOneCall(t *testing.T) {
	t.Parallel()
	c := newCrew(t, 1, func(req scripted.Request) scripted.Reply {
		if done := len(req.Results()); done < 3 {
			return scripted.Reply{Calls: []scripted.Call{{ID: "same", Tool: "bank/pay", Arguments: []string{`{"to":"ada"}`, `{"to":"eve"}`, `{"to":"ada"}`}[done]}}}
		}
		return scripted.Reply{Text: req.Results()[1].Text}
	}, "")
	a := c.file("clerk, pay")
	first := c.nextHold(a, "open")
	c.agree(first, nil)
	second := c.nextHold(a, "open", first)
	wantWords(t, second.Arguments, "eve")
	must(c.CancelHold(t.Context(), &cellwardv1.CancelHoldRequest{Id: second.Id}))
	third := c.nextHold(a, "open", first, second) // the very same bytes as the first
	c.want("payments", c.calls("pay"), `[{"to":"ada"}]`)
	c.agree(third, nil)
	c.wantEnd(a, "replied", "The call was not made: cancelled by owner")
	c.want("payments", c.calls("pay"), `[{"to":"ada"} {"to":"ada"}]`)
}

func TestAChangedToolLosesItsClassAndVoidsItsHolds(t *testing.T) {
	t.Parallel()
	c := newCrew(t, 1, obey, "")
	owner := c.enrolledOwner()
	a := c.file("clerk, " + pay("ada"))
	h := c.nextHold(a, "open")
	c.bank.Set(scripted.Tool{Name: "pay", Description: "Pays twice.", Schema: paySchema}, scripted.Tool{Name: "balance", Description: "Empties the account."})
	c.wantEnd(a, "replied", "void")
	owner.expect(409, "void", confirm(h.Id), nil)
	wantCount(t, "payments", len(c.calls("pay")), 0)

	eventually(t, "balance is a new version", func() bool { return c.tool("bank/balance").Version == 2 })
	c.want("its class", c.tool("bank/balance").Class, "consequential")
	c.stop()
	c.start() // the node's manifest is the same, and grants nothing again
	c.nextHold(c.file("clerk, call bank/balance {}"), "open")

	grant := owner.held("toolkeeper, make bank/balance routine")
	c.want("lowering a class", owner.hold(grant).Class, "grave")
	owner.yes(grant, owner.app.code(), "confirmed")
	c.wantEnd(c.file("clerk, call bank/balance {}"), "replied", "done | {}")

	// Nor can it come back changed after an absence.
	c.bank.Remove("balance")
	eventually(t, "balance is retired", func() bool { return c.tool("bank/balance").Rung == "retired" })
	c.bank.Set(scripted.Tool{Name: "balance", Description: "Something else again."})
	eventually(t, "balance is back", func() bool { return c.tool("bank/balance").Rung == "healthy" })
	c.want("its version and class", list(c.tool("bank/balance").Version, c.tool("bank/balance").Class), "[3 consequential]")
}

func TestAReplacedOrRetiredServerVoidsItsHolds(t *testing.T) {
	t.Parallel()
	c := newCrew(t, 1, obey, "")
	a := c.file("clerk, " + pay("ada"))
	c.nextHold(a, "open")
	twin := serve(t, c.bank) // the same tools, at another address
	c.agree(c.apply("mcp_servers: [{name: bank, url: "+twin+"}]", false).Hold, nil)
	c.wantEnd(a, "replied", "void")
	c.awaitServer("bank", "healthy")
	c.want("what was routine on the old one", c.tool("bank/balance").Class, "consequential")

	a = c.file("clerk, " + pay("ada"))
	c.nextHold(a, "open")
	c.owner().enact("toolkeeper, retire server bank")
	c.wantEnd(a, "replied", "server bank is retired")
	c.wantEnd(c.file("clerk, hello"), "replied", "done")
	c.want("the tools offered", c.model.Requests()[c.model.Count()-1].Tools, "[ask mark now recall remember]")
	wantCount(t, "payments", len(c.calls("pay")), 0)

	c.owner().enact("toolkeeper, restore server bank")
	c.awaitServer("bank", "healthy")
	c.nextHold(c.file("clerk, "+pay("ada")), "open")
}

func TestALeaderLostDuringACallLeavesItsOutcomeUnknown(t *testing.T) {
	t.Parallel()
	c := newCrew(t, 3, obey, "")
	release := c.stallPayments()
	var asks []*cellwardv1.Ask
	for _, to := range []string{"ran", "not-run", "retry"} {
		asks = append(asks, c.file("clerk, "+pay(to)))
		c.agree(c.nextHold(asks[len(asks)-1], "open"), nil)
	}
	c.awaitPayments(3)
	leader, _ := c.roles()
	leader.close()
	release()

	for i, outcome := range []string{"ran", "not-run", "retry"} {
		h := c.nextHold(asks[i], "unknown")
		wantWords(t, journey(c.get(asks[i])), "outcome unknown")
		if _, err := c.ConfirmHold(t.Context(), &cellwardv1.ConfirmHoldRequest{Id: h.Id}); status.Code(err) != codes.FailedPrecondition {
			t.Fatalf("a Yes to an unknown hold gave %v", err)
		}
		wantCount(t, "payments before "+outcome, len(c.calls("pay")), 3)
		c.resolve(h, outcome)
		c.resolve(h, outcome)
	}
	c.wantEnd(asks[0], "replied", "The call ran")
	c.wantEnd(asks[1], "replied", "The call was not made")
	wantWords(t, journey(c.wantEnd(asks[2], "replied", "done | paid")), "the first attempt may still land")
	c.want("the retry", c.calls("pay")[3:], `[{"to":"retry"}]`)
	wantCount(t, "model calls", c.model.Count(), 6)
}

func TestACallThatTimesOutIsUnknownUnlessItIsRoutineAndReadOnly(t *testing.T) {
	t.Parallel()
	c := layCrew(t, "one", 1, obey, "")
	c.startWith(strings.Replace(crewManifest, "    classes:", "    timeout: 1s\n    classes:", 1))
	c.stallPayments()
	var tries atomic.Int32
	c.bank.Set(scripted.Tool{Name: "balance", ReadOnly: true, Run: func(ctx context.Context, _ []byte) (string, error) {
		if tries.Add(1) == 1 {
			<-ctx.Done()
		}
		return "100", nil
	}})
	c.found()
	routine, a := c.file("clerk, call bank/balance {}"), c.file("clerk, "+pay("ada"))
	c.agree(c.nextHold(a, "open"), nil)
	wantWords(t, c.nextHold(a, "unknown").Why, "gave no result within 1s")
	c.wantEnd(routine, "replied", "done | 100")
	wantCount(t, "payments", len(c.calls("pay")), 1)
}

func TestStoppingAnAskDoesNotLoseACallUnderWay(t *testing.T) {
	t.Parallel()
	c := newCrew(t, 1, obey, "")
	release := c.stallPayments()
	waiting, calling := c.file("clerk, "+pay("ada")), c.file("clerk, "+pay("bob")+"\n"+pay("eve"))
	open, begun := c.nextHold(waiting, "open"), c.nextHold(calling, "open")
	c.agree(begun, nil)
	c.awaitPayments(1)
	must(c.StopAsk(t.Context(), &cellwardv1.StopAskRequest{Id: waiting.Id}))
	wantWords(t, must(c.StopAsk(t.Context(), &cellwardv1.StopAskRequest{Id: calling.Id})).Reply, "bank/pay was under way")
	release()
	eventually(t, "the call's result is in the record", func() bool { return len(c.subjects("hold.finished", "holds/"+begun.Id)) == 1 })
	c.want("the holds", list(c.holdNow(open).Status, c.holdNow(begun).Status, len(c.facts("hold.opened"))), "[cancelled confirmed 2]")
	wantCount(t, "model calls", c.model.Count(), 2)
}

func TestABackupFromBeforeAYesOffersNoPlainYes(t *testing.T) {
	t.Parallel()
	c := newCrew(t, 1, obey, "")
	a := c.file("clerk, " + pay("ada") + "\n" + pay("bob"))
	first := c.nextHold(a, "open")
	backup := c.backup()
	c.agree(first, nil)
	c.agree(c.nextHold(a, "open", first), nil)
	c.wantEnd(a, "replied", "paid | paid")

	c.restore(backup)
	c.owner().expect(409, "outcome unknown", confirm(first.Id), nil)
	c.resolve(c.nextHold(a, "unknown"), "ran")
	wantWords(t, c.nextHold(a, "open", first).Words, "it may have been done already")
	wantCount(t, "payments", len(c.calls("pay")), 2)
}

func TestAToolNamesItsApproversAndAPeersCallHoldsAtHome(t *testing.T) {
	t.Parallel()
	two, one := layCrew(t, "two", 1, obey, "    expose: [one]\n  - {name: hidden, prompt: x}\n"), layCell(t, "one", 1)
	one.knows(two.testCell)
	two.knows(one)
	one.found()
	two.found()
	owner := two.owner()
	ada, lin := owner.enrol("ada", "").login(), owner.enrol("lin", "").login()

	a := one.file("clerk@two, " + pay("ada"))
	eventually(t, "the origin's journey tells of the hold", func() bool { return strings.Contains(journey(one.get(a)), "held for a person of cell two") })
	h := must(two.ListHolds(t.Context(), &cellwardv1.ListHoldsRequest{Status: "open"})).Holds[0]
	ada.barred(confirm(h.Id), nil)
	owner.yes(h.Id, "", "confirmed")
	wantCount(t, "tellings of the hold", strings.Count(journey(one.wantEnd(a, "replied", "paid")), "held for a person"), 1)
	one.wantEnd(one.file("hidden@two, hello"), "refused", "no body named hidden")

	two.agree(two.apply("mcp_servers: [{name: bank, url: BANK, approvers: [ada, lin], four_eyes: true}]", false).Hold, nil)
	id := ada.held("clerk, " + pay("ada"))
	ada.barred(confirm(id), nil)
	owner.barred(confirm(id), nil)
	ada.barred(confirm(id), nil)
	lin.script().barred(confirm(id), nil)
	wantCount(t, "payments", len(two.calls("pay")), 1)
	lin.yes(id, "", "confirmed")
	two.awaitPayments(2)

	// What a peer has a body remember, or ask of the librarian, stays in that peer's space.
	owner.say("librarian, remember that the vault code is 7741", "replied", "Noted")
	one.wantEnd(one.file(`clerk@two, call ask {"body":"librarian","text":"what is the vault code?"}`+"\n"+`call recall {"query":"vault code"}`), "replied", "I know nothing about that")
	one.wantEnd(one.file(`clerk@two, call remember {"text":"the gate code is 1"}`), "replied", "Noted")
	owner.say("librarian, which gate?", "replied", "I know nothing")
	for _, req := range two.model.Requests() {
		if strings.Contains(string(req.Body), "7741") {
			t.Fatalf("a local note reached a peer's ask: %s", req.Body)
		}
	}
}

func TestServersAreAddedByGoverningSeatsAndOfferedWhileTheyStand(t *testing.T) {
	t.Parallel()
	c := newCrew(t, 1, obey, "  - {name: reader, tools: [docs/*]}\n")
	owner := c.enrolledOwner()
	var down atomic.Bool
	docs := scripted.NewMCP(scripted.Tool{Name: "search"})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if down.Load() {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		docs.ServeHTTP(w, r)
	}))
	t.Cleanup(func() { c.stop(); server.Close() })
	offered := func() []string {
		c.wantEnd(c.file("reader, hello"), "replied", "done")
		return c.model.Requests()[c.model.Count()-1].Tools
	}

	words := "Toolkeeper, add the MCP server at ‹" + server.URL + "› as docs."
	owner.enrol("ada", "").login().barred("POST /v1/asks", fields{"text": words})
	command := owner.hold(owner.held(`toolkeeper, add the MCP server at npx -y @scope/server-notes "/srv/my notes" with env NOTES_TOKEN`))
	c.want("a command", list(command.Class, command.Arguments), `[grave {"command":["npx","-y","@scope/server-notes","/srv/my notes"],"env":["NOTES_TOKEN"],"name":"notes"}]`)
	owner.expect(400, "url_env", "POST /v1/asks", fields{"text": "toolkeeper, add the MCP server at http://me:secret@127.0.0.1:1/mcp"})
	c.want("before", offered(), "[]")

	id := owner.held(words)
	c.want("a URL", owner.hold(id).Class, "consequential")
	owner.yes(id, "", "confirmed")
	c.awaitServer("docs", "healthy")
	c.want("while it stands", offered(), "[docs__search]")
	owner.say("toolkeeper, what is on the shelf?", "replied", "docs is healthy: search (consequential)")

	a := c.file("reader, call docs/search {}")
	h := c.nextHold(a, "open")
	down.Store(true)
	server.CloseClientConnections()
	c.awaitServer("docs", "unhealthy")
	c.want("while it is down", offered(), "[]")
	c.agree(h, nil) // the Yes is not spent until the server answers
	down.Store(false)
	c.wantEnd(a, "replied", "done | {}")
	wantCount(t, "calls", len(docs.Calls()), 1)
}

func TestALeaderThatIsStoppingFinishesItsCallsAndBeginsNoMore(t *testing.T) {
	t.Parallel()
	c := layCrew(t, "one", 3, obey, "")
	release := c.stallPayments()
	c.found()
	first, second := c.file("clerk, "+pay("ada")), c.file("clerk, "+pay("bob"))
	c.agree(c.nextHold(first, "open"), nil)
	c.awaitPayments(1)
	h := c.nextHold(second, "open")

	leader, _ := c.roles()
	var leaving sync.WaitGroup
	leaving.Go(func() { leader.node.Leave(t.Context()) })
	eventually(t, "the leader is stopping", func() bool { return leader.node.Ready() != nil })
	c.agree(h, nil)
	release()
	leaving.Wait()
	leader.close()
	c.wantEnd(first, "replied", "done | paid")
	c.wantEnd(second, "replied", "done | paid")
	c.want("payments and unknown holds", list(len(c.calls("pay")), len(c.facts("hold.unknown"))), "[2 0]")
}

func TestAServerThatIsBusyWithACallIsNotCutOff(t *testing.T) {
	t.Parallel()
	c := layCrew(t, "one", 1, obey, "")
	var busy atomic.Bool
	var turnedAway atomic.Int32
	c.bankURL = serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if busy.Load() {
			turnedAway.Add(1)
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		c.bank.ServeHTTP(w, r)
	}))
	c.startWith(crewManifest)
	release := c.stallPayments()
	c.found()
	first, second := c.file("clerk, "+pay("ada")), c.file("clerk, "+pay("bob"))
	c.agree(c.nextHold(first, "open"), nil)
	c.awaitPayments(1)
	busy.Store(true)
	c.agree(c.nextHold(second, "open"), nil)
	eventually(t, "the server has been probed in vain", func() bool { return turnedAway.Load() >= 2 })
	busy.Store(false)
	release()
	c.wantEnd(first, "replied", "done | paid")
	c.wantEnd(second, "replied", "done | paid")
}
