package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/cellward/cellward/cell/internal/agent/body"
	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/did"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

// workService is the doors of the bodies that live outside the cell.
type workService struct {
	cellwardv1.UnimplementedWorkServiceServer
	runner *Runner
}

// Join implements cellwardv1.WorkServiceServer.
func (s *workService) Join(ctx context.Context, req *cellwardv1.JoinRequest) (*cellwardv1.JoinResponse, error) {
	return s.runner.Bodies.Join(ctx, req)
}

// TakeWork implements cellwardv1.WorkServiceServer. A repeat of the call gets the
// same delivery, for as long as its claim stands.
func (s *workService) TakeWork(
	ctx context.Context, req *cellwardv1.TakeWorkRequest,
) (*cellwardv1.TakeWorkResponse, error) {
	c, call, res := s.runner, rpc.From(ctx), &cellwardv1.TakeWorkResponse{}
	for offered := true; offered && res.Task == nil; {
		err := c.Store.Update(ctx, func(tx *raftstore.Tx) error {
			b, err := body.LeaseHolder(tx, call)
			if err != nil {
				return err
			}
			id, err := call.Once(tx, func() (string, error) { return c.claim(tx, b) })
			if errors.Is(err, errNoWork) {
				return nil
			} else if err != nil {
				return err
			}
			id, claim, _ := strings.Cut(id, " ")
			r, err := c.claimed(tx, call, id, claim)
			if err == nil {
				res.Task, err = r.task(tx)
			}
			return err
		})
		if err == nil && res.Task == nil {
			err = body.Await(ctx, c.Store, req.Wait, []raftstore.Topic{runs.All(),
				body.Changes}, func(tx *raftstore.Tx) (bool, error) {
				b, err := body.LeaseHolder(tx, call)
				offered = err == nil && oldestUnclaimed(tx, b) != nil
				return offered, err
			})
		}
		if err != nil {
			return nil, err
		}
	}
	return res, nil
}

func (r *run) task(tx *raftstore.Tx) (*cellwardv1.Task, error) {
	m, err := r.memory(tx)
	if err != nil {
		return nil, err
	}
	task := &cellwardv1.Task{
		Words: r.words, Claim: r.Claim, ClaimFor: durationpb.New(claimLife), Turns: m.turns,
		Notes: m.notes, Occasion: m.occasion, Tools: r.tools(tx), ReplySchema: r.ask.ReplySchema(tx),
	}
	for h := range hops.Scan(tx, raftstore.Range{Prefix: raftstore.Num(r.ask.Seq)}) {
		if h.Kind == HopStep {
			task.Hops = append(task.Hops, h.show())
		}
	}
	task.Ask, err = r.ask.Show(tx)
	return task, err
}

// update changes a claimed run, and renews the claim. A change finds for itself
// whether it has been made before, so the call's key is only held to its request.
func (s *workService) update(ctx context.Context, id, claim string, change func(*raftstore.Tx, *run) error) error {
	return s.runner.Store.Update(ctx, func(tx *raftstore.Tx) error {
		r, err := s.runner.claimed(tx, rpc.From(ctx), id, claim)
		if err != nil {
			return err
		}
		r.ClaimUntil = tx.Now().Add(claimLife).UnixNano()
		if _, err := rpc.From(ctx).Once(tx, func() (string, error) { return "", nil }); err != nil {
			return err
		}
		if err := change(tx, r); err != nil {
			return err
		}
		runs.Put(tx, r.Run)
		return nil
	})
}

