package hold

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cellward/cellward/cell/internal/kernel/principal"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/raftstore"
)

// NewApprovers returns the rule of a level, a server or a policy on whose Yes it takes.
func NewApprovers(names []string, quorum int, fourEyes bool) *Approvers {
	a := &Approvers{Names: names, FourEyes: fourEyes}
	if quorum > 1 {
		a.Quorum = uint32(quorum)
	}
	return a
}

// withMembers returns a rule with the people who are now in each of its groups, in place of that group.
func (m *Manager) withMembers(tx *raftstore.Tx, rule *Approvers) *Approvers {
	if !slices.ContainsFunc(rule.Names, principal.IsGroup) {
		return rule
	}
	list := &Approvers{Quorum: rule.Quorum, FourEyes: rule.FourEyes}
	for _, name := range rule.Names {
		if group, ok := strings.CutPrefix(name, principal.GroupPrefix); ok {
			list.Groups = append(list.Groups, name)
			list.Names = append(list.Names, m.People.Members(tx, group)...)
		} else {
			list.Names = append(list.Names, name)
		}
	}
	slices.Sort(list.Names)
	list.Names = slices.Compact(list.Names) // someone in two groups counts once
	return list
}

// Equal reports whether two rules are the same.
func (a *Approvers) Equal(other *Approvers) bool {
	return slices.Equal(a.Names, other.Names) && a.Quorum == other.Quorum && a.FourEyes == other.FourEyes
}

// Loosens reports whether the rule lets any people through whom an earlier one kept out.
func (a *Approvers) Loosens(was *Approvers) bool {
	others := len(was.Names) > 0 && (len(a.Names) == 0 || len(without(a.Names, was.Names...)) > 0)
	return others || a.Quorum < was.Quorum || was.FourEyes && !a.FourEyes
}

// Describe says in words whose Yes the rule takes.
func (a *Approvers) Describe() string {
	who := cmp.Or(someOf(a.Names, int(a.Quorum)), "the asker or a governing person")
	if a.FourEyes {
		who += ", but never the asker"
	}
	return who
}

// CheckQuorum refuses a quorum that could never be met, or that a node of the cell would not keep.
func (a *Approvers) CheckQuorum(tx *raftstore.Tx) error {
	switch {
	case a.Quorum == 0:
		return nil
	case int(a.Quorum) > len(a.Names) && !slices.ContainsFunc(a.Names, principal.IsGroup):
		return rpc.Invalid("a quorum of %d takes as many approvers, and there are %d", a.Quorum, len(a.Names))
	}
	return CheckUpgraded(tx, "a quorum")
}

// CheckUpgraded refuses a rule while the cell has a node that would pass over it if it came to lead.
func CheckUpgraded(tx *raftstore.Tx, rule string) error {
	if tx.Format() < record.ApartFormat {
		return rpc.Conflict("%s can be set once every node of the cell runs this release", rule)
	}
	return nil
}
