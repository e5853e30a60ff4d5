package remedy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/cellward/cellward/cell/internal/agent/body"
	"github.com/cellward/cellward/cell/internal/agent/mind"
	"github.com/cellward/cellward/cell/internal/health/measure"
	"github.com/cellward/cellward/cell/internal/health/watch"
	"github.com/cellward/cellward/cell/internal/kernel"
	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/hold"
	"github.com/cellward/cellward/cell/internal/kernel/principal"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/cell/internal/work/intent"
	"github.com/cellward/cellward/did/token"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

// A manager opens remedies and takes them to their outcomes.
type manager struct {
	*kernel.Env
	watches *watch.Service
	pulling *hold.Deed[pull]
}

// A pull is a choice, as a hold shows it.
type pull struct {
	Remedy  uint64 `json:"remedy"`
	Watch   string `json:"watch"`
	Subject string `json:"subject"`
	Lever   string `json:"lever"`
	On      string `json:"on"`
}

// Module returns what remedies add to a cell.
func Module(env *kernel.Env, watches *watch.Service) kernel.Module {
	m := &manager{Env: env, watches: watches}
	m.pulling = &hold.Deed[pull]{Kind: "lever.pull", Weigh: weigh, Impact: impact, Run: m.pull}
	return kernel.Module{
		Name:        "remedy",
		Needs:       []string{"watch"},
		Deeds:       []hold.Definition{m.pulling},
		Phrases:     []ask.Phrase{m.phrase()},
		LeaderLoops: kernel.Loops{"remedies": m.loopRemedy},
	}
}

// List returns the newest remedies of a watch, and the newest of each red that it has.
func List(tx *raftstore.Tx, name string) (all []*cellwardv1.Remedy) {
	w, told := watch.Find(tx, name), make(map[string]bool)
	for r := range history(tx, name) {
		if len(all) < shown || r.present(w) && !told[r.Marker] {
			all, told[r.Marker] = append(all, r.show(tx)), true
		}
	}
	return all
}

// present reports whether the watch, which may be nil, still has the remedy's red.
func (r *Remedy) present(w *watch.Watch) bool { return w.Red(r.Subject).GetMarker() == r.Marker }

// unanswered returns the reds that no remedy has had since their owner last stood.
func unanswered(tx *raftstore.Tx) (owed []*Remedy) {
	for _, w := range watch.All(tx) {
		if !w.Remediable() {
			continue
		}
		for _, red := range w.Reds {
			owner, last := intent.Own(tx, w.Owner()), latest(tx, w.Name, red.Marker)
			if owner != nil && (last == nil || last.Outcome != "" && last.BeganAt < owner.StoodAt) {
				owed = append(owed, &Remedy{Watch: w.Name, Subject: red.Subject, Marker: red.Marker, Owner: owner.Id})
			}
		}
	}
	return owed
}

// open begins a remedy in its owner's name, with an observation and an objective.
func (m *manager) open(tx *raftstore.Tx, r *Remedy) error {
	red, err := record.FindMarker(tx, r.Marker)
	if err != nil {
		return err
	}
	owner := intent.Own(tx, r.Owner)
	cause := owner.Cause(m.Cell())
	cause.Scope, cause.Marker = red.Scope, r.Marker
	if r.relapses(tx) >= mostRelapses {
		r.begin(tx, 0)
		return m.record(tx, r, cause, handedOver, fmt.Sprintf(
			"It has gone red more than %d times in %.0f minutes, so no lever is pulled, and it is handed to a person.",
			mostRelapses, relapseTime.Minutes()))
	}
	observed, err := intent.Mark(tx, cause, r.Marker, record.Observation, r.facts(tx))
	if err != nil {
		return err
	}
	from := principal.OfKernel(token.Scope(red.Scope)).Via("intention " + r.Owner)
	a, err := m.Asks.BeginOwn(tx, from, observed, r.objective())
	if err != nil {
		return err
	}
	owner.Woke(tx, a.Id)
	a.Tell(tx.Now(), fmt.Sprintf("filed by intention %s, since %s %s landed", r.Owner, record.WatchRed, r.Marker))
	return m.beginObjective(tx, r, a)
}

func (m *manager) beginObjective(tx *raftstore.Tx, r *Remedy, a *ask.Ask) error {
	r.begin(tx, a.Seq)
	a.Tell(tx.Now(), "the kernel read the facts: "+r.facts(tx))
	return m.Asks.Work(tx, a)
}

// begin stores a new remedy, and drops those that it makes too old to keep.
func (r *Remedy) begin(tx *raftstore.Tx, objective uint64) {
	r.Seq, r.Ask, r.BeganAt = counts.Add(tx, "", 1), objective, tx.Now().UnixNano()
	remedies.Put(tx, r)
	w, newer := watch.Find(tx, r.Watch), make(map[string]int)
	for i, old := range slices.Collect(history(tx, r.Watch)) {
		newer[old.Subject]++
		relapse := old.recent(tx) && newer[old.Subject] <= mostRelapses+1
		if i >= kept && !relapse && old.Outcome != "" && !old.present(w) {
			remedies.Delete(tx, old.key())
		}
	}
}

// objective returns the words that ask for the remedy.
func (r *Remedy) objective() string {
	if r.Subject == "" {
		return "get watch " + r.Watch + " green"
	}
	return "get watch " + r.Watch + " green for " + r.Subject
}

