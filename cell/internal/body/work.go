package body

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/cellward/cellward/cell/internal/alarm"
	"github.com/cellward/cellward/cell/internal/ask"
	"github.com/cellward/cellward/cell/internal/door"
	"github.com/cellward/cellward/cell/internal/record"
	"github.com/cellward/cellward/did"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

var (
	// unclaimed has the runs of outside bodies that no process has.
	unclaimed = runs.Index("run.unclaimed", func(r *Run) raftstore.Key {
		if !r.Outside || r.Claim != "" {
			return ""
		}
		return raftstore.Text(r.Body).Num(r.Ask)
	})
	claims = alarm.New(runs, "run.claim", func(r *Run) (int64, uint64) { return r.ClaimUntil, r.Ask })
)

// WorkService is the doors of the bodies that live outside the cell.
type WorkService struct {
	cellwardv1.UnimplementedWorkServiceServer
	Crew *Crew
}

// await returns once done says so, or when a call has waited as long as it asked to.
func await(ctx context.Context, store *raftstore.Store, wait *durationpb.Duration, topics []raftstore.Topic, done func(*raftstore.Tx) (bool, error)) error {
	changed := store.Watch(topics...)
	defer changed.Close()
	for over := time.After(time.Until(door.From(ctx).Began.Add(min(wait.AsDuration(), longestWait)))); ; {
		var enough bool
		if err := store.Peek(func(tx *raftstore.Tx) (err error) { enough, err = done(tx); return err }); err != nil || enough {
			return err
		}
		select {
		case <-changed.C:
		case <-over:
			return nil
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

func oldestUnclaimed(tx *raftstore.Tx, b *Body) *Run {
	for r := range unclaimed.Scan(tx, raftstore.Range{Prefix: b.key()}) {
		return r
	}
	return nil
}

// TakeWork implements cellwardv1.WorkServiceServer. A repeat of the call gets the
// same delivery, for as long as its claim stands.
func (s *WorkService) TakeWork(ctx context.Context, req *cellwardv1.TakeWorkRequest) (*cellwardv1.TakeWorkResponse, error) {
	c, call, res := s.Crew, door.From(ctx), &cellwardv1.TakeWorkResponse{}
	for offered := true; offered && res.Task == nil; {
		err := c.Store.Update(ctx, func(tx *raftstore.Tx) error {
			b, err := lessee(tx, call)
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
			err = await(ctx, c.Store, req.Wait, []raftstore.Topic{runs.All(), bodies.All()}, func(tx *raftstore.Tx) (bool, error) {
				b, err := lessee(tx, call)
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

var errNoWork = errors.New("no ask waits")

// claim gives a process the body's oldest unclaimed ask, and returns "ID CLAIM".
func (c *Crew) claim(tx *raftstore.Tx, b *Body) (string, error) {
	oldest := oldestUnclaimed(tx, b)
	if oldest == nil {
		return "", errNoWork
	}
	r, err := c.load(tx, oldest.Ask)
	if err != nil {
		return "", err
	}
	r.Claim, r.ClaimUntil = door.NewID(), tx.Now().Add(claimLife).UnixNano()
	r.ask.Tell(tx.Now(), "a process of "+b.Name+" took it")
	if r.save(tx); r.ask.Status == ask.Waiting {
		err = c.Desk.Work(tx, r.ask)
	}
	return r.ask.Id + " " + r.Claim, err
}

func (r *run) task(tx *raftstore.Tx) (*cellwardv1.Task, error) {
	m, err := r.memory(tx)
	if err != nil {
		return nil, err
	}
	task := &cellwardv1.Task{Words: r.words, Claim: r.Claim, ClaimFor: durationpb.New(claimLife), Turns: m.turns, Notes: m.notes, Occasion: m.occasion, Tools: r.tools(tx)}
	for h := range hops.Scan(tx, raftstore.Range{Prefix: raftstore.Num(r.ask.Seq)}) {
		if h.Kind == hopStep {
			task.Hops = append(task.Hops, h.show())
		}
	}
	task.Ask, err = r.ask.Show(tx)
	return task, err
}

// own returns the run of one of the caller's own asks. Its Run is nil if the ask has ended.
func (c *Crew) own(tx *raftstore.Tx, call *door.Call, id string) (*run, error) {
	b, err := lessee(tx, call)
	if err != nil {
		return nil, err
	}
	a, err := ask.Find(tx, id)
	if errors.Is(err, raftstore.ErrNotFound) || err == nil && (a.Target() != b.Name || a.Office != "") {
		return nil, door.Missing("%s has no ask %s", b.Name, door.Quote(id))
	} else if err != nil {
		return nil, err
	}
	return c.load(tx, a.Seq)
}

// claimed is own for an ask of which the caller has the present delivery.
func (c *Crew) claimed(tx *raftstore.Tx, call *door.Call, id, claim string) (*run, error) {
	r, err := c.own(tx, call, id)
	switch {
	case err != nil:
		return nil, err
	case r.ask.Ended():
		return nil, door.Conflict("ask %s has ended as %s", id, r.ask.Status)
	case claim == "" || r.GetClaim() != claim:
		return nil, door.Conflict("this claim on ask %s has lapsed; take work again", id)
	}
	return r, nil
}

// update changes a claimed run, and renews the claim. A change finds for itself
// whether it has been made before, so the call's key is only held to its request.
func (s *WorkService) update(ctx context.Context, id, claim string, change func(*raftstore.Tx, *run) error) error {
	return s.Crew.Store.Update(ctx, func(tx *raftstore.Tx) error {
		r, err := s.Crew.claimed(tx, door.From(ctx), id, claim)
		if err != nil {
			return err
		}
		r.ClaimUntil = tx.Now().Add(claimLife).UnixNano()
		if _, err := door.From(ctx).Once(tx, func() (string, error) { return "", nil }); err != nil {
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
func (s *WorkService) RenewClaim(ctx context.Context, req *cellwardv1.RenewClaimRequest) (*cellwardv1.RenewClaimResponse, error) {
	c, call := s.Crew, door.From(ctx)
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
		c.Desk.Drafts.SetFor(seq, req.Draft, claimLife)
	}
	return &cellwardv1.RenewClaimResponse{}, await(ctx, c.Store, req.Wait, []raftstore.Topic{runs.Row(raftstore.Num(seq)), bodies.All()}, func(tx *raftstore.Tx) (bool, error) {
		_, err := c.claimed(tx, call, req.AskId, req.Claim)
		return false, err
	})
}

func (r *run) checkRoom(key string) error {
	switch {
	case key == "" || len(key) > keyBytes:
		return door.Invalid("key takes 1 to %d bytes", keyBytes)
	case int(r.Hops)+len(r.Calls) >= maxHops:
		return door.TooLarge("an ask keeps at most %d steps and calls", maxHops)
	}
	return nil
}

// KeepStep implements cellwardv1.WorkServiceServer.
func (s *WorkService) KeepStep(ctx context.Context, req *cellwardv1.KeepStepRequest) (shown *cellwardv1.Hop, err error) {
	err = s.update(ctx, req.AskId, req.Claim, func(tx *raftstore.Tx, r *run) error {
		h, err := hopByKey.Get(tx, hopKey(r.ask.Seq, hopStep, req.Key))
		if errors.Is(err, raftstore.ErrNotFound) {
			if r.StepBytes += uint32(len(req.Key) + len(req.Text)); len(req.Text) > ask.TextBytes || r.StepBytes > taskBytes {
				return door.TooLarge("a step keeps at most %d KiB, and an ask's steps %d MiB in all", ask.TextBytes>>10, taskBytes>>20)
			}
			if err := r.checkRoom(req.Key); err != nil {
				return err
			}
			h = &Hop{Kind: hopStep, Key: req.Key, Text: req.Text}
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
func (s *WorkService) CallTool(ctx context.Context, req *cellwardv1.CallToolRequest) (*cellwardv1.CallToolResponse, error) {
	arguments := cmp.Or(strings.TrimSpace(req.Arguments), "{}")
	call := &Call{Id: record.Hash(fmt.Sprintf("%q %q %q", req.Key, req.Tool, arguments))[:32], Tool: req.Tool, Arguments: arguments}
	var seq uint64
	err := s.update(ctx, req.AskId, req.Claim, func(tx *raftstore.Tx, r *run) error {
		seq = r.ask.Seq
		_, err := hopByKey.Get(tx, hopKey(seq, hopResult, call.Id))
		switch {
		case !errors.Is(err, raftstore.ErrNotFound), slices.ContainsFunc(r.Calls, func(c *Call) bool { return c.Id == call.Id }):
			return nil // any fault but a missing row is kept by the transaction
		case len(call.Tool) > keyBytes || !r.mayCall(call.Tool):
			return door.ErrNotConfirmed
		case len(arguments) > ask.TextBytes:
			return door.TooLarge("arguments take at most %d KiB", ask.TextBytes>>10)
		case len(r.Calls) == callsAtOnce || r.waitingBytes()+len(arguments) > waitingBytes:
			return door.Full("%s of this ask already wait", door.Count(len(r.Calls), "call"))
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
	return res, await(ctx, s.Crew.Store, req.Wait, []raftstore.Topic{runs.Row(raftstore.Num(seq))}, func(tx *raftstore.Tx) (bool, error) {
		r, err := s.Crew.claimed(tx, door.From(ctx), req.AskId, req.Claim)
		if err != nil {
			return false, err
		}
		if res.HoldId = ""; r.ask.Status == ask.Held {
			res.HoldId = r.ask.HoldId
		}
		if h, err := hopByKey.Get(tx, hopKey(seq, hopResult, call.Id)); err == nil {
			res.Result, res.HoldId, res.Cancelled = h.show(), "", h.Cancelled
		}
		return res.Result != nil, nil
	})
}

// FinishWork implements cellwardv1.WorkServiceServer. A lease alone cannot reply:
// that takes the body's own key.
func (s *WorkService) FinishWork(ctx context.Context, req *cellwardv1.FinishWorkRequest) (*cellwardv1.FinishWorkResponse, error) {
	c, call := s.Crew, door.From(ctx)
	if len(req.Reply) > ask.TextBytes {
		return nil, door.TooLarge("reply is %d bytes; it takes at most %d KiB", len(req.Reply), ask.TextBytes>>10)
	}
	statement, err := ask.ReplyStatement(req.AskId, req.Reply)
	signed := err == nil && did.DID(call.Seat.Subject).Verify(ask.ReplyPurpose, statement, req.Signature) == nil
	return &cellwardv1.FinishWorkResponse{}, c.Store.Update(ctx, func(tx *raftstore.Tx) error {
		_, err := call.Once(tx, func() (string, error) {
			r, err := c.claimed(tx, call, req.AskId, req.Claim)
			switch {
			case err != nil:
				return "", err
			case req.Error != "":
				return "", r.fail(tx, r.body.Name+" failed: "+door.Brief(req.Error, 2000))
			case !signed:
				return "", door.Invalid("signature is not the body's signature of this reply")
			}
			if err := r.leave(tx); err != nil {
				return "", err
			}
			r.tellAnswered(tx)
			return "", c.Desk.End(tx, r.ask, ask.Ending{Status: ask.Replied, Reply: req.Reply, By: r.cause().Chain, ServedBy: r.body.Did, Signature: req.Signature})
		})
		return err
	})
}

// leave ends the run of a body that has replied. It may have stopped waiting for a
// call, or an earlier delivery may have made one that this one did not.
func (r *run) leave(tx *raftstore.Tx) error {
	if len(r.Calls) > 0 {
		r.ask.Tell(tx.Now(), r.body.Name+" did not wait for its call to "+door.Brief(r.Calls[0].Tool, 80))
	}
	if r.Held {
		if err := r.crew.il.Withdraw(tx, r.ask, r.cause().Chain); err != nil {
			return err
		}
	}
	return r.crew.Stop(tx, r.ask)
}

// LoopClaims offers an ask again when the process that had it goes silent. It runs on the leader.
func (c *Crew) LoopClaims(ctx context.Context) error {
	select {
	case <-time.After(claimGrace): // nobody could renew while the cell had no leader
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	return claims.Loop(ctx, c.Store, func(tx *raftstore.Tx, lapsed *Run) error {
		r, err := c.load(tx, lapsed.Ask)
		if err != nil {
			return err
		}
		if r.Claim, r.ClaimUntil = "", 0; len(r.Calls) == 0 { // a restart during a long hold is no fault of the ask's
			r.Lapses++
		}
		if r.Lapses == maxLapses {
			return r.fail(tx, fmt.Sprintf("the process of %s went silent on this ask %d times in a row", r.body.Name, maxLapses))
		}
		runs.Put(tx, r.Run)
		if len(r.Calls) > 0 {
			return nil
		}
		return c.Desk.Wait(tx, r.ask, "the process of "+r.body.Name+" went silent; the ask waits for another")
	}, func(tx *raftstore.Tx, r *Run, cause error) error {
		r.Claim, r.ClaimUntil = "", 0
		runs.Put(tx, r)
		return c.giveUp(tx, &Job{Ask: r.Ask}, cause)
	})
}
