package shelf

import (
	"cmp"
	"slices"

	"github.com/cellward/cellward/cell/internal/kernel/hold"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/cell/internal/manifest"
	"github.com/cellward/cellward/raftstore"
)

// This file is the terms of each change to the shelf, by whichever door.

// ReachingTerms weighs starting to use a server: adding, replacing or restoring it. A
// command is grave, since it runs as a node's own user.
func ReachingTerms(tx *raftstore.Tx, spec manifest.Server, words string) hold.Terms {
	terms := hold.Terms{Class: hold.Consequential, Words: words}
	if len(spec.Command) > 0 {
		terms.Class = hold.Grave
		return terms
	}
	issuer, secret := issuerOf(spec)
	toServer := Diversion(tx, spec.Address(), credentials(spec)...)
	toIssuer := Diversion(tx, issuer, secret...)
	return terms.GraveSince(cmp.Or(toServer, toIssuer), sameService(tx, spec))
}

// RetiringTerms weighs taking a server out of use.
func RetiringTerms(name string) hold.Terms {
	words := "Retire server " + name + ". Its tools go out of use, and the holds on them are void."
	return hold.Terms{Class: hold.Consequential, Words: words}
}

// ClassingTerms weighs giving a tool another class.
func ClassingTerms(before, after, words string) hold.Terms {
	if after == hold.Routine {
		words += " It will run with nobody's Yes."
	}
	return hold.Terms{Class: hold.GraveIf(hold.Rank(after) < hold.Rank(before)), Words: words}
}

// exposingTerms weighs a change to the peers that may call a server's tools. To add one is grave, since people
// whom this cell does not know can then run its routine tools.
func exposingTerms(was, now manifest.Server) (terms hold.Terms, differs bool) {
	lacksOneOf := func(list, others []string) bool {
		return slices.ContainsFunc(others, func(peer string) bool { return !slices.Contains(list, peer) })
	}
	words := "Let no peer call the tools of " + now.Name + "."
	if len(now.Expose) > 0 {
		words = "Let cell " + rpc.Series(now.Expose, "and") + " call the tools of " + now.Name +
			", under this cell's classes, policies and people."
	}
	widens := lacksOneOf(was.Expose, now.Expose)
	return hold.Terms{Class: hold.GraveIf(widens), Words: words}, widens || lacksOneOf(now.Expose, was.Expose)
}
