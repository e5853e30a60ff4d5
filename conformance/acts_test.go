package conformance

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/cellward/cellward/conformance/scripted"
	"github.com/cellward/cellward/gateway/client"
	seamv1 "github.com/cellward/cellward/proto/cellward/seam/v1"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

// acts returns an ask's acts as "TOOL OUTCOME", with "held" after those that had a hold.
func acts(a *cellwardv1.Ask) string {
	var all []string
	for _, act := range a.Acts {
		words := act.Act + " " + act.Outcome
		if act.HoldId != "" {
			words += " held"
		}
		if act.Cell != nil {
			words += " at " + *act.Cell
		}
		all = append(all, words)
	}
	return strings.Join(all, ", ")
}

func (c *testCell) awaitActs(a *cellwardv1.Ask, want string) *cellwardv1.Ask {
	c.t.Helper()
	eventually(c.t, "the ask's acts are "+want, func() bool {
		a = c.get(a)
		return acts(a) == want
	})
	return a
}

func (c *testCell) stopAsk(a *cellwardv1.Ask) *cellwardv1.Ask {
	return must(c.StopAsk(c.t.Context(), &cellwardv1.StopAskRequest{Id: a.Id}))
}

func (c *testCell) cancelHold(h *cellwardv1.Hold) {
	must(c.CancelHold(c.t.Context(), &cellwardv1.CancelHoldRequest{Id: h.Id}))
}

func askBody(body, text string) string {
	return "call ask " + jsonOf(fields{"body": body, "text": text})
}

// obeyThenFail is obey, but fails in place of its last answer if its words end in "fail".
func obeyThenFail(req scripted.Request) scripted.Reply {
	reply := obey(req)
	if len(reply.Calls) == 0 && strings.HasSuffix(req.Asked(), "fail") {
		return scripted.Reply{Status: http.StatusBadRequest, Text: "no"}
	}
	reply.TokensIn, reply.TokensOut = 100, 10
	return reply
}

const payerEntry = "  - {name: payer, tools: [bank/*], expose: [one]}\n"

func TestAnAskSaysWhatRanHoweverItEnds(t *testing.T) {
	t.Parallel()
	c := newCrew(t, 1, obeyThenFail, payerEntry+"  - {name: thrifty, tools: [bank/*], tokens_per_day: 100}\n")
	const balance = "call bank/balance {}\n"

	a := c.file("clerk, " + balance + balance + "call now {}\n" + askBody("payer", pay("ada")) + "\nfail")
	h := c.nextHold(a, "open")
	c.want("before the Yes", acts(c.get(a)), "bank/balance ran, bank/balance ran")
	c.agree(h, nil)
	a = c.wantEnd(a, "failed", "\nOutside the cell: bank/balance ran (2 calls); bank/pay ran.")
	c.want("after a failure", list(acts(a), a.Acts[2].HoldId == h.Id), "[bank/balance ran, bank/balance ran, bank/pay ran held true]")

	c.wantEnd(c.file("thrifty, "+balance), "refused", "\nOutside the cell: bank/balance ran.")

	plan := c.file("objective: 1. payer, call bank/balance {} 2. payer, fail")
	c.agree(c.nextHold(plan, "open"), nil)
	c.want("a plan", acts(c.wantEnd(plan, "failed", "bank/balance ran")), "bank/balance ran")

	a = c.file("clerk, " + pay("eve"))
	c.cancelHold(c.nextHold(a, "open"))
	c.want("a call that was never begun", acts(c.wantEnd(a, "replied", "not made")), "")
}

func TestAnActFollowsWhatIsLearntAfterItsAskIsStopped(t *testing.T) {
	t.Parallel()
	c := layCrew(t, "one", 1, obey, payerEntry)
	release := c.stallPayments()
	c.found()
	begin := func(to string, n int) (*cellwardv1.Ask, *cellwardv1.Hold) {
		a := c.file("clerk, " + askBody("payer", pay(to)))
		h := c.nextHold(a, "open")
		c.agree(h, nil)
		c.awaitPayments(n)
		wantWords(t, c.stopAsk(a).Reply, "bank/pay may have run")
		return a, h
	}
	ran, ranHold := begin("ada", 1)
	notRun, notRunHold := begin("bob", 2)
	c.stop()
	c.start()
	eventually(t, "the new leader has found both calls", func() bool { return len(c.facts("hold.unknown")) == 2 })
	c.resolve(ranHold, "ran")
	c.resolve(notRunHold, "not-run")
	wantWords(t, c.awaitActs(ran, "bank/pay ran held").Reply, "\nOutside the cell: bank/pay ran.")
	wantWords(t, c.awaitActs(notRun, "bank/pay error held").Reply, "did not succeed")

	late, _ := begin("eve", 3)
	release()
	wantWords(t, c.awaitActs(late, "bank/pay ran held").Reply, "bank/pay ran.")
}

