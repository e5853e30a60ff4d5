package record

import (
	"bytes"
	"fmt"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/cellward/cellward/raftstore"
)

// Recheck hashes afresh the stored facts from first to last, and says which is the
// first to be missing or to differ from what the Merkle log has of it.
func Recheck(tx *raftstore.Tx, first, last uint64) error {
	for seq := first; seq <= last; seq++ {
		e, err := entries.Get(tx, raftstore.Num(seq))
		if err == nil {
			err = e.restoreTexts(tx)
		}
		if err != nil {
			return fmt.Errorf("fact %d cannot be read: %w", seq, err)
		}
		leaf, err := e.leaf()
		if err != nil {
			return fmt.Errorf("fact %d is malformed: %w", seq, err)
		}
		hashes, err := tlog.StoredHashes(int64(seq-1), leaf, hashReader{tx})
		if err != nil {
			return err
		}
		var fresh []byte
		for _, h := range hashes {
			fresh = append(fresh, h[:]...)
		}
		if !bytes.Equal(fresh, e.Hashes) {
			return fmt.Errorf("fact %d is not what was hashed into the log", seq)
		}
	}
	return nil
}
