package apply

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	"github.com/cellward/cellward/cell/internal/agent/body"
	"github.com/cellward/cellward/cell/internal/agent/toolset"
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

func (d *diff) toolsets() (err error) {
	count := len(d.Manifest.Toolsets)
	for _, spec := range d.Manifest.Toolsets {
		spec.Scope, err = d.standingScope("toolset "+spec.Name, spec.Scope)
		if err != nil {
			return err
		}
		if err := d.toolset(spec); err != nil {
			return err
		}
	}
	for set := range body.Toolsets(d.tx, raftstore.Range{}) {
		name := set.Toolset().Name
		switch ref := "toolsets/" + name; {
		case slices.ContainsFunc(d.Manifest.Toolsets, func(t manifest.Toolset) bool { return t.Name == name }):
		case d.drops(ref):
			terms := consequential("Take away toolset " + name + ". Its calls that wait fail.")
			terms.Scope = token.Scope(set.Scope)
			d.add(ref, terms, func(tx *raftstore.Tx, cause record.Cause) error {
				return d.registry.RemoveToolset(tx, cause, set)
			})
		default:
			count++
		}
	}
	if count > toolset.Most {
		return rpc.Conflict("a cell has at most %d toolsets", toolset.Most)
	}
	return nil
}

// toolset weighs a toolset as it would a body with the same tools.
func (d *diff) toolset(spec manifest.Toolset) error {
	scope := token.Scope(spec.Scope)
	if d.planned[scope].GetExperiment() {
		return rpc.Conflict("toolset %s cannot be in %s, an experiment room, where nothing stands",
			spec.Name, level.Name(scope))
	}
	terms := consequential(fmt.Sprintf("Set toolset %s, for agents outside the cell with a token that reaches %s; %s.",
		spec.Name, level.Name(scope), spec.Describe()))
	terms.Scope = scope
	if was := body.FindToolset(d.tx, spec.Name); was.IsActive() {
		if reflect.DeepEqual(was.Toolset(), spec) {
			return nil
		}
		terms.Also = token.Scope(was.Scope)
	}
	if d.planned[scope].GetMode() == identity.Prod {
		terms = terms.GraveSince("it is to stand in prod")
	}
	d.add("toolsets/"+spec.Name, terms, func(tx *raftstore.Tx, cause record.Cause) error {
		return d.registry.PutToolset(tx, cause, spec)
	})
	return hold.CheckUpgraded(d.tx, "a toolset")
}

// toolsetService adds to the doors that use toolsets those that change them.
type toolsetService struct {
	*toolset.Service
	applier *Applier
}

// SetToolset implements cellwardv1.ToolsetServiceServer.
func (s toolsetService) SetToolset(ctx context.Context, req *cellwardv1.SetToolsetRequest) (*cellwardv1.Hold, error) {
	return s.applier.setEntry(ctx, "toolsets", req)
}

// RemoveToolset implements cellwardv1.ToolsetServiceServer.
func (s toolsetService) RemoveToolset(
	ctx context.Context, req *cellwardv1.RemoveToolsetRequest,
) (*cellwardv1.Hold, error) {
	return s.applier.deed.AtDoor(ctx, func(tx *raftstore.Tx) (order, error) {
		_, err := toolset.Find(tx, req.Name)
		return order{Manifest: &manifest.Manifest{}, Remove: "toolsets/" + req.Name}, err
	})
}