func TestActsAndCancellationsCrossTheSeam(t *testing.T) {
	t.Parallel()
	one, two := layCrew(t, "one", 1, obey, ""), layCrew(t, "two", 1, obeyThenFail, payerEntry)
	one.knows(two.testCell)
	two.knows(one.testCell)
	one.found()
	two.found()
	heldAtTwo := func() (h *cellwardv1.Hold) {
		eventually(t, "a call holds in cell two", func() bool {
			for _, h = range must(two.ListHolds(t.Context(), &cellwardv1.ListHoldsRequest{Status: "open"})).Holds {
				return true
			}
			return false
		})
		return h
	}

	a := one.file("payer@two, " + pay("ada") + "\nfail")
	two.agree(heldAtTwo(), nil)
	a = one.wantEnd(a, "failed", "\nOutside the cell: bank/pay ran in cell two.")
	one.want("a peer's failure", list(acts(a), strings.Count(a.Reply, "bank/pay")), "[bank/pay ran held at two 1]")

	a = one.file("clerk, " + askBody("payer@two", pay("bob")) + "\nthen\n" + askBody("payer@two", `call bank/pay { "to": "bob" }`))
	two.cancelHold(heldAtTwo())
	one.wantEnd(a, "replied", "refused for the rest of this ask")

	direct := one.file("payer@two, " + pay("eve"))
	h := heldAtTwo()
	one.cut("two")
	never := one.file("payer@two, " + pay("sam"))
	for _, a := range []*cellwardv1.Ask{direct, never} {
		a = one.stopAsk(a)
		wantWords(t, a.Reply, "the ask to payer@two may have been served there")
		one.want("under the partition", acts(a), "payer@two unknown")
	}
	two.agree(h, nil)
	two.wantEnd(&cellwardv1.Ask{Id: h.AskId}, "replied", "paid")
	one.heal("two")
	direct = one.awaitActs(direct, "bank/pay ran held at two")
	one.want("the late answer", list(direct.Status, direct.Reply),
		"[cancelled stopped by owner; cell two had served it before the stop came: done | paid\nOutside the cell: bank/pay ran in cell two.]")
	wantWords(t, one.awaitActs(never, "").Reply, "it was never taken up")
	wantCount(t, "payments", len(two.calls("pay")), 2)
}

func TestWhatAPeerSaysOfItsActsIsBounded(t *testing.T) {
	t.Parallel()
	one, two := newPuppet(t)
	a := one.file("echo@two, hi")
	reply := &seamv1.Reply{Id: (<-two.heard).GetAsk().Id, Status: "failed", Text: "é", AllActs: true, ActsBytes: 1}
	for i := range 3000 {
		reply.Acts = append(reply.Acts, &seamv1.Act{Act: fmt.Sprint(i, "\n", strings.Repeat("é", 200)), Outcome: "fine"})
	}
	two.say(reply)
	a = one.wantEnd(a, "failed", "é\nOutside the cell: 0 é")
	one.want("what is kept", list(len(a.Acts), len(a.Acts[0].Act), a.Acts[0].Outcome, len(a.Reply) < 16<<10), "[1024 256 unknown true]")

	a = one.file("echo@two, a peer that tells of no acts")
	<-two.heard
	one.stopAsk(a)
	two.say(&seamv1.Reply{Id: a.Id, Status: "cancelled", Text: "stopped"})
	one.want("it may still have been served", acts(one.wantEnd(a, "cancelled", "in cell two")), "echo@two unknown")
}

