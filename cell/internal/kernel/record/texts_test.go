package record

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/cellward/cellward/cell/internal/kernel/storetest"
	"github.com/cellward/cellward/did/audit"
	"github.com/cellward/cellward/raftstore"
)

func (r *exportRig) update(change func(*raftstore.Tx)) {
	storetest.Update(r.t, r.Store, func(tx *raftstore.Tx) error {
		change(tx)
		return nil
	})
}

func (r *exportRig) upgrade() {
	member := raftstore.Member{Labels: map[string]string{raftstore.FormatLabel: fmt.Sprint(ApartFormat)}}
	r.update(func(tx *raftstore.Tx) { raftstore.RaiseFormat(tx, []raftstore.Member{member}) })
}

// addWith adds facts that have one text attached.
func (r *exportRig) addWith(times int, text string) (commitment string) {
	r.update(func(tx *raftstore.Tx) { commitment = Attach(tx, text) })
	r.add(times, Fact{Kind: "hold.opened", Scope: "u:one", Subject: With(Subject{}, "arguments", commitment)})
	return commitment
}

func (r *exportRig) verified() (audit.Report, string) {
	r.file.Reset()
	if err := r.export("u:one", "", ""); err != nil {
		r.t.Fatal(err)
	}
	report, err := audit.Verify(bytes.NewReader(r.file.Bytes()), r.Identity.Cell().Key.DID())
	if err != nil {
		r.t.Fatal(err)
	}
	return report, r.file.String()
}

func TestATextIsExportedAndTheRecordVerifiesWithoutIt(t *testing.T) {
	r := newExportRig(t)
	first := r.addWith(3, "Zoe")
	r.upgrade()
	if second := r.addWith(4, "Zoe"); second == first {
		t.Error("the same text has the same commitment")
	}
	if report, file := r.verified(); report.Facts != 7 || report.Erased != 0 || strings.Count(file, "Zoe") != 7 {
		t.Errorf("%+v of %s", report, file)
	}

	r.update(func(tx *raftstore.Tx) { texts.Delete(tx, raftstore.Text(first)) })
	if report, file := r.verified(); report.Erased != 3 || strings.Count(file, "Zoe") != 4 {
		t.Errorf("%+v of %s", report, file)
	}
}

func TestProofsNeedNoFactOfTheNewFormat(t *testing.T) {
	r := newExportRig(t)
	r.upgrade()
	r.addWith(13, "a")
	before, _ := r.verified()
	r.update(func(tx *raftstore.Tx) {
		for seq := range Size(tx) {
			entries.Delete(tx, raftstore.Num(seq+1))
		}
		if after, err := Sign(tx, r.Identity.Cell()); err != nil || after.Root != before.Checkpoint.Root {
			t.Errorf("the root is %v, and was %v: %v", after.Root, before.Checkpoint.Root, err)
		}
	})
}

func TestRecheckFindsATextThatWasChanged(t *testing.T) {
	r := newExportRig(t)
	r.upgrade()
	commitment := r.addWith(1, "a")
	r.update(func(tx *raftstore.Tx) {
		if err := Recheck(tx, 1, 1); err != nil {
			t.Error(err)
		}
		forged, _ := texts.Get(tx, raftstore.Text(commitment))
		forged.Bytes = []byte("b")
		texts.Put(tx, forged)
		if Recheck(tx, 1, 1) == nil {
			t.Error("the forged text passes")
		}
	})
}
