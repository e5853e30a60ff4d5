package hold

import (
	"context"
	"fmt"

	"google.golang.org/protobuf/proto"

	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/cell/internal/kernel/wait"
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

// setAskOutcome makes a hold's call an act of its ask, with an outcome. The act's key is the hold's id.
func (m *Manager) setAskOutcome(tx *raftstore.Tx, h *Hold, outcome string) error {
	if h.Kind != ToolCall {
		return nil
	}
	a, err := ask.Get(tx, h.Ask)
	if err != nil {
		return err
	}
	return m.Asks.SetActs(tx, a, &ask.Act{Key: h.Id, Name: h.Act, HoldId: h.Id, Outcome: outcome})
}

// MarkOwed notes that a confirmed hold's act has yet to be attempted.
func (*Manager) MarkOwed(tx *raftstore.Tx, h *Hold) {
	h.Attempt = Attempt_ATTEMPT_OWED
	holds.Put(tx, h)
}

// Begin spends a hold's Yes. If it returns false the act must not be attempted,
// and the hold has been closed or is unknown.
func (m *Manager) Begin(tx *raftstore.Tx, h *Hold) (bool, error) {
	cell := m.Asks.Identity.Cell()
	if h.Attempt != Attempt_ATTEMPT_OWED {
		return false, fmt.Errorf("hold %s is %s, and owes no attempt", h.Id, h.Status)
	}
	if h.Epoch != cell.Epoch {
		return false, m.MarkUnknown(tx, h, lostInRestore)
	}
	why, err := m.objection(tx, h)
	if err != nil {
		return false, err
	}
	if why != "" {
		return false, m.close(tx, h, Cancelled, "void: "+why, cell.Chain())
	}
	h.AttachTexts(tx)
	h.Attempt = Attempt_ATTEMPT_BEGUN
	holds.Put(tx, h)
	if err := m.setAskOutcome(tx, h, ask.ActUnknown); err != nil {
		return false, err
	}
	return true, h.record(tx, "begun", cell.Chain(), record.Subject{})
}

// objection says why the Yeses that a hold has no longer permit its act, or "".
func (m *Manager) objection(tx *raftstore.Tx, h *Hold) (string, error) {
	terms, err := m.acts[h.Kind].Weigh(tx, h)
	if why, refused := rpc.Refusal(err); refused {
		return why, nil
	}
	if err != nil {
		return "", err
	}
	now := proto.CloneOf(h)
	if _, err := m.bind(tx, now, terms); err != nil {
		return "", err
	}
	switch {
	case terms.Binding != h.Binding:
		return "what it would do has changed since its Yes; ask again", nil
	case Rank(terms.Class) > Rank(h.Class), len(now.needs(m.People.Masters(tx))) > 0:
		return "it has come to need more than it had at its Yes; ask again", nil
	}
	return "", nil
}

// tellDoubt tells an act that its hold has become Unknown or Resolved.
func (m *Manager) tellDoubt(tx *raftstore.Tx, h *Hold) error {
	if inDoubt := m.acts[h.Kind].InDoubt; inDoubt != nil {
		return inDoubt(tx, h)
	}
	return nil
}

// retryRisk says what a person risks by having the act tried again.
func (h *Hold) retryRisk() string {
	if h.Idempotent {
		return "its server acts once, however often it is sent"
	}
	return "the first attempt may still land"
}

// Finish records how an attempt came out, which is ask.ActRan or ask.ActError.
func (m *Manager) Finish(tx *raftstore.Tx, h *Hold, outcome string, subject record.Subject) error {
	h.Attempt = Attempt_ATTEMPT_UNSPECIFIED
	holds.Put(tx, h)
	if err := m.setAskOutcome(tx, h, outcome); err != nil {
		return err
	}
	return h.record(tx, "finished", m.Asks.Identity.Cell().Chain(), subject)
}

// MarkUnknown leaves a hold's outcome unknown, and its ask held until a person resolves it.
func (m *Manager) MarkUnknown(tx *raftstore.Tx, h *Hold, how string) error {
	why := "outcome unknown: " + how +
		". Find out whether it ran, and resolve it. Before a retry, mind that " + h.retryRisk() + "."
	if h.Idempotent {
		why = "outcome unknown: " + how + ". It is safe to retry, since " + h.retryRisk() + "."
	}
	if err := m.setStatus(tx, h, Unknown, why, m.Asks.Identity.Cell().Chain()); err != nil {
		return err
	}
	if err := m.setAskOutcome(tx, h, ask.ActUnknown); err != nil {
		return err
	}
	if err := m.tellDoubt(tx, h); err != nil {
		return err
	}
	a, err := ask.Get(tx, h.Ask)
	if err != nil || a.Ended() {
		return err
	}
	return m.Asks.Hold(tx, a, h.Id, why)
}

// resolve takes a person's word for what became of an unknown hold. A retry is a
// new hold for the same bytes, which has that person's Yes if it can take it.
func (m *Manager) resolve(tx *raftstore.Tx, h *Hold, person, outcome string) error {
	by, why := m.Asks.Identity.Cell().Chain(person), person+" resolved it as "+outcome
	h.Outcome = outcome
	if outcome != Retry { // a retry leaves the first attempt unknown
		known := ask.ActError
		if outcome == Ran {
			known = ask.ActRan
		}
		if err := m.setAskOutcome(tx, h, known); err != nil {
			return err
		}
		if err := m.close(tx, h, Resolved, why, by); err != nil {
			return err
		}
		return m.tellDoubt(tx, h)
	}
	a, err := ask.Get(tx, h.Ask)
	if err != nil {
		return err
	}
	if h.Erased() {
		return rpc.Conflict("its arguments have been erased, so it cannot be tried again; resolve it as ran or not-run")
	}
	retry := proto.CloneOf(h)
	retry.Status = Open // so that it is weighed as a further attempt
	terms, err := m.acts[h.Kind].Weigh(tx, retry)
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
	terms.Idempotent = terms.Idempotent && h.Idempotent // both tries must be so
	terms.Words += " This is a retry: " + h.retryRisk() + "."
	a.Tell(tx.Now(), why+"; "+h.retryRisk())
	again, err := m.Open(tx, a, h.Kind, h.Arguments, terms)
	if err != nil {
		return err
	}
	h.RetryId = again.Id
	if err := m.setStatus(tx, h, Resolved, why, by); err != nil {
		return err
	}
	_, err = m.yes(tx, again, person, &code{})
	return err
}

// Recover makes unknown whatever an earlier leader had begun and, after a
// restore, every hold that was open or owed. A leadership begins with it.
func (m *Manager) Recover(ctx context.Context) error {
	epoch := m.Asks.Identity.Cell().Epoch
	for _, list := range []struct {
		index  *raftstore.Index[*Hold]
		prefix raftstore.Key
	}{{unfinished, ""}, {byStatus, raftstore.Text(Open)}} {
		for r, more := (raftstore.Range{Prefix: list.prefix}), true; more; {
			err := m.Store.Update(ctx, func(tx *raftstore.Tx) error {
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
					if err := m.MarkUnknown(tx, h, how); err != nil {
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
func (m *Manager) Drop(tx *raftstore.Tx, h *Hold, why string) error {
	return m.close(tx, h, Cancelled, why, m.Asks.Identity.Cell().Chain())
}

// AwaitAttempts returns once no attempt that has begun is unfinished. It is for a
// leader that is about to hand over, and has stopped beginning them.
func (m *Manager) AwaitAttempts(ctx context.Context) error {
	return wait.Loop(ctx, m.Store, func() (wait.Next, error) {
		next := wait.Done
		err := m.Store.Update(ctx, func(tx *raftstore.Tx) error { // an update sees a Begin that has yet to commit
			for h := range unfinished.Scan(tx, raftstore.Range{}) {
				if h.Attempt == Attempt_ATTEMPT_BEGUN {
					next = wait.OnChange
				}
			}
			return nil
		})
		return next, err
	}, holds.All())
}
