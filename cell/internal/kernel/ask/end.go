package ask

import (
	"encoding/base64"
	"fmt"
	"strings"

	"github.com/cellward/cellward/cell/internal/kernel/allowance"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/did"
	"github.com/cellward/cellward/raftstore"
)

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
func (m *Manager) End(tx *raftstore.Tx, a *Ask, e Ending) error {
	if a.Ended() || !IsEnding(e.Status) {
		return fmt.Errorf("end ask %s: it cannot go from %s to %s", a.Id, a.Status, e.Status)
	}
	if e.Status == Replied {
		if misfit := a.CheckReply(tx, e.Reply); misfit != nil {
			return m.Fail(tx, a, "the reply of "+a.Target()+" does not fit reply_schema: "+misfit.Error())
		}
	}
	a.Status, a.Reply, a.EndedAt = e.Status, e.Reply, tx.Now().UnixNano()
	a.ServedBy, a.ReplySignature, a.ServedAs = e.ServedBy, e.Signature, e.ServedAs
	if e.Status != Replied {
		a.explain(tx, e.Reply)
	}
	if a.Origin != nil {
		a.Loan = new(allowance.Settle(tx, a.Principal().Root))
	}
	a.leaveShare(tx)
	a.put(tx)
	for _, listener := range m.Listeners {
		listener(tx, a)
	}

	subject := record.Subject{"reply_sha256": record.Hash(a.Reply)}
	if e.ServedBy != "" {
		subject["signature"] = base64.StdEncoding.EncodeToString(e.Signature)
	}
	if e.ServedAs != "" {
		subject["served_as"] = e.ServedAs
	}
	if err := record.Append(tx, a.fact("ask."+e.Status, e.By, subject)); err != nil {
		return err
	}
	if kind, id, ok := strings.Cut(a.Waiter, "/"); ok {
		return m.Waiters[kind](tx, a, id)
	}
	return m.sendBack(tx, a)
}

// Reply ends an ask with a reply that key signs: a body's, or the cell's own.
func (m *Manager) Reply(tx *raftstore.Tx, a *Ask, key *did.Key, reply string) error {
	reply = Fit(reply)
	statement, err := ReplyStatement(a.Id, reply)
	if err != nil {
		return err
	}
	cell := m.Identity.Cell()
	e := Ending{
		Status: Replied, Reply: reply, By: cell.Chain(), ServedBy: string(key.DID()),
		Signature: key.Sign(ReplyPurpose, statement),
	}
	if key != cell.Key {
		e.By = cell.Chain(e.ServedBy)
	}
	return m.End(tx, a, e)
}

// Answer ends an ask with the kernel's own reply.
func (m *Manager) Answer(tx *raftstore.Tx, a *Ask, reply string) error {
	return m.Reply(tx, a, m.Identity.Cell().Key, reply)
}

// Refuse ends an ask that the cell understands and will not do.
func (m *Manager) Refuse(tx *raftstore.Tx, a *Ask, why string) error {
	cell := m.Identity.Cell()
	a.Tell(tx.Now(), "refused by cell "+cell.Name+": "+why)
	return m.End(tx, a, Ending{Status: Refused, Reply: why, By: cell.Chain()})
}

// Fail ends an ask that could not be finished.
func (m *Manager) Fail(tx *raftstore.Tx, a *Ask, why string) error {
	a.Tell(tx.Now(), "failed: "+why)
	return m.End(tx, a, Ending{Status: Failed, Reply: Fit(why), By: m.Identity.Cell().Chain()})
}

// Stop cancels an ask that has not ended, in the name of the first after the cell
// in a chain. Its reply is what its target adds to the journey on stopping.
func (m *Manager) Stop(tx *raftstore.Tx, a *Ask, by []string) error {
	told := len(a.Journey)
	a.Tell(tx.Now(), "stopped by "+by[min(1, len(by)-1)])
	if a.HoldId != "" {
		if err := m.Withdraw(tx, a, by); err != nil {
			return err
		}
	}
	if a.Delivered {
		if err := m.target(a).Stop(tx, a); err != nil {
			return err
		}
	}
	var reply []string
	for _, step := range a.Journey[min(told, len(a.Journey)-1):] {
		reply = append(reply, step.Words)
	}
	return m.End(tx, a, Ending{Status: Cancelled, Reply: strings.Join(reply, "; "), By: by})
}

// Forgotten stands in place of words that have been erased.
const Forgotten = record.Forgotten

// Erase takes the words out of an ask's text, its reply or both. Their hashes
// stay in the record. It reports whether there was anything left to take.
func (*Manager) Erase(tx *raftstore.Tx, a *Ask, text, reply bool) bool {
	text, reply = text && !a.TextErased, reply && !a.ReplyErased && a.Reply != ""
	if text {
		a.TextErased = true
		texts.Put(tx, &Text{Seq: a.Seq, Text: Forgotten})
	}
	if reply {
		a.Reply, a.ReplyErased = Forgotten, true
	}
	a.put(tx)
	return text || reply
}
