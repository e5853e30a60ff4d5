// Package prune is how a module says what of its own may go when it is old.
package prune

import (
	"iter"

	"google.golang.org/protobuf/proto"

	"github.com/cellward/cellward/raftstore"
)

// A Series is a table whose rows come in the order of time.
type Series struct {
	// Name is stored, and so never changes.
	Name string
	// After yields the rows that come after a key, and At the one that has it, if any does.
	After, At func(tx *raftstore.Tx, key raftstore.Key) iter.Seq[Row]
}

// A Row is one of a Series. Times are Unix nanoseconds.
type Row struct {
	Key   raftstore.Key
	Scope string
	Began int64
	// Settled returns since when nothing has needed the row, or 0 if something still does. It is nil
	// for a row that is not its Series' to prune.
	Settled func() int64
	// EraseWords takes out people's words, and Delete all that there is of the row.
	EraseWords, Delete func()
}

// Of returns the Series of a table. describe is called once for a transaction, and what it returns for each row.
func Of[M proto.Message](
	name string, table *raftstore.Table[M], describe func(*raftstore.Tx) func(M) Row,
) Series {
	scan := func(tx *raftstore.Tx, r raftstore.Range) iter.Seq[Row] {
		return func(yield func(Row) bool) {
			rowOf := describe(tx)
			for m := range table.Scan(tx, r) {
				if !yield(rowOf(m)) {
					return
				}
			}
		}
	}
	return Series{
		Name:  name,
		After: func(tx *raftstore.Tx, key raftstore.Key) iter.Seq[Row] { return scan(tx, raftstore.Range{After: key}) },
		At:    func(tx *raftstore.Tx, key raftstore.Key) iter.Seq[Row] { return scan(tx, raftstore.Range{Prefix: key}) },
	}
}
