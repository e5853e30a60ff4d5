package people

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cellward/cellward/cell/internal/kernel/hold"
	"github.com/cellward/cellward/cell/internal/kernel/identity"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/did/token"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

var (
	seats    = raftstore.NewTable("seat", func(s *Seat) raftstore.Key { return raftstore.Text(s.Id) })
	byPerson = seats.Index("seat.person", func(s *Seat) raftstore.Key { return raftstore.Text(s.Person).Text(s.Id) })
	byExpiry = seats.Index("seat.expiry", func(s *Seat) raftstore.Key {
		return raftstore.Num(uint64(s.ExpiresAt)).Text(s.Id)
	})
)

// A seat's id begins with the epoch that it was issued in. So rebuilding a cell
// ends every seat, even those that its backup never knew.
func epochPrefix(cell *identity.Cell) string { return strconv.FormatUint(cell.Epoch, 10) + "-" }

// SeatOwner issues a seat to whoever holds the cell's secret. how says how that is known, for the record.
func SeatOwner(tx *raftstore.Tx, cell *identity.Cell, how string) (*cellwardv1.IssuedSeat, error) {
	owner := lookUp(tx, Owner)
	seat, grants := owner.newSeat(cell, tx.Now())
	seat.BySecret = true
	return seat.issueTo(tx, cell, grants, how, owner.ownDeviceKey(cell))
}

func (p *Person) newSeat(cell *identity.Cell, now time.Time) (*Seat, []token.Grant) {
	expires := now.Add(seatLife).Truncate(time.Second)
	return &Seat{
		Id: epochPrefix(cell) + rpc.NewID(), Person: p.Name, Role: p.Role, Scope: p.Scope, ExpiresAt: expires.UnixNano(),
	}, grantsOf(p.governs())
}

func grantsOf(governs bool) []token.Grant {
	if governs {
		return []token.Grant{token.Retrieve, token.Write, token.Govern}
	}
	return []token.Grant{token.Retrieve, token.Write}
}

// issue stores a new seat, and signs its token.
func (s *Seat) issue(
	tx *raftstore.Tx, cell *identity.Cell, grants []token.Grant, how string,
) (*cellwardv1.IssuedSeat, error) {
	prune(tx)
	expires := time.Unix(0, s.ExpiresAt)
	signed, err := token.Issue(cell.Key, token.Claims{
		ID: s.Id, Subject: s.Person, Audience: token.Scope(s.Scope), Expires: expires, Grants: grants,
	})
	if err != nil {
		return nil, fmt.Errorf("issue a seat: %w", err)
	}
	seats.Put(tx, s)
	var can []string
	for _, g := range grants {
		can = append(can, string(g))
	}
	subject := record.Subject{
		"person": s.Person, "role": s.Role, "scope": s.Scope, "grants": can, "how": how,
		"expires_at": expires.UTC().Format(time.RFC3339),
	}
	issued := &cellwardv1.IssuedSeat{
		Token: signed, Id: s.Id, Role: s.Role, Scope: s.Scope, ExpiresAt: rpc.Time(s.ExpiresAt),
	}
	issued.Person = s.Person
	return issued, record.AppendBy(tx, cell, []string{s.Person}, "seat.issued", "seats/"+s.Id, subject)
}

// issueTo is issue for a login, whose device is given a key for the next.
func (s *Seat) issueTo(
	tx *raftstore.Tx, cell *identity.Cell, grants []token.Grant, how, deviceKey string,
) (*cellwardv1.IssuedSeat, error) {
	issued, err := s.issue(tx, cell, grants, how)
	if err != nil {
		return nil, err
	}
	issued.DeviceKey = deviceKey
	return issued, nil
}

