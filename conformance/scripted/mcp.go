package scripted

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// A Tool is one that an MCP server offers.
type Tool struct {
	Name, Description string
	Schema            string // of type object; any object if empty
	ReadOnly          bool   // the server's own hint
	Idempotent        bool   // another
	Image             []byte // a PNG, to follow the text of each result

	// Run gets the arguments exactly as they arrived, unchecked. Its error is
	// sent as a result that says the tool failed. If it is nil, the tool answers
	// with its arguments.
	Run func(ctx context.Context, arguments []byte) (string, error)
}

// An MCP is a real MCP server, which lists 50 tools a page. It is an
// http.Handler for streamable HTTP, at any path.
type MCP struct {
	http.Handler
	server *mcp.Server

	mu    sync.Mutex
	calls []Call
	metas []map[string]any
}

// NewMCP returns a server with these tools.
func NewMCP(tools ...Tool) *MCP {
	m := &MCP{server: mcp.NewServer(&mcp.Implementation{Name: "scripted", Version: "1"}, &mcp.ServerOptions{
		PageSize:     50,
		Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{ListChanged: true}},
	})}
	m.Handler = m.handler(nil)
	m.Set(tools...)
	return m
}

// Stateless serves the same tools without sessions, as the 2026-07-28 revision
// of MCP does, and answers calls with plain JSON.
func (m *MCP) Stateless() http.Handler {
	return m.handler(&mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: true, PropagateRequestCancellation: true})
}

// Legacy serves the same tools by the transport of 2024, with one stream of events.
func (m *MCP) Legacy() http.Handler {
	return mcp.NewSSEHandler(func(*http.Request) *mcp.Server { return m.server }, nil)
}

// Restarted serves the same tools, and knows none of the sessions so far.
func (m *MCP) Restarted() http.Handler { return m.handler(nil) }

func (m *MCP) handler(options *mcp.StreamableHTTPOptions) http.Handler {
	return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return m.server }, options)
}

// ServeStdio serves this process's standard input and output until the input ends.
func (m *MCP) ServeStdio(ctx context.Context) error { return m.server.Run(ctx, &mcp.StdioTransport{}) }

// Set adds or replaces tools, and tells the clients.
func (m *MCP) Set(tools ...Tool) {
	for _, t := range tools {
		m.server.AddTool(&mcp.Tool{
			Name:        t.Name,
			Description: t.Description,
			InputSchema: json.RawMessage(cmp.Or(t.Schema, `{"type":"object"}`)),
			Annotations: &mcp.ToolAnnotations{ReadOnlyHint: t.ReadOnly, IdempotentHint: t.Idempotent},
		}, func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return m.run(ctx, t, req.Params.Arguments, req.Params.Meta), nil
		})
	}
}

// Remove withdraws tools, and tells the clients.
func (m *MCP) Remove(names ...string) { m.server.RemoveTools(names...) }

// Calls returns every call that has begun, in order, with its exact arguments and no ID.
func (m *MCP) Calls() []Call {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.calls)
}

// Metas returns the _meta of each of Calls.
func (m *MCP) Metas() []map[string]any {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.metas)
}

func (m *MCP) run(ctx context.Context, t Tool, arguments []byte, meta map[string]any) *mcp.CallToolResult {
	m.mu.Lock()
	m.calls = append(m.calls, Call{Tool: t.Name, Arguments: string(arguments)})
	m.metas = append(m.metas, meta)
	m.mu.Unlock()
	text := string(arguments)
	var err error
	if t.Run != nil {
		if text, err = t.Run(ctx, arguments); err != nil {
			text = err.Error()
		}
	}
	content := []mcp.Content{&mcp.TextContent{Text: text}}
	if t.Image != nil {
		content = append(content, &mcp.ImageContent{MIMEType: "image/png", Data: t.Image})
	}
	return &mcp.CallToolResult{Content: content, IsError: err != nil}
}
