package ask

import (
	"cmp"
	"errors"
	"fmt"

	"google.golang.org/protobuf/proto"

	"github.com/cellward/cellward/cell/internal/kernel/identity"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/did/token"
	"github.com/cellward/cellward/raftstore"
)

// A Target does the work of some asks.
type Target interface {
	// Deliver starts or queues an ask's work. If it returns a rpc.Refusal, what it
	// wrote is taken back, and the ask is refused in those words.
	Deliver(tx *raftstore.Tx, a *Ask) error
	// Stop withdraws an ask that was delivered, and is being cancelled.
	Stop(tx *raftstore.Tx, a *Ask) error
}

// Bodies is the Target of the cell's own bodies.
type Bodies interface {
	Target
	// Names lists those that an ask at a level can reach.
	Names(tx *raftstore.Tx, from token.Scope) []string
	// Seat returns a body's level, or "" if there is no such body.
	Seat(tx *raftstore.Tx, name string) token.Scope
}

// Peers is the Target of the bodies of other cells.
type Peers interface {
	Target
	Names(tx *raftstore.Tx) []string
	Has(tx *raftstore.Tx, name string) bool
	// SendBack is told when an ask that came from a peer is held, goes on or ends.
	SendBack(tx *raftstore.Tx, a *Ask) error
}

// Intentions is the Target of words that are to stand.
type Intentions interface {
	Target
	// Foretell says what the intention of an ask that is not filed would do, or returns the rpc.Refusal that it would
	// meet. It writes nothing.
	Foretell(tx *raftstore.Tx, a *Ask, text *Text) (string, error)
}

// A Desk takes asks through their statuses. Each method writes the ask and its
// fact in the caller's transaction. The fields are set once, at open.
type Desk struct {
	Self *identity.Keeper

	Bodies     Bodies
	Peers      Peers
	Intentions Intentions
	Planner    Target
	// Unaddressed is the body that takes thoughts that name none.
	Unaddressed string
	// Purposes are the Bare words of the kernel's own intentions, which read as an intention whatever wakes them.
	Purposes []string

	// MaxLive is how many asks may be live at once, or 0 for the default.
	MaxLive uint64
	// NoRoom says why the cell's disks can take no new work, or "".
	NoRoom func() string

	// IsLevel reports whether a floor or a room has been opened.
	IsLevel func(tx *raftstore.Tx, scope token.Scope) bool
	// Withdraw is told when an ask that has had a hold is being cancelled.
	Withdraw func(tx *raftstore.Tx, a *Ask, by []string) error
	// Waiters are told, by the first part of its Waiter, that an ask has ended.
	Waiters map[string]func(tx *raftstore.Tx, a *Ask, id string) error
	// Tallies are told of every ask that ends, so each must be cheap.
	Tallies []func(tx *raftstore.Tx, a *Ask)

	Drafts Drafts

	phrases    []*Phrase
	byOpening  map[string][]*Phrase
	vocabulary []string // the words of the phrases
}

func (d *Desk) target(a *Ask) Target {
	switch {
	case a.Office == Kernel:
		return kernel{d}
	case a.Office == Intention:
		return d.Intentions
	case a.Office == Planner:
		return d.Planner
	case a.Away():
		return d.Peers
	}
	return d.Bodies
}

// A Filing is what is recorded of a new ask, and is not in its row.
type Filing struct {
	Text           *Text
	Under          string // the marker that its own lies beneath
	ReadAs, Chosen string // the kind that its words have, and the one that the asker gave

	// AtDoor is set if a caller waits to hear that the ask is filed, and Governs if that caller may govern.
	AtDoor, Governs bool
}

// File stores a new ask's text, its marker and its fact. Given a reason to refuse
// the ask, File ends it. Otherwise the caller must deliver it, hold it or end it.
func (d *Desk) File(tx *raftstore.Tx, a *Ask, f Filing, refusal string) error {
	full := d.takeShare(tx, a, f)
	if full != "" && f.AtDoor {
		return rpc.Full("%s", full)
	}
	refusal = cmp.Or(refusal, full)
	a.Seq, a.AskedAt, a.Status = counts.Add(tx, filedCount, 1), tx.Now().UnixNano(), Waiting
	a.Epoch = d.Self.Cell().Epoch
	for level := a.Level(); level.Parent() != ""; level = level.Parent() {
		counts.Add(tx, raftstore.Text(string(level)), 1)
	}
	if a.Kind == Intention {
		f.Under = "" // intentions are roots
	}
	a.Marker = record.Mint(tx, &record.Marker{Kind: a.Kind, Parent: f.Under, Ref: a.Ref(), Scope: a.Scope})
	f.Text.Seq = a.Seq
	texts.Put(tx, f.Text)

	subject := record.Subject{"kind": a.Kind, "target": a.Target(), "text_sha256": record.Hash(f.Text.Text)}
	if f.ReadAs != "" {
		subject["read_as"] = f.ReadAs
	}
	if f.Chosen != "" {
		subject["chosen"] = f.Chosen
	}
	if a.Origin != nil {
		subject["origin_id"] = a.Origin.AskId
	}
	if err := d.Cause(a).Append(tx, "ask.asked", a.Ref(), subject); err != nil || refusal == "" {
		return err
	}
	return d.Refuse(tx, a, refusal)
}

