package record

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/cellward/cellward/cell/internal/kernel/storetest"
	"github.com/cellward/cellward/did/audit"
	"github.com/cellward/cellward/did/canon"
	"github.com/cellward/cellward/raftstore"
)

func (r *exportRig) upgrade() {
	member := raftstore.Member{Labels: map[string]string{raftstore.FormatLabel: fmt.Sprint(textsFormat)}}
	storetest.Update(r.t, r.Store, func(tx *raftstore.Tx) error {
		raftstore.RaiseFormat(tx, []raftstore.Member{member})
		return nil
	})
}

// copies counts the rows that have a text.
func (r *exportRig) copies(text string) (n int) {
	storetest.Update(r.t, r.Store, func(tx *raftstore.Tx) error {
		for e := range entries.Scan(tx, raftstore.Range{}) {
			n += bytes.Count(e.Subject, []byte(text))
		}
		for t := range texts.Scan(tx, raftstore.Range{}) {
			n += bytes.Count(t.Bytes, []byte(text))
		}
		return nil
	})
	return n
}

func TestALongTextIsStoredOnceWhenEveryNodeCanReadThat(t *testing.T) {
	r := newExportRig(t)
	before, after := strings.Repeat("b", 1000), strings.Repeat("a", 1000)
	r.add(3, Fact{Kind: "hold.opened", Scope: "u:one", Subject: Subject{"arguments": before}})
	r.upgrade()
	r.add(3, Fact{Kind: "hold.opened", Scope: "u:one", Subject: Subject{"arguments": after, "words": after}})

	if r.copies(before) != 3 || r.copies(after) != 1 {
		t.Errorf("there are %d copies from before the upgrade, and %d from after", r.copies(before), r.copies(after))
	}
	if err := r.export("u:one", "", ""); err != nil {
		t.Fatal(err)
	}
	if n := strings.Count(r.file.String(), after); n != 6 {
		t.Errorf("the export has the text %d times", n)
	}
	if report, err := audit.Verify(&r.file, r.Identity.Cell().Key.DID()); err != nil || report.Facts != 6 {
		t.Errorf("the export gives %+v, %v", report, err)
	}
}

func TestAFactReadsAsItWasWrittenWhateverItsTexts(t *testing.T) {
	r := newExportRig(t)
	r.upgrade()
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"a", `"`, `\`, "é", "\n", "\u2028", "<", "😀"}
	text := func() string { return strings.Repeat(pieces[random.IntN(len(pieces))], 150*random.IntN(4)) }

	storetest.Update(t, r.Store, func(tx *raftstore.Tx) error {
		for range 200 {
			subject := Subject{"a": text(), "b": []string{text()}, "c": text(), "d": text()}
			if err := Append(tx, Fact{Kind: "note.kept", Subject: subject}); err != nil {
				return err
			}
			e, err := entries.Get(tx, raftstore.Num(Size(tx)))
			if err != nil {
				return err
			}
			fact, err := e.show(tx)
			if want, _ := canon.Marshal(subject); err != nil || fact.Subject != string(want) {
				t.Fatalf("%s reads as %s, %v", want, fact.GetSubject(), err)
			}
		}
		return Recheck(tx, 1, Size(tx))
	})
}

func TestRecheckFindsATextThatWasChanged(t *testing.T) {
	r := newExportRig(t)
	r.upgrade()
	text := strings.Repeat("a", 1000)
	r.add(1, Fact{Kind: "hold.opened", Subject: Subject{"arguments": text}})
	storetest.Update(t, r.Store, func(tx *raftstore.Tx) error {
		texts.Put(tx, &Text{Sha256: Hash([]byte(text)), Bytes: []byte("forged")})
		if Recheck(tx, 1, 1) == nil {
			t.Error("the forged text passes")
		}
		return nil
	})
}
