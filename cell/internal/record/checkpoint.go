package record

import (
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/cellward/cellward/cell/internal/self"
	"github.com/cellward/cellward/did"
	"github.com/cellward/cellward/did/canon"
	"github.com/cellward/cellward/raftstore"
)

const checkpointPurpose = "checkpoint/v1"

// A Checkpoint is a cell's signed word on its whole record so far.
type Checkpoint struct {
	Epoch     uint64
	Size      uint64
	Root      tlog.Hash
	Signature []byte
}

func (c Checkpoint) statement(cell did.DID) ([]byte, error) {
	return canon.Marshal(map[string]any{"did": string(cell), "epoch": c.Epoch, "size": c.Size, "root": hex.EncodeToString(c.Root[:])})
}

// Sign returns the checkpoint of the record in tx, which must be a read-only
// transaction: an update sees facts that may yet be dropped.
func Sign(tx *raftstore.Tx, cell *self.Cell) (c Checkpoint, err error) {
	c = Checkpoint{Epoch: cell.Epoch, Size: Size(tx)}
	if c.Root, err = tlog.TreeHash(int64(c.Size), hashReader{tx}); err != nil {
		return c, fmt.Errorf("sign checkpoint: %w", err)
	}
	statement, err := c.statement(cell.Key.DID())
	c.Signature = cell.Key.Sign(checkpointPurpose, statement)
	return c, err
}

// Verify checks that cell signed c.
func (c Checkpoint) Verify(cell did.DID) error {
	statement, err := c.statement(cell)
	if err != nil {
		return err
	}
	return cell.Verify(checkpointPurpose, statement, c.Signature)
}

// ProveGrowth returns the proof that the record extends what it was at an
// earlier size. There is none for a size of zero, or one that it has not reached.
func ProveGrowth(tx *raftstore.Tx, earlier uint64) (tlog.TreeProof, error) {
	if earlier == 0 || earlier > Size(tx) {
		return nil, nil
	}
	return tlog.ProveTree(int64(Size(tx)), int64(earlier), hashReader{tx})
}

// Extends says how c contradicts an earlier checkpoint of its epoch, if it does.
func (c Checkpoint) Extends(earlier Checkpoint, proof tlog.TreeProof) error {
	const largest = 1 << 62 // past this, tlog's arithmetic overflows
	switch {
	case c.Size > largest:
		return errors.New("its record claims an impossible size")
	case earlier.Size == 0:
		return nil
	case c.Size < earlier.Size:
		return fmt.Errorf("its record was rolled back: it signed %d facts, and now has %d", earlier.Size, c.Size)
	case tlog.CheckTree(proof, int64(c.Size), c.Root, int64(earlier.Size), earlier.Root) != nil:
		return fmt.Errorf("its record was rewritten: its first %d facts are not the ones that it signed", earlier.Size)
	}
	return nil
}

// Subject returns the checkpoint whole, as evidence in a fact.
func (c Checkpoint) Subject() Subject {
	return Subject{
		"epoch": c.Epoch, "size": c.Size, "root": hex.EncodeToString(c.Root[:]),
		"signature": base64.StdEncoding.EncodeToString(c.Signature),
	}
}
