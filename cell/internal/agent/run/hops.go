package run

import (
	"context"
	"iter"
	"strconv"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/cellward/cellward/cell/internal/agent/body"
	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

// bodyService is the doors to bodies, with that to the hops of an ask.
type bodyService struct{ *body.Registry }

// ListHops implements cellwardv1.BodyServiceServer.
func (s bodyService) ListHops(
	ctx context.Context, req *cellwardv1.ListHopsRequest,
) (*cellwardv1.ListHopsResponse, error) {
	page := &cellwardv1.ListHopsResponse{}
	return page, s.Store.View(ctx, func(tx *raftstore.Tx) error {
		a, err := ask.FindFor(tx, rpc.From(ctx), req.AskId)
		if err != nil {
			return err
		}
		key := func(h *Hop) raftstore.Key { return raftstore.Num(uint64(h.N)) }
		show := func(h *Hop) (*cellwardv1.Hop, error) { return h.show(), nil }
		page.Hops, page.NextPageToken, err = rpc.PageRows(req, tx, hops.Scan,
			raftstore.Range{Prefix: raftstore.Num(a.Seq)}, key, show)
		return err
	})
}

// Hops yields an ask's hops, in order.
func Hops(tx *raftstore.Tx, a *ask.Ask) iter.Seq[*Hop] {
	return hops.Scan(tx, raftstore.Range{Prefix: raftstore.Num(a.Seq)})
}

// HopName names a hop as a part of its ask's trace.
func HopName(n uint32) string { return "hop " + strconv.Itoa(int(n)) }

// nextSpan returns the traceparent of the run's next hop, or "".
func (r *run) nextSpan() string {
	if r.ask.Trace == nil {
		return ""
	}
	return r.ask.Trace.Part(HopName(r.Hops + 1))
}

func (h *Hop) show() *cellwardv1.Hop {
	shown := &cellwardv1.Hop{
		N: h.N, Kind: h.Kind, At: rpc.Time(h.At), Node: h.Node, Text: h.Text, IsError: h.IsError, Withheld: h.Withheld,
	}
	shown.Unknown, shown.Mind = h.Unknown, h.Mind
	if h.Began != 0 {
		shown.Took = durationpb.New(time.Duration(h.At - h.Began))
	}
	if h.TokensIn+h.TokensOut > 0 {
		shown.Spend = &cellwardv1.Spend{TokensIn: h.TokensIn, TokensOut: h.TokensOut, Usd: float64(h.Nanos) / 1e9}
	}
	if h.Kind == HopStep {
		shown.Key = h.Key
	}
	for _, call := range h.Calls {
		shown.Calls = append(shown.Calls, &cellwardv1.ToolCall{Id: call.Id, Tool: call.Tool, Arguments: call.Arguments})
	}
	for _, image := range h.Images {
		shown.Images = append(shown.Images, &cellwardv1.Image{MimeType: image.Mime, Data: image.Data})
	}
	return shown
}

// EraseHops takes the words out of an ask's hops. A call outside the cell keeps its
// arguments and its result, which are the only account of what was done in the world.
func EraseHops(tx *raftstore.Tx, seq uint64) {
	eraseCallArguments(tx, seq)
	for h := range hops.Scan(tx, raftstore.Range{Prefix: raftstore.Num(seq)}) {
		if h.Kind == HopResult && h.Calls[0].leavesCell() {
			continue
		}
		h.Text, h.State = ask.Forgotten, nil
		for _, call := range h.Calls {
			call.Arguments = ask.Forgotten
		}
		hops.Put(tx, h)
	}
}

// leavesCell reports whether a call is to a tool of the shelf's, which is named SERVER/TOOL, or for the weather.
func (c *Call) leavesCell() bool { return strings.Contains(c.Tool, "/") || c.Tool == "weather" }
