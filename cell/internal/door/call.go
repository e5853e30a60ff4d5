// Package door is what every service of the kernel shares: who is calling,
// errors fit to show them, calls that take effect once, and pages of lists.
package door

import (
	"context"
	"time"

	"github.com/cellward/cellward/did/token"
	"github.com/cellward/cellward/raftstore"
)

// A Call is what the gateway has established about a request.
type Call struct {
	Seat *token.Seat // nil at an open door

	// Key is the idempotency key of a POST, and Digest a hash of its method and request.
	Key    string
	Digest []byte

	// Began is when the request reached the first door, which may have tried
	// other leaders since.
	Began time.Time

	// For a stream, which any node serves: Facts is the size of the record at
	// the leader when it confirmed the seat, and Seated says whether the seat
	// still stands.
	Facts  uint64
	Seated func(*raftstore.Tx) error
}

type callKey struct{}

// With returns ctx carrying a call.
func With(ctx context.Context, call *Call) context.Context {
	return context.WithValue(ctx, callKey{}, call)
}

// From returns the call that ctx carries. The gateway gives every service one.
func From(ctx context.Context) *Call {
	call, _ := ctx.Value(callKey{}).(*Call)
	return call
}

// Caller returns the name of the person who is calling, or "" at an open door.
func (c *Call) Caller() string {
	if c.Seat == nil {
		return ""
	}
	return c.Seat.Subject
}
