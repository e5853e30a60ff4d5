package record

import (
	"fmt"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/cellward/cellward/cell/internal/kernel/identity"
	"github.com/cellward/cellward/did/audit"
	"github.com/cellward/cellward/raftstore"
)

// A Checkpoint is a cell's signed word on its whole record so far.
type Checkpoint = audit.Checkpoint

// Sign returns the checkpoint of the record in tx, which must be a read-only
// transaction: an update sees facts that may yet be dropped.
func Sign(tx *raftstore.Tx, cell *identity.Cell) (Checkpoint, error) {
	return signAt(tx, cell, Size(tx))
}

func signAt(tx *raftstore.Tx, cell *identity.Cell, size uint64) (c Checkpoint, err error) {
	c = Checkpoint{Epoch: cell.Epoch, Size: size}
	c.Root, err = tlog.TreeHash(int64(c.Size), hashReader{tx})
	if err != nil {
		return c, fmt.Errorf("sign checkpoint: %w", err)
	}
	err = c.Sign(cell.Key)
	return c, err
}

// ProveGrowth returns the proof that the record extends what it was at an
// earlier size. There is none for a size of zero, one that it has not reached, or one that
// has been pruned away.
func ProveGrowth(tx *raftstore.Tx, earlier uint64) (tlog.TreeProof, error) {
	if earlier == 0 || earlier > Size(tx) || !provable(tx, earlier) {
		return nil, nil
	}
	return tlog.ProveTree(int64(Size(tx)), int64(earlier), hashReader{tx})
}
