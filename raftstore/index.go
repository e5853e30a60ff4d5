package raftstore

import (
	"errors"
	"fmt"
	"iter"

	"google.golang.org/protobuf/proto"
)

// An Index finds a table's rows by another key.
type Index[M proto.Message] struct {
	table  *Table[M]
	prefix string
	key    func(M) Key
}

// Index declares an index. No two rows may have the same index key, so end it
// with the row's own key where the other fields can repeat. A row whose index
// key is empty is left out.
func (t *Table[M]) Index(name string, key func(M) Key) *Index[M] {
	ix := &Index[M]{table: t, prefix: declare(name), key: key}
	t.indexes = append(t.indexes, ix)
	return ix
}

func (ix *Index[M]) entry(row M) string {
	if !row.ProtoReflect().IsValid() {
		return ""
	}
	if key := ix.key(row); key != "" {
		return ix.prefix + string(key)
	}
	return ""
}

// Get returns the row with the given index key, or ErrNotFound.
func (ix *Index[M]) Get(tx *Tx, key Key) (row M, err error) {
	var primary Key
	err = tx.read(ix.prefix+string(key), func(b []byte) error {
		primary = Key(b)
		return nil
	})
	if err != nil {
		return row, err
	}
	return ix.follow(tx, primary)
}

// Scan yields the rows whose index keys are in r.
func (ix *Index[M]) Scan(tx *Tx, r Range) iter.Seq[M] {
	return func(yield func(M) bool) {
		for _, primary := range tx.scan(ix.prefix, r) {
			row, err := ix.follow(tx, Key(primary))
			if err != nil || !yield(row) {
				return
			}
		}
	}
}

func (ix *Index[M]) follow(tx *Tx, primary Key) (M, error) {
	row, err := ix.table.Get(tx, primary)
	if errors.Is(err, ErrNotFound) {
		err = tx.fail(fmt.Errorf("index %s names the missing row %q", ix.prefix, primary))
	}
	return row, err
}
