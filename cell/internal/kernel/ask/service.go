package ask

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/cell/internal/kernel/wait"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

// Service is the doors to asks.
type Service struct {
	cellwardv1.UnimplementedAskServiceServer
	Store *raftstore.Store
	Asks  *Manager

	intake rpc.Intake
}

// CreateAsk implements cellwardv1.AskServiceServer.
func (s *Service) CreateAsk(ctx context.Context, req *cellwardv1.CreateAskRequest) (*cellwardv1.Ask, error) {
	call := rpc.From(ctx)
	until, err := deadline(call, req.Wait)
	if err != nil {
		return nil, err
	}
	replySchema, err := readSchema(req.ReplySchema)
	if err != nil {
		return nil, err
	}
	var a *Ask
	submit := func(tx *raftstore.Tx) (_ string, err error) {
		a, err = s.submit(tx, call, req, replySchema)
		return a.GetId(), err
	}
	filed := func(tx *raftstore.Tx, id string) (*Ask, error) {
		if a != nil { // which spares a new ask a read
			return a, nil
		}
		return FindFor(tx, call, id)
	}
	err = s.intake.Admit(func() (err error) {
		a, err = rpc.DoAndShow(ctx, s.Store, submit, filed)
		return err
	})
	if err != nil {
		return nil, err
	}
	return s.await(ctx, a.Seq, until, nil, func(a *Ask) bool {
		return a.Ended() || a.Status == Held || a.Status == Parked
	})
}

func (s *Service) submit(
	tx *raftstore.Tx, call *rpc.Call, req *cellwardv1.CreateAskRequest, replySchema string,
) (_ *Ask, err error) {
	heard := Request{
		From: call.Principal(), Text: req.Text, Kind: req.Kind, Scope: req.Scope, Session: req.Session,
		ReplySchema: replySchema, Awaited: req.Wait.AsDuration() > 0,
	}
	if req.Parent != "" {
		heard.Parent, err = FindFor(tx, call, req.Parent)
		if status.Code(err) == codes.NotFound {
			return nil, rpc.Invalid("parent %s is not an ask of this cell", rpc.Quote(req.Parent))
		} else if err != nil {
			return nil, err
		}
	}
	return s.Asks.Submit(tx, heard)
}

// GetAsk implements cellwardv1.AskServiceServer.
func (s *Service) GetAsk(ctx context.Context, req *cellwardv1.GetAskRequest) (*cellwardv1.Ask, error) {
	until, err := deadline(rpc.From(ctx), req.Wait)
	if err != nil {
		return nil, err
	}
	var a *Ask
	if err := s.Store.View(ctx, func(tx *raftstore.Tx) (err error) {
		a, err = FindFor(tx, rpc.From(ctx), req.Id)
		return err
	}); err != nil {
		return nil, err
	}
	var drafted chan struct{}
	if req.SeenDraft != nil {
		var stop func()
		drafted, stop = s.Asks.Drafts.watch(a.Seq)
		defer stop()
	}
	return s.await(ctx, a.Seq, until, drafted, func(a *Ask) bool {
		return a.Ended() || req.SeenSteps > 0 && a.stepCount() > int(req.SeenSteps) ||
			req.SeenDraft != nil && a.Status == Working && len(s.Asks.Drafts.get(a.Seq)) != int(*req.SeenDraft)
	})
}

func deadline(call *rpc.Call, wait *durationpb.Duration) (time.Time, error) {
	if wait.AsDuration() < 0 {
		return time.Time{}, rpc.Invalid("wait must not be negative")
	}
	return call.Began.Add(wait.AsDuration()), nil
}

// await returns an ask once enough says so, or as it is at the deadline.
func (s *Service) await(ctx context.Context, seq uint64, until time.Time, drafted <-chan struct{},
	enough func(*Ask) bool,
) (shown *cellwardv1.Ask, err error) {
	err = wait.Loop(ctx, s.Store, func() (wait.Next, error) {
		err := s.Store.Peek(func(tx *raftstore.Tx) error {
			a, err := Get(tx, seq)
			if err == nil && (enough(a) || !time.Now().Before(until)) {
				shown, err = a.Show(tx)
			}
			return err
		})
		if shown != nil {
			return wait.Done, err
		}
		return wait.Next{At: until, Or: drafted}, err
	}, Topic(seq))
	if shown.GetStatus() == Working {
		shown.Draft = s.Asks.Drafts.get(seq)
	}
	return shown, err
}

