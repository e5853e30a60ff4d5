package people

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/hold"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/did/token"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

// Whoever enrols a person sees their authenticator, and so can be them. A master could
// thus pass for two people, were it not that an enrolment waits for another master.
// Until then the newcomer is no person of the cell, and has only a row here.
var newcomers = raftstore.NewTable("newcomer", func(n *Newcomer) raftstore.Key { return raftstore.Text(n.Name) })

type enrolment struct {
	Person string      `json:"person"`
	Scope  token.Scope `json:"scope"`
	// The hash of the sealed secret, so that the Yes is for one authenticator alone.
	Authenticator string `json:"authenticator"`
}

type firstEnrolment struct {
	enrolment
	By string `json:"by"`
}

func errSuperseded(name string) error {
	return rpc.Conflict("a later enrolment of %s has taken this one's place", name)
}

func (s *Service) otherMasters(tx *raftstore.Tx, than string) []string {
	return slices.DeleteFunc(s.Holds.People.Masters(tx), func(name string) bool { return name == than })
}

func (s *Service) admitDeed() *hold.Deed[firstEnrolment] {
	return &hold.Deed[firstEnrolment]{
		Kind: "person.enrol",
		Weigh: func(tx *raftstore.Tx, e firstEnrolment) (hold.Terms, error) {
			n, _ := newcomers.Get(tx, raftstore.Text(e.Person)) // any fault but a missing row is kept by the transaction
			switch {
			case record.Hash(n.GetSealedSecret()) != e.Authenticator:
				return hold.Terms{}, errSuperseded(e.Person)
			case !lookUp(tx, e.By).governs():
				return hold.Terms{}, rpc.Conflict("%s, who saw the authenticator, is no longer a master", e.By)
			}
			others := s.otherMasters(tx, e.By)
			words := fmt.Sprintf("Enrol %s, at %s. Whoever has the authenticator that %s was shown will be %[1]s.",
				e.Person, e.Scope, e.By)
			return hold.Terms{
				Class: hold.Consequential, Words: words,
				AboveLevels: true, Approvers: others, FourEyes: len(others) > 0,
			}, nil
		},
		Impact: func(_ *raftstore.Tx, e firstEnrolment) ([]*hold.Touch, error) {
			words := "will read and ask at " + string(e.Scope) + ", and count as someone other than " + e.By
			return []*hold.Touch{{Kind: "person", Name: e.Person, Words: words}}, nil
		},
		Run: func(tx *raftstore.Tx, on hold.Occasion, e firstEnrolment) error {
			n, err := newcomers.Get(tx, raftstore.Text(e.Person))
			if err != nil {
				return err
			}
			if err := named(tx, e.Person).enrol(tx, on.Cause, e.Scope, n.SealedSecret); err != nil {
				return err
			}
			return on.Done(tx, "%s is enrolled, and their authenticator works.", e.Person)
		},
	}
}

func (s *Service) reenrolDeed() *hold.Deed[enrolment] {
	return &hold.Deed[enrolment]{
		Kind: "person.reenrol",
		Weigh: func(tx *raftstore.Tx, e enrolment) (hold.Terms, error) {
			if record.Hash(lookUp(tx, e.Person).GetSealedNext()) != e.Authenticator {
				return hold.Terms{}, errSuperseded(e.Person)
			}
			return grave("Give %s a new authenticator, at %s, and end their seats and tokens. Whoever has it will be %[1]s.",
				e.Person, e.Scope), nil
		},
		Impact: func(tx *raftstore.Tx, e enrolment) ([]*hold.Touch, error) { return seatsOf(tx, e.Person), nil },
		Run: func(tx *raftstore.Tx, on hold.Occasion, e enrolment) error {
			p := lookUp(tx, e.Person)
			if err := s.replace(tx, on.Cause, p, e.Scope, p.SealedNext); err != nil {
				return err
			}
			return on.Done(tx, "The new authenticator of %s works, and the old one does not.", p.Name)
		},
	}
}

// named returns the person with a name, or one who has yet to be enrolled.
func named(tx *raftstore.Tx, name string) *Person {
	return cmp.Or(lookUp(tx, name), &Person{Name: name, Role: person, Status: unenrolled})
}

