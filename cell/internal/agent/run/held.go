package run

import (
	"context"
	"errors"
	"fmt"

	"google.golang.org/grpc/status"

	"github.com/cellward/cellward/cell/internal/agent/body"
	"github.com/cellward/cellward/cell/internal/agent/calls"
	"github.com/cellward/cellward/cell/internal/agent/policy"
	"github.com/cellward/cellward/cell/internal/agent/shelf"
	"github.com/cellward/cellward/cell/internal/client/mcp"
	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/hold"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/cell/internal/manifest"
	"github.com/cellward/cellward/raftstore"
)

// This file is a tool call's way through its hold. The hold's arguments are
// the very bytes that the tool receives.

const toolAct = hold.ToolCall

func (c *Runner) toolAct() hold.Act {
	resume := func(tx *raftstore.Tx, a *ask.Ask, _ *hold.Hold) error {
		if err := wake(tx, a.Seq); err != nil {
			return err
		}
		return c.Asks.Work(tx, a)
	}
	return hold.Act{
		Kind:  toolAct,
		Weigh: weighTool, Impact: toolImpact, Closed: resume, InDoubt: enterDoubt,
		Run: func(tx *raftstore.Tx, a *ask.Ask, h *hold.Hold) error {
			c.Holds.MarkOwed(tx, h)
			return resume(tx, a, h)
		},
	}
}

func toolTerms(a *ask.Ask, offer shelf.Offer, arguments []byte, v policy.Verdict, callID string) hold.Terms {
	terms := offer.Terms(v)
	terms.Scope, terms.CallID = a.Level(), callID
	terms.Words = fmt.Sprintf("%s calls %s with %s.", a.Body, offer.FullName(), describeArguments(arguments))
	return terms
}

// describeArguments keeps short arguments whole. Long ones are not shortened into
// something that could pass for all of them.
func describeArguments(arguments []byte) string {
	const most = 300
	if len(arguments) <= most {
		return string(arguments)
	}
	return fmt.Sprintf("%d bytes of arguments, which the hold shows in full", len(arguments))
}

func weighTool(tx *raftstore.Tx, h *hold.Hold) (hold.Terms, error) {
	a, err := ask.Get(tx, h.Ask)
	if err != nil {
		return hold.Terms{}, err
	}
	b, err := body.Of(tx, a)
	if err != nil {
		return hold.Terms{}, err
	}
	if !b.IsActive() || !manifest.Matches(specOf(tx, b).Tools, h.Act) {
		return hold.Terms{}, rpc.Conflict("%s may no longer call %s", a.Body, h.Act)
	}
	offer, err := shelf.Find(tx, h.Act)
	if err != nil {
		return hold.Terms{}, err
	}
	v, err := weighHeld(tx, a, offer, h)
	if err != nil {
		return hold.Terms{}, err
	}
	if v.Class == hold.Forbidden {
		return hold.Terms{}, rpc.Conflict("%s", v.Refusal())
	}
	return toolTerms(a, offer, h.Arguments, v, jtiOf(h)), nil
}

func toolImpact(tx *raftstore.Tx, h *hold.Hold) ([]*hold.Touch, error) {
	offer, err := shelf.Find(tx, h.Act)
	if err != nil {
		return nil, err
	}
	a, err := ask.Get(tx, h.Ask)
	if err != nil {
		return nil, err
	}
	touches := []*hold.Touch{
		{
			Kind: "tool", Name: h.Act, Words: fmt.Sprintf("version %d, which its server describes as “%s”",
				offer.Version, rpc.Brief(offer.Description, 400)),
		},
		{
			Kind: "server", Name: offer.Server.Name,
			Words: "is " + offer.Server.Rung + "; the cell cannot see what it does with the call, nor undo it",
		},
		{Kind: "body", Name: a.Body, Words: "is given the result, and goes on"},
	}
	for above := a; above.Blocks != 0; {
		if above, err = ask.Get(tx, above.Blocks); err != nil {
			return nil, err
		}
		touches = append(touches, &hold.Touch{Kind: "ask", Name: above.Id, Words: "waits for it, with " + above.Target()})
	}
	return touches, nil
}

// hold stops the run at a call that needs a Yes.
func (r *run) hold(tx *raftstore.Tx, offer shelf.Offer, arguments []byte, v policy.Verdict) error {
	if r.ask.Kind == ask.Thought && r.ask.HoldId == "" {
		r.ask.Tell(tx.Now(), "waiting for approval to call "+offer.FullName())
	}
	r.runner.metrics.decided(v)
	r.Held, r.points = true, append(r.points, "tool.held")
	terms := toolTerms(r.ask, offer, arguments, v, r.callID(arguments))
	_, err := r.runner.Holds.Open(tx, r.ask, toolAct, arguments, terms)
	return err
}

