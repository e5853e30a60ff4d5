package run

import (
	"cmp"

	"github.com/cellward/cellward/cell/internal/agent/body"
	"github.com/cellward/cellward/cell/internal/agent/calls"
	"github.com/cellward/cellward/cell/internal/agent/policy"
	"github.com/cellward/cellward/cell/internal/client/mcp"
	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/cell/internal/org/peer"
	"github.com/cellward/cellward/raftstore"
)

// This file is a call to a peer's tool. The peer decides on it, and makes it. Here it is a child ask, and
// an entry among the calls that has that ask's id.

// callAbroad files the ask of the first of the run's calls, or keeps why there is none.
func (r *run) callAbroad(tx *raftstore.Tx, call *Call) error {
	tool, err := peer.FindTool(tx, call.Tool)
	if why, refused := rpc.Refusal(err); refused {
		return r.result(tx, why, true)
	}
	arguments, misfit := mcp.Prepare(tool.Schema, call.Arguments)
	if misfit != nil {
		return r.result(tx, "the call was not made: "+misfit.Error(), true)
	}
	refusal, err := r.barred(tx, call.Tool, arguments)
	switch standIn, withheld := r.withholds(tx, call.Tool, true); {
	case err != nil:
		return err
	case withheld:
		return r.keepResult(tx, standIn)
	case refusal != nil:
		return r.keepResult(tx, refusal)
	}
	r.ask.Tell(tx.Now(), r.body.Name+" sent a call to "+tool.FullName())
	err = r.withAskSaved(tx, func() error {
		return tx.Savepoint(func() error { return r.sendAbroad(tx, tool, arguments) })
	})
	if why, refused := rpc.Refusal(err); refused {
		return r.result(tx, "the call was not made: "+why, true)
	}
	return err
}

func (r *run) sendAbroad(tx *raftstore.Tx, tool *peer.Tool, arguments []byte) error {
	child, err := r.runner.Asks.SubmitCall(tx, r.child(string(arguments)), tool.Name, tool.Peer)
	if err != nil {
		return err
	}
	r.Child = child.Seq
	if child.Ended() { // it was refused here
		return nil
	}
	entry := entryOf(tx, r.ask, child.Id, tool.FullName(), policy.Verdict{})
	entry.Verdict = "left to cell " + tool.Peer
	entry.Arguments = record.Attach(tx, string(arguments))
	entry.Begin(tx)
	subject := record.Subject{
		"call": entry.Id, "tool": entry.Tool, "digest": record.Hash(arguments), "try": uint64(1),
		"asked_by": entry.AskedBy, "policies": []string{},
	}
	return r.cause().Append(tx, "tool.called", r.ask.Ref(), record.With(subject, "arguments", entry.Arguments))
}

// Returned implements peer.Tools.
func (c *Runner) Returned(tx *raftstore.Tx, child *ask.Ask, result peer.Result) error {
	entry := calls.Find(tx, child.Id)
	if entry.GetOutcome() != ask.ActUnknown || result.Outcome == ask.ActUnknown {
		return nil
	}
	r, err := c.load(tx, child.Blocks)
	if err != nil {
		return err
	}
	if r.GetChild() == child.Seq && body.IsToolset(r.body.Name) {
		r.ChildResult = result.Whole
		runs.Put(tx, r.Run)
	}
	subject := record.Subject{"call": entry.Id, "tool": entry.Tool, "is_error": result.Outcome == ask.ActError}
	commitment := ""
	if result.Outcome == ask.ActRan || result.Receipt != "" { // or else it never reached the tool
		commitment = record.Attach(tx, result.Text)
		subject = record.With(subject, "result", commitment)
	}
	if result.Receipt != "" {
		subject = record.With(subject, "receipt", record.Attach(tx, result.Receipt))
	}
	entry.ConfirmedBy = result.ConfirmedBy
	entry.End(tx, result.Outcome, commitment)
	return r.cause().Append(tx, "tool.returned", r.ask.Ref(), subject)
}

// afterAbroad keeps the ending of a call's ask as its result.
func (r *run) afterAbroad(tx *raftstore.Tx, child *ask.Ask) error {
	h := &Hop{
		Text: cmp.Or(child.Reason(), "(no words)"), IsError: child.Status != ask.Replied, Whole: r.ChildResult,
		Cancelled: child.Status == ask.Refused || child.Status == ask.Cancelled,
	}
	if h.IsError && calls.Find(tx, child.Id).GetOutcome() == ask.ActUnknown {
		r.InDoubt = true
		h.Cancelled = false
		call := r.Calls[0]
		if err := r.barRepeats(tx, call.Tool, call.Arguments, madeBefore); err != nil {
			return err
		}
	}
	return r.keepResult(tx, h)
}
