package shelf

import (
	"cmp"

	"github.com/cellward/cellward/cell/internal/kernel/hold"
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
