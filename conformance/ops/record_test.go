package ops

import (
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/cellward/cellward/conformance/harness"
	"github.com/cellward/cellward/did"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

// treeHash is the Merkle tree hash as RFC 6962 section 2.1 defines it.
func treeHash(leaves []string) [32]byte {
	if len(leaves) == 1 {
		return sha256.Sum256([]byte("\x00" + leaves[0]))
	}
	split := 1
	for split*2 < len(leaves) {
		split *= 2
	}
	left, right := treeHash(leaves[:split]), treeHash(leaves[split:])
	return sha256.Sum256(slices.Concat([]byte{1}, left[:], right[:]))
}

func signedBy(signer, statement string, signature []byte) bool {
	return ed25519.Verify(harness.Must(did.DID(signer).PublicKey()), []byte(statement), signature)
}

// This checks the record as a stranger would: from the doors, by the documented rules.
func TestTheRecordIsASignedMerkleLogFromTheFirstFact(t *testing.T) {
	t.Parallel()
	c := harness.NewCell(t, 1)
	for round := range 12 {
		c.AskAndWait(fmt.Sprint("remember that secret number ", round, " is in the drawer"))
		if round == 6 {
			c.Stop()
			c.Start()
		}
		checkpoint := harness.Must(c.GetCheckpoint(t.Context(), &cellwardv1.GetCheckpointRequest{}))
		var leaves []string
		for i, f := range c.Facts("")[:checkpoint.Size] {
			leaf := fmt.Sprintf(
				`{"at":%q,"chain":%s,"kind":%q,"marker":%q,"ref":%q,"scope":"u:one","seq":%d,"subject_sha256":%q}`,
				f.At.AsTime().Format("2006-01-02T15:04:05.000000000Z"), harness.Must(json.Marshal(f.Chain)), f.Kind,
				f.Marker, f.Ref, i+1, harness.HexHash(f.Subject))
			if leaf != f.Leaf || f.Marker == "" || f.Chain[0] != checkpoint.Did ||
				strings.Contains(f.Subject, "drawer") {
				t.Fatalf("fact %v should have the leaf %s, a marker, the cell's chain and nobody's words", f, leaf)
			}
			leaves = append(leaves, leaf)
		}
		statement := fmt.Sprintf("cellward/checkpoint/v1\n"+`{"did":%q,"epoch":1,"root":"%x","size":%d}`,
			checkpoint.Did, treeHash(leaves), len(leaves))
		if !signedBy(checkpoint.Did, statement, checkpoint.Signature) {
			t.Fatalf("the checkpoint %v does not sign %s", checkpoint, statement)
		}
	}
}

func TestAnAskHasItsFactsItsMarkerAndItsBodysSignature(t *testing.T) {
	t.Parallel()
	one, two := harness.NewPair(t, 1)
	for text, home := range map[string]*harness.Cell{"echo, here": one, "echo@two, there": two} {
		a := one.AskAndWait(text)
		echo := harness.Must(home.ListBodies(t.Context(), &cellwardv1.ListBodiesRequest{})).Bodies[0]
		statement := fmt.Sprintf("cellward/reply/v1\n"+`{"ask":%q,"reply_sha256":%q}`, a.ServedAs,
			harness.HexHash(a.Reply))
		if a.ServedBy != echo.Did || !signedBy(echo.Did, statement, a.ReplySignature) ||
			home.Get(&cellwardv1.Ask{Id: a.ServedAs}).Text != text {
			t.Errorf("%v is not signed by %v", a, echo)
		}
		var got []string
		for _, f := range one.Facts("") {
			if f.Marker == a.Marker {
				got = append(got, fmt.Sprint(f.Kind, f.Chain, f.Ref))
			}
		}
		want := []string{
			fmt.Sprint("ask.asked", []string{one.Status().Did, "owner"}, "asks/"+a.Id),
			fmt.Sprint("ask.replied", []string{home.Status().Did, echo.Did}, "asks/"+a.Id),
		}
		if !slices.Equal(got, want) {
			t.Errorf("marker %s is worn by %v, want %v", a.Marker, got, want)
		}
	}
}

func TestAsksFollowFromOneAnotherOnlySoFar(t *testing.T) {
	t.Parallel()
	one, _ := harness.NewPair(t, 1)
	for text, most := range map[string]int{"echo, deeper": 32, "echo@two, further": 8} {
		parent := ""
		for n := 1; n <= most+1; n++ {
			a := one.Ended(harness.Must(one.CreateAsk(t.Context(),
				&cellwardv1.CreateAskRequest{Text: text, Parent: parent})))
			if a.Parent != parent || (a.Status == "refused") != (n > most) {
				t.Fatalf("ask %d of %q is %v", n, text, a)
			}
			parent = a.Id
		}
		harness.WantWords(t, one.Get(&cellwardv1.Ask{Id: parent}).Reply, fmt.Sprint("at most ", most))
	}
}
