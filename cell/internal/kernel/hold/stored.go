package hold

import (
	"google.golang.org/protobuf/proto"

	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/raftstore"
)

// AttachTexts gives the record the hold's arguments and words, unless it has them. The caller stores the hold.
func (h *Hold) AttachTexts(tx *raftstore.Tx) {
	if h.ArgumentsCommitment == "" {
		h.ArgumentsCommitment = record.Attach(tx, string(h.Arguments))
		h.WordsCommitment = record.Attach(tx, h.Words)
	}
}

// pack returns a hold as it is stored: its arguments and words are left to the record.
func pack(tx *raftstore.Tx, h *Hold) *Hold {
	if h.ArgumentsCommitment == "" || tx.Format() < record.ApartFormat {
		return h
	}
	tx.Spare(len(h.Arguments) + len(h.Words))
	stored := proto.CloneOf(h)
	stored.Arguments, stored.Words = nil, ""
	return stored
}

// unpack undoes pack.
func unpack(tx *raftstore.Tx, h *Hold) (err error) {
	if h.ArgumentsCommitment == "" || h.Arguments != nil {
		return nil
	}
	h.Arguments, err = record.AttachedText(tx, h.ArgumentsCommitment)
	if err != nil {
		return err
	}
	words, err := record.AttachedText(tx, h.WordsCommitment)
	h.Words = string(words)
	return err
}