// enrol gives a person an authenticator, or with nil none, in place of their old one and their passkeys.
// Someone who had gone comes back with no account.
func (p *Person) enrol(tx *raftstore.Tx, cause record.Cause, scope token.Scope, sealed []byte) error {
	again := p.Status != unenrolled
	if again {
		endSeats(tx, p.Name)
	}
	if !p.isMember() {
		p.Role, p.Account = person, nil
	}
	if p.Role == person {
		p.Scope = string(scope)
	}
	newcomers.Delete(tx, p.key())
	dropPasskeys(tx, p.Name)
	fresh := &Person{
		Name: p.Name, Role: p.Role, Scope: p.Scope, Status: enrolled, SealedSecret: sealed, Account: p.Account,
	}
	fresh.save(tx)
	return cause.Append(tx, "person.enrolled", p.ref(), record.Subject{"role": p.Role, "scope": p.Scope, "again": again})
}

// replace enrols a person who may have had an authenticator. That ends any suspension.
func (s *Service) replace(tx *raftstore.Tx, cause record.Cause, p *Person, scope token.Scope, sealed []byte) error {
	if p.Status == suspended {
		s.owners.Resume(tx, p.Name)
	}
	return p.enrol(tx, cause, scope, sealed)
}

func checkNewName(name string) error {
	if err := token.CheckName(name); err != nil {
		return rpc.Invalid("name: %v", err)
	}
	if name == Operator || ask.IsOffice(name) {
		return rpc.Invalid("the name %s is the kernel's own; choose another", name)
	}
	return nil
}

// levelFor returns the level at which a person is to be enrolled: the one asked for, or else the one that they had.
func (s *Service) levelFor(tx *raftstore.Tx, p *Person, asked string) (token.Scope, error) {
	scope, err := s.Asks.Level(tx, s.Cell().Scope, cmp.Or(asked, p.Scope))
	if err == nil && p.governs() && scope != s.Cell().Scope {
		return "", rpc.Invalid("%s governs the whole cell, and cannot be confined to %s", p.Name, scope)
	}
	return scope, err
}

// EnrollPerson implements cellwardv1.PersonServiceServer. No script may call it,
// or it could enrol a person of its own and say Yes as them.
func (s *Service) EnrollPerson(
	ctx context.Context, req *cellwardv1.EnrollPersonRequest,
) (*cellwardv1.Enrolment, error) {
	call, name := rpc.From(ctx), rpc.Name(req.Name)
	if !call.InPerson() {
		return nil, rpc.ErrNotConfirmed
	}
	if err := checkNewName(name); err != nil {
		return nil, err
	}
	if req.Proof != "" {
		key, err := token.CheckProof(s.Identity.Secret(), req.Proof, call.Began)
		if err != nil {
			return nil, rpc.ErrNotConfirmed
		}
		proven := *call
		proven.Key = key
		proven.Seat = nil // a proof works once, at whichever door
		ctx = rpc.With(ctx, &proven)
	}
	return rpc.DoSecret(ctx, s.Store, errNotReplayed, func(tx *raftstore.Tx) (*cellwardv1.Enrolment, error) {
		return s.enroll(tx, call, name, req)
	})
}

func (s *Service) enroll(
	tx *raftstore.Tx, call *rpc.Call, name string, req *cellwardv1.EnrollPersonRequest,
) (*cellwardv1.Enrolment, error) {
	cell, p := s.Cell(), named(tx, name)
	// The secret opens every authenticator in a backup anyway. Without this, one of two
	// masters who lost theirs could never be replaced, since that takes both.
	if req.Proof != "" && !p.governs() {
		return nil, rpc.ErrNotConfirmed
	}
	scope, err := s.levelFor(tx, p, req.Scope)
	if err != nil {
		return nil, err
	}
	uri, sealed, err := newAuthenticator(cell, name)
	if err != nil {
		return nil, err
	}
	shown := &cellwardv1.Enrolment{Name: name, OtpauthUri: uri}
	direct := func(through ...string) record.Cause {
		return record.DirectCause(tx, cell, append(call.Who(), through...), p.ref(), "enrol "+name)
	}
	e := enrolment{name, scope, record.Hash(sealed)}
	var held *ask.Ask
	switch {
	case req.Proof != "":
		err = s.replace(tx, direct("the cell's secret"), p, scope, sealed)
	case p.Status != unenrolled:
		p.SealedNext = sealed
		persons.Put(tx, p)
		held, err = s.reenrol.Begin(tx, call, e)
	case len(s.otherMasters(tx, call.Caller())) > 0:
		newcomers.Put(tx, &Newcomer{Name: name, SealedSecret: sealed})
		held, err = s.admit.Begin(tx, call, firstEnrolment{e, call.Caller()})
	default:
		err = p.enrol(tx, direct(), scope, sealed)
	}
	shown.HoldId = held.GetHoldId()
	return shown, err
}
