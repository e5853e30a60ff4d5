package people

import (
	"context"
	"errors"
	"strings"

	"github.com/cellward/cellward/cell/internal/door"
	"github.com/cellward/cellward/cell/internal/record"
	"github.com/cellward/cellward/cell/internal/self"
	"github.com/cellward/cellward/did/token"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

// Service is the doors to seats.
type Service struct {
	cellwardv1.UnimplementedSeatServiceServer
	Store  *raftstore.Store
	Self   *self.Keeper
	Secret *token.SecretChecker
}

// ClaimOwnerSeat implements cellwardv1.SeatServiceServer. The proof's own id is
// its idempotency key, and a repeat is refused: a seat is never given out twice.
func (s *Service) ClaimOwnerSeat(ctx context.Context, req *cellwardv1.ClaimOwnerSeatRequest) (issued *cellwardv1.IssuedSeat, err error) {
	call := *door.From(ctx)
	if call.Key, err = s.Secret.Check(req.Proof, call.Began); err != nil {
		return nil, door.ErrNotConfirmed
	}
	err = s.Store.Update(ctx, func(tx *raftstore.Tx) error {
		_, err := call.Once(tx, func() (_ string, err error) {
			issued, err = SeatOwner(tx, s.Self.Cell(), "proved the cell's secret")
			return "", err
		})
		if err == nil && issued == nil {
			return door.Conflict("this proof was used before; log in again")
		}
		return err
	})
	return issued, err
}

// ListSeats implements cellwardv1.SeatServiceServer.
func (s *Service) ListSeats(ctx context.Context, req *cellwardv1.ListSeatsRequest) (*cellwardv1.ListSeatsResponse, error) {
	page := &cellwardv1.ListSeatsResponse{}
	return page, s.Store.View(ctx, func(tx *raftstore.Tx) (err error) {
		page.Seats, page.NextPageToken, err = door.Page(req, func(after raftstore.Key, add func(raftstore.Key, *cellwardv1.Seat) bool) {
			for seat := range seats.Scan(tx, raftstore.Range{After: after}) {
				current := seat.ExpiresAt > tx.Now().UnixNano() && strings.HasPrefix(seat.Id, epochPrefix(s.Self.Cell()))
				if current && !add(raftstore.Text(seat.Id), seat.show()) {
					return
				}
			}
		})
		return err
	})
}

// RevokeSeat implements cellwardv1.SeatServiceServer.
func (s *Service) RevokeSeat(ctx context.Context, req *cellwardv1.RevokeSeatRequest) (shown *cellwardv1.Seat, err error) {
	call := door.From(ctx)
	err = s.Store.Update(ctx, func(tx *raftstore.Tx) error {
		seat, err := seats.Get(tx, raftstore.Text(req.Id))
		if errors.Is(err, raftstore.ErrNotFound) {
			return door.Missing("there is no seat %s", door.Quote(req.Id))
		} else if err != nil {
			return err
		}
		_, err = call.Once(tx, func() (string, error) {
			if seat.Revoked {
				return "", nil
			}
			seat.Revoked = true
			seats.Put(tx, seat)
			return "", record.Act(tx, s.Self.Cell(), call.Caller(), "seat.revoked", "seats/"+seat.Id, record.Subject{"person": seat.Person})
		})
		shown = seat.show()
		return err
	})
	return shown, err
}
