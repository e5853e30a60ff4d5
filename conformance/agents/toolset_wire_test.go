package agents

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/cellward/cellward/conformance/harness"
)

func rawJSON(text string) json.RawMessage { return json.RawMessage(text) }

// post sends one JSON-RPC request to the toolset desk, as a client of an earlier revision would.
func post(w *harness.Caller, revision, method, params string) harness.Answer {
	body := fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":%q,"params":%s}`, method, params)
	return w.Node.Rest("POST /mcp/desk", body, w.Headers("Content-Type", "application/json",
		"Accept", "application/json, text/event-stream", "MCP-Protocol-Version", revision)...)
}

func TestDefinitionsAndResultsPassThroughWholeButForSecrets(t *testing.T) {
	const key, schema = "hunter2-hunter2", `{"type":"object","properties":{"z":{"maximum":9007199254740993},"a":{}}}`
	t.Setenv("CHARTS_KEY", key)
	charts := mcp.NewServer(&mcp.Implementation{Name: "charts"}, nil)
	charts.AddTool(&mcp.Tool{
		Name: "draw", Title: "Draw", InputSchema: rawJSON(schema), OutputSchema: rawJSON(schema),
		Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true},
	}, func(_ context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		text := "drawn"
		switch arguments := string(req.Params.Arguments); {
		case strings.Contains(arguments, "secret"):
			text = "the key is " + key
		case strings.Contains(arguments, "huge"):
			text = strings.Repeat("x", 3<<20)
		}
		content := []mcp.Content{
			&mcp.TextContent{Text: text}, &mcp.AudioContent{MIMEType: "audio/wav", Data: []byte("RIFF")},
		}
		return &mcp.CallToolResult{Content: content, StructuredContent: rawJSON(`{"z":9007199254740993,"a":1.10}`)}, nil
	})
	url := harness.Serve(t, mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return charts }, nil))
	c := harness.NewStandIns(t, harness.Obey)
	c.Cell = harness.PlanCell(t, "one", 1)
	c.StartWith(`
mcp_servers:
  - {name: my__charts, url: "` + url + `", headers_env: {X-Key: CHARTS_KEY}, classes: {draw: routine}}
  - {name: dead, url: "http://` + harness.FreeAddr(t) + `"}
toolsets: [{name: desk, tools: [dead/*, my__charts/*]}]`)
	c.Found()
	script := c.Owner().Script("write")
	for _, revision := range []string{"2025-03-26", "2025-06-18", "2025-11-25"} {
		hello := post(script, revision, "initialize", `{"protocolVersion":"`+revision+`","clientInfo":{"name":"a"}}`)
		harness.WantWords(t, hello.Body, `"protocolVersion":"`+revision+`"`)
		listed := post(script, revision, "tools/list", "{}").Body
		for _, part := range []string{`"my__charts__draw"`, `"outputSchema":` + schema, `"readOnlyHint":true`, `"Draw"`} {
			harness.WantWords(t, listed, part)
		}
		result := post(script, revision, "tools/call", `{"name":"my__charts__draw"}`).Body
		harness.WantWords(t, result, `"structuredContent":{"z":9007199254740993,"a":1.10}`)
		harness.WantWords(t, result, `"data":"UklGRg=="`)
	}
	agent := script.Agent("desk", nil)
	agent.Gets("the key is [redacted]", "my__charts__draw", harness.Fields{"a": "secret"})
	agent.Fails("The call ran, but its result cannot be given whole", "my__charts__draw", harness.Fields{"a": "huge"})
}

func TestAToolsetRefusesInPlainWordsAndNothingHolds(t *testing.T) {
	t.Parallel()
	c := harness.NewAgentCell(t, 1, harness.Obey, `
levels: [{scope: "f:ap"}, {scope: "f:hr"}]
toolsets: [{name: desk, scope: "f:ap", tools: [bank/pay], wait: 50ms}]`)
	owner := c.Owner()
	pay := `{"name":"bank__pay","arguments":{"to":"ada"}}`
	refused := func(w *harness.Caller, status int, words string) harness.Answer {
		t.Helper()
		answer := post(w, "2025-11-25", "tools/call", pay)
		harness.WantCount(t, "the status of "+answer.Body, answer.Status, status)
		harness.WantWords(t, answer.Body, words)
		return answer
	}
	described := "/.well-known/oauth-protected-resource/mcp/desk"
	challenge := refused(&harness.Caller{Node: owner.Node, Seat: "nonsense"}, 401, "not seated")
	c.Want("the challenge", challenge.Header.Get("WWW-Authenticate"),
		`Bearer resource_metadata="http://`+owner.Node.HTTP+described+`"`)
	owner.Node.Expect(200, `"resource":"http://`+owner.Node.HTTP+`/mcp/desk"`, "GET "+described, "", "Authorization", "")
	refused(owner, 403, "a person's own seat")
	refused(owner.Script("retrieve"), 403, "not confirmed")
	refused(owner.Enrol("hal", "f:hr").Login().Script("write"), 403, "not confirmed")

	script := owner.Script("write")
	script.Expect(404, "there is no toolset named", "POST /mcp/dusk", nil)
	script.Expect(405, "", "GET /mcp/desk", nil)
	holds := len(c.Facts("hold.opened"))
	for _, tool := range []string{"bank__balance", "bank/pay", "ask", "bank__", ""} {
		answer := post(script, "2025-11-25", "tools/call", `{"name":"`+tool+`"}`)
		harness.WantWords(t, answer.Body, `"code":-32602,"message":"toolset desk has no tool named`)
	}
	agent := script.Agent("desk", nil)
	for _, arguments := range []string{`{}`, `{"to":7}`, `{"to":"ada","to":"eve"}`, `[1]`} {
		agent.Fails("the call was not made", "bank__pay", rawJSON(arguments))
	}
	harness.WantCount(t, "holds", len(c.Facts("hold.opened")), holds)
	harness.WantCount(t, "calls", len(c.Bank.Calls()), 0)

	held := agent.Fails(waitsForApproval, "bank__pay", to("ada"))
	c.Want("the hold's level", owner.Hold(held.HoldID).Scope, "u:one/f:ap")
	owner.Expect(400, "there is no body named", "POST /v1/asks", harness.Fields{"text": "@desk hello"})
}
