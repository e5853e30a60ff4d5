package people

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"time"

	"github.com/cellward/cellward/cell/internal/kernel/identity"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/raftstore"
)

// A ticket carries the first half of an exchange to its second, sealed. So a stranger who begins one makes the
// cell store nothing, and any leader can finish it. It has a row only once it has been used with success.
var spentTickets = raftstore.NewTable("ticket.spent", (*SpentTicket).key)

func (t *SpentTicket) key() raftstore.Key { return raftstore.Num(uint64(t.ExpiresAt)).Text(t.Hash) }

type ticketText struct {
	ExpiresAt int64 `json:"e"`
	Contents  any   `json:"c,omitempty"`
}

func ticketLabel(cell *identity.Cell, purpose string) string {
	return fmt.Sprintf("ticket of epoch %d to %s", cell.Epoch, purpose)
}

// NewTicket returns a ticket for a purpose, with contents that are plain JSON values, or nil.
func NewTicket(cell *identity.Cell, purpose string, contents any) string {
	text, _ := json.Marshal(ticketText{time.Now().Add(ticketLife).UnixNano(), contents})
	return base64.RawURLEncoding.EncodeToString(cell.Vault.Seal(ticketLabel(cell, purpose), text))
}

// OpenTicket reads a ticket's contents into a pointer, unless that is nil. Its error is fit for a Refusal.
func OpenTicket(tx *raftstore.Tx, cell *identity.Cell, purpose, ticket string, contents any) (*SpentTicket, error) {
	sealed, err := base64.RawURLEncoding.DecodeString(ticket)
	if err != nil {
		return nil, errUnknownTicket
	}
	text, err := cell.Vault.Open(ticketLabel(cell, purpose), sealed)
	read := ticketText{Contents: contents}
	if err != nil || json.Unmarshal(text, &read) != nil {
		return nil, errUnknownTicket
	}
	t := &SpentTicket{ExpiresAt: read.ExpiresAt, Hash: record.Hash(sealed)}
	switch {
	case spentTickets.Has(tx, t.key()):
		return nil, errReplayed
	case tx.Now().UnixNano() >= t.ExpiresAt:
		return nil, errLateTicket
	}
	return t, nil
}

// Spend uses a ticket up, and forgets some that expired long enough ago for every node's clock to agree.
func (t *SpentTicket) Spend(tx *raftstore.Tx) {
	pruned := 0
	for old := range spentTickets.Scan(tx, raftstore.Range{}) {
		if pruned == pruneBatch || old.ExpiresAt > tx.Now().Add(-seatLife).UnixNano() {
			break
		}
		spentTickets.Delete(tx, old.key())
		pruned++
	}
	spentTickets.Put(tx, t)
}