// Cause returns the cause of what an ask's asker does by it.
func (d *Desk) Cause(a *Ask) record.Cause {
	cell := string(d.Self.Cell().Key.DID())
	if a.Origin != nil {
		cell = a.Origin.Did
	}
	chain := append([]string{cell, a.AskedBy}, a.Through...)
	return record.Cause{Scope: a.Scope, Chain: chain, Marker: a.Marker, Initiators: a.Principal().Initiators}
}

// Deliver hands a filed ask to its target.
func (d *Desk) Deliver(tx *raftstore.Tx, a *Ask) error {
	a.Status, a.Delivered = Waiting, true
	if a.Away() {
		a.Status = Routed
	}
	before := proto.CloneOf(a)
	err := tx.Savepoint(func() error { return d.target(a).Deliver(tx, a) })
	if why, refused := rpc.Refusal(err); refused {
		proto.Reset(a)
		proto.Merge(a, before)
		return d.Refuse(tx, a, why)
	}
	if err == nil && (a.Status == Waiting || a.Status == Routed) {
		a.put(tx) // any other status has been written already
	}
	return err
}

// Save keeps the steps that have been added to a living ask's journey.
func (*Desk) Save(tx *raftstore.Tx, a *Ask) { a.put(tx) }

// Work marks an ask as being worked on, when it was waiting or held.
func (d *Desk) Work(tx *raftstore.Tx, a *Ask) error {
	was := a.Status
	a.Status = Working
	a.put(tx)
	if was == Working {
		return nil
	}
	if err := record.Append(tx, a.fact("ask.working", d.Self.Cell().Chain(), record.Subject{})); err != nil || was != Held {
		return err
	}
	return errors.Join(d.sendBack(tx, a), d.unblock(tx, a))
}

// Wait marks an ask as waiting for its body again.
func (d *Desk) Wait(tx *raftstore.Tx, a *Ask, why string) error {
	if a.Tell(tx.Now(), why); a.Status == Working {
		a.Status = Waiting
	}
	a.put(tx)
	return record.Append(tx, a.fact("ask.waiting", d.Self.Cell().Chain(), record.Subject{"why": why}))
}

// blocked returns the living ask that waits for this one, or nil.
func (a *Ask) blocked(tx *raftstore.Tx) (*Ask, error) {
	if a.Blocks == 0 {
		return nil, nil
	}
	above, err := Get(tx, a.Blocks)
	if err != nil || above.Ended() {
		return nil, err
	}
	return above, nil
}

// unblock lets the ask that was held on account of this one go on.
func (d *Desk) unblock(tx *raftstore.Tx, a *Ask) error {
	above, err := a.blocked(tx)
	if above == nil || above.Status != Held {
		return err
	}
	return d.Work(tx, above)
}

// Hold marks an ask, and any that it blocks, as waiting on a hold. The hold's own fact tells of it.
func (d *Desk) Hold(tx *raftstore.Tx, a *Ask, id, words string) error {
	a.Status, a.HoldId = Held, id
	a.Tell(tx.Now(), words)
	a.put(tx)
	above, err := a.blocked(tx)
	if above == nil {
		return errors.Join(err, d.sendBack(tx, a))
	}
	if above.Origin != nil { // a peer learns only that its ask waits
		words = "held for a person of cell " + d.Self.Cell().Name
	}
	return d.Hold(tx, above, id, words)
}

func (d *Desk) sendBack(tx *raftstore.Tx, a *Ask) error {
	if a.Origin == nil {
		return nil
	}
	return d.Peers.SendBack(tx, a)
}

// Park marks a routed ask as waiting for its home cell to be reachable.
func (d *Desk) Park(tx *raftstore.Tx, a *Ask, why string) error {
	if a.Status != Routed {
		return nil
	}
	if !a.ToldParked {
		a.Tell(tx.Now(), fmt.Sprintf("parked: %s; it waits here and goes on by itself", why))
	}
	a.Status, a.ToldParked = Parked, true
	a.put(tx)
	return record.Append(tx, a.fact("ask.parked", d.Self.Cell().Chain(), record.Subject{"why": why}))
}

// Resume marks a parked ask as on its way again.
func (d *Desk) Resume(tx *raftstore.Tx, a *Ask) error {
	if a.Status != Parked {
		return nil
	}
	if !a.ToldResumed {
		a.Tell(tx.Now(), "resumed: cell "+a.Home+" answers again")
	}
	a.Status, a.ToldResumed = Routed, true
	a.put(tx)
	return record.Append(tx, a.fact("ask.resumed", d.Self.Cell().Chain(), record.Subject{}))
}
