package level

import (
	"context"

	"github.com/cellward/cellward/cell/internal/kernel/hold"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/did/token"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

// ListLevels implements cellwardv1.LevelServiceServer.
func (s *Service) ListLevels(
	ctx context.Context, req *cellwardv1.ListLevelsRequest,
) (*cellwardv1.ListLevelsResponse, error) {
	page := &cellwardv1.ListLevelsResponse{}
	return page, s.Store.View(ctx, func(tx *raftstore.Tx) error {
		scope, err := s.Asks.Level(tx, rpc.From(ctx).Seat.Audience, req.Scope)
		if err != nil {
			return err
		}
		show := s.presenter(tx)
		page.Levels, page.NextPageToken, err = rpc.Page(req,
			func(after raftstore.Key, add func(raftstore.Key, *cellwardv1.Level) bool) {
				for l := range levels.Scan(tx, raftstore.Range{Prefix: pathKey(scope), After: after}) {
					if !add(pathKey(l.Path()), show(l)) {
						return
					}
				}
			})
		return err
	})
}

// OpenLevel implements cellwardv1.LevelServiceServer.
func (s *Service) OpenLevel(ctx context.Context, req *cellwardv1.OpenLevelRequest) (*cellwardv1.Hold, error) {
	cell := s.Cell()
	scope, err := cell.ParseScope(req.Scope)
	switch {
	case err != nil:
		return nil, rpc.Invalid("scope: %v", err)
	case !cell.Scope.Contains(scope):
		return nil, rpc.Invalid("scope %s is not within this cell, which is %s", scope, cell.Scope)
	case !rpc.From(ctx).Sees(string(scope)):
		return nil, rpc.ErrNotConfirmed
	}
	return s.open.AtDoor(ctx, hold.Given(Opening{scope, rpc.Name(req.Mode), req.Experiment}))
}

// TightenLevel implements cellwardv1.LevelServiceServer.
func (s *Service) TightenLevel(ctx context.Context, req *cellwardv1.TightenLevelRequest) (*cellwardv1.Hold, error) {
	return s.tighten.AtDoor(ctx, func(tx *raftstore.Tx) (place, error) {
		scope, err := s.named(ctx, tx, req.Scope)
		return place{scope}, err
	})
}

// RuleLevel implements cellwardv1.LevelServiceServer.
func (s *Service) RuleLevel(ctx context.Context, req *cellwardv1.RuleLevelRequest) (*cellwardv1.Hold, error) {
	return s.rule.AtDoor(ctx, func(tx *raftstore.Tx) (Ruling, error) {
		scope, err := s.named(ctx, tx, req.Scope)
		if err != nil {
			return Ruling{}, err
		}
		who := hold.NewApprovers(req.Approvers, int(req.Quorum), req.FourEyes)
		r, err := NewRuling(tx, scope, who, req.HoldFor.AsDuration())
		if err != nil {
			return r, err
		}
		return r, s.checkApprovers(tx, r)
	})
}

// named returns the level that a request must name: the universe is no default for these.
func (s *Service) named(ctx context.Context, tx *raftstore.Tx, text string) (token.Scope, error) {
	if text == "" {
		return "", rpc.Invalid("scope is empty; name a level, such as f:ops or %s", s.Cell().Scope)
	}
	return s.Asks.Level(tx, rpc.From(ctx).Seat.Audience, text)
}
