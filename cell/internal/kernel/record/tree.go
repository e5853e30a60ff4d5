package record

import (
	"fmt"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/cellward/cellward/raftstore"
)

// hashesFor computes the Hashes of a leaf, from those of the leaves before it.
func hashesFor(tx *raftstore.Tx, seq uint64, leaf []byte) (joined []byte, err error) {
	hashes, err := tlog.StoredHashes(int64(seq-1), leaf, hashReader{tx})
	for _, h := range hashes {
		joined = append(joined, h[:]...)
	}
	return joined, err
}

func storedHashes(tx *raftstore.Tx, seq uint64) ([]byte, error) {
	if h, err := treeHashes.Get(tx, raftstore.Num(seq)); err == nil {
		return h.Hashes, nil
	}
	e, err := entries.Get(tx, raftstore.Num(seq))
	if err != nil {
		return nil, fmt.Errorf("read fact %d: %w", seq, err)
	}
	return e.Hashes, nil
}

// hashReader finds the hash of a complete subtree with the fact that completed it.
type hashReader struct{ tx *raftstore.Tx }

func (r hashReader) ReadHashes(indexes []int64) ([]tlog.Hash, error) {
	hashes := make([]tlog.Hash, len(indexes))
	for i, index := range indexes {
		level, n := tlog.SplitStoredHashIndex(index)
		seq := uint64(n+1) << level
		stored, err := storedHashes(r.tx, seq)
		if err != nil {
			return nil, err
		}
		if len(stored) < (level+1)*tlog.HashSize {
			return nil, fmt.Errorf("fact %d has no hash of level %d", seq, level)
		}
		hashes[i] = tlog.Hash(stored[level*tlog.HashSize:])
	}
	return hashes, nil
}
