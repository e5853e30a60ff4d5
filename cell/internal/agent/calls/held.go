package calls

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/cellward/cellward/cell/internal/agent/policy"
	"github.com/cellward/cellward/cell/internal/agent/shelf"
	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/hold"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/cell/internal/kernel/search"
	"github.com/cellward/cellward/cell/internal/text/argvalue"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

// This file is what an approver is told of a held call.

const (
	similarShown  = 3
	similarLooked = 10 // among those of the tool, and among those that share each value
)

// GetHeldCall implements cellwardv1.CallServiceServer.
func (s *Service) GetHeldCall(ctx context.Context, req *cellwardv1.GetHeldCallRequest) (*cellwardv1.HeldCall, error) {
	caller, held := rpc.From(ctx), &cellwardv1.HeldCall{}
	return held, s.Store.View(ctx, func(tx *raftstore.Tx) error {
		h, err := s.Holds.FindFor(tx, caller, req.Id)
		if err != nil || h.Kind != hold.ToolCall || !caller.Sees(h.Scope) {
			return err
		}
		a, err := ask.Get(tx, h.Ask)
		if err != nil {
			return err
		}
		offer := shelf.FindOrName(tx, h.Act)
		held.Body, held.Description, held.Schema = a.Body, offer.Description, string(offer.Schema)

		approves := caller.InPerson() && s.Holds.Names(tx, h, caller.Caller())
		if h.Status == hold.Open && (approves || caller.Sees(string(s.Cell().Scope))) {
			held.Limits, err = limitsOf(tx, a, offer, h)
			if err != nil {
				return err
			}
		}
		q := query{search.Query{Act: h.Act, Until: math.MaxInt64}, caller.Seat.Audience}
		own := attemptOf(tx, h)
		if own != nil {
			held.Call, err = q.show(tx, own)
			if err != nil {
				return err
			}
		}
		held.Similar, err = q.similar(tx, h.Arguments, own)
		return err
	})
}

// attemptOf returns the call that a hold permitted, or nil.
func attemptOf(tx *raftstore.Tx, h *hold.Hold) *Call {
	jti := cmp.Or(h.CallId, h.Id)
	for _, id := range []string{jti, jti + "." + h.Id} {
		if c := Find(tx, id); c.GetHoldId() == h.Id {
			return c
		}
	}
	return nil
}

func limitsOf(tx *raftstore.Tx, a *ask.Ask, offer shelf.Offer, h *hold.Hold) ([]*cellwardv1.LimitUse, error) {
	call := offer.CallWith(h.Arguments)
	call.Body, call.Asker, call.Scope = a.Body, a.Principal().Name, a.Level()
	if h.Idempotent { // which counts once, however often it is tried
		call.ID = h.CallId
	}
	verdict, err := policy.Weigh(tx, call)
	return verdict.Limits(), err
}

// similar returns a few recent calls other than own, which may be nil.
func (q query) similar(tx *raftstore.Tx, arguments []byte, own *Call) ([]*cellwardv1.Call, error) {
	values := argvalue.Of(arguments)
	values = values[:min(len(values), mostMentions)]
	recent := make(map[uint64]*Call)
	for _, value := range append([]string{""}, values...) {
		looked := 0
		for c := range listFor(tx, search.Query{Act: q.Act, Value: value})(endOfTime) {
			recent[c.Seq] = c
			looked++
			if looked == similarLooked {
				break
			}
		}
	}
	delete(recent, own.GetSeq())

	var found []*cellwardv1.Call
	shared := make(map[string]int)
	for _, c := range recent {
		shown, err := q.show(tx, c)
		if err != nil {
			return nil, err
		}
		if shown == nil {
			continue
		}
		shown.Result = rpc.Brief(shown.Result, 200)
		found = append(found, shown)
		for _, value := range argvalue.Of([]byte(shown.Arguments)) {
			if slices.Contains(values, value) {
				shared[c.Id]++
			}
		}
	}
	slices.SortFunc(found, func(a, b *cellwardv1.Call) int {
		return cmp.Or(shared[b.Id]-shared[a.Id], b.At.AsTime().Compare(a.At.AsTime()), cmp.Compare(a.Id, b.Id))
	})
	return found[:min(len(found), similarShown)], nil
}
