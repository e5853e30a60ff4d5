package agents

import (
	"testing"

	"github.com/cellward/cellward/conformance/harness"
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
	harness.WantCount(t, "payments", len(c.Calls("pay")), 0)
}
