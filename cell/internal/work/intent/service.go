package intent

import (
	"cmp"
	"context"
	"strings"

	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/hold"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/did/token"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

// CreateIntention implements cellwardv1.IntentionServiceServer.
func (s *Service) CreateIntention(
	ctx context.Context, req *cellwardv1.CreateIntentionRequest,
) (*cellwardv1.Intention, error) {
	if ask.Words(req.Words, 0) == "" {
		return nil, rpc.Invalid("words is empty; say what is to be done, as in \"echo, every 5 seconds, say the time\"")
	}
	return s.once(ctx, func(tx *raftstore.Tx, call *rpc.Call) (id, holdID string, err error) {
		heard := ask.Request{From: call.Principal(), Text: req.Words, Kind: ask.Intention, Scope: req.Scope}
		if planner := strings.TrimPrefix(rpc.Name(req.Planner), "@"); planner != "" {
			h, err := s.Asks.Interpret(tx, heard)
			switch {
			case err != nil:
				return "", "", err
			case !h.Addressed:
				heard.Text = "@" + planner + " " + req.Words
				if ask.Read(heard.Text, func(string) bool { return false }).Body == "" {
					return "", "", rpc.Invalid("planner %s is not a body's name", rpc.Quote(req.Planner))
				}
			case h.Target() != planner:
				return "", "", rpc.Invalid("the words address %s and planner is %s; give one", h.Target(), rpc.Quote(planner))
			}
		}
		a, err := s.Asks.Admit(tx, heard)
		if err != nil {
			return "", "", err
		}
		if a.Ended() {
			return "", "", rpc.Invalid("%s", a.Reply)
		}
		in, err := s.declare(tx, a, req)
		return in.GetId(), "", err
	})
}

// GetIntention implements cellwardv1.IntentionServiceServer.
func (s *Service) GetIntention(
	ctx context.Context, req *cellwardv1.GetIntentionRequest,
) (shown *cellwardv1.Intention, err error) {
	err = s.Store.View(ctx, func(tx *raftstore.Tx) error {
		in, err := find(tx, rpc.From(ctx).Seat.Audience, req.Id)
		if err == nil {
			shown = in.show()
		}
		return err
	})
	return shown, err
}

// ListIntentions implements cellwardv1.IntentionServiceServer.
func (s *Service) ListIntentions(
	ctx context.Context, req *cellwardv1.ListIntentionsRequest,
) (*cellwardv1.ListIntentionsResponse, error) {
	scan, r := intentions.Scan, raftstore.Range{Reverse: true}
	if req.Status != "" {
		if err := rpc.OneOf("status", req.Status, Standing, Rested, Done); err != nil {
			return nil, err
		}
		scan, r.Prefix = byStatus.Scan, raftstore.Text(req.Status)
	}
	if err := rpc.OneOf("kind", cmp.Or(req.Kind, Human), Human, Role, Kernel); err != nil {
		return nil, err
	} else if req.Kind == Kernel {
		scan, r.Prefix = kernels.Scan, ""
	}
	page := &cellwardv1.ListIntentionsResponse{}
	return page, s.Store.View(ctx, func(tx *raftstore.Tx) error {
		within, err := s.Asks.Level(tx, rpc.From(ctx).Seat.Audience, req.Scope)
		if err != nil {
			return err
		}
		page.Intentions, page.NextPageToken, err = rpc.PageRows(req, tx, scan, r, (*Intention).key,
			func(in *Intention) (*cellwardv1.Intention, error) {
				if !within.Contains(token.Scope(in.Scope)) || cmp.Or(req.Kind, in.Kind) != in.Kind ||
					cmp.Or(req.Status, in.Status) != in.Status {
					return nil, nil
				}
				return in.show(), nil
			})
		return err
	})
}

// RestIntention implements cellwardv1.IntentionServiceServer.
func (s *Service) RestIntention(
	ctx context.Context, req *cellwardv1.RestIntentionRequest,
) (*cellwardv1.Intention, error) {
	return s.changeStatus(ctx, req.Id, Rested, s.rest, "stop intention ")
}

// RestartIntention implements cellwardv1.IntentionServiceServer.
func (s *Service) RestartIntention(
	ctx context.Context, req *cellwardv1.RestartIntentionRequest,
) (*cellwardv1.Intention, error) {
	return s.changeStatus(ctx, req.Id, Standing, s.restart, "restart intention ")
}

// changeStatus gives an intention a status by a deed, unless it has it.
func (s *Service) changeStatus(
	ctx context.Context, id, status string, deed *hold.Deed[selection], words string,
) (*cellwardv1.Intention, error) {
	return s.once(ctx, func(tx *raftstore.Tx, call *rpc.Call) (_, holdID string, err error) {
		in, err := find(tx, call.Seat.Audience, id)
		if err != nil || in.Status == status {
			return id, "", err
		}
		if in.Status == Done {
			return "", "", errDone(in)
		}
		picks := selection{Scope: token.Scope(in.Scope), IDs: []string{id}}
		if in.DeclaredBy != call.Caller() {
			a, err := deed.Begin(tx, call, picks)
			return id, a.GetHoldId(), err
		}
		a, err := s.Asks.Begin(tx, call.Principal(), ask.Thought, picks.Scope, words+id)
		if err != nil {
			return "", "", err
		}
		return id, "", deed.Now(tx, a, picks)
	})
}

// once runs effect for the first call with its key, and returns the intention that it names.
func (s *Service) once(
	ctx context.Context, effect func(*raftstore.Tx, *rpc.Call) (id, holdID string, err error),
) (*cellwardv1.Intention, error) {
	call := rpc.From(ctx)
	change := func(tx *raftstore.Tx) (string, error) {
		id, holdID, err := effect(tx, call)
		return id + " " + holdID, err
	}
	return rpc.DoAndShow(ctx, s.Store, change, func(tx *raftstore.Tx, result string) (*cellwardv1.Intention, error) {
		id, holdID, _ := strings.Cut(result, " ")
		in, err := find(tx, call.Seat.Audience, id)
		if err != nil {
			return nil, err
		}
		shown := in.show()
		shown.HoldId = holdID
		return shown, nil
	})
}
