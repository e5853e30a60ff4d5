package gateway

import (
	"testing"
	"time"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/durationpb"
)

func TestAShutterClosesOnlyForAsLongAsTheKernelFirstAsked(t *testing.T) {
	full := status.New(codes.ResourceExhausted, "full")
	crowded, err := full.WithDetails(&errdetails.RetryInfo{RetryDelay: durationpb.New(time.Second)})
	if err != nil {
		t.Fatal(err)
	}
	var s overloadGate
	now := time.Now()
	_ = s.observe(full.Err(), now)
	if s.check(now) != nil {
		t.Fatal("a 429 that names no pause closed the door")
	}
	_ = s.observe(crowded.Err(), now)
	_ = s.observe(crowded.Err(), now.Add(900*time.Millisecond))
	if err := s.check(now.Add(999 * time.Millisecond)); status.Code(err) != codes.ResourceExhausted {
		t.Fatalf("within the pause: %v", err)
	}
	if err := s.check(now.Add(time.Second)); err != nil {
		t.Fatalf("after the pause: %v", err)
	}
}
