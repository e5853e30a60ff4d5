package client

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"
	"unicode/utf8"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/durationpb"

	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

// A Task is one delivery of an ask. Its methods are safe for concurrent use.
type Task struct {
	Ask *cellwardv1.Ask
	// Words is the ask's text without its address.
	Words string
	// Turns are the session's earlier ones, oldest first, and Notes those that bear on the words.
	Turns []*cellwardv1.Turn
	Notes []string
	// Occasion is the marker that woke the body, or the objective that this is a step of.
	Occasion string
	// Tools are those that it may call, with their schemas.
	Tools []*cellwardv1.Tool
	// ReplySchema is the JSON Schema that the reply must fit, or "".
	ReplySchema string

	server   *server
	claim    string
	renewal  time.Duration
	redrafts chan struct{}

	mu    sync.Mutex
	steps map[string]string
	calls map[[sha256.Size]byte]int // how often this delivery has made each call
	draft string
}

func newTask(s *server, given *cellwardv1.Task) *Task {
	t := &Task{
		Ask: given.Ask, Words: given.Words, Turns: given.Turns, Notes: given.Notes,
		Occasion: given.Occasion, Tools: given.Tools, ReplySchema: given.ReplySchema,
		server: s, claim: given.Claim, renewal: given.ClaimFor.AsDuration() / 4, redrafts: make(chan struct{}, 1),
		steps: make(map[string]string), calls: make(map[[sha256.Size]byte]int),
	}
	for _, hop := range given.Hops {
		t.steps[hop.Key] = hop.Text
	}
	return t
}

type stepKey struct{}

// Step returns the text that this ask has kept under a key, or else runs do and
// keeps what it returns. An error is not kept. If the process dies between the two,
// do runs again, so an act that must happen once belongs in [Task.Call].
func (t *Task) Step(ctx context.Context, key string, do func(context.Context) (string, error)) (string, error) {
	t.mu.Lock()
	text, kept := t.steps[key]
	t.mu.Unlock()
	if kept {
		return text, nil
	}
	text, err := do(context.WithValue(ctx, stepKey{}, key))
	if err != nil {
		return "", err
	}
	if len(text) > textBytes || !utf8.ValidString(text) {
		return "", fmt.Errorf("keep step %q: a step keeps at most 256 KiB, of UTF-8", key)
	}
	hop, err := leased(ctx, t.server, t.server.cell.KeepStep, &cellwardv1.KeepStepRequest{
		AskId: t.Ask.Id, Claim: t.claim, Key: key, Text: text,
	})
	if err != nil {
		return "", fmt.Errorf("keep step %q: %w", key, plain(err))
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.steps[key] = hop.Text
	return hop.Text, nil
}

// A ToolError is a call that came to nothing. Like any result, it is kept.
type ToolError struct {
	Tool  string
	Words string // the tool's or the cell's, fit to give to a model
	// Cancelled means that the call's hold closed without a Yes, so it was not made.
	Cancelled bool
	// Unknown means that the call gave no result, and may have run.
	Unknown bool
}

func (e *ToolError) Error() string { return e.Tool + ": " + e.Words }

// Call has the cell call a tool, and returns its result, however long that waits
// for a Yes. arguments is marshalled as a JSON object; a json.RawMessage is one already.
//
// A later delivery that makes the same call gets the same result, or waits on the
// same hold. A call is the same if it has the same tool and arguments, and as many
// like it came before within the same step, so concurrent calls may come in any order.
func (t *Task) Call(ctx context.Context, tool string, arguments any) (string, error) {
	text, err := json.Marshal(arguments)
	if string(text) == "null" {
		text = []byte("{}")
	}
	if len(text) > textBytes {
		err = errors.New("arguments take at most 256 KiB")
	}
	if err != nil {
		return "", fmt.Errorf("call %s: %w", tool, err)
	}
	req := &cellwardv1.CallToolRequest{
		AskId: t.Ask.Id, Claim: t.claim, Tool: tool, Arguments: string(text), Wait: durationpb.New(pollWait),
	}
	req.Key = t.callKey(ctx, tool, req.Arguments)
	for {
		res, err := leased(ctx, t.server, t.server.cell.CallTool, req)
		switch result := res.GetResult(); {
		case status.Code(err) == codes.PermissionDenied:
			return "", fmt.Errorf("%s may not call %s; add it to the body's Tools", t.server.Name, tool)
		case err != nil:
			return "", fmt.Errorf("call %s: %w", tool, plain(err))
		case result.GetIsError():
			return "", &ToolError{Tool: tool, Words: result.Text, Cancelled: res.Cancelled, Unknown: result.Unknown}
		case result != nil:
			return result.Text, nil
		}
	}
}

// callKey counts within a step, since a later delivery skips the calls of the steps that were kept.
func (t *Task) callKey(ctx context.Context, tool, arguments string) string {
	step, _ := ctx.Value(stepKey{}).(string)
	call := sha256.Sum256(fmt.Appendf(nil, "%q %q %q", step, tool, arguments))
	t.mu.Lock()
	defer t.mu.Unlock()
	t.calls[call]++
	return fmt.Sprintf("%x-%d", call[:16], t.calls[call])
}

// Draft shows the asker the whole reply so far. It does not wait, and promises nothing.
func (t *Task) Draft(text string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.draft = text
	signal(t.redrafts)
}

// loopRenew keeps the claim, and returns why it has gone. Each renewal waits at the
// cell, so a stop is heard at once.
func (t *Task) loopRenew(ctx context.Context) error {
	req := &cellwardv1.RenewClaimRequest{AskId: t.Ask.Id, Claim: t.claim, Wait: durationpb.New(t.renewal)}
	for pause := firstRenewal; sleep(ctx, pause); {
		_, err := leased(ctx, t.server, t.server.cell.RenewClaim, req)
		if isLost(err) {
			return plain(err)
		}
		pause = 0
		if err != nil {
			pause = longPause
		}
	}
	return nil
}

// loopDraft sends the latest draft, and again before the cell would drop it.
func (t *Task) loopDraft(ctx context.Context) {
	for again := (<-chan time.Time)(nil); ; again = time.After(t.renewal) {
		select {
		case <-t.redrafts:
		case <-again:
		case <-ctx.Done():
			return
		}
		select {
		case <-t.server.draftTurn:
		case <-ctx.Done():
			return
		}
		t.mu.Lock()
		draft := t.draft
		t.mu.Unlock()
		// loopRenew hears of a lost claim.
		_, _ = leased(ctx, t.server, t.server.cell.RenewClaim, &cellwardv1.RenewClaimRequest{
			AskId: t.Ask.Id, Claim: t.claim, Draft: fit(draft, textBytes, ""),
		})
	}
}

// A plainError keeps a status, and reads as the cell's words alone, since an asker may see it.
type plainError struct{ status *status.Status }

func (e plainError) Error() string              { return e.status.Message() }
func (e plainError) GRPCStatus() *status.Status { return e.status }

func plain(err error) error {
	if s, ok := status.FromError(err); ok && err != nil {
		return plainError{s}
	}
	return err
}
