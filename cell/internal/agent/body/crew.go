package body

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/cellward/cellward/cell/internal/agent/mind"
	"github.com/cellward/cellward/cell/internal/agent/shelf"
	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/hold"
	"github.com/cellward/cellward/did/token"
	"github.com/cellward/cellward/raftstore"
)

var jobs = raftstore.NewQueue[*Job]("job")

// A Planner gives the planner's model its brief, and takes its answer.
type Planner interface {
	Brief(tx *raftstore.Tx, a *ask.Ask) string
	// Planned holds the objective, starts it or ends it.
	Planned(tx *raftstore.Tx, a *ask.Ask, answer string) error
}

// A Crew is the ask.Bodies of a cell.
type Crew struct {
	Store *raftstore.Store
	Desk  *ask.Desk
	Log   *slog.Logger

	// These are set once, at open.
	Planner Planner
	Posts   map[string]Post // of the staff that think, by name
	// StandIn returns what a tool is to seem to return in a trial, if that is given.
	StandIn func(tx *raftstore.Tx, trial, tool string) (result string, ok bool)

	il      *hold.Interlock
	links   *shelf.Links
	at      func(point string)
	caller  mind.Caller
	memory  *memoryPool
	leaving atomic.Bool
	keys    sync.Map // *did.Key by DID, once unsealed
	queues  sync.Map // chan struct{} by queueKey, which the first that waits for those budgets has filled

	forgetting *hold.Deed[forgetting]
	refilling  *hold.Deed[refill]
	admitting  *hold.Deed[admission]
	allowing   *hold.Deed[AllowanceChange]
}

// NewCrew defines the bodies' acts and teaches the desk their phrases. at, which
// may be nil, is called at labelled points so that a drill can fail one exact step.
func NewCrew(il *hold.Interlock, links *shelf.Links, at func(point string)) *Crew {
	c := &Crew{Store: il.Store, Desk: il.Desk, Log: il.Log, il: il, links: links, at: at, memory: newMemoryPool()}
	if at == nil {
		c.at = func(string) {}
	}
	c.forgetting, c.refilling, c.admitting = c.forgetDeed().In(il), refillDeed().In(il), c.admitDeed().In(il)
	c.allowing = allowancesDeed().In(il)
	il.Define(toolAct, c.toolAct())
	c.Desk.Bodies, c.Desk.Unaddressed, c.Desk.Waiters[waiter] = c, Librarian, childEnded
	c.Desk.Learn(append(librarianPhrases(), c.refillPhrase())...)
	return c
}

// Names implements ask.Bodies.
func (*Crew) Names(tx *raftstore.Tx, from token.Scope) (names []string) {
	for b := range standing(tx) {
		if b.reaches(from) && !ask.IsOffice(b.Name) && !isStaff(b.Name) && !b.isArm() {
			names = append(names, b.Name)
		}
	}
	return names
}

// Seat implements ask.Bodies.
func (c *Crew) Seat(tx *raftstore.Tx, name string) token.Scope {
	if b := Find(tx, name); b.Lives() {
		return token.Scope(b.Scope)
	} else if isStaff(name) {
		return c.Desk.Self.Cell().Scope
	}
	return ""
}

// Exposes reports whether a peer may ask a body.
func (*Crew) Exposes(tx *raftstore.Tx, name, peer string) bool { return Find(tx, name).exposedTo(peer) }

// Exposed lists the bodies that a peer may ask.
func (*Crew) Exposed(tx *raftstore.Tx, peer string) (names []string) {
	for b := range standing(tx) {
		if b.exposedTo(peer) {
			names = append(names, b.Name)
		}
	}
	return names
}

func (b *Body) exposedTo(peer string) bool {
	return b.Stands() && !b.isArm() && slices.ContainsFunc(exposure(b.Spec()), func(to string) bool { return to == "*" || to == peer })
}

// Deliver implements ask.Target.
func (c *Crew) Deliver(tx *raftstore.Tx, a *ask.Ask) error {
	if jobs.Push(tx, "", &Job{Ask: a.Seq}); isStaff(a.Body) {
		return ensure(tx, c.Desk.Self.Cell(), a.Body)
	}
	return nil
}

// Consult has the planner's model write the steps of an objective.
func (c *Crew) Consult(tx *raftstore.Tx, a *ask.Ask) error {
	return errors.Join(ensure(tx, c.Desk.Self.Cell(), ask.Planner), c.Deliver(tx, a))
}

// Stop implements ask.Target. A job stays in its queue, and is passed over.
func (c *Crew) Stop(tx *raftstore.Tx, a *ask.Ask) error {
	r, err := runs.Get(tx, raftstore.Num(a.Seq))
	if errors.Is(err, raftstore.ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	r.remove(tx)
	if r.Held && a.Blocks != 0 { // the ask that waits for this one may go on
		h, err := hold.Find(tx, a.HoldId)
		if err != nil {
			return err
		}
		return barCancelled(tx, a, h)
	}
	if r.Child == 0 {
		return nil
	}
	child, err := ask.Get(tx, r.Child)
	if err != nil || child.Ended() {
		return err
	}
	return c.Desk.Stop(tx, child, c.Desk.Self.Cell().Chain("the end of ask "+a.Id))
}

// LoopWork has the bodies hear their asks, in the order of asking. Those that need
// no I/O reply in the same transaction; the rest begin a run. It runs on the leader.
func (c *Crew) LoopWork(ctx context.Context) error {
	return jobs.Work(ctx, c.Store, "", func(tx *raftstore.Tx, job *Job) error {
		a, err := ask.Get(tx, job.Ask)
		if err != nil || a.Ended() {
			return err
		}
		t, err := c.turn(tx, a)
		switch {
		case err != nil:
			return err
		case a.Body == Echo:
			return t.reply(tx, t.words)
		case a.Body == Librarian:
			return c.librarian(tx, t)
		}
		return t.begin(tx)
	}, c.giveUp)
}

// giveUp fails an ask that its body could not answer. The cause is for the log,
// since the asker may be of another cell.
func (c *Crew) giveUp(tx *raftstore.Tx, job *Job, cause error) error {
	a, err := ask.Get(tx, job.Ask)
	if err != nil {
		return err
	}
	if err := (mind.Payer{Ask: a.Seq, Body: a.Body}).Lose(tx, c.Desk, a); err != nil {
		return err
	}
	c.Log.Error("a body failed", "body", a.Body, "ask", a.Id, "error", cause)
	if h, err := hold.Find(tx, a.HoldId); err == nil && h.Ask == a.Seq && h.Attempt == hold.Attempt_ATTEMPT_BEGUN {
		return errors.Join(c.il.Lose(tx, h, "its result could not be kept"), park(tx, a.Seq))
	}
	if a.Ended() {
		return nil
	}
	return c.abandon(tx, a, a.Body+" could not answer; the log of cell "+c.Desk.Self.Cell().Name+" says why")
}

// abandon fails an ask, and withdraws whatever it waits on.
func (c *Crew) abandon(tx *raftstore.Tx, a *ask.Ask, why string) error {
	if a.HoldId != "" {
		if err := c.il.Withdraw(tx, a, c.Desk.Self.Cell().Chain()); err != nil {
			return err
		}
	}
	if err := c.Stop(tx, a); err != nil {
		return err
	}
	return c.Desk.Fail(tx, a, why)
}
