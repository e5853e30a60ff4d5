package people

import (
	"cmp"
	"context"
	"errors"
	"slices"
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

// SeatService is the doors to seats.
type SeatService struct {
	cellwardv1.UnimplementedSeatServiceServer
	*Service
}

// ClaimOwnerSeat implements cellwardv1.SeatServiceServer. The proof's own id is
// its idempotency key, and a repeat is refused: a seat is never given out twice.
func (s SeatService) ClaimOwnerSeat(
	ctx context.Context, req *cellwardv1.ClaimOwnerSeatRequest,
) (*cellwardv1.IssuedSeat, error) {
	call := *rpc.From(ctx)
	key, err := token.CheckProof(s.Identity.Secret(), req.Proof, call.Began)
	if err != nil {
		return nil, rpc.ErrNotConfirmed
	}
	call.Key = key
	used := rpc.Conflict("this proof was used before; log in again")
	return rpc.DoSecret(rpc.With(ctx, &call), s.Store, used, func(tx *raftstore.Tx) (*cellwardv1.IssuedSeat, error) {
		return SeatOwner(tx, s.Cell(), "proved the cell's secret")
	})
}

// CreateSeat implements cellwardv1.SeatServiceServer. A stranger learns nothing
// from it: no such person, a wrong or spent code and a lock all give the same error.
func (s SeatService) CreateSeat(
	ctx context.Context, req *cellwardv1.CreateSeatRequest,
) (*cellwardv1.IssuedSeat, error) {
	cell := s.Cell()
	return s.issueOnce(ctx, func(tx *raftstore.Tx) (*cellwardv1.IssuedSeat, error) {
		p := lookUp(tx, rpc.Name(req.Person))
		if right, err := passes(checkLoginCode(tx, cell, p, req.Code, strings.TrimSpace(req.DeviceKey))); !right {
			return nil, err
		}
		seat, grants := p.newSeat(cell, tx.Now())
		return seat.issueTo(tx, cell, grants, "gave an authenticator's code", p.ownDeviceKey(cell))
	})
}

// passes makes a wrong code no error, so that the count of it commits.
func passes(verdict hold.Verdict, err error) (bool, error) {
	if err == nil && verdict == hold.CodeUnusable {
		err = rpc.ErrNotConfirmed
	}
	return err == nil && verdict == hold.CodeRight, err
}

// issueOnce runs issue for the first call with its key. If that gives no seat and
// no error, what it wrote commits and the caller is refused.
func (s *Service) issueOnce(
	ctx context.Context, issue func(*raftstore.Tx) (*cellwardv1.IssuedSeat, error),
) (issued *cellwardv1.IssuedSeat, err error) {
	id, err := rpc.Do(ctx, s.Store, func(tx *raftstore.Tx) (_ string, err error) {
		issued, err = issue(tx)
		return issued.GetId(), err
	})
	switch {
	case err != nil:
		return nil, s.Refusals.Uniform(ctx, err)
	case id == "":
		return nil, rpc.ErrNotConfirmed
	case issued == nil:
		return nil, errNotReplayed
	}
	return issued, nil
}

// CreateToken implements cellwardv1.SeatServiceServer. A token that outlasts its
// seat needs a code, or a stolen seat could be made to last.
func (s SeatService) CreateToken(
	ctx context.Context, req *cellwardv1.CreateTokenRequest,
) (*cellwardv1.IssuedSeat, error) {
	call, cell := rpc.From(ctx), s.Cell()
	if !call.InPerson() {
		return nil, rpc.ErrNotConfirmed
	}
	return s.issueOnce(ctx, func(tx *raftstore.Tx) (*cellwardv1.IssuedSeat, error) {
		scope, err := s.Asks.Level(tx, call.Seat.Audience, req.Scope)
		if err != nil {
			return nil, err
		}
		prove := func() (bool, error) { return s.prove(tx, call.Caller(), req.Code, req.Passkey) }
		t, grants, err := newToken(tx, cell, call, scope, req, prove)
		if t == nil {
			return nil, err
		}
		return t.issue(tx, cell, grants, "narrowed seat "+call.Seat.ID)
	})
}

// newToken returns the token that a person asks for, or nil if that needs them to prove themselves and they fail.
func newToken(
	tx *raftstore.Tx, cell *identity.Cell, call *rpc.Call, scope token.Scope, req *cellwardv1.CreateTokenRequest,
	prove func() (bool, error),
) (*Seat, []token.Grant, error) {
	t, grants, err := narrow(call.Seat, scope, req, tx.Now())
	if err != nil {
		return nil, nil, err
	}
	if len(slices.Collect(live(tx, t.Person))) >= maxTokens {
		return nil, nil, rpc.Conflict("%s has %d seats and tokens; revoke some first", t.Person, maxTokens)
	}
	if t.Parent == "" {
		if right, err := prove(); !right {
			return nil, nil, err
		}
	}
	t.Id = strings.TrimSuffix(epochPrefix(cell), "-") + rpc.ScriptMark + rpc.NewID()
	return t, grants, nil
}

// narrow returns the token that a seat asks for at a scope within its own.
func narrow(
	seat *token.Seat, scope token.Scope, req *cellwardv1.CreateTokenRequest, now time.Time,
) (t *Seat, grants []token.Grant, err error) {
	t = &Seat{
		Person: seat.Subject, Role: script, Scope: string(scope), Label: cmp.Or(rpc.Name(req.Label), script),
		Parent: seat.ID, ExpiresAt: seat.Expires.UnixNano(),
	}
	if err := token.CheckName(t.Label); err != nil {
		return nil, nil, rpc.Invalid("label: %v", err)
	}
	if life := req.Life.AsDuration(); req.Life != nil {
		if life < time.Second || life > longestToken {
			return nil, nil, rpc.Invalid("life takes 1 second to 366 days")
		}
		t.ExpiresAt = now.Add(life).Truncate(time.Millisecond).UnixNano()
		if t.ExpiresAt > seat.Expires.UnixNano() {
			t.Parent = ""
		}
	}
	asked := req.Grants
	if len(asked) == 0 {
		asked = []string{string(token.Retrieve), string(token.Write)}
	}
	for _, name := range asked {
		g := token.Grant(rpc.Name(name))
		switch err := rpc.OneOf("the grant", string(g), string(token.Retrieve), string(token.Write), string(token.Govern)); {
		case err != nil:
			return nil, nil, err
		case !seat.Allows(g):
			return nil, nil, rpc.ErrNotConfirmed
		case g == token.Govern && scope.Parent() != "":
			return nil, nil, rpc.Invalid("govern is a grant over the whole cell, and cannot be confined to %s", scope)
		}
		grants = append(grants, g)
	}
	return t, grants, nil
}

// mayEnd reports whether a seat is the caller's business.
func mayEnd(call *rpc.Call, seat *Seat) bool {
	return call.Governs() || seat.Id == call.Seat.ID || call.InPerson() && seat.Person == call.Caller()
}

// GetOwnSeat implements cellwardv1.SeatServiceServer. It goes by the token, which may
// have been narrowed since the cell issued it.
func (s SeatService) GetOwnSeat(
	ctx context.Context, _ *cellwardv1.GetOwnSeatRequest,
) (shown *cellwardv1.Seat, err error) {
	call := rpc.From(ctx)
	err = s.Store.View(ctx, func(tx *raftstore.Tx) error {
		seat, err := seats.Get(tx, raftstore.Text(call.Seat.Chain[0]))
		if err != nil {
			return err
		}
		shown = seat.show()
		shown.Id, shown.Scope, shown.ExpiresAt = call.Seat.ID, string(call.Seat.Audience),
			rpc.Time(call.Seat.Expires.UnixNano())
		if !call.InPerson() {
			shown.Role = script
		}
		p := lookUp(tx, seat.Person)
		shown.HasCode, shown.Issuer = p.takesCode(), p.GetAccount().GetIssuer()
		for _, key := range publicKeysOf(tx, seat.Person) {
			shown.PasskeyHosts = append(shown.PasskeyHosts, key.Host)
		}
		return nil
	})
	return shown, err
}

// ListSeats implements cellwardv1.SeatServiceServer.
func (s SeatService) ListSeats(
	ctx context.Context, req *cellwardv1.ListSeatsRequest,
) (*cellwardv1.ListSeatsResponse, error) {
	call, page := rpc.From(ctx), &cellwardv1.ListSeatsResponse{}
	scan, r := seats.Scan, raftstore.Range{}
	if !call.Governs() {
		scan, r.Prefix = byPerson.Scan, raftstore.Text(call.Caller())
	}
	return page, s.Store.View(ctx, func(tx *raftstore.Tx) (err error) {
		key := func(seat *Seat) raftstore.Key { return raftstore.Text(seat.Id) }
		page.Seats, page.NextPageToken, err = rpc.PageRows(req, tx, scan, r, key, func(seat *Seat) (*cellwardv1.Seat, error) {
			if seat.ExpiresAt <= tx.Now().UnixNano() || !strings.HasPrefix(seat.Id, epochPrefix(s.Cell())) ||
				!mayEnd(call, seat) {
				return nil, nil
			}
			return seat.show(), nil
		})
		return err
	})
}

// RevokeSeat implements cellwardv1.SeatServiceServer.
func (s SeatService) RevokeSeat(ctx context.Context, req *cellwardv1.RevokeSeatRequest) (*cellwardv1.Seat, error) {
	call := rpc.From(ctx)
	revoke := func(tx *raftstore.Tx) (string, error) {
		seat, err := endable(tx, call, req.Id)
		if err != nil || seat.Revoked {
			return "", err
		}
		seat.end(tx)
		subject := record.Subject{"person": seat.Person}
		return "", record.AppendBy(tx, s.Cell(), call.Who(), "seat.revoked", "seats/"+seat.Id, subject)
	}
	return rpc.DoAndShow(ctx, s.Store, revoke, func(tx *raftstore.Tx, _ string) (*cellwardv1.Seat, error) {
		seat, err := endable(tx, call, req.Id)
		if err != nil {
			return nil, err
		}
		return seat.show(), nil
	})
}

// endable returns the seat with an id, if the caller may end it.
func endable(tx *raftstore.Tx, call *rpc.Call, id string) (*Seat, error) {
	seat, err := seats.Get(tx, raftstore.Text(id))
	switch {
	case errors.Is(err, raftstore.ErrNotFound), err == nil && !call.Sees(seat.Scope):
		return nil, rpc.Missing("there is no seat %s", rpc.Quote(id))
	case err == nil && !mayEnd(call, seat):
		return nil, rpc.ErrNotConfirmed
	}
	return seat, err
}
