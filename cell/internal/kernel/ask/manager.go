package ask

import (
	"cmp"
	"fmt"

	"google.golang.org/protobuf/proto"

	"github.com/cellward/cellward/cell/internal/kernel/identity"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/raftstore"
)

// A Config is all that a Manager is made of.
type Config struct {
	Identity *identity.Loader
	Targets
	Levels Levels
	Disks  Disks
	Tracer Tracer

	Phrases   []Phrase
	Waiters   map[string]Waiter
	Listeners []Listener
	Annexes   []Annex
	// Withdraw is told when an ask that has had a hold is being cancelled.
	Withdraw func(tx *raftstore.Tx, a *Ask, by []string) error

	// MaxLive is how many asks may be live at once, or 0 for the default.
	MaxLive uint64
}

// A Manager takes asks through their statuses. Each method writes the ask and its
// fact in the caller's transaction.
type Manager struct {
	Config
	Drafts Drafts

	phrases    []*Phrase
	byOpening  map[string][]*Phrase
	vocabulary []string // the words of the phrases
}

// NewManager returns a manager that reads the given phrases, and "help".
func NewManager(cfg Config) *Manager {
	m := &Manager{Config: cfg, byOpening: make(map[string][]*Phrase)}
	m.learn(m.help())
	for _, p := range cfg.Phrases {
		m.learn(p)
	}
	return m
}

func (m *Manager) target(a *Ask) Target {
	switch {
	case a.Office == Kernel:
		return phraseTarget{m}
	case a.Office == Intention:
		return m.Intentions
	case a.Office == Planner:
		return m.Planner
	case a.Away():
		return m.Peers
	}
	return m.Runner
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
func (m *Manager) File(tx *raftstore.Tx, a *Ask, f Filing, refusal string) error {
	full := m.takeShare(tx, a, f)
	if full != "" && f.AtDoor {
		return rpc.Full("%s", full)
	}
	refusal = cmp.Or(refusal, full)
	a.Seq, a.AskedAt, a.Status = counts.Add(tx, filedCount, 1), tx.Now().UnixNano(), Waiting
	a.Epoch = m.Identity.Cell().Epoch
	a.Trace = m.Tracer.Begin(a.Trace.GetParent())
	for level := a.Level(); level.Parent() != ""; level = level.Parent() {
		counts.Add(tx, raftstore.Text(string(level)), 1)
	}
	if a.Kind == Intention {
		f.Under = "" // intentions are roots
	}
	a.Marker = record.Mint(tx, &record.Marker{Kind: a.Kind, Parent: f.Under, Ref: a.Ref(), Scope: a.Scope})
	f.Text.Seq = a.Seq
	a.HasReplySchema = f.Text.ReplySchema != ""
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
	if err := m.Cause(a).Append(tx, "ask.asked", a.Ref(), subject); err != nil || refusal == "" {
		return err
	}
	return m.Refuse(tx, a, refusal)
}

// Cause returns the cause of what an ask's asker does by it.
func (m *Manager) Cause(a *Ask) record.Cause {
	cell := string(m.Identity.Cell().Key.DID())
	if a.Origin != nil {
		cell = a.Origin.Did
	}
	chain := append([]string{cell, a.AskedBy}, a.Through...)
	return record.Cause{Scope: a.Scope, Chain: chain, Marker: a.Marker, Initiators: a.Principal().Initiators}
}

// Deliver hands a filed ask to its target.
func (m *Manager) Deliver(tx *raftstore.Tx, a *Ask) error {
	return m.deliver(tx, a, m.target(a).Deliver)
}

func (m *Manager) deliver(tx *raftstore.Tx, a *Ask, to func(*raftstore.Tx, *Ask) error) error {
	a.Status, a.Delivered = Waiting, true
	if a.Away() {
		a.Status = Routed
	}
	before := proto.CloneOf(a)
	err := tx.Savepoint(func() error { return to(tx, a) })
	if why, refused := rpc.Refusal(err); refused {
		proto.Reset(a)
		proto.Merge(a, before)
		return m.Refuse(tx, a, why)
	}
	if err == nil && (a.Status == Waiting || a.Status == Routed) {
		a.put(tx) // any other status has been written already
	}
	return err
}

// Save keeps the steps that have been added to a living ask's journey.
func (*Manager) Save(tx *raftstore.Tx, a *Ask) { a.put(tx) }

// Work marks an ask as being worked on, when it was waiting or held.
func (m *Manager) Work(tx *raftstore.Tx, a *Ask) error {
	was := a.Status
	a.Status = Working
	a.put(tx)
	if was == Working {
		return nil
	}
	err := record.Append(tx, a.fact("ask.working", m.Identity.Cell().Chain(), record.Subject{}))
	if err != nil || was != Held {
		return err
	}
	if err := m.sendBack(tx, a); err != nil {
		return err
	}
	return m.unblock(tx, a)
}

// Wait marks an ask as waiting for its body again.
func (m *Manager) Wait(tx *raftstore.Tx, a *Ask, why string) error {
	a.Tell(tx.Now(), why)
	if a.Status == Working {
		a.Status = Waiting
	}
	a.put(tx)
	return record.Append(tx, a.fact("ask.waiting", m.Identity.Cell().Chain(), record.Subject{"why": why}))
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
func (m *Manager) unblock(tx *raftstore.Tx, a *Ask) error {
	above, err := a.blocked(tx)
	if above == nil || above.Status != Held {
		return err
	}
	return m.Work(tx, above)
}

// Hold marks an ask, and any that it blocks, as waiting on a hold. The hold's own fact tells of it.
func (m *Manager) Hold(tx *raftstore.Tx, a *Ask, id, words string) error {
	a.Tell(tx.Now(), words)
	a.Status, a.HoldId = Held, id
	a.put(tx)
	above, err := a.blocked(tx)
	if err != nil {
		return err
	}
	if above == nil {
		return m.sendBack(tx, a)
	}
	if above.Origin != nil { // a peer learns only that its ask waits
		words = "held for a person of cell " + m.Identity.Cell().Name
	}
	return m.Hold(tx, above, id, words)
}

func (m *Manager) sendBack(tx *raftstore.Tx, a *Ask) error {
	if a.Origin == nil {
		return nil
	}
	return m.Peers.SendBack(tx, a)
}

// Park marks a routed ask as waiting for its home cell to be reachable.
func (m *Manager) Park(tx *raftstore.Tx, a *Ask, why string) error {
	if a.Status != Routed {
		return nil
	}
	if !a.ToldParked {
		a.Tell(tx.Now(), fmt.Sprintf("parked: %s; it waits here and goes on by itself", why))
	}
	a.Status, a.ToldParked = Parked, true
	a.put(tx)
	return record.Append(tx, a.fact("ask.parked", m.Identity.Cell().Chain(), record.Subject{"why": why}))
}

// Resume marks a parked ask as on its way again.
func (m *Manager) Resume(tx *raftstore.Tx, a *Ask) error {
	if a.Status != Parked {
		return nil
	}
	if !a.ToldResumed {
		a.Tell(tx.Now(), "resumed: cell "+a.Home+" answers again")
	}
	a.Status, a.ToldResumed = Routed, true
	a.put(tx)
	return record.Append(tx, a.fact("ask.resumed", m.Identity.Cell().Chain(), record.Subject{}))
}
