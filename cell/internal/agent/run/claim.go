package run

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cellward/cellward/cell/internal/agent/body"
	"github.com/cellward/cellward/cell/internal/kernel/alarm"
	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/raftstore"
)

// This file is claims: which process of an outside body has an ask, and for how long.

var (
	// unclaimed has the runs of outside bodies that no process has.
	unclaimed = runs.Index("run.unclaimed", func(r *Run) raftstore.Key {
		if !r.Outside || r.Claim != "" {
			return ""
		}
		return raftstore.Text(r.Body).Num(r.Ask)
	})
	claims = alarm.New(runs, "run.claim", func(r *Run) (int64, uint64) { return r.ClaimUntil, r.Ask })
)

var errNoWork = errors.New("no ask waits")

func oldestUnclaimed(tx *raftstore.Tx, b *body.Body) *Run {
	for r := range unclaimed.Scan(tx, raftstore.Range{Prefix: raftstore.Text(b.Name)}) {
		return r
	}
	return nil
}

// claim gives a process the body's oldest unclaimed ask, and returns "ID CLAIM".
func (c *Runner) claim(tx *raftstore.Tx, b *body.Body) (string, error) {
	oldest := oldestUnclaimed(tx, b)
	if oldest == nil {
		return "", errNoWork
	}
	r, err := c.load(tx, oldest.Ask)
	if err != nil {
		return "", err
	}
	r.Claim, r.ClaimUntil = rpc.NewID(), tx.Now().Add(claimLife).UnixNano()
	r.ask.Tell(tx.Now(), "a process of "+b.Name+" took it")
	r.save(tx)
	if r.ask.Status == ask.Waiting {
		err = c.Asks.Work(tx, r.ask)
	}
	return r.ask.Id + " " + r.Claim, err
}

// own returns the run of one of the caller's own asks. Its Run is nil if the ask has ended.
func (c *Runner) own(tx *raftstore.Tx, call *rpc.Call, id string) (*run, error) {
	b, err := body.LeaseHolder(tx, call)
	if err != nil {
		return nil, err
	}
	a, err := ask.Find(tx, id)
	if errors.Is(err, raftstore.ErrNotFound) || err == nil && (a.Target() != b.Name || a.Office != "") {
		return nil, rpc.Missing("%s has no ask %s", b.Name, rpc.Quote(id))
	} else if err != nil {
		return nil, err
	}
	return c.load(tx, a.Seq)
}

// claimed is own for an ask of which the caller has the present delivery.
func (c *Runner) claimed(tx *raftstore.Tx, call *rpc.Call, id, claim string) (*run, error) {
	r, err := c.own(tx, call, id)
	switch {
	case err != nil:
		return nil, err
	case r.ask.Ended():
		return nil, rpc.Conflict("ask %s has ended as %s", id, r.ask.Status)
	case claim == "" || r.GetClaim() != claim:
		return nil, rpc.Conflict("this claim on ask %s has lapsed; take work again", id)
	}
	return r, nil
}

// loopClaims offers an ask again when the process that had it goes silent. It runs on the leader.
func (c *Runner) loopClaims(ctx context.Context) error {
	select {
	case <-time.After(claimGrace): // nobody could renew while the cell had no leader
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	return claims.Loop(ctx, c.Store, func(tx *raftstore.Tx, lapsed *Run) error {
		r, err := c.load(tx, lapsed.Ask)
		if err != nil {
			return err
		}
		r.Claim, r.ClaimUntil = "", 0
		if len(r.Calls) == 0 { // a restart during a long hold is no fault of the ask's
			r.Lapses++
		}
		if r.Lapses == maxLapses {
			return r.fail(tx, fmt.Sprintf("the process of %s went silent on this ask %d times in a row", r.body.Name, maxLapses))
		}
		runs.Put(tx, r.Run)
		if len(r.Calls) > 0 {
			return nil
		}
		return c.Asks.Wait(tx, r.ask, "the process of "+r.body.Name+" went silent; the ask waits for another")
	}, func(tx *raftstore.Tx, r *Run, cause error) error {
		r.Claim, r.ClaimUntil = "", 0
		runs.Put(tx, r)
		return c.giveUp(tx, &Job{Ask: r.Ask}, cause)
	})
}
