package measure

import (
	"context"

	"github.com/cellward/cellward/cell/internal/agent/mind"
	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

// ListMeasurements implements cellwardv1.MeasurementServiceServer.
func (s *service) ListMeasurements(
	ctx context.Context, req *cellwardv1.ListMeasurementsRequest,
) (*cellwardv1.ListMeasurementsResponse, error) {
	if !rpc.From(ctx).Sees(string(s.Cell().Scope)) {
		return nil, rpc.ErrNotConfirmed
	}
	page := &cellwardv1.ListMeasurementsResponse{}
	return page, s.Store.View(ctx, func(tx *raftstore.Tx) (err error) {
		all := Read(tx)
		page.Measurements, page.NextPageToken, err = rpc.Page(req,
			func(after raftstore.Key, add func(raftstore.Key, *cellwardv1.Measurement) bool) {
				for i, name := range Names {
					key := raftstore.Num(uint64(i))
					if key > after &&
						!add(key, &cellwardv1.Measurement{Name: name, Value: all[name].Value(), Words: all[name].Words}) {
						return
					}
				}
			})
		return err
	})
}

// ThumbAsk implements cellwardv1.MeasurementServiceServer.
func (s *service) ThumbAsk(ctx context.Context, req *cellwardv1.ThumbAskRequest) (*cellwardv1.Ask, error) {
	call, thumb := rpc.From(ctx), rpc.Name(req.Thumb)
	if err := rpc.OneOf("thumb", thumb, up, down, none); err != nil {
		return nil, err
	}
	give := func(tx *raftstore.Tx) (string, error) {
		a, err := ask.FindFor(tx, call, req.Id)
		if err != nil {
			return "", err
		}
		if a.AskedBy != call.Caller() && !call.Governs() {
			return "", rpc.ErrNotConfirmed
		}
		return "", s.thumb(tx, a, thumb, s.Cell().Chain(call.Who()...))
	}
	return rpc.DoAndShow(ctx, s.Store, give, ask.ShowAfter(call, req.Id))
}

// GetGrading implements cellwardv1.MeasurementServiceServer.
func (s *service) GetGrading(
	ctx context.Context, _ *cellwardv1.GetGradingRequest,
) (shown *cellwardv1.Grading, err error) {
	if !rpc.From(ctx).Sees(string(s.Cell().Scope)) {
		return nil, rpc.ErrNotConfirmed
	}
	err = s.Store.View(ctx, func(tx *raftstore.Tx) error { shown = showGrading(tx); return nil })
	return shown, err
}

// SetGrading implements cellwardv1.MeasurementServiceServer.
func (s *service) SetGrading(ctx context.Context, req *cellwardv1.SetGradingRequest) (*cellwardv1.Grading, error) {
	call, wanted := rpc.From(ctx), terms{}
	if req.On {
		wanted = turnOn(req.Mind, req.OneIn, req.UsdPerDay)
	} else if req.Mind != "" || req.OneIn != 0 || req.UsdPerDay != 0 {
		return nil,
			rpc.Invalid("mind, one_in and usd_per_day go with on; set that too, or leave them out to turn grading off")
	}
	begin := func(tx *raftstore.Tx) (string, error) {
		a, err := s.grading.Begin(tx, call, wanted)
		return a.GetHoldId(), err
	}
	return rpc.DoAndShow(ctx, s.Store, begin, func(tx *raftstore.Tx, holdID string) (*cellwardv1.Grading, error) {
		shown := showGrading(tx)
		shown.HoldId = holdID
		return shown, nil
	})
}

func showGrading(tx *raftstore.Tx) *cellwardv1.Grading {
	g, err := gradings.Get(tx, "") // any fault but a missing row is kept by the transaction
	return &cellwardv1.Grading{
		On: err == nil, Mind: g.GetMind(), OneIn: g.GetOneIn(), UsdPerDay: g.GetUsdPerDay(),
		SpendToday: mind.Today(tx, grader).Show(),
	}
}
