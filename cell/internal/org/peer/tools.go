package peer

import (
	"context"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/cell/internal/manifest"
	"github.com/cellward/cellward/did"
	seamv1 "github.com/cellward/cellward/proto/cellward/seam/v1"
	"github.com/cellward/cellward/raftstore"
)

// A call to a peer's tool is an ask, with the tool in its body's place and the arguments for its words. So it parks,
// is taken up once and is answered once, as any is. This file is the rest: which tools there are, and their results.

// Tools is the part of the cell that makes calls.
type Tools interface {
	// Offered returns the tools that a peer may call, by name.
	Offered(tx *raftstore.Tx, peer string) []*seamv1.Tool
	// TakeCall files a peer's ask, whose Body is a tool, and begins the call or refuses it.
	TakeCall(tx *raftstore.Tx, a *ask.Ask, arguments, refusal string) error
	// ResultOf returns MCP's object for what an ask's call gave, and its receipt. An ask that is no call has neither.
	ResultOf(tx *raftstore.Tx, a *ask.Ask) (whole []byte, receipt string)
	// Returned is told what a peer says of a call of ours, once that is sure. It may be told again.
	Returned(tx *raftstore.Tx, a *ask.Ask, result Result) error
}

// A Result is what a peer says of a call to one of its tools.
type Result struct {
	Outcome string // as an act's
	Text    string
	Whole   []byte // nil if it gave none

	Receipt     string   // empty unless the peer signed it for this very ask
	ConfirmedBy []string // by that
}

var peerTools = raftstore.NewTable("peer.tool", func(t *Tool) raftstore.Key {
	return raftstore.Text(t.Peer).Text(t.Name)
})

// FullName returns SERVER/TOOL@CELL.
func (t *Tool) FullName() string { return t.Name + "@" + t.Peer }

// FindTool returns a peer's tool by its full name, or a 404.
func FindTool(tx *raftstore.Tx, name string) (*Tool, error) {
	tool, cell := manifest.AtPeer(name)
	t, err := peerTools.Get(tx, raftstore.Text(cell).Text(tool))
	if err != nil { // any fault but a missing row is kept by the transaction
		return nil, rpc.Missing("cell %s has not offered this one a tool named %s", rpc.Quote(cell), rpc.Quote(tool))
	}
	return t, nil
}

// Offers returns the peers' tools that some patterns name. They stay on offer under a partition.
func Offers(tx *raftstore.Tx, patterns []string) (offers []*Tool) {
	for _, cell := range manifest.PeersOf(patterns) {
		for t := range toolsOf(tx, cell) {
			if manifest.Matches(patterns, t.FullName()) {
				offers = append(offers, t)
			}
		}
	}
	return offers
}

// Lacking says which of the patterns that name a peer's tools name none that is on offer.
func Lacking(tx *raftstore.Tx, patterns []string) (reasons []string) {
	for _, pattern := range patterns {
		if tool, cell := manifest.AtPeer(pattern); cell != "" && Offers(tx, []string{pattern}) == nil {
			reasons = append(reasons, "cell "+cell+" has not offered "+tool)
		}
	}
	return reasons
}

func toolsOf(tx *raftstore.Tx, peer string) func(func(*Tool) bool) {
	return peerTools.Scan(tx, raftstore.Range{Prefix: raftstore.Text(peer)})
}

func toolNames(tx *raftstore.Tx, peer string) (names []string) {
	for t := range toolsOf(tx, peer) {
		names = append(names, t.FullName())
	}
	return names
}

func (p *Peer) forgetTools(tx *raftstore.Tx) {
	for t := range toolsOf(tx, p.Name) {
		peerTools.Delete(tx, raftstore.Text(t.Peer).Text(t.Name))
	}
	p.ToolsDigest = ""
}

// withinLimits returns those of some tools that fit in a list, each with a name that can be used.
func withinLimits(tools []*seamv1.Tool) (kept []*seamv1.Tool) {
	room := toolsBytes
	for _, t := range tools {
		if size := proto.Size(t); manifest.IsToolName(t.Name) && size <= room && len(kept) < mostTools {
			kept = append(kept, t)
			room -= size
		}
	}
	return kept
}

// offerTools gives an answer the tools that a peer may call, unless it has that list already.
func (r *Router) offerTools(tx *raftstore.Tx, peer, known string, answer *seamv1.Answer) error {
	tools := withinLimits(r.Tools.Offered(tx, peer))
	if len(tools) == 0 {
		return nil
	}
	list, err := proto.MarshalOptions{Deterministic: true}.Marshal(&seamv1.Answer{Tools: tools})
	answer.ToolsDigest = record.Hash(list)
	if answer.ToolsDigest != known {
		answer.Tools = tools
	}
	return err
}

// keepTools commits the list in a peer's answer, if that is new.
func (r *Router) keepTools(ctx context.Context, before *Peer, answer *seamv1.Answer) error {
	digest := label(answer.ToolsDigest, peerHoldBytes)
	if digest == before.ToolsDigest {
		return nil
	}
	return r.change(ctx, before.Name, func(tx *raftstore.Tx, p *Peer) error {
		if p.Revision != before.Revision {
			return nil
		}
		p.forgetTools(tx)
		p.ToolsDigest = digest
		names := []string{}
		for _, t := range withinLimits(answer.Tools) {
			peerTools.Put(tx, &Tool{
				Peer: p.Name, Name: t.Name, Description: t.Description, Schema: t.Schema, Definition: t.Definition,
			})
			names = append(names, t.Name)
		}
		return record.AppendOwn(tx, r.Cell(), "peer.tools", p.ref(), record.Subject{"digest": digest, "tools": names})
	})
}

// takeResult passes on what a reply says of a call, if its ask is one and the peer vouches for all that it did.
func (r *Router) takeResult(tx *raftstore.Tx, from *Peer, a *ask.Ask, reply checkedReply) error {
	if !a.IsCall() || !reply.AllActs {
		return nil
	}
	result := Result{Outcome: ask.ActError, Text: reply.reason()}
	acts := actsTold(from, reply.Acts)
	for _, outcome := range []string{ask.ActUnknown, ask.ActRan} {
		if slices.ContainsFunc(acts, func(act *ask.Act) bool { return act.Outcome == outcome }) {
			result.Outcome = outcome
		}
	}
	if len(reply.Result) <= resultBytes {
		result.Whole = reply.Result
	}
	var claims struct {
		Origin      string   `json:"origin"`
		Ask         string   `json:"origin_ask_id"`
		ConfirmedBy []string `json:"confirmed_by"`
	}
	if len(reply.Receipt) <= receiptBytes && did.DID(from.Did).ReadJWT(reply.Receipt, &claims) == nil &&
		r.Cell().HasBeen(claims.Origin) && claims.Ask == a.Id {
		result.Receipt = reply.Receipt
		for _, person := range claims.ConfirmedBy {
			result.ConfirmedBy = append(result.ConfirmedBy, strings.ToLower(label(person, peerHoldBytes))+"@"+from.Name)
		}
	}
	return r.Tools.Returned(tx, a, result)
}
