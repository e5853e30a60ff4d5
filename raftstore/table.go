package raftstore

import (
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
	prefix   string
	key      func(M) Key
	indexes  []*Index[M]
	settings bool // see NewSettings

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
	t.store(tx, key, t.indexed(tx, key), row)
}

// Add is Put for a key that is sure to have no row, as when a counter has just given it. That spares a read.
func (t *Table[M]) Add(tx *Tx, row M) {
	var none M
	t.store(tx, t.key(row), none, row)
}

func (t *Table[M]) store(tx *Tx, key Key, old, row M) {
	t.beforeWrite(tx, key, old, row)
	if t.pack != nil {
		row = t.pack(tx, row)
	}
	putRow(tx, t.prefix+string(key), row)
}

// Delete removes the row under key, if there is one.
func (t *Table[M]) Delete(tx *Tx, key Key) {
	var none M
	t.beforeWrite(tx, key, t.indexed(tx, key), none)
	tx.delete(t.prefix + string(key))
}

// Scan yields the rows in r.
func (t *Table[M]) Scan(tx *Tx, r Range) iter.Seq[M] {
	return func(yield func(M) bool) {
		for _, row := range t.scan(tx, r) {
			if t.unpackRow(tx, row) != nil || !yield(row) {
				return
			}
		}
	}
}

// ScanPacked is Scan, but yields the rows as they are stored, for a caller that passes over most of them.
func (t *Table[M]) ScanPacked(tx *Tx, r Range) iter.Seq[M] {
	return func(yield func(M) bool) {
		for _, row := range t.scan(tx, r) {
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

func (t *Table[M]) scan(tx *Tx, r Range) iter.Seq2[string, M] {
	if t.settings {
		return decodeRows[M](tx, tx.scanSettings(t.prefix, r))
	}
	return decodeRows[M](tx, tx.scan(t.prefix, r))
}

// indexed returns the row under key as the indexes have it, or nil.
func (t *Table[M]) indexed(tx *Tx, key Key) (row M) {
	if len(t.indexes) > 0 {
		row, _ = t.getPacked(tx, key) // any fault but a missing row is kept by the transaction
	}
	return row
}

// beforeWrite keeps what is derived from the table in step with it. Either row may be nil.
func (t *Table[M]) beforeWrite(tx *Tx, key Key, old, row M) {
	if t.settings {
		tx.noteSettingsWritten()
	}
	for _, ix := range t.indexes {
		before, after := ix.entry(old), ix.entry(row)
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

func decodeRows[M proto.Message](tx *Tx, stored iter.Seq2[string, []byte]) iter.Seq2[string, M] {
	return func(yield func(string, M) bool) {
		for key, value := range stored {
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
