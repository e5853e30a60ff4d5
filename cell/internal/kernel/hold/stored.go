package hold

import (
	"google.golang.org/protobuf/proto"

	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/raftstore"
)

// pack returns a hold as it is stored: long arguments and words are left to the record, whose facts have them too.
func pack(tx *raftstore.Tx, h *Hold) *Hold {
	arguments, words := record.KeepText(tx, h.Arguments), record.KeepText(tx, []byte(h.Words))
	if arguments == "" && words == "" {
		return h
	}
	stored := proto.CloneOf(h)
	if arguments != "" {
		stored.Arguments, stored.ArgumentsSha256 = nil, arguments
	}
	if words != "" {
		stored.Words, stored.WordsSha256 = "", words
	}
	return stored
}

// unpack undoes pack.
func unpack(tx *raftstore.Tx, h *Hold) error {
	if h.ArgumentsSha256 != "" {
		arguments, err := record.KeptText(tx, h.ArgumentsSha256)
		if err != nil {
			return err
		}
		h.Arguments, h.ArgumentsSha256 = arguments, ""
	}
	if h.WordsSha256 != "" {
		words, err := record.KeptText(tx, h.WordsSha256)
		if err != nil {
			return err
		}
		h.Words, h.WordsSha256 = string(words), ""
	}
	return nil
}