// afterHold goes on from whatever has become of the call's hold.
func (r *run) afterHold(tx *raftstore.Tx) (next effect, waits bool, err error) {
	holds := r.runner.Holds
	h, err := hold.Find(tx, r.ask.HoldId)
	switch {
	case err != nil:
	case h.Status == hold.Open, h.Status == hold.Unknown:
		waits = true
	case h.Attempt == hold.Attempt_ATTEMPT_BEGUN:
		err = r.withAskSaved(tx, func() error { return holds.MarkUnknown(tx, h, "the call was cut off") })
	case h.Attempt == hold.Attempt_ATTEMPT_OWED:
		offer, gone := shelf.Find(tx, h.Act)
		if gone == nil {
			r.points = append(r.points, "tool.confirmed")
			return r.runner.reach(r.ask.Seq, h.Id, offer), false, nil
		}
		err = r.withAskSaved(tx, func() error { return holds.Drop(tx, h, "void: "+status.Convert(gone).Message()) })
	case h.Outcome == hold.Ran:
		err = r.result(tx, "The call ran, as a person has checked, but its result was lost. Do not make it again.", false)
	default:
		if err := barCancelled(tx, r.ask, h); err != nil {
			return nil, false, err
		}
		text := "The call was not made: " + h.Why + ". Do not make it again unless you are asked to."
		err = r.keepResult(tx, &Hop{Text: text, IsError: true, Cancelled: true})
	}
	return next, waits, err
}

// reach waits for the tool's server, and only then spends the Yes: the start of the
// call is committed before the call is made.
func (c *Runner) reach(seq uint64, holdID string, offer shelf.Offer) effect {
	return func(ctx context.Context) commit {
		ctx, cancel := c.whileWanted(ctx, seq)
		defer cancel()
		link, unreachable := c.Links.AwaitFresh(ctx, offer.Server)
		return func(tx *raftstore.Tx, r *run) (effect, error) {
			h, err := hold.Find(tx, holdID)
			if err != nil || r.Run == nil || h.Attempt != hold.Attempt_ATTEMPT_OWED {
				return nil, err
			}
			if c.leaving.Load() {
				return awaitNextLeader, nil
			}
			begun := false
			err = r.withAskSaved(tx, func() (err error) {
				if unreachable != nil {
					return c.Holds.Drop(tx, h, "cancelled, since server "+offer.Server.Name+" cannot be reached")
				}
				begun, err = c.Holds.Begin(tx, h)
				return err
			})
			if !begun || err != nil {
				return nil, err
			}
			entry, err := enterHeld(tx, h)
			keepCall(tx, seq, h.Id, h.Arguments)
			r.points = append(r.points, "tool.begun")
			r.CallBegan = tx.Now().UnixNano()
			return c.attempt(link, offer, h, entry, r.nextSpan()), err
		}
	}
}

// Drain readies a node that is stopping: it begins no more tool calls, and
// waits for those under way, whose outcomes a change of leader would leave unknown.
func (c *Runner) Drain(ctx context.Context) error {
	c.leaving.Store(true)
	if err := c.Holds.AwaitAttempts(ctx); err != nil {
		return err
	}
	return c.awaitRoutineCalls(ctx)
}

// attempt makes the one call that a Yes permits. Stopping the ask does not cut it
// off, since that would only lose its outcome.
func (c *Runner) attempt(link *shelf.Link, offer shelf.Offer, begun *hold.Hold, entry *calls.Call, span string) effect {
	return func(ctx context.Context) commit {
		ctx, cancel := context.WithTimeout(ctx, offer.Timeout())
		defer cancel()
		result, failure := c.callWithReceipt(ctx, link, offer, entry, begun.Arguments, span)
		how := "the connection to server " + offer.Server.Name + " failed during the call"
		if ctx.Err() != nil {
			how = fmt.Sprintf("%s gave no result within %s", begun.Act, offer.Timeout())
		}
		sent := !errors.Is(failure, mcp.ErrNotSent)
		if !sent {
			why := shelf.WhyNotSent(offer.Server.Name, failure)
			result, failure = mcp.Result{Text: "The call was not made: " + why + ".", IsError: true}, nil
		}
		c.At("tool.returned")
		return func(tx *raftstore.Tx, r *run) (effect, error) {
			h, err := hold.Find(tx, begun.Id)
			switch {
			case err != nil:
				return nil, err
			case failure != nil && r.Run == nil:
				return nil, c.Holds.MarkUnknown(tx, h, how)
			case failure != nil:
				return nil, r.withAskSaved(tx, func() error { return c.Holds.MarkUnknown(tx, h, how) })
			}
			keepCallResult(tx, h.Ask, h.Id, result.Text)
			subject := record.Subject{"call": entry.Id, "sent": sent, "is_error": result.IsError}
			switch {
			case sent:
				commitment := record.Attach(tx, result.Text)
				subject = record.With(subject, "result", commitment)
				endEntry(tx, entry.Id, outcomeOf(result), commitment)
			case entry.Tries == 1: // an earlier try may have run
				endEntry(tx, entry.Id, ask.ActError, "")
			}
			err = c.Holds.Finish(tx, h, outcomeOf(result), subject)
			if err != nil || r.Run == nil {
				return nil, err
			}
			r.points = append(r.points, "tool.kept")
			if !sent {
				entry = nil
			}
			return nil, r.served(tx, entry, begun.Arguments, result)
		}
	}
}
