package record

import (
	"context"
	"strconv"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"

	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/cell/internal/kernel/wait"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

const (
	feedBatch = 256
	// A feed that has caught up rests for feedPace, so that on a busy cell it takes many facts at once.
	feedPace = 50 * time.Millisecond

	// leaderless is how long a node without a leader keeps a feed open. Its
	// silence would otherwise pass for a cell in which nothing happens.
	leaderless = 2 * time.Second

	// seatRecheck bounds how long a seat outlives its expiry on a quiet feed.
	seatRecheck = time.Minute
)

var errLeaderless = rpc.Unavailable("this node has lost touch with the leader; open the feed again on another")

// Feed implements cellwardv1.FactServiceServer. Any node serves it from its own state.
func (s *Service) Feed(req *cellwardv1.FeedRequest, stream grpc.ServerStreamingServer[cellwardv1.Notice]) error {
	ctx := stream.Context()
	call := rpc.From(ctx)
	last := call.Facts
	if req.After != nil {
		last = *req.After
		if last > call.Facts {
			return rpc.Conflict("the record ends at fact %d, before %d; if the cell was restored, "+
				"read it again from an earlier fact", call.Facts, last)
		}
	}
	// The header lets a reader resume even if the feed breaks before its first notice.
	if err := stream.SendHeader(metadata.Pairs("after", strconv.FormatUint(last, 10))); err != nil {
		return err
	}
	var paced time.Time
	return wait.Loop(ctx, s.Store, func() (wait.Next, error) {
		time.Sleep(time.Until(paced))
		notices, size, err := s.notices(call, last)
		if err != nil {
			return wait.Done, err
		}
		for _, n := range notices {
			last = n.Seq
			if !call.Sees(n.scope) {
				continue
			}
			if err := stream.Send(n.Notice); err != nil {
				return wait.Done, err
			}
		}
		if len(notices) > 0 && last < size {
			return wait.Now, nil
		}
		if len(notices) > 0 {
			paced = time.Now().Add(feedPace)
		}
		return nextLook(s.Store)
	}, entries.All())
}

// notices reads the seat and the facts from one state, so a seat is never shown
// a fact that comes after its revocation.
func (s *Service) notices(call *rpc.Call, after uint64) (notices []scopedNotice, size uint64, err error) {
	err = s.Store.Peek(func(tx *raftstore.Tx) error {
		if err := call.Seated(tx); err != nil {
			return err
		}
		notices, size = s.recent.read(tx, after), Size(tx)
		return nil
	})
	return notices, size, err
}

// Await returns once this node has applied the first n facts.
func Await(ctx context.Context, store *raftstore.Store, n uint64) error {
	return wait.Loop(ctx, store, func() (wait.Next, error) {
		var have uint64
		err := store.Peek(func(tx *raftstore.Tx) error {
			have = Size(tx)
			return nil
		})
		if err != nil || have >= n {
			return wait.Done, err
		}
		return nextLook(store)
	}, entries.All())
}

// nextLook says when it is worth looking at the record again, though no fact has come.
func nextLook(store *raftstore.Store) (wait.Next, error) {
	leader, term := store.Leader()
	next := wait.Next{At: time.Now().Add(seatRecheck), Or: term.Done()}
	if leader.ID == "" {
		next.At = leader.Since.Add(leaderless)
	}
	if !time.Now().Before(next.At) {
		return wait.Done, errLeaderless
	}
	return next, nil
}
