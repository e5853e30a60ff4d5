package inspect

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/cell/internal/kernel/wait"
	"github.com/cellward/cellward/cell/internal/work/intent"
	"github.com/cellward/cellward/raftstore"
)

var audits = raftstore.NewTable("audit", func(*Audit) raftstore.Key { return "" })

func lastAudit(tx *raftstore.Tx) *Audit {
	a, _ := audits.Get(tx, "") // any fault but a missing row is kept by the transaction
	return cmp.Or(a, &Audit{})
}

// RecordFault says what the last check found wrong with the record, or "".
func RecordFault(tx *raftstore.Tx) string { return lastAudit(tx).Fault }

func (i *inspector) auditPhrase() ask.Phrase {
	return ask.Phrase{
		Say:       "check the record",
		Does:      "Hashes every fact in the leader's record afresh, as Compliance does each hour with the new ones.",
		Governing: true, Opens: "check", Parse: ask.Pattern(`check the (?:whole )?record(?: now)?`),
		Do: func(tx *raftstore.Tx, a *ask.Ask, _ []string) error {
			audit := lastAudit(tx)
			if other, err := ask.Get(tx, audit.Ask); err == nil && !other.Ended() {
				return rpc.Conflict("ask %s is checking the record already", other.Id)
			}
			audit.Ask = a.Seq
			audits.Put(tx, audit)
			return i.Asks.Work(tx, a)
		},
	}
}

// due returns the first fact that a check must now begin with, or 0 if none is due.
// The facts of the last check do not count as growth, so an idle cell is left alone.
func (a *Audit) due(now time.Time, size uint64, compliance *intent.Intention) (first uint64) {
	switch {
	case a.Ask != 0:
		return 1
	case compliance == nil || size == a.Size || now.Sub(time.Unix(0, cmp.Or(a.At, compliance.DeclaredAt))) < auditEvery:
		return 0
	}
	return a.Sound + 1
}

// loopAudit checks the record against its hashes, each hour and when asked to. It runs on the leader.
func (i *inspector) loopAudit(ctx context.Context) error {
	return wait.Loop(ctx, i.Store, func() (wait.Next, error) {
		err := i.auditIfDue(ctx)
		return wait.Within(time.Minute), err
	}, audits.All())
}

func (i *inspector) auditIfDue(ctx context.Context) error {
	var found *Audit
	var first uint64
	err := i.Store.Peek(func(tx *raftstore.Tx) error {
		found = lastAudit(tx)
		first = found.due(tx.Now(), record.Size(tx), intent.Own(tx, intent.Compliance))
		found.Size = record.Size(tx)
		return nil
	})
	if err != nil || first == 0 {
		return err
	}
	found.Sound, found.Fault, err = i.check(ctx, first, found.Size)
	if err != nil {
		return err
	}
	return i.Store.Update(ctx, func(tx *raftstore.Tx) error { return i.report(tx, first, found) })
}

// check returns how far the facts from first to last are sound, and what is wrong beyond that.
func (i *inspector) check(ctx context.Context, first, last uint64) (sound uint64, fault string, _ error) {
	for sound = first - 1; sound < last; sound = min(sound+auditBatch, last) {
		var wrong error
		began := time.Now()
		err := i.Store.Peek(func(tx *raftstore.Tx) error {
			wrong = record.Recheck(tx, sound+1, min(sound+auditBatch, last))
			return nil
		})
		if wrong != nil {
			return sound, wrong.Error(), nil //nolint:nilerr // it is the finding
		} else if err != nil {
			return sound, "", err
		}
		select {
		case <-time.After(auditPause * time.Since(began)):
		case <-ctx.Done():
			return sound, "", context.Cause(ctx)
		}
	}
	return sound, "", nil
}

// report records a check. A sound record is no observation, since that would wake others every hour.
func (i *inspector) report(tx *raftstore.Tx, first uint64, found *Audit) error {
	audit, cause := lastAudit(tx), record.OwnCause(i.Cell())
	words := fmt.Sprintf("Facts %d to %d match their hashes.", first, found.Sound)
	if found.Fault != "" {
		words = "The record does not check: " + found.Fault +
			". Move the lead to another node and say “check the record”, to learn whether its copy is sound."
	}
	if in := intent.Own(tx, intent.Compliance); in != nil {
		cause = in.Cause(i.Cell())
		if found.Fault == "" || found.Fault == audit.Fault {
			in.Woke(tx, "")
		} else if err := i.observe(tx, finding{by: in.Id, words: words}); err != nil {
			return err
		}
	}
	subject := record.Subject{"first": first, "sound_through": found.Sound, "fault": found.Fault}
	if err := cause.Append(tx, "record.checked", "record", subject); err != nil {
		return err
	}
	if a, missing := ask.Get(tx, found.Ask); missing == nil && !a.Ended() {
		if err := i.Asks.Answer(tx, a, words); err != nil {
			return err
		}
	}
	if audit.Ask == found.Ask { // or another has come meanwhile
		audit.Ask = 0
	}
	audit.Sound, audit.Fault, audit.Size, audit.At = found.Sound, found.Fault, record.Size(tx), tx.Now().UnixNano()
	audits.Put(tx, audit)
	return nil
}
