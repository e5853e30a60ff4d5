package run

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"time"

	"github.com/cellward/cellward/cell/internal/agent/body"
	"github.com/cellward/cellward/cell/internal/agent/calls"
	"github.com/cellward/cellward/cell/internal/agent/policy"
	"github.com/cellward/cellward/cell/internal/agent/shelf"
	"github.com/cellward/cellward/cell/internal/client/mcp"
	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/hold"
	"github.com/cellward/cellward/cell/internal/kernel/principal"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/proto/traceparent"
	"github.com/cellward/cellward/raftstore"
)

// This file is what every call outside the cell passes, held or routine: it is weighed, and in the transaction
// that begins it, it is charged to its limits and entered among the calls.

// callID names the first of the run's calls. It is the same at every try, and after a restore.
func (r *run) callID(arguments []byte) string {
	call := r.Calls[0]
	sum := sha256.Sum256(fmt.Appendf(nil, "%s %d %q %q %s", r.ask.Id, r.CallsDone, call.Id, call.Tool, arguments))
	return rpc.EncodeID(sum[:15])
}

// weigh takes the id of a call that may have been charged already, or "".
func weigh(tx *raftstore.Tx, a *ask.Ask, offer shelf.Offer, arguments []byte, id string) (policy.Verdict, error) {
	call := offer.CallWith(arguments)
	call.Body, call.Asker, call.Scope, call.ID = a.Body, a.Principal().Name, a.Level(), id
	return policy.Weigh(tx, call)
}

// forbid gives the first of the run's calls the policies' refusal as its result.
func (r *run) forbid(tx *raftstore.Tx, v policy.Verdict, arguments []byte) error {
	r.runner.metrics.decided(v)
	tool := r.Calls[0].Tool
	subject := record.Subject{"tool": tool, "policies": v.Policies(hold.Forbidden), "asked_by": r.ask.Principal().Name}
	subject = record.With(subject, "arguments", record.Attach(tx, string(arguments)))
	if err := r.cause().Append(tx, "tool.forbidden", r.ask.Ref(), subject); err != nil {
		return err
	}
	if r.ask.Origin == nil { // A cell's policies are not for its peers to read.
		r.ask.Tell(tx.Now(), r.body.Name+"'s call to "+tool+" was refused: "+v.Refusal())
	}
	why := v.Refusal()
	if _, isPeers := body.PeerOf(r.body.Name); isPeers {
		why = "the policies of cell " + r.runner.Cell().Name + " forbid it"
	}
	text := "The call was not made: " + why + ". Do not try to get round that; tell the asker."
	return r.keepResult(tx, &Hop{Text: text, IsError: true, Forbidden: true})
}

// entryOf returns the call with an id, which is new unless it has been tried before.
func entryOf(tx *raftstore.Tx, a *ask.Ask, id, tool string, v policy.Verdict) *calls.Call {
	if entry := calls.Find(tx, id); entry != nil {
		return entry
	}
	entry := &calls.Call{
		Id: id, Jti: id, Tool: tool, AskId: a.Id, Body: a.Body, Scope: string(a.Level()), AskedBy: a.Principal().Name,
		Verdict: v.Describe(), Policies: v.Policies(hold.Routine, hold.Consequential, hold.Grave),
	}
	if _, isPeers := body.PeerOf(a.Body); isPeers {
		entry.Origin, entry.OriginAskId = a.Origin.Did, a.Origin.AskId
	}
	return entry
}

// endEntry stores how a call came out. One that certainly did not run has no result, and is charged to no limit.
func endEntry(tx *raftstore.Tx, id, outcome, result string) {
	entry := calls.Find(tx, id)
	if entry == nil { // a leader of an earlier release began it
		return
	}
	entry.End(tx, outcome, result)
	if entry.NotRun {
		policy.Release(tx, id)
	}
}

// enterRoutine charges and enters a try at the first of the run's calls.
func (r *run) enterRoutine(tx *raftstore.Tx, call routineCall) (*calls.Call, error) {
	entry := entryOf(tx, r.ask, r.callID(call.arguments), r.Calls[0].Tool, call.verdict)
	if entry.Arguments == "" {
		entry.Arguments = record.Attach(tx, string(call.arguments))
	}
	call.verdict.Charge(tx, entry.Id)
	entry.Begin(tx)
	subject := record.Subject{
		"call": entry.Id, "tool": entry.Tool, "digest": record.Hash(call.arguments), "try": uint64(r.Tries),
		"asked_by": entry.AskedBy, "policies": append([]string{}, entry.Policies...),
	}
	return entry, r.cause().Append(tx, "tool.called", r.ask.Ref(), record.With(subject, "arguments", entry.Arguments))
}

