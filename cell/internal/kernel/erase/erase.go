// Package erase is how a module says where it keeps people's words.
package erase

import (
	"google.golang.org/protobuf/proto"

	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/text/sought"
	"github.com/cellward/cellward/raftstore"
)

// A Place is a table whose rows may have people's words.
type Place struct {
	Table raftstore.Topic
	// Apart is set if a row's words lie in another, so that its own bytes say nothing of them.
	Apart bool
	// Look returns nil unless the row has the words.
	Look func(tx *raftstore.Tx, key raftstore.Key, w sought.Words) *Found
}

// Found is something that has the words which are sought. Several rows may give the same.
type Found struct {
	Kind, Name string
	// For is the principal.Principal.Peer of the work that it came from, and Peers names those to which it was sent.
	For   string
	Peers []string
	// Evidence is set of the account of a decision or a call, which is not a peer's to erase.
	Evidence bool
	// Erase takes the words out, and stops any work that would go on to use them. It is nil if they must stay.
	Erase func(tx *raftstore.Tx, cause record.Cause) error
}

// In returns the Place of a table. Any fault in look, but for a missing row, is kept by the transaction.
func In[M proto.Message](table *raftstore.Table[M], look func(*raftstore.Tx, M, sought.Words) *Found) Place {
	return Place{Table: table.All(), Look: func(tx *raftstore.Tx, key raftstore.Key, w sought.Words) *Found {
		row, err := table.Get(tx, key)
		if err != nil {
			return nil
		}
		return look(tx, row, w)
	}}
}

// Beside is In for a table whose words are Apart.
func Beside[M proto.Message](table *raftstore.Table[M], look func(*raftstore.Tx, M, sought.Words) *Found) Place {
	p := In(table, look)
	p.Apart = true
	return p
}

// Derived is the Place of a table whose words go with those of another.
func Derived(table raftstore.Topic) Place {
	return Place{Table: table, Look: func(*raftstore.Tx, raftstore.Key, sought.Words) *Found { return nil }}
}
