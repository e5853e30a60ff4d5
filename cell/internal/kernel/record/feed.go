package record

import (
	"context"
	"path"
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
	return wait.Loop(ctx, s.Store, func() (wait.Next, error) {
		notices, read, more, err := s.notices(call, last)
		if err != nil {
			return wait.Done, err
		}
		for _, n := range notices {
			if err := stream.Send(n); err != nil {
				return wait.Done, err
			}
		}
		last = read
		if more {
			return wait.Now, nil
		}
		return nextLook(s.Store)
	}, entries.All())
}

// notices reads the seat and the facts from one state, so a seat is never shown
// a fact that comes after its revocation. It returns the last that it has read.
func (s *Service) notices(
	call *rpc.Call, after uint64,
) (notices []*cellwardv1.Notice, last uint64, more bool, err error) {
	last, read := after, 0
	err = s.Store.Peek(func(tx *raftstore.Tx) error {
		if err := call.Seated(tx); err != nil {
			return err
		}
		for e := range entries.Scan(tx, raftstore.Range{After: raftstore.Num(after)}) {
			if call.Sees(e.Scope) {
				notices = append(notices, &cellwardv1.Notice{Seq: e.Seq, Kind: e.Kind, Id: path.Base(e.Ref), Ref: e.Ref})
			}
			last = e.Seq
			read++
			if read == feedBatch {
				break
			}
		}
		return nil
	})
	return notices, last, read == feedBatch, err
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
