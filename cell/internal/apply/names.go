package apply

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/cellward/cellward/cell/internal/agent/body"
	"github.com/cellward/cellward/cell/internal/agent/policy"
	"github.com/cellward/cellward/cell/internal/agent/shelf"
	"github.com/cellward/cellward/cell/internal/kernel/hold"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/cell/internal/manifest"
	"github.com/cellward/cellward/cell/internal/org/level"
	"github.com/cellward/cellward/cell/internal/org/notify"
	"github.com/cellward/cellward/cell/internal/org/people"
	"github.com/cellward/cellward/cell/internal/org/signin"
	"github.com/cellward/cellward/cell/internal/text/spell"
	"github.com/cellward/cellward/raftstore"
)

// This file finds the tools, fields and approvers that a manifest names, or that the cell's settings do, and that do
// not exist. A misspelt one would leave a tool less guarded, or a hold with nobody to confirm it.

// maxWarnings bounds those of one answer.
const maxWarnings = 50

// Warnings says which names in the cell's settings match nothing.
func (ap *Applier) Warnings(tx *raftstore.Tx) []string {
	misses := ap.misses(tx, ap.settings(tx))
	for _, p := range policy.All(tx) {
		spec := p.Spec()
		if tool := shelf.ChangedSince(tx, spec.Tools, p.SetAt); tool != "" && spec.Class == hold.Routine {
			words := tool + " has changed, so policy " + p.Name + " does not lower it until that is applied again"
			misses = append(misses, miss{Miss: spell.Miss{Words: words}})
		}
	}
	return wordsOf(misses)
}

// A miss has the path in a manifest of what is amiss, where that is known.
type miss struct {
	spell.Miss
	path string
}

// checkNames refuses a manifest that brings a name which is surely a mistake, and otherwise returns its warnings. A
// name that the cell has already is only a warning, so that a tool which has gone blocks no other change.
func (ap *Applier) checkNames(tx *raftstore.Tx, m *manifest.Manifest, lines manifest.Lines) ([]string, error) {
	misses := ap.misses(tx, m)
	had := make(map[string]bool)
	for _, miss := range ap.misses(tx, ap.settings(tx)) {
		had[miss.Words] = true
	}
	for _, miss := range misses {
		if miss.Sure && !had[miss.Words] {
			return nil, rpc.Invalid("%s", lines.Blame(miss.path, miss.Words))
		}
	}
	return wordsOf(misses), nil
}

func (ap *Applier) misses(tx *raftstore.Tx, m *manifest.Manifest) (misses []miss) {
	note := func(path string, found ...spell.Miss) {
		for _, one := range found {
			misses = append(misses, miss{one, path})
		}
	}
	cell := ap.Cell()
	seated := people.ByLevel(tx)
	groups := signin.GroupsOf(cmp.Or(m.SignIn, signin.Current(tx)))
	catalogue := shelf.NewCatalogue(tx, m.Servers...)
	for _, l := range m.Levels {
		if scope, err := cell.ParseScope(cmp.Or(l.Scope, string(cell.Scope))); err == nil { // compare refuses any other
			note("", level.MissingApprovers(level.Name(scope), l.Approvers, seated, groups)...)
		}
	}
	for _, spec := range m.Servers {
		note("", level.MissingApprovers("server "+spec.Name, spec.Approvers, seated, groups)...)
		note("", catalogue.MissingClassed(spec)...)
	}
	for _, spec := range m.Crew {
		note("", catalogue.Missing(spec.Name+" names the tool", spec.Tools)...)
		for _, node := range spec.Graph {
			if node.Tools != nil {
				note("", catalogue.Missing(spec.Name+" names the tool", *node.Tools)...)
			}
		}
	}
	for i, spec := range m.Toolsets {
		note(fmt.Sprintf("toolsets[%d].tools", i), catalogue.Missing("toolset "+spec.Name+" names the tool", spec.Tools)...)
	}
	var policies []string
	for i, spec := range m.Policies {
		who, path := "policy "+spec.Name, fmt.Sprintf("policies[%d].", i)
		policies = append(policies, spec.Name)
		note(path+"approvers", level.MissingApprovers(who, spec.Approvers, seated, groups)...)
		note(path+"tools", catalogue.Missing(who+" names the tool", spec.Tools)...)
		for _, misfit := range policy.Misfits(who, spec, catalogue.Schemas(tx, spec.Tools)) {
			note(path+misfit.Key, misfit.Miss)
		}
	}
	for _, p := range policy.All(tx) {
		policies = append(policies, p.Name)
	}
	for i, spec := range m.Notifiers {
		note(fmt.Sprintf("notifiers[%d].policies", i), missingPolicies(spec, policies)...)
	}
	return misses
}

func missingPolicies(spec manifest.Notifier, known []string) (misses []spell.Miss) {
	for _, name := range spec.Policies {
		if !slices.Contains(known, name) {
			words := fmt.Sprintf("notifier %s names the policy %q, which does not exist", spec.Name, name)
			misses = append(misses, spell.Miss{Words: words + spell.Hint(name, known), Sure: true})
		}
	}
	return misses
}

// settings returns as much of the cell as names tools and approvers, in the form of a manifest.
func (ap *Applier) settings(tx *raftstore.Tx) *manifest.Manifest {
	m := &manifest.Manifest{}
	for l := range level.Within(tx, ap.Cell().Scope) {
		if len(l.Approvers) > 0 {
			m.Levels = append(m.Levels, manifest.Level{Scope: l.Scope, Approvers: l.Approvers})
		}
	}
	for s := range shelf.Servers(tx) {
		if s.Rung != shelf.Retired {
			m.Servers = append(m.Servers, s.Spec())
		}
	}
	for b := range body.Living(tx) {
		m.Crew = append(m.Crew, b.Spec())
	}
	for _, p := range policy.All(tx) {
		m.Policies = append(m.Policies, p.Spec())
	}
	for set := range body.Toolsets(tx, raftstore.Range{}) {
		m.Toolsets = append(m.Toolsets, set.Toolset())
	}
	m.Notifiers = notify.All(tx)
	return m
}

func wordsOf(misses []miss) (words []string) {
	for _, miss := range misses {
		if len(words) == maxWarnings {
			return append(words, "more names match nothing")
		}
		if !slices.Contains(words, miss.Words) {
			words = append(words, miss.Words)
		}
	}
	return words
}
