package watch

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/cellward/cellward/cell/internal/health/measure"
	"github.com/cellward/cellward/cell/internal/health/nodestat"
	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/hold"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/did/token"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

// A Keeper is the watches' acts, phrases and doors, and the leader's reading of them.
type Keeper struct {
	cellwardv1.UnimplementedWatchServiceServer
	// Remedies says what has come of a watch's reds. It is set once, at open.
	Remedies func(tx *raftstore.Tx, watch string) []*cellwardv1.Remedy

	store  *raftstore.Store
	desk   *ask.Desk
	pulse  *nodestat.Pulse
	graces graces

	set    *hold.Deed[setting]
	remove *hold.Deed[named]
}

// A setting is a whole watch, as a hold shows it.
type setting struct {
	Name         string  `json:"name"`
	Metric       string  `json:"metric"`
	Comparison   string  `json:"comparison"`
	Threshold    float64 `json:"threshold"`
	GraceSeconds float64 `json:"grace_seconds"`
}

type named struct {
	Name string `json:"name"`
}

func (s setting) watch() *Watch {
	return &Watch{Name: s.Name, Metric: s.Metric, Comparison: s.Comparison, Threshold: s.Threshold, Grace: int64(math.Round(s.GraceSeconds * 1e9))}
}

// NewKeeper defines the acts on watches and teaches the desk their phrases.
func NewKeeper(il *hold.Interlock, p *nodestat.Pulse) *Keeper {
	k := &Keeper{store: il.Store, desk: il.Desk, pulse: p}
	k.set = hold.Deed[setting]{Kind: "watch.set", Weigh: weighSet, Impact: k.impact, Run: k.runSet}.In(il)
	k.remove = hold.Deed[named]{Kind: "watch.remove", Weigh: weighRemove, Run: k.runRemove, Impact: func(tx *raftstore.Tx, n named) ([]*hold.Touch, error) {
		return []*hold.Touch{{Kind: "watch", Name: n.Name, Words: "is red for " + rpc.Count(len(Find(tx, n.Name).GetReds()), "thing") + " now; work on those stops"}}, nil
	}}.In(il)
	k.desk.Learn(k.phrases()...)
	return k
}

// A wish is a watch as someone gave it. What it leaves out of one that exists stays as it is.
type wish struct {
	name, metric, comparison string
	threshold                *float64
	grace                    *time.Duration
}

