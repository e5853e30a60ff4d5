package hold

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/did/token"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

// A Verdict is what became of an authenticator's code.
type Verdict int

// The verdicts.
const (
	CodeRight Verdict = iota // and now spent
	CodeWrong
	CodeUnusable // no guess: it is spent, or the person cannot give one now
)

// People is what the interlock must know of them.
type People interface {
	// Masters lists those who govern, the owner among them.
	Masters(tx *raftstore.Tx) []string
	// Stands reports whether a person is still of the cell.
	Stands(tx *raftstore.Tx, person string) bool
	CheckCode(tx *raftstore.Tx, person, code string) (Verdict, error)
}

// An Interlock takes holds through their statuses. Each method writes in the
// caller's transaction. The fields are set once, at open.
type Interlock struct {
	Store  *raftstore.Store
	Desk   *ask.Desk
	People People
	Rule   func(tx *raftstore.Tx, scope token.Scope) (Rule, error)
	Log    *slog.Logger

	acts map[string]Act
}

// Show returns a hold as the doors give it.
func (il *Interlock) Show(tx *raftstore.Tx, h *Hold) *cellwardv1.Hold {
	return il.current(tx, h).show(il.People.Masters(tx))
}

// current returns a hold under the rules that its next Yes will find, and writes
// nothing. One that is closed, or that a Yes will find void, is as it was stored.
func (il *Interlock) current(tx *raftstore.Tx, h *Hold) *Hold {
	if h.Status != Open {
		return h
	}
	now := proto.CloneOf(h)
	terms, err := il.acts[h.Kind].Weigh(tx, now)
	if err == nil {
		_, err = il.bind(tx, now, terms)
	}
	if err != nil {
		return h
	}
	return now
}

// Open holds an ask until the people whom an act concerns agree to these bytes.
func (il *Interlock) Open(tx *raftstore.Tx, a *ask.Ask, kind string, arguments []byte, terms Terms) (*Hold, error) {
	cell, from := il.Desk.Self.Cell(), a.Principal()
	h := &Hold{
		Id: rpc.NewID(), Ask: a.Seq, AskId: a.Id, Kind: kind, Act: cmp.Or(terms.Act, kind), Binding: terms.Binding,
		Arguments: arguments, Words: terms.Words, Class: terms.Class, Scope: string(cmp.Or(terms.Scope, cell.Scope)),
		AskedBy: from.Name, InPerson: from.InPerson(), Initiators: from.Initiators,
		Epoch: cell.Epoch, OpenedAt: tx.Now().UnixNano(),
	}
	if slices.Contains(from.Initiators, from.Name) && il.People.Stands(tx, from.Name) {
		h.Asker = from.Name
	}
	if a.Epoch != cell.Epoch {
		h.Words += " Take care: the cell was restored since this was asked, so it may have been done already."
	}
	h.Shares = sharesOf(terms, token.Scope(h.Scope))
	life, err := il.bind(tx, h, terms)
	if err != nil {
		return nil, err
	}
	h.Seq, h.ExpiresAt = counts.Add(tx, "", 1), tx.Now().Add(life).UnixNano()
	h.Marker = record.Mint(tx, &record.Marker{Kind: record.Act, Parent: a.Marker, Ref: h.Ref(), Scope: h.Scope})
	if err := h.become(tx, Open, "", il.Desk.Cause(a).Chain); err != nil {
		return nil, err
	}
	announce(tx, h)
	// What the act is stays in this cell: a peer learns only that its ask waits.
	words := "held for a person of cell " + cell.Name + ", since it is " + h.Class
	if a.Origin == nil {
		words = fmt.Sprintf("held, since it is %s: %s It waits for %s.", h.Class, rpc.Brief(h.Words, 400), describe(h.needs(il.People.Masters(tx))))
	}
	return h, il.Desk.Hold(tx, a, h.Id, words)
}

// reweigh brings an open hold up to date. If that closes it, because its time has
// passed or its act is no longer what it was, it returns false.
func (il *Interlock) reweigh(tx *raftstore.Tx, h *Hold) (open bool, err error) {
	cell := il.Desk.Self.Cell()
	if h.Epoch != cell.Epoch {
		return false, il.Lose(tx, h, lostInRestore)
	}
	if tx.Now().UnixNano() >= h.ExpiresAt {
		return false, il.expire(tx, h)
	}
	terms, err := il.acts[h.Kind].Weigh(tx, h)
	why, void := rpc.Refusal(err)
	switch {
	case void:
	case err != nil:
		return false, err
	case terms.Binding != h.Binding || Rung(terms.Class) > Rung(h.Class):
		why = "what it would do has changed since it was held; ask again"
	default:
		_, err = il.bind(tx, h, terms)
		return err == nil, err
	}
	return false, il.close(tx, h, Cancelled, "void: "+why, cell.Chain())
}