// enterResult keeps the result of a routine call.
func (r *run) enterResult(tx *raftstore.Tx, entry *calls.Call, result mcp.Result) error {
	commitment := record.Attach(tx, result.Text)
	endEntry(tx, entry.Id, outcomeOf(result), commitment)
	subject := record.Subject{"call": entry.Id, "tool": entry.Tool, "is_error": result.IsError}
	return r.cause().Append(tx, "tool.returned", r.ask.Ref(), record.With(subject, "result", commitment))
}

// jtiOf falls back on the id of a hold that an earlier release opened.
func jtiOf(h *hold.Hold) string { return cmp.Or(h.CallId, h.Id) }

// entryID returns the id of a hold's attempt. A retry that may act again is a call of its own.
func entryID(tx *raftstore.Tx, h *hold.Hold) string {
	first := calls.Find(tx, jtiOf(h))
	if first == nil || first.HoldId == h.Id || h.Idempotent {
		return jtiOf(h)
	}
	return jtiOf(h) + "." + h.Id
}

// weighHeld counts an idempotent call once, and any other at each attempt.
func weighHeld(tx *raftstore.Tx, a *ask.Ask, offer shelf.Offer, h *hold.Hold) (policy.Verdict, error) {
	if h.Status == hold.Unknown || h.Idempotent && offer.Spec.Idempotent {
		return weigh(tx, a, offer, h.Arguments, entryID(tx, h))
	}
	return weigh(tx, a, offer, h.Arguments, "")
}

// enterHeld charges and enters the attempt that a hold permits.
func enterHeld(tx *raftstore.Tx, h *hold.Hold) (*calls.Call, error) {
	a, err := ask.Get(tx, h.Ask)
	if err != nil {
		return nil, err
	}
	v, err := weighHeld(tx, a, shelf.FindOrName(tx, h.Act), h)
	if err != nil {
		return nil, err
	}
	entry := entryOf(tx, a, entryID(tx, h), h.Act, v)
	entry.Jti, entry.HoldId, entry.Arguments = jtiOf(h), h.Id, h.ArgumentsCommitment
	if entry.Tries == 0 {
		entry.ConfirmedBy = h.Yeses
	} else {
		entry.ConfirmedBy = principal.Union(entry.ConfirmedBy, h.Yeses)
	}
	v.Charge(tx, entry.Id)
	entry.Begin(tx)
	return entry, nil
}

// enterDoubt keeps the calls and the limits in step with a hold whose outcome is unknown, or has been resolved.
func enterDoubt(tx *raftstore.Tx, h *hold.Hold) error {
	id := entryID(tx, h)
	switch {
	case h.Outcome == hold.Ran:
		endEntry(tx, id, ask.ActRan, "")
	case h.Outcome == hold.NotRun:
		endEntry(tx, id, ask.ActError, "")
	case calls.Find(tx, id) == nil: // it may have run after the backup that the cell was restored from
		_, err := enterHeld(tx, h)
		return err
	}
	return nil
}

// callWithReceipt makes one try at a call. span is its traceparent, or "".
func (c *Runner) callWithReceipt(
	ctx context.Context, link *shelf.Link, offer shelf.Offer, entry *calls.Call, arguments []byte, span string,
) (mcp.Result, error) {
	meta, err := entry.Meta(c.Cell(), arguments, offer.Timeout())
	if err != nil {
		return mcp.Result{}, fmt.Errorf("%w: sign its receipt: %w", mcp.ErrNotSent, err)
	}
	if span != "" {
		meta[traceparent.Key] = span
	}
	call := link.Call
	if body.IsToolset(entry.Body) {
		call = link.CallWhole
	}
	began := time.Now()
	result, err := call(ctx, offer.Name, arguments, meta)
	c.metrics.toolCalled(entry.Tool, time.Since(began), result.IsError, err)
	return result, err
}
