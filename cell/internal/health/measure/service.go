package measure

import (
	"context"
	"errors"

	"github.com/cellward/cellward/cell/internal/agent/mind"
	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

// ListMeasurements implements cellwardv1.MeasurementServiceServer.
func (k *Keeper) ListMeasurements(ctx context.Context, req *cellwardv1.ListMeasurementsRequest) (*cellwardv1.ListMeasurementsResponse, error) {
	if !rpc.From(ctx).Sees(string(k.desk.Self.Cell().Scope)) {
		return nil, rpc.ErrNotConfirmed
	}
	page := &cellwardv1.ListMeasurementsResponse{}
	return page, k.store.View(ctx, func(tx *raftstore.Tx) (err error) {
		all := Read(tx)
		page.Measurements, page.NextPageToken, err = rpc.Page(req, func(after raftstore.Key, add func(raftstore.Key, *cellwardv1.Measurement) bool) {
			for i, name := range Names {
				if key := raftstore.Num(uint64(i)); key > after && !add(key, &cellwardv1.Measurement{Name: name, Value: all[name].Value(), Words: all[name].Words}) {
					return
				}
			}
		})
		return err
	})
}

// ThumbAsk implements cellwardv1.MeasurementServiceServer.
func (k *Keeper) ThumbAsk(ctx context.Context, req *cellwardv1.ThumbAskRequest) (shown *cellwardv1.Ask, err error) {
	call, thumb := rpc.From(ctx), rpc.Name(req.Thumb)
	if err := rpc.OneOf("thumb", thumb, up, down, none); err != nil {
		return nil, err
	}
	err = k.store.Update(ctx, func(tx *raftstore.Tx) error {
		a, err := ask.Find(tx, req.Id)
		switch {
		case errors.Is(err, raftstore.ErrNotFound) || err == nil && !call.Sees(a.Scope):
			return rpc.Missing("there is no ask %s in this cell", rpc.Quote(req.Id))
		case err != nil:
			return err
		case a.AskedBy != call.Caller() && !call.Governs():
			return rpc.ErrNotConfirmed
		}
		_, err = call.Once(tx, func() (string, error) { return "", k.thumb(tx, a, thumb, k.desk.Self.Cell().Chain(call.Who()...)) })
		if err == nil {
			shown, err = a.Show(tx)
		}
		return err
	})
	return shown, err
}

// GetGrading implements cellwardv1.MeasurementServiceServer.
func (k *Keeper) GetGrading(ctx context.Context, _ *cellwardv1.GetGradingRequest) (shown *cellwardv1.Grading, err error) {
	if !rpc.From(ctx).Sees(string(k.desk.Self.Cell().Scope)) {
		return nil, rpc.ErrNotConfirmed
	}
	err = k.store.View(ctx, func(tx *raftstore.Tx) error { shown = showGrading(tx); return nil })
	return shown, err
}

// SetGrading implements cellwardv1.MeasurementServiceServer.
func (k *Keeper) SetGrading(ctx context.Context, req *cellwardv1.SetGradingRequest) (shown *cellwardv1.Grading, err error) {
	call, wanted := rpc.From(ctx), terms{}
	if req.On {
		wanted = turnOn(req.Mind, req.OneIn, req.UsdPerDay)
	} else if req.Mind != "" || req.OneIn != 0 || req.UsdPerDay != 0 {
		return nil, rpc.Invalid("mind, one_in and usd_per_day go with on; set that too, or leave them out to turn grading off")
	}
	err = k.store.Update(ctx, func(tx *raftstore.Tx) error {
		holdID, err := call.Once(tx, func() (string, error) {
			a, err := k.grading.Begin(tx, call, wanted)
			return a.GetHoldId(), err
		})
		shown = showGrading(tx)
		shown.HoldId = holdID
		return err
	})
	return shown, err
}

func showGrading(tx *raftstore.Tx) *cellwardv1.Grading {
	g, err := gradings.Get(tx, "") // any fault but a missing row is kept by the transaction
	return &cellwardv1.Grading{On: err == nil, Mind: g.GetMind(), OneIn: g.GetOneIn(), UsdPerDay: g.GetUsdPerDay(), SpendToday: mind.Today(tx, grader).Show()}
}
