package toolset

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/cellward/cellward/cell/internal/agent/body"
	"github.com/cellward/cellward/cell/internal/agent/run"
	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/hold"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/cell/internal/kernel/stack"
	"github.com/cellward/cellward/cell/internal/kernel/wait"
	"github.com/cellward/cellward/cell/internal/manifest"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

// joinedMark follows an ask's id in the receipt of a request that joined it.
const joinedMark = " joined"

// CallToolset implements cellwardv1.ToolsetServiceServer.
func (s *Service) CallToolset(
	ctx context.Context, req *cellwardv1.CallToolsetRequest,
) (*cellwardv1.ToolsetCall, error) {
	if len(req.Key) > keyBytes {
		return nil, rpc.Invalid("the call was not made: its key takes at most %d bytes", keyBytes)
	}
	stack.Grow()
	call := rpc.From(ctx)
	var spec manifest.Toolset
	var a *ask.Ask
	var joined bool
	err := s.Store.Update(ctx, func(tx *raftstore.Tx) error {
		set, err := FindFor(tx, s.Cell(), call, req.Name)
		if err != nil {
			return err
		}
		spec = set.Toolset()
		id, err := call.Once(tx, func() (string, error) { return s.beginOrJoin(tx, call, set, spec.Tool(req.Tool), req) })
		if err != nil {
			return err
		}
		id, joined = strings.CutSuffix(id, joinedMark)
		a, err = ask.Find(tx, id)
		return err
	})
	if err != nil {
		return nil, err
	}
	// A call that needs nobody is waited for as its own server would be. Only a peer knows that of its own tools.
	abroad := isAbroad(spec.Tool(req.Tool))
	shown, err := s.collect(ctx, a.Seq, func(a *ask.Ask) time.Duration {
		if abroad || a.HoldId != "" {
			return waitOf(spec)
		}
		return manifest.LongestWait
	})
	if err != nil {
		return nil, err
	}
	shown.Joined = joined
	return shown, nil
}

func isAbroad(tool string) bool {
	_, cell := manifest.AtPeer(tool)
	return cell != ""
}

func (s *Service) beginOrJoin(
	tx *raftstore.Tx, call *rpc.Call, set *body.Body, tool string, req *cellwardv1.CallToolsetRequest,
) (receipt string, err error) {
	if tool == "" {
		return "", run.NoSuchTool(set, req.Tool)
	}
	join := newJoin(call, req)
	join.Abroad = isAbroad(tool)
	a, err := join.earlier(tx)
	if a != nil || err != nil {
		return a.GetId() + joinedMark, err
	}
	a, err = s.runner.BeginCall(tx, call.Principal(), set, &run.Call{Id: "1", Tool: tool, Arguments: req.Arguments})
	if err != nil {
		return "", err
	}
	if !a.Ended() || join.takesRepeats(a) {
		join.Ask = a.Seq
		joins.Put(tx, join)
	}
	return a.Id, nil
}

