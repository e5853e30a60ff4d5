package watch

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/cellward/cellward/cell/internal/kernel/storetest"
	"github.com/cellward/cellward/raftstore"
	"pgregory.net/rapid"
)

func TestAWatchIsRedOnlyWhileItsComparisonHolds(t *testing.T) {
	for comparison, want := range map[string]string{
		above: "[false false true]", atLeast: "[false true true]", below: "[true false false]", atMost: "[true true false]",
	} {
		w := &Watch{Comparison: comparison, Threshold: 2}
		got := []bool{w.holds(reading{value: new(1.0)}), w.holds(reading{value: new(2.0)}), w.holds(reading{value: new(3.0)})}
		if fmt.Sprint(got) != want || w.holds(reading{}) {
			t.Errorf("%s 2 holds for 1, 2 and 3: %v; for unknown: %t", comparison, got, w.holds(reading{}))
		}
	}
}

func TestAFaultMustOutlastItsGraceWithoutABreak(t *testing.T) {
	var g graces
	w, start := &Watch{Name: "w", Grace: int64(10 * time.Second)}, time.Now()
	for _, look := range []struct {
		at                     time.Duration
		faults, begun, cleared string
	}{
		{0, "a", "", ""}, {9, "", "", ""}, {10, "a", "", ""}, {15, "a b", "", ""},
		{20, "a b", "a", ""}, {25, "b", "b", "a"}, {26, "b", "", ""},
	} {
		faults := make(map[string]string)
		for subject := range strings.FieldsSeq(look.faults) {
			faults[subject] = "is wrong"
		}
		begun, cleared := g.change(w, faults, start.Add(look.at*time.Second))
		gone := ""
		for _, r := range cleared {
			gone, w.Reds = r.Subject, nil
		}
		for _, subject := range begun {
			w.Reds = append(w.Reds, &Red{Subject: subject})
		}
		if strings.Join(begun, " ") != look.begun || gone != look.cleared {
			t.Fatalf("at %d s, %v began and %q cleared", look.at, begun, gone)
		}
	}
}

func TestAWatchIsReadAsItWasSaid(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		oneOf := func(choices ...string) string { return rapid.SampledFrom(choices).Draw(t, "choice") }
		metric, n, minutes := oneOf(metricNames()...), rapid.IntRange(0, 999).Draw(t, "n"),
			rapid.IntRange(1, 999).Draw(t, "minutes")
		said := oneOf("above", "over", "is more than", ">", "at least", "≥", "falls below", "<", "at most", "<=")
		digits := oneOf("%d", "%d.5", "1,%03d", "-%d", "$%d", "%d%%")
		words := fmt.Sprintf("%s %s %s "+digits+" for %d %s as Mine.",
			oneOf("watch", "Watch when the", "add a watch on"),
			oneOf(metric, strings.ReplaceAll(metric, "-", " "), strings.ToUpper(metric), "“"+metric+"”"),
			said, n, minutes, oneOf("minutes", "min", "m"))
		m, ok := parseWatch(words)
		if !ok {
			t.Fatalf("%q is not read", words)
		}
		w, x := readWatch(m), float64(n)
		want := map[string]float64{"%d": x, "%d.5": x + 0.5, "1,%03d": 1000 + x, "-%d": -x, "$%d": x, "%d%%": x / 100}[digits]
		if got, _, err := readMetric(w.metric); err != nil || got != metric || math.Abs(*w.threshold-want) > 1e-12 ||
			*w.grace != time.Duration(minutes)*time.Minute || w.name != "Mine" || !strings.HasSuffix(said, w.comparison) {
			t.Fatalf("%q is read as %+v, of %v: %v", words, w, *w.threshold, err)
		}
		if _, name, err := readMetric(oneOf("", worldMark) + rapid.String().Draw(t, "noise")); err == nil && name == "" {
			t.Fatal("a metric gives no name")
		}
	})
}

func TestAPersonsWatchWithABuiltInsNameCanBeRemoved(t *testing.T) {
	storetest.Update(t, storetest.Open(t), func(tx *raftstore.Tx) error {
		if _, err := weighRemove(tx, named{disksLow}); err == nil {
			t.Error("the built-in watch can be removed")
		}
		watches.Put(tx, &Watch{Name: disksLow, Metric: nodesDown, Comparison: above}) // as the first release allowed
		_, err := weighRemove(tx, named{disksLow})
		return err
	})
}
