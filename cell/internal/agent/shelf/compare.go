package shelf

import (
	"fmt"
	"maps"
	"slices"

	"github.com/cellward/cellward/cell/internal/kernel/hold"
	"github.com/cellward/cellward/cell/internal/manifest"
	"github.com/cellward/cellward/raftstore"
)

// A Difference is one way in which a server's new entry is not what the shelf has.
type Difference struct {
	Ref   string
	Terms hold.Terms
}

// KeepClasses returns the classes that carry over to a new entry. What was routine on one server is not on
// another of the same name.
func KeepClasses(was, now manifest.Server) map[string]string {
	kept, same := make(map[string]string), SameWay(was, now)
	maps.Copy(kept, was.Classes)
	maps.DeleteFunc(kept, func(_, class string) bool { return !same && class == hold.Routine })
	return kept
}

// Compare weighs giving a server an entry, by a manifest or at its own door.
func Compare(tx *raftstore.Tx, spec manifest.Server) (all []Difference) {
	var was manifest.Server
	s, err := FindServer(tx, spec.Name) // any fault but a missing row is kept by the transaction
	if err == nil {
		was = s.Spec()
	}
	add := func(terms hold.Terms) { all = append(all, Difference{"servers/" + spec.Name, terms}) }
	same, way := SameWay(was, spec), DescribeWay(spec)
	switch {
	case s == nil:
		add(ReachingTerms(tx, spec, fmt.Sprintf("Put server %s on the shelf, %s.", spec.Name, way)))
	case !same:
		add(ReachingTerms(tx, spec,
			fmt.Sprintf("Replace server %s with one %s. The holds on its tools are void.", spec.Name, way)))
	case s.Rung == Retired:
		add(ReachingTerms(tx, spec, fmt.Sprintf("Restore server %s, %s.", spec.Name, way)))
	}
	if spec.Timeout != was.Timeout {
		words := fmt.Sprintf("Give a call to server %s at most %s.", spec.Name, TimeoutOf(spec))
		add(hold.Terms{Class: hold.Consequential, Words: words})
	}
	if !slices.Equal(spec.Approvers, was.Approvers) || spec.FourEyes != was.FourEyes {
		words := fmt.Sprintf("For the tools of %s, take the Yes of %s.",
			spec.Name, hold.DescribeApprovers(spec.Approvers, spec.FourEyes))
		add(hold.Terms{Class: hold.GraveIf(Loosens(was, spec)), Words: words})
	}
	classed := slices.Concat(slices.Collect(maps.Keys(was.Classes)), slices.Collect(maps.Keys(spec.Classes)))
	for _, tool := range slices.Compact(slices.Sorted(slices.Values(classed))) {
		before, after := ClassOf(was, tool), ClassOf(spec, tool)
		if !same && before == hold.Routine {
			before = hold.Consequential
		}
		if before != after {
			name := spec.Name + "/" + tool
			terms := ClassingTerms(before, after, fmt.Sprintf("Make %s %s, from %s.", name, after, before))
			all = append(all, Difference{"tools/" + name, terms})
		}
	}
	return all
}
