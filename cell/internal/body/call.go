package body

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cellward/cellward/cell/internal/door"
	"github.com/cellward/cellward/cell/internal/hold"
	"github.com/cellward/cellward/cell/internal/mcplink"
	"github.com/cellward/cellward/cell/internal/record"
	"github.com/cellward/cellward/cell/internal/shelf"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

// tools lists what the run may call, as the cell now stands.
func (r *run) tools(tx *raftstore.Tx) (all []*cellwardv1.Tool) {
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(builtIns)), slices.Sorted(maps.Keys(r.crew.Posts[r.body.Name].Tools))) {
		if t, ok := r.builtIn(tx, name); ok {
			all = append(all, &cellwardv1.Tool{Name: name, Class: hold.Routine, Description: t.about, Schema: t.schema})
		}
	}
	for _, offer := range shelf.Offers(tx, r.spec.Tools) {
		if r.mayCall(offer.FullName()) {
			all = append(all, offer.Show())
		}
	}
	return all
}

// call takes the first of a run's calls one step further: to its result, to some
// I/O, or to where it waits for a person or another body.
func (r *run) call(tx *raftstore.Tx, call *Call) (next effect, waits bool, err error) {
	switch {
	case r.Held:
		return r.afterHold(tx)
	case r.Child != 0:
		waits, err = r.afterChild(tx)
		return nil, waits, err
	case r.Tries == routineTries:
		return nil, false, r.result(tx, fmt.Sprintf("%s gave no result in %d tries", call.Tool, routineTries), true)
	}
	if t, ok := r.builtIn(tx, call.Tool); ok {
		next, err = t.call(tx, r, call)
		return next, false, err
	}
	if !r.mayCall(call.Tool) || !strings.Contains(call.Tool, "/") {
		return nil, false, r.keepResult(tx, &Hop{Text: "there is no tool named " + door.Quote(call.Tool) + " for you to call", IsError: true, Denied: !r.mayCall(call.Tool)})
	}
	offer, err := shelf.Find(tx, call.Tool)
	if why, refused := door.Refusal(err); refused {
		return nil, false, r.result(tx, why, true)
	} else if err != nil {
		return nil, false, err
	}
	arguments, misfit := mcplink.Prepare(offer.Schema, call.Arguments)
	switch standIn, withheld := r.withholds(tx, call.Tool, offer.Class() != hold.Routine); {
	case misfit != nil:
		return nil, false, r.result(tx, "the call was not made: "+misfit.Error(), true)
	case withheld:
		return nil, false, r.keepResult(tx, standIn)
	case offer.Class() != hold.Routine:
		return nil, false, r.hold(tx, offer, arguments)
	}
	next, err = r.routine(tx, arguments, func(ctx context.Context) (mcplink.Result, error) {
		link, err := r.crew.links.Await(ctx, offer.Server)
		if err != nil {
			return mcplink.Result{Text: err.Error(), IsError: true}, ctx.Err()
		}
		if !r.crew.stillOffered(ctx, offer) {
			return mcplink.Result{}, mcplink.ErrNotSent
		}
		ctx, cancel := context.WithTimeout(ctx, offer.Timeout())
		defer cancel()
		return link.Call(ctx, offer.Name, arguments)
	})
	return next, false, err
}

// stillOffered reports whether a tool is what it was, now that its server has been
// reached. It is false on a leader that has been deposed meanwhile.
func (c *Crew) stillOffered(ctx context.Context, was shelf.Offer) (same bool) {
	_ = c.Store.View(ctx, func(tx *raftstore.Tx) error {
		now, err := shelf.Find(tx, was.FullName())
		same = err == nil && now.Binding() == was.Binding() && now.Class() == was.Class()
		return err
	})
	return same
}

// routine commits the start of a call that needs no Yes. If its outcome is not
// known it is simply made again, a few times.
func (r *run) routine(tx *raftstore.Tx, arguments []byte, call func(context.Context) (mcplink.Result, error)) (effect, error) {
	c, seq, tool := r.crew, r.ask.Seq, r.Calls[0].Tool
	r.Tries++
	subject := record.Subject{"tool": tool, "digest": record.Hash(arguments), "try": uint64(r.Tries)}
	return func(ctx context.Context) landing {
		ctx, cancel := c.whileWanted(ctx, seq)
		defer cancel()
		result, failure := call(ctx)
		return func(tx *raftstore.Tx, r *run) (effect, error) {
			switch {
			case r.Run == nil:
			case failure == nil:
				return nil, r.result(tx, result.Text, result.IsError)
			case r.Tries == routineTries:
				return nil, r.result(tx, fmt.Sprintf("%s gave no result in %d tries: %v", tool, routineTries, failure), true)
			}
			return nil, nil
		}
	}, r.cause().Append(tx, "tool.called", r.ask.Ref(), subject)
}

// result keeps what the first of the run's calls came to, and moves on to the next.
func (r *run) result(tx *raftstore.Tx, text string, isError bool) error {
	return r.keepResult(tx, &Hop{Text: text, IsError: isError})
}

func (r *run) keepResult(tx *raftstore.Tx, h *Hop) error {
	call := r.Calls[0]
	r.Calls, r.Held, r.Child, r.Tries = r.Calls[1:], false, 0, 0
	if h.Kind, h.Calls = hopResult, []*Call{call}; r.Outside {
		h.Key = call.Id
	}
	words := r.body.Name + " called " + door.Brief(call.Tool, 80)
	if h.IsError {
		words = r.body.Name + "'s call to " + door.Brief(call.Tool, 80) + " came to nothing"
	} else if h.Withheld {
		words = r.body.Name + "'s call to " + door.Brief(call.Tool, 80) + " was withheld, since this is a trial"
	}
	r.ask.Tell(tx.Now(), words)
	return r.keep(tx, h, record.Subject{"tool": door.Brief(call.Tool, 200), "is_error": h.IsError, "withheld": h.Withheld})
}
