package seam

import (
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

	one.Want("by default", one.Flood(100, "librarian@two, hello"), "map[refused:84 replied:16]")
	one.WantEnd(one.File("front@two, hello"), "refused", "daily allowance in cell two, 1000000 of 1000000 tokens")
	two.WantEnd(two.File("librarian, hello"), "replied", "done")
	one.WantEnd(one.File("echo@two, free"), "replied", "free")

	owner := two.EnrolledOwner()
	raise := owner.Do("POST /v1/allowances", harness.Fields{"peer_tokens_per_day": 9_000_000}).Text("id")
	owner.Yes(raise, owner.App.Code(), "confirmed")
	one.Want("in dollars", one.Flood(10, "librarian@two, hello"), "map[refused:7 replied:3]")
	one.WantEnd(one.File("front@two, hello"), "refused", "$2.07 of $2.00")
}
