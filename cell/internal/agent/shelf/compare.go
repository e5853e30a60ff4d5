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

// CheckQuorum refuses an entry whose quorum the cell could not keep.
func CheckQuorum(tx *raftstore.Tx, spec manifest.Server) error {
	return approversOf(spec).CheckQuorum(tx)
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
	if before, now := approversOf(was), approversOf(spec); !now.Equal(before) {
		words := fmt.Sprintf("For the tools of %s, take the Yes of %s.", spec.Name, now.Describe())
		add(hold.Terms{Class: hold.GraveIf(now.Loosens(before)), Words: words})
	}
	if spec.Idempotent && (!was.Idempotent || !same) {
		words := "Trust server " + spec.Name + " to act once for each receipt, so that a call may be sent again."
		add(hold.Terms{Class: hold.Grave, Words: words})
	} else if was.Idempotent && !spec.Idempotent {
		add(hold.Terms{Class: hold.Consequential, Words: "Take server " + spec.Name + " to be idempotent no longer."})
	}
	if terms, differs := exposingTerms(was, spec); differs {
		add(terms)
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
