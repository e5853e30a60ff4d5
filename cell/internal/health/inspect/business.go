package inspect

import (
	"context"
	"fmt"
	"strings"

	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/work/intent"
	"github.com/cellward/cellward/raftstore"
)

var failures = raftstore.NewQueue[*Failure]("failure")

// noteFailure passes over what an intention or a script filed, which may fail every second.
func noteFailure(tx *raftstore.Tx, a *ask.Ask) {
	if a.Status == ask.Failed && a.Kind == ask.Objective && a.Principal().InPerson() && a.Blocks == 0 && a.Origin == nil {
		failures.Push(tx, "", &Failure{Ask: a.Seq})
	}
}

// loopFailures has Business say where each objective of a person's failed. It runs on the leader.
func (i *inspector) loopFailures(ctx context.Context) error {
	return failures.Work(ctx, i.Store, "", func(tx *raftstore.Tx, f *Failure) error {
		a, err := ask.Get(tx, f.Ask)
		if err != nil {
			return err
		}
		// It quotes nobody's words, which could not then be forgotten.
		words := fmt.Sprintf("objective %s of %s failed %s", a.Id, a.AskedBy, where(tx, a))
		return i.observe(tx, finding{by: intent.Business, scope: a.Scope, words: words, initiators: a.Principal().Initiators})
	}, func(_ *raftstore.Tx, f *Failure, cause error) error {
		i.Log.Error("a failed objective went unremarked", "ask", f.Ask, "error", cause)
		return nil
	})
}

// where names the last step of an objective if that is what failed, and otherwise its own target.
func where(tx *raftstore.Tx, a *ask.Ask) string {
	beneath := record.Beneath(a.Marker)
	for m := range beneath.Scan(tx, beneath.Range) {
		id, isAsk := strings.CutPrefix(m.Ref, "asks/")
		if !isAsk {
			continue
		}
		if step, err := ask.Find(tx, id); err == nil && step.Blocks == a.Seq && step.Status != ask.Replied {
			return fmt.Sprintf("at its step for %s, ask %s, which ended %s", step.Target(), step.Id, step.Status)
		}
		break
	}
	return "in the hands of " + a.Target()
}
