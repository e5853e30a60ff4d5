package raftstore

import (
	"encoding/binary"
	"errors"
	"fmt"
)

// A Counter holds numbers under keys. A number that was never set is zero.
type Counter struct{ prefix string }

// NewCounter declares a counter. The name follows the rule of [NewTable].
func NewCounter(name string) *Counter { return &Counter{prefix: declare(name)} }

// All is the topic of every number of the counter.
func (c *Counter) All() Topic { return Topic(c.prefix) }

// Get returns the number under key.
func (c *Counter) Get(tx *Tx, key Key) (n uint64) {
	// Any fault but a missing key is kept by the transaction.
	_ = tx.read(c.prefix+string(key), func(b []byte) error {
		var size int
		n, size = binary.Uvarint(b)
		if size <= 0 {
			return errors.New("not a number")
		}
		return nil
	})
	return n
}

// Add changes the number under key by delta and returns the result. Going
// below zero fails the transaction.
func (c *Counter) Add(tx *Tx, key Key, delta int64) uint64 {
	n := int64(c.Get(tx, key)) + delta
	if n < 0 {
		_ = tx.fail(fmt.Errorf("counter %s%q would fall below zero", c.prefix, key))
		return 0
	}
	if n == 0 { // the key may be a word that is to leave no trace
		tx.delete(c.prefix + string(key))
	} else {
		tx.put(c.prefix+string(key), binary.AppendUvarint(nil, uint64(n)))
	}
	return uint64(n)
}
