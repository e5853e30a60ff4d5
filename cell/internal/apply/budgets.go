package apply

import (
	"slices"

	"github.com/cellward/cellward/cell/internal/agent/body"
	"github.com/cellward/cellward/cell/internal/agent/mind"
	"github.com/cellward/cellward/cell/internal/manifest"
)

// budgets refuses a manifest that would leave a body with a budget that cannot bind,
// by a change to the body or to its mind. One that is so already stops neither a
// node's start nor a manifest that leaves it out; Cost reports it.
func (d *diff) budgets() error {
	for _, spec := range d.Manifest.Crew {
		if b := body.Find(d.tx, spec.Name); d.atStart && b.IsLive() && body.CheckBudget(d.tx, b.Spec()) != nil {
			continue
		}
		if err := body.CheckBudgetOn(spec, d.mindAfter(spec.Mind)); err != nil {
			return err
		}
	}
	if d.Prune {
		return nil
	}
	for b := range body.Living(d.tx) {
		spec := b.Spec()
		listed := slices.ContainsFunc(d.Manifest.Crew, func(m manifest.Member) bool { return m.Name == b.Name })
		if listed || body.CheckBudget(d.tx, spec) != nil {
			continue
		}
		if err := body.CheckBudgetOn(spec, d.mindAfter(spec.Mind)); err != nil {
			return err
		}
	}
	return nil
}

// mindAfter returns the mind with a name or, given none, the first, as the manifest
// would leave it. It is zero if there would be none.
func (d *diff) mindAfter(name string) manifest.Mind {
	var kept manifest.Mind
	for m := range mind.All(d.tx) {
		if wanted := m.Name == name || name == "" && m.First; wanted && !d.Prune && !d.listsMind(m.Name) {
			kept = m.Spec()
		}
	}
	for _, spec := range d.Manifest.Minds {
		if spec.Name == name || name == "" && kept.Name == "" {
			return spec
		}
	}
	return kept
}
