package level

import (
	"fmt"
	"maps"
	"slices"

	"github.com/cellward/cellward/cell/internal/kernel/principal"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/cell/internal/text/spell"
	"github.com/cellward/cellward/did/token"
	"github.com/cellward/cellward/raftstore"
)

// MissingApprovers returns the approvers of a level or a server who are not among the seated people. One may be named
// before they are enrolled, so a miss is sure only if it is near the name of someone who is not in the list.
// A group that sign_in does not list is a sure miss.
func MissingApprovers(of string, approvers []string, seated map[token.Scope][]string, groups []string) []spell.Miss {
	var misses []spell.Miss
	people := slices.Concat(slices.Collect(maps.Values(seated))...)
	slices.Sort(people)
	others := slices.DeleteFunc(slices.Clone(people), func(name string) bool { return slices.Contains(approvers, name) })
	for _, name := range approvers {
		if slices.Contains(people, name) || slices.Contains(groups, name) {
			continue
		}
		if principal.IsGroup(name) {
			words := fmt.Sprintf("%s names the approver %q, which is not among the groups of sign_in", of, name)
			misses = append(misses, spell.Miss{Words: words + spell.Hint(name, groups), Sure: true})
			continue
		}
		miss := spell.Miss{Words: fmt.Sprintf("%s names the approver %q, who is not enrolled", of, name)}
		if hint := spell.Hint(name, others); hint != "" {
			miss.Words += hint + " If not, enrol " + name + " first"
			miss.Sure = true
		}
		misses = append(misses, miss)
	}
	return misses
}

// checkApprovers refuses a rule that adds an approver whose name is surely misspelt.
func (s *Service) checkApprovers(tx *raftstore.Tx, r Ruling) error {
	l, err := Get(tx, r.Scope)
	if err != nil {
		return err
	}
	seated := s.census.People(tx)
	groups := s.census.Groups(tx)
	had := MissingApprovers(Name(r.Scope), l.Approvers, seated, groups)
	for _, miss := range MissingApprovers(Name(r.Scope), r.Approvers, seated, groups) {
		if miss.Sure && !slices.Contains(had, miss) {
			return rpc.Invalid("%s", miss.Words)
		}
	}
	return nil
}
