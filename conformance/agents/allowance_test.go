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
