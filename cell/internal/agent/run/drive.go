package run

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/cellward/cellward/cell/internal/agent/body"
	"github.com/cellward/cellward/cell/internal/client/mcp"
	"github.com/cellward/cellward/cell/internal/kernel/stack"
	"github.com/cellward/cellward/cell/internal/kernel/wait"
	"github.com/cellward/cellward/raftstore"
)

// A lane is how far the leader has got with one body's queue.
type lane struct {
	taken  uint64 // the number of the last run that it took
	inHand atomic.Int32
}

// loopRuns gives each run that can go further a goroutine, until it has ended or
// waits for others. A run that waits has none, and costs only its rows. It runs on the leader.
func (c *Runner) loopRuns(ctx context.Context) error {
	defer c.handover.clear()
	var drivers sync.WaitGroup
	defer drivers.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	lanes, freed := make(map[string]*lane), make(chan struct{}, 1)
	start := func(l *lane, job *Job) {
		l.inHand.Add(1)
		drivers.Go(func() {
			c.drive(ctx, job)
			if l.inHand.Add(-1) == runsAtOnce-1 {
				select {
				case freed <- struct{}{}:
				default:
				}
			}
		})
	}
	take := func(tx *raftstore.Tx) error { //nolint:unparam // Peek takes it
		for _, name := range body.Names(tx) {
			l := cmp.Or(lanes[name], new(lane))
			lanes[name] = l
			for n, job := range steps.Scan(tx, raftstore.Text(name), l.taken) {
				if l.inHand.Load() == runsAtOnce {
					break
				}
				l.taken = n
				start(l, job)
			}
		}
		return nil
	}
	return wait.Loop(ctx, c.Store, func() (wait.Next, error) {
		return wait.Next{Or: freed}, c.Store.Peek(take)
	}, steps.All())
}

// drive takes one run as far as it will go.
func (c *Runner) drive(ctx context.Context, job *Job) {
	stack.Grow()
	c.handover.inHand.Add(1)
	defer c.handover.inHand.Add(-1)
	next := c.handover.take(job.Handover)
	if next == nil {
		next = c.advance(ctx, job, nil)
	}
	for next != nil {
		next = c.perform(ctx, job, next)
	}
}

// perform does one piece of I/O, keeps what came of it, and returns the next.
func (c *Runner) perform(ctx context.Context, job *Job, e effect) effect {
	inRoom, leave := mcp.WithRoom(ctx)
	defer leave()
	keep := e(inRoom)
	if ctx.Err() != nil {
		return nil // what came back may be only the end of the lead
	}
	return c.advance(ctx, job, keep)
}

// advance commits one step of a run.
func (c *Runner) advance(ctx context.Context, job *Job, keep commit) (next effect) {
	var passed []string
	err := c.Store.Update(ctx, func(tx *raftstore.Tx) error {
		r, err := c.load(tx, job.Ask)
		if err == nil {
			next, err = r.step(tx, keep)
			passed = r.points
		}
		return err
	})
	if err != nil {
		c.recoverRun(ctx, job, err)
		return nil
	}
	for _, point := range passed {
		c.At(point)
	}
	return next
}

// recoverRun deals with a transaction of a run that failed. If the lead was lost, the
// next leader has the run.
func (c *Runner) recoverRun(ctx context.Context, job *Job, cause error) {
	if ctx.Err() != nil || errors.Is(cause, raftstore.ErrLeadershipLost) || errors.Is(cause, raftstore.ErrNotLeader) {
		return
	}
	err := c.Store.Update(ctx, func(tx *raftstore.Tx) error { return c.giveUp(tx, job, cause) })
	if err != nil && ctx.Err() == nil {
		c.Log.Error("an ask can neither go on nor fail; stop it", "place", job.Ask, "error", errors.Join(cause, err))
	}
}

// whileWanted returns a context that also ends when the run of an ask does.
func (c *Runner) whileWanted(ctx context.Context, seq uint64) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	key := raftstore.Num(seq)
	var ended wait.Condition = func(tx *raftstore.Tx) (bool, error) { return !runs.Has(tx, key), nil }
	go func() {
		defer cancel()
		_ = wait.Until(ctx, c.Store, ended, runs.Row(key)) // if that fails, the work is not wanted either
	}()
	return ctx, cancel
}
