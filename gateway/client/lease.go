package client

import (
	"context"
	"crypto/rand"
	"fmt"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/cellward/cellward/did"
	"github.com/cellward/cellward/did/canon"
	"github.com/cellward/cellward/did/token"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

const joinPurpose = "join/v1"

// A lease is the body's token, or the empty text while it has none.
type lease struct {
	token    string
	refused  chan struct{} // receives when a door has turned it away
	replaced chan struct{} // closed once there is a later one
}

func newLease(token string) *lease {
	return &lease{token, make(chan struct{}, 1), make(chan struct{})}
}

func (s *server) setLease(token string) *lease {
	next := newLease(token)
	close(s.lease.Swap(next).replaced)
	return next
}

// loopLease joins, and again before the lease expires or once it is refused, as after a restore.
func (s *server) loopLease(ctx context.Context) error {
	for {
		token, err := s.join(ctx)
		if err != nil {
			return err
		}
		if s.lease.Load().token == "" {
			s.Log.Info("serving", "did", s.Key.DID())
		}
		select {
		case <-s.setLease(token).refused:
			sleep(ctx, firstPause)
		case <-time.After(leaseUse):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// join returns a lease, however long the cell's people take.
func (s *server) join(ctx context.Context) (string, error) {
	req := &cellwardv1.JoinRequest{}
	for told := ""; ; {
		res, err := persist(ctx, s, s.cell.Join, req)
		switch {
		case err != nil:
			return "", err
		case s.Cell != "" && !did.Lineage(res.CellLineage).Leads(s.Cell, did.DID(res.CellDid)):
			return "", fmt.Errorf("the door is of cell %s, and the body is pinned to %s", res.CellDid, s.Cell)
		case res.Status == "admitted":
			// Anyone can state a DID, but only the cell can sign a lease with it.
			if _, err := token.NewVerifier(did.DID(res.CellDid)).Verify(res.Lease,
				res.ExpiresAt.AsTime().Add(-time.Minute)); err != nil {
				return "", fmt.Errorf("the lease is not from cell %s: %w", res.CellDid, err)
			}
			return res.Lease, nil
		case res.Status == "refused":
			return "", status.Error(codes.PermissionDenied, "not admitted: "+res.Why)
		case res.Status == "held" && res.HoldId != told:
			told = res.HoldId
			s.setLease("")
			s.Log.Warn("waiting to be admitted; a governing person can run: cellward yes "+told, "did", s.Key.DID())
		}
		req = &cellwardv1.JoinRequest{
			Name: s.Name, Did: string(s.Key.DID()), About: s.About, Scope: s.Scope, Tools: s.Tools,
			Expose: s.Expose, Challenge: res.Challenge,
		}
		if told != "" { // until then a wait would keep the hold from the user
			req.Wait = durationpb.New(pollWait)
		}
		statement, err := joinStatement(res.CellDid, req)
		if err != nil {
			return "", err
		}
		req.Signature = s.Key.Sign(joinPurpose, statement)
	}
}

func joinStatement(cell string, req *cellwardv1.JoinRequest) ([]byte, error) {
	return canon.Marshal(map[string]any{
		"cell": cell, "challenge": req.Challenge, "name": req.Name, "did": req.Did, "about": req.About, "scope": req.Scope,
		"tools": append([]string{}, req.Tools...), "expose": append([]string{}, req.Expose...),
	})
}

type door[Req, Res any] = func(context.Context, Req, ...grpc.CallOption) (Res, error)

// leased is persist with the body's lease, which it has replaced if need be. It gives
// up if the body must be admitted anew, since its claims have then gone.
func leased[Req, Res any](ctx context.Context, s *server, call door[Req, Res], req Req) (res Res, err error) {
	for {
		l := s.lease.Load()
		if l.token == "" {
			return res, status.Error(codes.Unauthenticated, "not seated")
		}
		res, err = persist(metadata.AppendToOutgoingContext(ctx, "authorization", "Bearer "+l.token), s, call, req)
		if status.Code(err) != codes.Unauthenticated {
			return res, err
		}
		signal(l.refused)
		select {
		case <-l.replaced:
		case <-ctx.Done():
			return res, context.Cause(ctx)
		}
	}
}

// persist repeats a call under one key until the cell answers it or ctx ends.
func persist[Req, Res any](ctx context.Context, s *server, call door[Req, Res], req Req) (Res, error) {
	ctx, limit := WithKey(ctx, rand.Text()), answerSlack
	if waits, ok := any(req).(interface{ GetWait() *durationpb.Duration }); ok {
		limit += waits.GetWait().AsDuration()
	}
	for {
		node := s.cell.nodes.current.Load()
		attempt, cancel := context.WithTimeout(ctx, limit)
		res, err := call(attempt, req)
		cancel()
		switch code := status.Code(err); {
		case err != nil && ctx.Err() != nil:
			return res, context.Cause(ctx)
		case code == codes.DeadlineExceeded, code == codes.Canceled:
			s.cell.nodes.current.CompareAndSwap(node, node+1)
		case code == codes.ResourceExhausted, code == codes.Unavailable && !isPermanent(err):
			if !s.away.Swap(true) {
				s.Log.Warn("waiting for the cell", "why", status.Convert(err).Message())
			}
		default:
			if err == nil && s.away.Swap(false) {
				s.Log.Info("the cell answers again")
			}
			return res, err
		}
		sleep(ctx, firstPause)
	}
}

func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
