package hold

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/did/canon"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

// A Touch is something that an act would touch.
type Touch = cellwardv1.Touch

// An Act is one kind of thing that can hold. None of its functions does I/O.
type Act struct {
	// Kind is stored in each hold, and so never changes.
	Kind string
	// Weigh is called when the hold opens and again at each Yes. A rpc.Refusal
	// means that the act cannot run, or no longer can.
	Weigh  func(tx *raftstore.Tx, h *Hold) (Terms, error)
	Impact func(tx *raftstore.Tx, h *Hold) ([]*Touch, error)
	// Run ends the ask or takes it onward, in the transaction of the last Yes.
	Run func(tx *raftstore.Tx, a *ask.Ask, h *Hold) error
	// Closed takes the ask onward when the hold is cancelled, expires or is
	// resolved. Without it the ask ends.
	Closed func(tx *raftstore.Tx, a *ask.Ask, h *Hold) error
	// InDoubt is told that the hold is Unknown, and again once it is Resolved, even if its ask has ended.
	InDoubt func(tx *raftstore.Tx, h *Hold) error
}

// A Definition is an Act, or a pointer to a Deed.
type Definition interface{ define(*Manager) Act }

func (a Act) define(*Manager) Act { return a }

// Kinds lists the kinds of act that have been defined.
func (m *Manager) Kinds() []string { return slices.Sorted(maps.Keys(m.acts)) }

// A Deed is an Act of the kernel's own, whose arguments are the canonical JSON of an A.
// It can be asked for once a module has listed it.
type Deed[A any] struct {
	Kind   string
	Weigh  func(tx *raftstore.Tx, args A) (Terms, error)
	Impact func(tx *raftstore.Tx, args A) ([]*Touch, error)
	Run    func(tx *raftstore.Tx, on Occasion, args A) error
	// Joins is set if doing the deed twice could never be meant. Its door then gives
	// a caller their own hold for it again, while that is open.
	Joins bool

	holds *Manager
}

// An Occasion is the ask that a deed is done for, and the cause of the deed's facts.
type Occasion struct {
	record.Cause
	Ask *ask.Ask

	asks *ask.Manager
}

// Done ends the ask with the kernel's reply.
func (on Occasion) Done(tx *raftstore.Tx, format string, args ...any) error {
	return on.asks.Answer(tx, on.Ask, fmt.Sprintf(format, args...))
}

func (d *Deed[A]) define(m *Manager) Act {
	d.holds = m
	read := func(h *Hold) (args A, err error) {
		err = json.Unmarshal(h.Arguments, &args)
		return args, err
	}
	return Act{
		Kind: d.Kind,
		Weigh: func(tx *raftstore.Tx, h *Hold) (Terms, error) {
			args, err := read(h)
			if err != nil {
				return Terms{}, err
			}
			return d.Weigh(tx, args)
		},
		Impact: func(tx *raftstore.Tx, h *Hold) ([]*Touch, error) {
			args, err := read(h)
			if err != nil || d.Impact == nil {
				return nil, err
			}
			return d.Impact(tx, args)
		},
		Run: func(tx *raftstore.Tx, a *ask.Ask, h *Hold) error {
			args, err := read(h)
			if err != nil {
				return err
			}
			counts.Add(tx, deedsDone, 1)
			cause := m.Asks.Cause(a)
			cause.Scope, cause.Marker = h.Scope, h.Marker
			return d.Run(tx, Occasion{cause, a, m.Asks}, args)
		},
	}
}

// Ask does the deed for an ask: at once if it is routine, and otherwise when its
// hold is confirmed. A refusal by Weigh comes before anything is written.
func (d *Deed[A]) Ask(tx *raftstore.Tx, a *ask.Ask, args A) error {
	terms, err := d.Weigh(tx, args)
	if err != nil {
		return err
	}
	if terms.Class == Routine {
		return d.Now(tx, a, args)
	}
	text, err := textOf(args)
	if err != nil {
		return err
	}
	_, err = d.holds.Open(tx, a, d.Kind, text, terms)
	return err
}

func textOf(args any) ([]byte, error) {
	text, err := json.Marshal(args)
	if err != nil {
		return nil, err
	}
	return canon.FromJSON(text)
}

// joined returns the id of a caller's recent hold that a request for the deed joins, or "".
func (d *Deed[A]) joined(tx *raftstore.Tx, call *rpc.Call, args A) string {
	if !d.Joins {
		return ""
	}
	text, _ := textOf(args) // Ask reports a fault
	scanned := 0
	for h := range byStatus.Scan(tx, raftstore.Range{Prefix: raftstore.Text(Open), Reverse: true}) {
		own := h.AskedBy == call.Caller() && h.InPerson == call.InPerson()
		if own && h.Kind == d.Kind && bytes.Equal(h.Arguments, text) && d.holds.stands(tx, h) {
			return h.Id
		}
		scanned++
		if scanned == holdsScanned {
			break
		}
	}
	return ""
}

// Now does the deed for an ask whose asker needs nobody's Yes for it.
func (d *Deed[A]) Now(tx *raftstore.Tx, a *ask.Ask, args A) error {
	return d.Run(tx, Occasion{d.holds.Asks.Cause(a), a, d.holds.Asks}, args)
}

// Begin files an ask for the deed in a caller's name, as a structured door does.
// The ask has ended or is held; a refusal is an error.
func (d *Deed[A]) Begin(tx *raftstore.Tx, call *rpc.Call, args A) (*ask.Ask, error) {
	terms, err := d.Weigh(tx, args)
	if err != nil {
		return nil, err
	}
	scope := cmp.Or(terms.Scope, d.holds.Asks.Identity.Cell().Scope)
	if !call.Sees(string(scope)) {
		return nil, rpc.ErrNotConfirmed
	}
	a, err := d.holds.Asks.Begin(tx, call.Principal(), ask.Objective, scope, terms.Words)
	if err != nil {
		return nil, err
	}
	return a, d.Ask(tx, a, args)
}

// AtDoor is the whole of a door that asks for a deed which always holds.
func (d *Deed[A]) AtDoor(ctx context.Context, build func(*raftstore.Tx) (A, error)) (*cellwardv1.Hold, error) {
	call := rpc.From(ctx)
	begin := func(tx *raftstore.Tx) (string, error) {
		args, err := build(tx)
		if err != nil {
			return "", err
		}
		if id := d.joined(tx, call, args); id != "" {
			return id, nil
		}
		a, err := d.Begin(tx, call, args)
		return a.GetHoldId(), err
	}
	return rpc.DoAndShow(ctx, d.holds.Store, begin, func(tx *raftstore.Tx, id string) (*cellwardv1.Hold, error) {
		h, err := d.holds.FindFor(tx, call, id)
		if err != nil {
			return nil, err
		}
		return d.holds.Show(tx, h), nil
	})
}

// Given is the build of AtDoor for arguments that need no store.
func Given[A any](args A) func(*raftstore.Tx) (A, error) {
	return func(*raftstore.Tx) (A, error) { return args, nil }
}
