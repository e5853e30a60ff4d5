package people

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"time"

	"github.com/cellward/cellward/cell/internal/kernel/hold"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/did/token"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

// An invitation lets a person make their own passkey or authenticator. Whoever invites could use it themselves,
// so it holds as an enrolment does. But it works once, so the person would know.
var (
	invitations = raftstore.NewTable("invitation", func(i *Invitation) raftstore.Key { return raftstore.Text(i.Person) })
	byCode      = invitations.Index("invitation.code", func(i *Invitation) raftstore.Key {
		return raftstore.Text(i.CodeHash)
	})
)

type inviting struct {
	Person     string      `json:"person"`
	Scope      token.Scope `json:"scope"`
	Invitation string      `json:"invitation"` // the hash of its code
	By         string      `json:"by"`
}

// standing returns what a name stands for now. An invitation for one person must not replace another.
func standing(tx *raftstore.Tx, name string) string {
	p := named(tx, name)
	return record.Hash(strings.Join([]string{p.Role, p.Status, p.credentials(tx), p.Account.GetSubject()}, " "))
}

// void says why an invitation can no longer be used, or "". It is one of a few phrases.
func (s *Service) void(tx *raftstore.Tx, i *Invitation) string {
	by := lookUp(tx, i.By)
	switch {
	case i.Used:
		return "it was used"
	case tx.Now().UnixNano() >= i.ExpiresAt, i.Epoch != s.Cell().Epoch:
		return "it has expired"
	case !by.governs() || by.isAway():
		return "whoever made it is no longer a master"
	case standing(tx, i.Person) != i.Standing:
		return "its person has changed since it was made"
	}
	return ""
}

func (s *Service) inviteDeed() *hold.Deed[inviting] {
	find := func(tx *raftstore.Tx, of inviting) (*Invitation, error) {
		i, err := byCode.Get(tx, raftstore.Text(of.Invitation))
		if err != nil { // any fault but a missing row is kept by the transaction
			return nil, errSuperseded(of.Person)
		}
		if why := s.void(tx, i); why != "" {
			return nil, rpc.Conflict("the invitation of %s cannot be used, since %s", of.Person, why)
		}
		return i, nil
	}
	return &hold.Deed[inviting]{
		Kind: "person.invite",
		Weigh: func(tx *raftstore.Tx, of inviting) (hold.Terms, error) {
			_, err := find(tx, of)
			return s.invitingTerms(tx, of), err
		},
		Impact: func(tx *raftstore.Tx, of inviting) ([]*hold.Touch, error) {
			words := "will read and ask at " + string(of.Scope) + ", and count as someone other than " + of.By
			return append([]*hold.Touch{{Kind: "person", Name: of.Person, Words: words}}, seatsOf(tx, of.Person)...), nil
		},
		Run: func(tx *raftstore.Tx, on hold.Occasion, of inviting) error {
			i, err := find(tx, of)
			if err != nil {
				return err
			}
			i.Confirmed = true
			invitations.Put(tx, i)
			subject := record.Subject{"scope": i.Scope, "expires_at": time.Unix(0, i.ExpiresAt).UTC().Format(time.RFC3339)}
			if err := on.Append(tx, "person.invited", "people/"+i.Person, subject); err != nil {
				return err
			}
			return on.Done(tx, "The invitation of %s works, once.", i.Person)
		},
	}
}

func (s *Service) invitingTerms(tx *raftstore.Tx, of inviting) hold.Terms {
	whoever := fmt.Sprintf(" Whoever first opens the link that %s was shown will be %s.", of.By, of.Person)
	if named(tx, of.Person).Status != unenrolled {
		return grave("Invite %s again, at %s. Accepting ends their authenticator, passkeys, seats and tokens.%s",
			of.Person, of.Scope, whoever)
	}
	terms := hold.Terms{Class: hold.Routine, Words: fmt.Sprintf("Invite %s, at %s.%s", of.Person, of.Scope, whoever)}
	if others := s.otherMasters(tx, of.By); len(others) > 0 {
		terms.Class, terms.AboveLevels, terms.Approvers, terms.FourEyes = hold.Consequential, true, others, true
	}
	return terms
}

