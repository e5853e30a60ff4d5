package run

import (
	"fmt"

	"github.com/cellward/cellward/cell/internal/client/schema"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/raftstore"
)

// This file is a reply that must fit a schema: what the model is told of it, and how a misfit is repaired.

// replySchema returns the schema that the answer of the run's present node must fit, or "".
func (r *run) replySchema(tx *raftstore.Tx) string {
	if node, _ := r.node(); len(node.Next) > 0 {
		return ""
	}
	return r.ask.ReplySchema(tx)
}

func schemaPrompt(text string) string {
	return "A program reads your final answer. It must be one JSON value that fits this JSON Schema, " +
		"with no other words:\n" + text
}

// replyInJSON ends the run with the JSON in a model's answer, or has the model try again.
func (r *run) replyInJSON(tx *raftstore.Tx, answer string) error {
	reply := schema.Unwrap(answer)
	misfit := r.ask.CheckReply(tx, reply)
	switch {
	case misfit == nil:
		r.end(tx)
		return r.reply(tx, reply)
	case r.Repairs == maxRepairs:
		return r.fail(tx, fmt.Sprintf("the answer of %s did not fit reply_schema in %d tries: %v",
			r.body.Name, maxRepairs+1, misfit))
	}
	r.Repairs++
	r.Rounds-- // a repair has its own bound
	r.ask.Tell(tx.Now(), "the answer did not fit reply_schema, so the model is asked again: "+
		rpc.Brief(misfit.Error(), 200))
	words := "That answer cannot be used: " + misfit.Error() + ". Give it again, as JSON alone. Repeat no call."
	return r.keep(tx, &Hop{Kind: HopRepair, Text: words}, record.Subject{})
}
