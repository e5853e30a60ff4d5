// Package people issues, checks and revokes seats.
package people

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/cellward/cellward/cell/internal/door"
	"github.com/cellward/cellward/cell/internal/record"
	"github.com/cellward/cellward/cell/internal/self"
	"github.com/cellward/cellward/did/token"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

// Owner is the name and the role of whoever holds the cell's secret.
const Owner = "owner"

const (
	seatLife   = 24 * time.Hour
	pruneBatch = 16
)

var (
	seats    = raftstore.NewTable("seat", func(s *Seat) raftstore.Key { return raftstore.Text(s.Id) })
	byExpiry = seats.Index("seat.expiry", func(s *Seat) raftstore.Key { return raftstore.Num(uint64(s.ExpiresAt)).Text(s.Id) })
)

// A seat's id begins with the epoch that it was issued in. So rebuilding a cell
// ends every seat, even those that its backup never knew.
func epochPrefix(cell *self.Cell) string { return strconv.FormatUint(cell.Epoch, 10) + "-" }

// SeatOwner issues a seat for the owner. how says on what authority, for the record.
func SeatOwner(tx *raftstore.Tx, cell *self.Cell, how string) (*cellwardv1.IssuedSeat, error) {
	prune(tx)
	expires := tx.Now().Add(seatLife).Truncate(time.Second)
	seat := &Seat{Id: epochPrefix(cell) + door.NewID(), Person: Owner, Role: Owner, ExpiresAt: expires.UnixNano()}
	signed, err := token.Issue(cell.Key, token.Claims{
		ID: seat.Id, Subject: seat.Person, Audience: cell.Scope, Expires: expires,
		Grants: []token.Grant{token.Retrieve, token.Write, token.Govern},
	})
	if err != nil {
		return nil, fmt.Errorf("issue a seat: %w", err)
	}
	seats.Put(tx, seat)
	subject := record.Subject{"person": seat.Person, "role": seat.Role, "how": how, "expires_at": expires.UTC().Format(time.RFC3339)}
	issued := &cellwardv1.IssuedSeat{Token: signed, Id: seat.Id, Role: seat.Role, ExpiresAt: door.Time(seat.ExpiresAt)}
	return issued, record.Act(tx, cell, seat.Person, "seat.issued", "seats/"+seat.Id, subject)
}

// prune forgets some seats that expired long enough ago for every node's clock
// to agree. Each new seat does this, so the table stays small with no loop.
func prune(tx *raftstore.Tx) {
	pruned := 0
	for seat := range byExpiry.Scan(tx, raftstore.Range{}) {
		if pruned++; pruned > pruneBatch || seat.ExpiresAt > tx.Now().Add(-seatLife).UnixNano() {
			return
		}
		seats.Delete(tx, raftstore.Text(seat.Id))
	}
}

// Stands returns door.ErrNotSeated if a seat has expired or been ended. A seat
// that tx does not know stands: a follower may not have heard of it yet.
func Stands(tx *raftstore.Tx, cell *self.Cell, seat *token.Seat) error {
	if !tx.Now().Before(seat.Expires) || !strings.HasPrefix(seat.Chain[0], epochPrefix(cell)) {
		return door.ErrNotSeated
	}
	for _, id := range seat.Chain {
		link, err := seats.Get(tx, raftstore.Text(id))
		if err != nil && !errors.Is(err, raftstore.ErrNotFound) {
			return err
		}
		if link.GetRevoked() {
			return door.ErrNotSeated
		}
	}
	return nil
}

func (s *Seat) show() *cellwardv1.Seat {
	return &cellwardv1.Seat{Id: s.Id, Person: s.Person, Role: s.Role, ExpiresAt: door.Time(s.ExpiresAt), Revoked: s.Revoked}
}
