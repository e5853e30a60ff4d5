package record

import (
	"strings"
	"testing"

	"github.com/cellward/cellward/raftstore"
)

func TestAFactOfAnUnlistedKindIsNotWritten(t *testing.T) {
	r := newExportRig(t)
	r.add(1, Fact{Kind: "note.kept"})
	err := r.Store.Update(t.Context(), func(tx *raftstore.Tx) error {
		err := Append(tx, Fact{Kind: "note.kpet"})
		if Size(tx) != 1 {
			t.Errorf("the record has %d facts, want 1", Size(tx))
		}
		return err
	})
	if err == nil || !strings.Contains(err.Error(), `"note.kpet": no such kind`) {
		t.Errorf("got %v", err)
	}
	if len(listed) != len(FactKinds) {
		t.Error("a kind is listed twice")
	}
}
