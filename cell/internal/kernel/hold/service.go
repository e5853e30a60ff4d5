package hold

import (
	"context"
	"errors"

	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

// Service is the doors to holds.
type Service struct {
	cellwardv1.UnimplementedHoldServiceServer
	Holds *Manager
}

func viewerOf(call *rpc.Call) viewer { return viewer{call.Caller(), call.Seat.Audience} }

// FindFor returns a hold that the caller may see.
func (m *Manager) FindFor(tx *raftstore.Tx, call *rpc.Call, id string) (*Hold, error) {
	h, err := Find(tx, id)
	if errors.Is(err, raftstore.ErrNotFound) || err == nil && !m.sees(tx, viewerOf(call), h) {
		if a, err := ask.Find(tx, id); err == nil && a.HoldId != "" && call.Sees(a.Scope) {
			return nil, rpc.Missing("%s is an ask; its hold is %s", id, a.HoldId)
		}
		return nil, rpc.Missing("there is no hold %s in this cell", rpc.Quote(id))
	}
	return h, err
}

// GetHold implements cellwardv1.HoldServiceServer.
func (s *Service) GetHold(ctx context.Context, req *cellwardv1.GetHoldRequest) (shown *cellwardv1.Hold, err error) {
	err = s.Holds.Store.View(ctx, func(tx *raftstore.Tx) error {
		h, err := s.Holds.FindFor(tx, rpc.From(ctx), req.Id)
		if err == nil {
			shown = s.Holds.showTo(tx, viewerOf(rpc.From(ctx)), h)
		}
		return err
	})
	return shown, err
}

// GetImpact implements cellwardv1.HoldServiceServer.
func (s *Service) GetImpact(
	ctx context.Context, req *cellwardv1.GetImpactRequest,
) (impact *cellwardv1.Impact, err error) {
	err = s.Holds.Store.View(ctx, func(tx *raftstore.Tx) error {
		h, err := s.Holds.FindFor(tx, rpc.From(ctx), req.Id)
		if err != nil {
			return err
		}
		if v := viewerOf(rpc.From(ctx)); !v.seesWhole(h) {
			impact = &cellwardv1.Impact{HoldId: h.Id, Words: s.Holds.showTo(tx, v, h).Words}
			return nil
		}
		touches, err := s.Holds.impact(tx, h)
		impact = &cellwardv1.Impact{HoldId: h.Id, Words: h.Words, Touches: touches}
		return err
	})
	return impact, err
}

// What a decision came to. It is kept with the call's key, since a refusal may
// change a hold too, and so must commit.
const (
	decided    = ""
	turnedDown = "turned down"
	tooLate    = "too late"
)

// decide runs a decision about a hold once, and returns the hold.
func (s *Service) decide(
	ctx context.Context, id string, decision func(tx *raftstore.Tx, call *rpc.Call, h *Hold) (string, error),
) (*cellwardv1.Hold, error) {
	call, came := rpc.From(ctx), decided
	change := func(tx *raftstore.Tx) (string, error) {
		h, err := s.Holds.FindFor(tx, call, id)
		if err != nil {
			return "", err
		}
		return decision(tx, call, h)
	}
	shown, err := rpc.DoAndShow(ctx, s.Holds.Store, change,
		func(tx *raftstore.Tx, result string) (*cellwardv1.Hold, error) {
			came = result
			h, err := s.Holds.FindFor(tx, call, id)
			if err != nil {
				return nil, err
			}
			return s.Holds.showTo(tx, viewerOf(call), h), nil
		})
	switch {
	case err != nil:
		return nil, err
	case came == turnedDown:
		return nil, rpc.ErrNotConfirmed
	case came == tooLate && shown.Why == "":
		return nil, rpc.Conflict("hold %s is %s", id, shown.Status)
	case came == tooLate:
		return nil, rpc.Conflict("hold %s is %s: %s", id, shown.Status, shown.Why)
	}
	return shown, nil
}

// CancelHold implements cellwardv1.HoldServiceServer.
func (s *Service) CancelHold(ctx context.Context, req *cellwardv1.CancelHoldRequest) (*cellwardv1.Hold, error) {
	if len(req.Reason) > reasonBytes {
		return nil, rpc.TooLarge("reason is %d bytes; it takes at most %d", len(req.Reason), reasonBytes)
	}
	m := s.Holds
	return s.decide(ctx, req.Id, func(tx *raftstore.Tx, call *rpc.Call, h *Hold) (string, error) {
		var masters []string
		if call.InPerson() || call.Governs() {
			masters = m.People.Masters(tx)
		}
		switch {
		case !m.current(tx, h).concerns(call.Caller(), masters):
			return "", rpc.ErrNotConfirmed
		case h.Status == Cancelled:
			return decided, nil
		case h.Status != Open:
			return tooLate, nil
		}
		why := "cancelled by " + call.Caller()
		if reason := rpc.Brief(req.Reason, reasonBytes); reason != "" {
			why += reasonOpens + reason + "”"
		}
		return decided, m.close(tx, h, Cancelled, why, m.Asks.Identity.Cell().Chain(call.Who()...))
	})
}

// ResolveHold implements cellwardv1.HoldServiceServer.
func (s *Service) ResolveHold(ctx context.Context, req *cellwardv1.ResolveHoldRequest) (*cellwardv1.Hold, error) {
	if !rpc.From(ctx).InPerson() {
		return nil, rpc.ErrNotConfirmed
	}
	if err := rpc.OneOf("outcome", req.Outcome, Ran, NotRun, Retry); err != nil {
		return nil, err
	}
	m := s.Holds
	return s.decide(ctx, req.Id, func(tx *raftstore.Tx, call *rpc.Call, h *Hold) (string, error) {
		switch {
		case !m.mayResolve(tx, h, call.Caller()):
			return "", rpc.ErrNotConfirmed
		case h.Status == Resolved && h.Outcome == req.Outcome:
			return decided, nil
		case h.Status != Unknown:
			return tooLate, nil
		}
		return decided, m.resolve(tx, h, call.Caller(), req.Outcome)
	})
}
