package apply

import (
	"cmp"
	"slices"

	"github.com/cellward/cellward/cell/internal/agent/body"
	"github.com/cellward/cellward/cell/internal/agent/shelf"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/cell/internal/manifest"
	"github.com/cellward/cellward/cell/internal/org/level"
	"github.com/cellward/cellward/cell/internal/org/people"
	"github.com/cellward/cellward/cell/internal/text/spell"
	"github.com/cellward/cellward/raftstore"
)

// This file finds the tools and the approvers that a manifest names, or that the cell's settings do, and that do not
// exist. A misspelt one would leave a tool less guarded, or a hold with nobody to confirm it.

// maxWarnings bounds those of one answer.
const maxWarnings = 50

// Warnings says which names in the cell's settings match nothing.
func (ap *Applier) Warnings(tx *raftstore.Tx) []string {
	return wordsOf(ap.misses(tx, ap.settings(tx)))
}

// checkNames refuses a manifest that brings a name which is surely a mistake, and otherwise returns its warnings. A
// name that the cell has already is only a warning, so that a tool which has gone blocks no other change.
func (ap *Applier) checkNames(tx *raftstore.Tx, m *manifest.Manifest) (warnings []string, err error) {
	misses := ap.misses(tx, m)
	had := make(map[string]bool)
	for _, miss := range ap.misses(tx, ap.settings(tx)) {
		had[miss.Words] = true
	}
	brought := slices.DeleteFunc(slices.Clone(misses), func(miss spell.Miss) bool { return had[miss.Words] })
	if why := spell.FirstSure(brought); why != "" {
		return nil, rpc.Invalid("%s", why)
	}
	return wordsOf(misses), nil
}

func (ap *Applier) misses(tx *raftstore.Tx, m *manifest.Manifest) (misses []spell.Miss) {
	cell := ap.Cell()
	seated := people.ByLevel(tx)
	catalogue := shelf.NewCatalogue(tx, m.Servers...)
	for _, l := range m.Levels {
		if scope, err := cell.ParseScope(cmp.Or(l.Scope, string(cell.Scope))); err == nil { // compare refuses any other
			misses = append(misses, level.MissingApprovers(level.Name(scope), l.Approvers, seated)...)
		}
	}
	for _, spec := range m.Servers {
		misses = append(misses, level.MissingApprovers("server "+spec.Name, spec.Approvers, seated)...)
		misses = append(misses, catalogue.MissingClassed(spec)...)
	}
	for _, spec := range m.Crew {
		misses = append(misses, catalogue.Missing(spec.Name+" names the tool", spec.Tools)...)
		for _, node := range spec.Graph {
			if node.Tools != nil {
				misses = append(misses, catalogue.Missing(spec.Name+" names the tool", *node.Tools)...)
			}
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
	return m
}

func wordsOf(misses []spell.Miss) (words []string) {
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
