package harness

import (
	"context"
	"net/http"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/oauth2"
)

// An Agent is an MCP client of one toolset, at one node.
type Agent struct {
	*mcp.ClientSession
	t testing.TB
}

// Agent connects the official Go SDK's client to a toolset, with the caller's seat as its token.
func (w *Caller) Agent(toolset string, options *mcp.ClientOptions) *Agent {
	t := w.Node.Cell.T
	t.Helper()
	bearer := &oauth2.Transport{Source: oauth2.StaticTokenSource(&oauth2.Token{AccessToken: w.Seat})}
	transport := &mcp.StreamableClientTransport{
		Endpoint: "http://" + w.Node.HTTP + "/mcp/" + toolset, HTTPClient: &http.Client{Transport: bearer},
	}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "agent"}, options).Connect(t.Context(), transport, nil)
	Check(t, err)
	t.Cleanup(func() { _ = session.Close() })
	return &Agent{session, t}
}

// A ToolResult is what an Agent is given for a call.
type ToolResult struct {
	Text            string
	IsError, Joined bool
	Ended           bool
	AskID, HoldID   string
}

// Try makes a call, under a key unless that is empty.
func (a *Agent) Try(ctx context.Context, tool string, arguments any, key string) (ToolResult, error) {
	params := &mcp.CallToolParams{Name: tool, Arguments: arguments}
	if key != "" {
		params.Meta = mcp.Meta{"cellward/key": key}
	}
	res, err := a.CallTool(ctx, params)
	if err != nil {
		return ToolResult{}, err
	}
	var texts []string
	for _, content := range res.Content {
		if text, ok := content.(*mcp.TextContent); ok {
			texts = append(texts, text.Text)
		}
	}
	call, _ := res.Meta["cellward/call"].(map[string]any)
	result := ToolResult{Text: strings.Join(texts, "\n"), IsError: res.IsError}
	result.Joined = call["joined"] == true
	result.Ended = call["ended"] == true
	result.AskID, _ = call["ask_id"].(string)
	result.HoldID, _ = call["hold_id"].(string)
	return result, nil
}

// Gets makes a call, whose result must have some words and be no error.
func (a *Agent) Gets(words, tool string, arguments any) ToolResult {
	a.t.Helper()
	return a.expect(false, words, tool, arguments)
}

// Fails makes a call, whose result must have some words and be an error.
func (a *Agent) Fails(words, tool string, arguments any) ToolResult {
	a.t.Helper()
	return a.expect(true, words, tool, arguments)
}

func (a *Agent) expect(isError bool, words, tool string, arguments any) ToolResult {
	a.t.Helper()
	result, err := a.Try(a.t.Context(), tool, arguments, "")
	if err != nil || result.IsError != isError || !strings.Contains(result.Text, words) {
		a.t.Fatalf("%s %v gave %+v, %v; want %q, and an error: %t", tool, arguments, result, err, words, isError)
	}
	return result
}

// Collect awaits a call until it has ended.
func (a *Agent) Collect(id string) (result ToolResult) {
	a.t.Helper()
	Eventually(a.t, "call "+id+" has ended", func() bool {
		var err error
		result, err = a.Try(a.t.Context(), "await_hold", Fields{"id": id}, "")
		Check(a.t, err)
		return result.Ended
	})
	return result
}
