package alarm

import (
	"context"
	"errors"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/cellward/cellward/cell/internal/kernel/storetest"
	"github.com/cellward/cellward/raftstore"
)

// A row's Nanos is its place, and its Seconds the nanosecond at which it is due.
type bell = timestamppb.Timestamp

var (
	bells = raftstore.NewTable("bell", func(b *bell) raftstore.Key { return raftstore.Num(uint64(b.Nanos)) })
	clock = New(bells, "bell.due", func(b *bell) (int64, uint64) { return b.Seconds, uint64(b.Nanos) })
	tally = raftstore.NewCounter("bell#")
)

func TestEachRowRingsOnceAndABadOneStopsNoOther(t *testing.T) {
	const rows, bad = 3 * batch, batch + 7
	store := storetest.Open(t)
	storetest.Update(t, store, func(tx *raftstore.Tx) error {
		for i := range int32(rows) {
			bells.Put(tx, &bell{Nanos: i, Seconds: tx.Now().UnixNano()})
		}
		bells.Put(tx, &bell{Nanos: rows, Seconds: tx.Now().Add(50 * time.Millisecond).UnixNano()})
		bells.Put(tx, &bell{Nanos: rows + 1, Seconds: tx.Now().Add(time.Hour).UnixNano()})
		return nil
	})
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	rung := store.Watch(bells.All())
	defer rung.Close()
	ended := make(chan error, 1)
	go func() {
		silence := func(tx *raftstore.Tx, b *bell, as raftstore.Key) {
			bells.Put(tx, &bell{Nanos: b.Nanos})
			tally.Add(tx, as, 1)
		}
		ended <- clock.Loop(ctx, store, func(tx *raftstore.Tx, b *bell) error {
			silence(tx, b, "rung")
			if b.Nanos == bad {
				return errors.New("cracked")
			}
			return nil
		}, func(tx *raftstore.Tx, b *bell, _ error) error { silence(tx, b, "given up"); return nil })
	}()
	for rang, gaveUp := uint64(0), uint64(0); rang != rows || gaveUp != 1; {
		select {
		case <-rung.C:
		case err := <-ended:
			t.Fatalf("%d rang and %d were given up: %v", rang, gaveUp, err)
		}
		storetest.Update(t, store, func(tx *raftstore.Tx) error {
			rang, gaveUp = tally.Get(tx, "rung"), tally.Get(tx, "given up")
			return nil
		})
	}
	cancel()
	<-ended
}