func TestACancelledCallIsRefusedInAnySpelling(t *testing.T) {
	t.Parallel()
	c := newCrew(t, 1, obey, payerEntry)
	a := c.file("clerk, " + strings.Join([]string{
		`call bank/pay {"to":"ada","amount":100}`,
		`call bank/pay { "amount" : 100.0, "to" : "ada" }`,
		`call bank/pay {"to":"\u0061da","amount":1e2}`,
		askBody("payer", `call bank/pay {"to":"ada","amount":100.00}`),
		`call bank/pay {"to":"ada","amount":10}`,
	}, "\nthen\n"))
	first := c.nextHold(a, "open")
	c.cancelHold(first)
	other := c.nextHold(a, "open", first)
	c.want("the next hold", other.Arguments, `{"amount":10,"to":"ada"}`)
	c.agree(other, nil)
	wantCount(t, "refusals", strings.Count(c.wantEnd(a, "replied", "paid").Reply, "refused for the rest of this ask"), 3)

	a = c.file("clerk, " + askBody("payer", `call bank/pay {"to":"ada","amount":100}`) + "\n" + `call bank/pay {"to":"ada","amount":100}`)
	c.stopAsk(&cellwardv1.Ask{Id: c.nextHold(a, "open").AskId}) // another ask may hold for it afresh
	c.wantEnd(a, "replied", "refused for the rest of this ask")
	wantCount(t, "holds", len(c.facts("hold.opened")), 3)
}

// layStalling plans a cell with routine tools that give no result to the first call with any arguments.
func layStalling(t *testing.T, timeout string) *crewCell {
	c := layCrew(t, "one", 1, obey, "")
	c.startWith(strings.Replace(crewManifest, "classes: {", "timeout: "+timeout+"\n    classes: {send: routine, put: routine, ", 1))
	var seen sync.Map
	for _, tool := range []scripted.Tool{{Name: "send"}, {Name: "put", Idempotent: true}} {
		tool.Run = func(ctx context.Context, arguments []byte) (string, error) {
			if _, again := seen.LoadOrStore(tool.Name+string(arguments), true); !again {
				select {
				case <-ctx.Done():
				case <-t.Context().Done():
				}
			}
			return "sent", nil
		}
		c.bank.Set(tool)
	}
	return c
}

func TestARoutineCallThatTimesOutIsMadeAgainOnlyIfThatIsHarmless(t *testing.T) {
	t.Parallel()
	c := layStalling(t, "1s")
	c.found()
	c.admit(newScout("bank/send"), func(ctx context.Context, task *client.Task) (string, error) {
		_, err := task.Call(ctx, "bank/send", fields{"by": "scout"})
		failure, _ := errors.AsType[*client.ToolError](err)
		return fmt.Sprint("unknown: ", failure != nil && failure.Unknown), nil
	})
	send := c.file("clerk, call bank/send {}\nthen\ncall bank/send { }")
	put, outside := c.file("clerk, call bank/put {}"), c.file("scout, send")

	send = c.wantEnd(send, "replied", "Outcome unknown")
	wantWords(t, send.Reply, "refused for the rest of this ask")
	wantWords(t, journey(send), "outcome unknown")
	c.want("a call with no hints", acts(send), "bank/send unknown")
	c.want("an idempotent call", acts(c.wantEnd(put, "replied", "done | sent")), "bank/put ran")
	c.want("an outside body's", acts(c.wantEnd(outside, "replied", "unknown: true")), "bank/send unknown")
	c.want("the calls that arrived", list(len(c.calls("send")), len(c.calls("put"))), "[2 2]")
}

func TestARoutineCallThatLosesItsLeaderIsMadeAgainOnlyIfThatIsHarmless(t *testing.T) {
	t.Parallel()
	c := layStalling(t, "1m")
	c.found()
	send, put := c.file("clerk, call bank/send {}"), c.file("clerk, call bank/put {}")
	eventually(t, "both calls arrive", func() bool { return len(c.bank.Calls()) == 2 })
	c.stop()
	c.start()
	c.want("a call with no hints", acts(c.wantEnd(send, "replied", "Outcome unknown")), "bank/send unknown")
	c.want("an idempotent call", acts(c.wantEnd(put, "replied", "done | sent")), "bank/put ran")
	c.want("the calls that arrived", list(len(c.calls("send")), len(c.calls("put"))), "[1 2]")
}

