package body

import (
	"cmp"
	"context"

	"github.com/cellward/cellward/cell/internal/agent/mind"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/cell/internal/manifest"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

// ListBodies implements cellwardv1.BodyServiceServer.
func (r *Registry) ListBodies(
	ctx context.Context, req *cellwardv1.ListBodiesRequest,
) (*cellwardv1.ListBodiesResponse, error) {
	call, page := rpc.From(ctx), &cellwardv1.ListBodiesResponse{}
	return page, r.Store.View(ctx, func(tx *raftstore.Tx) (err error) {
		page.Bodies, page.NextPageToken, err = rpc.PageRows(req, tx, bodies.Scan, raftstore.Range{},
			(*Body).key, func(b *Body) (*cellwardv1.Body, error) {
				if !b.Reaches(call.Seat.Audience) || b.IsArm() && !b.IsActive() {
					return nil, nil
				}
				return b.show(tx, call.Sees(b.Scope)), nil
			})
		return err
	})
}

// show leaves out the spending of a body above the seat, which is other levels' too.
func (b *Body) show(tx *raftstore.Tx, withSpend bool) *cellwardv1.Body {
	spec := b.Spec()
	shown := &cellwardv1.Body{
		Name: b.Name, Did: b.Did, Scope: b.Scope, Rung: b.Rung, About: about(spec),
		Tools: spec.Tools, Expose: exposure(spec), Outside: spec.Outside, Version: b.Version,
		BuiltIn: IsBuiltIn(b.Name) || b.IsArm(),
	}
	shown.Criticality, shown.Classification = spec.Labels()
	if with, err := mind.Find(tx, spec.Mind); err == nil && Thinks(spec) {
		shown.Mind = with.Name
	}
	if today := mind.Today(tx, b.Name); withSpend {
		shown.SpendToday, shown.Spend = today.Show(), mind.Total(tx, b.Name).Show()
		for _, gauge := range b.Budget().Gauges(tx) {
			if gauge.InTokens {
				shown.TokensToday = new(gauge.Limit)
			} else {
				shown.UsdToday = new(float64(gauge.Limit) / 1e9)
			}
		}
	}
	return shown
}

// About says in a line what the body does.
func (b *Body) About() string { return about(b.Spec()) }

func about(spec manifest.Member) string {
	return rpc.Brief(cmp.Or(spec.About, descriptions[spec.Name], spec.Prompt), 200)
}

// RefillBody implements cellwardv1.BodyServiceServer.
func (r *Registry) RefillBody(ctx context.Context, req *cellwardv1.RefillBodyRequest) (*cellwardv1.Hold, error) {
	return r.refilling.AtDoor(ctx, func(tx *raftstore.Tx) (refill, error) {
		return newRefill(tx, refill{Body: req.Name, USD: req.Usd, Tokens: req.Tokens})
	})
}
