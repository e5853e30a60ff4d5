package ask

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/cellward/cellward/cell/internal/door"
	"github.com/cellward/cellward/did/token"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

// Service is the doors to asks.
type Service struct {
	cellwardv1.UnimplementedAskServiceServer
	Store *raftstore.Store
	Desk  *Desk
}

// CreateAsk implements cellwardv1.AskServiceServer.
func (s *Service) CreateAsk(ctx context.Context, req *cellwardv1.CreateAskRequest) (*cellwardv1.Ask, error) {
	call := door.From(ctx)
	until, err := deadline(call, req.Wait)
	if err != nil {
		return nil, err
	}
	var a *Ask
	err = s.Store.Update(ctx, func(tx *raftstore.Tx) error {
		id, err := call.Once(tx, func() (_ string, err error) {
			a, err = s.Desk.hear(tx, call.Caller(), req)
			return a.GetId(), err
		})
		if err == nil && a == nil {
			a, err = find(tx, id)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return s.await(ctx, a.Seq, until, func(a *Ask) bool { return a.Ended() || a.Status == Held || a.Status == Parked })
}

// GetAsk implements cellwardv1.AskServiceServer.
func (s *Service) GetAsk(ctx context.Context, req *cellwardv1.GetAskRequest) (*cellwardv1.Ask, error) {
	until, err := deadline(door.From(ctx), req.Wait)
	if err != nil {
		return nil, err
	}
	var a *Ask
	if err := s.Store.View(ctx, func(tx *raftstore.Tx) (err error) { a, err = find(tx, req.Id); return err }); err != nil {
		return nil, err
	}
	return s.await(ctx, a.Seq, until, func(a *Ask) bool {
		return a.Ended() || req.SeenSteps > 0 && len(a.Journey) > int(req.SeenSteps)
	})
}

func deadline(call *door.Call, wait *durationpb.Duration) (time.Time, error) {
	if wait.AsDuration() < 0 {
		return time.Time{}, door.Invalid("wait must not be negative")
	}
	return call.Began.Add(wait.AsDuration()), nil
}

// await returns an ask once enough says so, or as it is at the deadline.
func (s *Service) await(ctx context.Context, seq uint64, until time.Time, enough func(*Ask) bool) (shown *cellwardv1.Ask, err error) {
	changed := s.Store.Watch(asks.Row(raftstore.Num(seq)))
	defer changed.Close()
	timer := time.NewTimer(time.Until(until))
	defer timer.Stop()
	for {
		err := s.Store.Peek(func(tx *raftstore.Tx) error {
			a, err := Get(tx, seq)
			if err == nil && (enough(a) || !time.Now().Before(until)) {
				shown, err = a.show(tx)
			}
			return err
		})
		if shown != nil || err != nil {
			return shown, err
		}
		select {
		case <-changed.C:
		case <-timer.C:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

// ListAsks implements cellwardv1.AskServiceServer.
func (s *Service) ListAsks(ctx context.Context, req *cellwardv1.ListAsksRequest) (*cellwardv1.ListAsksResponse, error) {
	scan, prefix := asks.Scan, raftstore.Key("")
	if req.Status != "" {
		if statuses := slices.Concat(living, endings); !slices.Contains(statuses, req.Status) {
			return nil, door.Invalid("status %s is not one of %s", door.Quote(req.Status), strings.Join(statuses, ", "))
		}
		scan, prefix = byStatus.Scan, raftstore.Text(req.Status)
	}
	universe := s.Desk.Self.Cell().Scope
	if req.Scope != "" {
		if scope, err := token.ParseScope(req.Scope); err != nil {
			return nil, door.Invalid("scope: %v", err)
		} else if scope != universe {
			return nil, door.Missing("scope %s is not a level of this cell, which has %s", scope, universe)
		}
	}

	page := &cellwardv1.ListAsksResponse{}
	return page, s.Store.View(ctx, func(tx *raftstore.Tx) (err error) {
		var unreadable error
		page.Asks, page.NextPageToken, err = door.Page(req, func(after raftstore.Key, add func(raftstore.Key, *cellwardv1.Ask) bool) {
			if after != "" {
				after = prefix + after
			}
			for a := range scan(tx, raftstore.Range{Prefix: prefix, After: after, Reverse: true}) {
				var shown *cellwardv1.Ask
				if shown, unreadable = a.show(tx); unreadable != nil || !add(a.key(), shown) {
					return
				}
			}
		})
		if unreadable != nil {
			return unreadable
		}
		return err
	})
}

// StopAsk implements cellwardv1.AskServiceServer.
func (s *Service) StopAsk(ctx context.Context, req *cellwardv1.StopAskRequest) (shown *cellwardv1.Ask, err error) {
	call := door.From(ctx)
	err = s.Store.Update(ctx, func(tx *raftstore.Tx) error {
		a, err := find(tx, req.Id)
		if err != nil {
			return err
		}
		_, err = call.Once(tx, func() (string, error) {
			switch {
			case a.Status == Cancelled:
				return "", nil
			case a.Ended():
				return "", door.Conflict("ask %s has already ended as %s; there is nothing to stop", a.Id, a.Status)
			}
			return "", s.Desk.Stop(tx, a, s.Desk.Self.Cell().Chain(call.Caller()))
		})
		if err == nil {
			shown, err = a.show(tx)
		}
		return err
	})
	return shown, err
}

// ReadAsk implements cellwardv1.AskServiceServer.
func (s *Service) ReadAsk(ctx context.Context, req *cellwardv1.ReadAskRequest) (read *cellwardv1.ReadAskResponse, err error) {
	err = s.Store.View(ctx, func(tx *raftstore.Tx) error {
		r, err := s.Desk.resolve(tx, req.Text)
		target := (&Ask{Body: r.Body, Home: r.Cell}).Target()
		read = &cellwardv1.ReadAskResponse{Kind: Thought, Target: target, Cell: r.Cell, Words: Words(req.Text, r.WordsAt)}
		return err
	})
	return read, err
}

func find(tx *raftstore.Tx, id string) (*Ask, error) {
	a, err := Find(tx, id)
	if errors.Is(err, raftstore.ErrNotFound) {
		return nil, door.Missing("there is no ask %s in this cell", door.Quote(id))
	}
	return a, err
}
