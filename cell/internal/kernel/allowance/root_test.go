package allowance

import (
	"slices"
	"testing"
	"time"

	"github.com/cellward/cellward/cell/internal/kernel/principal"
	"github.com/cellward/cellward/cell/internal/kernel/storetest"
	"github.com/cellward/cellward/raftstore"
)

func inTx(t *testing.T, fn func(*raftstore.Tx)) {
	storetest.Update(t, storetest.Open(t), func(tx *raftstore.Tx) error {
		fn(tx)
		return nil
	})
}

// spend takes all that a root has left, and returns how much that was.
func spend(tx *raftstore.Tx, root principal.Root) (taken uint32) {
	for Take(tx, root) == Allowed {
		taken++
	}
	return taken
}

func TestARootRunsOutOnceAndAlone(t *testing.T) {
	inTx(t, func(tx *raftstore.Tx) {
		Set(tx, &Limits{AsksPerRoot: 2})
		a, b := principal.Root{Marker: "a"}, principal.Root{Marker: "b"}
		got := []Verdict{Take(tx, a), Take(tx, a), Take(tx, a), Take(tx, a), Take(tx, b)}
		if !slices.Equal(got, []Verdict{Allowed, Allowed, JustSpent, StillSpent, Allowed}) {
			t.Errorf("the verdicts are %v", got)
		}
		before, after := SpentSince(tx, tx.Now().Add(-time.Second)), SpentSince(tx, tx.Now().Add(time.Second))
		if !slices.Equal(before, []string{"a"}) || len(after) > 0 {
			t.Errorf("spent are %v, and then %v", before, after)
		}
	})
}

func TestAPeersGrantNarrowsTheLimitAndNeverWidensIt(t *testing.T) {
	for grant, want := range map[uint32]uint32{0: 0, 5: 5, 1000: 128} {
		inTx(t, func(tx *raftstore.Tx) {
			if got := spend(tx, principal.Root{Marker: "a", Grant: &grant}); got != want {
				t.Errorf("a grant of %d allows %d", grant, got)
			}
		})
	}
}

func TestALoanIsAllThatIsLeftUntilTheRootForks(t *testing.T) {
	inTx(t, func(tx *raftstore.Tx) {
		root := principal.Root{Marker: "a"}
		whole := Lend(tx, root)
		Repay(tx, root, whole-48)
		Fork(tx, root)
		part := Lend(tx, root)
		if left := spend(tx, root); whole != 128 || part != 10 || left != 70 {
			t.Errorf("lent %d and then %d, which left %d", whole, part, left)
		}
	})
}

func TestWhatIsReturnedToAPeerCannotBeSpentHere(t *testing.T) {
	inTx(t, func(tx *raftstore.Tx) {
		grant := uint32(21)
		root := principal.Root{Marker: "a", Grant: &grant}
		Take(tx, root)
		if kept := Settle(tx, root); kept != 1 {
			t.Errorf("a chain of one ask keeps %d", kept)
		}
		Fork(tx, root)
		kept := Settle(tx, root)
		if later := spend(tx, root); kept != 11 || later != 10 {
			t.Errorf("a forked root keeps %d, and causes %d more", kept, later)
		}
	})
}
