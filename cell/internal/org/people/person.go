// Package people keeps who is of a cell, their authenticators and their seats.
package people

import (
	"github.com/cellward/cellward/cell/internal/kernel/hold"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/did/token"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

// The roles. Owner is also the name of whoever holds the cell's secret.
const (
	Owner  = "owner"
	master = "master"
	person = "person"
	script = "script" // of a token
)

// The statuses of a person.
const (
	unenrolled = "unenrolled"
	enrolled   = "enrolled"
	suspended  = "suspended"
	lapsed     = "lapsed" // only shown, for one who is enrolled and whose account has lapsed
	left       = "left"
	revoked    = "revoked"
)

// Operator begins the name of whoever starts a node, in a chain. No person can have it.
const Operator = "operator"

var (
	persons  = raftstore.NewTable("person", (*Person).key)
	byMaster = persons.Index("person.master", func(p *Person) raftstore.Key {
		if !p.governs() {
			return ""
		}
		return p.key()
	})
)

func (p *Person) key() raftstore.Key { return raftstore.Text(p.Name) }
func (p *Person) ref() string        { return "people/" + p.Name }

// isMember reports whether there is such a person, and they are still of the cell.
func (p *Person) isMember() bool {
	return p != nil && (p.Status == enrolled || p.Status == unenrolled || p.Status == suspended)
}

func (p *Person) governs() bool { return p.isMember() && p.Role != person }

// isAway reports whether a person is kept out for now: by a restore, or by their provider.
func (p *Person) isAway() bool { return p.GetStatus() == suspended || p.GetAccount().GetLapsed() }

// isActive reports whether a person may log in.
func (p *Person) isActive() bool { return p.GetStatus() == enrolled && !p.isAway() }

func (p *Person) shownStatus() string {
	if p.Status == enrolled && p.isAway() {
		return lapsed
	}
	return p.Status
}

// lookUp returns nil if nobody ever had the name.
func lookUp(tx *raftstore.Tx, name string) *Person {
	p, _ := persons.Get(tx, raftstore.Text(name)) // any fault but a missing row is kept by the transaction
	return p
}

// findMember returns a person who is of the cell, or a 404.
func findMember(tx *raftstore.Tx, name string) (*Person, error) {
	p := lookUp(tx, name)
	if !p.isMember() {
		return nil, rpc.Missing("there is no person named %s in this cell", rpc.Quote(name))
	}
	return p, nil
}

// Found writes the owner of a new cell, who is its first master.
func Found(tx *raftstore.Tx, universe token.Scope) {
	persons.Put(tx, &Person{Name: Owner, Role: Owner, Scope: string(universe), Status: unenrolled})
}

// ByLevel returns the names of the cell's people by their levels.
func ByLevel(tx *raftstore.Tx) map[token.Scope][]string {
	byScope := make(map[token.Scope][]string)
	for p := range persons.Scan(tx, raftstore.Range{}) {
		if at := token.Scope(p.Scope); p.isMember() {
			byScope[at] = append(byScope[at], p.Name)
		}
	}
	return byScope
}

// A Directory is the hold.People of a cell.
type Directory struct{ service *Service }

// Masters implements hold.People. It leaves out those who are suspended or lapsed.
func (Directory) Masters(tx *raftstore.Tx) (names []string) {
	for p := range byMaster.Scan(tx, raftstore.Range{}) {
		if !p.isAway() {
			names = append(names, p.Name)
		}
	}
	return names
}

// IsMember implements hold.People. Someone who has lapsed may well have been dismissed, so is none.
func (Directory) IsMember(tx *raftstore.Tx, name string) bool {
	p := lookUp(tx, name)
	return p.isMember() && !p.Account.GetLapsed()
}

// CheckCode implements hold.People.
func (d Directory) CheckCode(tx *raftstore.Tx, name, code string) (hold.Verdict, error) {
	return checkSeatedCode(tx, d.service.Cell(), lookUp(tx, name), code)
}

func (p *Person) show(tx *raftstore.Tx) *cellwardv1.Person {
	shown := &cellwardv1.Person{Name: p.Name, Role: p.Role, Scope: p.Scope, Status: p.shownStatus()}
	shown.Issuer, shown.Groups = p.Account.GetIssuer(), p.Account.GetGroups()
	shown.Passkeys = int32(len(passkeysOf(tx, p.Name)))
	until := max(p.AtLogin.GetLockedUntil(), strangers(tx).Guesses.LockedUntil)
	if p.takesCode() && until > tx.Now().UnixNano() {
		shown.LockedUntil = rpc.Time(until)
	}
	return shown
}
