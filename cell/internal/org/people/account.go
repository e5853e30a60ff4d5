package people

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/did/token"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

// This file is what the company's provider can do to people: bring a new one, give them a level and groups, and shut
// them out. It never gives anyone a role, a master's seat, or a name that another has had.

var (
	byAccount = persons.Index("person.account", func(p *Person) raftstore.Key {
		if p.Account == nil {
			return ""
		}
		return accountKey(p.Account.Issuer, p.Account.Subject)
	})
	memberships = raftstore.NewTable("membership", (*Membership).key)
)

func accountKey(issuer, subject string) raftstore.Key {
	return raftstore.Text(record.Hash(issuer + "\n" + subject))
}

func (m *Membership) key() raftstore.Key { return raftstore.Text(m.Group).Text(m.Person) }

// save stores a person whose status or account may have changed, with the groups for which their Yes now counts.
func (p *Person) save(tx *raftstore.Tx) {
	for _, group := range lookUp(tx, p.Name).GetAccount().GetGroups() {
		memberships.Delete(tx, (&Membership{Group: group, Person: p.Name}).key())
	}
	persons.Put(tx, p)
	if p.isActive() {
		for _, group := range p.Account.GetGroups() {
			memberships.Put(tx, &Membership{Group: group, Person: p.Name})
		}
	}
}

// Members implements hold.People.
func (Directory) Members(tx *raftstore.Tx, group string) (names []string) {
	for m := range memberships.Scan(tx, raftstore.Range{Prefix: raftstore.Text(group)}) {
		names = append(names, m.Person)
	}
	return names
}

// AccountOf returns nil unless a person is of the cell, and follows an account.
func AccountOf(tx *raftstore.Tx, name string) *Account {
	if p := lookUp(tx, name); p.isMember() {
		return p.Account
	}
	return nil
}

// A Vouching is the provider's word for someone, in the cell's terms.
type Vouching struct {
	Issuer, Subject string
	Name            string // as the provider has it
	Scope           token.Scope
	Groups          []string // sorted
}

var notOfNames = regexp.MustCompile(`[^a-z0-9_]+`)

// nameFrom returns the name that Ada.Lovelace@example.com would have here: ada-lovelace. It may be empty.
func nameFrom(theirs string) string {
	const longest = 41 // leaves room for a suffix
	local, _, _ := strings.Cut(rpc.Name(theirs), "@")
	plain := strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Mn, r) {
			return -1
		}
		return r
	}, norm.NFD.String(local))
	name := strings.TrimLeft(notOfNames.ReplaceAllString(plain, "-"), "-")
	return strings.TrimRight(name[:min(len(name), longest)], "-")
}

// newcomer returns the person that an account is to be. Where another account has the name, this one gets a suffix.
// Where someone who was enrolled here has it they may be the same person, who must not count as two.
func (v Vouching) newcomer(tx *raftstore.Tx) (*Person, error) {
	name := nameFrom(v.Name)
	suffix := "-" + record.Hash(v.Issuer + "\n" + v.Subject)[:6]
	switch holder := lookUp(tx, name); {
	case name == "":
		name = "person" + suffix
	case name == Owner, checkNewName(name) != nil, holder.GetAccount() != nil:
		name += suffix
	case holder.isMember():
		return nil, rpc.Conflict("%s was enrolled in this cell before. If that is you, log in as you used to, "+
			"and join your account under House, People", name)
	}
	if lookUp(tx, name) != nil {
		return nil, Refusal{"provider", "the name is that of someone who has gone", name}
	}
	return &Person{Name: name, Role: person, Status: unenrolled}, nil
}

// SignIn returns who an account is, whom it enrols if they are new, and their seat. A master is given none.
func (s *Service) SignIn(tx *raftstore.Tx, v Vouching) (string, *cellwardv1.IssuedSeat, error) {
	cell := s.Cell()
	p, err := byAccount.Get(tx, accountKey(v.Issuer, v.Subject))
	if err != nil { // any fault but a missing row is kept by the transaction
		p, err = v.newcomer(tx)
		if err != nil {
			return "", nil, err
		}
		cause := record.DirectCause(tx, cell, []string{p.Name, "the provider"}, p.ref(), "enrol "+p.Name)
		if err := p.enrol(tx, cause, v.Scope, nil); err != nil {
			return "", nil, err
		}
	} else if p.Status != enrolled {
		return "", nil, Refusal{"provider", "the person is " + p.Status, p.Name}
	}
	if err := s.Vouch(tx, p.Name, v); err != nil || p.governs() {
		return p.Name, nil, err
	}
	seat, grants := lookUp(tx, p.Name).newSeat(cell, tx.Now())
	seat.SignedInAt = tx.Now().UnixNano()
	issued, err := seat.issue(tx, cell, grants, "signed in with the provider")
	return p.Name, issued, err
}

// Join has a person who was enrolled here follow an account. Their seat says that they are that person, and the
// provider must say so too, or a stolen seat could be joined to the thief's account.
func (s *Service) Join(tx *raftstore.Tx, name string, v Vouching) error {
	other, _ := byAccount.Get(tx, accountKey(v.Issuer, v.Subject)) // any fault but a missing row is kept likewise
	switch p := lookUp(tx, name); {
	case p.Role == Owner:
		return rpc.Conflict("the owner is whoever holds the cell's secret, and follows no account")
	case other != nil && other.Name != name:
		return rpc.Conflict("that account is %s here", other.Name)
	case other == nil && p.Account != nil:
		return rpc.Conflict("%s follows another account", name)
	case other == nil && nameFrom(v.Name) != name:
		return rpc.Conflict("the provider calls you %s, and you are %s here; sign in under that name, "+
			"and have a master revoke this one", rpc.Quote(nameFrom(v.Name)), name)
	}
	return s.Vouch(tx, name, v)
}

// Vouch brings a person to what the provider says of them. What they had at a level that they have lost ends.
func (s *Service) Vouch(tx *raftstore.Tx, name string, v Vouching) error {
	p := lookUp(tx, name)
	was, had := p.Account, token.Scope(p.Scope)
	if p.Role == person {
		p.Scope = string(v.Scope)
	}
	if was != nil && !was.Lapsed && slices.Equal(was.Groups, v.Groups) && p.Scope == string(had) {
		return nil
	}
	p.Account = &Account{Issuer: v.Issuer, Subject: v.Subject, Groups: v.Groups}
	p.save(tx)
	cause := record.OwnCause(s.Cell())
	subject := record.Subject{
		"issuer": v.Issuer, "subject_sha256": record.Hash(v.Subject), "scope": p.Scope, "groups": v.Groups,
	}
	if err := cause.Append(tx, "person.vouched", p.ref(), subject); err != nil {
		return err
	}
	if !token.Scope(p.Scope).Contains(had) {
		endSeats(tx, name)
		return s.owners.Orphan(tx, cause, name)
	}
	if was.GetLapsed() {
		s.owners.Resume(tx, name)
	}
	return nil
}

// Lapse shuts a person out until the provider vouches for them again. Unless it is final, their seats then work again.
func (s *Service) Lapse(tx *raftstore.Tx, name, why string, final bool) error {
	p := lookUp(tx, name)
	if p.Account.Lapsed && !final {
		return nil
	}
	if final {
		endSeats(tx, name)
	}
	p.Account.Lapsed = true
	p.save(tx)
	return record.AppendOwn(tx, s.Cell(), "person.lapsed", p.ref(), record.Subject{"why": why, "seats_ended": final})
}

// Show returns a person as the doors give them.
func Show(tx *raftstore.Tx, name string) *cellwardv1.Person { return lookUp(tx, name).show(tx) }
