package record

import (
	"context"
	"path"
	"strconv"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"

	"github.com/cellward/cellward/cell/internal/kernel/rpc"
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
		if last = *req.After; last > call.Facts {
			return rpc.Conflict("the record ends at fact %d, before %d; if the cell was restored, read it again from an earlier fact", call.Facts, last)
		}
	}
	appended := s.Store.Watch(entries.All())
	defer appended.Close()
	// The header lets a reader resume even if the feed breaks before its first notice.
	if err := stream.SendHeader(metadata.Pairs("after", strconv.FormatUint(last, 10))); err != nil {
		return err
	}
	for {
		notices, read, err := s.notices(call, last)
		if err != nil {
			return err
		}
		for _, n := range notices {
			if err := stream.Send(n); err != nil {
				return err
			}
		}
		if last += read; read < feedBatch {
			if err := awaitFacts(ctx, s.Store, appended); err != nil {
				return err
			}
		}
	}
}

// notices reads the seat and the facts from one state, so a seat is never shown
// a fact that comes after its revocation.
func (s *Service) notices(call *rpc.Call, after uint64) (notices []*cellwardv1.Notice, read uint64, err error) {
	err = s.Store.Peek(func(tx *raftstore.Tx) error {
		if err := call.Seated(tx); err != nil {
			return err
		}
		for e := range entries.Scan(tx, raftstore.Range{After: raftstore.Num(after)}) {
			if call.Sees(e.Scope) {
				notices = append(notices, &cellwardv1.Notice{Seq: e.Seq, Kind: e.Kind, Id: path.Base(e.Ref), Ref: e.Ref})
			}
			if read++; read == feedBatch {
				break
			}
		}
		return nil
	})
	return notices, read, err
}

// Await returns once this node has applied the first n facts.
func Await(ctx context.Context, store *raftstore.Store, n uint64) error {
	appended := store.Watch(entries.All())
	defer appended.Close()
	for {
		var have uint64
		if err := store.Peek(func(tx *raftstore.Tx) error { have = Size(tx); return nil }); err != nil || have >= n {
			return err
		}
		if err := awaitFacts(ctx, store, appended); err != nil {
			return err
		}
	}
}

// awaitFacts returns nil when it is worth looking at the record again.
func awaitFacts(ctx context.Context, store *raftstore.Store, appended *raftstore.Watch) error {
	leader, tenure := store.Leader()
	wait := seatRecheck
	if leader.ID == "" {
		if wait = leaderless - time.Since(leader.Since); wait <= 0 {
			return errLeaderless
		}
	}
	select {
	case <-appended.C:
	case <-tenure.Done():
	case <-time.After(wait):
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	return nil
}
