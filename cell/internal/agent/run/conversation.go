package run

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/cellward/cellward/cell/internal/client/llm"
	"github.com/cellward/cellward/raftstore"
)

// This file bounds the memory that conversations with models take: each one, and all together.

var errConversationTooLong = fmt.Errorf(
	"its model's own words and calls have passed the %d MiB that a conversation may have; ask for less",
	conversationBytes>>20)

// conversation returns what each earlier node came to, and the messages of the node that the run
// is at. It reads from the newest hop back, and leaves out the results, images and states that do not fit.
func (r *run) conversation(tx *raftstore.Tx) (outcomes []string, own []llm.Message, err error) {
	const resultsBytes = conversationBytes * 3 / 4 // the rest is kept for what cannot be left out
	size, imageBytes := 0, 0
	for n := r.Hops; n > 0; n-- {
		h, err := hops.Get(tx, raftstore.Num(r.ask.Seq).Num(uint64(n)))
		if err != nil {
			return nil, nil, fmt.Errorf("read hop %d of ask %s: %w", n, r.ask.Id, err)
		}
		switch {
		case h.N <= r.NodeAfter && h.Kind == HopAnswer && len(h.Calls) == 0:
			outcomes = append(outcomes, "Your step “"+h.Node+"” came to this:\n"+h.Text)
		case h.N <= r.NodeAfter:
			continue
		case h.Kind == HopResult:
			if size+len(h.Text) > resultsBytes {
				h.Text = leaveOut(h)
			}
			message := llm.Message{Role: "tool", Text: h.Text, CallID: h.Calls[0].Id, IsError: h.IsError}
			for _, image := range h.Images {
				if imageBytes+len(image.Data) > conversationImageBytes {
					message.Text += "\n[an image is left out: the conversation has no room for it]"
					continue
				}
				imageBytes += len(image.Data)
				message.Images = append(message.Images, llm.Image{MIME: image.Mime, Data: image.Data})
			}
			own = append(own, message)
		case h.Kind == HopRepair:
			own = append(own, llm.Message{Role: "user", Text: h.Text, Repair: true})
		default:
			message := llm.Message{Role: "assistant", Text: h.Text}
			if size+len(h.State) <= resultsBytes {
				message.State = h.State
				size += len(h.State)
			}
			for _, call := range h.Calls {
				message.Calls = append(message.Calls, llm.Call{ID: call.Id, Tool: call.Tool, Arguments: call.Arguments})
				size += len(call.Arguments)
			}
			own = append(own, message)
		}
		size += len(h.Text)
		if size > conversationBytes {
			return nil, nil, errConversationTooLong
		}
	}
	slices.Reverse(outcomes)
	slices.Reverse(own)
	return outcomes, own, nil
}

// leaveOut returns how a result begins, which says whether its call ran, and that the rest is missing.
func leaveOut(h *Hop) string {
	const keptRunes = 120
	short := fmt.Sprintf("%.*s\n[the rest of this result, of %d bytes, is left out: the conversation has no room for it]",
		keptRunes, h.Text, len(h.Text))
	if len(short) > len(h.Text) {
		return h.Text
	}
	return short
}

// A memoryPool is the memory for the conversations that the leader has in hand. One
// mind has only a share of it, so one that is slow does not hold up the runs of another.
type memoryPool struct {
	all    *semaphore.Weighted
	byMind sync.Map // *semaphore.Weighted by name
}

func newMemoryPool() *memoryPool { return &memoryPool{all: semaphore.NewWeighted(allMindsBytes)} }

// A memoryGrant is some of the pool.
type memoryGrant struct {
	mind, all *semaphore.Weighted
	bytes     int64
}

// await waits its turn for as much as any conversation can take.
func (p *memoryPool) await(ctx context.Context, mind string) (*memoryGrant, error) {
	g := &memoryGrant{mind: p.shareOf(mind), all: p.all, bytes: conversationBytes}
	if err := g.mind.Acquire(ctx, g.bytes); err != nil {
		return nil, err
	}
	if err := g.all.Acquire(ctx, g.bytes); err != nil {
		g.mind.Release(g.bytes)
		return nil, err
	}
	return g, nil
}

// try takes some bytes if nobody waits and they are free, and otherwise returns nil.
func (p *memoryPool) try(mind string, bytes int64) *memoryGrant {
	g := &memoryGrant{mind: p.shareOf(mind), all: p.all, bytes: bytes}
	if !g.mind.TryAcquire(bytes) {
		return nil
	}
	if !g.all.TryAcquire(bytes) {
		g.mind.Release(bytes)
		return nil
	}
	return g
}

func (p *memoryPool) shareOf(mind string) *semaphore.Weighted {
	share, _ := p.byMind.LoadOrStore(mind, semaphore.NewWeighted(mindBytes))
	return share.(*semaphore.Weighted)
}

// shrink gives back all but so many bytes.
func (g *memoryGrant) shrink(bytes int64) {
	spare := max(g.bytes-bytes, 0)
	g.bytes -= spare
	g.all.Release(spare)
	g.mind.Release(spare)
}

func (g *memoryGrant) free() { g.shrink(0) }
