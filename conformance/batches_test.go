package conformance

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cellward/cellward/conformance/scripted"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

// Each of these has more work in hand than the 16 MiB that one transaction may write.

const largeHolds = 70

// newLargeHolds returns a cell whose clerk has that many open holds, of 250 KB each.
func newLargeHolds(t *testing.T) *crewCell {
	payment := scripted.Call{Tool: "bank/pay", Arguments: jsonOf(fields{"to": strings.Repeat("x", 250_000)})}
	c := newCrew(t, 1, always(func(scripted.Request) []scripted.Call { return []scripted.Call{payment} }), "")
	for range largeHolds {
		c.file("clerk, pay")
	}
	eventually(t, "all are held", func() bool { return len(c.asks("held")) == largeHolds })
	return c
}

func TestTheBrakesWorkBesideLargeHolds(t *testing.T) {
	t.Parallel()
	for words, status := range map[string]string{"rest clerk": "failed", "toolkeeper, retire server bank": "replied"} {
		c := newLargeHolds(t)
		c.owner().enact(words)
		eventually(t, "every ask has ended after "+words, func() bool { return len(c.asks(status)) >= largeHolds && len(c.asks("held")) == 0 })
		wantCount(t, "payments", len(c.calls("pay")), 0)
	}
}

func TestACellWithLargeHoldsIsRestored(t *testing.T) {
	t.Parallel()
	c := newCell(t, 1)
	var steps strings.Builder
	for i := range 30 {
		fmt.Fprintf(&steps, "%d. echo, %s\n", i+1, strings.Repeat("x", 8000))
	}
	const objectives = 40
	for range objectives {
		c.owner().held("objective: " + steps.String())
	}
	c.restore(c.backup())
	wantCount(t, "holds that are unknown", len(c.facts("hold.unknown")), objectives)
	c.wantEnd(c.file("echo, hello"), "replied", "hello")
}

func TestAMarkerReachesEveryLargeIntention(t *testing.T) {
	t.Parallel()
	c := newCell(t, 1)
	const intentions = 540
	for i := range intentions {
		words := fmt.Sprint("echo, ", i, strings.Repeat(" word", 3200))
		must(c.CreateIntention(t.Context(), &cellwardv1.CreateIntentionRequest{Words: words, Interests: []string{"observation"}}))
	}
	c.owner().do("POST /v1/markers", fields{"kind": "observation"})
	eventually(t, "each has run, or found the allowance spent", func() bool {
		return len(c.facts("intention.fired"))+len(c.facts("intention.skipped")) == intentions
	})
}

// stopUntilDone says stop for as long as the reply asks for it again, and returns how often it was said.
func (c *testCell) stopUntilDone(body string) (times int) {
	for more := true; more; times++ {
		a := c.ask(body + ", stop")
		if a.Status != "replied" {
			c.t.Fatalf("the stop is %s: %s", a.Status, a.Reply)
		}
		more = strings.Contains(a.Reply, "say it again")
	}
	return times
}

func TestStopEndsLargeAsksABatchAtATime(t *testing.T) {
	t.Parallel()
	c := newLargeHolds(t)
	if times := c.stopUntilDone("clerk"); times < 2 {
		t.Errorf("%d large holds were ended by one stop, so they are not large enough", largeHolds)
	}
	wantCount(t, "asks that were stopped", len(c.asks("cancelled")), largeHolds)
	wantCount(t, "payments", len(c.calls("pay")), 0)
}

func TestStopRestsLargeIntentionsABatchAtATime(t *testing.T) {
	t.Parallel()
	c := newCell(t, 1)
	const intentions = 540
	for i := range intentions {
		words := fmt.Sprint("echo, ", i, strings.Repeat(" word", 3200))
		must(c.CreateIntention(t.Context(), &cellwardv1.CreateIntentionRequest{Words: words, Interests: []string{"observation"}}))
	}
	if times := c.stopUntilDone("echo"); times < 2 {
		t.Errorf("%d large intentions were rested by one stop, so they are not large enough", intentions)
	}
	wantCount(t, "intentions that were rested", len(c.facts("intention.rested")), intentions)
}
