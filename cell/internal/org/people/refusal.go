package people

import (
	"context"
	"errors"
	"sync"

	"golang.org/x/time/rate"

	"github.com/cellward/cellward/cell/internal/kernel"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/raftstore"
)

var (
	errUnknownTicket = errors.New("unknown ticket")
	errLateTicket    = errors.New("ticket has expired")
	errReplayed      = errors.New("replayed")
)

// A Refusal is why a sign-in, a passkey's answer or an invitation was not taken. The caller is told only
// "not confirmed", and the record the rest. None of it is the caller's own text.
type Refusal struct {
	Of     string // passkey, provider or invitation
	Why    string
	Person string // if it is known to concern one
}

func (r Refusal) Error() string { return r.Of + ": " + r.Why }

// Refusals records each Refusal, but for a flood of one kind, which the next fact of that kind counts.
type Refusals struct {
	env *kernel.Env

	mu    sync.Mutex
	paces map[Refusal]*pace
}

type pace struct {
	*rate.Limiter
	unrecorded uint64
}

// admit reports whether a refusal is to be recorded, and how many like it were not.
func (rs *Refusals) admit(r Refusal) (unrecorded uint64, ok bool) {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	p := rs.paces[r]
	if p == nil {
		p = &pace{Limiter: rate.NewLimiter(rate.Every(refusalPace), refusalBurst)}
		rs.paces[r] = p
	}
	if !p.Allow() {
		p.unrecorded++
		return 0, false
	}
	unrecorded, p.unrecorded = p.unrecorded, 0
	return unrecorded, true
}

func (rs *Refusals) append(tx *raftstore.Tx, r Refusal, unrecorded uint64) error {
	ref := "people"
	if r.Person != "" {
		ref += "/" + r.Person
	}
	subject := record.Subject{"of": r.Of, "why": r.Why, "unrecorded": unrecorded}
	return record.AppendOwn(tx, rs.env.Cell(), "person.refused", ref, subject)
}

// note records a refusal in a transaction that will commit.
func (rs *Refusals) note(tx *raftstore.Tx, r Refusal) error {
	if unrecorded, ok := rs.admit(r); ok {
		return rs.append(tx, r, unrecorded)
	}
	return nil
}

// Uniform returns the error of a door. If that is a Refusal it is recorded, and becomes the 403.
func (rs *Refusals) Uniform(ctx context.Context, err error) error {
	r, refused := errors.AsType[Refusal](err)
	if !refused {
		return err
	}
	unrecorded, ok := rs.admit(r)
	if !ok {
		return rpc.ErrNotConfirmed
	}
	if err := rs.env.Store.Update(ctx, func(tx *raftstore.Tx) error { return rs.append(tx, r, unrecorded) }); err != nil {
		return err
	}
	return rpc.ErrNotConfirmed
}
