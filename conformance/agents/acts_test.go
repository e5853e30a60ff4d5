package agents

import (
	"context"
	"errors"
	"fmt"
	"net/http"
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

func TestAnOutsideBodyIsToldOfARoutineCallThatMayHaveRun(t *testing.T) {
	t.Parallel()
	c := harness.PlanAgentCell(t, "one", 1, harness.Obey, "")
	c.StartWith(strings.Replace(harness.AgentManifest, "classes: {", "timeout: 1s\n    classes: {send: routine, ", 1))
	c.Bank.Set(scripted.Tool{Name: "send", Run: func(ctx context.Context, _ []byte) (string, error) {
		select {
		case <-ctx.Done():
		case <-t.Context().Done():
		}
		return "sent", nil
	}})
	c.Found()
	admit(c.Cell, newScout("bank/send"), func(ctx context.Context, task *client.Task) (string, error) {
		_, err := task.Call(ctx, "bank/send", harness.Fields{"by": "scout"})
		failure, _ := errors.AsType[*client.ToolError](err)
		return fmt.Sprint("unknown: ", failure != nil && failure.Unknown), nil
	})
	c.Want("its acts", acts(c.WantEnd(c.File("scout, send"), "replied", "unknown: true")), "bank/send unknown")
	harness.WantCount(t, "calls that arrived", len(c.Calls("send")), 1)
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
