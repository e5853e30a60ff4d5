// Package measure keeps the five measurements, as counts in a rolling window, and
// gathers the evidence that asks do not bring by themselves: thumbs and grades.
package measure

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/cellward/cellward/cell/internal/agent/body"
	"github.com/cellward/cellward/cell/internal/agent/mind"
	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/window"
	"github.com/cellward/cellward/cell/internal/manifest"
	"github.com/cellward/cellward/raftstore"
)

// The five measurements.
const (
	Trust      = "trust"
	Recall     = "recall"
	Efficiency = "efficiency"
	Experience = "experience"
	Cost       = "cost"
)

// Names lists them.
var Names = []string{Trust, Recall, Efficiency, Experience, Cost}

var (
	tallies = window.New("tally", func(hour uint64) *Tally { return &Tally{Hour: hour} })
	faults  = window.New("tally.fault", func(hour uint64) *Faults { return &Faults{Hour: hour} })
)

// A Measurement is so much good evidence among so much in all.
type Measurement struct {
	Good, All uint64
	Words     string
}

// Value returns nil while there is no evidence.
func (m Measurement) Value() *float64 {
	if m.All == 0 {
		return nil
	}
	return new(float64(m.Good) / float64(m.All))
}

// Read returns the five, by name.
func Read(tx *raftstore.Tx) map[string]Measurement {
	sum := &Tally{}
	for t := range tallies.Rows(tx) {
		sum.Served, sum.Marked, sum.Timely = sum.Served+t.Served, sum.Marked+t.Marked, sum.Timely+t.Timely
		sum.Thumbs, sum.Up, sum.Graded, sum.Passed = sum.Thumbs+t.Thumbs, sum.Up+
			t.Up, sum.Graded+t.Graded, sum.Passed+t.Passed
	}
	ungraded := "no reply has been graded"
	if !gradings.Has(tx, "") {
		ungraded = "grading is off"
	}
	spent, tied := mind.Spent(tx)
	cost := Measurement{tied, spent, "unknown: nothing has been spent"}
	if spent > 0 {
		cost.Words = mind.Dollars(tied) + " of " + mind.Dollars(spent) + " spent is tied to an ask"
	}
	return map[string]Measurement{
		Trust:      among(sum.Passed, sum.Graded, "graded replies passed", ungraded),
		Recall:     among(sum.Marked, sum.Served, "replies stand under a marker", "no ask has been served"),
		Efficiency: among(sum.Timely, sum.Served, "asks were served in time", "no ask has been served"),
		Experience: among(sum.Up, sum.Thumbs, "thumbs were up", "no thumb has been given"),
		Cost:       cost,
	}
}

func among(good, all uint64, what, none string) Measurement {
	if all == 0 {
		return Measurement{Words: "unknown: " + none}
	}
	return Measurement{good, all, fmt.Sprintf("%d of %d %s", good, all, what)}
}

// allowance returns how long an ask on an edge may take.
func allowance(edge string) time.Duration {
	if edge == ask.Chat {
		return chatTime
	}
	return otherTime
}

// tally counts an ask that has ended. The asks that share an entry of the log share
// one write of one small row.
func tally(tx *raftstore.Tx, a *ask.Ask) {
	if !a.Served() || onTrial(a) || body.IsToolset(a.Body) { // a tool's result is not the cell's work, nor for a grader
		return
	}
	t := tallies.At(tx, tx.Now())
	t.Served++
	t.Marked += judge(tx, Recall, a, a.Marker != "" && strings.TrimSpace(a.Reply) != "")
	t.Timely += judge(tx, Efficiency, a, a.Took() <= allowance(a.Edge))
	tallies.Put(tx, t)
	queueForGrading(tx, a)
}

// onTrial reports whether an ask tries a candidate, and so is no evidence of how the cell serves.
func onTrial(a *ask.Ask) bool {
	return a.Principal().Trial != "" || !a.Away() && strings.HasPrefix(a.Body, manifest.ArmPrefix)
}

// judge returns 1 for good evidence, and otherwise holds it against the ask's body.
func judge(tx *raftstore.Tx, measurement string, a *ask.Ask, good bool) uint64 {
	if good {
		return 1
	}
	countFault(tx, tx.Now(), measurement, a, 1)
	return 0
}

func countFault(tx *raftstore.Tx, at time.Time, measurement string, a *ask.Ask, delta int64) {
	f, key := faults.At(tx, at), measurement+" "+a.Target()
	if f.Counts == nil {
		f.Counts = make(map[string]uint64)
	}
	if n := int64(f.Counts[key]) + delta; n <= 0 {
		delete(f.Counts, key)
	} else if f.Counts[key] > 0 || len(f.Counts) < faultsKept {
		f.Counts[key] = uint64(n)
	}
	faults.Put(tx, f)
}

// Worst returns the body that has most evidence against it in a measurement, and how much.
func Worst(tx *raftstore.Tx, measurement string) (worst string, against uint64) {
	sums := make(map[string]uint64)
	for f := range faults.Rows(tx) {
		for key, n := range f.Counts {
			if name, ok := strings.CutPrefix(key, measurement+" "); ok {
				sums[name] += n
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(sums)) {
		if sums[name] > against {
			worst, against = name, sums[name]
		}
	}
	return worst, against
}
