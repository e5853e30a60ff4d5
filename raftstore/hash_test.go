package raftstore

import (
	"testing"

	"github.com/cockroachdb/pebble/v2"
)

func TestReplicasHashAlikeUntilOneDiffersByARow(t *testing.T) {
	c := newCluster(t, 3, nil)
	hashes := func() (a, b StateHash) {
		eventually(t, "two nodes have applied as far", func() bool {
			a = must(c.nodes[0].open().StateHash())
			b = must(c.nodes[1].open().StateHash())
			return a.Applied == b.Applied
		})
		return a, b
	}
	c.put("k", "v")
	if a, b := hashes(); a != b {
		t.Fatalf("got %v and %v", a, b)
	}
	db := must(c.nodes[1].open().state.acquire())
	defer db.release()
	check(t, db.Set([]byte("stray/row"), []byte("x"), pebble.NoSync))
	c.put("k", "later")
	eventually(t, "the node reads its state afresh", func() bool { return peek(c.nodes[1].open(), "k") == "later" })
	if a, b := hashes(); a == b {
		t.Fatalf("both have %v", a)
	}
}