// InvitePerson implements cellwardv1.PasskeyServiceServer. No script may call it, as none may enrol.
func (s passkeyService) InvitePerson(
	ctx context.Context, req *cellwardv1.InvitePersonRequest,
) (*cellwardv1.Invitation, error) {
	call, name := rpc.From(ctx), rpc.Name(req.Name)
	if !call.InPerson() {
		return nil, rpc.ErrNotConfirmed
	}
	if err := checkNewName(name); err != nil {
		return nil, err
	}
	origins, err := s.Site.Origins()
	if err != nil {
		return nil, err
	}
	return rpc.DoSecret(ctx, s.Store, errNotReplayed, func(tx *raftstore.Tx) (*cellwardv1.Invitation, error) {
		if err := hold.CheckUpgraded(tx, "an invitation"); err != nil {
			return nil, err
		}
		scope, err := s.levelFor(tx, named(tx, name), req.Scope)
		if err != nil {
			return nil, err
		}
		code := rand.Text()
		i := &Invitation{
			Person: name, Scope: string(scope), CodeHash: record.Hash(code), By: call.Caller(),
			Standing: standing(tx, name), Epoch: s.Cell().Epoch, ExpiresAt: tx.Now().Add(invitationLife).UnixNano(),
		}
		invitations.Put(tx, i)
		a, err := s.invite.Begin(tx, call, inviting{name, scope, i.CodeHash, i.By})
		return &cellwardv1.Invitation{
			Name: name, Code: code, Url: origins[0] + "/#invitation=" + code, ExpiresAt: rpc.Time(i.ExpiresAt),
			HoldId: a.GetHoldId(),
		}, err
	})
}

// usable returns the invitation with a code, or a Refusal.
func (s *Service) usable(tx *raftstore.Tx, code string) (*Invitation, error) {
	i, err := byCode.Get(tx, raftstore.Text(record.Hash(strings.ToUpper(strings.TrimSpace(code)))))
	if err != nil { // any fault but a missing row is kept by the transaction
		return nil, Refusal{Of: "invitation", Why: "unknown invitation"}
	}
	if why := s.void(tx, i); why != "" {
		return nil, Refusal{"invitation", why, i.Person}
	}
	if !i.Confirmed {
		return nil, Refusal{"invitation", "its hold is not confirmed", i.Person}
	}
	return i, nil
}

func (i *Invitation) appPurpose() string { return "take an authenticator by invitation " + i.CodeHash }

// ReadInvitation implements cellwardv1.PasskeyServiceServer. Each reader is offered a secret of their own.
func (s passkeyService) ReadInvitation(
	ctx context.Context, req *cellwardv1.ReadInvitationRequest,
) (*cellwardv1.ReadInvitationResponse, error) {
	var i *Invitation
	err := s.Store.View(ctx, func(tx *raftstore.Tx) (err error) {
		i, err = s.usable(tx, req.Invitation)
		return err
	})
	if err != nil {
		return nil, s.Refusals.Uniform(ctx, err)
	}
	uri, sealed, err := newAuthenticator(s.Cell(), i.Person)
	return &cellwardv1.ReadInvitationResponse{
		Name: i.Person, Scope: i.Scope, Passkey: s.creationChallenge(i.Person, nil),
		OtpauthUri: uri, OtpauthTicket: NewTicket(s.Cell(), i.appPurpose(), sealed),
	}, err
}

// AcceptInvitation implements cellwardv1.PasskeyServiceServer. Whatever is refused leaves the invitation unused.
func (s passkeyService) AcceptInvitation(
	ctx context.Context, req *cellwardv1.AcceptInvitationRequest,
) (*cellwardv1.IssuedSeat, error) {
	if (req.Passkey == nil) == (req.OtpauthTicket == "") {
		return nil, rpc.Invalid("give passkey, or otpauth_ticket with code, and not both")
	}
	cell := s.Cell()
	return s.issueOnce(ctx, func(tx *raftstore.Tx) (*cellwardv1.IssuedSeat, error) {
		i, err := s.usable(tx, req.Invitation)
		if err != nil {
			return nil, err
		}
		i.Used = true
		invitations.Put(tx, i)
		k, err := s.accept(tx, i, req)
		if err != nil {
			return nil, err
		}
		p := lookUp(tx, i.Person)
		seat, grants := p.newSeat(cell, tx.Now())
		seat.Passkey = k.GetId()
		return seat.issueTo(tx, cell, grants, "accepted an invitation", p.ownDeviceKey(cell))
	})
}

// accept enrols an invitation's person. It returns their passkey, unless they chose an authenticator.
func (s *Service) accept(tx *raftstore.Tx, i *Invitation, req *cellwardv1.AcceptInvitationRequest) (*Passkey, error) {
	cell, p := s.Cell(), named(tx, i.Person)
	var sealed []byte
	if req.Passkey == nil {
		if _, err := OpenTicket(tx, cell, i.appPurpose(), req.OtpauthTicket, &sealed); err != nil {
			return nil, Refusal{"invitation", err.Error(), i.Person}
		}
	}
	cause := record.DirectCause(tx, cell, []string{p.Name, "the invitation of " + i.By}, p.ref(), "enrol "+p.Name)
	if err := s.replace(tx, cause, p, token.Scope(i.Scope), sealed); err != nil {
		return nil, err
	}
	if req.Passkey != nil {
		return s.register(tx, cause, p.Name, req.Label, req.Passkey)
	}
	verdict, err := lookUp(tx, p.Name).check(tx, cell, req.Code, source{"invitation", &Guesses{}, loginBudget})
	if err == nil && verdict != hold.CodeRight {
		err = rpc.Invalid("that is not the code that this authenticator gives now; scan it, and give its next code")
	}
	return nil, err
}
