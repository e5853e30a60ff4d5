package run

import (
	"cmp"
	"fmt"

	"github.com/cellward/cellward/cell/internal/agent/body"
	"github.com/cellward/cellward/cell/internal/agent/shelf"
	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/cell/internal/manifest"
	seamv1 "github.com/cellward/cellward/proto/cellward/seam/v1"
	"github.com/cellward/cellward/raftstore"
)

// This file is a peer's call to one of this cell's tools. It is a toolset's run, in a set that has whatever is exposed
// to that peer, so this cell's classes, policies and people decide as they do for anyone.

// specOf returns a body's template or, for a peer's set, what is exposed to that peer now.
func specOf(tx *raftstore.Tx, b *body.Body) manifest.Member {
	if peer, ok := body.PeerOf(b.Name); ok {
		return manifest.Member{Tools: shelf.ExposedTo(tx, peer)}
	}
	return b.Spec()
}

// Offered implements peer.Tools. A server that is unhealthy may be back by the time that it is called.
func (*Runner) Offered(tx *raftstore.Tx, peer string) (tools []*seamv1.Tool) {
	exposed := shelf.ExposedTo(tx, peer)
	if len(exposed) == 0 {
		return nil
	}
	for _, offer := range shelf.Known(tx) {
		if manifest.Matches(exposed, offer.FullName()) {
			tools = append(tools, &seamv1.Tool{
				Name: offer.FullName(), Description: offer.Description, Schema: offer.Schema, Definition: offer.Define(),
			})
		}
	}
	return tools
}

// TakeCall implements peer.Tools.
func (c *Runner) TakeCall(tx *raftstore.Tx, a *ask.Ask, arguments, refusal string) error {
	call := &Call{Id: "1", Tool: a.Body, Arguments: arguments}
	set := c.Bodies.EnsurePeerSet(tx, a.Origin.Cell)
	a.Body = set.Name
	a.Edge = ask.Work
	// A tool that is hidden and one that does not exist get the same words.
	if _, err := shelf.Find(tx, call.Tool); err != nil || !manifest.Matches(specOf(tx, set).Tools, call.Tool) {
		refusal = cmp.Or(refusal,
			fmt.Sprintf("cell %s has no tool named %s for this one", c.Cell().Name, rpc.Quote(call.Tool)))
	}
	text := describeCall(call.Tool, []byte(arguments))
	if err := c.Asks.File(tx, a, ask.Filing{Text: text}, refusal); err != nil || a.Ended() {
		return err
	}
	_, err := c.beginSingle(tx, turn{c, set, a, text.Text}, call)
	return err
}

// ResultOf implements peer.Tools.
func (*Runner) ResultOf(tx *raftstore.Tx, a *ask.Ask) (whole []byte, receipt string) {
	if _, isCall := body.PeerOf(a.Body); !isCall {
		return nil, ""
	}
	h, _ := hops.Get(tx, raftstore.Num(a.Seq).Num(1)) // any fault but a missing row is kept by the transaction
	return h.GetWhole(), h.GetReceipt()
}
