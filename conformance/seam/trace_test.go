package seam

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/cellward/cellward/conformance/harness"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

const (
	traceID    = "4bf92f3577b34da6a3ce929d0e0e4736"
	callerSpan = "00f067aa0ba902b7"
	sampled    = "00-" + traceID + "-" + callerSpan + "-01"
)

func askTraced(by *harness.Caller, text, traceparent string) *cellwardv1.Ask {
	return harness.Decode[cellwardv1.Ask](
		by.Expect(200, "", "POST /v1/asks", harness.Fields{"text": text}, "Traceparent", traceparent))
}

func named(spans []harness.Span, name string) harness.Span {
	return spans[slices.IndexFunc(spans, func(s harness.Span) bool { return s.Name == name })]
}

func TestOneTraceShowsAnAskThatCrossedTheSeamHeldAndLostALeader(t *testing.T) {
	t.Parallel()
	receiver := harness.NewReceiver(t)
	one := harness.PlanAgentCell(t, "one", 3, harness.Obey, "  - {name: buyer, tools: [bank/*@two]}\n")
	two := harness.PlanAgentCell(t, "two", 1, harness.Obey, "")
	two.StartWith(strings.Replace(harness.AgentManifest, "url: BANK", "url: BANK\n    expose: [one]", 1))
	receiver.Trace(one.Cell, false)
	receiver.Trace(two.Cell, false)
	one.Knows(two.Cell)
	two.Knows(one.Cell)
	two.Found()
	one.Found()
	harness.Eventually(t, "two's tools are offered", func() bool { return len(one.Peer("two").GetTools()) == 2 })

	leader, followers := one.Roles()
	a := askTraced(one.Owner().At(followers[0]), `buyer, call bank/pay@two {"to":"zebulon"}`, sampled)
	h := awaitOpenHold(two.Cell)
	leader.Close()
	two.Agree(h, nil)
	one.WantEnd(a, "replied", "done | paid")

	spans := receiver.Await(traceID, 8)
	spans = slices.DeleteFunc(spans, func(s harness.Span) bool { return s.Name == "parked" }) // as the link may be
	one.Want("the trace", "\n"+harness.Tree(spans, callerSpan, ""), `
cellward-one: invoke_agent buyer
  cellward-one: chat scripted
  cellward-one: tools/call bank/pay@two
    cellward-two: tools/call peer:one
      cellward-two: hold bank/pay
      cellward-two: tools/call bank/pay
  cellward-one: execute_tool bank/pay@two
  cellward-one: chat scripted
`)
	whole := named(spans, "invoke_agent buyer")
	one.Want("its event", whole.Events[0].Name, "leader changed")
	for _, attribute := range []string{"gen_ai.agent.name", "gen_ai.usage.input_tokens", "cellward.cost.usd", a.Id} {
		harness.WantWords(t, whole.Text(), attribute)
	}
	one.Want("what the model was told", one.Model.Requests()[0].Header.Get("Traceparent"),
		named(spans, "chat scripted").Traceparent())
	told := fmt.Sprint(two.Bank.Metas()[0]["traceparent"])
	if !slices.ContainsFunc(spans, func(s harness.Span) bool { return s.Traceparent() == told }) {
		t.Errorf("the bank was told of %s, which is no span of the trace", told)
	}
	for _, s := range receiver.Spans("") {
		one.Want(s.Name+" has the words", strings.Contains(s.Text(), "zebulon"), "false")
	}
}

func newTracedCell(t *testing.T, size int, content bool) (*harness.AgentCell, *harness.Receiver) {
	c := harness.PlanAgentCell(t, "one", size, harness.Obey, "toolsets: [{name: desk, tools: [bank/*]}]\n")
	receiver := harness.NewReceiver(t)
	receiver.Trace(c.Cell, content)
	c.Found()
	return c, receiver
}

func TestSpansHaveWordsIfThoseAreAskedFor(t *testing.T) {
	t.Parallel()
	c, receiver := newTracedCell(t, 1, true)
	askTraced(c.Owner(), `clerk, call bank/balance {"of":"zebulon"}`, sampled)
	spans := receiver.Await(traceID, 4)
	harness.WantWords(t, named(spans, "invoke_agent clerk").Text(), "done | 100")
	harness.WantWords(t, named(spans, "tools/call bank/balance").Text(), "zebulon")
}

func TestAToolsetsCallJoinsTheTraceInItsMeta(t *testing.T) {
	t.Parallel()
	c, receiver := newTracedCell(t, 1, false)
	c.AwaitServer("bank", "healthy")
	call := &mcp.CallToolParams{Name: "bank__balance", Meta: mcp.Meta{"traceparent": sampled}}
	harness.Must(c.Owner().Script("write").Agent("desk", nil).CallTool(t.Context(), call))
	c.Want("the trace", harness.Tree(receiver.Await(traceID, 2), callerSpan, ""),
		"cellward-one: tools/call toolset:desk\n  cellward-one: tools/call bank/balance\n")
}

func TestTheCallerDecidesWhatIsSampled(t *testing.T) {
	t.Parallel()
	c, receiver := newTracedCell(t, 1, false)
	c.Ended(askTraced(c.Owner(), "echo, unsampled", strings.TrimSuffix(sampled, "1")+"0"))
	malformed := c.Ended(askTraced(c.Owner(), "echo, afresh", "00-nonsense"))
	spans := receiver.Await("", 1) // which are sent in order
	harness.WantCount(t, "spans", len(spans), 1)
	harness.WantWords(t, spans[0].Text(), malformed.Id)
	harness.WantCount(t, "the bytes of its parent", len(spans[0].ParentSpanId), 0)
}

func TestTheNextLeaderSendsWhatTheLastCouldNot(t *testing.T) {
	t.Parallel()
	c, receiver := newTracedCell(t, 3, false)
	receiver.Down.Store(true)
	c.Ended(askTraced(c.Owner(), "echo, late", sampled))
	harness.Eventually(t, "its span is refused", func() bool { return receiver.Refused.Load() > 0 })
	leader, _ := c.Roles()
	leader.Close()
	receiver.Down.Store(false)
	c.Want("the span", receiver.Await(traceID, 1)[0].Name, "invoke_agent echo")
}