// slug returns words as a name: "Parked asks" is parked-asks.
func slug(words string) string {
	return strings.Join(strings.FieldsFunc(rpc.Name(words), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' }), "-")
}

// readMetric returns a metric as it is kept, and the name of a watch on it that is given none.
func readMetric(typed string) (metric, name string, err error) {
	path, ofWorld := strings.CutPrefix(rpc.Name(typed), worldMark)
	if !ofWorld {
		metric = strings.ReplaceAll(slug(typed), "_", "-")
		if _, ok := metrics[metric]; !ok {
			return "", "", rpc.Invalid("there is no metric %s; there are %s, and world:WORLD/VARIABLE", rpc.Quote(typed), strings.Join(metricNames(), ", "))
		}
		return metric, metric, nil
	}
	which, variable, _ := strings.Cut(path, "/")
	if which, variable = slug(which), strings.TrimSpace(variable); which == "" || slug(variable) == "" || len(path) > metricBytes || strings.ContainsFunc(variable, unicode.IsControl) {
		return "", "", rpc.Invalid("a world's metric reads world:WORLD/VARIABLE, as in world:epidemic/infected, in at most %d bytes", metricBytes)
	}
	return worldMark + which + "/" + variable, which + "-" + slug(variable), nil
}

var comparisons = map[string]string{
	">": above, "over": above, "more-than": above, "greater-than": above, above: above, ">=": atLeast, "≥": atLeast, atLeast: atLeast,
	"<": below, "under": below, "less-than": below, below: below, "<=": atMost, "≤": atMost, atMost: atMost,
}

// whole returns the setting that a wish comes to.
func (w wish) whole(tx *raftstore.Tx) (s setting, err error) {
	if s.Name = rpc.Name(w.name); w.metric != "" {
		var usual string
		if s.Metric, usual, err = readMetric(w.metric); err != nil {
			return s, err
		}
		s.Name = cmp.Or(s.Name, usual)
	}
	was := Find(tx, s.Name)
	if was == nil && (w.metric == "" || w.comparison == "" || w.threshold == nil) {
		return s, rpc.Invalid("there is no watch named %s, and a new one needs a metric, a comparison and a threshold, as in “watch parked-asks above 100”", rpc.Quote(s.Name))
	}
	s.Metric, s.Comparison, s.Threshold, s.GraceSeconds = cmp.Or(s.Metric, was.GetMetric()), was.GetComparison(), was.GetThreshold(), time.Duration(was.GetGrace()).Seconds()
	if w.comparison != "" {
		if s.Comparison = comparisons[cmp.Or(slug(w.comparison), rpc.Name(w.comparison))]; s.Comparison == "" {
			return s, rpc.OneOf("comparison", w.comparison, above, atLeast, below, atMost)
		}
	}
	if w.threshold != nil {
		s.Threshold = *w.threshold
	}
	if w.grace != nil {
		s.GraceSeconds = w.grace.Seconds()
	}
	return s, nil
}

func weighSet(tx *raftstore.Tx, s setting) (terms hold.Terms, _ error) {
	was := Find(tx, s.Name)
	switch err := token.CheckName(s.Name); {
	case err != nil:
		return terms, rpc.Invalid("the watch's name: %v; give it one, as in “… as backlog”", err)
	case math.IsNaN(s.Threshold) || math.IsInf(s.Threshold, 0):
		return terms, rpc.Invalid("threshold must be a number")
	case slices.Contains(measure.Names, s.Metric) && (s.Threshold < 0 || s.Threshold > 1):
		return terms, rpc.Invalid("%s runs from 0 to 1, and so does its threshold; write 0.9, or 90%%", s.Metric)
	case s.GraceSeconds < 0 || s.GraceSeconds > longestGrace.Seconds():
		return terms, rpc.Invalid("a watch's grace is from nothing to 24 hours")
	case was != nil && was.Metric != s.Metric:
		return terms, rpc.Conflict("watch %s is on %s; choose another name", s.Name, was.Metric)
	case was != nil && was.rule() == s.watch().rule():
		return terms, rpc.Conflict("watch %s is red when %s already", s.Name, was.rule())
	case was == nil && len(All(tx)) >= maxWatches+len(builtIn):
		return terms, rpc.Conflict("the cell has %d watches of its own, which is the most that it can; remove some", maxWatches)
	}
	terms = hold.Terms{Class: hold.Consequential, Words: fmt.Sprintf("Add watch %s, which is red when %s.", s.Name, s.watch().rule())}
	if was != nil {
		terms.Binding, terms.Words = was.rule(), fmt.Sprintf("Make watch %s red when %s. Until now it is red when %s.", s.Name, s.watch().rule(), was.rule())
	}
	return terms, nil
}

func (k *Keeper) impact(tx *raftstore.Tx, s setting) ([]*hold.Touch, error) {
	w := s.watch()
	r, would := newGauge(tx, k.pulse.Last()).read(w.Metric), "would not be red"
	if w.holds(r) {
		would = "would be red"
	}
	return []*hold.Touch{
		{Kind: "watch", Name: w.Name, Words: would + " as things stand (" + r.words + ")"},
		{Kind: "intention", Name: w.Owner(), Words: "answers its reds, and pulls routine levers with nobody's Yes"},
	}, nil
}

func (k *Keeper) runSet(tx *raftstore.Tx, on hold.Occasion, s setting) error {
	w := s.watch()
	w.Reds = Find(tx, s.Name).GetReds()
	watches.Put(tx, w)
	now := newGauge(tx, k.pulse.Last()).read(w.Metric).words
	return errors.Join(on.Append(tx, "watch.set", w.Ref(), record.Subject{"rule": w.rule()}), on.Done(tx, "Watch %s is red when %s. Now: %s.", w.Name, w.rule(), now))
}

func weighRemove(tx *raftstore.Tx, n named) (hold.Terms, error) {
	w := Find(tx, n.Name)
	switch {
	case w == nil:
		return hold.Terms{}, rpc.Missing("there is no watch named %s; say “show the watches”", rpc.Quote(n.Name))
	case asBuilt(n.Name) != nil:
		return hold.Terms{}, rpc.Conflict("watch %s is built in, and stays; its threshold can be set", n.Name)
	}
	return hold.Terms{Class: hold.Consequential, Binding: w.rule(), Words: fmt.Sprintf("Remove watch %s, which is red when %s.", w.Name, w.rule())}, nil
}

func (k *Keeper) runRemove(tx *raftstore.Tx, on hold.Occasion, n named) error {
	watches.Delete(tx, raftstore.Text(n.Name))
	k.graces.forget(func(name string) bool { return name != n.Name })
	return errors.Join(on.Append(tx, "watch.removed", "watches/"+n.Name, record.Subject{}), on.Done(tx, "Watch %s is removed.", n.Name))
}
