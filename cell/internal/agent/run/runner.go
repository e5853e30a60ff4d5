// Package run does the work of bodies: it takes each ask through model calls and tool calls to
// its reply, or hands it to a process outside the cell.
package run

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"google.golang.org/grpc"

	"github.com/cellward/cellward/cell/internal/agent/body"
	"github.com/cellward/cellward/cell/internal/agent/librarian"
	"github.com/cellward/cellward/cell/internal/agent/mind"
	"github.com/cellward/cellward/cell/internal/agent/shelf"
	"github.com/cellward/cellward/cell/internal/kernel"
	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/hold"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

var jobs = raftstore.NewQueue[*Job]("job")

// A Planner gives the planner's model its brief, and takes its answer.
type Planner interface {
	Brief(tx *raftstore.Tx, a *ask.Ask) string
	// Planned holds the objective, starts it or ends it.
	Planned(tx *raftstore.Tx, a *ask.Ask, answer string) error
}

// Staff is the work of the cell's own staff, and the trials that they judge.
type Staff interface {
	// Roles gives the work of those that think, by name.
	Roles() map[string]Role
	// StandIn returns what a tool is to seem to return in a trial, if that is given.
	StandIn(tx *raftstore.Tx, trial, tool string) (result string, ok bool)
}

// A Config is whom a Runner works with.
type Config struct {
	Bodies    *body.Registry
	Librarian *librarian.Librarian
	Links     *shelf.Links
	Planner   Planner
	Staff     Staff
}

// A Runner does the work of a cell's bodies.
type Runner struct {
	*kernel.Env
	Config
	roles map[string]Role

	caller   mind.Caller
	memory   *memoryPool
	metrics  metrics
	leaving  atomic.Bool
	handover handover
	queues   sync.Map // chan struct{} by queueKey, which the first that waits for those budgets has filled
}

// New returns the runner of a cell.
func New(env *kernel.Env, cfg Config) *Runner {
	return &Runner{Env: env, Config: cfg, roles: cfg.Staff.Roles(), memory: newMemoryPool(), metrics: newMetrics()}
}

// Module returns what runs add to a cell.
func (c *Runner) Module() kernel.Module {
	return kernel.Module{
		Name:    "run",
		Needs:   []string{"body", "librarian", "mind", "shelf", "policy", "calls", "plan", "studio"},
		Deeds:   []hold.Definition{c.toolAct()},
		Annexes: []ask.Annex{annex},
		Places:  c.places(),
		Waiters: map[string]ask.Waiter{waiter: childEnded},
		Parts:   kernel.Parts{Targets: ask.Targets{Runner: c}},
		Doors: func(r grpc.ServiceRegistrar) {
			cellwardv1.RegisterBodyServiceServer(r, bodyService{c.Bodies})
			cellwardv1.RegisterWorkServiceServer(r, &workService{runner: c})
		},
		LeaderLoops: kernel.Loops{"jobs": c.loopJobs, "runs": c.loopRuns, "sweeps": c.loopSweeps, "claims": c.loopClaims},
	}
}

// Deliver implements ask.Target.
func (c *Runner) Deliver(tx *raftstore.Tx, a *ask.Ask) error {
	jobs.Push(tx, "", &Job{Ask: a.Seq})
	if body.IsStaff(a.Body) {
		return c.Bodies.Ensure(tx, a.Body)
	}
	return nil
}

// Serve implements ask.Runner. It spares the ask a commit, unless that would take it ahead of others.
func (c *Runner) Serve(tx *raftstore.Tx, a *ask.Ask) error {
	if body.IsStaff(a.Body) || !jobs.Drained(tx, "") {
		return c.Deliver(tx, a)
	}
	return c.take(tx, a)
}

// Stop implements ask.Target. A job stays in its queue, and is passed over.
func (c *Runner) Stop(tx *raftstore.Tx, a *ask.Ask) error {
	r, err := runs.Get(tx, raftstore.Num(a.Seq))
	if errors.Is(err, raftstore.ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	r.remove(tx)
	if c.handover.take(r.Handover) != nil { // no driver will come for it now
		mind.Payer{Ask: a.Seq, Body: a.Body}.Cancel(tx)
	}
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
	return c.Asks.Stop(tx, child, c.Cell().Chain("the end of ask "+a.Id))
}

// loopJobs gives the bodies their asks, in the order of asking. Those that need
// no I/O reply in the same transaction; the rest begin a run. It runs on the leader.
func (c *Runner) loopJobs(ctx context.Context) error {
	return jobs.Work(ctx, c.Store, "", func(tx *raftstore.Tx, job *Job) error {
		a, err := ask.Get(tx, job.Ask)
		if err != nil || a.Ended() {
			return err
		}
		return c.take(tx, a)
	}, c.giveUp)
}

// take gives an ask to its body.
func (c *Runner) take(tx *raftstore.Tx, a *ask.Ask) error {
	t, err := c.turn(tx, a)
	switch {
	case err != nil:
		return err
	case a.Body == body.Echo:
		return t.reply(tx, t.words)
	case a.Body == body.Librarian:
		answered, err := c.Librarian.Answer(tx, t.body, a, t.words)
		if err != nil || answered {
			return err
		}
	}
	return t.begin(tx)
}

// giveUp fails an ask that its body could not answer. The cause is for the log,
// since the asker may be of another cell.
func (c *Runner) giveUp(tx *raftstore.Tx, job *Job, cause error) error {
	a, err := ask.Get(tx, job.Ask)
	if err != nil {
		return err
	}
	if err := (mind.Payer{Ask: a.Seq, Body: a.Body}).Lose(tx, c.Asks, a); err != nil {
		return err
	}
	c.Log.Error("a body failed", "body", a.Body, "ask", a.Id, "error", cause)
	if h, err := hold.Find(tx, a.HoldId); err == nil && h.Ask == a.Seq && h.Attempt == hold.Attempt_ATTEMPT_BEGUN {
		if err := c.Holds.MarkUnknown(tx, h, "its result could not be kept"); err != nil {
			return err
		}
		return park(tx, a.Seq)
	}
	if a.Ended() {
		return nil
	}
	return c.abandon(tx, a, a.Body+" could not answer; the log of cell "+c.Cell().Name+" says why")
}

// abandon fails an ask, and withdraws whatever it waits on.
func (c *Runner) abandon(tx *raftstore.Tx, a *ask.Ask, why string) error {
	if a.HoldId != "" {
		if err := c.Holds.Withdraw(tx, a, c.Cell().Chain()); err != nil {
			return err
		}
	}
	if err := c.Stop(tx, a); err != nil {
		return err
	}
	return c.Asks.Fail(tx, a, why)
}
