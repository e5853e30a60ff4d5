package apply

import (
	"cmp"
	"slices"

	"github.com/cellward/cellward/cell/internal/agent/body"
	"github.com/cellward/cellward/cell/internal/agent/mind"
	"github.com/cellward/cellward/cell/internal/kernel/identity"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/cell/internal/lab/studio"
	"github.com/cellward/cellward/cell/internal/manifest"
	"github.com/cellward/cellward/cell/internal/org/level"
	"github.com/cellward/cellward/raftstore"
)

func (d *diff) bodies() error {
	for _, spec := range d.Manifest.Crew {
		if err := d.body(spec); err != nil {
			return err
		}
	}
	for b := range body.Living(d.tx) {
		switch {
		case !d.Prune || slices.ContainsFunc(d.Manifest.Crew, func(spec manifest.Member) bool { return spec.Name == b.Name }):
		case body.IsBuiltIn(b.Name):
			if err := d.body(manifest.Member{Name: b.Name}); err != nil {
				return err
			}
		default:
			d.add(b.Ref(), b.WithdrawalTerms(d.tx, body.Decommissioned), func(tx *raftstore.Tx, cause record.Cause) error {
				return d.registry.Withdraw(tx, cause, b, body.Decommissioned)
			})
		}
	}
	return nil
}

func (d *diff) body(spec manifest.Member) error {
	scope, err := d.scope(spec.Scope)
	if err != nil {
		return err
	}
	spec.Scope = string(scope)
	if d.planned[scope].GetExperiment() {
		return rpc.Conflict("%s cannot be seated in %s, an experiment room, where nothing stands",
			spec.Name, level.Name(scope))
	}
	if _, err := mind.Find(d.tx, spec.Mind); spec.Mind != "" && !d.listsMind(spec.Mind) && (err != nil || d.Prune) {
		return rpc.Invalid("%s names the mind %s, which neither the manifest nor the cell has", spec.Name, spec.Mind)
	}
	words := "Seat " + spec.Name + " at " + level.Name(scope)
	if b := body.Find(d.tx, spec.Name); b.IsLive() {
		was := b.Spec()
		// An entry that gives a joined body nothing to think with leaves it its process and its key.
		if was.Outside && spec.Mind == "" && spec.Prompt == "" && len(spec.Graph) == 0 {
			spec.Outside, spec.DID, spec.About = true, cmp.Or(spec.DID, was.DID), cmp.Or(spec.About, was.About)
			if spec.Tools == nil && !d.Prune {
				spec.Tools = was.Tools
			}
		}
		keys := manifest.Differing(was, spec)
		if len(keys) == 0 {
			return nil
		}
		words = "Change the " + rpc.Series(keys, "and") + " of " + spec.Name + ", at " + level.Name(scope)
	}
	failedBy, verdicts := studio.Verdicts(d.tx, spec)
	placement := body.Placement{
		Spec: spec, Scope: scope, Prod: d.planned[scope].GetMode() == identity.Prod, FailedBy: failedBy,
	}
	d.add("bodies/"+spec.Name, placement.Terms(d.tx, words+body.Reach(spec)+"."+verdicts),
		func(tx *raftstore.Tx, cause record.Cause) error {
			return d.registry.Put(tx, cause, spec)
		})
	return nil
}
