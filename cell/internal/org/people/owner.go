package people

import (
	"cmp"

	"github.com/cellward/cellward/cell/internal/kernel/hold"
	"github.com/cellward/cellward/raftstore"
)

// ResetOwner ends all by which anyone is the owner, but for the cell's secret, and the invitations that the owner made.
func ResetOwner(tx *raftstore.Tx) {
	for s := range live(tx, Owner) {
		s.Revoked = true
		seats.Put(tx, s)
	}
	dropPasskeys(tx, Owner)
	for i := range invitations.Scan(tx, raftstore.Range{}) {
		if i.By == Owner && !i.Used {
			invitations.Delete(tx, raftstore.Text(i.Person))
		}
	}
	was := lookUp(tx, Owner)
	persons.Put(tx, &Person{Name: Owner, Role: Owner, Scope: was.Scope, Status: unenrolled})
}

// OwnersSeats lists what ResetOwner would end.
func OwnersSeats(tx *raftstore.Tx) []*hold.Touch {
	touches := []*hold.Touch{{Kind: "person", Name: Owner, Words: "logs in with the new secret, and enrols again"}}
	for s := range live(tx, Owner) {
		words := "ends: " + cmp.Or(s.Label, "a seat") + " of " + Owner
		touches = append(touches, &hold.Touch{Kind: "seat", Name: s.Id, Words: words})
	}
	return touches
}
