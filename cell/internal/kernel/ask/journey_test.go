package ask

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/cellward/cellward/cell/internal/kernel/storetest"
	"github.com/cellward/cellward/raftstore"
)

func TestAJourneyIsWholeThoughItsRowStaysShort(t *testing.T) {
	storetest.Update(t, storetest.Open(t), func(tx *raftstore.Tx) (err error) {
		var want []string
		a := &Ask{Seq: 1, Id: "a", Status: Working}
		tell := func() {
			want = append(want, fmt.Sprint("step ", len(want)))
			a.Tell(tx.Now(), want[len(want)-1])
		}
		checkSteps := func() {
			var got []string
			for step := range a.Steps(tx) {
				got = append(got, step.Words)
			}
			if !slices.Equal(got, want) || a.stepCount() != len(want) {
				t.Errorf("the journey has %d steps: %q", a.stepCount(), got)
			}
		}
		for range 40 {
			tell()
		}
		asks.Put(tx, a) // as format 1 did

		for range 40 {
			if a, err = Get(tx, 1); err != nil {
				return err
			}
			checkSteps()
			tell()
			_ = tx.Savepoint(func() error {
				a.put(tx)
				return errors.New("taken back")
			})
			a.put(tx)
			checkSteps()
		}
		if a, err = Get(tx, 1); len(a.GetJourney()) != rowSteps {
			t.Errorf("the row has %d steps", len(a.GetJourney()))
		}
		return err
	})
}
