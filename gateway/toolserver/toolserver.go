// Package toolserver is a toolset as an MCP server. It keeps nothing: each request becomes calls to a cell's
// doors, so it serves alike inside a node and in a process of its own.
package toolserver

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

const instructions = "Some calls need a person's approval. Such a call answers that it waits, with an id. " +
	"Call " + awaitTool + " with that id until it gives the result."

// toolsAPage is as many as a cell gives, since some clients read only the first page.
const toolsAPage = 1000

// undeclared are the parts of MCP that the SDK would answer for, though a toolset does not have them.
var undeclared = []string{"prompts", "resources", "completion", "logging"}

type server struct {
	cell cellwardv1.ToolsetServiceClient
	set  string
}

// New returns the server of one of a cell's toolsets.
func New(cell cellwardv1.ToolsetServiceClient, set string) *mcp.Server {
	m := mcp.NewServer(&mcp.Implementation{Name: "cellward", Title: set, Version: "1"}, &mcp.ServerOptions{
		Instructions: instructions,
		Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}},
	})
	m.AddReceivingMiddleware(server{cell, set}.answer)
	return m
}

// answer takes the methods for tools from the SDK, whose types would drop what they do not know and round numbers.
func (s server) answer(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		switch req := req.(type) {
		case *mcp.ListToolsRequest:
			return s.list(ctx, req)
		case *mcp.CallToolRequest:
			return s.call(ctx, req)
		}
		if area, _, _ := strings.Cut(method, "/"); slices.Contains(undeclared, area) {
			return nil, &jsonrpc.Error{Code: jsonrpc.CodeMethodNotFound, Message: "a toolset has only tools"}
		}
		return next(ctx, method, req)
	}
}

type toolList struct {
	*mcp.ListToolsResult
	Tools []any `json:"tools"`
}

func (s server) list(ctx context.Context, req *mcp.ListToolsRequest) (mcp.Result, error) {
	wanted := &cellwardv1.ListToolsetToolsRequest{Name: s.set, PageSize: toolsAPage}
	if req.Params != nil {
		wanted.PageToken = req.Params.Cursor
	}
	page, err := s.cell.ListToolsetTools(ctx, wanted)
	if err != nil {
		return nil, protocolError(err)
	}
	list := &toolList{ListToolsResult: &mcp.ListToolsResult{NextCursor: page.NextPageToken}, Tools: []any{}}
	list.CacheScope = "private"
	for _, tool := range page.Tools {
		var definition map[string]json.RawMessage
		if err := json.Unmarshal([]byte(tool.Definition), &definition); err != nil {
			return nil, err
		}
		definition["name"], _ = json.Marshal(tool.Name) // a string always marshals
		delete(definition, "execution")                 // it offers tasks, which are not served here
		list.Tools = append(list.Tools, definition)
	}
	if wanted.PageToken == "" {
		list.Tools = append(list.Tools, awaitDefinition)
	}
	return list, nil
}

func protocolError(err error) error {
	refusal := &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: status.Convert(err).Message()}
	if code := status.Code(err); code == codes.NotFound || code == codes.InvalidArgument {
		refusal.Code = jsonrpc.CodeInvalidParams
	}
	return refusal
}
