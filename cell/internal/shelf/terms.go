package shelf

import (
	"github.com/cellward/cellward/cell/internal/hold"
	"github.com/cellward/cellward/cell/internal/manifest"
)

// This file is the terms of each change to the shelf, by whichever door.

// ReachingTerms weighs starting to use a server: adding, replacing or restoring it. A
// command is grave, since it runs with a node's own rights.
func ReachingTerms(spec manifest.Server, words string) hold.Terms {
	return hold.Terms{Class: hold.GraveIf(len(spec.Command) > 0), Words: words}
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
	return hold.Terms{Class: hold.GraveIf(hold.Rung(after) < hold.Rung(before)), Words: words}
}
