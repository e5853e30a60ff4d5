package hold

import (
	"context"
	"strings"

	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

// This file is the doors to a Yes. ResolveHold is the only other, and all take none but a person's.

// ConfirmHold implements cellwardv1.HoldServiceServer.
func (s *Service) ConfirmHold(ctx context.Context, req *cellwardv1.ConfirmHoldRequest) (*cellwardv1.Hold, error) {
	if !rpc.From(ctx).InPerson() {
		return nil, rpc.ErrNotConfirmed
	}
	return s.decide(ctx, req.Id, func(tx *raftstore.Tx, call *rpc.Call, h *Hold) (string, error) {
		given, err := s.Holds.given(tx, call.Caller(), []string{h.hash()}, req.Code, req.Passkey)
		if given == nil {
			return turnedDown, err
		}
		return s.Holds.confirm(tx, h, call.Caller(), given)
	})
}

// confirm returns what a person's Yes came to.
func (m *Manager) confirm(tx *raftstore.Tx, h *Hold, person string, given *code) (string, error) {
	switch {
	case h.Status == Open:
	case !h.concerns(person, m.People.Masters(tx)):
		return turnedDown, nil
	case h.Status == Confirmed:
		return decided, nil
	default:
		return tooLate, nil
	}
	if open, err := m.reweigh(tx, h); !open {
		return tooLate, err
	}
	if taken, err := m.yes(tx, h, person, given); !taken {
		return turnedDown, err
	}
	return decided, nil
}

// ConfirmHolds implements cellwardv1.HoldServiceServer.
func (s *Service) ConfirmHolds(
	ctx context.Context, req *cellwardv1.ConfirmHoldsRequest,
) (*cellwardv1.ConfirmHoldsResponse, error) {
	m, call := s.Holds, rpc.From(ctx)
	if !call.InPerson() {
		return nil, rpc.ErrNotConfirmed
	}
	confirmAll := func(tx *raftstore.Tx) (string, error) {
		hashes, err := m.CheckSeen(tx, call, req.Holds)
		if err != nil {
			return "", err
		}
		given, err := m.given(tx, call.Caller(), hashes, req.Code, req.Passkey)
		if given == nil {
			return turnedDown, err
		}
		var refused []string
		for _, seen := range req.Holds {
			h, err := m.FindFor(tx, call, seen.Id)
			if err != nil {
				return "", err
			}
			came, err := m.confirm(tx, h, call.Caller(), given)
			if err != nil {
				return "", err
			}
			if came != decided {
				refused = append(refused, h.Id)
			}
		}
		return strings.Join(refused, " "), nil
	}
	show := func(tx *raftstore.Tx, refused string) (*cellwardv1.ConfirmHoldsResponse, error) {
		if refused == turnedDown {
			return nil, nil // the fact of that must commit
		}
		res := &cellwardv1.ConfirmHoldsResponse{Refused: strings.Fields(refused)}
		for _, seen := range req.Holds {
			h, err := m.FindFor(tx, call, seen.Id)
			if err != nil {
				return nil, err
			}
			res.Holds = append(res.Holds, m.showTo(tx, viewerOf(call), h))
		}
		return res, nil
	}
	res, err := rpc.DoAndShow(ctx, m.Store, confirmAll, show)
	if err == nil && res == nil {
		return nil, rpc.ErrNotConfirmed
	}
	return res, err
}

// CheckSeen refuses a Yes for several holds before its code is tried, since a refusal would take back a wrong guess.
// It returns what stands for each in a passkey's signature.
func (m *Manager) CheckSeen(tx *raftstore.Tx, call *rpc.Call, all []*cellwardv1.SeenHold) (hashes []string, _ error) {
	if len(all) == 0 || len(all) > yesesAtOnce {
		return nil, rpc.Invalid("holds takes 1 to %d, each with its id and its digest", yesesAtOnce)
	}
	bytes := 0
	for _, seen := range all {
		h, err := m.FindFor(tx, call, seen.Id)
		if err != nil {
			return nil, err
		}
		if seen.Digest != h.Digest() {
			return nil, rpc.Invalid("that is not the digest of hold %s; read the hold, and give its digest", h.Id)
		}
		bytes += len(h.Arguments) + len(h.Words)
		hashes = append(hashes, h.hash())
	}
	if bytes > yesesBytes {
		return nil, rpc.TooLarge("these holds come to more than %d MiB; say Yes to fewer at once", yesesBytes>>20)
	}
	return hashes, nil
}
