package agents

import (
	"slices"
	"strings"
	"testing"

	"github.com/cellward/cellward/conformance/harness"
	"github.com/cellward/cellward/conformance/scripted"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

const rootAllowance = 128

// taken counts a cell's asks that its own bodies answered.
func taken(c *harness.Cell) int {
	return len(slices.DeleteFunc(c.Asks("replied"), func(a *cellwardv1.Ask) bool {
		return strings.Contains(a.Target, "@")
	}))
}

func TestAnAllowanceEndsAStormOfMarkers(t *testing.T) {
	t.Parallel()
	marks := harness.Always(func(scripted.Request) []scripted.Call {
		return []scripted.Call{{Tool: "mark", Arguments: `{"kind":"observation"}`}}
	})
	c := harness.NewAgentCell(t, 1, marks,
		"  - {name: ping, tools: [mark], interests: [observation]}\n  - {name: pong, tools: [mark], interests: "+
			"[observation]}\n")
	for storm := 1; storm <= 2; storm++ { // the second marker is another root
		root := c.Owner().Do("POST /v1/markers", harness.Fields{"kind": "observation"}).Text("id")
		// Each run sets a marker for two, so once all of those are dealt with it is over.
		harness.Eventually(t, "the storm has ended", func() bool {
			return len(c.Facts("intention.skipped")) == storm*(rootAllowance+1)
		})
		harness.Eventually(t, "its last run has ended", func() bool { return taken(c.Cell) == storm*rootAllowance })
		refused := c.Asks("refused")
		harness.WantCount(t, "refusals", len(refused), storm)
		harness.WantWords(t, refused[0].Reply,
			"the work that began at "+root+" has used up its allowance of asks, which is 128")
		harness.WantWords(t, c.AwaitWatch("spent-allowances", "red"), "ran out of asks")
		harness.WantCount(t, "model calls", c.Model.Count(), storm*2*rootAllowance)
	}
}

func TestAnAllowanceCrossesTheSeam(t *testing.T) {
	t.Parallel()
	plan := func(name, other string) *harness.AgentCell {
		asks := harness.Always(func(scripted.Request) []scripted.Call {
			call := scripted.Call{Tool: "ask", Arguments: `{"body":"talker@` + other + `","text":"why?"}`}
			return []scripted.Call{call, call}
		})
		return harness.PlanAgentCell(t, name, 1, asks, "  - {name: talker, tools: [ask], expose: ["+other+"]}\n")
	}
	one, two := plan("one", "two"), plan("two", "one")
	one.Knows(two.Cell)
	two.Knows(one.Cell)
	one.Found()
	two.Found()
	one.WantEnd(one.File("talker, begin"), "replied", "done")

	caused := 0
	for _, a := range append(one.Asks(""), two.Asks("")...) {
		if a.Parent != "" && !strings.Contains(a.Reply, "allowance") {
			caused++
		}
	}
	harness.WantCount(t, "asks that bodies caused, in both cells", caused, rootAllowance)
	if calls := one.Model.Count() + two.Model.Count(); calls > 2*(rootAllowance+1) {
		t.Errorf("one ask made %d model calls", calls)
	}
	one.AwaitWatch("spent-allowances", "red")
}

func TestWhatAPeerDoesNotUseIsGivenBack(t *testing.T) {
	t.Parallel()
	one, two := harness.PlanAgentCell(t, "one", 1, harness.Obey, ""), harness.PlanCell(t, "two", 1)
	one.Knows(two)
	two.Knows(one.Cell)
	one.Found()
	two.Found()
	round := strings.Repeat(harness.CallTo("ask", harness.Fields{"body": "echo@two", "text": "hi"})+"\n", 30)
	forked := harness.CallTo("mark", harness.Fields{"kind": "observation"}) + "\n" + round + "then\n" + round
	one.WantEnd(one.File("clerk, go\n"+forked), "replied", "done")
	harness.WantCount(t, "asks that the peer answered", taken(two), 60)
}

func TestEachFiringOfAClockHasAnAllowanceOfItsOwn(t *testing.T) {
	t.Parallel()
	asks := harness.Always(func(scripted.Request) []scripted.Call {
		return slices.Repeat([]scripted.Call{{Tool: "ask", Arguments: `{"body":"echo","text":"hi"}`}}, 32)
	})
	c := harness.NewAgentCell(t, 1, asks, "")
	c.Owner().Stand("clerk, every second, go round")
	harness.Eventually(t, "the firings have together passed one allowance", func() bool {
		return taken(c.Cell) > rootAllowance+32
	})
	harness.WantCount(t, "refusals", len(c.Asks("refused")), 0)
}
