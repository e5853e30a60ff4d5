package body

import (
	"context"

	"github.com/cellward/cellward/cell/internal/door"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

// Service is the doors to bodies.
type Service struct {
	cellwardv1.UnimplementedBodyServiceServer
	Store *raftstore.Store
}

// ListBodies implements cellwardv1.BodyServiceServer.
func (s *Service) ListBodies(ctx context.Context, req *cellwardv1.ListBodiesRequest) (*cellwardv1.ListBodiesResponse, error) {
	page := &cellwardv1.ListBodiesResponse{}
	return page, s.Store.View(ctx, func(tx *raftstore.Tx) (err error) {
		page.Bodies, page.NextPageToken, err = door.Page(req, func(after raftstore.Key, add func(raftstore.Key, *cellwardv1.Body) bool) {
			for b := range bodies.Scan(tx, raftstore.Range{After: after}) {
				shown := &cellwardv1.Body{Name: b.Name, Did: b.Did, Scope: b.Scope, Rung: b.Rung, About: abouts[b.Name]}
				if b.reaches(door.From(ctx).Seat.Audience) && !add(raftstore.Text(b.Name), shown) {
					return
				}
			}
		})
		return err
	})
}
