package body

import (
	"context"
	"strconv"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/cellward/cellward/cell/internal/kernel/identity"
	"github.com/cellward/cellward/cell/internal/kernel/principal"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/cell/internal/kernel/wait"
	"github.com/cellward/cellward/did/token"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

// lease issues the body's token. It has no grant, so it opens only the doors for
// leases, and those check that the body still has this key.
func (b *Body) lease(tx *raftstore.Tx, cell *identity.Cell, res *cellwardv1.JoinResponse) (err error) {
	expires := tx.Now().Add(leaseLife).Truncate(time.Second)
	id := strconv.FormatUint(cell.Epoch, 10) + rpc.ScriptMark + rpc.NewID() + leaseMark + b.Name
	res.Lease, err = token.Issue(cell.Key, token.Claims{
		ID: id, Subject: b.Did, Audience: token.Scope(b.Scope), Expires: expires,
	})
	if err != nil {
		return err
	}
	res.Status, res.ExpiresAt = joinAdmitted, timestamppb.New(expires)
	cause := record.OwnCause(cell)
	cause.Scope, cause.Chain = b.Scope, cell.Chain(b.Did)
	return cause.Append(tx, "body.leased", b.Ref(), record.Subject{
		"id": id, "expires_at": expires.UTC().Format(time.RFC3339),
	})
}

// leaseMark comes before the body's name in the id of its lease.
const leaseMark = "/"

// LeaseHolder returns the body whose lease a call bears.
func LeaseHolder(tx *raftstore.Tx, call *rpc.Call) (*Body, error) {
	_, name, _ := strings.Cut(call.Seat.ID, leaseMark)
	b := Find(tx, name)
	if call.Kind != principal.Body || !b.IsActive() || b.Did != call.Seat.Subject {
		return nil, rpc.ErrNotSeated
	}
	return b, nil
}

// Await returns once done says so, or when a call of an outside body has waited as long as it asked to.
func Await(ctx context.Context, store *raftstore.Store, asked *durationpb.Duration, topics []raftstore.Topic,
	done wait.Condition,
) error {
	deadline := rpc.From(ctx).Began.Add(min(asked.AsDuration(), longestWait))
	return wait.UntilOr(ctx, store, deadline, done, topics...)
}
