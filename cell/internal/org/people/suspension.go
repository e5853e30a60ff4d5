package people

import (
	"context"
	"fmt"
	"slices"

	"github.com/cellward/cellward/cell/internal/kernel/hold"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

// A restored or recovered cell has gone back in time, and cannot know whom it has revoked
// since. So it suspends everyone but the owner. A suspended person is still of the cell,
// and keeps their role, but no code of theirs works and no hold waits for them as a master.

// SuspendAll suspends everyone but the owner, and returns how many that was.
func SuspendAll(tx *raftstore.Tx) (count uint64) {
	for p := range persons.Scan(tx, raftstore.Range{}) {
		if p.Status == enrolled && p.Role != Owner {
			p.Status = suspended
			p.save(tx)
			count++
		}
	}
	return count
}

// Suspended reports whether a person waits to be reinstated, or for their provider to vouch for them.
func Suspended(tx *raftstore.Tx, name string) bool { return lookUp(tx, name).isAway() }

type reinstatement struct {
	People []string `json:"people"`
}

// pending returns those of the people who are still suspended. One who has been revoked meanwhile stays so.
func (r reinstatement) pending(tx *raftstore.Tx) (people []*Person) {
	for _, name := range r.People {
		if p := lookUp(tx, name); p.GetStatus() == suspended {
			people = append(people, p)
		}
	}
	return people
}

func describePeople(people []*Person) string {
	var names []string
	for _, p := range people {
		if p.Role == master {
			names = append(names, p.Name+" (a master)")
		} else {
			names = append(names, p.Name)
		}
	}
	return rpc.Series(names, "and")
}

// reinstateDeed is above the levels' rules, whose approvers may all be suspended.
func (s *Service) reinstateDeed() *hold.Deed[reinstatement] {
	return &hold.Deed[reinstatement]{
		Kind: "person.reinstate",
		Weigh: func(tx *raftstore.Tx, r reinstatement) (hold.Terms, error) {
			people := r.pending(tx)
			if len(people) == 0 {
				return hold.Terms{}, rpc.Conflict("there is nobody to reinstate; `cellward person ls` shows who is suspended")
			}
			words := fmt.Sprintf("Reinstate %s, with the authenticators that they had before the cell was rebuilt. "+
				"Leave out anyone who has since left, been revoked or been enrolled again.", describePeople(people))
			return hold.Terms{Class: hold.Consequential, AboveLevels: true, Words: words}, nil
		},
		Impact: func(tx *raftstore.Tx, r reinstatement) (touches []*hold.Touch, err error) {
			for _, p := range r.pending(tx) {
				words := fmt.Sprintf("can log in as a %s at %s, and their intentions run again", p.Role, p.Scope)
				touches = append(touches, &hold.Touch{Kind: "person", Name: p.Name, Words: words})
			}
			return touches, nil
		},
		Run: func(tx *raftstore.Tx, on hold.Occasion, r reinstatement) error {
			people := r.pending(tx)
			for _, p := range people {
				p.Status = enrolled
				p.save(tx)
				s.owners.Resume(tx, p.Name)
				if err := on.Append(tx, "person.reinstated", p.ref(), record.Subject{"role": p.Role}); err != nil {
					return err
				}
			}
			return on.Done(tx, "Reinstated %s.", describePeople(people))
		},
	}
}

// ReinstatePeople implements cellwardv1.PersonServiceServer.
func (s *Service) ReinstatePeople(
	ctx context.Context, req *cellwardv1.ReinstatePeopleRequest,
) (*cellwardv1.Hold, error) {
	if req.All == (len(req.Names) > 0) {
		return nil, rpc.Invalid("give either names or all")
	}
	return s.reinstate.AtDoor(ctx, func(tx *raftstore.Tx) (reinstatement, error) {
		if req.All {
			return everyoneSuspended(tx), nil
		}
		return reinstatementOf(tx, req.Names)
	})
}

func everyoneSuspended(tx *raftstore.Tx) (r reinstatement) {
	for p := range persons.Scan(tx, raftstore.Range{}) {
		if p.Status == suspended {
			r.People = append(r.People, p.Name)
		}
	}
	return r
}

func reinstatementOf(tx *raftstore.Tx, typed []string) (r reinstatement, err error) {
	for _, name := range typed {
		p, err := findMember(tx, rpc.Name(name))
		if err != nil {
			return r, err
		}
		if p.Status != suspended {
			return r, rpc.Conflict("%s is not suspended", p.Name)
		}
		r.People = append(r.People, p.Name)
	}
	slices.Sort(r.People)
	r.People = slices.Compact(r.People)
	return r, nil
}
