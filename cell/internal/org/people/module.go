package people

import (
	"fmt"

	"google.golang.org/grpc"

	"github.com/cellward/cellward/cell/internal/kernel"
	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/hold"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

// A Service is the acts on people, and their doors.
type Service struct {
	cellwardv1.UnimplementedPersonServiceServer
	*kernel.Env
	owners Owners

	Site     Site
	Refusals *Refusals

	invite          *hold.Deed[inviting]
	admit           *hold.Deed[firstEnrolment]
	reenrol         *hold.Deed[enrolment]
	reinstate       *hold.Deed[reinstatement]
	declare, revoke *hold.Deed[who]
}

// Owners keeps what people own in later groups.
type Owners interface {
	// Owned lists what would stop if a person went.
	Owned(tx *raftstore.Tx, person string) []*hold.Touch
	// Orphan is told when they have.
	Orphan(tx *raftstore.Tx, cause record.Cause, person string) error
	// Resume is told when a person's suspension ends.
	Resume(tx *raftstore.Tx, person string)
}

type who struct {
	Person string `json:"person"`
}

func grave(format string, args ...any) hold.Terms {
	return hold.Terms{Class: hold.Grave, AboveLevels: true, Words: fmt.Sprintf(format, args...)}
}

// New returns the people of a cell. The acts on them are the masters' business, whatever
// approvers a level names.
func New(env *kernel.Env, owners Owners, site Site) *Service {
	s := &Service{Env: env, owners: owners, Site: site}
	s.Refusals = &Refusals{env: env, paces: make(map[Refusal]*pace)}
	s.invite = s.inviteDeed()
	s.admit = s.admitDeed()
	s.reenrol = s.reenrolDeed()
	s.reinstate = s.reinstateDeed()

	s.declare = &hold.Deed[who]{
		Kind: "person.master",
		Weigh: func(tx *raftstore.Tx, w who) (hold.Terms, error) {
			p, err := findMember(tx, w.Person)
			if err != nil {
				return hold.Terms{}, err
			}
			if p.governs() {
				return hold.Terms{}, rpc.Conflict("%s is a master already", p.Name)
			}
			if p.Status == suspended {
				return hold.Terms{}, rpc.Conflict("%s is suspended; reinstate them first", p.Name)
			}
			if !p.hasCredential(tx) {
				return hold.Terms{}, rpc.Conflict("%s has only the provider's word, which never seats a master; "+
					"have them add a passkey first", p.Name)
			}
			terms := grave("Make %s a master, who governs the whole cell and confirms grave acts.", p.Name)
			terms.Binding = p.credentials(tx)
			return terms, nil
		},
		Impact: func(tx *raftstore.Tx, w who) ([]*hold.Touch, error) {
			touches := []*hold.Touch{{
				Kind: "person", Name: w.Person,
				Words: "will see every level, and can enrol people and confirm any hold that names no approvers",
			}}
			for _, name := range s.Holds.People.Masters(tx) {
				touches = append(touches, &hold.Touch{
					Kind: "person", Name: name, Words: "will need another master's click for a grave act",
				})
			}
			return touches, nil
		},
		Run: func(tx *raftstore.Tx, on hold.Occasion, w who) error {
			p := lookUp(tx, w.Person)
			p.Role, p.Scope = master, on.Scope
			persons.Put(tx, p)
			if p.Account != nil {
				endSeats(tx, p.Name) // or one that the provider gave could click as a master
			}
			if err := on.Append(tx, "person.declared", p.ref(), record.Subject{"role": master}); err != nil {
				return err
			}
			return on.Done(tx, "%s is a master. Seats that they take from now on govern.", p.Name)
		},
	}

	s.revoke = &hold.Deed[who]{
		Kind: "person.revoke",
		Weigh: func(tx *raftstore.Tx, w who) (hold.Terms, error) {
			p, err := findMember(tx, w.Person)
			if err != nil {
				return hold.Terms{}, err
			}
			terms := grave("Take %s out of the cell, end their seats and tokens, and rest their intentions.", p.Name)
			terms.Against = p.Name
			switch p.Role {
			case Owner:
				return terms, errOwnerStays
			case person: // a master is different, so that a stolen seat cannot make itself the only one
				terms.Class = hold.Routine
			}
			return terms, nil
		},
		Impact: func(tx *raftstore.Tx, w who) ([]*hold.Touch, error) {
			return append(seatsOf(tx, w.Person), owners.Owned(tx, w.Person)...), nil
		},
		Run: func(tx *raftstore.Tx, on hold.Occasion, w who) error {
			if err := s.remove(tx, on.Cause, lookUp(tx, w.Person), revoked); err != nil {
				return err
			}
			return on.Done(tx, "%s is no longer of the cell.", w.Person)
		},
	}

	return s
}

// Module returns what people and their seats add to a cell.
func (s *Service) Module() kernel.Module {
	return kernel.Module{
		Name:    "people",
		Needs:   []string{"intent"},
		Deeds:   []hold.Definition{s.admit, s.invite, s.reenrol, s.reinstate, s.declare, s.revoke},
		Phrases: []ask.Phrase{s.declarePhrase()},
		Parts:   kernel.Parts{People: Directory{s}},
		Doors: func(r grpc.ServiceRegistrar) {
			cellwardv1.RegisterPersonServiceServer(r, s)
			cellwardv1.RegisterSeatServiceServer(r, SeatService{Service: s})
			cellwardv1.RegisterPasskeyServiceServer(r, passkeyService{Service: s})
		},
	}
}

func (s *Service) declarePhrase() ask.Phrase {
	return ask.Phrase{
		Say: "declare ada a master", Does: "Makes a person a master. It is grave.", Kind: ask.Objective, Governing: true,
		Opens: "declare make", Parse: ask.Pattern(`(?:declare|make) (\S+) (?:as )?a master`),
		Do: func(tx *raftstore.Tx, a *ask.Ask, m []string) error {
			return s.declare.Ask(tx, a, who{rpc.Name(m[0])})
		},
	}
}

var errOwnerStays = rpc.Conflict("the owner is whoever holds the cell's secret, and can neither leave nor be revoked")

// remove takes a person out of the cell. Their name stays taken.
func (s *Service) remove(tx *raftstore.Tx, cause record.Cause, p *Person, status string) error {
	endSeats(tx, p.Name)
	dropPasskeys(tx, p.Name)
	gone := &Person{Name: p.Name, Role: p.Role, Scope: p.Scope, Status: status}
	if a := p.Account; a != nil {
		gone.Account = &Account{Issuer: a.Issuer, Subject: a.Subject}
	}
	gone.save(tx)
	if err := cause.Append(tx, "person."+status, p.ref(), record.Subject{"role": p.Role}); err != nil {
		return err
	}
	return s.owners.Orphan(tx, cause, p.Name)
}
