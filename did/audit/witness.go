package audit

import (
	"encoding/hex"
	"fmt"
	"slices"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/cellward/cellward/did"
)

// Cosigned is a witness's note, as an export carries it.
type Cosigned struct {
	Witness did.DID
	Note    string
	// Proof shows that the longer of the note's record and the export's begins with the other.
	Proof tlog.TreeProof
}

func (c Cosigned) object() map[string]any {
	return map[string]any{"witness": string(c.Witness), "note": c.Note, "proof": hexHashes(c.Proof)}
}

func hexHashes(hashes []tlog.Hash) []string {
	spelt := make([]string, len(hashes))
	for i, h := range hashes {
		spelt[i] = hex.EncodeToString(h[:])
	}
	return spelt
}

// check returns what the witness says of the record that a header stands for, or why that is of no use.
func (c Cosigned) check(h Header) (Witnessed, error) {
	w, err := OpenCosigned(c.Note, h.DID, c.Witness)
	if err != nil {
		return w, fmt.Errorf("the cosignature of %.80q was changed, or is not of this cell", c.Witness)
	}
	earlier, later := w.Head, h.Checkpoint.Head()
	if earlier.Size > later.Size {
		earlier, later = later, earlier
	}
	if w.Epoch != h.Checkpoint.Epoch ||
		tlog.CheckTree(c.Proof, int64(later.Size), later.Root, int64(earlier.Size), earlier.Root) != nil {
		return w, fmt.Errorf("the record was rewritten: it is not the one that %s witnessed", c.Witness)
	}
	return w, nil
}

// Require returns a *Fault unless a witness has seen every fact of the export, and has never seen the record lose
// any. A restore from a backup may lose some, and looks the same as a rewrite, so only the reader can allow that.
func (r Report) Require(witness did.DID, allowLoss bool) error {
	i := slices.IndexFunc(r.Witnessed, func(w Witnessed) bool { return w.By == witness })
	if i < 0 {
		return &Fault{Line: 1, Cause: fmt.Sprintf("it has no cosignature of %s", witness)}
	}
	switch w := r.Witnessed[i]; {
	case w.Size < r.last:
		return &Fault{Line: 1, Cause: fmt.Sprintf("%s has witnessed only facts 1 to %d, and it goes on to fact %d; "+
			"export it again when that cell can be reached", witness, w.Size, r.last)}
	case w.Lost != Head{} && !allowLoss:
		return &Fault{Line: 1, Cause: fmt.Sprintf("%s witnessed %d facts in epoch %d, and this record does not begin "+
			"with them: it was rewritten, or restored from an earlier backup", witness, w.Lost.Size, w.Lost.Epoch)}
	}
	return nil
}
