package mind

import (
	"context"

	"github.com/cellward/cellward/cell/internal/client/secrets"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

// Service is the doors to minds.
type Service struct {
	cellwardv1.UnimplementedMindServiceServer
	Store *raftstore.Store
}

// ListMinds implements cellwardv1.MindServiceServer.
func (s *Service) ListMinds(ctx context.Context, req *cellwardv1.ListMindsRequest) (*cellwardv1.ListMindsResponse, error) {
	call, page := rpc.From(ctx), &cellwardv1.ListMindsResponse{}
	return page, s.Store.View(ctx, func(tx *raftstore.Tx) (err error) {
		var all []*cellwardv1.Mind
		for m := range All(tx) {
			spec := m.Spec()
			shown := &cellwardv1.Mind{
				Name: m.Name, Api: spec.API, Url: secrets.Redact(spec.URL), UrlEnv: spec.URLEnv,
				Model: spec.Model, KeyEnv: spec.KeyEnv, First: m.First, StandIn: m.StandIn,
			}
			if all = append(all, shown); call.Seat.Audience.Parent() == "" {
				shown.Spend, shown.Why = read(tx, "minds/"+m.Name).Show(), m.Why
			}
		}
		page.Minds, page.NextPageToken, err = rpc.PageByName(req, all, (*cellwardv1.Mind).GetName)
		return err
	})
}
