package window_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/cellward/cellward/cell/internal/agent/mind"
	"github.com/cellward/cellward/cell/internal/kernel/storetest"
	"github.com/cellward/cellward/cell/internal/kernel/window"
	"github.com/cellward/cellward/raftstore"
)

var counts = window.New("test.hour", func(hour uint64) *mind.Hour { return &mind.Hour{Hour: hour} })

func sum(tx *raftstore.Tx) (total uint64) {
	for row := range counts.Rows(tx) {
		total += row.Nanos
	}
	return total
}

func TestAWindowHasTheLastDayInAsManyRowsAsHours(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store, began := storetest.Open(t), time.Now()
		for hour := range uint64(3 * window.Hours) {
			storetest.Update(t, store, func(tx *raftstore.Tx) error {
				row := counts.At(tx, tx.Now())
				row.Nanos++
				counts.Put(tx, row)
				if sum(tx) != min(hour+1, window.Hours) || window.Covers(tx, began) != (hour < window.Hours) {
					t.Errorf("in hour %d the sum is %d, and the first is covered: %t", hour, sum(tx), window.Covers(tx, began))
				}
				return nil
			})
			time.Sleep(time.Hour)
		}

		time.Sleep(window.Hours * time.Hour)
		storetest.Update(t, store, func(tx *raftstore.Tx) error {
			rows := 0
			for range counts.Scan(tx, raftstore.Range{}) {
				rows++
			}
			if sum(tx) != 0 || rows != window.Hours {
				t.Errorf("after an idle day the sum is %d, in %d rows", sum(tx), rows)
			}
			return nil
		})
	})
}
