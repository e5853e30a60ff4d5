package body

import (
	"fmt"

	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/identity"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/did"
	"github.com/cellward/cellward/raftstore"
)

// A turn is one ask as its body hears it, within one transaction.
type turn struct {
	crew  *Crew
	body  *Body
	ask   *ask.Ask
	words string
}

func (c *Crew) turn(tx *raftstore.Tx, a *ask.Ask) (turn, error) {
	b := Find(tx, a.Body)
	if b == nil {
		return turn{}, fmt.Errorf("ask %s is for %s, which was never a body", a.Id, a.Body)
	}
	text, err := a.Text(tx)
	if err != nil {
		return turn{}, err
	}
	return turn{c, b, a, text.Words()}, nil
}

// cause returns the cause of what the body does in this turn.
func (t turn) cause() record.Cause {
	return record.Cause{Scope: t.ask.Scope, Chain: t.crew.Desk.Self.Cell().Chain(t.body.Did), Marker: t.ask.Marker}
}

// reply ends the ask with its body's signed reply.
func (t turn) reply(tx *raftstore.Tx, text string) error {
	key, unsealed := t.crew.keys.Load(t.body.Did)
	if !unsealed {
		var err error
		if key, err = identity.UnsealKey(t.crew.Desk.Self.Cell().Vault, seedLabel(t.body.Name), t.body.SealedSeed); err != nil {
			return err
		}
		t.crew.keys.Store(t.body.Did, key)
	}
	t.tellAnswered(tx)
	return t.crew.Desk.Reply(tx, t.ask, key.(*did.Key), text)
}

func (t turn) tellAnswered(tx *raftstore.Tx) {
	t.ask.Tell(tx.Now(), t.body.Name+" answered in cell "+t.crew.Desk.Self.Cell().Name+", on the "+t.ask.Edge+" edge")
}
