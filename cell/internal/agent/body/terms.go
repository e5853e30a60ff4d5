package body

import (
	"fmt"

	"github.com/cellward/cellward/cell/internal/kernel/hold"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/cell/internal/manifest"
	"github.com/cellward/cellward/cell/internal/org/level"
	"github.com/cellward/cellward/did/token"
	"github.com/cellward/cellward/raftstore"
)

// This file is the terms of changing a body's place, by whichever door.

// A Placement is a template that is to stand at a level: a promotion, a move, a return,
// a restoring, an admission or an entry of a manifest.
type Placement struct {
	Spec  manifest.Member
	Scope token.Scope
	// Prod is whether that level will be prod by then.
	Prod bool
	// FailedBy names the reviewers who failed the template.
	FailedBy []string
}

// Terms weighs the placement, which its door puts in these words. A move answers to the rules of both levels.
func (s Placement) Terms(tx *raftstore.Tx, words string) hold.Terms {
	terms := hold.Terms{Class: hold.Consequential, Scope: s.Scope, Words: words}
	b := Find(tx, s.Spec.Name)
	var was manifest.Member
	if b.IsLive() {
		was, terms.Also = b.Spec(), token.Scope(b.Scope)
	}
	var reasons []string
	if s.Spec.Critical() || was.Critical() {
		reasons = append(reasons, isCritical)
	}
	if s.Prod {
		reasons = append(reasons, "it is to stand in prod")
	} else if b.IsLive() && level.IsProd(tx, terms.Also) {
		reasons = append(reasons, leavesProd)
	}
	if b.IsLive() {
		reasons = append(reasons, s.Spec.Lowers(was)...)
	}
	if len(s.FailedBy) > 0 {
		reasons = append(reasons, rpc.Series(s.FailedBy, "and")+" failed it")
	}
	return terms.GraveSince(reasons...)
}

// WithdrawalTerms weighs resting a living body, or decommissioning it.
func (b *Body) WithdrawalTerms(tx *raftstore.Tx, rung string) hold.Terms {
	terms := hold.Terms{Class: hold.Consequential, Scope: token.Scope(b.Scope), Binding: b.Scope}
	what := fmt.Sprintf("%s, at %s. The asks that it has in hand fail, and its duties rest.",
		b.Name, level.Name(terms.Scope))
	if rung == Rested { // it is the brake, so it is never harder than one Yes
		terms.Words = "Rest " + what
		return terms
	}
	terms.Words = "Decommission " + what
	var reasons []string
	if b.Spec().Critical() {
		reasons = append(reasons, isCritical)
	}
	if level.IsProd(tx, terms.Scope) {
		reasons = append(reasons, leavesProd)
	}
	return terms.GraveSince(reasons...)
}

const (
	isCritical = "the agent is critical"
	leavesProd = "it leaves prod"
)
