// Package storetest gives the kernel's tests a real store of one node.
package storetest

import (
	"crypto/ed25519"
	"net"
	"testing"

	"github.com/cellward/cellward/raftstore"
)

// Open returns a store that leads, and is closed when the test ends.
func Open(t testing.TB) *raftstore.Store {
	t.Helper()
	ln, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	key := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	store, err := raftstore.Open(raftstore.Config{Dir: t.TempDir(), Cell: "test", Node: "only", Key: key, Listener: ln})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = store.Close() })
	if err := store.Found(t.Context()); err != nil {
		t.Fatal(err)
	}
	for {
		leader, tenure := store.Leader()
		if leader.Here {
			return store
		}
		select {
		case <-tenure.Done():
		case <-store.Done():
			t.Fatal(store.Err())
		}
	}
}

// Update runs a transaction that must succeed.
func Update(t testing.TB, store *raftstore.Store, fn func(*raftstore.Tx) error) {
	t.Helper()
	if err := store.Update(t.Context(), fn); err != nil {
		t.Fatal(err)
	}
}
