package agents

import (
	"context"
	"fmt"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/cellward/cellward/conformance/harness"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

const desk = "toolsets: [{name: desk, tools: [bank/*, ask], wait: 50ms}]\n"

const waitsForApproval = "waits for a person's approval"

func to(name string) harness.Fields { return harness.Fields{"to": name} }

func newDesk(t *testing.T, size int, more string) (*harness.AgentCell, *harness.Caller) {
	c := harness.NewAgentCell(t, size, harness.Obey, desk+more)
	return c, c.Owner().Script("write")
}

func TestAnOutsideAgentsCallHoldsAndRunsOnceWhereverItIsRepeated(t *testing.T) {
	t.Parallel()
	c, script := newDesk(t, 3, "")
	leader, followers := c.Roles()
	agent := script.At(followers[0]).Agent("desk", nil)
	var names []string
	for _, tool := range harness.Must(agent.ListTools(t.Context(), nil)).Tools {
		names = append(names, tool.Name)
	}
	c.Want("tools", names, "[ask bank__balance bank__pay await_hold]")

	agent.Gets("100", "bank__balance", nil)
	routine := agent.Gets("100", "bank__balance", nil)
	harness.WantCount(t, "balances", len(c.Calls("balance")), 2)
	c.WantEnd(&cellwardv1.Ask{Id: routine.AskID}, "replied", "100")

	var repeats sync.WaitGroup
	for _, n := range c.Nodes {
		other := script.At(n).Agent("desk", nil)
		for range 3 {
			repeats.Go(func() {
				if _, err := other.Try(t.Context(), "bank__pay", to("ada"), ""); err != nil {
					t.Error(err)
				}
			})
		}
	}
	repeats.Wait()
	held := agent.Fails(waitsForApproval, "bank__pay", to("ada"))
	harness.WantWords(t, held.Text, "/#/holds/"+held.HoldID)
	harness.WantCount(t, "holds", len(c.Facts("hold.opened")), 1)
	agent.Gets(waitsForApproval, "await_hold", harness.Fields{"id": held.HoldID})
	script.Barred(harness.Confirm(held.HoldID), nil)
	harness.WantCount(t, "payments before the Yes", len(c.Calls("pay")), 0)

	leader.Close()
	c.Agree(&cellwardv1.Hold{Id: held.HoldID}, nil)
	c.Want("the result", agent.Collect(held.HoldID).Text, "paid")
	c.Want("the repeat joined", agent.Gets("paid", "bank__pay", to("ada")).Joined, "true")
	c.Want("payments", c.Calls("pay"), `[{"to":"ada"}]`)

	made := harness.Must(c.ListCalls(t.Context(), &cellwardv1.ListCallsRequest{Tool: "bank/pay"})).Calls
	c.Want("the call", harness.List(len(made), made[0].AskId == held.AskID, made[0].AskedBy, made[0].ConfirmedBy),
		"[1 true owner [owner]]")
	harness.WantWords(t, c.Bank.Metas()[2], "cellward/receipt")
}

func TestOnlyTheSameTokenToolAndArgumentsJoinAHold(t *testing.T) {
	t.Parallel()
	c, script := newDesk(t, 1, "")
	agent, other := script.Agent("desk", nil), c.Owner().Script("write").Agent("desk", nil)
	first := agent.Fails(waitsForApproval, "bank__pay", harness.Fields{"to": "ada", "amount": 5})
	spelt := agent.Fails(waitsForApproval, "bank__pay", rawJSON(`{ "amount": 5.0, "to": "\u0061da" }`))
	c.Want("another spelling joins", spelt.HoldID, first.HoldID)
	agent.Fails(waitsForApproval, "bank__pay", harness.Fields{"to": "ada", "amount": 6})
	other.Fails(waitsForApproval, "bank__pay", harness.Fields{"to": "ada", "amount": 5})
	harness.WantCount(t, "holds", len(c.Facts("hold.opened")), 3)

	stranger := c.Owner().Enrol("eve", "").Login().Script("write").Agent("desk", nil)
	stranger.Fails("no call of yours", "await_hold", harness.Fields{"id": first.HoldID})
	agent.Fails("no call of yours", "await_hold", harness.Fields{"id": c.AskAndWait("echo, hello").Id})
	agent.Fails("give id", "await_hold", nil)
}

func TestAKeyNamesOneCall(t *testing.T) {
	t.Parallel()
	c, script := newDesk(t, 1, "")
	agent := script.Agent("desk", nil)
	try := func(tool string, arguments any, key string) harness.ToolResult {
		return harness.Must(agent.Try(t.Context(), tool, arguments, key))
	}
	c.Want("a repeat", try("bank__balance", nil, "a").AskID, try("bank__balance", nil, "a").AskID)
	harness.WantCount(t, "balances", len(c.Calls("balance")), 1)
	harness.WantWords(t, try("bank__pay", to("ada"), "a").Text, "its key names a call with another tool")
	for _, key := range []string{"b", "c", "b"} {
		try("bank__pay", to("ada"), key)
	}
	harness.WantCount(t, "holds", len(c.Facts("hold.opened")), 2)
}

func TestAnOutsideAgentIsToldWhyItsCallWasNotMade(t *testing.T) {
	t.Parallel()
	c, script := newDesk(t, 1, `policies: [{name: not-eve, tools: [bank/pay], class: forbidden,
  when: 'args.to == "eve" && body == "toolset:desk"'}]`)
	agent := script.Agent("desk", nil)
	forbidden := agent.Fails("policy not-eve forbids it", "bank__pay", to("eve"))
	c.WantEnd(&cellwardv1.Ask{Id: forbidden.AskID}, "refused", "not-eve")

	held := agent.Fails(waitsForApproval, "bank__pay", to("ada"))
	c.Owner().Do("POST /v1/holds/"+held.HoldID+":cancel", nil)
	harness.WantWords(t, agent.Collect(held.HoldID), "The call was not made")
	agent.Fails("The call was not made", "bank__pay", to("ada"))

	stopped := agent.Fails(waitsForApproval, "bank__pay", to("bob"))
	c.Owner().Do("POST /v1/asks/"+stopped.AskID+":stop", nil)
	agent.Fails("The call was cancelled: stopped by owner", "await_hold", harness.Fields{"id": stopped.HoldID})

	narrowed := agent.Fails(waitsForApproval, "bank__pay", to("lin"))
	c.Agree(c.SetToolset(t.Context(), &cellwardv1.SetToolsetRequest{Name: "desk", Tools: []string{"bank/balance"}}))
	c.Owner().Expect(409, "may no longer call bank/pay", harness.Confirm(narrowed.HoldID), nil)
	harness.WantCount(t, "payments", len(c.Calls("pay")), 0)
}

func TestTakingAToolsetAwayEndsItsCallsThatWait(t *testing.T) {
	t.Parallel()
	c, script := newDesk(t, 1, "")
	held := script.Agent("desk", nil).Fails(waitsForApproval, "bank__pay", to("ada"))
	c.Agree(c.RemoveToolset(t.Context(), &cellwardv1.RemoveToolsetRequest{Name: "desk"}))
	c.WantEnd(&cellwardv1.Ask{Id: held.AskID}, "failed", "taken away")
	c.Want("its hold", c.Owner().Hold(held.HoldID).Status, "cancelled")
	script.Expect(404, "there is no toolset named", "POST /mcp/desk", nil)
}

func TestAnOutsideAgentAsksABodyOfAPeerAndAwaitsOneThatHolds(t *testing.T) {
	t.Parallel()
	c := harness.PlanAgentCell(t, "one", 1, harness.Obey, desk)
	two := harness.PlanCell(t, "two", 1)
	c.Knows(two)
	two.Knows(c.Cell)
	c.Found()
	two.Found()
	two.AskAndWait("librarian, share that the office is in Oslo")
	agent := c.Owner().Script("write").Agent("desk", nil)
	agent.Gets("Oslo", "ask", harness.Fields{"body": "librarian@two", "text": "where is the office?"})
	agent.Fails("name the body to ask", "ask", harness.Fields{"text": "open floor ops"})

	pay := harness.Fields{"body": "clerk", "text": harness.Pay("ada")}
	held := agent.Fails(waitsForApproval, "ask", pay)
	c.Want("a repeat's hold", agent.Fails(waitsForApproval, "ask", pay).HoldID, held.HoldID)
	c.Agree(&cellwardv1.Hold{Id: held.HoldID}, nil)
	c.Want("the reply", agent.Collect(held.HoldID).Text, "done | paid")
}

func TestProgressIsSentAndADisconnectLeavesTheHold(t *testing.T) {
	t.Parallel()
	c := harness.NewAgentCell(t, 1, harness.Obey, "toolsets: [{name: desk, tools: [bank/*], wait: 50s}]")
	ctx, hangUp := context.WithCancel(t.Context())
	defer hangUp()
	agent := c.Owner().Script("write").Agent("desk", &mcp.ClientOptions{
		ProgressNotificationHandler: func(context.Context, *mcp.ProgressNotificationClientRequest) { hangUp() },
	})
	params := &mcp.CallToolParams{Name: "bank__pay", Arguments: to("ada"), Meta: mcp.Meta{"progressToken": "p"}}
	_, err := agent.CallTool(ctx, params)
	harness.WantWords(t, fmt.Sprint(err), "context canceled")

	h := c.NextHold(c.Asks("held")[0], "open")
	harness.Eventually(t, "the hold says that its caller left", func() bool { return c.HoldNow(h).CallerLeftAt != nil })
	c.Agree(h, nil)
	agent.Gets("paid", "bank__pay", to("ada"))
	harness.WantCount(t, "payments", len(c.Calls("pay")), 1)
}

func TestAClientThatOpensLinksIsOfferedTheHoldsAndItsAnswerIsNoYes(t *testing.T) {
	t.Parallel()
	c, script := newDesk(t, 1, "")
	var links []string
	opensLinks := &mcp.ElicitationCapabilities{URL: &mcp.URLElicitationCapabilities{}}
	agent := script.Agent("desk", &mcp.ClientOptions{
		Capabilities: &mcp.ClientCapabilities{Elicitation: opensLinks},
		ElicitationHandler: func(_ context.Context, req *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			links = append(links, req.Params.URL)
			return &mcp.ElicitResult{Action: "accept"}, nil
		},
	})
	held := agent.Fails(waitsForApproval, "bank__pay", to("ada"))
	harness.WantCount(t, "links", len(links), 1)
	harness.WantWords(t, links[0], "/#/holds/"+held.HoldID)
	harness.WantCount(t, "holds", len(c.Facts("hold.opened")), 1)
	c.Want("the hold", c.Owner().Hold(held.HoldID).Status, "open")
}
