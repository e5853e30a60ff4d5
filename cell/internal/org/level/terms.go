package level

import (
	"fmt"
	"time"

	"github.com/cellward/cellward/cell/internal/kernel/hold"
	"github.com/cellward/cellward/cell/internal/kernel/identity"
	"github.com/cellward/cellward/did/token"
	"github.com/cellward/cellward/raftstore"
)

// This file is the terms of each change to a level, by whichever door.

// OpeningTerms weighs opening a level, which is the business of the level above.
func OpeningTerms(l *Level) hold.Terms {
	what := l.Mode
	if l.Experiment {
		what = "a " + l.Mode + " experiment room"
	}
	words := fmt.Sprintf("Open %s (%s) as %s. A level stands for ever.", Name(l.Path()), l.Scope, what)
	return hold.Terms{Class: hold.Consequential, Scope: l.Path().Parent(), Words: words, Binding: l.Mode}
}

// TighteningTerms weighs making a level prod.
func TighteningTerms(scope token.Scope) hold.Terms {
	words := "Make " + Name(scope) + " and all within it prod. It cannot be made dev again."
	return hold.Terms{Class: hold.Consequential, Scope: scope, Words: words}
}

// TermsAfter weighs replacing one rule with r. The masters can loosen a rule over its
// approvers' heads, or a level whose approvers had all left could never be governed again.
func (r Ruling) TermsAfter(was Ruling) hold.Terms {
	words := fmt.Sprintf("At %s and within it, take the Yes of %s",
		Name(r.Scope), r.who().Describe())
	if r.HoldFor != 0 {
		words += fmt.Sprintf(", and hold for at most %s", time.Duration(r.HoldFor)*time.Second)
	}
	loosens := r.who().Loosens(was.who())
	return hold.Terms{Class: hold.GraveIf(loosens), Scope: r.Scope, Words: words + ".", AboveLevels: loosens}
}

// IsProd reports whether a level is open, and prod.
func IsProd(tx *raftstore.Tx, scope token.Scope) bool {
	l, _ := Get(tx, scope) // any fault but a missing row is kept by the transaction
	return l.GetMode() == identity.Prod
}
