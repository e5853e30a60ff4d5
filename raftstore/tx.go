package raftstore

import (
	"fmt"
	"iter"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/cockroachdb/pebble/v2"
)

// A Tx is a transaction. It is valid only inside the function that it was
// passed to, which must do no I/O and must not start another transaction.
//
// Writes and scans return no error. A fault in one is kept, and fails the
// transaction when its function returns.
type Tx struct {
	base    pebble.Reader
	seeker  *pebble.Iterator  // over base, from the first fetch
	view    *readView         // of base; nil when updating
	overlay *overlay          // nil unless updating
	writes  map[string][]byte // nil unless updating; a nil value deletes
	size    int
	spared  int
	now     time.Time
	err     error

	wroteSettings bool

	savepoints int    // that are open
	undos      []undo // of the writes since the first of them
}

// Now returns the transaction's time. From one update to the next it never
// goes back, even across a change of leader.
func (tx *Tx) Now() time.Time { return tx.now }

// Full reports whether the transaction has written as much as one batch should. Whatever
// works through rows of any number or size stops there, and goes on in another.
func (tx *Tx) Full() bool { return tx.size+tx.spared >= batchBytes }

// NearLimit reports whether the transaction has written half of all that it may. It is for
// work that cannot go on in another, and so does all that it safely can in this one.
func (tx *Tx) NearLimit() bool { return tx.size+tx.spared >= txBytes/2 }

// Spare notes bytes that were worked through, and need not be written since the store has them.
// Full and NearLimit count them, so that a batch stays as short as if they had been.
func (tx *Tx) Spare(bytes int) { tx.spared += bytes }

// run calls fn and returns what should fail the transaction. A panic is a bug
// in one transaction, which has written nothing yet; it need not stop the node.
func (tx *Tx) run(fn func(*Tx) error) (err error) {
	defer func() {
		if tx.seeker != nil {
			_ = tx.seeker.Close() // fetch has had its error
		}
		if p := recover(); p != nil {
			err = fmt.Errorf("transaction panicked: %v\n%s", p, debug.Stack())
		}
	}()
	if err := fn(tx); tx.err == nil {
		return err
	}
	return tx.err
}

func (tx *Tx) fail(err error) error {
	if tx.err == nil {
		tx.err = err
	}
	return err
}

// uncommitted returns the newest write to key that is not in the base.
func (tx *Tx) uncommitted(key string) (value []byte, ok bool) {
	if value, ok := tx.writes[key]; ok {
		return value, true
	}
	return newestWrite(tx.overlay.inFlight(), key)
}

// read passes key's value to use, which must not keep it.
func (tx *Tx) read(key string, use func([]byte) error) error {
	value, ok := tx.writes[key]
	if !ok && tx.aboveCeiling(key) {
		return ErrNotFound
	}
	if !ok {
		value, ok = tx.overlay.get(key)
	}
	if !ok {
		value, ok = tx.view.get(key)
	}
	if !ok {
		var err error
		if value, err = tx.fetch(key); err != nil {
			return tx.fail(fmt.Errorf("read %q: %w", key, err))
		}
		tx.overlay.remember(key, value)
		tx.view.remember(key, value)
	}
	if value == nil {
		return ErrNotFound
	}
	if err := use(value); err != nil {
		return tx.fail(fmt.Errorf("read %q: %w", key, err))
	}
	return nil
}

// fetch returns the base's value for a key, or nil. It is valid until the next call.
// Pebble's own Get skips the last level's filters, so each new key would cost a read
// from disk once its table had outgrown the cache.
func (tx *Tx) fetch(key string) (value []byte, err error) {
	if tx.seeker == nil {
		if tx.seeker, err = tx.base.NewIter(&pebble.IterOptions{UseL6Filters: true}); err != nil {
			return nil, err
		}
	}
	if !tx.seeker.SeekPrefixGE([]byte(key)) { // a key's prefix is all of it
		return nil, tx.seeker.Error()
	}
	if value, err = tx.seeker.ValueAndErr(); value == nil {
		value = []byte{}
	}
	return value, err
}

// put takes ownership of value.
func (tx *Tx) put(key string, value []byte) {
	if value == nil {
		value = []byte{}
	}
	tx.write(key, value)
}

func (tx *Tx) delete(key string) { tx.write(key, nil) }

func (tx *Tx) write(key string, value []byte) {
	tx.size += len(key) + len(value)
	switch {
	case tx.writes == nil:
		_ = tx.fail(errReadOnly)
	case tx.size > txBytes:
		_ = tx.fail(fmt.Errorf("a transaction may write at most %d MiB", txBytes>>20))
	default:
		tx.noteUndo(key)
		tx.writes[key] = value
	}
}

// scan yields the keys and values in r, merging the base with what is not yet
// committed. A value is valid until the next one is yielded. Keys that the
// loop's own body adds are not yielded.
func (tx *Tx) scan(table string, r Range) iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		lower, upper := r.bounds(table)
		if lower >= upper {
			return
		}
		order := strings.Compare
		if r.Reverse {
			order = func(a, b string) int { return strings.Compare(b, a) }
		}
		newer := tx.uncommittedKeys(lower, upper)
		slices.SortFunc(newer, order)
		newer = slices.Compact(newer)

		emit := func(key string, stored []byte) bool {
			value, ok := tx.uncommitted(key)
			if !ok {
				return yield(key, stored)
			}
			return value == nil || yield(key, value)
		}
		for key, value := range tx.scanBase(lower, upper, r.Reverse) {
			for ; len(newer) > 0 && order(newer[0], key) <= 0; newer = newer[1:] {
				if newer[0] != key && !emit(newer[0], nil) {
					return
				}
			}
			if !emit(key, value) {
				return
			}
		}
		for _, key := range newer {
			if !emit(key, nil) {
				return
			}
		}
	}
}

func (tx *Tx) uncommittedKeys(lower, upper string) []string {
	var keys []string
	add := func(key string) {
		if lower <= key && key < upper {
			keys = append(keys, key)
		}
	}
	for key := range tx.writes {
		add(key)
	}
	for _, p := range tx.overlay.inFlight() {
		for _, key := range p.keys[tableOf(lower)] {
			add(key)
		}
	}
	return keys
}

func (tx *Tx) scanBase(lower, upper string, reverse bool) iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		it, err := tx.base.NewIter(&pebble.IterOptions{LowerBound: []byte(lower), UpperBound: []byte(upper)})
		if err != nil {
			_ = tx.fail(fmt.Errorf("scan %q: %w", lower, err))
			return
		}
		defer func() {
			if err := it.Close(); err != nil {
				_ = tx.fail(fmt.Errorf("scan %q: %w", lower, err))
			}
		}()
		first, next := it.First, it.Next
		if reverse {
			first, next = it.Last, it.Prev
		}
		for ok := first(); ok; ok = next() {
			// A value that cannot be read sets the iterator's error.
			value, err := it.ValueAndErr()
			if err != nil || !yield(string(it.Key()), value) {
				return
			}
		}
	}
}
