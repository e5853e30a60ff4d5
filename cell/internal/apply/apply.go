// Package apply brings a cell to a manifest. It works out the changes without
// making any, so that a person can be shown them and say Yes to just those.
package apply

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/grpc/status"

	"github.com/cellward/cellward/cell/internal/agent/body"
	"github.com/cellward/cellward/cell/internal/agent/mind"
	"github.com/cellward/cellward/cell/internal/agent/policy"
	"github.com/cellward/cellward/cell/internal/agent/toolset"
	"github.com/cellward/cellward/cell/internal/kernel"
	"github.com/cellward/cellward/cell/internal/kernel/hold"
	"github.com/cellward/cellward/cell/internal/kernel/identity"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/cell/internal/manifest"
	"github.com/cellward/cellward/cell/internal/org/level"
	"github.com/cellward/cellward/cell/internal/org/signin"
	"github.com/cellward/cellward/cell/internal/work/intent"
	"github.com/cellward/cellward/did/token"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

// A change is one difference between a cell and a manifest.
type change struct {
	ref   string
	terms hold.Terms // from the function that weighs this change at every door
	do    func(tx *raftstore.Tx, cause record.Cause) error
}

// An order is a manifest, and how it is to be applied.
type order struct {
	Manifest *manifest.Manifest `json:"manifest"`
	Prune    bool               `json:"prune,omitempty"`
	// Remove is the ref of one policy, notifier or toolset to take away, or of sign-in.
	Remove string `json:"remove,omitempty"`

	atStart bool // a node's command line gave it
}

// An Applier is the act of applying a manifest, and its door.
type Applier struct {
	cellwardv1.UnimplementedManifestServiceServer
	*kernel.Env
	registry   *body.Registry
	intentions *intent.Service
	sets       *toolset.Service
	signIns    *signin.Service
	deed       *hold.Deed[order]
	mindDoors  mindService
}

// New returns the applier of a cell.
func New(
	env *kernel.Env, minds *mind.Service, bodies *body.Registry, intentions *intent.Service, sets *toolset.Service,
	signIns *signin.Service,
) *Applier {
	ap := &Applier{Env: env, registry: bodies, intentions: intentions, sets: sets, signIns: signIns}
	ap.mindDoors = ap.newMindService(minds)
	ap.deed = &hold.Deed[order]{
		Kind: "manifest.apply",
		Weigh: func(tx *raftstore.Tx, o order) (hold.Terms, error) {
			changes, err := ap.compare(tx, o)
			switch {
			case err != nil:
				return hold.Terms{}, err
			case len(changes) == 0:
				return hold.Terms{}, rpc.Conflict("the cell is as the manifest says already")
			}
			return o.terms(ap.Cell().Scope, changes), nil
		},
		Impact: func(tx *raftstore.Tx, o order) (touches []*hold.Touch, err error) {
			changes, err := ap.compare(tx, o)
			for _, c := range changes {
				kind, name, _ := strings.Cut(c.ref, "/")
				touches = append(touches, &hold.Touch{Kind: cmp.Or(singular[kind], kind), Name: name, Words: c.terms.Words})
				if kind == "servers" {
					for _, user := range body.Users(tx, name+"/*") {
						touches = append(touches, &hold.Touch{Kind: "body", Name: user, Words: "uses the tools of " + name})
					}
				}
			}
			return touches, err
		},
		Run: func(tx *raftstore.Tx, on hold.Occasion, o order) error {
			made, err := ap.apply(tx, o, func() record.Cause { return on.Cause })
			if err != nil {
				return err
			}
			return on.Done(tx, "The manifest is applied: %s.", rpc.Count(made, "change"))
		},
	}
	return ap
}

// Module returns what manifests add to a cell.
func (ap *Applier) Module() kernel.Module {
	return kernel.Module{
		Name:  "apply",
		Needs: []string{"toolset", "signin"},
		Deeds: []hold.Definition{ap.deed, ap.mindDoors.set, ap.mindDoors.remove},
		Doors: func(r grpc.ServiceRegistrar) {
			cellwardv1.RegisterManifestServiceServer(r, ap)
			cellwardv1.RegisterMindServiceServer(r, ap.mindDoors)
			cellwardv1.RegisterPolicyServiceServer(r, policyService{Applier: ap})
			cellwardv1.RegisterToolsetServiceServer(r, toolsetService{ap.sets, ap})
			cellwardv1.RegisterSignInServiceServer(r, signInService{ap.signIns, ap.deed})
		},
	}
}

