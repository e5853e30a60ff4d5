package peer

import (
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/cellward/cellward/cell/internal/kernel"
	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/storetest"
	"github.com/cellward/cellward/did"
	"github.com/cellward/cellward/raftstore"
)

func TestOnePeersBacklogIsBoundedAndBoundsNoOther(t *testing.T) {
	store := storetest.Open(t)
	storetest.Update(t, store, func(tx *raftstore.Tx) error {
		peers.Put(tx, &Peer{Name: "two", Why: "dark"})
		peers.Put(tx, &Peer{Name: "three"})
		awayCount.Add(tx, raftstore.Text("two"), 99_999)
		return nil
	})
	router := &Router{Env: &kernel.Env{Asks: new(ask.Manager)}}
	for seq, c := range []struct {
		home string
		want codes.Code
	}{{"two", codes.OK}, {"two", codes.ResourceExhausted}, {"three", codes.OK}} {
		err := store.Update(t.Context(), func(tx *raftstore.Tx) error {
			return router.Deliver(tx, &ask.Ask{Seq: uint64(seq + 1), Home: c.home})
		})
		if status.Code(err) != c.want {
			t.Errorf("ask %d, for %s, got %v", seq+1, c.home, err)
		}
	}
}

// Another implementation must derive the same id. The value is from Python's hashlib and base64.
func TestHomeID(t *testing.T) {
	if got := homeID(did.DID("did:key:z6Mk"), "ask"); got != "bywvsxc3ceyr6dr6wczjmrcd" {
		t.Fatal(got)
	}
}
