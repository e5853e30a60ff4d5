package mcp

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// ErrNotSent marks a call that certainly never reached the server.
var ErrNotSent = errors.New("the call was not sent")

var errSessionLost = errors.New("the server no longer knows the session")

// A Result is the server's answer to a call.
type Result struct {
	Text    string  // valid UTF-8 without secrets, of at most 256 KiB; it names each image in its place
	IsError bool    // the tool failed, or the server refused the call
	Images  []Image // at most 8, of 2 MiB in all
	Whole   []byte  // from CallWhole: MCP's object for it, without secrets; nil past 2 MiB, or for a refusal
}

// An Image is a PNG, JPEG, GIF or WebP file of at most 1.5 MiB.
type Image struct {
	MIME string // as its bytes show, whatever the server said
	Data []byte
}

type repeatableKey struct{}

// Repeatable returns the context of a call that is harmless to make again. That may go over a connection which has
// been used before, and if the server has meanwhile closed it, its outcome is unknown.
func Repeatable(ctx context.Context) context.Context {
	return context.WithValue(ctx, repeatableKey{}, true)
}

// Call sends a call at most once, with the arguments that Prepare returned, and any _meta. It
// waits for as long as ctx allows. After any error but ErrNotSent the outcome
// is unknown: the tool may have run, and may still be running.
func (l *Link) Call(ctx context.Context, tool string, arguments []byte, meta map[string]any) (Result, error) {
	return l.call(ctx, tool, arguments, meta, false)
}

// CallWhole is Call for a result that is to be passed on. That is a second copy of it, which a model has no use for.
func (l *Link) CallWhole(ctx context.Context, tool string, arguments []byte, meta map[string]any) (Result, error) {
	return l.call(ctx, tool, arguments, meta, true)
}

func (l *Link) call(
	ctx context.Context, tool string, arguments []byte, meta map[string]any, whole bool,
) (Result, error) {
	// The SDK compacts what it sends and changes nothing else, so compact bytes go as they are.
	var compact bytes.Buffer
	if json.Compact(&compact, arguments) != nil || !bytes.Equal(compact.Bytes(), arguments) || arguments[0] != '{' {
		return Result{}, fmt.Errorf("%w: its arguments are not a compact JSON object", ErrNotSent)
	}
	if err := errors.Join(ctx.Err(), l.Err()); err != nil {
		return Result{}, fmt.Errorf("%w: %w", ErrNotSent, err)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel() // The wire forgets the exchange then.
	ctx, x := withExchange(ctx)
	x.room = roomOf(ctx)
	_, err := l.session.CallTool(ctx, &sdk.CallToolParams{Meta: meta, Name: tool, Arguments: json.RawMessage(arguments)})

	var result Result
	switch response := x.response.Load(); {
	case x.sessionLost.Load():
		l.end(errSessionLost)
		return Result{}, fmt.Errorf("%w: %w", ErrNotSent, errSessionLost)
	case response != nil && lostTrack(response.Error):
		return Result{}, fmt.Errorf("the server lost track of the call: %w", l.explain(response.Error))
	case response != nil && response.Error != nil:
		result = Result{Text: "the server answered with an error: " + response.Error.Error(), IsError: true}
	case response != nil:
		if result, err = readResult(response.Result); err != nil {
			return Result{}, err
		}
		if whole {
			result.Whole = l.whole(response.Result)
		}
	case err == nil:
		return Result{}, errUnreadable
	case !x.sent.Load():
		return Result{}, fmt.Errorf("%w: %w", ErrNotSent, l.explain(err))
	default:
		return Result{}, fmt.Errorf("no result came from the server: %w", l.explain(err))
	}
	result.Text = l.secrets.clean(l.wire.redact(result.Text), maxResult)
	return result, nil
}

// lostTrack recognises the TypeScript SDK's errors for a closed connection and a timeout. A bridge answers so
// when the server behind it may still be at work. But servers give the first code to errors of their own too.
func lostTrack(err error) bool {
	const connectionClosed, requestTimeout = -32000, -32001
	e, ok := errors.AsType[*jsonrpc.Error](err)
	return ok && (e.Code == requestTimeout || e.Code == connectionClosed && aboutConnections.MatchString(e.Message))
}

var aboutConnections = regexp.MustCompile(
	`(?i)\b(connection|transport|socket|stream)\b.*\b(closed|lost|reset|ended|hang up)|timed? ?out|disconnected|ECONNRESET`)
