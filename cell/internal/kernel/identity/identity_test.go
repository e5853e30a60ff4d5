package identity

import (
	"bytes"
	"errors"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/cellward/cellward/cell/internal/kernel/storetest"
	"github.com/cellward/cellward/did"
	"github.com/cellward/cellward/did/token"
	"github.com/cellward/cellward/raftstore"
)

func TestOnlyTheSecretUnsealsACell(t *testing.T) {
	secret := did.NewSecret()
	sealed := NewSealed("one", secret)
	cell, err := sealed.Unseal(secret)
	if err != nil || string(cell.Key.DID()) != sealed.Did || cell.Scope != "u:one" {
		t.Fatalf("got %+v, %v", cell, err)
	}
	if stored, err := proto.Marshal(sealed); err != nil || bytes.Contains(stored, cell.Key.Seed()) {
		t.Errorf("the seed is stored in clear, or %v", err)
	}
	if _, err := sealed.Unseal(did.NewSecret()); err == nil {
		t.Error("another secret unseals it")
	}
}

func TestACellIsLoadedOnceItHasBootedInThisEpoch(t *testing.T) {
	store, secret := storetest.Open(t), did.NewSecret()
	loader, sealed := NewLoader(store, secret), NewSealed("one", secret)
	put := func(tx *raftstore.Tx) error {
		Table.Put(tx, sealed)
		return nil
	}
	if _, err := loader.Load(); !errors.Is(err, ErrNotBooted) {
		t.Errorf("an empty store gives %v", err)
	}
	storetest.Update(t, store, put)
	if _, err := loader.Load(); !errors.Is(err, ErrNotBooted) {
		t.Errorf("a cell of an earlier epoch gives %v", err)
	}
	sealed.Epoch = store.Epoch()
	storetest.Update(t, store, put)
	if cell, err := loader.Load(); err != nil || cell.Name != "one" || loader.Cell() != cell {
		t.Errorf("got %+v, %v", cell, err)
	}
}

func TestAScopeMayLeaveOutTheUniverse(t *testing.T) {
	cell := &Cell{Scope: "u:one"}
	for text, want := range map[string]token.Scope{
		"\tF:Ops\r\n\n": "u:one/f:ops", "f:ops/r:lab": "u:one/f:ops/r:lab", "u:two": "u:two", "ops": "",
	} {
		if got, err := cell.ParseScope(text); got != want || (err != nil) != (want == "") {
			t.Errorf("%q gives %q, %v", text, got, err)
		}
	}
}
