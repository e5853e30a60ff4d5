package run

import (
	"cmp"
	"fmt"

	"github.com/cellward/cellward/cell/internal/agent/body"
	"github.com/cellward/cellward/cell/internal/agent/shelf"
	"github.com/cellward/cellward/cell/internal/client/mcp"
	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/principal"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/cell/internal/manifest"
	"github.com/cellward/cellward/cell/internal/org/peer"
	"github.com/cellward/cellward/raftstore"
)

// This file is a toolset's run. It has one call, which an agent outside the cell chose, and ends with its result.

// AskTool is the one built-in tool that a toolset may have.
const AskTool = "ask"

// AskDefinition returns MCP's object for AskTool.
func AskDefinition() []byte {
	return mcp.Define(AskTool, builtIns[AskTool].about, []byte(builtIns[AskTool].schema))
}

// BeginCall files the ask of one call to a toolset's tool. A call that needs a Yes is held by the time that it returns,
// and as a rule one that needs none has been begun.
// It writes nothing if the tool is not on offer, or the arguments do not fit.
func (c *Runner) BeginCall(tx *raftstore.Tx, from principal.Principal, set *body.Body, call *Call) (*ask.Ask, error) {
	arguments, err := prepare(tx, set, call)
	if err != nil {
		return nil, err
	}
	a := ask.New(from, ask.Thought, set.Name, set.LevelFor(from.Level))
	a.Edge = ask.Work
	a.Tell(tx.Now(), "an agent outside the cell called "+call.Tool+" of "+set.Name)
	text := describeCall(call.Tool, arguments)
	if err := c.Asks.File(tx, a, ask.Filing{Text: text, AtDoor: true}, ""); err != nil {
		return nil, err
	}
	return c.beginSingle(tx, turn{c, set, a, text.Text}, call)
}

func describeCall(tool string, arguments []byte) *ask.Text {
	return &ask.Text{Text: fmt.Sprintf("call %s with %s", tool, describeArguments(arguments))}
}

// beginSingle takes a set's ask that has just been filed as far as it can go, and returns it as it then is.
func (c *Runner) beginSingle(tx *raftstore.Tx, t turn, call *Call) (*ask.Ask, error) {
	a := t.ask
	a.Delivered = true
	if err := c.Asks.Work(tx, a); err != nil {
		return nil, err
	}
	r := &run{turn: t, spec: specOf(tx, t.body), Run: &Run{Ask: a.Seq, Body: t.body.Name, Calls: []*Call{call}}}
	err := r.start(tx)
	return r.ask, err
}

func prepare(tx *raftstore.Tx, set *body.Body, call *Call) ([]byte, error) {
	schema, err := schemaOf(tx, call.Tool)
	if err != nil {
		return nil, NoSuchTool(set, manifest.OuterName(call.Tool)) // the shelf's words could name one outside the set
	}
	arguments, misfit := mcp.Prepare(schema, call.Arguments)
	if misfit != nil {
		return nil, rpc.Invalid("the call was not made: %v", misfit)
	}
	return arguments, nil
}

func schemaOf(tx *raftstore.Tx, tool string) ([]byte, error) {
	if tool == AskTool {
		return []byte(builtIns[AskTool].schema), nil
	}
	if _, cell := manifest.AtPeer(tool); cell != "" {
		t, err := peer.FindTool(tx, tool)
		return t.GetSchema(), err
	}
	offer, err := shelf.Find(tx, tool)
	return offer.GetSchema(), err
}

// NoSuchTool returns the 404 of a toolset's tool.
func NoSuchTool(set *body.Body, name string) error {
	return rpc.Missing("toolset %s has no tool named %s", set.Toolset().Name, rpc.Quote(name))
}

// conclude ends a toolset's ask as its call has ended.
func (r *run) conclude(tx *raftstore.Tx) error {
	h, err := hops.Get(tx, raftstore.Num(r.ask.Seq).Num(uint64(r.Hops)))
	if err != nil {
		return err
	}
	r.end(tx)
	switch {
	case h.Cancelled, h.Forbidden, h.Denied:
		return r.runner.Asks.Refuse(tx, r.ask, h.Text)
	case h.IsError:
		return r.runner.Asks.Fail(tx, r.ask, rpc.Brief(cmp.Or(h.Text, "the tool gave an error"), 2000))
	}
	return r.reply(tx, h.Text)
}

// An Outcome is how a toolset's call ended.
type Outcome struct {
	Text    string
	IsError bool
	Whole   []byte // as in an mcp.Result
}

// OutcomeOf takes a toolset's ask that has ended.
func OutcomeOf(tx *raftstore.Tx, a *ask.Ask) Outcome {
	h, err := hops.Get(tx, raftstore.Num(a.Seq).Num(1))
	if err != nil { // any fault but a missing row is kept by the transaction
		return Outcome{Text: "The call was " + a.Status + ": " + a.Reply, IsError: true}
	}
	// A client throws at a result that lacks what its tool's schema promises, unless that is an error.
	if a.Forgotten {
		return Outcome{Text: "The call has ended, and its result has since been erased.", IsError: true}
	}
	if h.Whole == nil && !h.IsError && h.Calls[0].Tool != AskTool {
		return Outcome{Text: "The call ran, but its result cannot be given whole. " + h.Text, IsError: true}
	}
	return Outcome{Text: h.Text, IsError: h.IsError, Whole: h.Whole}
}