// live yields a person's seats and tokens that have not expired or been ended.
func live(tx *raftstore.Tx, name string) iter.Seq[*Seat] {
	return func(yield func(*Seat) bool) {
		for s := range byPerson.Scan(tx, raftstore.Range{Prefix: raftstore.Text(name)}) {
			if !s.Revoked && s.ExpiresAt > tx.Now().UnixNano() && !yield(s) {
				return
			}
		}
	}
}

// end revokes a seat, and the tokens and linked seats that end with it.
func (s *Seat) end(tx *raftstore.Tx) {
	s.Revoked = true
	seats.Put(tx, s)
	children := make(map[string][]*Seat)
	for other := range live(tx, s.Person) {
		children[other.Parent] = append(children[other.Parent], other)
	}
	for ending := children[s.Id]; len(ending) > 0; {
		child := ending[0]
		child.Revoked = true
		seats.Put(tx, child)
		ending = append(ending[1:], children[child.Id]...)
	}
}

// endSeats revokes all that a person's authenticator gave them.
func endSeats(tx *raftstore.Tx, name string) {
	for s := range live(tx, name) {
		if !s.BySecret {
			s.Revoked = true
			seats.Put(tx, s)
		}
	}
}

// seatsOf lists what endSeats would end, and then the person's passkeys. Seats come before those that were made
// from them, and the soonest to expire first.
func seatsOf(tx *raftstore.Tx, name string) (touches []*hold.Touch) {
	order := func(a, b *Seat) int {
		return cmp.Or(cmp.Compare(a.Parent, b.Parent), cmp.Compare(a.ExpiresAt, b.ExpiresAt))
	}
	for _, s := range slices.SortedFunc(live(tx, name), order) {
		if !s.BySecret {
			touches = append(touches, &hold.Touch{
				Kind: "seat", Name: s.Id, Words: "ends: " + cmp.Or(s.Label, "a seat") + " of " + name,
			})
		}
	}
	for _, k := range passkeysOf(tx, name) {
		touches = append(touches, &hold.Touch{Kind: "passkey", Name: k.Id, Words: "ends: " + k.Label + " of " + name})
	}
	return touches
}

// prune forgets some seats that expired long enough ago for every node's clock
// to agree. Each new seat does this, so the table stays small with no loop.
func prune(tx *raftstore.Tx) {
	pruned := 0
	for seat := range byExpiry.Scan(tx, raftstore.Range{}) {
		pruned++
		if pruned > pruneBatch || seat.ExpiresAt > tx.Now().Add(-seatLife).UnixNano() {
			return
		}
		seats.Delete(tx, raftstore.Text(seat.Id))
	}
}

// CheckSeat returns rpc.ErrNotSeated if a seat has expired or been ended, or its person has lapsed. A seat
// that tx does not know stands, since a follower may not have heard of it yet, unless an earlier key signed it.
func CheckSeat(tx *raftstore.Tx, cell *identity.Cell, seat *token.Seat) error {
	if !tx.Now().Before(seat.Expires) || !strings.HasPrefix(seat.Chain[0], epochPrefix(cell)) {
		return rpc.ErrNotSeated
	}
	if seat.Issuer != cell.Key.DID() {
		if !slices.Contains(cell.Trusted, seat.Issuer) || !seats.Has(tx, raftstore.Text(seat.Chain[0])) {
			return rpc.ErrNotSeated
		}
	}
	for _, id := range seat.Chain {
		link, err := seats.Get(tx, raftstore.Text(id))
		if err != nil && !errors.Is(err, raftstore.ErrNotFound) {
			return err
		}
		if link.GetRevoked() || link != nil && lookUp(tx, link.Person).GetAccount().GetLapsed() {
			return rpc.ErrNotSeated
		}
	}
	return nil
}

func (s *Seat) show() *cellwardv1.Seat {
	return &cellwardv1.Seat{
		Id: s.Id, Person: s.Person, Role: s.Role, ExpiresAt: rpc.Time(s.ExpiresAt),
		Revoked: s.Revoked, Scope: s.Scope, Label: s.Label,
	}
}
