package toolserver

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/proto/traceparent"
)

const (
	awaitTool    = "await_hold"
	keyMeta      = "cellward/key"
	progressPace = time.Second

	statelessRevision = "2026-07-28"
)

var awaitDefinition = &mcp.Tool{
	Name: awaitTool,
	Description: "Waits a little for a call that needs a person's approval, and gives that call's result or refusal. " +
		"If it says that the call still waits, call it again. It never approves or repeats anything.",
	InputSchema: json.RawMessage(`{"type":"object","required":["id"],` +
		`"properties":{"id":{"type":"string","description":"The id that the waiting call gave."}}}`),
	Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true, IdempotentHint: true},
}

// A result is MCP's, with a server's content as that sent it.
type result struct {
	mcp.ResultBase
	Content           json.RawMessage `json:"content"`
	StructuredContent json.RawMessage `json:"structuredContent,omitempty"`
	IsError           bool            `json:"isError,omitempty"`
	ResultType        string          `json:"resultType"`
}

func textResult(text string, isError bool) *result {
	content, _ := json.Marshal([]map[string]string{{"type": "text", "text": text}}) // strings always marshal
	return &result{Content: content, IsError: isError, ResultType: "complete"}
}

func (s server) call(ctx context.Context, req *mcp.CallToolRequest) (mcp.Result, error) {
	stopProgress := sendProgress(ctx, req)
	defer stopProgress()
	awaits := req.Params.Name == awaitTool
	do := s.begin
	if awaits {
		do = s.await
	}
	call, err := do(ctx, req.Params)
	switch status.Code(err) {
	case codes.OK:
		if !awaits && call.Held && !call.Joined && takesLinks(req) {
			return offerLink(call), nil
		}
		return resultOf(call, awaits), nil
	case codes.InvalidArgument, codes.FailedPrecondition: // which a model can mend, if it is told
		return textResult(status.Convert(err).Message(), true), nil
	}
	return nil, protocolError(err)
}

func (s server) begin(ctx context.Context, params *mcp.CallToolParamsRaw) (*cellwardv1.ToolsetCall, error) {
	key, isText := params.Meta[keyMeta].(string)
	if !isText && params.Meta[keyMeta] != nil {
		return nil, status.Errorf(codes.InvalidArgument, "the call was not made: _meta[%q] must be a string", keyMeta)
	}
	req := &cellwardv1.CallToolsetRequest{Name: s.set, Tool: params.Name, Key: key}
	if string(params.Arguments) != "null" {
		req.Arguments = string(params.Arguments)
	}
	given, _ := params.Meta[traceparent.Key].(string)
	if parent := traceparent.Clean(given); parent != "" {
		ctx = metadata.AppendToOutgoingContext(ctx, traceparent.Key, parent)
	}
	return s.cell.CallToolset(ctx, req)
}

func (s server) await(ctx context.Context, params *mcp.CallToolParamsRaw) (*cellwardv1.ToolsetCall, error) {
	var arguments struct{ ID string }
	if json.Unmarshal(params.Arguments, &arguments) != nil || arguments.ID == "" {
		return nil, status.Error(codes.InvalidArgument, "give id, as the call that waits gave it")
	}
	return s.cell.AwaitToolsetCall(ctx, &cellwardv1.AwaitToolsetCallRequest{Name: s.set, Id: arguments.ID})
}

// resultOf gives a call that waits as an error of its own tool, since clients throw at any other result that lacks
// what the tool's schema promises. From awaitTool that is no error, since some agents give up at a tool's second.
func resultOf(call *cellwardv1.ToolsetCall, awaits bool) *result {
	var res *result
	switch {
	case !call.Ended:
		res = textResult(waitingWords(call), !awaits)
	case call.Result != "":
		res = wholeResult(call)
	default:
		res = textResult(call.Text, call.IsError)
	}
	if res.Meta == nil {
		res.Meta = mcp.Meta{}
	}
	res.Meta["cellward/call"] = map[string]any{
		"ask_id": call.AskId, "hold_id": call.HoldId, "ended": call.Ended, "joined": call.Joined,
	}
	return res
}

func wholeResult(call *cellwardv1.ToolsetCall) *result {
	res := &result{Content: json.RawMessage("[]"), IsError: call.IsError, ResultType: "complete"}
	if err := json.Unmarshal([]byte(call.Result), res); err != nil {
		return textResult(call.Text, true) // the call has run, so its words must get through
	}
	delete(res.Meta, mcp.MetaKeyServerInfo)
	return res
}

// takesLinks reports whether a client can be given a link to open, as a result, and has not been given one yet.
func takesLinks(req *mcp.CallToolRequest) bool {
	can := req.ClientCapabilities()
	return req.ProtocolVersion() >= statelessRevision && req.Params.InputResponses == nil &&
		can != nil && can.Elicitation != nil && can.Elicitation.URL != nil
}

// offerLink has the client show its person the hold, and then repeat the call, which joins that. What the person
// answers there is never read: a Yes is said only at the cell.
func offerLink(call *cellwardv1.ToolsetCall) *mcp.CallToolResult {
	link := &mcp.ElicitParams{Mode: "url", URL: call.Link, Message: call.Text + " Open its hold?"}
	return &mcp.CallToolResult{Content: []mcp.Content{}, InputRequests: mcp.InputRequestMap{"hold": link}}
}

func waitingWords(call *cellwardv1.ToolsetCall) string {
	words := call.Text
	if call.Link != "" {
		words += " Its hold is at " + call.Link + " ."
	}
	return fmt.Sprintf(`%s Do not make it again. To get its result, call %s with {"id": %q}.`,
		words, awaitTool, cmp.Or(call.HoldId, call.AskId))
}

// sendProgress tells a client that asked for it how many seconds its request has waited.
func sendProgress(ctx context.Context, req *mcp.CallToolRequest) (stop func()) {
	token := req.Params.GetProgressToken()
	if token == nil {
		return func() {}
	}
	stopped := make(chan struct{})
	var sender sync.WaitGroup
	sender.Go(func() {
		ticks := time.Tick(progressPace)
		for n := 1.0; ; n++ {
			select {
			case <-stopped:
				return
			case <-ticks:
			}
			notice := &mcp.ProgressNotificationParams{ProgressToken: token, Progress: n, Message: "waiting"}
			if req.Session.NotifyProgress(ctx, notice) != nil {
				return
			}
		}
	})
	return func() {
		close(stopped)
		sender.Wait()
	}
}
