package plan

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/raftstore"
)

func (p *Planner) begin(tx *raftstore.Tx, a *ask.Ask, plan *Plan) error {
	plan.Ask = a.Seq
	plans.Put(tx, plan)
	jobs.Push(tx, "", &Job{Ask: a.Seq})
	subject := record.Subject{"steps": len(plan.Steps), "steps_sha256": record.Hash(number(plan.Steps, 1, "\n"))}
	if err := p.Asks.Cause(a).Append(tx, "plan.started", a.Ref(), subject); err != nil {
		return err
	}
	return p.Asks.Work(tx, a)
}

func stepEnded(tx *raftstore.Tx, step *ask.Ask, _ string) error {
	jobs.Push(tx, "", &Job{Ask: step.Blocks})
	return nil
}

// loopSteps asks each objective's next step when the one before has ended. It runs on the leader.
func (p *Planner) loopSteps(ctx context.Context) error {
	return jobs.Work(ctx, p.Store, "", func(tx *raftstore.Tx, job *Job) error {
		return withPlan(tx, job.Ask, func(a *ask.Ask, plan *Plan) error { return p.advance(tx, a, plan) })
	}, func(tx *raftstore.Tx, job *Job, cause error) error {
		return withPlan(tx, job.Ask, func(a *ask.Ask, plan *Plan) error {
			p.Log.Error("an objective could not go on", "ask", a.Id, "error", cause)
			return p.fail(tx, a, plan, len(plan.Asks), "could not be asked; the cell's log says why")
		})
	})
}

// withPlan uses the plan of the objective at a place, unless that has ended.
func withPlan(tx *raftstore.Tx, seq uint64, use func(*ask.Ask, *Plan) error) error {
	plan, err := plans.Get(tx, raftstore.Num(seq))
	if errors.Is(err, raftstore.ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	a, err := ask.Get(tx, seq)
	if err != nil {
		return err
	}
	return use(a, plan)
}

func (p *Planner) advance(tx *raftstore.Tx, a *ask.Ask, plan *Plan) error {
	var replies, report []string
	for i, seq := range plan.Asks {
		step, err := ask.Get(tx, seq)
		switch {
		case err != nil || !step.Ended():
			return err
		case step.Status != ask.Replied:
			return p.fail(tx, a, plan, i, "was "+step.Status+": "+rpc.Brief(step.Reason(), 1000))
		}
		replies, report = append(replies, step.Reply), append(report, step.Target()+": "+step.Reply)
	}
	done := len(replies)
	if done == len(plan.Steps) {
		plans.Delete(tx, raftstore.Num(a.Seq))
		a.Tell(tx.Now(), "every step is done")
		return p.Asks.Answer(tx, a, "Done, in "+rpc.Count(done, "step")+".\n"+number(report, 1, "\n"))
	}

	// The address is read before any reply is put in, so that none can change it.
	step := plan.Steps[done]
	req, h, err := p.read(tx, a, step, plan.Unseen)
	if filled := fill(step, replies); err == nil && filled != step {
		req.Text = "@" + h.Target() + " " + fill(ask.Words(step, h.WordsAt), replies)
		_, err = p.Asks.Interpret(tx, req)
	}
	if why, refused := rpc.Refusal(err); refused {
		return p.fail(tx, a, plan, done, "could not be asked: "+why)
	} else if err != nil {
		return err
	}
	a.Tell(tx.Now(), fmt.Sprintf("step %d of %d goes to %s", done+1, len(plan.Steps), h.Target()))
	if err := p.Asks.Work(tx, a); err != nil { // the last that is written of it here: the step may hold it
		return err
	}
	child, err := p.Asks.Submit(tx, req)
	if why, refused := rpc.Refusal(err); refused {
		return p.fail(tx, a, plan, done, "could not be asked: "+why)
	} else if err != nil {
		return err
	}
	plan.Asks = append(plan.Asks, child.Seq)
	plans.Put(tx, plan)
	return nil
}

// account says what came of a plan whose first so many steps were done.
func (plan *Plan) account(done int) string {
	var left []string
	for _, step := range plan.Steps[done:] {
		left = append(left, rpc.Brief(step, 120))
	}
	return fmt.Sprintf("done: %d of %s; left undone: %s",
		done, rpc.Count(len(plan.Steps), "step"), cmp.Or(number(left, done+1, " "), "nothing"))
}

// fail ends an objective at the step after those that were done.
func (p *Planner) fail(tx *raftstore.Tx, a *ask.Ask, plan *Plan, done int, how string) error {
	plans.Delete(tx, raftstore.Num(a.Seq))
	return p.Asks.Fail(tx, a, fmt.Sprintf("step %d %s; %s", done+1, how, plan.account(done)))
}

// Stop implements ask.Target. It stops the step in hand, and says what was left undone.
func (p *Planner) Stop(tx *raftstore.Tx, a *ask.Ask) error {
	plan, err := plans.Get(tx, raftstore.Num(a.Seq))
	if errors.Is(err, raftstore.ErrNotFound) {
		a.Tell(tx.Now(), "no step had begun, so all of it is left undone")
		return p.Asks.Runner.Stop(tx, a)
	} else if err != nil {
		return err
	}
	plans.Delete(tx, raftstore.Num(a.Seq))
	done := len(plan.Asks)
	if done > 0 {
		step, err := ask.Get(tx, plan.Asks[done-1])
		if err == nil && !step.Ended() {
			err = p.Asks.Stop(tx, step, p.Cell().Chain("the end of objective "+a.Id))
		}
		if err != nil {
			return err
		} else if step.Status != ask.Replied {
			done--
		}
	}
	a.Tell(tx.Now(), plan.account(done))
	return nil
}
