package ask

import (
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/cellward/cellward/cell/internal/kernel/storetest"
	"github.com/cellward/cellward/raftstore"
)

func TestAFullCellTakesNoMoreAsks(t *testing.T) {
	store := storetest.Open(t)
	storetest.Update(t, store, func(tx *raftstore.Tx) error { counts.Add(tx, liveCount, 1_000_000); return nil })
	err := store.Update(t.Context(), func(tx *raftstore.Tx) error {
		return new(Manager).File(tx, &Ask{Id: "one more"}, Filing{AtDoor: true}, "")
	})
	if status.Code(err) != codes.ResourceExhausted {
		t.Fatalf("got %v", err)
	}
	storetest.Update(t, store, func(tx *raftstore.Tx) error {
		if filed, live := Count(tx); filed != 0 || live != 1_000_000 {
			t.Errorf("the refusal left %d filed and %d live", filed, live)
		}
		return nil
	})
}
