package record

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/cellward/cellward/raftstore"
)

// Recheck hashes afresh the stored facts from first to last, and says which is the
// first to be missing or to differ from what the Merkle log has of it.
func Recheck(tx *raftstore.Tx, first, last uint64) error {
	for seq := first; seq <= last; seq++ {
		e, err := entries.Get(tx, raftstore.Num(seq))
		if errors.Is(err, raftstore.ErrNotFound) && mayBePruned(tx, seq) {
			continue
		}
		if err == nil {
			_, err = e.factWithTexts(tx).CheckAttached()
		}
		if err != nil {
			return fmt.Errorf("fact %d cannot be read: %w", seq, err)
		}
		leaf, err := e.leaf()
		if err != nil {
			return fmt.Errorf("fact %d is malformed: %w", seq, err)
		}
		fresh, err := hashesFor(tx, seq, leaf)
		if err != nil {
			return err
		}
		stored, err := storedHashes(tx, seq)
		if err != nil {
			return err
		}
		if !bytes.Equal(fresh, stored) {
			return fmt.Errorf("fact %d is not what was hashed into the log", seq)
		}
	}
	return nil
}
