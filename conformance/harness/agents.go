package harness

import (
	"context"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/cellward/cellward/cell"
	"github.com/cellward/cellward/conformance/scripted"
	"github.com/cellward/cellward/gateway/client"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

// An AgentCell is a cell with a scripted model and a real MCP server named bank.
type AgentCell struct {
	*Cell
	Model             *scripted.Model
	Bank              *scripted.MCP
	modelURL, BankURL string
}

// PaySchema is the schema of the bank's tool pay.
const PaySchema = `{"type":"object","properties":{"to":{"type":"string"},"amount":{"type":"number"},"memo":{"type":"string","default":"none"}},"required":["to"]}`

// AgentManifest has the scripted model, the bank, and an agent named clerk that may use it.
const AgentManifest = `
minds:
  - {name: local, url: MODEL, model: scripted, usd_per_mtok_in: 1, usd_per_mtok_out: 2}
mcp_servers:
  - name: bank
    url: BANK
    classes: {balance: routine}
crew:
  - name: clerk
    prompt: You pay invoices.
    tools: [bank/*, now, remember, recall, mark, ask]
`

// Obey is a model that does as its words say. Each line "call TOOL ARGUMENTS" is a
// call, and a line "then" starts another round. In the end it reports the results.
func Obey(req scripted.Request) (reply scripted.Reply) {
	rounds, done := strings.Split(req.Asked(), "\nthen\n"), 0
	for _, m := range slices.Backward(req.Messages) {
		if m.Role == "user" {
			break
		} else if m.Role == "assistant" {
			done++
		}
	}
	if done < len(rounds) {
		for line := range strings.Lines(rounds[done]) {
			if words := strings.SplitN(strings.TrimSpace(line), " ", 3); len(words) == 3 && words[0] == "call" {
				reply.Calls = append(reply.Calls, scripted.Call{Tool: words[1], Arguments: words[2]})
			}
		}
	}
	if len(reply.Calls) == 0 {
		reply.Text = "done"
		for _, result := range req.Results() {
			reply.Text += " | " + result.Text
		}
	}
	return reply
}

// NewStandIns starts the model and the bank, and leaves the cell to the caller.
func NewStandIns(t testing.TB, script func(scripted.Request) scripted.Reply) *AgentCell {
	c := &AgentCell{
		Model: scripted.NewModel(script),
		Bank: scripted.NewMCP(
			scripted.Tool{
				Name: "pay", Description: "Pays someone.", Schema: PaySchema, ReadOnly: true,
				Run: func(context.Context, []byte) (string, error) { return "paid", nil },
			},
			scripted.Tool{Name: "balance", Run: func(context.Context, []byte) (string, error) { return "100", nil }},
		),
	}
	c.modelURL, c.BankURL = Serve(t, c.Model), Serve(t, c.Bank)
	return c
}

// PlanAgentCell plans a cell whose nodes have AgentManifest, and more entries under its crew.
func PlanAgentCell(
	t testing.TB, name string, size int, script func(scripted.Request) scripted.Reply, more string,
) *AgentCell {
	c := NewStandIns(t, script)
	c.Cell = PlanCell(t, name, size)
	c.StartWith(AgentManifest + more)
	return c
}

// NewAgentCell returns a running cell named one, as PlanAgentCell plans it.
func NewAgentCell(t testing.TB, size int, script func(scripted.Request) scripted.Reply, more string) *AgentCell {
	c := PlanAgentCell(t, "one", size, script, more)
	c.Found()
	return c
}

// Serve serves a handler on loopback until the test ends.
func Serve(t testing.TB, handler http.Handler) (url string) {
	server := httptest.NewServer(handler)
	t.Cleanup(func() { server.CloseClientConnections(); server.Close() })
	return server.URL
}

// Manifest puts the stand-ins' URLs in place of MODEL and BANK.
func (c *AgentCell) Manifest(text string) string {
	return strings.NewReplacer("MODEL", c.modelURL, "BANK", c.BankURL).Replace(text)
}

// StartWith gives the nodes a manifest for their next start.
func (c *AgentCell) StartWith(text string) {
	for _, n := range c.Nodes {
		n.Config.Manifest = Must(cell.ParseManifest([]byte(c.Manifest(text))))
	}
}

// Calls returns the arguments of each call that reached one of the bank's tools.
func (c *AgentCell) Calls(tool string) (arguments []string) {
	for _, call := range c.Bank.Calls() {
		if call.Tool == tool {
			arguments = append(arguments, call.Arguments)
		}
	}
	return arguments
}

// NextHold returns the hold that an ask waits on, once that has a status and is none of those given.
func (c *Cell) NextHold(a *cellwardv1.Ask, status string, earlier ...*cellwardv1.Hold) (h *cellwardv1.Hold) {
	c.T.Helper()
	Eventually(c.T, "the ask has a hold that is "+status, func() bool {
		a = c.Get(a)
		if client.Ended(a) {
			c.T.Fatalf("the ask is %s: %s\n%s", a.Status, a.Reply, Journey(a))
		}
		if a.Status != "held" ||
			slices.ContainsFunc(earlier, func(e *cellwardv1.Hold) bool { return e.Id == a.HoldId }) {
			return false
		}
		h = Must(c.GetHold(c.T.Context(), &cellwardv1.GetHoldRequest{Id: a.HoldId}))
		return h.Status == status
	})
	return h
}

// WantEnd returns an ask once it has ended, with a status and some words in its reply.
func (c *Cell) WantEnd(a *cellwardv1.Ask, status, words string) *cellwardv1.Ask {
	c.T.Helper()
	a = c.Ended(a)
	if a.Status != status || !strings.Contains(a.Reply, words) {
		c.T.Fatalf("%q is %s: %q; want %s and %q\n%s", a.Text, a.Status, a.Reply, status, words, Journey(a))
	}
	return a
}

// Always is a model that makes some calls for every ask, and then answers.
func Always(calls func(scripted.Request) []scripted.Call) func(scripted.Request) scripted.Reply {
	return func(req scripted.Request) scripted.Reply {
		if req.Last().Role == "user" {
			return scripted.Reply{Calls: calls(req)}
		}
		return scripted.Reply{Text: "done"}
	}
}

// Apply files a manifest as the owner, and gives it no Yes.
func (c *AgentCell) Apply(text string, prune bool) *cellwardv1.ApplyManifestResponse {
	c.T.Helper()
	res, err := c.ApplyManifest(c.T.Context(),
		&cellwardv1.ApplyManifestRequest{Manifest: c.Manifest(text), Prune: prune})
	Check(c.T, err)
	return res
}

// Changes returns a line for each change that a manifest would make.
func Changes(res *cellwardv1.ApplyManifestResponse) (all []string) {
	for _, change := range res.Changes {
		all = append(all, change.Class+" "+change.Ref)
	}
	return all
}

// Flood files some asks with the same words before any has to end, and counts how they end.
func (c *Cell) Flood(n int, text string) map[string]int {
	var asks []*cellwardv1.Ask
	for range n {
		asks = append(asks, c.File(text))
	}
	endings := make(map[string]int)
	for _, a := range asks {
		endings[c.Ended(a).Status]++
	}
	return endings
}

// LastRequest returns what the model was last sent.
func (c *AgentCell) LastRequest() scripted.Request { return c.Model.Requests()[c.Model.Count()-1] }