// RenewClaim implements cellwardv1.WorkServiceServer. It keeps no receipt, since a
// repeat doubles nothing.
func (s *workService) RenewClaim(
	ctx context.Context, req *cellwardv1.RenewClaimRequest,
) (*cellwardv1.RenewClaimResponse, error) {
	c, call := s.runner, rpc.From(ctx)
	var seq uint64
	err := c.Store.Update(ctx, func(tx *raftstore.Tx) error {
		r, err := c.claimed(tx, call, req.AskId, req.Claim)
		if err != nil {
			return err
		}
		seq = r.ask.Seq
		if until := tx.Now().Add(claimLife).UnixNano(); until-r.ClaimUntil > int64(renewalPace) {
			r.ClaimUntil = until
			runs.Put(tx, r.Run)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if req.Draft != "" {
		c.Asks.Drafts.SetFor(seq, req.Draft, claimLife)
	}
	return &cellwardv1.RenewClaimResponse{}, body.Await(ctx, c.Store, req.Wait,
		[]raftstore.Topic{runs.Row(raftstore.Num(seq)), body.Changes}, func(tx *raftstore.Tx) (bool, error) {
			_, err := c.claimed(tx, call, req.AskId, req.Claim)
			return false, err
		})
}

func (r *run) checkRoom(key string) error {
	switch {
	case key == "" || len(key) > keyBytes:
		return rpc.Invalid("key takes 1 to %d bytes", keyBytes)
	case int(r.Hops)+len(r.Calls) >= maxHops:
		return rpc.TooLarge("an ask keeps at most %d steps and calls", maxHops)
	}
	return nil
}

// KeepStep implements cellwardv1.WorkServiceServer.
func (s *workService) KeepStep(
	ctx context.Context, req *cellwardv1.KeepStepRequest,
) (shown *cellwardv1.Hop, err error) {
	err = s.update(ctx, req.AskId, req.Claim, func(tx *raftstore.Tx, r *run) error {
		h, err := hopByKey.Get(tx, hopKey(r.ask.Seq, HopStep, req.Key))
		if errors.Is(err, raftstore.ErrNotFound) {
			r.StepBytes += uint32(len(req.Key) + len(req.Text))
			if len(req.Text) > ask.TextBytes || r.StepBytes > taskBytes {
				return rpc.TooLarge("a step keeps at most %d KiB, and an ask's steps %d MiB in all",
					ask.TextBytes>>10, taskBytes>>20)
			}
			if err := r.checkRoom(req.Key); err != nil {
				return err
			}
			h = &Hop{Kind: HopStep, Key: req.Key, Text: req.Text}
			err = r.keep(tx, h, record.Subject{})
		}
		if err == nil {
			shown = h.show()
		}
		return err
	})
	return shown, err
}

func (r *run) waitingBytes() (n int) {
	for _, call := range r.Calls {
		n += len(call.Arguments)
	}
	return n
}

// CallTool implements cellwardv1.WorkServiceServer. The leader makes the call, by
// the same road as a model's.
func (s *workService) CallTool(
	ctx context.Context, req *cellwardv1.CallToolRequest,
) (*cellwardv1.CallToolResponse, error) {
	arguments := cmp.Or(strings.TrimSpace(req.Arguments), "{}")
	call := &Call{
		Id: record.Hash(fmt.Sprintf("%q %q %q", req.Key, req.Tool, arguments))[:32], Tool: req.Tool, Arguments: arguments,
	}
	var seq uint64
	err := s.update(ctx, req.AskId, req.Claim, func(tx *raftstore.Tx, r *run) error {
		seq = r.ask.Seq
		_, err := hopByKey.Get(tx, hopKey(seq, HopResult, call.Id))
		switch {
		case !errors.Is(err, raftstore.ErrNotFound),
			slices.ContainsFunc(r.Calls, func(c *Call) bool { return c.Id == call.Id }):
			return nil // any fault but a missing row is kept by the transaction
		case len(call.Tool) > keyBytes || !r.mayCall(call.Tool):
			return rpc.ErrNotConfirmed
		case len(arguments) > ask.TextBytes:
			return rpc.TooLarge("arguments take at most %d KiB", ask.TextBytes>>10)
		case len(r.Calls) == callsAtOnce || r.waitingBytes()+len(arguments) > waitingBytes:
			return rpc.Full("%s of this ask already wait", rpc.Count(len(r.Calls), "call"))
		}
		if err := r.checkRoom(req.Key); err != nil {
			return err
		}
		r.Calls = append(r.Calls, call)
		r.wake(tx)
		return nil
	})
	if err != nil {
		return nil, err
	}
	res := &cellwardv1.CallToolResponse{}
	return res, body.Await(ctx, s.runner.Store, req.Wait, []raftstore.Topic{runs.Row(raftstore.Num(seq))},
		func(tx *raftstore.Tx) (bool, error) {
			r, err := s.runner.claimed(tx, rpc.From(ctx), req.AskId, req.Claim)
			if err != nil {
				return false, err
			}
			res.HoldId = ""
			if r.ask.Status == ask.Held {
				res.HoldId = r.ask.HoldId
			}
			if h, err := hopByKey.Get(tx, hopKey(seq, HopResult, call.Id)); err == nil {
				res.Result, res.HoldId, res.Cancelled = h.show(), "", h.Cancelled
			}
			return res.Result != nil, nil
		})
}

// FinishWork implements cellwardv1.WorkServiceServer. A lease alone cannot reply:
// that takes the body's own key.
func (s *workService) FinishWork(
	ctx context.Context, req *cellwardv1.FinishWorkRequest,
) (*cellwardv1.FinishWorkResponse, error) {
	c, call := s.runner, rpc.From(ctx)
	if len(req.Reply) > ask.TextBytes {
		return nil, rpc.TooLarge("reply is %d bytes; it takes at most %d KiB", len(req.Reply), ask.TextBytes>>10)
	}
	statement, err := ask.ReplyStatement(req.AskId, req.Reply)
	signed := err == nil && did.DID(call.Seat.Subject).Verify(ask.ReplyPurpose, statement, req.Signature) == nil
	_, err = rpc.Do(ctx, c.Store, func(tx *raftstore.Tx) (string, error) {
		r, err := c.claimed(tx, call, req.AskId, req.Claim)
		switch {
		case err != nil:
			return "", err
		case req.Error != "":
			return "", r.fail(tx, r.body.Name+" failed: "+rpc.Brief(req.Error, 2000))
		case !signed:
			return "", rpc.Invalid("signature is not the body's signature of this reply")
		}
		if err := r.leave(tx); err != nil {
			return "", err
		}
		c.Bodies.TellAnswered(tx, r.ask)
		return "", c.Asks.End(tx, r.ask, ask.Ending{
			Status: ask.Replied, Reply: req.Reply, By: r.cause().Chain, ServedBy: r.body.Did, Signature: req.Signature,
		})
	})
	return &cellwardv1.FinishWorkResponse{}, err
}

// leave ends the run of a body that has replied. It may have stopped waiting for a
// call, or an earlier delivery may have made one that this one did not.
func (r *run) leave(tx *raftstore.Tx) error {
	if len(r.Calls) > 0 {
		r.ask.Tell(tx.Now(), r.body.Name+" did not wait for its call to "+rpc.Brief(r.Calls[0].Tool, 80))
	}
	if r.Held {
		if err := r.runner.Holds.Withdraw(tx, r.ask, r.cause().Chain); err != nil {
			return err
		}
	}
	return r.runner.Stop(tx, r.ask)
}
