package conformance

import (
	"math"
	"net/http"
	"strings"
	"testing"

	"github.com/cellward/cellward/conformance/scripted"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

// flood files some asks with the same words before any has to end, and counts how they end.
func (c *testCell) flood(n int, text string, filed func()) map[string]int {
	var asks []*cellwardv1.Ask
	for range n {
		asks = append(asks, c.file(text))
	}
	filed()
	endings := make(map[string]int)
	for _, a := range asks {
		endings[c.ended(a).Status]++
	}
	return endings
}

func TestABudgetIsOverrunByOneCallAtMost(t *testing.T) {
	t.Parallel()
	gates := make(map[string]chan struct{})
	for name := range strings.FieldsSeq("first later counted ample") {
		gates[name] = make(chan struct{})
	}
	c := newCrew(t, 1, func(req scripted.Request) scripted.Reply {
		if req.Asked() == "cheap" {
			return scripted.Reply{Text: "ok", TokensIn: 1, TokensOut: 1}
		}
		return scripted.Reply{Text: "ok", TokensIn: 10_000, TokensOut: 40_000, Block: gates[req.Asked()]} // $0.09
	}, `  - {name: first, usd_per_day: 1}
  - {name: later, usd_per_day: 1}
  - {name: counted, tokens_per_day: 120000}
  - {name: ample, usd_per_day: 100}
`)
	open := func(gate string) func() { return func() { close(gates[gate]) } }
	c.want("the mind's first calls", c.flood(200, "first, first", open("first")), "map[refused:188 replied:12]")
	c.want("their cost", math.Round(100*c.body("first").SpendToday.Usd), "108")

	c.ask("later, cheap")
	c.want("dear calls after a cheap one", c.flood(30, "later, later", open("later")), "map[refused:18 replied:12]")

	c.want("a budget in tokens", c.flood(10, "counted, counted", open("counted")), "map[refused:7 replied:3]")
	owner := c.owner()
	owner.say("counted, more", "refused", "150000 of 120000 tokens")
	owner.say("refill counted with $5", "refused", "is in tokens")
	owner.say("refill first with 5 tokens", "refused", "is in dollars")
	owner.say("refill first with $0", "refused", "above zero")
	owner.enact("refill counted with 40,000 tokens", "refill first with $1,000")
	owner.say("counted, more", "replied", "ok")
	c.want("the refilled budgets", list(*c.body("counted").TokensToday, *c.body("first").UsdToday), "[160000 1001]")

	c.want("calls that fit", c.flood(20, "ample, ample", func() {
		eventually(t, "they are all in flight at once", func() bool { return c.model.Waiting() == 20 })
		close(gates["ample"])
	}), "map[replied:20]")
}

func TestCallsThatFailAreStoppedOrAreLostAreMeteredByEstimate(t *testing.T) {
	t.Parallel()
	answer := make(chan struct{})
	c := newCrew(t, 1, func(req scripted.Request) scripted.Reply {
		if req.Asked() == "fail" {
			return scripted.Reply{Status: http.StatusBadRequest, Text: "no"}
		}
		return scripted.Reply{Text: "ok", TokensIn: 7, TokensOut: 3, Block: answer}
	}, "    usd_per_day: 1\n")
	inFlight := func(n int) {
		eventually(t, "the model is called", func() bool { return c.model.Count() == n && c.model.Waiting() == 1 })
	}
	failed := c.wantEnd(c.file("clerk, fail"), "failed", "got no answer")

	stopped := c.file("clerk, think hard")
	inFlight(2)
	must(c.StopAsk(t.Context(), &cellwardv1.StopAskRequest{Id: stopped.Id}))
	eventually(t, "the stopped call is metered", func() bool { return c.get(stopped).Spend != nil })

	lost := c.file("clerk, lose this")
	inFlight(3)
	c.stop()
	close(answer)
	c.start()
	lost = c.wantEnd(lost, "replied", "ok")

	sum := uint64(0)
	for _, a := range []*cellwardv1.Ask{failed, c.get(stopped), lost} {
		if a.Spend.GetTokensIn() < 100 {
			t.Errorf("%q was metered as %v, though its request was hundreds of tokens", a.Text, a.Spend)
		}
		sum += a.Spend.GetTokensIn()
	}
	wantCount(t, "the body's tokens", int(c.body("clerk").SpendToday.TokensIn), int(sum))
}

func TestABudgetThatCouldNeverBindIsRefusedAtEveryDoor(t *testing.T) {
	t.Parallel()
	c := newCrew(t, 1, obey, "    usd_per_day: 1\n")
	const free = "{name: free, url: MODEL, model: m}"
	for _, text := range []string{
		"minds: [" + free + "]\ncrew: [{name: bob, mind: free, usd_per_day: 1}]",
		"minds: [" + free + "]\ncrew: [{name: bob, mind: free, usd_per_day: 1, tokens_per_day: 5}]",
		"minds: [" + free + "]\ncrew: [{name: clerk, mind: free, usd_per_day: 1}]",
		"minds: [{name: local, url: MODEL, model: scripted}]",
		"minds: [" + free + ", {name: local, url: MODEL, model: scripted, usd_per_mtok_in: 1}]", // clerk has the first
	} {
		_, err := c.ApplyManifest(t.Context(), &cellwardv1.ApplyManifestRequest{Manifest: c.manifest(text)})
		wantWords(t, err, "tokens_per_day instead")
	}
	_, err := c.ApplyManifest(t.Context(), &cellwardv1.ApplyManifestRequest{Manifest: "crew: [{name: far, outside: true, tokens_per_day: 5}]"})
	wantWords(t, err, "cannot meter")

	c.agree(c.apply("minds: ["+free+"]\ncrew: [{name: bob, mind: free, tokens_per_day: 5}, {name: idle, mind: free, usd_per_day: 0}]", false).Hold, nil)
	c.owner().say("idle, hello", "refused", "budget")
	c.owner().expect(http.StatusBadRequest, "tokens_per_day instead", "POST /v1/drafts", fields{"template": "{name: eve, prompt: Hi., mind: free, usd_per_day: 1}"})
}

func TestAMindWithNoPricesDoesNotStandInUnderABudgetInDollars(t *testing.T) {
	t.Parallel()
	c := layCrew(t, "one", 1, func(scripted.Request) scripted.Reply { return scripted.Reply{Status: http.StatusUnauthorized} }, "")
	c.startWith(`
minds:
  - {name: local, url: MODEL, model: scripted, usd_per_mtok_in: 1}
  - {name: free, url: MODEL, model: scripted}
  - {name: priced, url: MODEL, model: scripted, usd_per_mtok_in: 1}
crew: [{name: clerk, usd_per_day: 1}]`)
	c.found()
	c.wantEnd(c.file("clerk, hello"), "failed", "got no answer")
	wantWords(t, c.owner().hold(c.awaitRemedy("unhealthy-minds", "held").HoldId).Words, "mind priced")
}
