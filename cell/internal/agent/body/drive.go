package body

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/cellward/cellward/raftstore"
)

// A lane is how far the leader has got with one body's queue.
type lane struct {
	taken  uint64 // the number of the last run that it took
	inHand atomic.Int32
}

// LoopRuns gives each run that can go further a goroutine, until it has ended or
// waits for others. A run that waits has none, and costs only its rows. It runs on the leader.
func (c *Crew) LoopRuns(ctx context.Context) error {
	pushed := c.Store.Watch(steps.All())
	defer pushed.Close()
	var drivers sync.WaitGroup
	defer drivers.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	lanes, freed := make(map[string]*lane), make(chan struct{}, 1)
	for {
		err := c.Store.Peek(func(tx *raftstore.Tx) error {
			for b := range bodies.Scan(tx, raftstore.Range{}) {
				l := cmp.Or(lanes[b.Name], new(lane))
				lanes[b.Name] = l
				for n, job := range steps.Scan(tx, b.key(), l.taken) {
					if l.inHand.Load() == runsAtOnce {
						break
					}
					l.taken = n
					l.inHand.Add(1)
					drivers.Go(func() {
						if c.drive(ctx, job); l.inHand.Add(-1) == runsAtOnce-1 {
							select {
							case freed <- struct{}{}:
							default:
							}
						}
					})
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
		select {
		case <-pushed.C:
		case <-freed:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// drive takes one run as far as it will go.
func (c *Crew) drive(ctx context.Context, job *Job) {
	for land := landing(nil); ; {
		var next effect
		var passed []string
		err := c.Store.Update(ctx, func(tx *raftstore.Tx) error {
			r, err := c.load(tx, job.Ask)
			if err == nil {
				next, err = r.step(tx, land)
				passed = r.points
			}
			return err
		})
		if err != nil {
			c.stumble(ctx, job, err)
			return
		}
		for _, point := range passed {
			c.at(point)
		}
		if next == nil {
			return
		}
		if land = next(ctx); ctx.Err() != nil {
			return // what came back may be only the end of the lead
		}
	}
}

// stumble deals with a transaction of a run that failed. If the lead was lost, the
// next leader has the run.
func (c *Crew) stumble(ctx context.Context, job *Job, cause error) {
	if ctx.Err() != nil || errors.Is(cause, raftstore.ErrLeadershipLost) || errors.Is(cause, raftstore.ErrNotLeader) {
		return
	}
	if err := c.Store.Update(ctx, func(tx *raftstore.Tx) error { return c.giveUp(tx, job, cause) }); err != nil && ctx.Err() == nil {
		c.Log.Error("an ask can neither go on nor fail; stop it", "place", job.Ask, "error", errors.Join(cause, err))
	}
}

// whileWanted returns a context that also ends when the run of an ask does.
func (c *Crew) whileWanted(ctx context.Context, seq uint64) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	changed := c.Store.Watch(runs.Row(raftstore.Num(seq)))
	go func() {
		defer cancel()
		defer changed.Close()
		for lives := true; ; {
			err := c.Store.Peek(func(tx *raftstore.Tx) error { lives = runs.Has(tx, raftstore.Num(seq)); return nil })
			if err != nil || !lives || changed.Wait(ctx) != nil {
				return
			}
		}
	}()
	return ctx, cancel
}
