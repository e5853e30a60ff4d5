package mind

import (
	"context"

	"github.com/cellward/cellward/cell/internal/client/secrets"
	"github.com/cellward/cellward/cell/internal/kernel"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

// A Service is the doors that read and try minds, and the leader's probes of those that are unhealthy.
// Package apply serves it, with the doors that change them.
type Service struct {
	cellwardv1.UnimplementedMindServiceServer
	*kernel.Env
}

// Module returns what minds add to a cell.
func (s *Service) Module() kernel.Module {
	return kernel.Module{Name: "mind", LeaderLoops: kernel.Loops{"probes": s.loopProbe}}
}

// ListMinds implements cellwardv1.MindServiceServer.
func (s *Service) ListMinds(
	ctx context.Context, req *cellwardv1.ListMindsRequest,
) (*cellwardv1.ListMindsResponse, error) {
	call, page := rpc.From(ctx), &cellwardv1.ListMindsResponse{}
	return page, s.Store.View(ctx, func(tx *raftstore.Tx) (err error) {
		var all []*cellwardv1.Mind
		for m := range All(tx) {
			spec := m.Spec()
			shown := &cellwardv1.Mind{
				Name: m.Name, Api: spec.API, Url: secrets.Redact(spec.URL), UrlEnv: spec.URLEnv,
				Model: spec.Model, KeyEnv: spec.KeyEnv, First: m.First, StandIn: m.StandIn,
				HeadersEnv: spec.Headers, ContextTokens: uint32(spec.ContextTokens),
			}
			all = append(all, shown)
			if call.Seat.Audience.Parent() == "" {
				shown.Spend, shown.Why = read(tx, "minds/"+m.Name).Show(), m.Why
			}
		}
		page.Minds, page.NextPageToken, err = rpc.PageByName(req, all, (*cellwardv1.Mind).GetName)
		return err
	})
}
