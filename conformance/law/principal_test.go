package law

import (
	"strings"
	"testing"

	"github.com/cellward/cellward/conformance/harness"
	"github.com/cellward/cellward/conformance/scripted"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

// heeds is obey for a body that may be woken by a marker, whose words it then does.
func heeds(req scripted.Request) scripted.Reply {
	for i, m := range req.Messages {
		if _, marked, ok := strings.Cut(m.Text, " has landed, set by "); ok && m.Role == "user" {
			_, req.Messages[i].Text, _ = strings.Cut(marked, ": ")
		}
	}
	return harness.Obey(req)
}

// theOpenHold waits until there is one.
func theOpenHold(c *harness.Cell) (h *cellwardv1.Hold) {
	c.T.Helper()
	harness.Eventually(c.T, "one hold is open", func() bool {
		open := harness.Must(c.ListHolds(c.T.Context(), &cellwardv1.ListHoldsRequest{Status: "open"})).Holds
		if len(open) == 1 {
			h = open[0]
		}
		return h != nil
	})
	return h
}

// forMe lists the ids of the holds that wait for the caller.
func forMe(w *harness.Caller) (ids []string) {
	for _, h := range harness.Decode[cellwardv1.ListHoldsResponse](w.Do("GET /v1/holds?for_me=true", nil)).Holds {
		ids = append(ids, h.Id)
	}
	return ids
}

func TestWhoeverHasAPeerAskBackIsRuledOutByFourEyes(t *testing.T) {
	t.Parallel()
	c := harness.PlanAgentCell(t, "one", 1, harness.Obey, "")
	two := harness.PlanAgentCell(t, "two", 1, harness.Obey, "  - {name: relay, tools: [ask], expose: [one]}\n")
	c.StartWith(`
minds: [{name: local, url: MODEL, model: scripted}]
mcp_servers: [{name: bank, url: BANK, approvers: [ada, lin], four_eyes: true}]
crew: [{name: clerk, tools: [bank/pay], expose: [two]}]
`)
	c.Knows(two.Cell)
	two.Knows(c.Cell)
	c.Found()
	two.Found()
	ada, lin := c.Owner().Enrol("ada", "").Login(), c.Owner().Enrol("lin", "").Login()

	ada.Do("POST /v1/asks", harness.Fields{"text": "relay@two, " + harness.AskBody("clerk@one", harness.Pay("acme"))})
	h := theOpenHold(c.Cell)
	c.Want("the hold", harness.List(h.Initiators, termsOf(h)), "[[ada] consequential: yes lin]")
	c.Want("whom it waits for", harness.List(forMe(ada), forMe(lin)), "[[] ["+h.Id+"]]")
	ada.Barred(harness.Confirm(h.Id), nil)
	lin.Yes(h.Id, "", "confirmed")
	c.AwaitPayments(1)
}

func TestWorkThatReturnsOverTheSeamIsStillConfined(t *testing.T) {
	t.Parallel()
	c := harness.PlanAgentCell(t, "one", 1, harness.Obey,
		"  - {name: other, scope: f:b, expose: [two]}\n  - {name: payer, tools: [bank/pay], expose: [two]}\nlevels: "+
			"[{scope: f:a, approvers: [ada]}]\n")
	two := harness.PlanAgentCell(t, "two", 1, harness.Obey, "  - {name: relay, tools: [ask], expose: [one]}\n")
	c.Knows(two.Cell)
	two.Knows(c.Cell)
	c.Found()
	two.Found()
	sam := c.Owner().Enrol("sam", "f:a").Login()
	back := func(body, text string) *cellwardv1.Ask {
		return harness.Decode[cellwardv1.Ask](sam.Do("POST /v1/asks", harness.Fields{
			"text": "relay@two, " + harness.CallTo("ask", harness.Fields{"body": body + "@one", "text": text}),
		}))
	}
	c.WantEnd(back("other", "hello"), "replied", "at a level from which other cannot be asked")
	back("payer", harness.Pay("acme"))
	h := theOpenHold(c.Cell)
	c.Want("the hold", harness.List(h.Scope, h.Initiators, termsOf(h)), "[u:one/f:a [sam] consequential: yes ada]")
}
