package run

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/cellward/cellward/cell/internal/agent/body"
	"github.com/cellward/cellward/cell/internal/agent/calls"
	"github.com/cellward/cellward/cell/internal/agent/policy"
	"github.com/cellward/cellward/cell/internal/agent/shelf"
	"github.com/cellward/cellward/cell/internal/client/mcp"
	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/cell/internal/kernel/wait"
	"github.com/cellward/cellward/raftstore"
)

// This file is a call outside the cell that needs no Yes. Its start is committed before
// it is made. It is made again only if it never arrived, or a repeat is harmless.

// A routineCall is one try at such a call.
type routineCall struct {
	arguments  []byte
	repeatable bool
	verdict    policy.Verdict // of this transaction
	send       func(context.Context, *calls.Call) (mcp.Result, error)
}

// beginRoutine begins a call only once its server is there, so that a leader that is lost meanwhile leaves nothing
// in doubt. Until then it returns a wait, after which the run looks at the call afresh.
func (r *run) beginRoutine(tx *raftstore.Tx, offer shelf.Offer, arguments []byte, v policy.Verdict) (effect, error) {
	c := r.runner
	link := c.Links.Live(offer.Server)
	switch {
	case c.leaving.Load(), r.undriven:
		return awaitNextLeader, nil
	case link == nil:
		return c.awaitServer(r.ask.Seq, offer.Server), nil
	case !offer.Repeatable && r.ask.Epoch != c.Cell().Epoch:
		// It may have run after the backup that the cell was restored from, which a person can find out.
		return nil, r.hold(tx, offer, arguments, v)
	}
	repeatable, span := offer.Repeatable || offer.Spec.Idempotent, r.nextSpan()
	send := func(ctx context.Context, entry *calls.Call) (mcp.Result, error) {
		ctx, cancel := context.WithTimeout(ctx, offer.Timeout())
		defer cancel()
		if repeatable {
			ctx = mcp.Repeatable(ctx)
		}
		result, err := c.callWithReceipt(ctx, link, offer, entry, arguments, span)
		if err != nil && ctx.Err() != nil && !errors.Is(err, mcp.ErrNotSent) {
			err = fmt.Errorf("no result came within %s", offer.Timeout())
		}
		return result, err
	}
	return r.routine(tx, routineCall{arguments: arguments, repeatable: repeatable, verdict: v, send: send})
}

func (c *Runner) awaitServer(seq uint64, s *shelf.Server) effect {
	return func(ctx context.Context) commit {
		ctx, cancel := c.whileWanted(ctx, seq)
		defer cancel()
		_, unreachable := c.Links.Await(ctx, s)
		return func(tx *raftstore.Tx, r *run) (effect, error) {
			if r.Run == nil || unreachable == nil {
				return nil, nil
			}
			return nil, r.result(tx, unreachable.Error(), true)
		}
	}
}

// awaitNextLeader is the effect of a node that is stopping, and begins no more calls.
func awaitNextLeader(ctx context.Context) commit {
	<-ctx.Done()
	return nil
}

// routine commits the start of a try at the first of the run's calls, and returns the try.
func (r *run) routine(tx *raftstore.Tx, call routineCall) (effect, error) {
	c, seq, tool := r.runner, r.ask.Seq, r.Calls[0].Tool
	inDoubt := r.InDoubt // from an earlier try
	r.beginCall(tx)
	if r.Tries == 0 {
		c.metrics.decided(call.verdict)
	}
	r.Tries++
	r.InDoubt = true
	r.MayRepeat = call.repeatable
	key, err := r.beginAct(tx, call.arguments)
	if err != nil {
		return nil, err
	}
	entry, err := r.enterRoutine(tx, call)
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context) commit {
		ctx, cancel := c.whileWanted(ctx, seq)
		defer cancel()
		result, failure := call.send(ctx, entry)
		unsent := errors.Is(failure, mcp.ErrNotSent)
		return func(tx *raftstore.Tx, r *run) (effect, error) {
			act := &ask.Act{Key: key, Name: tool, Outcome: ask.ActUnknown}
			switch {
			case failure == nil:
				act.Outcome = outcomeOf(result)
				keepCallResult(tx, seq, key, result.Text)
				if err := r.enterResult(tx, entry, result); err != nil {
					return nil, err
				}
			case unsent && !inDoubt:
				act.Outcome = ask.ActError
				endEntry(tx, entry.Id, ask.ActError, "")
			}
			if err := c.Asks.SetActs(tx, r.ask, act); err != nil || r.Run == nil {
				return nil, err
			}
			r.InDoubt = act.Outcome == ask.ActUnknown
			r.MayRepeat = r.MayRepeat || unsent
			if failure == nil {
				return nil, r.served(tx, entry, call.arguments, result)
			}
			if r.mayTry() {
				return nil, nil
			}
			return nil, r.noResult(tx, failure.Error())
		}
	}, nil
}

// beginAct stores the first of the run's calls as an act whose outcome is unknown, and returns its key.
func (r *run) beginAct(tx *raftstore.Tx, arguments []byte) (string, error) {
	if r.ActKey == "" {
		r.ActKey = fmt.Sprintf("after hop %d", r.Hops)
		if !body.IsToolset(r.body.Name) { // which has no later turns
			keepCall(tx, r.ask.Seq, r.ActKey, arguments)
		}
	}
	act := &ask.Act{Key: r.ActKey, Name: r.Calls[0].Tool, Outcome: ask.ActUnknown}
	return r.ActKey, r.runner.Asks.SetActs(tx, r.ask, act)
}

func outcomeOf(result mcp.Result) string {
	if result.IsError {
		return ask.ActError
	}
	return ask.ActRan
}

// mayTry reports whether the first of the run's calls may be begun, or begun again.
func (r *Run) mayTry() bool { return r.Tries == 0 || r.MayRepeat && r.Tries < routineTries }

// noResult gives up on a call whose last try brought no result.
func (r *run) noResult(tx *raftstore.Tx, how string) error {
	call := r.Calls[0]
	if r.MayRepeat {
		return r.result(tx, fmt.Sprintf("%s gave no result in %d tries: %s", call.Tool, r.Tries, how), true)
	}
	r.InDoubt = true
	if _, err := r.beginAct(tx, []byte(call.Arguments)); err != nil { // a leader of an earlier release kept no act
		return err
	}
	err := r.barRepeats(tx, call.Tool, call.Arguments, madeBefore)
	if err != nil {
		return err
	}
	return r.result(tx,
		fmt.Sprintf("%s gave no result, and is not called again: %s", call.Tool, rpc.Brief(how, 400)), true)
}

// awaitRoutineCalls returns once no call that cannot be repeated is under way. The caller has
// stopped beginning them.
func (c *Runner) awaitRoutineCalls(ctx context.Context) error {
	underWay := func(r *Run) bool { return r.Tries > 0 && !r.MayRepeat }
	var calling []uint64
	err := c.Store.Update(ctx, func(tx *raftstore.Tx) error { // an update sees a start that has yet to commit
		for r := range runs.Scan(tx, raftstore.Range{}) {
			if underWay(r) {
				calling = append(calling, r.Ask)
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return wait.Until(ctx, c.Store, func(tx *raftstore.Tx) (bool, error) {
		calling = slices.DeleteFunc(calling, func(seq uint64) bool {
			r, err := runs.Get(tx, raftstore.Num(seq))
			return err != nil || !underWay(r)
		})
		return len(calling) == 0, nil
	}, runs.All())
}
