package intent

import (
	"slices"

	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/cell/internal/manifest"
	"github.com/cellward/cellward/raftstore"
)

// Assign brings a body's own intentions to its template: one for each duty, and one
// for the markers that it is interested in. Any that stays the same is left as it
// is, so a duty keeps its slots, and one that a person has rested stays rested.
func (s *Service) Assign(tx *raftstore.Tx, cause record.Cause, spec manifest.Member) error {
	by := "body " + spec.Name // no person's name has a space
	role := func(words, then string) *Intention {
		id := rpc.NewID()
		return &Intention{
			Id: id, Kind: Role, Words: spec.Name + ", " + words, Serves: serves(words),
			Scope: spec.Scope, DeclaredBy: by, Session: id,
			Target: spec.Name, Planner: spec.Name, Text: spec.Name + ", " + then, Files: ask.Thought,
		}
	}
	var wanted []*Intention
	for _, duty := range spec.Duties {
		in := role(duty.Every+", "+duty.Ask, duty.Ask)
		in.Cadence, wanted = duty.Every, append(wanted, in)
	}
	if len(spec.Interests) > 0 {
		const then = "a marker that you are interested in has landed"
		in := role("respond to each "+rpc.Series(spec.Interests, "and"), then)
		in.Interests, wanted = slices.Sorted(slices.Values(spec.Interests)), append(wanted, in)
	}

	for _, had := range slices.Concat(slices.Collect(owned(tx, by, Standing)), slices.Collect(owned(tx, by, Rested))) {
		before := len(wanted)
		if had.Dropped {
			continue
		}
		wanted = slices.DeleteFunc(wanted, func(in *Intention) bool { return in.signature() == had.signature() })
		if len(wanted) < before {
			continue
		}
		had.Dropped = true
		if had.Status == Rested {
			had.save(tx)
		} else if err := s.restOne(tx, cause, had); err != nil {
			return err
		}
	}
	for _, in := range wanted {
		if in.checkFree(tx) != nil {
			continue // a person's intention does the same already
		}
		in.Marker = record.Mint(tx, &record.Marker{Kind: ask.Intention, Ref: in.ref(), Scope: in.Scope})
		err := in.begin(tx, record.Cause{Chain: cause.Chain, Marker: in.Marker, Initiators: cause.Initiators})
		if err != nil {
			return err
		}
	}
	return nil
}