func TestALeaderThatIsStoppingFinishesItsRoutineCalls(t *testing.T) {
	t.Parallel()
	c := layCrew(t, "one", 3, obey, "")
	result := make(chan struct{})
	release := sync.OnceFunc(func() { close(result) })
	t.Cleanup(release)
	c.bank.Set(scripted.Tool{Name: "balance", Run: func(context.Context, []byte) (string, error) {
		<-result
		return "100", nil
	}})
	c.found()
	a := c.file("clerk, call bank/balance {}\ncall bank/balance {}")
	eventually(t, "the first call arrives", func() bool { return len(c.calls("balance")) == 1 })

	leader, _ := c.roles()
	var leaving sync.WaitGroup
	leaving.Go(func() { leader.node.Leave(t.Context()) })
	eventually(t, "the leader is stopping", func() bool { return leader.node.Ready() != nil })
	release()
	leaving.Wait()
	leader.close()
	c.want("the acts", acts(c.wantEnd(a, "replied", "done | 100 | 100")), "bank/balance ran, bank/balance ran")
	wantCount(t, "calls", len(c.calls("balance")), 2)
}

func TestARoutineCallThatNeverArrivedIsTriedAgainAndIsNotInDoubt(t *testing.T) {
	t.Parallel()
	c := layCrew(t, "one", 1, obey, "")
	bank := httptest.NewServer(c.bank.Stateless())
	t.Cleanup(bank.Close)
	c.bankURL = bank.URL
	c.startWith(crewManifest)
	c.found()
	c.awaitServer("bank", "healthy")
	check(t, bank.Listener.Close())
	a := c.wantEnd(c.file("clerk, call bank/balance {}"), "replied", "gave no result in 3 tries: the call was not sent")
	c.want("the acts", list(acts(a), strings.Contains(a.Reply, "unknown")), "[bank/balance error false]")
}

func TestARoutineCallThatMayHaveRunAfterABackupHolds(t *testing.T) {
	t.Parallel()
	answer := make(chan struct{})
	c := newCrew(t, 1, func(req scripted.Request) scripted.Reply {
		reply := obey(req)
		reply.Block = answer
		return reply
	}, "")
	a := c.file("clerk, call bank/balance {}")
	backup := c.backup()
	close(answer)
	c.wantEnd(a, "replied", "100")
	c.restore(backup)
	wantWords(t, c.nextHold(a, "open").Words, "it may have been done already")
	wantCount(t, "calls", len(c.calls("balance")), 1)
}

func TestRecallHasTheCallsOfEarlierTurns(t *testing.T) {
	t.Parallel()
	c := newCrew(t, 1, obeyThenFail, payerEntry)
	c.admit(newScout(), func(_ context.Context, task *client.Task) (reply string, _ error) {
		for _, turn := range task.Turns {
			reply += fmt.Sprintf("%s %d+%d", turn.Status, len(turn.Calls), turn.CallsLeftOut)
			for _, call := range turn.Calls[:min(1, len(turn.Calls))] {
				reply += fmt.Sprint(list(call.Tool, call.Arguments, call.Outcome, call.Result))
			}
			reply += "; "
		}
		return reply, nil
	})
	say := func(session, text string) *cellwardv1.Ask {
		return must(c.CreateAsk(t.Context(), &cellwardv1.CreateAskRequest{Text: text, Session: session}))
	}
	lastRequest := func() string { return fmt.Sprint(c.model.Requests()[c.model.Count()-1].Messages) }

	failed := say("s", "clerk, "+askBody("payer", pay("ada"))+"\nfail")
	c.agree(c.nextHold(failed, "open"), nil)
	c.wantEnd(failed, "failed", "")
	c.wantEnd(say("s", "clerk, fail"), "failed", "")
	stopped := say("s", "clerk, "+pay("bob")+"\n"+strings.Repeat("call bank/balance {}\n", 31)+"then\ncall bank/balance {}\n"+pay("eve"))
	first := c.nextHold(stopped, "open")
	c.agree(first, nil)
	c.nextHold(stopped, "open", first)
	c.stopAsk(stopped)

	c.wantEnd(say("s", "clerk, now refund that one"), "replied", "done")
	wantWords(t, lastRequest(), `{"tool":"bank/pay","arguments":{"to":"ada"},"outcome":"ran","result":"paid"}`)
	wantWords(t, lastRequest(), `{"tool":"bank/pay","arguments":{"to":"bob"},"outcome":"ran","result":"paid"}`)
	c.wantEnd(say("s", "scout, and you?"), "replied",
		`failed 1+0[bank/pay {"to":"ada"} ran paid]; cancelled 32+1[bank/pay {"to":"bob"} ran paid]; replied 0+0; `)

	c.wantEnd(say("another", "clerk, hello"), "replied", "done")
	c.want("another session", strings.Contains(lastRequest(), "bank/pay"), "false")
}
