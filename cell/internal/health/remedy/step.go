package remedy

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/cellward/cellward/cell/internal/health/watch"
	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/cell/internal/kernel/wait"
	"github.com/cellward/cellward/cell/internal/work/intent"
	"github.com/cellward/cellward/raftstore"
)

// A job is a remedy with its objective and its watch, as one transaction has them.
type job struct {
	*manager
	*Remedy
	tx      *raftstore.Tx
	ask     *ask.Ask
	watched *watch.Watch // nil if it has been removed
}

func (m *manager) load(tx *raftstore.Tx, seq uint64) (*job, error) {
	r, err := remedies.Get(tx, raftstore.Num(seq))
	if err != nil {
		return nil, fmt.Errorf("read remedy %d: %w", seq, err)
	}
	a, err := ask.Get(tx, r.Ask)
	return &job{m, r, tx, a, watch.Find(tx, r.Watch)}, err
}

// A step is what a remedy does next: a write, a choice among levers, or else nothing
// until the store changes or a time comes.
type step struct {
	write   func() error
	choices []choice
	until   int64
}

// next writes nothing.
func (j *job) next() step {
	end := func(outcome, words string) step { return step{write: func() error { return j.end(outcome, words) }} }
	switch {
	case j.Outcome != "":
		return step{}
	case j.ask.Ended():
		return end(stopped,
			"Its objective was "+j.ask.Status+" ("+rpc.Brief(j.ask.Reply, 200)+"), so it is left to a person.")
	case j.watched == nil:
		return end(stopped, "Watch "+j.Watch+" was removed.")
	case !j.present(j.watched) && j.JudgeAt != 0:
		return end(cured, fmt.Sprintf("Cured by “%s”: %s.", j.lastPull().Words, j.noLonger()))
	case !j.present(j.watched):
		if other := j.curer(); other != nil {
			return end(cured, fmt.Sprintf("Cured by “%s”, which was pulled for watch %s: %s.",
				other.lastPull().Words, other.Watch, j.noLonger()))
		}
		return end(healed, "Healed by itself: "+j.noLonger()+".")
	case j.Owner != "" && intent.Own(j.tx, j.Owner) == nil:
		return end(stopped, "Intention "+j.Owner+" was rested.")
	case j.ask.Status == ask.Held:
		return step{}
	}

	now, t := j.tx.Now().UnixNano(), problemOf(j.tx, j.watched, j.Subject)
	if j.JudgeAt != 0 {
		if now < j.JudgeAt && (t.mending() || leverNamed(j.lastPull().Lever).patience != slowLever) {
			return step{until: j.JudgeAt}
		}
		return step{write: j.failTry}
	}
	open, grave := j.choices(j.tx, t)
	switch patience := j.BeganAt + int64(slowLever); {
	case len(j.Pulls) >= tries || len(open) == 0:
		return end(handedOver, handOver(len(j.Pulls), grave))
	case t.mending() && now < patience: // a server that is slow to start is not restarted
		return step{until: patience}
	case now < j.NotBefore:
		return step{until: j.NotBefore}
	}
	return step{choices: open}
}

// curer returns another watch's remedy for the same fault, if its lever was at work when this red cleared.
func (j *job) curer() *Remedy {
	for _, w := range watch.All(j.tx) {
		if w.Name == j.Watch || w.Metric != j.watched.Metric {
			continue
		}
		for r := range history(j.tx, w.Name) {
			atWork := r.JudgeAt != 0 || r.Outcome == cured && w.RecoveredAt(r.Marker) >= j.BeganAt
			if r.Subject == j.Subject && len(r.Pulls) > 0 && atWork {
				return r
			}
		}
	}
	return nil
}

func (j *job) noLonger() string {
	if j.Subject == "" {
		return "watch " + j.Watch + " is no longer red"
	}
	return "watch " + j.Watch + " is no longer red for " + j.Subject
}

func handOver(pulls int, grave []choice) string {
	words := "Still red, and no lever that the kernel may pull fits, so it is handed to a person."
	if pulls > 0 {
		words = "Still red after " + [...]string{"one try", "two tries"}[min(pulls, tries)-1] +
			", so it is handed to a person."
	}
	for _, c := range grave {
		words += fmt.Sprintf(" One lever is to %s, which is too grave for the kernel to pull.", c)
	}
	return words
}

func (j *job) failTry() error {
	j.JudgeAt, j.NotBefore = 0, j.tx.Now().Add(tryAgain).UnixNano()
	remedies.Put(j.tx, j.Remedy)
	j.ask.Tell(j.tx.Now(), "the kernel read the watch again, and it is still red")
	j.Asks.Save(j.tx, j.ask)
	return nil
}

// try pulls the lever that the planner picked, if that still fits, and otherwise the first that does.
func (j *job) try(open []choice, picked choice) error {
	c, why := open[0], "it is the catalogue's first match"
	if slices.Contains(open, picked) {
		c, why = picked, "the planner picked it from "+rpc.Count(len(open), "lever")
	}
	j.ask.Tell(j.tx.Now(), fmt.Sprintf("the lever is to %s, since %s", c, why))
	return j.pulling.Ask(j.tx, j.ask, pull{j.Seq, j.Watch, j.Subject, c.name, c.on})
}

// end says what came of the remedy: in an observation beneath its last act, and in its objective's reply.
func (j *job) end(outcome, words string) error {
	tx, a, cause := j.tx, j.ask, j.Asks.Cause(j.ask)
	if err := j.record(tx, j.Remedy, cause, outcome, words); err != nil || a.Ended() {
		return err
	}
	if outcome == stopped {
		a.Tell(tx.Now(), words)
		return j.Asks.Stop(tx, a, j.Cell().Chain(intent.TheKernel))
	}
	_, err := intent.Mark(tx, cause, cmp.Or(j.lastPull().GetMarker(), a.Marker), record.Observation, words)
	if err != nil {
		return err
	}
	if a.Status == ask.Held {
		if err := j.Holds.Withdraw(tx, a, j.Cell().Chain()); err != nil {
			return err
		}
	}
	if outcome == handedOver {
		return j.Asks.Fail(tx, a, words+" To try again, say “"+j.objective()+"”.")
	}
	return j.Asks.Answer(tx, a, words)
}

// idle says when to look again, after a step that does nothing.
func (s step) idle() wait.Next {
	if s.until == 0 {
		return wait.OnChange
	}
	return wait.Next{At: time.Unix(0, s.until)}
}
