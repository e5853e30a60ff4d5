package agents

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/cellward/cellward/conformance/harness"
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

func awaitActs(c *harness.Cell, a *cellwardv1.Ask, want string) *cellwardv1.Ask {
	c.T.Helper()
	harness.Eventually(c.T, "the ask's acts are "+want, func() bool {
		a = c.Get(a)
		return acts(a) == want
	})
	return a
}

func stopAsk(c *harness.Cell, a *cellwardv1.Ask) *cellwardv1.Ask {
	return harness.Must(c.StopAsk(c.T.Context(), &cellwardv1.StopAskRequest{Id: a.Id}))
}

func cancelHold(c *harness.Cell, h *cellwardv1.Hold) {
	harness.Must(c.CancelHold(c.T.Context(), &cellwardv1.CancelHoldRequest{Id: h.Id}))
}

// obeyThenFail is obey, but fails in place of its last answer if its words end in "fail".
func obeyThenFail(req scripted.Request) scripted.Reply {
	reply := harness.Obey(req)
	if len(reply.Calls) == 0 && strings.HasSuffix(req.Asked(), "fail") {
		return scripted.Reply{Status: http.StatusBadRequest, Text: "no"}
	}
	reply.TokensIn, reply.TokensOut = 100, 10
	return reply
}

const payerEntry = "  - {name: payer, tools: [bank/*], expose: [one]}\n"

func TestAnAskSaysWhatRanHoweverItEnds(t *testing.T) {
	t.Parallel()
	c := harness.NewAgentCell(t, 1, obeyThenFail,
		payerEntry+"  - {name: thrifty, tools: [bank/*], tokens_per_day: 100}\n")
	const balance = "call bank/balance {}\n"

	a := c.File("clerk, " + balance + balance + "call now {}\n" +
		harness.AskBody("payer", harness.Pay("ada")) + "\nfail")
	h := c.NextHold(a, "open")
	c.Want("before the Yes", acts(c.Get(a)), "bank/balance ran, bank/balance ran")
	c.Agree(h, nil)
	a = c.WantEnd(a, "failed", "\nOutside the cell: bank/balance ran (2 calls); bank/pay ran.")
	c.Want("after a failure", harness.List(acts(a), a.Acts[2].HoldId == h.Id),
		"[bank/balance ran, bank/balance ran, bank/pay ran held true]")

	c.WantEnd(c.File("thrifty, "+balance), "refused", "\nOutside the cell: bank/balance ran.")

	plan := c.File("objective: 1. payer, call bank/balance {} 2. payer, fail")
	c.Agree(c.NextHold(plan, "open"), nil)
	c.Want("a plan", acts(c.WantEnd(plan, "failed", "bank/balance ran")), "bank/balance ran")

	a = c.File("clerk, " + harness.Pay("eve"))
	cancelHold(c.Cell, c.NextHold(a, "open"))
	c.Want("a call that was never begun", acts(c.WantEnd(a, "replied", "not made")), "")
}

func TestAnActFollowsWhatIsLearntAfterItsAskIsStopped(t *testing.T) {
	t.Parallel()
	c := harness.PlanAgentCell(t, "one", 1, harness.Obey, payerEntry)
	release := c.StallPayments()
	c.Found()
	begin := func(to string, n int) (*cellwardv1.Ask, *cellwardv1.Hold) {
		a := c.File("clerk, " + harness.AskBody("payer", harness.Pay(to)))
		h := c.NextHold(a, "open")
		c.Agree(h, nil)
		c.AwaitPayments(n)
		harness.WantWords(t, stopAsk(c.Cell, a).Reply, "bank/pay may have run")
		return a, h
	}
	ran, ranHold := begin("ada", 1)
	notRun, notRunHold := begin("bob", 2)
	c.Stop()
	c.Start()
	harness.Eventually(t, "the new leader has found both calls", func() bool {
		return len(c.Facts("hold.unknown")) == 2
	})
	c.Resolve(ranHold, "ran")
	c.Resolve(notRunHold, "not-run")
	harness.WantWords(t, awaitActs(c.Cell, ran, "bank/pay ran held").Reply, "\nOutside the cell: bank/pay ran.")
	harness.WantWords(t, awaitActs(c.Cell, notRun, "bank/pay error held").Reply, "did not succeed")

	late, _ := begin("eve", 3)
	release()
	harness.WantWords(t, awaitActs(c.Cell, late, "bank/pay ran held").Reply, "bank/pay ran.")
}

