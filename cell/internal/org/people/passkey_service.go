package people

import (
	"context"
	"slices"

	"github.com/cellward/cellward/cell/internal/client/passkey"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/did/audit"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

// passkeyService is the doors to passkeys and invitations.
type passkeyService struct {
	cellwardv1.UnimplementedPasskeyServiceServer
	*Service
}

// ChallengeLogin implements cellwardv1.PasskeyServiceServer. It names no passkey, so a stranger learns nothing.
func (s passkeyService) ChallengeLogin(
	context.Context, *cellwardv1.ChallengeLoginRequest,
) (*cellwardv1.PasskeyChallenge, error) {
	ticket := NewTicket(s.Cell(), toLogIn, nil)
	return &cellwardv1.PasskeyChallenge{Ticket: ticket, Options: passkey.RequestOptions(challengeOf(ticket), nil)}, nil
}

// ClaimPasskeySeat implements cellwardv1.PasskeyServiceServer.
func (s passkeyService) ClaimPasskeySeat(
	ctx context.Context, req *cellwardv1.ClaimPasskeySeatRequest,
) (*cellwardv1.IssuedSeat, error) {
	return s.issueOnce(ctx, func(tx *raftstore.Tx) (*cellwardv1.IssuedSeat, error) {
		k, _, err := s.verify(tx, loginClaim(req.Passkey, ""))
		if err != nil {
			return nil, err
		}
		p := lookUp(tx, k.Person)
		seat, grants := p.newSeat(s.Cell(), tx.Now())
		seat.Passkey = k.Id
		return seat.issueTo(tx, s.Cell(), grants, "used passkey "+k.Id, p.ownDeviceKey(s.Cell()))
	})
}

// ChallengeYes implements cellwardv1.PasskeyServiceServer.
func (s passkeyService) ChallengeYes(
	ctx context.Context, req *cellwardv1.ChallengeYesRequest,
) (*cellwardv1.PasskeyChallenge, error) {
	call := rpc.From(ctx)
	if !call.InPerson() {
		return nil, rpc.ErrNotConfirmed
	}
	c := &cellwardv1.PasskeyChallenge{Ticket: NewTicket(s.Cell(), toSayYes, nil)}
	return c, s.Store.View(ctx, func(tx *raftstore.Tx) error {
		holds, err := s.Holds.CheckSeen(tx, call, req.Holds)
		challenge := audit.YesChallenge(call.Caller(), holds, c.Ticket)
		c.Options = passkey.RequestOptions(challenge, publicKeysOf(tx, call.Caller()))
		return err
	})
}

// BeginPasskey implements cellwardv1.PasskeyServiceServer.
func (s passkeyService) BeginPasskey(
	ctx context.Context, _ *cellwardv1.BeginPasskeyRequest,
) (c *cellwardv1.PasskeyChallenge, err error) {
	call := rpc.From(ctx)
	if !call.InPerson() {
		return nil, rpc.ErrNotConfirmed
	}
	err = s.Store.View(ctx, func(tx *raftstore.Tx) error {
		c = s.creationChallenge(call.Caller(), publicKeysOf(tx, call.Caller()))
		return s.mayAddPasskey(tx, call)
	})
	return c, err
}

// mayAddPasskey says why the caller can add none. Someone who has no code or passkey to show must have only just
// come from the provider, or a stolen seat could be made to last.
func (s *Service) mayAddPasskey(tx *raftstore.Tx, call *rpc.Call) error {
	seat, err := seats.Get(tx, raftstore.Text(call.Seat.ID))
	if err != nil {
		return err
	}
	switch p := lookUp(tx, call.Caller()); {
	case len(passkeysOf(tx, p.Name)) >= maxPasskeys:
		return rpc.Conflict("%s has %d passkeys; remove one first", p.Name, maxPasskeys)
	case p.Status == unenrolled && len(s.otherMasters(tx, p.Name)) > 0:
		return rpc.Conflict("a first enrolment takes another master's Yes; run `cellward invite %s`", p.Name)
	case p.hasCredential(tx), p.Status == unenrolled:
		return nil
	case seat.SignedInAt < tx.Now().Add(-ticketLife).UnixNano():
		return rpc.Conflict("a first passkey is added within 10 minutes of signing in; sign in again")
	}
	return nil
}

// AddPasskey implements cellwardv1.PasskeyServiceServer.
func (s passkeyService) AddPasskey(
	ctx context.Context, req *cellwardv1.AddPasskeyRequest,
) (*cellwardv1.Passkey, error) {
	call := rpc.From(ctx)
	if !call.InPerson() {
		return nil, rpc.ErrNotConfirmed
	}
	add := func(tx *raftstore.Tx) (string, error) {
		if err := s.mayAddPasskey(tx, call); err != nil {
			return "", err
		}
		p := lookUp(tx, call.Caller())
		if p.hasCredential(tx) {
			if right, err := s.prove(tx, p.Name, req.Code, req.Passkey); !right {
				return "", err
			}
		}
		cause := record.DirectCause(tx, s.Cell(), call.Who(), p.ref(), "add a passkey")
		if p.Status == unenrolled {
			if err := p.enrol(tx, cause, s.Cell().Scope, nil); err != nil {
				return "", err
			}
		}
		k, err := s.register(tx, cause, p.Name, req.Label, req.Made)
		return k.GetId(), err
	}
	shown, err := rpc.DoAndShow(ctx, s.Store, add, func(tx *raftstore.Tx, id string) (*cellwardv1.Passkey, error) {
		if id == "" {
			return nil, nil // the count of a wrong code must commit
		}
		k, err := ownPasskey(tx, call, id)
		if err != nil {
			return nil, err
		}
		return k.show(), nil
	})
	if err == nil && shown == nil {
		return nil, rpc.ErrNotConfirmed
	}
	return shown, s.Refusals.Uniform(ctx, err)
}

func ownPasskey(tx *raftstore.Tx, call *rpc.Call, id string) (*Passkey, error) {
	own := passkeysOf(tx, call.Caller())
	if i := slices.IndexFunc(own, func(k *Passkey) bool { return k.Id == id }); i >= 0 {
		return own[i], nil
	}
	return nil, rpc.Missing("you have no passkey %s; `cellward passkey ls` lists yours", rpc.Quote(id))
}

// ListPasskeys implements cellwardv1.PasskeyServiceServer.
func (s passkeyService) ListPasskeys(
	ctx context.Context, _ *cellwardv1.ListPasskeysRequest,
) (*cellwardv1.ListPasskeysResponse, error) {
	origins, err := s.Site.Origins()
	if err != nil {
		return nil, err
	}
	name, res := rpc.From(ctx).Caller(), &cellwardv1.ListPasskeysResponse{Origins: origins}
	return res, s.Store.View(ctx, func(tx *raftstore.Tx) error {
		for _, k := range passkeysOf(tx, name) {
			res.Passkeys = append(res.Passkeys, k.show())
		}
		return nil
	})
}

// RemovePasskey implements cellwardv1.PasskeyServiceServer. With no credential left, a person's next
// passkey would need no proof.
func (s passkeyService) RemovePasskey(
	ctx context.Context, req *cellwardv1.RemovePasskeyRequest,
) (*cellwardv1.RemovePasskeyResponse, error) {
	call := rpc.From(ctx)
	if !call.InPerson() {
		return nil, rpc.ErrNotConfirmed
	}
	_, err := rpc.Do(ctx, s.Store, func(tx *raftstore.Tx) (string, error) {
		k, err := ownPasskey(tx, call, rpc.Name(req.Id))
		if err != nil {
			return "", err
		}
		passkeys.Delete(tx, k.rowKey())
		p := lookUp(tx, k.Person)
		if !p.hasCredential(tx) {
			return "", rpc.Conflict("that is your only passkey; add another first, or ask a master to invite you again")
		}
		for _, seat := range slices.Collect(live(tx, p.Name)) {
			if seat.Passkey == k.Id {
				seat.end(tx)
			}
		}
		return "", record.AppendBy(tx, s.Cell(), call.Who(), "passkey.removed", p.ref(), record.Subject{"id": k.Id})
	})
	return &cellwardv1.RemovePasskeyResponse{}, err
}
