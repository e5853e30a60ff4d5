// Package storetest gives the kernel's tests a store in memory.
package storetest

import (
	"testing"

	"github.com/cellward/cellward/raftstore"
)

// Open returns a store that leads, and is closed when the test ends.
func Open(t testing.TB) *raftstore.Store {
	t.Helper()
	store, err := raftstore.NewMemory().Open(raftstore.Config{Cell: "test", Node: "only"})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = store.Close() })
	return store
}

// Update runs a transaction that must succeed.
func Update(t testing.TB, store *raftstore.Store, fn func(*raftstore.Tx) error) {
	t.Helper()
	if err := store.Update(t.Context(), fn); err != nil {
		t.Fatal(err)
	}
}
