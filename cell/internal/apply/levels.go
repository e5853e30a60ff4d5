package apply

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/cellward/cellward/cell/internal/kernel/hold"
	"github.com/cellward/cellward/cell/internal/kernel/identity"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/cell/internal/manifest"
	"github.com/cellward/cellward/cell/internal/org/level"
	"github.com/cellward/cellward/did/token"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

func (d *diff) scope(text string) (token.Scope, error) {
	scope, err := d.cell.ParseScope(cmp.Or(text, string(d.cell.Scope)))
	if err != nil || !d.cell.Scope.Contains(scope) {
		return "", rpc.Invalid("the manifest names %s, which is not within this cell, %s", text, d.cell.Scope)
	}
	return scope, nil
}

// levels opens every level that the manifest names or seats a body on, and those above them.
func (d *diff) levels() error {
	given := make(map[token.Scope]manifest.Level)
	include := func(scope token.Scope) {
		if _, listed := given[scope]; !listed {
			given[scope] = manifest.Level{}
		}
	}
	for _, member := range d.Manifest.Crew {
		scope, err := d.scope(member.Scope)
		if err != nil {
			return err
		}
		include(scope)
	}
	for _, entry := range d.Manifest.Levels {
		scope, err := d.scope(entry.Scope)
		if err != nil {
			return err
		}
		given[scope] = entry
	}
	if d.Manifest.Retention != nil {
		universe := given[d.cell.Scope]
		if universe.Retention != nil {
			return rpc.Invalid("the universe has a retention both at the top of the manifest and under levels; keep one")
		}
		universe.Retention = d.Manifest.Retention
		given[d.cell.Scope] = universe
	}
	for _, scope := range slices.Collect(maps.Keys(given)) {
		for above := scope.Parent(); above != ""; above = above.Parent() {
			include(above)
		}
	}
	if d.Prune {
		for l := range level.Within(d.tx, d.cell.Scope) {
			include(l.Path())
		}
	}
	for _, scope := range slices.Sorted(maps.Keys(given)) { // a level sorts before those within it
		for _, compare := range []func(token.Scope, manifest.Level) error{d.level, d.rule, d.retention} {
			if err := compare(scope, given[scope]); err != nil {
				return err
			}
		}
	}
	return nil
}

func (d *diff) level(scope token.Scope, entry manifest.Level) error {
	ref, above := "levels/"+string(scope), d.planned[scope.Parent()]
	l, err := level.Get(d.tx, scope)
	if _, missing := rpc.Refusal(err); missing {
		opening := level.Opening{Scope: scope, Mode: entry.Mode, Experiment: entry.Experiment}
		if l, err = opening.Under(above); err == nil {
			d.planned[scope] = l
			d.add(ref, level.OpeningTerms(l), opening.Open)
		}
		return err
	} else if err != nil {
		return err
	}
	d.planned[scope] = l
	if above.GetMode() == identity.Prod {
		l.Mode = identity.Prod
	}
	switch {
	case entry.Experiment && !l.Experiment:
		return rpc.Conflict("%s is open already, and cannot become an experiment room", level.Name(scope))
	case entry.Mode == identity.Dev && l.Mode == identity.Prod:
		return level.ErrLoosening(scope)
	case entry.Mode == identity.Prod && l.Mode == identity.Dev:
		l.Mode = identity.Prod
		d.add(ref, level.TighteningTerms(scope), func(tx *raftstore.Tx, cause record.Cause) error {
			return level.SetMode(tx, cause, scope, identity.Prod)
		})
	}
	return nil
}

// rule keeps whatever part of a level's rule the manifest leaves out, unless it prunes.
func (d *diff) rule(scope token.Scope, entry manifest.Level) error {
	l := d.planned[scope]
	if l == nil {
		return nil
	}
	if !d.Prune {
		if len(entry.Approvers) == 0 {
			entry.Approvers = l.Approvers
		}
		entry.Quorum = cmp.Or(entry.Quorum, int(l.Quorum))
		entry.FourEyes, entry.HoldFor = entry.FourEyes || l.FourEyes, cmp.Or(entry.HoldFor, manifest.Duration(l.HoldFor))
	}
	who := hold.NewApprovers(entry.Approvers, entry.Quorum, entry.FourEyes)
	r, err := level.NewRuling(d.tx, scope, who, time.Duration(entry.HoldFor))
	if was := l.Ruling(); err == nil && !r.Equal(was) {
		d.add("levels/"+string(scope), r.TermsAfter(was), r.Set)
	}
	return err
}

// retention keeps that of a level for which the manifest gives none, unless it prunes.
func (d *diff) retention(scope token.Scope, entry manifest.Level) error {
	if entry.Retention == nil && !d.Prune {
		return nil
	}
	given := cmp.Or(entry.Retention, &manifest.Retention{})
	r, err := level.NewRetention(scope, time.Duration(given.Words), time.Duration(given.Facts))
	was := d.planned[scope].Retention()
	if err != nil || r == was {
		return err
	}
	terms, err := r.TermsAfter(d.tx, was)
	d.add("levels/"+string(scope), terms, r.Set)
	return err
}

// markerKinds declares those that the manifest lists, and those that its crew is interested in.
func (d *diff) markerKinds() error {
	names := slices.Clone(d.Manifest.MarkerKinds)
	for _, member := range d.Manifest.Crew {
		names = append(names, member.Interests...)
	}
	known := record.Kinds(d.tx)
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		if i := slices.IndexFunc(known, func(k *cellwardv1.MarkerKind) bool { return k.Name == name }); i >= 0 {
			if !known[i].Markable {
				return rpc.Invalid("%s is a kind of marker that the kernel alone mints, and nothing wakes on it", name)
			}
			continue
		}
		terms := hold.Terms{Class: hold.Routine, Words: "Declare the kind of marker " + name + "."}
		d.add("marker-kinds/"+name, terms, func(tx *raftstore.Tx, cause record.Cause) error {
			_, err := record.Declare(tx, cause, name, "")
			return err
		})
	}
	return nil
}