func TestActsAndCancellationsCrossTheSeam(t *testing.T) {
	t.Parallel()
	one, two := harness.PlanAgentCell(t, "one", 1, harness.Obey, ""),
		harness.PlanAgentCell(t, "two", 1, obeyThenFail, payerEntry)
	one.Knows(two.Cell)
	two.Knows(one.Cell)
	one.Found()
	two.Found()
	heldAtTwo := func() (h *cellwardv1.Hold) {
		harness.Eventually(t, "a call holds in cell two", func() bool {
			for _, h = range harness.Must(
				two.ListHolds(t.Context(), &cellwardv1.ListHoldsRequest{Status: "open"})).Holds {
				return true
			}
			return false
		})
		return h
	}

	a := one.File("payer@two, " + harness.Pay("ada") + "\nfail")
	two.Agree(heldAtTwo(), nil)
	a = one.WantEnd(a, "failed", "\nOutside the cell: bank/pay ran in cell two.")
	one.Want("a peer's failure", harness.List(acts(a), strings.Count(a.Reply, "bank/pay")),
		"[bank/pay ran held at two 1]")

	a = one.File("clerk, " + harness.AskBody("payer@two", harness.Pay("bob")) + "\nthen\n" +
		harness.AskBody("payer@two", `call bank/pay { "to": "bob" }`))
	cancelHold(two.Cell, heldAtTwo())
	one.WantEnd(a, "replied", "refused for the rest of this ask")

	direct := one.File("payer@two, " + harness.Pay("eve"))
	h := heldAtTwo()
	one.Cut("two")
	never := one.File("payer@two, " + harness.Pay("sam"))
	for _, a := range []*cellwardv1.Ask{direct, never} {
		a = stopAsk(one.Cell, a)
		harness.WantWords(t, a.Reply, "the ask to payer@two may have been served there")
		one.Want("under the partition", acts(a), "payer@two unknown")
	}
	two.Agree(h, nil)
	two.WantEnd(&cellwardv1.Ask{Id: h.AskId}, "replied", "paid")
	one.Heal("two")
	direct = awaitActs(one.Cell, direct, "bank/pay ran held at two")
	one.Want("the late answer", harness.List(direct.Status, direct.Reply),
		"[cancelled stopped by owner; cell two had served it before the stop came: done | paid\nOutside the cell: "+
			"bank/pay ran in cell two.]")
	harness.WantWords(t, awaitActs(one.Cell, never, "").Reply, "it was never taken up")
	harness.WantCount(t, "payments", len(two.Calls("pay")), 2)
}

func TestWhatAPeerSaysOfItsActsIsBounded(t *testing.T) {
	t.Parallel()
	one, two := harness.NewFakePeer(t)
	a := one.File("echo@two, hi")
	reply := &seamv1.Reply{Id: (<-two.Heard).GetAsk().Id, Status: "failed", Text: "é", AllActs: true, ActsBytes: 1}
	for i := range 3000 {
		reply.Acts = append(reply.Acts,
			&seamv1.Act{Act: fmt.Sprint(i, "\n", strings.Repeat("é", 200)), Outcome: "fine"})
	}
	two.Say(reply)
	a = one.WantEnd(a, "failed", "é\nOutside the cell: 0 é")
	one.Want("what is kept", harness.List(len(a.Acts), len(a.Acts[0].Act), a.Acts[0].Outcome, len(a.Reply) < 16<<10),
		"[1024 256 unknown true]")

	a = one.File("echo@two, a peer that tells of no acts")
	<-two.Heard
	stopAsk(one, a)
	two.Say(&seamv1.Reply{Id: a.Id, Status: "cancelled", Text: "stopped"})
	one.Want("it may still have been served", acts(one.WantEnd(a, "cancelled", "in cell two")), "echo@two unknown")
}

