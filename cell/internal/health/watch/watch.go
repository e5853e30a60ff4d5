// Package watch keeps the cell's watches: a metric, a comparison and a threshold,
// red while that holds. Only being red is stored, so only its changes are written.
package watch

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/cellward/cellward/cell/internal/health/measure"
	"github.com/cellward/cellward/cell/internal/work/intent"
	"github.com/cellward/cellward/raftstore"
)

// The comparisons.
const (
	above   = "above"
	atLeast = "at-least"
	below   = "below"
	atMost  = "at-most"
)

// The states of a watch.
const (
	green   = "green"
	red     = "red"
	unknown = "unknown"
)

var watches = raftstore.NewTable("watch", func(w *Watch) raftstore.Key { return raftstore.Text(w.Name) })

// Changes is the topic of every watch.
var Changes = watches.All()

// The graces of nodes and peers outlast a restart, and the seam's own redialling.
var builtIn = []*Watch{
	{Metric: unhealthyTools, Comparison: above},
	{Metric: unhealthyMinds, Comparison: above},
	{Metric: witnessAlarms, Comparison: above},
	{Metric: recordFaults, Comparison: above},
	{Metric: spentAllowances, Comparison: above},
	{Metric: disksLow, Comparison: above},
	{Metric: failingNotifiers, Comparison: above},
	{Metric: peersDown, Comparison: above, Grace: int64(time.Minute)},
	{Metric: nodesDown, Comparison: above, Grace: int64(time.Minute)},
	{Metric: measure.Trust, Comparison: below, Threshold: 0.8},
	{Metric: measure.Recall, Comparison: below, Threshold: 0.9},
	{Metric: measure.Efficiency, Comparison: below, Threshold: 0.8},
	{Metric: measure.Experience, Comparison: below, Threshold: 0.6},
	{Metric: measure.Cost, Comparison: below, Threshold: 0.9},
}

// asBuilt returns a built-in watch as every cell begins with it, or nil.
func asBuilt(name string) *Watch {
	i := slices.IndexFunc(builtIn, func(w *Watch) bool { return w.Metric == name })
	if i < 0 {
		return nil
	}
	w := proto.CloneOf(builtIn[i])
	w.Name = name
	return w
}

// isBuiltIn is false of a person's own watch, which may have had its name before a built-in one did.
// That one then takes its place when it is removed.
func (w *Watch) isBuiltIn() bool { return w.Name == w.Metric && asBuilt(w.Name) != nil }

// Find returns the watch with a name, or nil.
func Find(tx *raftstore.Tx, name string) *Watch {
	// any fault but a missing row is kept by the transaction
	if w, err := watches.Get(tx, raftstore.Text(name)); err == nil {
		return w
	}
	return asBuilt(name)
}

// All returns the watches by name.
func All(tx *raftstore.Tx) []*Watch {
	all := slices.Collect(watches.Scan(tx, raftstore.Range{}))
	for _, b := range builtIn {
		if !slices.ContainsFunc(all, func(w *Watch) bool { return w.Name == b.Metric }) {
			all = append(all, asBuilt(b.Metric))
		}
	}
	slices.SortFunc(all, func(a, b *Watch) int { return cmp.Compare(a.Name, b.Name) })
	return all
}

// Ref names the watch in a fact.
func (w *Watch) Ref() string { return "watches/" + w.Name }

// Owner returns the id of the intention that answers the watch's reds. The watch may be nil.
func (w *Watch) Owner() string {
	if slices.Contains(measure.Names, w.GetMetric()) {
		return intent.OperatingState
	}
	return intent.Resiliency
}

// Remediable reports whether the kernel answers the watch's reds by itself. A remedy
// sets observations, which would start again the very loop that an allowance has ended.
// It has no lever for a disk, and could only write more to it, nor for a notifier, which is tried again anyway.
func (w *Watch) Remediable() bool {
	return !slices.Contains([]string{spentAllowances, disksLow, failingNotifiers}, w.Metric)
}

// Red returns what the watch is red for under a subject, or nil. The watch may be nil.
func (w *Watch) Red(subject string) *Red {
	if i := slices.IndexFunc(w.GetReds(), func(r *Red) bool { return r.Subject == subject }); i >= 0 {
		return w.Reds[i]
	}
	return nil
}

// holds reports whether a reading meets the comparison. One that is unknown never does.
func (w *Watch) holds(r reading) bool {
	switch {
	case r.value == nil:
		return false
	case w.Comparison == above:
		return *r.value > w.Threshold
	case w.Comparison == atLeast:
		return *r.value >= w.Threshold
	case w.Comparison == below:
		return *r.value < w.Threshold
	}
	return *r.value <= w.Threshold
}

func (w *Watch) colour(r reading) string {
	switch {
	case len(w.Reds) > 0:
		return red
	case r.value == nil:
		return unknown
	}
	return green
}

// rule says when the watch is red.
func (w *Watch) rule() string {
	rule := fmt.Sprintf("%s is %s %s", w.Metric, comparisonWords[w.Comparison], number(w.Threshold))
	if w.Grace > 0 {
		rule += " for " + time.Duration(w.Grace).String()
	}
	return rule
}

var comparisonWords = map[string]string{above: "above", atLeast: "at least", below: "below", atMost: "at most"}

func number(x float64) string { return strconv.FormatFloat(x, 'g', 10, 64) }
