package agents

import (
	"strings"
	"testing"

	"github.com/cellward/cellward/conformance/harness"
	"github.com/cellward/cellward/conformance/scripted"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

func TestNumberedStepsAreThePlanAndOneYesStartsIt(t *testing.T) {
	t.Parallel()
	one, two := harness.NewPair(t, 1)
	two.AskAndWait("librarian, share that " + harness.Oslo)
	a := one.File("objective: 1. librarian@two, what is the weather? 2. open floor ops 3. echo, report: {1}")
	start := one.NextHold(a, "open")
	one.Want("asks before the Yes", len(one.Asks("")), "1")
	harness.WantWords(t, start.Words, "3 steps")
	one.Agree(start, nil)
	opening := one.NextHold(a, "open", start)
	one.Want("the step's hold", opening.Act, "level.open")
	one.Agree(opening, nil)
	harness.WantWords(t, one.WantEnd(a, "replied", "Done, in 3 steps").Reply,
		"3. echo: report: My note says: “"+harness.Oslo)

	var beneath []string
	for _, m := range harness.Must(one.GetMarker(t.Context(), &cellwardv1.GetMarkerRequest{Id: a.Marker})).Children {
		beneath = append(beneath, m.Kind+" "+m.Status)
	}
	one.Want("the tree", beneath, "[act confirmed thought replied objective replied thought replied]")

	for text, why := range map[string]string{
		"1. @nobody hi":                    "step 1 cannot be asked: there is no body named",
		"1. echo, hi\n2. echo@nowhere, hi": "step 2 cannot be asked: there is no cell named",
		"1. make floor ops prod":           "a plan cannot govern the cell",
		"1. echo,\n2. echo, hi":            "it has no words",
	} {
		one.WantEnd(one.File("objective: "+text), "refused", why)
	}
	a = one.File("objective: 1. echo, every 5 seconds 2. echo, hi")
	harness.Must(one.CancelHold(t.Context(), &cellwardv1.CancelHoldRequest{Id: one.NextHold(a, "open").Id}))
	one.WantEnd(a, "cancelled", "cancelled by owner")
}

func TestStoppingAnObjectiveSaysWhatWasLeftUndone(t *testing.T) {
	t.Parallel()
	c := harness.NewAgentCell(t, 3, harness.Obey, "")
	text := "objective:\r\n1. echo, first\r\n2. clerk, " + harness.Pay("ada") + "\r\n3. echo, last\r\n"
	a := c.File(text)
	start := c.NextHold(a, "open")
	c.Agree(start, nil)
	h := c.NextHold(a, "open", start)
	harness.WantWords(t, c.LastRequest().System, "one step of an objective")
	harness.WantWords(t, c.LastRequest().Messages[0].Text, "(to echo) first")
	leader, _ := c.Roles()
	leader.Close()
	stopped := harness.Must(c.StopAsk(t.Context(), &cellwardv1.StopAskRequest{Id: a.Id}))
	harness.WantWords(t, stopped.Reply, "done: 1 of 3 steps; left undone: 2. clerk, call bank/pay")
	harness.WantWords(t, stopped.Reply, "3. echo, last")
	c.Want("the step and its hold", harness.List(c.Get(&cellwardv1.Ask{Id: h.AskId}).Status, c.HoldNow(h).Status),
		"[cancelled cancelled]")

	a = c.File("objective: 1. open floor ops 2. echo, last")
	start = c.NextHold(a, "open")
	c.Agree(start, nil)
	harness.Must(c.CancelHold(t.Context(), &cellwardv1.CancelHoldRequest{Id: c.NextHold(a, "open", start).Id}))
	c.WantEnd(a, "failed", "step 1 was cancelled: cancelled by owner; done: 0 of 2 steps")
	harness.WantCount(t, "payments", len(c.Calls("pay")), 0)
}

func TestThePlannerWritesTheStepsAndAnIntentionNeedsNoYesToStartThem(t *testing.T) {
	t.Parallel()
	c := harness.NewAgentCell(t, 1, func(req scripted.Request) scripted.Reply {
		switch asked := req.Asked(); {
		case !strings.Contains(req.System, "You plan work"):
			return harness.Obey(req)
		case strings.Contains(asked, "ramble"):
			return scripted.Reply{Text: "I would rather not."}
		case strings.Contains(asked, "overreach"):
			return scripted.Reply{Text: "1. open floor secret\n2. echo, stop"}
		}
		return scripted.Reply{
			Text: "Here is the plan:\n\n1. **echo**, checking\n2. clerk, " + harness.Pay("ada") + "\n\nGood luck!",
		}
	}, "")
	a := c.File("pay the late invoice")
	start := c.NextHold(a, "open")
	harness.WantWords(t, c.LastRequest().System, "- clerk: You pay invoices. (tools: bank/*")
	c.Want("the plan", start.Arguments,
		`{"scope":"u:one","steps":["echo, checking","clerk, call bank/pay {\"to\":\"ada\"}"]}`)
	c.Agree(start, nil)
	c.Agree(c.NextHold(a, "open", start), nil)
	c.WantEnd(a, "replied", "2. clerk: done | paid")
	c.WantEnd(c.File("objective: ramble"), "failed", "the planner's answer is no plan")

	owner := c.Owner()
	in := owner.Stand("keep the books straight: when an observation lands, settle it")
	run := func(words string) *cellwardv1.Ask {
		before := owner.Intention(in.Id).Runs
		owner.Say("mark observation: "+words, "replied", "Set")
		harness.Eventually(t, "the intention files an objective", func() bool {
			return owner.Intention(in.Id).Runs > before
		})
		return owner.Ask(owner.Intention(in.Id).LastAsk)
	}
	a = run("invoice 7 is late")
	h := c.NextHold(a, "open")
	c.Want("its first hold", harness.List(a.Kind, h.Act), "[objective bank/pay]")
	c.Agree(h, nil)
	c.WantEnd(a, "replied", "paid")

	// Steps that nobody has seen are only ever words for a body.
	c.WantEnd(run("overreach"), "replied", "2. echo: stop")
	c.Want("levels opened", len(c.Facts("level.opened")), "0")
	c.Want("the intention", owner.Intention(in.Id).Status, "standing")
}
