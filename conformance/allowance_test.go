package conformance

import (
	"slices"
	"strings"
	"testing"

	"github.com/cellward/cellward/conformance/scripted"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

const rootAllowance = 128

// always is a model that makes some calls for every ask, and then answers.
func always(calls func(scripted.Request) []scripted.Call) func(scripted.Request) scripted.Reply {
	return func(req scripted.Request) scripted.Reply {
		if req.Last().Role == "user" {
			return scripted.Reply{Calls: calls(req)}
		}
		return scripted.Reply{Text: "done"}
	}
}

// taken counts a cell's asks that its own bodies answered.
func (c *testCell) taken() int {
	return len(slices.DeleteFunc(c.asks("replied"), func(a *cellwardv1.Ask) bool { return strings.Contains(a.Target, "@") }))
}

func TestAnAllowanceEndsAStormOfMarkers(t *testing.T) {
	t.Parallel()
	marks := always(func(scripted.Request) []scripted.Call {
		return []scripted.Call{{Tool: "mark", Arguments: `{"kind":"observation"}`}}
	})
	c := newCrew(t, 1, marks, "  - {name: ping, tools: [mark], interests: [observation]}\n  - {name: pong, tools: [mark], interests: [observation]}\n")
	for storm := 1; storm <= 2; storm++ { // the second marker is another root
		root := c.owner().do("POST /v1/markers", fields{"kind": "observation"}).text("id")
		// Each run sets a marker for two, so once all of those are dealt with it is over.
		eventually(t, "the storm has ended", func() bool { return len(c.facts("intention.skipped")) == storm*(rootAllowance+1) })
		eventually(t, "its last run has ended", func() bool { return c.taken() == storm*rootAllowance })
		refused := c.asks("refused")
		wantCount(t, "refusals", len(refused), storm)
		wantWords(t, refused[0].Reply, "the work that began at "+root+" has used up its allowance of asks, which is 128")
		wantWords(t, c.awaitWatch("spent-allowances", "red"), "ran out of asks")
		wantCount(t, "model calls", c.model.Count(), storm*2*rootAllowance)
	}
}

func TestAnAllowanceCrossesTheSeam(t *testing.T) {
	t.Parallel()
	lay := func(name, other string) *crewCell {
		asks := always(func(scripted.Request) []scripted.Call {
			call := scripted.Call{Tool: "ask", Arguments: `{"body":"talker@` + other + `","text":"why?"}`}
			return []scripted.Call{call, call}
		})
		return layCrew(t, name, 1, asks, "  - {name: talker, tools: [ask], expose: ["+other+"]}\n")
	}
	one, two := lay("one", "two"), lay("two", "one")
	one.knows(two.testCell)
	two.knows(one.testCell)
	one.found()
	two.found()
	one.wantEnd(one.file("talker, begin"), "replied", "done")

	caused := 0
	for _, a := range append(one.asks(""), two.asks("")...) {
		if a.Parent != "" && !strings.Contains(a.Reply, "allowance") {
			caused++
		}
	}
	wantCount(t, "asks that bodies caused, in both cells", caused, rootAllowance)
	if calls := one.model.Count() + two.model.Count(); calls > 2*(rootAllowance+1) {
		t.Errorf("one ask made %d model calls", calls)
	}
	one.awaitWatch("spent-allowances", "red")
}

func TestWhatAPeerDoesNotUseIsGivenBack(t *testing.T) {
	t.Parallel()
	one, two := layCrew(t, "one", 1, obey, ""), layCell(t, "two", 1)
	one.knows(two)
	two.knows(one.testCell)
	one.found()
	two.found()
	round := strings.Repeat(callTo("ask", fields{"body": "echo@two", "text": "hi"})+"\n", 30)
	forked := callTo("mark", fields{"kind": "observation"}) + "\n" + round + "then\n" + round
	one.wantEnd(one.file("clerk, go\n"+forked), "replied", "done")
	wantCount(t, "asks that the peer answered", two.taken(), 60)
}

func TestEachFiringOfAClockHasAnAllowanceOfItsOwn(t *testing.T) {
	t.Parallel()
	asks := always(func(scripted.Request) []scripted.Call {
		return slices.Repeat([]scripted.Call{{Tool: "ask", Arguments: `{"body":"echo","text":"hi"}`}}, 32)
	})
	c := newCrew(t, 1, asks, "")
	c.owner().stand("clerk, every second, go round")
	eventually(t, "the firings have together passed one allowance", func() bool { return c.taken() > rootAllowance+32 })
	wantCount(t, "refusals", len(c.asks("refused")), 0)
}
