package raftstore

import (
	"crypto/sha256"
	"encoding/hex"
)

// A StateHash sums up a node's whole state. Nodes of one cell that have applied as far have the same.
type StateHash struct {
	Applied uint64 `json:"applied"` // the last entry that the state includes
	SHA256  string `json:"sha256"`
}

// StateHash reads all that this node has applied, as of one instant. It holds up no transaction.
func (s *Store) StateHash() (hash StateHash, err error) {
	err = s.Peek(func(tx *Tx) error {
		h, err := readHead(tx.base)
		if err != nil {
			return err
		}
		sum := sha256.New()
		if err := writeDump(sum, tx.base, nil); err != nil {
			return err
		}
		hash = StateHash{Applied: h.applied, SHA256: hex.EncodeToString(sum.Sum(nil))}
		return nil
	})
	return hash, err
}
