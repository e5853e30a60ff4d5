package audit

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"slices"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/cellward/cellward/did"
)

// A Report describes an export that has verified.
type Report struct {
	Header
	Facts  uint64 // how many it has
	Erased uint64 // texts that those commit to, and that it does not have
	// Witnessed is what each of its cosignatures says. None counts for anything until it is Required.
	Witnessed []Witnessed
	// Signed counts the Yeses that each passkey signed. Whose it is, only its holder can confirm.
	Signed map[Signer]uint64

	last uint64 // the latest fact that has passed
}

// A Fault is the first thing that is wrong with an export.
type Fault struct {
	Line  uint64 // from 1
	Fact  uint64 // 0 if no one fact can be named
	Cause string
}

func (f *Fault) Error() string { return fmt.Sprintf("line %d: %s", f.Line, f.Cause) }

// Verify reads an export to its end, a line at a time, and checks every byte.
// The error is a *Fault unless r fails.
//
// The export must be signed by cell, or by a key that its lineage leads to from that.
// If that is empty any key will do, and the result means nothing until the caller has compared the report's DID.
func Verify(r io.Reader, cell did.DID) (Report, error) {
	v := &verifier{lines: newScanner(r)}
	if err := v.checkHeader(cell); err != nil {
		return Report{}, err
	}
	for {
		line, err := v.lines.next()
		if fault, ok := errors.AsType[*Fault](err); ok && v.due() != 0 {
			return Report{}, v.fault(v.due(), "at fact %d, %s", v.due(), fault.Cause)
		} else if err != nil {
			return Report{}, err
		}
		if bytes.HasPrefix(line, []byte(trailerStart)) {
			if err := v.checkTrailer(line); err != nil {
				return Report{}, err
			}
			return v.Report, nil
		}
		if err := v.checkFact(line); err != nil {
			return Report{}, err
		}
	}
}

type verifier struct {
	Report
	lines *scanner

	// ahead is, in a whole export, the hashes of the subtrees that hold all the
	// facts still to come, nearest last. Each has been proved against the signed
	// root, so a fact is judged on its own line and no later one can shift the blame.
	ahead []tlog.Hash
}

func (v *verifier) fault(fact uint64, format string, args ...any) error {
	return &Fault{Line: v.lines.number, Fact: fact, Cause: fmt.Sprintf(format, args...)}
}

// due returns the fact that must come next, or 0 if there is no telling or none is left.
func (v *verifier) due() uint64 {
	if v.Selection.Whole() && v.last < v.Checkpoint.Size {
		return v.last + 1
	}
	return 0
}

func (v *verifier) checkHeader(cell did.DID) error {
	line, err := v.lines.first()
	if err != nil {
		return err
	}
	h, signature, ok := readHeader(line)
	switch version := versionOf(line); {
	case version == 0:
		return v.fault(0, "this is not an export of a cell's record, or its header is missing or damaged")
	case version > formatVersion:
		return v.fault(0, "the export has format %d and this build reads up to %d; use a newer cellward",
			version, formatVersion)
	case !ok || h.statement().verify(h.DID, signature) != nil || h.Checkpoint.Verify(h.DID) != nil:
		return v.fault(0, "the header was changed, or is not signed by the key that it names")
	case cell == "" || h.Lineage.Leads(cell, h.DID):
	case slices.Contains(h.Lineage.Keys(h.DID), cell):
		return v.fault(0, "it is signed by %s, and says that %s was stolen; get the cell's new DID from its people",
			h.DID, cell)
	default:
		return v.fault(0, "it is signed by another cell's key, %s, and not by %s", h.DID, cell)
	}
	for _, c := range h.Cosigned {
		w, err := c.check(h)
		if err != nil {
			return v.fault(0, "%v", err)
		}
		v.Witnessed = append(v.Witnessed, w)
	}
	v.Header, v.ahead = h, []tlog.Hash{h.Checkpoint.Root}
	return nil
}

func (v *verifier) checkFact(line []byte) error {
	e, ok := readEntry(line, v.format)
	switch due := v.due(); {
	case !ok && due != 0:
		return v.fault(due, "fact %d is damaged, or something else is in its place", due)
	case !ok && v.last == 0:
		return v.fault(0, "what follows the header is damaged, or was added")
	case !ok:
		return v.fault(0, "what follows fact %d is damaged, or was added", v.last)
	case due != 0 && e.Seq != due:
		return v.fault(due, "fact %d is missing or out of place: this line says that it is fact %d", due, e.Seq)
	case e.Seq <= v.last:
		return v.fault(e.Seq, "fact %d is repeated or out of place: it comes after fact %d", e.Seq, v.last)
	case !v.proves(e):
		return v.fault(e.Seq, "fact %d was changed: it and its proof do not give the root that the cell signed", e.Seq)
	case !v.Selection.Has(e.Fact):
		return v.fault(e.Seq, "fact %d is outside the scope or period of this export", e.Seq)
	case v.last < e.prev && e.prev < e.Seq:
		return v.fault(e.prev, "fact %d is missing or out of place: fact %d says that it comes next after it", e.prev, e.Seq)
	case e.prev != v.last:
		return v.fault(e.Seq, "fact %d does not follow the line before it: one of them was changed or added", e.Seq)
	}
	erased, err := e.CheckAttached()
	if err != nil {
		return v.fault(e.Seq, "fact %d was changed: %v", e.Seq, err)
	}
	if err := v.countSigned(e.Fact); err != nil {
		return v.fault(e.Seq, "fact %d is no signed Yes: %v", e.Seq, err)
	}
	v.Erased += uint64(erased)
	v.Facts, v.last = v.Facts+1, e.Seq
	return nil
}

// proves reports whether e is in the signed tree. Over a whole export it
// computes each node of that tree once.
func (v *verifier) proves(e entry) bool {
	size := v.Checkpoint.Size
	leaf, err := e.Leaf()
	if err != nil || e.Seq > size {
		return false
	}
	if !v.Selection.Whole() {
		return tlog.CheckRecord(e.proof, int64(size), v.Checkpoint.Root, int64(e.Seq-1), tlog.RecordHash(leaf)) == nil
	}
	top := len(v.ahead) - 1
	if tlog.CheckRecord(e.proof, int64(span(e.Seq, size)), v.ahead[top], 0, tlog.RecordHash(leaf)) != nil {
		return false
	}
	v.ahead = append(v.ahead[:top], e.proof...)
	slices.Reverse(v.ahead[top:])
	return true
}

func (v *verifier) checkTrailer(line []byte) error {
	t, ok := readTrailer(line)
	switch due := v.due(); {
	case due != 0:
		return v.fault(due, "fact %d is missing: the trailer is in its place", due)
	case !ok || t.statement(v.Selection).verify(v.DID, t.Signature) != nil:
		return v.fault(0, "the trailer was changed, or is another export's")
	case t.Count != v.Facts:
		return v.fault(0, "the cell exported %d facts, and %d come before the trailer", t.Count, v.Facts)
	case t.SHA256 != hex.EncodeToString(v.lines.digest.Sum(nil)):
		return v.fault(0, "the lines before the trailer are not the ones that the cell signed")
	}
	return v.lines.end()
}
