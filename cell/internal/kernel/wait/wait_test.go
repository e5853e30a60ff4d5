package wait

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/protobuf/types/known/wrapperspb"

	"github.com/cellward/cellward/cell/internal/kernel/storetest"
	"github.com/cellward/cellward/raftstore"
)

var words = raftstore.NewTable("word", func(w *wrapperspb.StringValue) raftstore.Key { return raftstore.Text(w.Value) })

func put(t *testing.T, store *raftstore.Store, word string) {
	storetest.Update(t, store, func(tx *raftstore.Tx) error {
		words.Put(tx, wrapperspb.String(word))
		return nil
	})
}

func has(word string) Condition {
	return func(tx *raftstore.Tx) (bool, error) { return words.Has(tx, raftstore.Text(word)), nil }
}

func TestAStepIsTakenAgainWhenItSaid(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store, began := storetest.Open(t), time.Now()
		signal := make(chan struct{})
		time.AfterFunc(3*time.Second, func() { close(signal) })
		time.AfterFunc(5*time.Second, func() { put(t, store, "a") })
		plan := []Next{Now, Within(time.Second), {Or: signal}, {Settle: time.Second}, Done}

		var seconds []int
		err := Loop(t.Context(), store, func() (Next, error) {
			seconds = append(seconds, int(time.Since(began).Seconds()))
			return plan[len(seconds)-1], nil
		}, words.All())
		if err != nil || !slices.Equal(seconds, []int{0, 0, 1, 3, 6}) {
			t.Errorf("steps were taken at %v, %v", seconds, err)
		}
	})
}

func TestAChangeDuringAStepIsNotMissed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store, steps, enough := storetest.Open(t), 0, errors.New("enough")
		err := Each(t.Context(), store, func() error {
			steps++
			if steps > 1 {
				return enough
			}
			put(t, store, "a")
			return nil
		}, words.All())
		if !errors.Is(err, enough) {
			t.Error(err)
		}
	})
}

func TestAWaitEndsWithItsConditionItsDeadlineOrItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store, began := storetest.Open(t), time.Now()
		ctx, cancel := context.WithTimeout(t.Context(), 9*time.Second)
		defer cancel()
		time.AfterFunc(time.Second, func() { put(t, store, "a") })
		time.AfterFunc(2*time.Second, func() { put(t, store, "b") })
		ended := func(err, want error, after time.Duration) {
			t.Helper()
			if !errors.Is(err, want) || time.Since(began) != after {
				t.Errorf("it ended after %v with %v", time.Since(began), err)
			}
		}

		ended(Until(ctx, store, has("b"), words.All()), nil, 2*time.Second)
		ended(UntilOr(ctx, store, began.Add(4*time.Second), has("c"), words.All()), nil, 4*time.Second)
		ended(Until(ctx, store, has("c"), words.All()), context.DeadlineExceeded, 9*time.Second)
	})
}
