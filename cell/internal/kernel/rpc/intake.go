package rpc

import (
	"sync/atomic"
	"time"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/durationpb"
)

const (
	// intakeCalls keep the store busy for a few tenths of a second. More would
	// finish no sooner, and would delay Raft's heartbeats.
	intakeCalls = 1024

	// crowdedFor is less than those calls take, so the store does not run dry.
	crowdedFor = 100 * time.Millisecond
)

// errCrowded has a RetryInfo, on which the door that took the call turns away
// others like it for so long, without asking the leader.
var errCrowded = func() error {
	s, _ := status.New(codes.ResourceExhausted,
		"the cell is being asked faster than it can answer; try again in a moment").
		WithDetails(&errdetails.RetryInfo{RetryDelay: durationpb.New(crowdedFor)}) // fails only for the code OK
	return s.Err()
}()

// An Intake bounds the calls that wait to commit new work.
type Intake struct{ calls atomic.Int64 }

// Admit runs commit, or returns a 429 if too many others are running.
func (in *Intake) Admit(commit func() error) error {
	defer in.calls.Add(-1)
	if in.calls.Add(1) > intakeCalls {
		return errCrowded
	}
	return commit()
}
