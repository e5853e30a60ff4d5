package run

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/cellward/cellward/cell/internal/agent/body"
	"github.com/cellward/cellward/cell/internal/agent/calls"
	"github.com/cellward/cellward/cell/internal/agent/shelf"
	"github.com/cellward/cellward/cell/internal/client/mcp"
	"github.com/cellward/cellward/cell/internal/kernel/hold"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/cell/internal/manifest"
	"github.com/cellward/cellward/cell/internal/org/peer"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

// tools lists what the run may call, as the cell now stands.
func (r *run) tools(tx *raftstore.Tx) (all []*cellwardv1.Tool) {
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(builtIns)),
		slices.Sorted(maps.Keys(r.runner.roles[r.body.Name].Tools))) {
		if t, ok := r.builtIn(tx, name); ok {
			all = append(all, &cellwardv1.Tool{Name: name, Class: hold.Routine, Description: t.about, Schema: t.schema})
		}
	}
	for _, offer := range shelf.Offers(tx, r.spec.Tools) {
		if r.mayCall(offer.FullName()) {
			all = append(all, offer.Show())
		}
	}
	for _, t := range peer.Offers(tx, r.spec.Tools) {
		if r.mayCall(t.FullName()) {
			all = append(all, &cellwardv1.Tool{Name: t.FullName(), Description: t.Description, Schema: string(t.Schema)})
		}
	}
	return all
}

// lacking says which of the tools that the body's template names are not on offer, and why, or "".
func (r *run) lacking(tx *raftstore.Tx) string {
	reasons := append(shelf.Lacking(tx, r.spec.Tools), peer.Lacking(tx, r.spec.Tools)...)
	return rpc.Brief(strings.Join(reasons, "; "), 300)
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
	case !r.mayTry(): // a try that this leader saw end has its result already
		return nil, false, r.noResult(tx, "the leader was lost during the call")
	}
	if t, ok := r.builtIn(tx, call.Tool); ok {
		r.beginCall(tx)
		next, err = t.call(tx, r, call)
		return next, false, err
	}
	if !r.mayCall(call.Tool) || !strings.Contains(call.Tool, "/") {
		return nil, false, r.keepResult(tx, &Hop{
			Text:    "there is no tool named " + rpc.Quote(call.Tool) + " for you to call",
			IsError: true, Denied: !r.mayCall(call.Tool),
		})
	}
	if _, cell := manifest.AtPeer(call.Tool); cell != "" {
		r.beginCall(tx)
		return nil, false, r.callAbroad(tx, call)
	}
	offer, err := shelf.Find(tx, call.Tool)
	if why, refused := rpc.Refusal(err); refused {
		return nil, false, r.result(tx, why, true)
	} else if err != nil {
		return nil, false, err
	}
	arguments, misfit := mcp.Prepare(offer.Schema, call.Arguments)
	if misfit != nil {
		return nil, false, r.result(tx, "the call was not made: "+misfit.Error(), true)
	}
	next, err = r.admit(tx, offer, arguments)
	return next, false, err
}

// beginCall notes when the first of the run's calls was first begun.
func (r *Run) beginCall(tx *raftstore.Tx) { r.CallBegan = cmp.Or(r.CallBegan, tx.Now().UnixNano()) }

// admit refuses a call to a tool of the shelf's, holds it or returns the way to it.
func (r *run) admit(tx *raftstore.Tx, offer shelf.Offer, arguments []byte) (effect, error) {
	v, err := weigh(tx, r.ask, offer, arguments, r.callID(arguments))
	if err != nil {
		return nil, err
	}
	refusal, err := r.barred(tx, offer.FullName(), arguments)
	switch standIn, withheld := r.withholds(tx, offer.FullName(), v.Class != hold.Routine || !offer.ReadOnly); {
	case err != nil:
		return nil, err
	case v.Class == hold.Forbidden:
		return nil, r.forbid(tx, v, arguments)
	case withheld:
		return nil, r.keepResult(tx, standIn)
	case refusal != nil:
		return nil, r.keepResult(tx, refusal)
	case v.Class != hold.Routine:
		return nil, r.hold(tx, offer, arguments, v)
	}
	return r.beginRoutine(tx, offer, arguments, v)
}

// result keeps what the first of the run's calls came to, and moves on to the next.
func (r *run) result(tx *raftstore.Tx, text string, isError bool) error {
	return r.keepResult(tx, &Hop{Text: text, IsError: isError})
}

// served keeps the result that a server gave to a call with some arguments, or that stands for one if entry is nil.
func (r *run) served(tx *raftstore.Tx, entry *calls.Call, arguments []byte, result mcp.Result) (err error) {
	h := &Hop{Text: result.Text, IsError: result.IsError}
	if entry.GetOrigin() != "" {
		if h.Receipt, err = entry.SpentReceipt(r.runner.Cell(), arguments); err != nil {
			return err
		}
	}
	for _, image := range result.Images {
		h.Images = append(h.Images, &Image{Mime: image.MIME, Data: image.Data})
	}
	if body.IsToolset(r.body.Name) {
		h.Whole = result.Whole
		h.Images = nil // no model of the cell's will be shown them
	}
	return r.keepResult(tx, h)
}

func (r *run) keepResult(tx *raftstore.Tx, h *Hop) error {
	call := r.Calls[0]
	h.Kind = HopResult
	h.Calls = []*Call{call}
	h.Began = r.CallBegan
	if r.Outside {
		h.Key = call.Id
	}
	tool := rpc.Brief(call.Tool, 80)
	switch {
	case r.InDoubt && h.IsError:
		h.Unknown = true
		h.Text = "Outcome unknown: the call may have run, so tell the asker. " + h.Text
		r.ask.Tell(tx.Now(), "outcome unknown: "+r.body.Name+"'s call to "+tool+" gave no result, and may have run")
	case h.IsError:
		r.ask.Tell(tx.Now(), r.body.Name+"'s call to "+tool+" came to nothing")
	case h.Withheld:
		r.ask.Tell(tx.Now(), r.body.Name+"'s call to "+tool+" was withheld, since this is a trial")
	default:
		r.ask.Tell(tx.Now(), r.body.Name+" called "+tool)
	}
	r.nextCall()
	return r.keep(tx, h, record.Subject{"tool": rpc.Brief(call.Tool, 200), "is_error": h.IsError, "withheld": h.Withheld})
}

// nextCall drops the first of the run's calls, and all that it kept of how far that had got.
func (r *Run) nextCall() {
	r.Calls = r.Calls[1:]
	r.CallsDone++
	r.Held = false
	r.Child = 0
	r.ChildResult = nil
	r.Tries = 0
	r.CallBegan = 0
	r.ActKey = ""
	r.InDoubt = false
	r.MayRepeat = false
}
