package hold

import (
	"context"
	"fmt"

	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/raftstore"
)

// This file is the life of an act that needs I/O, after its Yes. Its Run calls
// Owe; the leader commits Begin before it makes the call, and Finish after. A Yes
// permits one Begin, so whatever is found begun and not finished is unknown.

const (
	lostInRestore = "the cell was restored, and this may have run after its backup was taken"
	lostLeader    = "the leader was lost during the call"
)

// ToolCall is the kind of the act that calls outside the cell. Its ask is told what becomes of it.
const ToolCall = "tool"

// tellAsk makes a hold's call an act of its ask, with an outcome. The act's key is the hold's id.
func (il *Interlock) tellAsk(tx *raftstore.Tx, h *Hold, outcome string) error {
	if h.Kind != ToolCall {
		return nil
	}
	a, err := ask.Get(tx, h.Ask)
	if err != nil {
		return err
	}
	return il.Desk.SetActs(tx, a, &ask.Act{Key: h.Id, Name: h.Act, HoldId: h.Id, Outcome: outcome})
}

// Owe notes that a confirmed hold's act has yet to be attempted.
func (*Interlock) Owe(tx *raftstore.Tx, h *Hold) {
	h.Attempt = Attempt_ATTEMPT_OWED
	holds.Put(tx, h)
}

// Begin spends a hold's Yes. If it returns false the act must not be attempted,
// and the hold has been closed or is unknown.
func (il *Interlock) Begin(tx *raftstore.Tx, h *Hold) (bool, error) {
	cell := il.Desk.Self.Cell()
	if h.Attempt != Attempt_ATTEMPT_OWED {
		return false, fmt.Errorf("hold %s is %s, and owes no attempt", h.Id, h.Status)
	}
	if h.Epoch != cell.Epoch {
		return false, il.Lose(tx, h, lostInRestore)
	}
	terms, err := il.acts[h.Kind].Weigh(tx, h)
	if _, void := rpc.Refusal(err); void || err == nil && terms.Binding != h.Binding {
		return false, il.close(tx, h, Cancelled, "void: what it would do has changed since its Yes; ask again", cell.Chain())
	} else if err != nil {
		return false, err
	}
	h.Attempt = Attempt_ATTEMPT_BEGUN
	holds.Put(tx, h)
	if err := il.tellAsk(tx, h, ask.ActUnknown); err != nil {
		return false, err
	}
	return true, h.record(tx, "begun", cell.Chain(), record.Subject{})
}

// Finish records how an attempt came out, which is ask.ActRan or ask.ActError.
func (il *Interlock) Finish(tx *raftstore.Tx, h *Hold, outcome string, subject record.Subject) error {
	h.Attempt = Attempt_ATTEMPT_UNSPECIFIED
	holds.Put(tx, h)
	if err := il.tellAsk(tx, h, outcome); err != nil {
		return err
	}
	return h.record(tx, "finished", il.Desk.Self.Cell().Chain(), subject)
}

// Lose leaves a hold's outcome unknown, and its ask held until a person resolves it.
func (il *Interlock) Lose(tx *raftstore.Tx, h *Hold, how string) error {
	why := "outcome unknown: " + how + ". Find out whether it ran, and resolve it. Before a retry, mind that the first attempt may still land."
	if err := h.become(tx, Unknown, why, il.Desk.Self.Cell().Chain()); err != nil {
		return err
	}
	if err := il.tellAsk(tx, h, ask.ActUnknown); err != nil {
		return err
	}
	a, err := ask.Get(tx, h.Ask)
	if err != nil || a.Ended() {
		return err
	}
	return il.Desk.Hold(tx, a, h.Id, why)
}

// resolve takes a person's word for what became of an unknown hold. A retry is a
// new hold for the same bytes, which has that person's Yes if it can take it.
func (il *Interlock) resolve(tx *raftstore.Tx, h *Hold, person, outcome string) error {
	by, why := il.Desk.Self.Cell().Chain(person), person+" resolved it as "+outcome
	h.Outcome = outcome
	if outcome != Retry { // a retry leaves the first attempt unknown
		known := ask.ActError
		if outcome == Ran {
			known = ask.ActRan
		}
		if err := il.tellAsk(tx, h, known); err != nil {
			return err
		}
		return il.close(tx, h, Resolved, why, by)
	}
	a, err := ask.Get(tx, h.Ask)
	if err != nil {
		return err
	}
	terms, err := il.acts[h.Kind].Weigh(tx, h)
	switch words, refused := rpc.Refusal(err); {
	case refused:
		return rpc.Conflict("it cannot be tried again, since %s; resolve it as ran or not-run", words)
	case err != nil:
		return err
	case a.Ended():
		return rpc.Conflict("its ask has ended, so it cannot be tried again; resolve it as ran or not-run")
	case terms.Binding != h.Binding:
		return rpc.Conflict("what it would do has changed, so it cannot be tried again; resolve it as ran or not-run")
	}
	terms.Words += " This is a retry: the first attempt may still land."
	a.Tell(tx.Now(), why+"; the first attempt may still land")
	again, err := il.Open(tx, a, h.Kind, h.Arguments, terms)
	if err != nil {
		return err
	}
	h.RetryId = again.Id
	if err := h.become(tx, Resolved, why, by); err != nil {
		return err
	}
	_, err = il.yes(tx, again, person, "")
	return err
}

// Recover makes unknown whatever an earlier leader had begun and, after a
// restore, every hold that was open or owed. A leadership begins with it.
func (il *Interlock) Recover(ctx context.Context) error {
	epoch := il.Desk.Self.Cell().Epoch
	for _, list := range []struct {
		index  *raftstore.Index[*Hold]
		prefix raftstore.Key
	}{{unfinished, ""}, {byStatus, raftstore.Text(Open)}} {
		for r, more := (raftstore.Range{Prefix: list.prefix}), true; more; {
			err := il.Store.Update(ctx, func(tx *raftstore.Tx) error {
				more = false
				for h := range list.index.Scan(tx, r) {
					how := lostInRestore
					switch {
					case h.Epoch != epoch:
					case h.Status == Open:
						return nil // the rest are later still
					case h.Attempt == Attempt_ATTEMPT_BEGUN:
						how = lostLeader
					default:
						continue
					}
					if err := il.Lose(tx, h, how); err != nil {
						return err
					}
					if tx.Full() {
						r.After, more = list.prefix+h.key(), true
						break
					}
				}
				return nil
			})
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// Drop closes a confirmed hold whose act cannot be attempted after all.
func (il *Interlock) Drop(tx *raftstore.Tx, h *Hold, why string) error {
	return il.close(tx, h, Cancelled, why, il.Desk.Self.Cell().Chain())
}

// AwaitAttempts returns once no attempt that has begun is unfinished. It is for a
// leader that is about to hand over, and has stopped beginning them.
func (il *Interlock) AwaitAttempts(ctx context.Context) error {
	changed := il.Store.Watch(holds.All())
	defer changed.Close()
	for {
		begun := false
		err := il.Store.Update(ctx, func(tx *raftstore.Tx) error { // an update sees a Begin that has yet to commit
			for h := range unfinished.Scan(tx, raftstore.Range{}) {
				begun = begun || h.Attempt == Attempt_ATTEMPT_BEGUN
			}
			return nil
		})
		if err != nil || !begun {
			return err
		}
		if err := changed.Wait(ctx); err != nil {
			return err
		}
	}
}
