package measure

import (
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/storetest"
	"github.com/cellward/cellward/raftstore"
)

func TestAnAskIsInTimeByItsEdgeAndOnlyTheLastDayCounts(t *testing.T) {
	storetest.Update(t, storetest.Open(t), func(tx *raftstore.Tx) error {
		// The first is in the place of the present hour.
		for ago, served := range map[time.Duration]uint64{24: 100, 25: 100, 23: 1} {
			old := tallies.At(tx, tx.Now().Add(-ago*time.Hour))
			old.Served, old.Marked, old.Timely = served, served, served
			tallies.Put(tx, old)
		}
		for _, a := range []*ask.Ask{
			{Body: "quick", Edge: ask.Chat, EndedAt: 30e9},
			{Body: "quick", Edge: ask.Work, EndedAt: 180e9},
			{Body: "quick", Edge: ask.Chat, EndedAt: 3600e9, Aside: 3590e9},
			{Body: "slow", Edge: ask.Chat, EndedAt: 31e9},
			{Body: "slow", Edge: ask.Event, EndedAt: 181e9},
			{Body: "tried", Edge: ask.Work, EndedAt: 999e9, Through: []string{"trial 1"}},
			{Body: ask.Kernel, Office: ask.Kernel},
		} {
			a.Status, a.Marker, a.Reply = ask.Replied, "m2", "yes"
			tally(tx, a)
		}
		tally(tx, &ask.Ask{Status: ask.Failed})
		worst, against := Worst(tx, Efficiency)
		if Read(tx)[Efficiency].Words != "4 of 6 asks were served in time" || worst != "slow" || against != 2 {
			t.Errorf("%s, with %d against %s", Read(tx)[Efficiency].Words, against, worst)
		}
		return nil
	})
}

func TestAGradeIsTheWordThatAnAnswerOpensWith(t *testing.T) {
	for answer, want := range map[string]string{
		"PASS": "pass", "**Failed.**": "fail", "Verdict: pass": "pass", "passable": "", "It does not pass": "", "": "",
	} {
		if got := readGrade(answer); got != want {
			t.Errorf("%q is read as %q", answer, got)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		rest := rapid.String().Draw(t, "rest")
		if got := readGrade(rest); got != "" && got != "pass" && got != "fail" || readGrade("FAIL. "+rest) != "fail" {
			t.Fatalf("%q is read as %q", rest, got)
		}
	})
}