func TestACancelledCallIsRefusedInAnySpelling(t *testing.T) {
	t.Parallel()
	c := harness.NewAgentCell(t, 1, harness.Obey, payerEntry)
	a := c.File("clerk, " + strings.Join([]string{
		`call bank/pay {"to":"ada","amount":100}`,
		`call bank/pay { "amount" : 100.0, "to" : "ada" }`,
		`call bank/pay {"to":"\u0061da","amount":1e2}`,
		harness.AskBody("payer", `call bank/pay {"to":"ada","amount":100.00}`),
		`call bank/pay {"to":"ada","amount":10}`,
	}, "\nthen\n"))
	first := c.NextHold(a, "open")
	cancelHold(c.Cell, first)
	other := c.NextHold(a, "open", first)
	c.Want("the next hold", other.Arguments, `{"amount":10,"to":"ada"}`)
	c.Agree(other, nil)
	harness.WantCount(t, "refusals",
		strings.Count(c.WantEnd(a, "replied", "paid").Reply, "refused for the rest of this ask"), 3)

	a = c.File("clerk, " + harness.AskBody("payer", `call bank/pay {"to":"ada","amount":100}`) + "\n" +
		`call bank/pay {"to":"ada","amount":100}`)
	stopAsk(c.Cell, &cellwardv1.Ask{Id: c.NextHold(a, "open").AskId}) // another ask may hold for it afresh
	c.WantEnd(a, "replied", "refused for the rest of this ask")
	harness.WantCount(t, "holds", len(c.Facts("hold.opened")), 3)
}

// planStalling plans a cell with routine tools that give no result to the first call with any arguments.
func planStalling(t *testing.T, timeout string) *harness.AgentCell {
	c := harness.PlanAgentCell(t, "one", 1, harness.Obey, "")
	c.StartWith(strings.Replace(harness.AgentManifest, "classes: {",
		"timeout: "+timeout+"\n    classes: {send: routine, put: routine, ", 1))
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
		c.Bank.Set(tool)
	}
	return c
}

func TestARoutineCallThatTimesOutIsMadeAgainOnlyIfThatIsHarmless(t *testing.T) {
	t.Parallel()
	c := planStalling(t, "1s")
	c.Found()
	admit(c.Cell, newScout("bank/send"), func(ctx context.Context, task *client.Task) (string, error) {
		_, err := task.Call(ctx, "bank/send", harness.Fields{"by": "scout"})
		failure, _ := errors.AsType[*client.ToolError](err)
		return fmt.Sprint("unknown: ", failure != nil && failure.Unknown), nil
	})
	send := c.File("clerk, call bank/send {}\nthen\ncall bank/send { }")
	put, outside := c.File("clerk, call bank/put {}"), c.File("scout, send")

	send = c.WantEnd(send, "replied", "Outcome unknown")
	harness.WantWords(t, send.Reply, "refused for the rest of this ask")
	harness.WantWords(t, harness.Journey(send), "outcome unknown")
	c.Want("a call with no hints", acts(send), "bank/send unknown")
	c.Want("an idempotent call", acts(c.WantEnd(put, "replied", "done | sent")), "bank/put ran")
	c.Want("an outside body's", acts(c.WantEnd(outside, "replied", "unknown: true")), "bank/send unknown")
	c.Want("the calls that arrived", harness.List(len(c.Calls("send")), len(c.Calls("put"))), "[2 2]")
}

func TestARoutineCallThatLosesItsLeaderIsMadeAgainOnlyIfThatIsHarmless(t *testing.T) {
	t.Parallel()
	c := planStalling(t, "1m")
	c.Found()
	send, put := c.File("clerk, call bank/send {}"), c.File("clerk, call bank/put {}")
	harness.Eventually(t, "both calls arrive", func() bool { return len(c.Bank.Calls()) == 2 })
	c.Stop()
	c.Start()
	c.Want("a call with no hints", acts(c.WantEnd(send, "replied", "Outcome unknown")), "bank/send unknown")
	c.Want("an idempotent call", acts(c.WantEnd(put, "replied", "done | sent")), "bank/put ran")
	c.Want("the calls that arrived", harness.List(len(c.Calls("send")), len(c.Calls("put"))), "[1 2]")
}

func TestALeaderThatIsStoppingFinishesItsRoutineCalls(t *testing.T) {
	t.Parallel()
	c := harness.PlanAgentCell(t, "one", 3, harness.Obey, "")
	result := make(chan struct{})
	release := sync.OnceFunc(func() { close(result) })
	t.Cleanup(release)
	c.Bank.Set(scripted.Tool{Name: "balance", Run: func(context.Context, []byte) (string, error) {
		<-result
		return "100", nil
	}})
	c.Found()
	a := c.File("clerk, call bank/balance {}\ncall bank/balance {}")
	harness.Eventually(t, "the first call arrives", func() bool { return len(c.Calls("balance")) == 1 })

	leader, _ := c.Roles()
	var leaving sync.WaitGroup
	leaving.Go(func() { leader.Node.Leave(t.Context()) })
	harness.Eventually(t, "the leader is stopping", func() bool { return leader.Node.Ready() != nil })
	release()
	leaving.Wait()
	leader.Close()
	c.Want("the acts", acts(c.WantEnd(a, "replied", "done | 100 | 100")), "bank/balance ran, bank/balance ran")
	harness.WantCount(t, "calls", len(c.Calls("balance")), 2)
}

