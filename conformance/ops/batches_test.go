package ops

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cellward/cellward/conformance/harness"
	"github.com/cellward/cellward/conformance/scripted"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

// Each of these has more work in hand than the 16 MiB that one transaction may write.

const largeHolds = 70

// newLargeHolds returns a cell whose clerk has that many open holds, of 250 KB each.
func newLargeHolds(t *testing.T) *harness.AgentCell {
	payment := scripted.Call{
		Tool: "bank/pay", Arguments: harness.JSONOf(harness.Fields{"to": strings.Repeat("x", 250_000)}),
	}
	c := harness.NewAgentCell(t, 1,
		harness.Always(func(scripted.Request) []scripted.Call { return []scripted.Call{payment} }), "")
	for range largeHolds {
		c.File("clerk, pay")
	}
	harness.Eventually(t, "all are held", func() bool { return len(c.Asks("held")) == largeHolds })
	return c
}

func TestTheBrakesWorkBesideLargeHolds(t *testing.T) {
	t.Parallel()
	for words, status := range map[string]string{"rest clerk": "failed", "toolkeeper, retire server bank": "replied"} {
		c := newLargeHolds(t)
		c.Owner().Enact(words)
		harness.Eventually(t, "every ask has ended after "+words, func() bool {
			return len(c.Asks(status)) >= largeHolds && len(c.Asks("held")) == 0
		})
		harness.WantCount(t, "payments", len(c.Calls("pay")), 0)
	}
}

func TestACellWithLargeHoldsIsRestored(t *testing.T) {
	t.Parallel()
	c := harness.NewCell(t, 1)
	var steps strings.Builder
	for i := range 30 {
		fmt.Fprintf(&steps, "%d. echo, %s\n", i+1, strings.Repeat("x", 8000))
	}
	const objectives = 40
	for range objectives {
		c.Owner().Held("objective: " + steps.String())
	}
	c.Restore(c.TakeBackup())
	harness.WantCount(t, "holds that are unknown", len(c.Facts("hold.unknown")), objectives)
	c.WantEnd(c.File("echo, hello"), "replied", "hello")
}

func TestAMarkerReachesEveryLargeIntention(t *testing.T) {
	t.Parallel()
	c := harness.NewCell(t, 1)
	const intentions = 540
	for i := range intentions {
		words := fmt.Sprint("echo, ", i, strings.Repeat(" word", 3200))
		harness.Must(c.CreateIntention(t.Context(),
			&cellwardv1.CreateIntentionRequest{Words: words, Interests: []string{"observation"}}))
	}
	c.Owner().Do("POST /v1/markers", harness.Fields{"kind": "observation"})
	harness.Eventually(t, "each has run, or found the allowance spent", func() bool {
		return len(c.Facts("intention.fired"))+len(c.Facts("intention.skipped")) == intentions
	})
}

// stopUntilDone says stop for as long as the reply asks for it again, and returns how often it was said.
func stopUntilDone(c *harness.Cell, body string) (times int) {
	for more := true; more; times++ {
		a := c.AskAndWait(body + ", stop")
		if a.Status != "replied" {
			c.T.Fatalf("the stop is %s: %s", a.Status, a.Reply)
		}
		more = strings.Contains(a.Reply, "say it again")
	}
	return times
}

func TestStopEndsLargeAsksABatchAtATime(t *testing.T) {
	t.Parallel()
	c := newLargeHolds(t)
	if times := stopUntilDone(c.Cell, "clerk"); times < 2 {
		t.Errorf("%d large holds were ended by one stop, so they are not large enough", largeHolds)
	}
	harness.WantCount(t, "asks that were stopped", len(c.Asks("cancelled")), largeHolds)
	harness.WantCount(t, "payments", len(c.Calls("pay")), 0)
}

func TestStopRestsLargeIntentionsABatchAtATime(t *testing.T) {
	t.Parallel()
	c := harness.NewCell(t, 1)
	const intentions = 540
	for i := range intentions {
		words := fmt.Sprint("echo, ", i, strings.Repeat(" word", 3200))
		harness.Must(c.CreateIntention(t.Context(),
			&cellwardv1.CreateIntentionRequest{Words: words, Interests: []string{"observation"}}))
	}
	if times := stopUntilDone(c, "echo"); times < 2 {
		t.Errorf("%d large intentions were rested by one stop, so they are not large enough", intentions)
	}
	harness.WantCount(t, "intentions that were rested", len(c.Facts("intention.rested")), intentions)
}

func TestAHoldsArgumentsAreNotStoredAgainForEachOfItsFacts(t *testing.T) {
	t.Parallel()
	payee := strings.Repeat("x", 100_000)
	c := harness.NewAgentCell(t, 1, harness.Always(func(scripted.Request) []scripted.Call {
		return []scripted.Call{{Tool: "bank/pay", Arguments: harness.JSONOf(harness.Fields{"to": payee})}}
	}), "")
	a := c.File("clerk, pay")
	h := c.NextHold(a, "open")
	c.Agree(h, nil)
	c.WantEnd(a, "replied", "")

	harness.WantCount(t, "facts that have them", strings.Count(c.Owner().Do("GET /v1/record", nil).Body, payee), 2)
	harness.WantCount(t, "copies: one for the hold and its facts, and one in each of two hops",
		strings.Count(c.Stored(), payee), 3)
	c.Restore(c.TakeBackup())
	c.Want("the arguments after a restore", c.HoldNow(h).Arguments == h.Arguments, "true")
}