// yes gives an open hold a person's Yes, and runs the act if it needs no other.
// It returns false if the hold took none from them, which may have changed it too.
func (il *Interlock) yes(tx *raftstore.Tx, h *Hold, person, code string) (taken bool, err error) {
	masters, by := il.People.Masters(tx), il.Desk.Self.Cell().Chain(person)
	what := h.wants(person, masters)
	if what == needCode {
		switch verdict, err := il.People.CheckCode(tx, person, code); {
		case err != nil || verdict == CodeUnusable:
			return false, err
		case verdict == CodeWrong:
			return false, il.wrongCode(tx, h, by)
		}
	}
	switch repeated := slices.Contains(h.Yeses, person); {
	case what != "":
		h.take(person, what)
	case !repeated:
		return false, nil
	}
	a, err := ask.Get(tx, h.Ask)
	if err != nil {
		return false, err
	}
	needs := h.needs(masters)
	switch {
	case len(needs) == 0:
		a.Tell(tx.Now(), "confirmed by "+rpc.Series(h.Yeses, "and"))
		if err := h.become(tx, Confirmed, "", by); err != nil {
			return false, err
		}
		return true, il.acts[h.Kind].Run(tx, a, h)
	case what == "":
		return true, nil
	}
	holds.Put(tx, h)
	a.Tell(tx.Now(), person+" said Yes; it still waits for "+describe(needs))
	il.Desk.Save(tx, a)
	return true, h.record(tx, "yes", by, record.Subject{"with_code": what == needCode})
}

func (il *Interlock) wrongCode(tx *raftstore.Tx, h *Hold, by []string) error {
	h.WrongCodes++
	holds.Put(tx, h)
	if err := h.record(tx, "wrong-code", by, record.Subject{"count": uint64(h.WrongCodes)}); err != nil || h.WrongCodes < wrongCodes {
		return err
	}
	return il.close(tx, h, Cancelled, fmt.Sprintf("cancelled after %d wrong codes", wrongCodes), by[:1])
}

func (il *Interlock) expire(tx *raftstore.Tx, h *Hold) error {
	return il.close(tx, h, Expired, "cancelled, since nobody said Yes in time", il.Desk.Self.Cell().Chain())
}

// close gives a hold a status in which its act will not run, and lets its ask go on or end.
func (il *Interlock) close(tx *raftstore.Tx, h *Hold, status, why string, by []string) error {
	if err := h.become(tx, status, why, by); err != nil {
		return err
	}
	a, err := ask.Get(tx, h.Ask)
	if err != nil || a.Ended() {
		return err
	}
	a.Tell(tx.Now(), why)
	switch closed := il.acts[h.Kind].Closed; {
	case closed != nil:
		return closed(tx, a, h)
	case h.Outcome == Ran:
		return il.Desk.Answer(tx, a, why+"; the cell did not run it again")
	}
	return il.Desk.End(tx, a, ask.Ending{Status: ask.Cancelled, Reply: why, By: by})
}

// Withdraw closes the hold of an ask that is being stopped, unless its act may have begun.
func (il *Interlock) Withdraw(tx *raftstore.Tx, a *ask.Ask, by []string) error {
	h, err := Find(tx, a.HoldId)
	switch {
	case err != nil:
		return fmt.Errorf("read the hold of ask %s: %w", a.Id, err)
	case h.Status == Open, h.Attempt == Attempt_ATTEMPT_OWED:
		return h.become(tx, Cancelled, "its ask was stopped", by)
	case h.Attempt == Attempt_ATTEMPT_BEGUN, h.Status == Unknown:
		a.Tell(tx.Now(), "a call to "+h.Act+" was under way, and may have landed")
	}
	return nil
}

// Void closes an open hold whose act is no longer what it was, ahead of any Yes.
func (il *Interlock) Void(tx *raftstore.Tx, h *Hold) error {
	_, err := il.reweigh(tx, h)
	return err
}

// LoopExpire cancels the holds that nobody answers. It runs on the leader.
func (il *Interlock) LoopExpire(ctx context.Context) error {
	return expiry.Loop(ctx, il.Store, il.expire, func(tx *raftstore.Tx, h *Hold, cause error) error {
		il.Log.Error("a hold expired, and its ask could not go on; stop the ask", "hold", h.Id, "ask", h.AskId, "error", cause)
		return h.become(tx, Expired, "cancelled, since nobody said Yes in time", il.Desk.Self.Cell().Chain())
	})
}
