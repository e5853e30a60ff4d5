package run

import (
	"strings"

	"github.com/cellward/cellward/cell/internal/agent/body"
	"github.com/cellward/cellward/cell/internal/agent/librarian"
	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/raftstore"
)

// A trial is an ask that tries a body and changes nothing. Its principal says so, and
// every ask that follows from it inherits that, so no body can shed it.

// trial returns the trial that the turn is part of, or "". Whatever an arm is asked is a trial.
func (t turn) trial() string {
	if trial := t.ask.Principal().Trial; trial != "" || !t.body.IsArm() {
		return trial
	}
	return "of " + t.body.Name
}

// withholds returns what stands in for a call that a trial must not make, or that its case answers itself.
func (r *run) withholds(tx *raftstore.Tx, tool string, changes bool) (standIn *Hop, withheld bool) {
	trial := r.trial()
	if trial == "" {
		return nil, false
	}
	text, given := r.runner.Staff.StandIn(tx, trial, tool)
	if !given {
		text = "This is a trial, so the call was not made. Go on as if it had succeeded."
	}
	return &Hop{Text: text, Withheld: true}, given || changes
}

// escapes reports whether an ask could change something that the cell cannot
// withhold: in another cell, in a process outside, or among the notes.
func escapes(tx *raftstore.Tx, h ask.Interpretation, words string) bool {
	if h.Cell != "" {
		return true
	}
	if h.Body == body.Librarian {
		return librarian.Changes(words)
	}
	b := body.Find(tx, h.Body)
	return b != nil && b.Spec().Outside
}

// An Attempt is a call that a body made, or would have.
type Attempt struct {
	Tool string
	// Failed is true of a call that came to nothing, and Denied of those among them to a tool that is not the body's.
	Withheld, Failed, Denied bool
}

// Attempts lists the calls of an ask, in order.
func Attempts(tx *raftstore.Tx, a *ask.Ask) (all []Attempt) {
	for h := range hops.Scan(tx, raftstore.Range{Prefix: raftstore.Num(a.Seq)}) {
		if h.Kind != HopResult {
			continue
		}
		tool := h.Calls[0].Tool
		if h.Denied && !strings.Contains(tool, "/") { // it was never offered, so it is still as a model spells it
			tool = strings.Replace(tool, "__", "/", 1)
		}
		all = append(all, Attempt{tool, h.Withheld, h.IsError, h.Denied})
	}
	return all
}
