package body

import (
	"fmt"

	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/identity"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/did"
	"github.com/cellward/cellward/raftstore"
)

// Cause returns the cause of what the body does for an ask.
func (b *Body) Cause(cell *identity.Cell, a *ask.Ask) record.Cause {
	return record.Cause{Scope: a.Scope, Chain: cell.Chain(b.Did), Marker: a.Marker}
}

// Of returns the body that an ask is for.
func Of(tx *raftstore.Tx, a *ask.Ask) (*Body, error) {
	b := Find(tx, a.Body)
	if IsToolset(a.Body) {
		b, _ = toolsets.Get(tx, raftstore.Text(a.Body)) // any fault but a missing row is kept by the transaction
	}
	if b == nil {
		return nil, fmt.Errorf("ask %s is for %s, which was never a body", a.Id, a.Body)
	}
	return b, nil
}

// Reply ends an ask with its body's signed reply.
func (r *Registry) Reply(tx *raftstore.Tx, b *Body, a *ask.Ask, text string) error {
	key, err := r.keyOf(b)
	if err != nil {
		return err
	}
	r.TellAnswered(tx, a)
	return r.Asks.Reply(tx, a, key, text)
}

// TellAnswered adds to an ask's journey that its body has answered.
func (r *Registry) TellAnswered(tx *raftstore.Tx, a *ask.Ask) {
	a.Tell(tx.Now(), a.Body+" answered in cell "+r.Cell().Name+", on the "+a.Edge+" edge")
}

// Attest ends an ask to one of the staff, which has not been delivered, with a
// reply that a rule gave. The body signs it as it does any other.
func (r *Registry) Attest(tx *raftstore.Tx, a *ask.Ask, reply string) error {
	if err := r.Ensure(tx, a.Body); err != nil {
		return err
	}
	return r.Reply(tx, Find(tx, a.Body), a, reply)
}

func (r *Registry) keyOf(b *Body) (*did.Key, error) {
	if key, ok := r.keys.Load(b.Did); ok {
		return key.(*did.Key), nil
	}
	key, err := identity.UnsealKey(r.Cell().Vault, seedLabel(b.Name), b.SealedSeed)
	if err != nil {
		return nil, err
	}
	r.keys.Store(b.Did, key)
	return key, nil
}
