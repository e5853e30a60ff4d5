package audit

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"io"
	"math/bits"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/cellward/cellward/did"
)

// A Writer writes an export as JSON Lines.
type Writer struct {
	to     io.Writer
	digest hash.Hash // of all that has been written
	key    *did.Key
	header Header

	count, last uint64
}

// NewWriter writes the header of an export, signed with the cell's key.
func NewWriter(to io.Writer, cell *did.Key, h Header) (*Writer, error) {
	h.format = formatVersion
	w := &Writer{to: to, digest: sha256.New(), key: cell, header: h}
	signature, err := h.statement().sign(cell)
	if err != nil {
		return nil, err
	}
	return w, w.write(h.line(signature))
}

// Add writes a fact, with a proof drawn from the log's stored hashes. The caller
// adds every fact of the header's selection and checkpoint, in order.
func (w *Writer) Add(f Fact, log tlog.HashReader) error {
	size := w.header.Checkpoint.Size
	proof, err := tlog.ProveRecord(int64(size), int64(f.Seq-1), log)
	if err != nil {
		return fmt.Errorf("prove fact %d: %w", f.Seq, err)
	}
	if w.header.Selection.Whole() {
		proof = proof[:bits.Len64(span(f.Seq, size)-1)]
	}
	e := entry{f, w.last, proof}
	w.count, w.last = w.count+1, f.Seq
	return w.write(e.line())
}

// Close writes the trailer, without which the export does not verify.
func (w *Writer) Close() (err error) {
	t := trailer{Count: w.count, SHA256: hex.EncodeToString(w.digest.Sum(nil))}
	if t.Signature, err = t.statement(w.header.Selection).sign(w.key); err != nil {
		return err
	}
	return w.write(t.line())
}

func (w *Writer) write(line []byte, err error) error {
	if err != nil {
		return err
	}
	line = append(line, '\n')
	w.digest.Write(line)
	_, err = w.to.Write(line)
	return err
}