// facts says what the store has of a red. Why a server or a mind failed is left out:
// that may quote its own output, which is no instruction for a planner and not for every seat.
func (r *Remedy) facts(tx *raftstore.Tx) string {
	w := watch.Find(tx, r.Watch)
	facts := []string{w.Red(r.Subject).GetWords()}
	switch t := problemOf(tx, w, r.Subject); {
	case t.server != nil:
		facts = append(facts,
			"its tools are named by "+cmp.Or(rpc.Series(body.Users(tx, t.server.Name+"/*"), "and"), "no body"))
	case t.mind != nil:
		facts = append(facts, "it answers for "+cmp.Or(rpc.Series(bodiesOfMind(tx, t.mind.Name), "and"), "no body"))
	case t.peer != nil:
		facts = append(facts, rpc.Count(int(t.peer.Unanswered), "ask")+" for it unanswered")
		if t.peer.CutUntil != nil {
			facts = append(facts, "the seam to it was cut on purpose")
		}
	case t.measurement != "":
		if worst, against := measure.Worst(tx, t.measurement); worst != "" {
			facts = append(facts, fmt.Sprintf("%s has most against it, with %d", worst, against))
		}
	}
	if n := r.relapses(tx); n > 0 {
		facts = append(facts,
			fmt.Sprintf("it was red %s before in the last %.0f minutes", rpc.Count(n, "time"), relapseTime.Minutes()))
	}
	return strings.Join(facts, "; ")
}

// bodiesOfMind lists the bodies whose model calls go to a mind.
func bodiesOfMind(tx *raftstore.Tx, name string) (names []string) {
	for b := range body.Living(tx) {
		spec := b.Spec()
		with, _ := mind.Find(tx, spec.Mind)
		if with.Name == name && !spec.Outside && (spec.Mind != "" || !body.IsBuiltIn(b.Name)) {
			names = append(names, b.Name)
		}
	}
	return names
}

// find returns what a pull is, or a 409 if it no longer fits.
func (p pull) find(tx *raftstore.Tx) (r *Remedy, t problem, c choice, _ error) {
	r, _ = remedies.Get(tx, raftstore.Num(p.Remedy)) // any fault but a missing row is kept by the transaction
	w := watch.Find(tx, p.Watch)
	if r == nil || !r.present(w) {
		return r, t, c, rpc.Conflict("watch %s is no longer red for that", p.Watch)
	}
	t = problemOf(tx, w, r.Subject)
	open, _ := r.choices(tx, t)
	c = (choice{leverNamed(p.Lever), p.On})
	if !slices.Contains(open, c) {
		return r, t, c, rpc.Conflict("that lever no longer fits")
	}
	return r, t, c, nil
}

func weigh(tx *raftstore.Tx, p pull) (hold.Terms, error) {
	_, _, c, err := p.find(tx)
	if err != nil {
		return hold.Terms{}, err
	}
	terms := hold.Terms{
		Class: c.class, Words: fmt.Sprintf("Watch %s is red for %s: %s, until that is healthy again.", p.Watch, p.Subject, c),
	}
	if to := mind.Get(tx, p.On); to != nil {
		terms.Binding = record.Hash(to.Entry)
	}
	return terms, nil
}

// impact is that of falling back, which is the one lever that holds.
func impact(tx *raftstore.Tx, p pull) (touches []*hold.Touch, _ error) {
	_, from := watch.Parts(p.Subject)
	if to := mind.Get(tx, p.On); to != nil {
		touches = append(touches, &hold.Touch{
			Kind: "mind", Name: to.Name, Words: "is sent what mind " + from + " would be, at " + to.Spec().Address().String(),
		})
	}
	for _, name := range bodiesOfMind(tx, from) {
		touches = append(touches, &hold.Touch{
			Kind: "body", Name: name, Words: "is answered by mind " + p.On + ", at its prices",
		})
	}
	return touches, nil
}

func (m *manager) pull(tx *raftstore.Tx, on hold.Occasion, p pull) error {
	r, t, c, err := p.find(tx)
	if err != nil {
		return err
	}
	a := on.Ask
	if on.Marker == a.Marker { // a hold is an act already
		on.Marker = record.Mint(tx, &record.Marker{
			Kind: record.Act, Parent: a.Marker, Ref: r.ref(), Scope: a.Scope, Words: c.String(),
			By: intent.TheKernel, At: tx.Now().UnixNano(),
		})
	}
	r.Pulls = append(r.Pulls, &Pull{Lever: c.name, Words: c.String(), Marker: on.Marker})
	r.JudgeAt = tx.Now().Add(c.patience).UnixNano()
	remedies.Put(tx, r)
	a.Tell(tx.Now(), fmt.Sprintf("try %d of %d: %s", len(r.Pulls), tries, c))
	subject := record.Subject{"lever": c.name, "on": c.on, "class": c.class, "subject": r.Subject, "try": len(r.Pulls)}
	if err := m.Asks.Work(tx, a); err != nil {
		return err
	}
	if err := on.Append(tx, "lever.pulled", r.ref(), subject); err != nil {
		return err
	}
	return c.pull(tx, on, t, c.on)
}

// record gives a remedy its outcome.
func (m *manager) record(tx *raftstore.Tx, r *Remedy, cause record.Cause, outcome, words string) error {
	r.Outcome, r.Words, r.JudgeAt = outcome, words, 0
	remedies.Put(tx, r)
	if outcome == handedOver {
		m.Log.Warn("a red watch is handed to a person", "watch", r.Watch, "subject", r.Subject, "why", words)
	}
	return cause.Append(tx, "remedy."+outcome, r.ref(), record.Subject{"subject": r.Subject, "tries": len(r.Pulls)})
}
