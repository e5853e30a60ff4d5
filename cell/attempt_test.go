package cell

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/cellward/cellward/cell/internal/kernel"
	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/hold"
	"github.com/cellward/cellward/cell/internal/kernel/principal"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/cell/internal/kernel/storetest"
	"github.com/cellward/cellward/did/token"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

// A bench is a booted node with one more act, which needs I/O that the test stands in for.
type bench struct {
	*testing.T
	*hold.Manager
	version string
}

func newBench(t *testing.T) *bench {
	b := &bench{T: t}
	n := openAlone(t, kernel.Module{Name: "test", Deeds: []hold.Definition{hold.Act{
		Kind:  "test.call",
		Weigh: func(*raftstore.Tx, *hold.Hold) (hold.Terms, error) { return b.terms(), nil },
		Run: func(tx *raftstore.Tx, a *ask.Ask, h *hold.Hold) error {
			b.MarkOwed(tx, h)
			return b.Asks.Work(tx, a)
		},
	}}})
	for deadline := time.Now().Add(30 * time.Second); n.Ready() != nil; time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal(n.Ready())
		}
	}
	b.Manager = n.env.Holds
	return b
}

func (b *bench) terms() hold.Terms { return hold.Terms{Class: hold.Consequential, Binding: b.version} }

func (b *bench) asOwner() context.Context {
	seat := &token.Seat{Chain: []string{"1"}}
	seat.Subject, seat.Audience = "owner", "u:one"
	return rpc.With(b.Context(), &rpc.Call{Seat: seat, Kind: principal.Person, Key: rpc.NewID(), Digest: make([]byte, 32)})
}

// confirmed returns the id of a hold that has its Yes, and owes an attempt.
func (b *bench) confirmed() (id string) {
	storetest.Update(b.T, b.Store, func(tx *raftstore.Tx) error {
		a, err := b.Asks.Begin(tx, rpc.From(b.asOwner()).Principal(), ask.Objective, "u:one", "call")
		if err != nil {
			return err
		}
		h, err := b.Open(tx, a, "test.call", []byte("{}"), b.terms())
		id = h.GetId()
		return err
	})
	if _, err := (&hold.Service{Holds: b.Manager}).ConfirmHold(b.asOwner(),
		&cellwardv1.ConfirmHoldRequest{Id: id}); err != nil {
		b.Fatal(err)
	}
	return id
}

func (b *bench) with(id string, do func(*raftstore.Tx, *hold.Hold, *ask.Ask) error) error {
	return b.Store.Update(b.Context(), func(tx *raftstore.Tx) error {
		h, err := hold.Find(tx, id)
		if err != nil {
			return err
		}
		a, err := ask.Get(tx, h.Ask)
		if err != nil {
			return err
		}
		return do(tx, h, a)
	})
}

func (b *bench) begin(id string, want bool) {
	b.Helper()
	var may bool
	err := b.with(id, func(tx *raftstore.Tx, h *hold.Hold, _ *ask.Ask) (err error) {
		may, err = b.Begin(tx, h)
		return err
	})
	if may != want {
		b.Fatalf("whether it may be attempted: %t, %v", may, err)
	}
}

func (b *bench) want(id, statuses string) {
	b.Helper()
	err := b.with(id, func(_ *raftstore.Tx, h *hold.Hold, a *ask.Ask) error {
		if got := h.Status + " " + a.Status + " " + a.Reply; !strings.HasPrefix(got, statuses) {
			return errors.New("the hold and its ask are " + got)
		}
		return nil
	})
	if err != nil {
		b.Errorf("want %s: %v", statuses, err)
	}
}

func TestAYesPermitsOneAttempt(t *testing.T) {
	b := newBench(t)
	stop := func(tx *raftstore.Tx, _ *hold.Hold, a *ask.Ask) error {
		return b.Asks.Stop(tx, a, []string{"cell", "owner"})
	}
	finish := func(tx *raftstore.Tx, h *hold.Hold, _ *ask.Ask) error {
		return b.Finish(tx, h, ask.ActRan, record.Subject{})
	}
	owed, begun, finished, stoppedEarly, stoppedLate, changed := b.confirmed(), b.confirmed(),
		b.confirmed(), b.confirmed(), b.confirmed(), b.confirmed()
	for _, id := range []string{begun, finished, stoppedLate} {
		b.begin(id, true)
		b.begin(id, false)
	}
	if err := errors.Join(b.with(finished, finish), b.with(stoppedEarly, stop),
		b.with(stoppedLate, stop), b.Recover(t.Context())); err != nil {
		t.Fatal(err)
	}
	b.want(begun, "unknown held")
	b.want(finished, "confirmed working")
	b.want(stoppedEarly, "cancelled cancelled")
	b.want(stoppedLate, "unknown cancelled stopped by owner; a call to test.call was under way")
	for _, id := range []string{begun, finished, stoppedEarly, stoppedLate} {
		b.begin(id, false)
	}
	b.begin(owed, true)

	resolved, err := (&hold.Service{Holds: b.Manager}).ResolveHold(b.asOwner(),
		&cellwardv1.ResolveHoldRequest{Id: begun, Outcome: hold.Retry})
	if err != nil {
		t.Fatal(err)
	}
	b.begin(begun, false)
	b.begin(resolved.RetryId, true)

	b.version = "2"
	b.begin(changed, false)
	b.want(changed, "cancelled cancelled void")
}
