package apply

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cellward/cellward/cell/internal/kernel/hold"
	"github.com/cellward/cellward/cell/internal/kernel/identity"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/cell/internal/manifest"
	"github.com/cellward/cellward/did/token"
)

// consequential returns the terms of a change to the whole cell that only a manifest can make.
func consequential(words string) hold.Terms {
	return hold.Terms{Class: hold.Consequential, Words: words}
}

// terms weighs an order by its changes. Its hold needs all that each would need alone,
// and lies at the narrowest level that has them all, where that level's approvers can
// see it. One that prunes lists all that is to stay, so it is the universe's to see.
func (o order) terms(universe token.Scope, changes []change) hold.Terms {
	var parts []hold.Terms
	lines := []string{"Apply a manifest, with " + rpc.Count(len(changes), "change") + "."}
	for _, c := range changes {
		parts = append(parts, c.terms)
		lines = append(lines, c.terms.Words)
	}
	terms := hold.Together(parts...)
	terms.Words = strings.Join(lines, "\n")
	terms.Binding = record.Hash(terms.Words)
	terms.Scope = universe
	if !o.Prune {
		terms.Scope = around(universe, parts)
	}
	return terms
}

// around returns the narrowest level that contains some changes. Routine ones hide nothing from any level.
func around(universe token.Scope, changes []hold.Terms) token.Scope {
	var scope token.Scope
	for _, change := range changes {
		if change.Class == hold.Routine {
			continue
		}
		level := cmp.Or(change.Scope, universe)
		scope = cmp.Or(scope, level)
		for !scope.Contains(level) {
			scope = scope.Parent()
		}
	}
	return cmp.Or(scope, universe)
}

// within returns an order whose changes all lie within a level, without the entries
// that lie outside. Those change nothing, and are not for that level's people to read.
func (o order) within(cell *identity.Cell, scope token.Scope) order {
	if scope == cell.Scope {
		return o
	}
	outside := func(text string) bool {
		at, err := cell.ParseScope(text)
		return err != nil || !scope.Contains(at)
	}
	m := o.Manifest
	o.Manifest = &manifest.Manifest{
		Levels:      slices.DeleteFunc(slices.Clone(m.Levels), func(l manifest.Level) bool { return outside(l.Scope) }),
		Crew:        slices.DeleteFunc(slices.Clone(m.Crew), func(b manifest.Member) bool { return outside(b.Scope) }),
		Toolsets:    slices.DeleteFunc(slices.Clone(m.Toolsets), func(t manifest.Toolset) bool { return outside(t.Scope) }),
		MarkerKinds: m.MarkerKinds,
	}
	return o
}
