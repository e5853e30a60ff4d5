package people

import (
	"errors"
	"fmt"

	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/hold"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/did/token"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

// A Keeper is the acts on people, and their doors.
type Keeper struct {
	cellwardv1.UnimplementedPersonServiceServer
	il     *hold.Interlock
	secret *token.SecretChecker
	hooks  Hooks

	admit          *hold.Deed[firstEnrolment]
	reenrol        *hold.Deed[enrolment]
	reinstate      *hold.Deed[reinstatement]
	declare, expel *hold.Deed[who]
}

// Hooks reach what people own in higher layers.
type Hooks struct {
	// Owns lists what would stop if a person went.
	Owns func(tx *raftstore.Tx, person string) []*hold.Touch
	// Gone is told when they have.
	Gone func(tx *raftstore.Tx, cause record.Cause, person string) error
	// Back is told when a person's suspension ends.
	Back func(tx *raftstore.Tx, person string)
}

type who struct {
	Person string `json:"person"`
}

func grave(format string, args ...any) hold.Terms {
	return hold.Terms{Class: hold.Grave, AboveLevels: true, Words: fmt.Sprintf(format, args...)}
}

// NewKeeper defines the acts on people. They are the masters' business, whatever
// approvers a level names.
func NewKeeper(il *hold.Interlock, secret *token.SecretChecker, hooks Hooks) *Keeper {
	k := &Keeper{il: il, secret: secret, hooks: hooks}
	k.admit = k.admitDeed()
	k.reenrol = k.reenrolDeed()
	k.reinstate = k.reinstateDeed()

	k.declare = hold.Deed[who]{
		Kind: "person.master",
		Weigh: func(tx *raftstore.Tx, w who) (hold.Terms, error) {
			p, err := standing(tx, w.Person)
			if err != nil {
				return hold.Terms{}, err
			}
			if p.governs() {
				return hold.Terms{}, rpc.Conflict("%s is a master already", p.Name)
			}
			if p.Status == suspended {
				return hold.Terms{}, rpc.Conflict("%s is suspended; reinstate them first", p.Name)
			}
			terms := grave("Make %s a master, who governs the whole cell and confirms grave acts.", p.Name)
			terms.Binding = record.Hash(p.SealedSecret)
			return terms, nil
		},
		Impact: func(tx *raftstore.Tx, w who) ([]*hold.Touch, error) {
			touches := []*hold.Touch{{Kind: "person", Name: w.Person, Words: "will see every level, and can enrol people and confirm any hold that names no approvers"}}
			for _, name := range il.People.Masters(tx) {
				touches = append(touches, &hold.Touch{Kind: "person", Name: name, Words: "will need another master's click for a grave act"})
			}
			return touches, nil
		},
		Run: func(tx *raftstore.Tx, on hold.Occasion, w who) error {
			p := lookUp(tx, w.Person)
			p.Role, p.Scope = master, on.Scope
			persons.Put(tx, p)
			return errors.Join(on.Append(tx, "person.declared", p.ref(), record.Subject{"role": master}), on.Done(tx, "%s is a master. Seats that they take from now on govern.", p.Name))
		},
	}.In(il)

	k.expel = hold.Deed[who]{
		Kind: "person.revoke",
		Weigh: func(tx *raftstore.Tx, w who) (hold.Terms, error) {
			p, err := standing(tx, w.Person)
			if err != nil {
				return hold.Terms{}, err
			}
			terms := grave("Take %s out of the cell, end their seats and tokens, and rest their intentions.", p.Name)
			switch p.Role {
			case Owner:
				return terms, errOwnerStays
			case person: // a master is different: one could otherwise make themselves the only one
				terms.Class = hold.Routine
			}
			return terms, nil
		},
		Impact: func(tx *raftstore.Tx, w who) ([]*hold.Touch, error) {
			return append(seatsOf(tx, w.Person), hooks.Owns(tx, w.Person)...), nil
		},
		Run: func(tx *raftstore.Tx, on hold.Occasion, w who) error {
			return errors.Join(k.part(tx, on.Cause, lookUp(tx, w.Person), revoked), on.Done(tx, "%s is no longer of the cell.", w.Person))
		},
	}.In(il)

	il.Desk.Learn(ask.Phrase{
		Say: "declare ada a master", Does: "Makes a person a master. It is grave.", Kind: ask.Objective, Governing: true,
		Opens: "declare make", Parse: ask.Pattern(`(?:declare|make) (\S+) (?:as )?a master`),
		Do: func(tx *raftstore.Tx, a *ask.Ask, m []string) error {
			return k.declare.Ask(tx, a, who{rpc.Name(m[0])})
		},
	})
	return k
}

var errOwnerStays = rpc.Conflict("the owner is whoever holds the cell's secret, and can neither leave nor be revoked")

// part takes a person out of the cell. Their name stays taken.
func (k *Keeper) part(tx *raftstore.Tx, cause record.Cause, p *Person, status string) error {
	endSeats(tx, p.Name)
	persons.Put(tx, &Person{Name: p.Name, Role: p.Role, Scope: p.Scope, Status: status})
	return errors.Join(cause.Append(tx, "person."+status, p.ref(), record.Subject{"role": p.Role}), k.hooks.Gone(tx, cause, p.Name))
}
