package seam

import (
	"net/http"
	"testing"

	"github.com/cellward/cellward/conformance/harness"
	"github.com/cellward/cellward/conformance/scripted"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

func allowances(c *harness.Cell) *cellwardv1.Allowances {
	return harness.Must(c.GetAllowances(c.T.Context(), &cellwardv1.GetAllowancesRequest{}))
}

func TestAPeerHasADailyAllowanceForAllThatItsAsksCause(t *testing.T) {
	t.Parallel()
	one := harness.PlanCell(t, "one", 1)
	two := harness.PlanAgentCell(t, "two", 1, func(req scripted.Request) scripted.Reply {
		reply := harness.Obey(req)
		reply.TokensIn, reply.TokensOut = 10_000, 40_000 // $0.09
		return reply
	}, `  - {name: librarian, mind: local}
  - {name: front, tools: [ask, mark], expose: [one]}
  - {name: woken, interests: [observation]}
`)
	one.Knows(two.Cell)
	two.Knows(one)
	one.Found()
	two.Found()
	used := func() uint64 {
		today := allowances(two.Cell).Peers[0].SpendToday
		return today.TokensIn + today.TokensOut
	}

	one.WantEnd(one.File("front@two, "+harness.AskBody("clerk", "hello")+"\n"+`call mark {"kind":"observation"}`),
		"replied", "done")
	harness.Eventually(t, "two calls of its own, a child's and a woken body's are the peer's", func() bool {
		return used() == 200_000
	})

	one.Want("by default", one.Flood(100, "librarian@two, hello", func() {}), "map[refused:84 replied:16]")
	one.WantEnd(one.File("front@two, hello"), "refused", "daily allowance in cell two, 1000000 of 1000000 tokens")
	two.WantEnd(two.File("librarian, hello"), "replied", "done")
	one.WantEnd(one.File("echo@two, free"), "replied", "free")

	owner := two.EnrolledOwner()
	raise := owner.Do("POST /v1/allowances", harness.Fields{"peer_tokens_per_day": 9_000_000}).Text("id")
	owner.Yes(raise, owner.App.Code(), "confirmed")
	one.Want("in dollars", one.Flood(10, "librarian@two, hello", func() {}), "map[refused:7 replied:3]")
	one.WantEnd(one.File("front@two, hello"), "refused", "$2.07 of $2.00")
}

func TestAllowancesChangeOnTheSameTermsAtTheDoorAndInAManifest(t *testing.T) {
	t.Parallel()
	c := harness.NewAgentCell(t, 1, harness.Obey, "")
	owner := c.Owner()
	for _, try := range []struct {
		given harness.Fields
		class string
	}{
		{harness.Fields{"asks_per_root": 129}, "grave"},
		{harness.Fields{"peer_tokens_per_day": 1_000_001}, "grave"},
		{harness.Fields{"asks_per_root": 1, "peer_usd_per_day": 2.5}, "grave"},
		{harness.Fields{"asks_per_root": 1, "peer_usd_per_day": 0}, "consequential"},
	} {
		h := owner.Hold(owner.Do("POST /v1/allowances", try.given).Text("id"))
		change := c.Apply(harness.JSONOf(harness.Fields{"allowances": try.given}), false).Changes[0]
		c.Want(h.Words, harness.List(h.Class, change.Class, change.Words == h.Words),
			"["+try.class+" "+try.class+" true]")
	}
	owner.Expect(http.StatusBadRequest, "give asks_per_root", "POST /v1/allowances", harness.Fields{})
	owner.Expect(http.StatusBadRequest, "0 or more", "POST /v1/allowances", harness.Fields{"peer_usd_per_day": -1})
	owner.Expect(http.StatusBadRequest, "0 or more", "POST /v1/allowances", harness.Fields{"peer_usd_per_day": "NaN"})
	owner.Expect(http.StatusBadRequest, "at most", "POST /v1/allowances", harness.Fields{"asks_per_root": 2_000_000})
	owner.Expect(http.StatusConflict, "so already", "POST /v1/allowances", harness.Fields{"asks_per_root": 128})

	c.Agree(c.Apply("allowances: {asks_per_root: 1}", false).Hold, nil)
	now := allowances(c.Cell)
	c.Want("the allowances", harness.List(now.AsksPerRoot, now.PeerTokensPerDay, now.PeerUsdPerDay), "[1 1000000 2]")
	c.WantEnd(c.File("clerk, "+harness.AskBody("echo", "first")+"\n"+harness.AskBody("echo", "second")), "replied",
		"allowance of asks, which is 1 ")
	c.Want("left out", harness.Changes(c.Apply(harness.AgentManifest, false)), "[]")
	c.Want("pruned", harness.Changes(c.Apply(harness.AgentManifest, true)), "[grave allowances]")
}
