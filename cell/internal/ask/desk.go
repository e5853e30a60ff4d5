package ask

import (
	"encoding/base64"
	"fmt"

	"github.com/cellward/cellward/cell/internal/door"
	"github.com/cellward/cellward/cell/internal/record"
	"github.com/cellward/cellward/cell/internal/self"
	"github.com/cellward/cellward/raftstore"
)

// A Target does the work of the asks with one kind of address.
type Target interface {
	// Names lists whom it can reach: bodies, or cells.
	Names(tx *raftstore.Tx) []string
	// Has reports whether name is among them.
	Has(tx *raftstore.Tx, name string) bool
	// Deliver queues a new ask's work. It returns why the ask must park, if it must.
	Deliver(tx *raftstore.Tx, a *Ask) (park string, err error)
	// Stop withdraws an ask that is being cancelled.
	Stop(tx *raftstore.Tx, a *Ask) error
}

// A Desk takes asks through their statuses. Each method writes the ask and its
// fact in the caller's transaction. The fields are set once, at open.
type Desk struct {
	Self *self.Keeper

	Bodies, Peers Target
	// Unaddressed is the body that takes asks that name none.
	Unaddressed string
	// SendBack is told when an ask that came from a peer has ended.
	SendBack func(tx *raftstore.Tx, a *Ask) error
}

func (d *Desk) target(a *Ask) Target {
	if a.Home != "" {
		return d.Peers
	}
	return d.Bodies
}

// File stores a new ask with its marker and its fact, and hands it to its
// target. Given a reason to refuse it, File ends it there instead. parent may be nil.
func (d *Desk) File(tx *raftstore.Tx, a *Ask, text *Text, parent *Ask, refusal string) error {
	if counts.Add(tx, liveCount, 1) > maxLive {
		return door.Full("the cell has %d asks that have not ended; try again when some have", maxLive)
	}
	a.Seq, a.AskedAt, a.Status = counts.Add(tx, filedCount, 1), tx.Now().UnixNano(), Waiting
	a.Marker = record.Mint(tx, a.Kind, parent.GetMarker(), "asks/"+a.Id)
	text.Seq = a.Seq
	texts.Put(tx, text)

	cell := d.Self.Cell()
	chain := cell.Chain(a.AskedBy)
	subject := record.Subject{"kind": a.Kind, "target": a.Target(), "text_sha256": record.Hash(text.Text)}
	if a.Origin != nil {
		chain, subject["origin_id"] = []string{a.Origin.Did, a.AskedBy}, a.Origin.AskId
	}
	if err := record.Append(tx, a.fact("ask.asked", chain, subject)); err != nil {
		return err
	}
	if refusal != "" {
		a.Tell(tx.Now(), "refused by cell "+cell.Name+": "+refusal)
		return d.End(tx, a, Ending{Status: Refused, Reply: refusal, By: cell.Chain()})
	}

	park, err := d.target(a).Deliver(tx, a)
	if err != nil {
		return err
	}
	if a.Home != "" {
		a.Status = Routed
	}
	if park != "" {
		return d.Park(tx, a, park)
	}
	asks.Put(tx, a)
	return nil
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
	asks.Put(tx, a)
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
	asks.Put(tx, a)
	return record.Append(tx, a.fact("ask.resumed", d.Self.Cell().Chain(), record.Subject{}))
}

// An Ending is how an ask came out.
type Ending struct {
	Status string
	Reply  string   // the answer, or why there is none
	By     []string // the chain of who ended it

	// If a body replied: its DID, its signature, and the ask's id in its cell
	// if that is another.
	ServedBy  string
	Signature []byte
	ServedAs  string
}

// End gives an ask its last status. The ask must not have ended.
func (d *Desk) End(tx *raftstore.Tx, a *Ask, e Ending) error {
	if a.Ended() || !IsEnding(e.Status) {
		return fmt.Errorf("end ask %s: it cannot go from %s to %s", a.Id, a.Status, e.Status)
	}
	a.Status, a.Reply, a.EndedAt = e.Status, e.Reply, tx.Now().UnixNano()
	a.ServedBy, a.ReplySignature, a.ServedAs = e.ServedBy, e.Signature, e.ServedAs
	asks.Put(tx, a)
	counts.Add(tx, liveCount, -1)

	subject := record.Subject{"reply_sha256": record.Hash(e.Reply)}
	if e.ServedBy != "" {
		subject["signature"] = base64.StdEncoding.EncodeToString(e.Signature)
	}
	if e.ServedAs != "" {
		subject["served_as"] = e.ServedAs
	}
	if err := record.Append(tx, a.fact("ask."+e.Status, e.By, subject)); err != nil || a.Origin == nil {
		return err
	}
	return d.SendBack(tx, a)
}

// Stop cancels an ask that has not ended, in the name of the last in a chain.
func (d *Desk) Stop(tx *raftstore.Tx, a *Ask, by []string) error {
	if err := d.target(a).Stop(tx, a); err != nil {
		return err
	}
	words := "stopped by " + by[len(by)-1]
	a.Tell(tx.Now(), words)
	return d.End(tx, a, Ending{Status: Cancelled, Reply: words, By: by})
}
