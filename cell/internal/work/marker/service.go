package marker

import (
	"cmp"
	"context"
	"slices"

	"google.golang.org/grpc"

	"github.com/cellward/cellward/cell/internal/kernel"
	"github.com/cellward/cellward/cell/internal/kernel/prune"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/did/token"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

// service is the doors to markers.
type service struct {
	cellwardv1.UnimplementedMarkerServiceServer
	*kernel.Env
}

// Module returns what markers add to a cell.
func Module(env *kernel.Env) kernel.Module {
	s := &service{Env: env}
	return kernel.Module{
		Name:    "marker",
		Phrases: s.phrases(),
		Series:  []prune.Series{series},
		Doors: func(r grpc.ServiceRegistrar) {
			cellwardv1.RegisterMarkerServiceServer(r, s)
		},
	}
}

// find returns a marker that the caller may see.
func find(tx *raftstore.Tx, call *rpc.Call, id string) (*record.Marker, error) {
	m, err := record.FindMarker(tx, id)
	if err == nil && !call.Sees(m.Scope) {
		return nil, record.NoMarker(id)
	}
	return m, err
}

// GetTree implements cellwardv1.MarkerServiceServer.
func (s *service) GetTree(ctx context.Context, req *cellwardv1.GetTreeRequest) (*cellwardv1.GetTreeResponse, error) {
	call, page := rpc.From(ctx), &cellwardv1.GetTreeResponse{}
	return page, s.Store.View(ctx, func(tx *raftstore.Tx) error {
		within, err := s.Asks.Level(tx, call.Seat.Audience, req.Scope)
		if err != nil {
			return err
		}
		known := func(k *cellwardv1.MarkerKind) bool { return k.Name == req.Kind }
		if req.Kind != "" && !slices.ContainsFunc(record.Kinds(tx), known) {
			return rpc.Invalid("kind %s is not a kind of marker; /v1/marker-kinds lists them", rpc.Quote(req.Kind))
		}
		listing := record.Origins(req.Kind)
		if req.Parent != "" {
			parent, err := find(tx, call, req.Parent)
			if err != nil {
				return err
			}
			listing = record.Beneath(parent.ID())
		} else if within.Parent() != "" {
			listing = record.Origins("") // what has its parent outside a level is an origin there
		}
		page.Markers, page.NextPageToken, err = rpc.PageRows(req, tx, listing.Scan, listing.Range,
			(*record.Marker).Key, func(m *record.Marker) (*cellwardv1.Marker, error) {
				if !within.Contains(token.Scope(m.Scope)) || req.Kind != "" && m.Kind != req.Kind {
					return nil, nil
				}
				if req.Parent == "" && m.Parent != "" {
					if parent, err := record.FindMarker(tx, m.Parent); err == nil && within.Contains(token.Scope(parent.Scope)) {
						return nil, nil
					}
				}
				return tree(tx, m, within)
			})
		return err
	})
}

// GetMarker implements cellwardv1.MarkerServiceServer.
func (s *service) GetMarker(
	ctx context.Context, req *cellwardv1.GetMarkerRequest,
) (shown *cellwardv1.Marker, err error) {
	call := rpc.From(ctx)
	err = s.Store.View(ctx, func(tx *raftstore.Tx) error {
		m, err := find(tx, call, req.Id)
		if err == nil {
			shown, err = tree(tx, m, call.Seat.Audience)
		}
		return err
	})
	return shown, err
}

// CreateMarker implements cellwardv1.MarkerServiceServer.
func (s *service) CreateMarker(ctx context.Context, req *cellwardv1.CreateMarkerRequest) (*cellwardv1.Marker, error) {
	call := rpc.From(ctx)
	mark := func(tx *raftstore.Tx) (string, error) { return s.mark(tx, call, req) }
	return rpc.DoAndShow(ctx, s.Store, mark, func(tx *raftstore.Tx, id string) (*cellwardv1.Marker, error) {
		m, err := find(tx, call, id)
		if err != nil {
			return nil, err
		}
		return describe(tx, m)
	})
}

func (s *service) mark(tx *raftstore.Tx, call *rpc.Call, req *cellwardv1.CreateMarkerRequest) (id string, err error) {
	cause, at := record.Cause{Chain: s.Cell().Chain(call.Who()...)}, req.Scope
	if req.Parent != "" {
		parent, err := find(tx, call, req.Parent)
		if err != nil {
			return "", err
		}
		cause.Marker, at = parent.ID(), cmp.Or(at, parent.Scope)
	}
	scope, err := s.Asks.Level(tx, call.Seat.Audience, at)
	if err != nil {
		return "", err
	}
	cause.Scope = string(scope)
	m, err := record.Mark(tx, cause, call.Principal(), rpc.Name(req.Kind), req.Words, 0)
	if err != nil {
		return "", err
	}
	return m.ID(), nil
}

// ListMarkerKinds implements cellwardv1.MarkerServiceServer.
func (s *service) ListMarkerKinds(
	ctx context.Context, req *cellwardv1.ListMarkerKindsRequest,
) (*cellwardv1.ListMarkerKindsResponse, error) {
	page := &cellwardv1.ListMarkerKindsResponse{}
	return page, s.Store.View(ctx, func(tx *raftstore.Tx) (err error) {
		page.Kinds, page.NextPageToken, err = rpc.PageByName(req, record.Kinds(tx), (*cellwardv1.MarkerKind).GetName)
		return err
	})
}

// DeclareMarkerKind implements cellwardv1.MarkerServiceServer.
func (s *service) DeclareMarkerKind(
	ctx context.Context, req *cellwardv1.DeclareMarkerKindRequest,
) (*cellwardv1.MarkerKind, error) {
	call, name := rpc.From(ctx), rpc.Name(req.Name)
	declare := func(tx *raftstore.Tx) (string, error) {
		if record.CheckMarkable(tx, name) == nil {
			return "", nil
		}
		cause := record.DirectCause(tx, s.Cell(), call.Who(), "marker-kinds/"+name, "declare marker kind "+name)
		_, err := record.Declare(tx, cause, name, req.About)
		return "", err
	}
	return rpc.DoAndShow(ctx, s.Store, declare, func(tx *raftstore.Tx, _ string) (*cellwardv1.MarkerKind, error) {
		for _, kind := range record.Kinds(tx) {
			if kind.Name == name {
				return kind, nil
			}
		}
		return nil, rpc.Missing("there is no kind of marker named %s", rpc.Quote(name))
	})
}
