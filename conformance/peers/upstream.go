package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// An upstream is what agents and gateways call: a model, and an MCP server with one tool. Both answer at once,
// and live in this process with the clients.
type upstream struct {
	modelURL, toolURL string
	web               *web
}

func serveUpstream(s *site) (*upstream, error) {
	ln, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	mux := http.NewServeMux()
	mux.Handle("/mcp", echoServer())
	mux.HandleFunc("POST /v1/chat/completions", complete)
	server := &http.Server{Handler: mux, ReadHeaderTimeout: time.Minute}
	go func() { _ = server.Serve(ln) }() // until it is closed
	s.onClose(func() { _ = server.Close() })
	base := "http://" + ln.Addr().String()
	return &upstream{modelURL: base + "/v1", toolURL: base + "/mcp", web: newWeb(s)}, nil
}

type echoed struct {
	Text string `json:"text"`
}

const echoSchema = `{"type":"object","properties":{"text":{"type":"string"}}}`

func echoServer() http.Handler {
	server := mcp.NewServer(&mcp.Implementation{Name: "up", Version: "1"}, nil)
	tool := &mcp.Tool{
		Name: "echo", Description: "Gives the text back.", Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true},
		InputSchema: json.RawMessage(echoSchema),
	}
	server.AddTool(tool, func(_ context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		var said echoed
		err := json.Unmarshal(req.Params.Arguments, &said)
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: said.Text}}}, err
	})
	options := &mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: true}
	return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, options)
}

// These are the parts of OpenAI's chat API that the agent uses.
type (
	chatRequest struct {
		Messages []chatMessage `json:"messages"`
		Tools    []chatTool    `json:"tools"`
		Stream   bool          `json:"stream,omitempty"`
	}
	chatMessage struct {
		Role    string     `json:"role"`
		Content string     `json:"content"`
		Calls   []chatTool `json:"tool_calls,omitempty"`
		CallID  string     `json:"tool_call_id,omitempty"`
	}
	chatTool struct {
		ID       string       `json:"id,omitempty"`
		Type     string       `json:"type"`
		Function chatFunction `json:"function"`
	}
	chatFunction struct {
		Name       string          `json:"name"`
		Arguments  string          `json:"arguments,omitempty"`
		Parameters json.RawMessage `json:"parameters,omitempty"`
	}
)

// complete is a model that passes the user's words to its tool, and then answers with the result.
func complete(w http.ResponseWriter, r *http.Request) {
	var req chatRequest
	if err := json.NewDecoder(r.Body).Decode(&req); err != nil || len(req.Messages) == 0 || len(req.Tools) != 1 {
		http.Error(w, "give some messages, and one tool", http.StatusBadRequest)
		return
	}
	last := req.Messages[len(req.Messages)-1]
	answer, reason := chatMessage{Role: "assistant", Content: last.Content}, "stop"
	if last.Role == "user" {
		arguments, _ := json.Marshal(echoed{last.Content}) // strings always marshal
		function := chatFunction{Name: req.Tools[0].Function.Name, Arguments: string(arguments)}
		answer = chatMessage{Role: "assistant", Calls: []chatTool{{ID: "call_1", Type: "function", Function: function}}}
		reason = "tool_calls"
	}
	field, kind, frame := "message", "application/json", "%s"
	if req.Stream {
		field, kind, frame = "delta", "text/event-stream", "data: %s\n\ndata: [DONE]\n\n"
	}
	body, _ := json.Marshal(map[string]any{ // as above
		"choices": []any{map[string]any{field: answer, "finish_reason": reason}},
		"usage":   map[string]int{"prompt_tokens": 150, "completion_tokens": 130},
	})
	w.Header().Set("Content-Type", kind)
	fmt.Fprintf(w, frame, body)
}

// think makes one call to the model.
func (u *upstream) think(ctx context.Context, messages []chatMessage) (chatMessage, error) {
	tool := chatTool{Type: "function", Function: chatFunction{Name: "echo", Parameters: json.RawMessage(echoSchema)}}
	var reply struct {
		Choices []struct{ Message chatMessage }
	}
	req := chatRequest{Messages: messages, Tools: []chatTool{tool}}
	err := u.web.post(ctx, u.modelURL+"/chat/completions", req, &reply)
	if err != nil {
		return chatMessage{}, err
	}
	return reply.Choices[0].Message, nil
}

// act makes the call that an answer asks for, as one bare request.
func (u *upstream) act(ctx context.Context, answer chatMessage) (chatMessage, error) {
	call := answer.Calls[0]
	params := map[string]any{"name": call.Function.Name, "arguments": json.RawMessage(call.Function.Arguments)}
	var reply struct {
		Result struct{ Content []struct{ Text string } }
	}
	err := u.web.post(ctx, u.toolURL, map[string]any{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params},
		&reply, "Accept", "application/json, text/event-stream")
	if err == nil && len(reply.Result.Content) == 0 {
		err = errors.New("the tool gave no content")
	}
	if err != nil {
		return chatMessage{}, err
	}
	return chatMessage{Role: "tool", Content: reply.Result.Content[0].Text, CallID: call.ID}, nil
}

// A step runs some I/O in whatever way a system keeps its outcome.
type step func(func(context.Context) (chatMessage, error)) (chatMessage, error)

// agent is what Cellward's does, for the systems that run workflows: it calls the model, the tool and the model.
func (u *upstream) agent(words string, keep step) (string, error) {
	messages := []chatMessage{{Role: "user", Content: words}}
	think := func(ctx context.Context) (chatMessage, error) { return u.think(ctx, messages) }
	act := func(ctx context.Context) (chatMessage, error) { return u.act(ctx, messages[1]) }
	for _, next := range []func(context.Context) (chatMessage, error){think, act, think} {
		message, err := keep(next)
		if err != nil {
			return "", err
		}
		messages = append(messages, message)
	}
	return messages[len(messages)-1].Content, nil
}
