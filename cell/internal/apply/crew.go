package apply

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/cellward/cellward/cell/internal/agent/body"
	"github.com/cellward/cellward/cell/internal/agent/mind"
	"github.com/cellward/cellward/cell/internal/agent/shelf"
	"github.com/cellward/cellward/cell/internal/kernel/identity"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/cell/internal/lab/studio"
	"github.com/cellward/cellward/cell/internal/manifest"
	"github.com/cellward/cellward/cell/internal/org/level"
	"github.com/cellward/cellward/raftstore"
)

func (d *diff) listsMind(name string) bool {
	return slices.ContainsFunc(d.Manifest.Minds, func(spec manifest.Mind) bool { return spec.Name == name })
}

// minds keeps the cell's first mind first, unless the manifest lists it later or prunes it.
func (d *diff) minds() error {
	had, first := make(map[string]*mind.Mind), ""
	for m := range mind.All(d.tx) {
		had[m.Name] = m
		if m.First {
			first = m.Name
		}
		if d.Prune && !d.listsMind(m.Name) {
			d.add("minds/"+
				m.Name, consequential("Take away mind "+m.Name+"."), func(tx *raftstore.Tx, cause record.Cause) error {
				return mind.Remove(tx, cause, m.Name)
			})
		}
	}
	if len(d.Manifest.Minds) > 0 && (first == "" || d.Prune || d.listsMind(first)) {
		first = d.Manifest.Minds[0].Name
	}
	for _, spec := range d.Manifest.Minds {
		words := fmt.Sprintf("mind %s: model %s at %s", spec.Name, spec.Model, spec.Address())
		if spec.KeyEnv != "" {
			words += ", which is given $" + spec.KeyEnv
		}
		switch was := had[spec.Name]; {
		case was == nil:
			words = "Add " + words + "."
		case was.Spec() != spec:
			words = "Change the " + rpc.Series(manifest.Differing(was.Spec(), spec), "and") + " of " + words + "."
		case spec.Name == first && !was.First:
			words = "Make " + spec.Name + " the first mind."
		default:
			continue
		}
		terms := consequential(words).GraveSince(shelf.Diversion(d.tx, spec.Address(), spec.KeyEnv))
		d.add("minds/"+spec.Name, terms, func(tx *raftstore.Tx, cause record.Cause) error {
			// The critic has nothing to answer an improvement with until the cell has a mind.
			critic := manifest.Member{Name: body.Critic, Scope: string(d.cell.Scope), Interests: []string{"improvement"}}
			if err := mind.Put(tx, cause, spec, spec.Name == first); err != nil {
				return err
			}
			return d.intentions.Assign(tx, cause, critic)
		})
	}
	return nil
}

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
