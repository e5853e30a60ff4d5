package conformance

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

// A crewCell is a cell with a scripted model and a real MCP server named bank.
type crewCell struct {
	*testCell
	model             *scripted.Model
	bank              *scripted.MCP
	modelURL, bankURL string
}

const paySchema = `{"type":"object","properties":{"to":{"type":"string"},"amount":{"type":"number"},"memo":{"type":"string","default":"none"}},"required":["to"]}`

const crewManifest = `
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

// obey is a model that does as its words say. Each line "call TOOL ARGUMENTS" is a
// call, and a line "then" starts another round. In the end it reports the results.
func obey(req scripted.Request) (reply scripted.Reply) {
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

// newStandIns starts the model and the bank, and leaves the cell to the caller.
func newStandIns(t testing.TB, script func(scripted.Request) scripted.Reply) *crewCell {
	c := &crewCell{
		model: scripted.NewModel(script),
		bank: scripted.NewMCP(
			scripted.Tool{Name: "pay", Description: "Pays someone.", Schema: paySchema, ReadOnly: true, Run: func(context.Context, []byte) (string, error) { return "paid", nil }},
			scripted.Tool{Name: "balance", Run: func(context.Context, []byte) (string, error) { return "100", nil }},
		),
	}
	c.modelURL, c.bankURL = serve(t, c.model), serve(t, c.bank)
	return c
}

// layCrew plans a cell whose nodes have crewManifest, and more entries under its crew.
func layCrew(t testing.TB, name string, size int, script func(scripted.Request) scripted.Reply, more string) *crewCell {
	c := newStandIns(t, script)
	c.testCell = layCell(t, name, size)
	c.startWith(crewManifest + more)
	return c
}

func newCrew(t testing.TB, size int, script func(scripted.Request) scripted.Reply, more string) *crewCell {
	c := layCrew(t, "one", size, script, more)
	c.found()
	return c
}

func serve(t testing.TB, handler http.Handler) (url string) {
	server := httptest.NewServer(handler)
	t.Cleanup(func() { server.CloseClientConnections(); server.Close() })
	return server.URL
}

func (c *crewCell) manifest(text string) string {
	return strings.NewReplacer("MODEL", c.modelURL, "BANK", c.bankURL).Replace(text)
}

// startWith gives the nodes a manifest for their next start.
func (c *crewCell) startWith(text string) {
	for _, n := range c.nodes {
		n.cfg.Manifest = must(cell.ParseManifest([]byte(c.manifest(text))))
	}
}

// calls returns the arguments of each call that reached one of the bank's tools.
func (c *crewCell) calls(tool string) (arguments []string) {
	for _, call := range c.bank.Calls() {
		if call.Tool == tool {
			arguments = append(arguments, call.Arguments)
		}
	}
	return arguments
}

// nextHold returns the hold that an ask waits on, once that has a status and is none of those given.
func (c *testCell) nextHold(a *cellwardv1.Ask, status string, earlier ...*cellwardv1.Hold) (h *cellwardv1.Hold) {
	c.t.Helper()
	eventually(c.t, "the ask has a hold that is "+status, func() bool {
		if a = c.get(a); client.Ended(a) {
			c.t.Fatalf("the ask is %s: %s\n%s", a.Status, a.Reply, journey(a))
		}
		if a.Status != "held" || slices.ContainsFunc(earlier, func(e *cellwardv1.Hold) bool { return e.Id == a.HoldId }) {
			return false
		}
		h = must(c.GetHold(c.t.Context(), &cellwardv1.GetHoldRequest{Id: a.HoldId}))
		return h.Status == status
	})
	return h
}

// wantEnd returns an ask once it has ended, with a status and some words in its reply.
func (c *testCell) wantEnd(a *cellwardv1.Ask, status, words string) *cellwardv1.Ask {
	c.t.Helper()
	if a = c.ended(a); a.Status != status || !strings.Contains(a.Reply, words) {
		c.t.Fatalf("%q is %s: %q; want %s and %q\n%s", a.Text, a.Status, a.Reply, status, words, journey(a))
	}
	return a
}

func wantCount(t testing.TB, what string, got, want int) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %d, want %d", what, got, want)
	}
}
