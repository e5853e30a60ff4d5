package raftstore

import (
	"errors"
	"fmt"
	"iter"
	"strings"
	"sync"

	"google.golang.org/protobuf/proto"
)

var declared sync.Map // the name of every table, index, counter and queue

// declare reserves a name and returns the prefix of its keys. Names are
// constants of the program, so a clash is a bug that shows at start-up.
func declare(name string) string {
	if _, taken := declared.LoadOrStore(name, true); taken || name == "" || strings.Contains(name, "/") {
		panic(fmt.Sprintf("raftstore: the name %q is taken or malformed", name))
	}
	return name + "/"
}

// A Table holds protobuf messages under keys drawn from their fields. Declare
// tables and their indexes as package variables.
type Table[M proto.Message] struct {
	prefix  string
	key     func(M) Key
	indexes []*Index[M]

	pack   func(*Tx, M) M // nil unless the table is Packed
	unpack func(*Tx, M) error
}

// NewTable declares a table. The name is stored in every key, so keep it short
// and never change it.
func NewTable[M proto.Message](name string, key func(M) Key) *Table[M] {
	return &Table[M]{prefix: declare(name), key: key}
}

// NewSeries declares a table that grows large, with each new key after the last.
// It is kept in files of its own, which are seldom written again.
func NewSeries[M proto.Message](name string, key func(M) Key) *Table[M] {
	t := NewTable(name, key)
	declareSeries(t.prefix)
	return t
}

// Packed has the table store what pack makes of each row, and pass what it reads through unpack,
// whose error fails the transaction. pack must not change its argument, nor any field of a key.
func (t *Table[M]) Packed(pack func(*Tx, M) M, unpack func(*Tx, M) error) *Table[M] {
	t.pack, t.unpack = pack, unpack
	return t
}

// Get returns the row under key, or ErrNotFound.
func (t *Table[M]) Get(tx *Tx, key Key) (M, error) {
	row, err := t.getPacked(tx, key)
	if err != nil {
		return row, err
	}
	return row, t.unpackRow(tx, row)
}

func (t *Table[M]) unpackRow(tx *Tx, row M) error {
	if t.unpack == nil {
		return nil
	}
	if err := t.unpack(tx, row); err != nil {
		return tx.fail(fmt.Errorf("read %q: %w", t.prefix+string(t.key(row)), err))
	}
	return nil
}

func (t *Table[M]) getPacked(tx *Tx, key Key) (row M, err error) {
	err = tx.read(t.prefix+string(key), func(b []byte) error {
		row, err = decodeRow[M](b)
		return err
	})
	return row, err
}

// Has reports whether there is a row under key.
func (t *Table[M]) Has(tx *Tx, key Key) bool {
	return tx.read(t.prefix+string(key), func([]byte) error { return nil }) == nil
}

// Put stores row, in place of any with the same key, and updates the indexes.
func (t *Table[M]) Put(tx *Tx, row M) {
	key := t.key(row)
	t.reindex(tx, key, row, true)
	if t.pack != nil {
		row = t.pack(tx, row)
	}
	putRow(tx, t.prefix+string(key), row)
}

// Delete removes the row under key, if there is one.
func (t *Table[M]) Delete(tx *Tx, key Key) {
	var none M
	t.reindex(tx, key, none, false)
	tx.delete(t.prefix + string(key))
}

// Scan yields the rows in r.
func (t *Table[M]) Scan(tx *Tx, r Range) iter.Seq[M] {
	return func(yield func(M) bool) {
		for _, row := range scanRows[M](tx, t.prefix, r) {
			if t.unpackRow(tx, row) != nil || !yield(row) {
				return
			}
		}
	}
}

// ScanPacked is Scan, but yields the rows as they are stored, for a caller that passes over most of them.
func (t *Table[M]) ScanPacked(tx *Tx, r Range) iter.Seq[M] {
	return func(yield func(M) bool) {
		for _, row := range scanRows[M](tx, t.prefix, r) {
			if !yield(row) {
				return
			}
		}
	}
}

// All is the topic of every row of the table.
func (t *Table[M]) All() Topic { return Topic(t.prefix) }

// Row is the topic of the row under key.
func (t *Table[M]) Row(key Key) Topic { return Topic(t.prefix + string(key)) }

func (t *Table[M]) reindex(tx *Tx, key Key, row M, present bool) {
	if len(t.indexes) == 0 {
		return
	}
	old, err := t.getPacked(tx, key)
	for _, ix := range t.indexes {
		var before, after string
		if err == nil {
			before = ix.entry(old)
		}
		if present {
			after = ix.entry(row)
		}
		if before == after {
			continue
		}
		if before != "" {
			tx.delete(before)
		}
		if after != "" {
			tx.put(after, []byte(key))
		}
	}
}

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

func putRow(tx *Tx, key string, row proto.Message) {
	b, err := proto.Marshal(row)
	if err != nil {
		_ = tx.fail(fmt.Errorf("write %q: %w", key, err))
		return
	}
	tx.put(key, b)
}

func decodeRow[M proto.Message](b []byte) (M, error) {
	var none M
	row := none.ProtoReflect().New().Interface().(M)
	return row, proto.Unmarshal(b, row)
}

func scanRows[M proto.Message](tx *Tx, prefix string, r Range) iter.Seq2[string, M] {
	return func(yield func(string, M) bool) {
		for key, value := range tx.scan(prefix, r) {
			row, err := decodeRow[M](value)
			if err != nil {
				_ = tx.fail(fmt.Errorf("read %q: %w", key, err))
				return
			}
			if !yield(key, row) {
				return
			}
		}
	}
}
