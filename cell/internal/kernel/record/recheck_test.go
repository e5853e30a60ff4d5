package record

import (
	"fmt"
	"testing"

	"github.com/cellward/cellward/cell/internal/kernel/storetest"
	"github.com/cellward/cellward/raftstore"
)

func TestRecheckFindsAFactThatWasChanged(t *testing.T) {
	r := newExportRig(t)
	r.add(9, Fact{Kind: "note.kept"})
	storetest.Update(t, r.Store, func(tx *raftstore.Tx) error {
		e, err := entries.Get(tx, raftstore.Num(6))
		if err != nil {
			return err
		}
		e.Kind = "forged"
		entries.Put(tx, e)
		got := fmt.Sprint(Recheck(tx, 1, 5), Recheck(tx, 1, 9))
		if got != "<nil> fact 6 is not what was hashed into the log" {
			t.Error(got)
		}
		return nil
	})
}
