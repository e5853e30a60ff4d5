// Package rpc is what every service of the kernel shares: who is calling,
// errors fit to show them, calls that take effect once, and pages of lists.
package rpc

import (
	"context"
	"time"

	"github.com/cellward/cellward/cell/internal/kernel/principal"
	"github.com/cellward/cellward/did/token"
	"github.com/cellward/cellward/raftstore"
)

// A Call is what the gateway has established about a request.
type Call struct {
	Seat *token.Seat    // nil at an open door
	Kind principal.Kind // of what bears the seat
	From string         // names the caller's address, at an open door

	// Key is the idempotency key of a POST, and Digest a hash of its method and request.
	Key    string
	Digest []byte

	// Began is when the request reached the first door, which may have tried
	// other leaders since.
	Began time.Time
	// Trace is the caller's traceparent, if it gave one.
	Trace string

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

// ScriptMark is in the id of every token that the cell issues to a script, for whoever reads the record.
const ScriptMark = "-token-"

// InPerson reports whether the seat is one that a person logged in for.
func (c *Call) InPerson() bool { return c.Kind == principal.Person }

// Principal returns who is calling, at a door that takes a person's seat or their token.
func (c *Call) Principal() principal.Principal {
	return principal.Principal{
		Kind: c.Kind, Name: c.Caller(), Through: c.Who()[1:],
		Level: c.Seat.Audience, Governs: c.Governs(), Initiators: []string{c.Caller()}, Trace: c.Trace,
	}
}

// Who names the caller in a chain: the person, and then their token if they used one.
func (c *Call) Who() []string {
	if c.InPerson() {
		return []string{c.Caller()}
	}
	return []string{c.Caller(), "token " + c.Seat.ID}
}

// Governs reports whether the seat may govern the cell.
func (c *Call) Governs() bool { return c.Seat.Allows(token.Govern) }

// Sees reports whether something at a scope lies within the seat's own.
func (c *Call) Sees(scope string) bool { return c.Seat.Audience.Contains(token.Scope(scope)) }