// ListAsks implements cellwardv1.AskServiceServer.
func (s *Service) ListAsks(ctx context.Context, req *cellwardv1.ListAsksRequest) (*cellwardv1.ListAsksResponse, error) {
	if req.Status != "" {
		if err := rpc.OneOf("status", req.Status, slices.Concat(living, endings)...); err != nil {
			return nil, err
		}
	}
	page := &cellwardv1.ListAsksResponse{}
	return page, s.Store.View(ctx, func(tx *raftstore.Tx) error {
		level, err := s.Asks.Level(tx, rpc.From(ctx).Seat.Audience, req.Scope)
		if err != nil {
			return err
		}
		// Most asks are replied to, so any other status narrows a list more than a level does.
		scan, prefix := asks.Scan, raftstore.Key("")
		switch steps := strings.Count(string(level), "/"); {
		case req.MySessions && req.Session != "":
			return rpc.Invalid("give session or my_sessions, not both")
		case req.MySessions:
			scan, prefix = byOpener.Scan, raftstore.Text(rpc.From(ctx).Caller())
		case req.Session != "":
			scan, prefix = scanSession(req.Session), raftstore.Text(req.Session)
		case req.Status != "" && (req.Status != Replied || steps == 0):
			scan, prefix = byStatus.Scan, raftstore.Text(req.Status)
		case steps == 1:
			scan, prefix = byFloor.Scan, raftstore.Text(string(level))
		case steps == 2:
			scan, prefix = byRoom.Scan, raftstore.Text(string(level))
		}
		page.Asks, page.NextPageToken, err = rpc.PageRows(req, tx, scan, raftstore.Range{Prefix: prefix,
			Reverse: true}, (*Ask).key, func(a *Ask) (*cellwardv1.Ask, error) {
			if !level.Contains(a.Level()) || req.Status != "" && a.Status != req.Status {
				return nil, nil
			}
			return a.Show(tx)
		})
		return err
	})
}

// StopAsk implements cellwardv1.AskServiceServer.
func (s *Service) StopAsk(ctx context.Context, req *cellwardv1.StopAskRequest) (*cellwardv1.Ask, error) {
	call := rpc.From(ctx)
	stop := func(tx *raftstore.Tx) (string, error) {
		a, err := FindFor(tx, call, req.Id)
		switch {
		case err != nil:
			return "", err
		case a.AskedBy != call.Caller() && !call.Governs():
			return "", rpc.ErrNotConfirmed
		case a.Status == Cancelled:
			return "", nil
		case a.Ended():
			return "", rpc.Conflict("ask %s has already ended as %s; there is nothing to stop", a.Id, a.Status)
		}
		return "", s.Asks.Stop(tx, a, s.Asks.Identity.Cell().Chain(call.Who()...))
	}
	return rpc.DoAndShow(ctx, s.Store, stop, ShowAfter(call, req.Id))
}

// ShowAfter returns the last step of a door that changes the ask with an id: showing it to the caller.
func ShowAfter(call *rpc.Call, id string) func(*raftstore.Tx, string) (*cellwardv1.Ask, error) {
	return func(tx *raftstore.Tx, _ string) (*cellwardv1.Ask, error) {
		a, err := FindFor(tx, call, id)
		if err != nil {
			return nil, err
		}
		return a.Show(tx)
	}
}

// ReadAsk implements cellwardv1.AskServiceServer.
func (s *Service) ReadAsk(
	ctx context.Context, req *cellwardv1.ReadAskRequest,
) (read *cellwardv1.ReadAskResponse, err error) {
	err = s.Store.View(ctx, func(tx *raftstore.Tx) error {
		read, err = s.Asks.preview(tx, Request{
			From: rpc.From(ctx).Principal(), Text: req.Text, Kind: req.Kind, Scope: req.Scope,
		})
		return err
	})
	return read, err
}

// preview says what would become of a request. It writes nothing.
func (m *Manager) preview(tx *raftstore.Tx, req Request) (*cellwardv1.ReadAskResponse, error) {
	h, err := m.Interpret(tx, req)
	if err != nil {
		return nil, err
	}
	note, refusal := h.note(req), h.Doubt
	if h.Kind == Intention && refusal == "" {
		a := New(req.From, h.Kind, h.Body, h.Scope)
		a.Home = h.Cell
		note, err = m.Intentions.Preview(tx, a, &Text{Text: req.Text, WordsAt: uint32(h.WordsAt)})
		if why, refused := rpc.Refusal(err); refused {
			refusal, err = why, nil
		}
	}
	read := &cellwardv1.ReadAskResponse{Kind: h.Kind, Target: h.Target(), Cell: h.Cell, Words: Words(req.Text, h.WordsAt)}
	if note != "" {
		read.Note = &note
	}
	if refusal != "" {
		read.Refusal = &refusal
	}
	return read, err
}

// ListPhrases implements cellwardv1.AskServiceServer.
func (s *Service) ListPhrases(
	_ context.Context, req *cellwardv1.ListPhrasesRequest,
) (page *cellwardv1.ListPhrasesResponse, err error) {
	page = &cellwardv1.ListPhrasesResponse{}
	page.Phrases, page.NextPageToken, err = rpc.Page(req,
		func(after raftstore.Key, add func(raftstore.Key, *cellwardv1.Phrase) bool) {
			for i, p := range s.Asks.Listed() {
				key := raftstore.Num(uint64(i))
				if key > after && !add(key, &cellwardv1.Phrase{Say: p.Say, Does: p.Does, Governing: p.Governing}) {
					return
				}
			}
		})
	return page, err
}

// FindFor returns an ask that the caller may see.
func FindFor(tx *raftstore.Tx, call *rpc.Call, id string) (*Ask, error) {
	a, err := Find(tx, id)
	if errors.Is(err, raftstore.ErrNotFound) || err == nil && !call.Sees(a.Scope) {
		return nil, rpc.Missing("there is no ask %s in this cell", rpc.Quote(id))
	}
	return a, err
}
