package rpc

import (
	"crypto/sha256"
	"fmt"
	"testing"

	"github.com/cellward/cellward/cell/internal/kernel/storetest"
	"github.com/cellward/cellward/did/token"
	"github.com/cellward/cellward/raftstore"
)

func callBy(person string) *Call {
	return &Call{Seat: &token.Seat{Claims: token.Claims{Subject: person}}, Key: "k", Digest: make([]byte, sha256.Size)}
}

func TestAKeyIsOneCallersAndLastsThroughTheNextDay(t *testing.T) {
	store := storetest.Open(t)
	runs := 0
	once := func(tx *raftstore.Tx, c *Call) string {
		result, err := c.Once(tx, func() (string, error) { runs++; return fmt.Sprint("run ", runs), nil })
		if err != nil {
			t.Error(err)
		}
		return result
	}
	// age moves every receipt back a day.
	age := func(tx *raftstore.Tx) {
		for r := range receipts.Scan(tx, raftstore.Range{}) {
			receipts.Delete(tx, receiptKey(r.Day, r.Key))
			r.Day--
			receipts.Put(tx, r)
		}
	}
	storetest.Update(t, store, func(tx *raftstore.Tx) error {
		got := []string{once(tx, callBy("a")), once(tx, callBy("b")), once(tx, callBy("a"))}
		age(tx)
		sweep(tx, "", dayOf(tx.Now())-1)
		got = append(got, once(tx, callBy("a")))
		age(tx)
		got = append(got, once(tx, callBy("a")))
		if want := "[run 1 run 2 run 1 run 1 run 3]"; fmt.Sprint(got) != want {
			t.Errorf("got %v, want %v", got, want)
		}

		sweep(tx, "", dayOf(tx.Now())-1)
		left := 0
		for range receipts.Scan(tx, raftstore.Range{}) {
			left++
		}
		if left != 1 {
			t.Errorf("the sweep left %d receipts", left)
		}
		return nil
	})
}

func FuzzPageToken(f *testing.F) {
	f.Add("")
	f.Add(encodeToken(raftstore.Num(7)))
	f.Fuzz(func(t *testing.T, text string) {
		if key, ok := decodeToken(encodeToken(raftstore.Key(text))); !ok || string(key) != text {
			t.Fatalf("the key %q came back as %q", text, key)
		}
		if key, ok := decodeToken(text); ok && text != "" && encodeToken(key) != text {
			t.Fatalf("the token %q was taken for the key %q", text, key)
		}
	})
}