func TestARoutineCallThatNeverArrivedIsTriedAgainAndIsNotInDoubt(t *testing.T) {
	t.Parallel()
	c := harness.PlanAgentCell(t, "one", 1, harness.Obey, "")
	bank := httptest.NewServer(c.Bank.Stateless())
	t.Cleanup(bank.Close)
	c.BankURL = bank.URL
	c.StartWith(harness.AgentManifest)
	c.Found()
	c.AwaitServer("bank", "healthy")
	harness.Check(t, bank.Listener.Close())
	a := c.WantEnd(c.File("clerk, call bank/balance {}"), "replied", "gave no result in 3 tries: the call was not sent")
	c.Want("the acts", harness.List(acts(a), strings.Contains(a.Reply, "unknown")), "[bank/balance error false]")
}

func TestARoutineCallThatMayHaveRunAfterABackupHolds(t *testing.T) {
	t.Parallel()
	answer := make(chan struct{})
	c := harness.NewAgentCell(t, 1, func(req scripted.Request) scripted.Reply {
		reply := harness.Obey(req)
		reply.Block = answer
		return reply
	}, "")
	a := c.File("clerk, call bank/balance {}")
	backup := c.TakeBackup()
	close(answer)
	c.WantEnd(a, "replied", "100")
	c.Restore(backup)
	harness.WantWords(t, c.NextHold(a, "open").Words, "it may have been done already")
	harness.WantCount(t, "calls", len(c.Calls("balance")), 1)
}

func TestRecallHasTheCallsOfEarlierTurns(t *testing.T) {
	t.Parallel()
	c := harness.NewAgentCell(t, 1, obeyThenFail, payerEntry)
	admit(c.Cell, newScout(), func(_ context.Context, task *client.Task) (reply string, _ error) {
		for _, turn := range task.Turns {
			reply += fmt.Sprintf("%s %d+%d", turn.Status, len(turn.Calls), turn.CallsLeftOut)
			for _, call := range turn.Calls[:min(1, len(turn.Calls))] {
				reply += fmt.Sprint(harness.List(call.Tool, call.Arguments, call.Outcome, call.Result))
			}
			reply += "; "
		}
		return reply, nil
	})
	say := func(session, text string) *cellwardv1.Ask {
		return harness.Must(c.CreateAsk(t.Context(), &cellwardv1.CreateAskRequest{Text: text, Session: session}))
	}
	lastRequest := func() string { return fmt.Sprint(c.Model.Requests()[c.Model.Count()-1].Messages) }

	failed := say("s", "clerk, "+harness.AskBody("payer", harness.Pay("ada"))+"\nfail")
	c.Agree(c.NextHold(failed, "open"), nil)
	c.WantEnd(failed, "failed", "")
	c.WantEnd(say("s", "clerk, fail"), "failed", "")
	stopped := say("s", "clerk, "+harness.Pay("bob")+"\n"+strings.Repeat("call bank/balance {}\n", 31)+
		"then\ncall bank/balance {}\n"+harness.Pay("eve"))
	first := c.NextHold(stopped, "open")
	c.Agree(first, nil)
	c.NextHold(stopped, "open", first)
	stopAsk(c.Cell, stopped)

	c.WantEnd(say("s", "clerk, now refund that one"), "replied", "done")
	harness.WantWords(t, lastRequest(), `{"tool":"bank/pay","arguments":{"to":"ada"},"outcome":"ran","result":"paid"}`)
	harness.WantWords(t, lastRequest(), `{"tool":"bank/pay","arguments":{"to":"bob"},"outcome":"ran","result":"paid"}`)
	c.WantEnd(say("s", "scout, and you?"), "replied",
		`failed 1+0[bank/pay {"to":"ada"} ran paid]; cancelled 32+1[bank/pay {"to":"bob"} ran paid]; replied 0+0; `)

	c.WantEnd(say("another", "clerk, hello"), "replied", "done")
	c.Want("another session", strings.Contains(lastRequest(), "bank/pay"), "false")
}
