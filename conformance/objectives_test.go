package conformance

import (
	"strings"
	"testing"

	"github.com/cellward/cellward/conformance/scripted"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

func TestNumberedStepsAreThePlanAndOneYesStartsIt(t *testing.T) {
	t.Parallel()
	one, two := newPair(t, 1)
	two.ask("librarian, share that " + oslo)
	a := one.file("objective: 1. librarian@two, what is the weather? 2. open floor ops 3. echo, report: {1}")
	start := one.nextHold(a, "open")
	one.want("asks before the Yes", len(one.asks("")), "1")
	wantWords(t, start.Words, "3 steps")
	one.agree(start, nil)
	opening := one.nextHold(a, "open", start)
	one.want("the step's hold", opening.Act, "level.open")
	one.agree(opening, nil)
	wantWords(t, one.wantEnd(a, "replied", "Done, in 3 steps").Reply, "3. echo: report: My note says: “"+oslo)

	var beneath []string
	for _, m := range must(one.GetMarker(t.Context(), &cellwardv1.GetMarkerRequest{Id: a.Marker})).Children {
		beneath = append(beneath, m.Kind+" "+m.Status)
	}
	one.want("the tree", beneath, "[act confirmed thought replied objective replied thought replied]")

	for text, why := range map[string]string{
		"1. @nobody hi":                    "step 1 cannot be asked: there is no body named",
		"1. echo, hi\n2. echo@nowhere, hi": "step 2 cannot be asked: there is no cell named",
		"1. make floor ops prod":           "a plan cannot govern the cell",
		"1. echo,\n2. echo, hi":            "it has no words",
	} {
		one.wantEnd(one.file("objective: "+text), "refused", why)
	}
	a = one.file("objective: 1. echo, every 5 seconds 2. echo, hi")
	must(one.CancelHold(t.Context(), &cellwardv1.CancelHoldRequest{Id: one.nextHold(a, "open").Id}))
	one.wantEnd(a, "cancelled", "cancelled by owner")
}

func TestStoppingAnObjectiveSaysWhatWasLeftUndone(t *testing.T) {
	t.Parallel()
	c := newCrew(t, 3, obey, "")
	text := "objective:\r\n1. echo, first\r\n2. clerk, " + pay("ada") + "\r\n3. echo, last\r\n"
	a := c.file(text)
	start := c.nextHold(a, "open")
	c.agree(start, nil)
	h := c.nextHold(a, "open", start)
	wantWords(t, c.lastRequest().System, "one step of an objective")
	wantWords(t, c.lastRequest().Messages[0].Text, "(to echo) first")
	leader, _ := c.roles()
	leader.close()
	stopped := must(c.StopAsk(t.Context(), &cellwardv1.StopAskRequest{Id: a.Id}))
	wantWords(t, stopped.Reply, "done: 1 of 3 steps; left undone: 2. clerk, call bank/pay")
	wantWords(t, stopped.Reply, "3. echo, last")
	c.want("the step and its hold", list(c.get(&cellwardv1.Ask{Id: h.AskId}).Status, c.holdNow(h).Status), "[cancelled cancelled]")

	a = c.file("objective: 1. open floor ops 2. echo, last")
	start = c.nextHold(a, "open")
	c.agree(start, nil)
	must(c.CancelHold(t.Context(), &cellwardv1.CancelHoldRequest{Id: c.nextHold(a, "open", start).Id}))
	c.wantEnd(a, "failed", "step 1 was cancelled: cancelled by owner; done: 0 of 2 steps")
	wantCount(t, "payments", len(c.calls("pay")), 0)
}

func TestThePlannerWritesTheStepsAndAnIntentionNeedsNoYesToStartThem(t *testing.T) {
	t.Parallel()
	c := newCrew(t, 1, func(req scripted.Request) scripted.Reply {
		switch asked := req.Asked(); {
		case !strings.Contains(req.System, "You plan work"):
			return obey(req)
		case strings.Contains(asked, "ramble"):
			return scripted.Reply{Text: "I would rather not."}
		case strings.Contains(asked, "overreach"):
			return scripted.Reply{Text: "1. open floor secret\n2. echo, stop"}
		}
		return scripted.Reply{Text: "Here is the plan:\n\n1. **echo**, checking\n2. clerk, " + pay("ada") + "\n\nGood luck!"}
	}, "")
	a := c.file("pay the late invoice")
	start := c.nextHold(a, "open")
	wantWords(t, c.lastRequest().System, "- clerk: You pay invoices. (tools: bank/*")
	c.want("the plan", start.Arguments, `{"scope":"u:one","steps":["echo, checking","clerk, call bank/pay {\"to\":\"ada\"}"]}`)
	c.agree(start, nil)
	c.agree(c.nextHold(a, "open", start), nil)
	c.wantEnd(a, "replied", "2. clerk: done | paid")
	c.wantEnd(c.file("objective: ramble"), "failed", "the planner's answer is no plan")

	owner := c.owner()
	in := owner.stand("keep the books straight: when an observation lands, settle it")
	run := func(words string) *cellwardv1.Ask {
		before := owner.intention(in.Id).Runs
		owner.say("mark observation: "+words, "replied", "Set")
		eventually(t, "the intention files an objective", func() bool { return owner.intention(in.Id).Runs > before })
		return owner.ask(owner.intention(in.Id).LastAsk)
	}
	a = run("invoice 7 is late")
	h := c.nextHold(a, "open")
	c.want("its first hold", list(a.Kind, h.Act), "[objective bank/pay]")
	c.agree(h, nil)
	c.wantEnd(a, "replied", "paid")

	// Steps that nobody has seen are only ever words for a body.
	c.wantEnd(run("overreach"), "replied", "2. echo: stop")
	c.want("levels opened", len(c.facts("level.opened")), "0")
	c.want("the intention", owner.intention(in.Id).Status, "standing")
}
