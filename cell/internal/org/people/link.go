package people

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strings"
	"time"

	"golang.org/x/oauth2"

	"github.com/cellward/cellward/cell/internal/kernel/identity"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

// A link carries a person from a terminal to the page, with no token in a URL.
// It is kept on the seat that made it, so it goes when that does.
var byLink = seats.Index("seat.link", func(s *Seat) raftstore.Key {
	if s.LinkHash == "" {
		return ""
	}
	return raftstore.Text(s.LinkHash)
})

func (s *Seat) linkStands(cell *identity.Cell, now time.Time) bool {
	return !s.Revoked && now.UnixNano() < s.LinkExpiresAt && strings.HasPrefix(s.Id, epochPrefix(cell))
}

func (s *Seat) linkAdmits(verifier string) bool {
	if verifier == "" {
		return s.LinkChallenge == ""
	}
	return s.LinkChallenge == oauth2.S256ChallengeFromVerifier(verifier)
}

// CreateLink implements cellwardv1.SeatServiceServer. No script may call it, or it
// could follow the link itself and say Yes.
func (s SeatService) CreateLink(ctx context.Context, req *cellwardv1.CreateLinkRequest) (*cellwardv1.Link, error) {
	call := rpc.From(ctx)
	if !call.InPerson() {
		return nil, rpc.ErrNotConfirmed
	}
	if req.Challenge != "" && len(req.Challenge) != len(oauth2.S256ChallengeFromVerifier("")) {
		return nil, rpc.Invalid("challenge is the SHA-256 of a verifier, in base64url with no padding")
	}
	return rpc.DoSecret(ctx, s.Store, errNotReplayed, func(tx *raftstore.Tx) (*cellwardv1.Link, error) {
		seat, err := seats.Get(tx, raftstore.Text(call.Seat.ID))
		if err != nil {
			return nil, err
		}
		if len(slices.Collect(live(tx, seat.Person))) >= maxTokens {
			return nil, rpc.Conflict("%s has %d seats and tokens; revoke some first", seat.Person, maxTokens)
		}
		code := rand.Text()
		seat.LinkHash, seat.LinkChallenge = record.Hash(code), req.Challenge
		seat.LinkExpiresAt = min(tx.Now().Add(linkLife).UnixNano(), seat.ExpiresAt)
		seats.Put(tx, seat)
		link := &cellwardv1.Link{Code: code, ExpiresAt: rpc.Time(seat.LinkExpiresAt)}
		subject := record.Subject{"person": seat.Person}
		return link, record.AppendBy(tx, s.Cell(), call.Who(), "seat.linked", "seats/"+seat.Id, subject)
	})
}

// ClaimLinkedSeat implements cellwardv1.SeatServiceServer. The new seat allows no more
// than the one that made the link, and ends with it, or a stolen seat could be made to last.
func (s SeatService) ClaimLinkedSeat(
	ctx context.Context, req *cellwardv1.ClaimLinkedSeatRequest,
) (*cellwardv1.IssuedSeat, error) {
	cell := s.Cell()
	return s.issueOnce(ctx, func(tx *raftstore.Tx) (*cellwardv1.IssuedSeat, error) {
		maker, err := byLink.Get(tx, raftstore.Text(record.Hash(req.Code)))
		if err != nil && !errors.Is(err, raftstore.ErrNotFound) {
			return nil, err
		}
		if err != nil || !maker.linkStands(cell, tx.Now()) || !maker.linkAdmits(req.Verifier) {
			return nil, rpc.ErrNotConfirmed
		}
		maker.LinkHash, maker.LinkExpiresAt = "", 0
		seats.Put(tx, maker)
		seat := &Seat{
			Id: epochPrefix(cell) + rpc.NewID(), Person: maker.Person, Role: maker.Role, Scope: maker.Scope,
			ExpiresAt: maker.ExpiresAt, Parent: maker.Id, BySecret: maker.BySecret,
		}
		deviceKey := lookUp(tx, maker.Person).sharedDeviceKey(cell)
		return seat.issueTo(tx, cell, grantsOf(maker.Role != person), "followed the link of seat "+maker.Id, deviceKey)
	})
}