// AwaitToolsetCall implements cellwardv1.ToolsetServiceServer.
func (s *Service) AwaitToolsetCall(
	ctx context.Context, req *cellwardv1.AwaitToolsetCallRequest,
) (*cellwardv1.ToolsetCall, error) {
	call := rpc.From(ctx)
	var set *body.Body
	var a *ask.Ask
	err := s.Store.View(ctx, func(tx *raftstore.Tx) (err error) {
		set, err = FindFor(tx, s.Cell(), call, req.Name)
		if err != nil {
			return err
		}
		a, err = findCall(tx, strings.TrimSpace(req.Id))
		if errors.Is(err, raftstore.ErrNotFound) ||
			err == nil && (a.Body != set.Name || a.AskedBy != call.Caller() || !call.Sees(a.Scope)) {
			return rpc.Invalid("no call of yours to toolset %s has the id %s", req.Name, rpc.Quote(req.Id))
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	patience := waitOf(set.Toolset())
	return s.collect(ctx, a.Seq, func(*ask.Ask) time.Duration { return patience })
}

// findCall returns the ask with an id or, given a hold's, the outermost ask that waits for that.
func findCall(tx *raftstore.Tx, id string) (*ask.Ask, error) {
	h, err := hold.Find(tx, id)
	if err != nil { // any fault but a missing row is kept by the transaction
		return ask.Find(tx, id)
	}
	a, err := ask.Get(tx, h.Ask)
	for err == nil && a.Blocks != 0 {
		a, err = ask.Get(tx, a.Blocks)
	}
	return a, err
}

// collect gives a call as it stands once it has ended, or the request is as old as patience says.
func (s *Service) collect(
	ctx context.Context, seq uint64, patience func(*ask.Ask) time.Duration,
) (*cellwardv1.ToolsetCall, error) {
	began := rpc.From(ctx).Began
	var shown *cellwardv1.ToolsetCall
	var news bool
	look := func() (next wait.Next, err error) {
		err = s.Store.Peek(func(tx *raftstore.Tx) error {
			a, err := ask.Get(tx, seq)
			if err != nil {
				return err
			}
			next.At = began.Add(patience(a))
			if a.Ended() || !time.Now().Before(next.At) {
				shown = s.showCall(tx, a)
				news = findJoin(tx, a).isNews(a) || !a.Ended() // only an ending is sure to be the latest word
				next = wait.Done
			}
			return nil
		})
		return next, err
	}
	err := wait.Loop(ctx, s.Store, look, ask.Topic(seq))
	if err != nil {
		s.hungUp(ctx, seq)
		return nil, err
	}
	if !news {
		return shown, nil
	}
	err = s.Store.Update(ctx, func(tx *raftstore.Tx) error {
		a, err := ask.Get(tx, seq)
		if err != nil {
			return err
		}
		shown = s.showCall(tx, a)
		told(tx, a)
		noteLeft(tx, a)
		return nil
	})
	return shown, err
}

func noteLeft(tx *raftstore.Tx, a *ask.Ask) {
	if h, err := hold.Find(tx, a.HoldId); err == nil { // any fault but a missing row is kept by the transaction
		h.NoteCallerLeft(tx)
	}
}

// hungUp notes a request that was cut off. If that was by the end of the lead, it goes on at the next leader.
func (s *Service) hungUp(ctx context.Context, seq uint64) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	_ = s.Store.Update(ctx, func(tx *raftstore.Tx) error {
		a, err := ask.Get(tx, seq)
		if err != nil {
			return err
		}
		noteLeft(tx, a)
		if findJoin(tx, a).GetAbroad() && !a.Ended() { // so that a repeat finds its result
			told(tx, a)
		}
		return nil
	})
}

func (s *Service) showCall(tx *raftstore.Tx, a *ask.Ask) *cellwardv1.ToolsetCall {
	shown := &cellwardv1.ToolsetCall{AskId: a.Id, Ended: a.Ended()}
	h, err := hold.Find(tx, a.HoldId)
	if err == nil { // any fault but a missing row is kept by the transaction
		shown.HoldId = h.Id
		shown.Link = s.pageURL + "/#/holds/" + h.Id
	}
	switch {
	case a.Ended():
		outcome := run.OutcomeOf(tx, a)
		shown.Text = outcome.Text
		shown.IsError = outcome.IsError
		shown.Result = string(outcome.Whole)
	case h.GetStatus() == hold.Open:
		shown.Held = true
		shown.Text = "The call has not run yet: it waits for a person's approval."
	case h.GetStatus() == hold.Unknown:
		shown.Text = "The call may have run: it was cut off, and waits for a person to find out."
	case findJoin(tx, a).GetAbroad():
		shown.Text = "The call has no result yet: it is with another cell, where it may wait for a person's approval."
	default:
		shown.Text = "The call is under way."
	}
	return shown
}
