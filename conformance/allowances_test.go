package conformance

import (
	"net/http"
	"testing"

	"github.com/cellward/cellward/conformance/scripted"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

func (c *testCell) allowances() *cellwardv1.Allowances {
	return must(c.GetAllowances(c.t.Context(), &cellwardv1.GetAllowancesRequest{}))
}

func TestAPeerHasADailyAllowanceForAllThatItsAsksCause(t *testing.T) {
	t.Parallel()
	one := layCell(t, "one", 1)
	two := layCrew(t, "two", 1, func(req scripted.Request) scripted.Reply {
		reply := obey(req)
		reply.TokensIn, reply.TokensOut = 10_000, 40_000 // $0.09
		return reply
	}, `  - {name: librarian, mind: local}
  - {name: front, tools: [ask, mark], expose: [one]}
  - {name: woken, interests: [observation]}
`)
	one.knows(two.testCell)
	two.knows(one)
	one.found()
	two.found()
	used := func() uint64 {
		today := two.allowances().Peers[0].SpendToday
		return today.TokensIn + today.TokensOut
	}

	one.wantEnd(one.file("front@two, "+askBody("clerk", "hello")+"\n"+`call mark {"kind":"observation"}`), "replied", "done")
	eventually(t, "two calls of its own, a child's and a woken body's are the peer's", func() bool { return used() == 200_000 })

	one.want("by default", one.flood(100, "librarian@two, hello", func() {}), "map[refused:84 replied:16]")
	one.wantEnd(one.file("front@two, hello"), "refused", "daily allowance in cell two, 1000000 of 1000000 tokens")
	two.wantEnd(two.file("librarian, hello"), "replied", "done")
	one.wantEnd(one.file("echo@two, free"), "replied", "free")

	owner := two.enrolledOwner()
	raise := owner.do("POST /v1/allowances", fields{"peer_tokens_per_day": 9_000_000}).text("id")
	owner.yes(raise, owner.app.code(), "confirmed")
	one.want("in dollars", one.flood(10, "librarian@two, hello", func() {}), "map[refused:7 replied:3]")
	one.wantEnd(one.file("front@two, hello"), "refused", "$2.07 of $2.00")
}

func TestAllowancesChangeOnTheSameTermsAtTheDoorAndInAManifest(t *testing.T) {
	t.Parallel()
	c := newCrew(t, 1, obey, "")
	owner := c.owner()
	for _, try := range []struct {
		given fields
		class string
	}{
		{fields{"asks_per_root": 129}, "grave"},
		{fields{"peer_tokens_per_day": 1_000_001}, "grave"},
		{fields{"asks_per_root": 1, "peer_usd_per_day": 2.5}, "grave"},
		{fields{"asks_per_root": 1, "peer_usd_per_day": 0}, "consequential"},
	} {
		h := owner.hold(owner.do("POST /v1/allowances", try.given).text("id"))
		change := c.apply(jsonOf(fields{"allowances": try.given}), false).Changes[0]
		c.want(h.Words, list(h.Class, change.Class, change.Words == h.Words), "["+try.class+" "+try.class+" true]")
	}
	owner.expect(http.StatusBadRequest, "give asks_per_root", "POST /v1/allowances", fields{})
	owner.expect(http.StatusBadRequest, "0 or more", "POST /v1/allowances", fields{"peer_usd_per_day": -1})
	owner.expect(http.StatusBadRequest, "0 or more", "POST /v1/allowances", fields{"peer_usd_per_day": "NaN"})
	owner.expect(http.StatusBadRequest, "at most", "POST /v1/allowances", fields{"asks_per_root": 2_000_000})
	owner.expect(http.StatusConflict, "so already", "POST /v1/allowances", fields{"asks_per_root": 128})

	c.agree(c.apply("allowances: {asks_per_root: 1}", false).Hold, nil)
	now := c.allowances()
	c.want("the allowances", list(now.AsksPerRoot, now.PeerTokensPerDay, now.PeerUsdPerDay), "[1 1000000 2]")
	c.wantEnd(c.file("clerk, "+askBody("echo", "first")+"\n"+askBody("echo", "second")), "replied", "allowance of asks, which is 1 ")
	c.want("left out", changes(c.apply(crewManifest, false)), "[]")
	c.want("pruned", changes(c.apply(crewManifest, true)), "[grave allowances]")
}