var singular = map[string]string{
	"levels": "level", "minds": "mind", "servers": "server", "tools": "tool",
	"bodies": "body", "marker-kinds": "marker-kind", "policies": "policy", "notifiers": "notifier",
	"toolsets": "toolset",
}

// compare returns what would bring the cell to a manifest, in the order in which it must be done.
func (ap *Applier) compare(tx *raftstore.Tx, o order) ([]change, error) {
	d, err := ap.diff(tx, o)
	if err != nil {
		return nil, err
	}
	return d.changes, nil
}

func (ap *Applier) diff(tx *raftstore.Tx, o order) (*diff, error) {
	d := &diff{
		Applier: ap, order: o, tx: tx, cell: ap.Cell(),
		planned: make(map[token.Scope]*level.Level), serversAfter: make(map[string]manifest.Server),
	}
	for _, part := range []func() error{
		d.levels, d.markerKinds, d.minds, d.servers, d.policies, d.weather, d.webhook, d.notifiers,
		d.allowances, d.signIn, d.bodies, d.toolsets, d.budgets,
	} {
		if err := part(); err != nil {
			return nil, err
		}
	}
	return d, nil
}

func (ap *Applier) apply(tx *raftstore.Tx, o order, cause func() record.Cause) (made int, err error) {
	changes, err := ap.compare(tx, o)
	if err != nil || len(changes) == 0 {
		return 0, err
	}
	why := cause()
	for _, c := range changes {
		if err := c.do(tx, why); err != nil {
			// It was weighed, so this is a failure and must not pass for a refusal.
			return 0, fmt.Errorf("change %s: %s", c.ref, status.Convert(err).Message())
		}
	}
	return len(changes), nil
}

// Operate applies a manifest on an operator's authority, with no hold. cause is
// called only if anything changes. If it returns a rpc.Refusal it has written nothing.
func (ap *Applier) Operate(tx *raftstore.Tx, m *manifest.Manifest, cause func() record.Cause) error {
	_, err := ap.apply(tx, order{Manifest: m, atStart: true}, cause)
	return err
}

// ApplyManifest implements cellwardv1.ManifestServiceServer.
func (ap *Applier) ApplyManifest(
	ctx context.Context, req *cellwardv1.ApplyManifestRequest,
) (*cellwardv1.ApplyManifestResponse, error) {
	m, lines, err := manifest.ParseWithLines([]byte(req.Manifest))
	if err != nil {
		return nil, rpc.Invalid("%v", err)
	}
	call, o, res := rpc.From(ctx), order{Manifest: m, Prune: req.Prune}, &cellwardv1.ApplyManifestResponse{}
	err = ap.Store.Update(ctx, func(tx *raftstore.Tx) error {
		changes, err := ap.compare(tx, o)
		for _, c := range changes {
			res.Changes = append(res.Changes, &cellwardv1.Change{Class: c.terms.Class, Ref: c.ref, Words: c.terms.Words})
		}
		if err != nil {
			return err
		}
		res.Warnings, err = ap.checkNames(tx, m, lines)
		if err != nil || req.DryRun {
			return err
		}
		id, err := call.Once(tx, func() (string, error) {
			if len(changes) == 0 {
				return "", nil
			}
			cell := ap.Cell()
			a, err := ap.deed.Begin(tx, call, o.within(cell, o.terms(cell.Scope, changes).Scope))
			return a.GetHoldId(), err
		})
		if err != nil || id == "" {
			return err
		}
		h, err := hold.Find(tx, id)
		if err == nil {
			res.Hold = ap.Holds.Show(tx, h)
		}
		return err
	})
	if err != nil || !req.DryRun {
		return res, err
	}
	return res, ap.Store.View(ctx, func(tx *raftstore.Tx) error { // a view keeps no update waiting
		res.Replay, err = ap.replay(tx, o)
		return err
	})
}

// A diff gathers the changes of one comparison.
type diff struct {
	*Applier
	order
	tx      *raftstore.Tx
	cell    *identity.Cell
	changes []change
	planned map[token.Scope]*level.Level // levels as the changes so far leave them

	// Likewise the servers that the manifest lists, and all the policies.
	serversAfter  map[string]manifest.Server
	policiesAfter []*policy.Policy
}

func (d *diff) add(ref string, terms hold.Terms, do func(*raftstore.Tx, record.Cause) error) {
	d.changes = append(d.changes, change{ref, terms, do})
}
