package raftstore

import (
	"iter"
	"strings"
)

// A Row is any of the store's, as it is stored. Its Value is valid until the next is yielded.
type Row struct {
	Table Topic
	Key   Key
	Value []byte
}

// Name returns the name with which the row's table was declared.
func (r Row) Name() string { return strings.TrimSuffix(string(r.Table), "/") }

// Rows yields every row that comes after one, or after the zero Row, table by table.
func (tx *Tx) Rows(after Row) iter.Seq[Row] {
	return func(yield func(Row) bool) {
		if tx.writes != nil {
			panic("raftstore: Rows takes a transaction that is read-only")
		}
		for key, value := range tx.scanBase(string(after.Table)+string(after.Key)+"\x00", "\xff", false) {
			end := strings.IndexByte(key, '/') + 1
			if !yield(Row{Topic(key[:end]), Key(key[end:]), value}) {
				return
			}
		}
	}
}
