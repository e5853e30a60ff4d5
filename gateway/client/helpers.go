package client

import (
	"context"
	"errors"
	"io"
	"iter"
	"strconv"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/cellward/cellward/did"
	"github.com/cellward/cellward/did/token"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

// longWait is how long one call waits for an ask before it is made again.
var longWait = durationpb.New(30 * time.Second)

// Ended reports whether an ask has reached its last status.
func Ended(a *cellwardv1.Ask) bool {
	switch a.GetStatus() {
	case "replied", "refused", "cancelled", "failed":
		return true
	}
	return false
}

// Ask files text as an ask and returns it once it has ended, however long it is
// parked or held. If the wait fails, the ask as last seen comes with the error.
func (c *Client) Ask(ctx context.Context, text string) (*cellwardv1.Ask, error) {
	a, err := c.CreateAsk(ctx, &cellwardv1.CreateAskRequest{Text: text, Wait: longWait})
	if err != nil {
		return nil, err
	}
	return c.Follow(ctx, a, nil)
}

// Follow waits for an ask to end. It passes each step of the journey, from the
// first, to step, which may be nil. If the wait fails, the ask as last seen
// comes with the error.
func (c *Client) Follow(ctx context.Context, a *cellwardv1.Ask, step func(*cellwardv1.Step)) (*cellwardv1.Ask, error) {
	if step == nil {
		return c.Watch(ctx, a, nil)
	}
	seen := 0
	return c.Watch(ctx, a, func(a *cellwardv1.Ask) {
		for ; seen < len(a.Journey); seen++ {
			step(a.Journey[seen])
		}
	})
}

// Watch is Follow for a caller that needs the whole ask, such as the hold that
// it waits on. It passes the ask to changed, which may be nil, at once and again
// whenever its journey has grown or its status is new.
func (c *Client) Watch(ctx context.Context, a *cellwardv1.Ask, changed func(*cellwardv1.Ask)) (*cellwardv1.Ask, error) {
	return c.watch(ctx, a, false, changed)
}

// WatchDrafts is Watch that also passes the ask on as its reply is written. A draft
// may start again, and the reply need not go on from the last one.
func (c *Client) WatchDrafts(
	ctx context.Context, a *cellwardv1.Ask, changed func(*cellwardv1.Ask),
) (*cellwardv1.Ask, error) {
	return c.watch(ctx, a, true, changed)
}

func (c *Client) watch(
	ctx context.Context, a *cellwardv1.Ask, drafts bool, changed func(*cellwardv1.Ask),
) (*cellwardv1.Ask, error) {
	for seen := new(cellwardv1.Ask); ; {
		req := &cellwardv1.GetAskRequest{Id: a.Id, Wait: longWait}
		if changed != nil {
			if len(a.Journey) > len(seen.Journey) || a.Status != seen.Status || drafts && a.Draft != seen.Draft {
				seen = a
				changed(a)
			}
			req.SeenSteps = int32(len(seen.Journey))
		}
		if Ended(a) {
			return a, nil
		}
		if drafts {
			req.SeenDraft = new(int32(len(a.Draft)))
		}
		next, err := c.GetAsk(ctx, req)
		if err != nil {
			return a, err
		}
		a = next
	}
}

// Notices yields the feed, from after the given fact or, given nil, from now. It
// moves to another node when one fails, with no gap and no repeat. It ends only
// with an error: when ctx ends, the seat is refused or patience runs out.
func (c *Client) Notices(ctx context.Context, after *uint64) iter.Seq2[*cellwardv1.Notice, error] {
	return func(yield func(*cellwardv1.Notice, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		req := &cellwardv1.FeedRequest{After: after}
		for heard := time.Now(); ; {
			node := c.nodes.current.Load()
			opened, err := c.readFeed(ctx, req, yield)
			if err == nil {
				return
			}
			if opened {
				heard = time.Now()
			}
			code := status.Code(err)
			if code != codes.Unavailable && code != codes.ResourceExhausted || time.Since(heard) > c.nodes.patience {
				yield(nil, err)
				return
			}
			c.nodes.current.CompareAndSwap(node, node+1)
			select {
			case <-time.After(firstPause):
			case <-ctx.Done():
			}
		}
	}
}

// readFeed reads one stream, and keeps req at the place to resume from. It
// returns nil only if yield asked it to stop.
func (c *Client) readFeed(
	ctx context.Context, req *cellwardv1.FeedRequest, yield func(*cellwardv1.Notice, error) bool,
) (opened bool, err error) {
	stream, err := c.Feed(ctx, &cellwardv1.FeedRequest{After: req.After})
	if err != nil {
		return false, err
	}
	header, _ := stream.Header() // if there is none, Recv says why
	for _, text := range header["after"] {
		if start, err := strconv.ParseUint(text, 10, 64); err == nil {
			req.After, opened = &start, true
		}
	}
	for {
		notice, err := stream.Recv()
		if errors.Is(err, io.EOF) { // a feed has no clean end
			err = status.Error(codes.Unavailable, "the feed was closed")
		}
		if err != nil {
			return opened, err
		}
		req.After = new(notice.Seq)
		if !yield(notice, nil) {
			return true, nil
		}
	}
}

// Login returns an owner's seat, for proof of the cell's secret. The secret
// itself is not sent.
func (c *Client) Login(ctx context.Context, secret did.Secret) (seat *cellwardv1.IssuedSeat, err error) {
	// A proof works once, so one whose answer was lost with a leader is replaced.
	for range 3 {
		var proof string
		if proof, err = token.ProveSecret(secret, time.Now()); err != nil {
			return nil, err
		}
		seat, err = c.ClaimOwnerSeat(ctx, &cellwardv1.ClaimOwnerSeatRequest{Proof: proof})
		if status.Code(err) != codes.FailedPrecondition {
			break
		}
	}
	return seat, err
}
