package agents

import (
	"math"
	"net/http"
	"strings"
	"testing"

	"github.com/cellward/cellward/conformance/harness"
	"github.com/cellward/cellward/conformance/scripted"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

func TestABudgetIsOverrunByOneCallAtMost(t *testing.T) {
	t.Parallel()
	gates := make(map[string]chan struct{})
	for name := range strings.FieldsSeq("first later counted ample") {
		gates[name] = make(chan struct{})
	}
	c := harness.NewAgentCell(t, 1, func(req scripted.Request) scripted.Reply {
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
	c.Want("the mind's first calls", c.Flood(200, "first, first", open("first")), "map[refused:188 replied:12]")
	c.Want("their cost", math.Round(100*c.Body("first").SpendToday.Usd), "108")

	c.AskAndWait("later, cheap")
	c.Want("dear calls after a cheap one", c.Flood(30, "later, later", open("later")), "map[refused:18 replied:12]")

	c.Want("a budget in tokens", c.Flood(10, "counted, counted", open("counted")), "map[refused:7 replied:3]")
	owner := c.Owner()
	owner.Say("counted, more", "refused", "150000 of 120000 tokens")
	owner.Say("refill counted with $5", "refused", "is in tokens")
	owner.Say("refill first with 5 tokens", "refused", "is in dollars")
	owner.Say("refill first with $0", "refused", "above zero")
	owner.Enact("refill counted with 40,000 tokens", "refill first with $1,000")
	owner.Say("counted, more", "replied", "ok")
	c.Want("the refilled budgets", harness.List(*c.Body("counted").TokensToday, *c.Body("first").UsdToday),
		"[160000 1001]")

	c.Want("calls that fit", c.Flood(20, "ample, ample", func() {
		harness.Eventually(t, "they are all in flight at once", func() bool { return c.Model.Waiting() == 20 })
		close(gates["ample"])
	}), "map[replied:20]")
}

func TestCallsThatFailAreStoppedOrAreLostAreMeteredByEstimate(t *testing.T) {
	t.Parallel()
	answer := make(chan struct{})
	c := harness.NewAgentCell(t, 1, func(req scripted.Request) scripted.Reply {
		if req.Asked() == "fail" {
			return scripted.Reply{Status: http.StatusBadRequest, Text: "no"}
		}
		return scripted.Reply{Text: "ok", TokensIn: 7, TokensOut: 3, Block: answer}
	}, "    usd_per_day: 1\n")
	inFlight := func(n int) {
		harness.Eventually(t, "the model is called", func() bool {
			return c.Model.Count() == n && c.Model.Waiting() == 1
		})
	}
	failed := c.WantEnd(c.File("clerk, fail"), "failed", "got no answer")

	stopped := c.File("clerk, think hard")
	inFlight(2)
	harness.Must(c.StopAsk(t.Context(), &cellwardv1.StopAskRequest{Id: stopped.Id}))
	harness.Eventually(t, "the stopped call is metered", func() bool { return c.Get(stopped).Spend != nil })

	lost := c.File("clerk, lose this")
	inFlight(3)
	c.Stop()
	close(answer)
	c.Start()
	lost = c.WantEnd(lost, "replied", "ok")

	sum := uint64(0)
	for _, a := range []*cellwardv1.Ask{failed, c.Get(stopped), lost} {
		if a.Spend.GetTokensIn() < 100 {
			t.Errorf("%q was metered as %v, though its request was hundreds of tokens", a.Text, a.Spend)
		}
		sum += a.Spend.GetTokensIn()
	}
	harness.WantCount(t, "the body's tokens", int(c.Body("clerk").SpendToday.TokensIn), int(sum))
}

func TestABudgetThatCouldNeverBindIsRefusedAtEveryDoor(t *testing.T) {
	t.Parallel()
	c := harness.NewAgentCell(t, 1, harness.Obey, "    usd_per_day: 1\n")
	const free = "{name: free, url: MODEL, model: m}"
	for _, text := range []string{
		"minds: [" + free + "]\ncrew: [{name: bob, mind: free, usd_per_day: 1}]",
		"minds: [" + free + "]\ncrew: [{name: bob, mind: free, usd_per_day: 1, tokens_per_day: 5}]",
		"minds: [" + free + "]\ncrew: [{name: clerk, mind: free, usd_per_day: 1}]",
		"minds: [{name: local, url: MODEL, model: scripted}]",
		"minds: [" + free + ", {name: local, url: MODEL, model: scripted, usd_per_mtok_in: 1}]", // clerk has the first
	} {
		_, err := c.ApplyManifest(t.Context(), &cellwardv1.ApplyManifestRequest{Manifest: c.Manifest(text)})
		harness.WantWords(t, err, "tokens_per_day instead")
	}
	_, err := c.ApplyManifest(t.Context(),
		&cellwardv1.ApplyManifestRequest{Manifest: "crew: [{name: far, outside: true, tokens_per_day: 5}]"})
	harness.WantWords(t, err, "cannot meter")

	c.Agree(c.Apply("minds: ["+free+
		"]\ncrew: [{name: bob, mind: free, tokens_per_day: 5}, {name: idle, mind: free, usd_per_day: 0}]", false).Hold,
		nil)
	c.Owner().Say("idle, hello", "refused", "budget")
	c.Owner().Expect(http.StatusBadRequest, "tokens_per_day instead", "POST /v1/drafts",
		harness.Fields{"template": "{name: eve, prompt: Hi., mind: free, usd_per_day: 1}"})
}

func TestAMindWithNoPricesDoesNotStandInUnderABudgetInDollars(t *testing.T) {
	t.Parallel()
	c := harness.PlanAgentCell(t, "one", 1, func(scripted.Request) scripted.Reply {
		return scripted.Reply{Status: http.StatusUnauthorized}
	}, "")
	c.StartWith(`
minds:
  - {name: local, url: MODEL, model: scripted, usd_per_mtok_in: 1}
  - {name: free, url: MODEL, model: scripted}
  - {name: priced, url: MODEL, model: scripted, usd_per_mtok_in: 1}
crew: [{name: clerk, usd_per_day: 1}]`)
	c.Found()
	c.WantEnd(c.File("clerk, hello"), "failed", "got no answer")
	harness.WantWords(t, c.Owner().Hold(c.AwaitRemedy("unhealthy-minds", "held").HoldId).Words, "mind priced")
}
