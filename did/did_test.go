package did

import (
	"bytes"
	"crypto/ed25519"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"github.com/cellward/cellward/conformance/fixtures"
)

func unhex(t *testing.T, s string) []byte {
	t.Helper()
	b, err := hex.DecodeString(s)
	if err != nil {
		t.Fatal(err)
	}
	return b
}

type keyFixture struct {
	Keys []struct {
		Seed, Public fixtures.Hex
		DID          DID
	}
	Refused []struct{ Why, DID string }
}

func keyVectors(t testing.TB) (f keyFixture) {
	fixtures.Load(t, "did-key.json", &f)
	return f
}

func TestPublishedDIDs(t *testing.T) {
	for _, v := range keyVectors(t).Keys {
		if got := must(KeyFromSeed(v.Seed)).DID(); got != v.DID || !bytes.Equal(must(v.DID.PublicKey()), v.Public) {
			t.Errorf("seed %x gives %s, want %s and the key %x", v.Seed, got, v.DID, v.Public)
		}
		if got, err := Parse(" " + string(v.DID) + "\r\n"); err != nil || got != v.DID {
			t.Errorf("Parse(%s) = %s, %v", v.DID, got, err)
		}
	}
}

func TestBadDIDsAndSeedsAreRefused(t *testing.T) {
	for _, v := range keyVectors(t).Refused {
		if _, err := Parse(v.DID); err == nil || DID(v.DID).Verify("reply/v1", nil, make([]byte, 64)) == nil {
			t.Errorf("%s: %q was taken for a key", v.Why, v.DID)
		}
	}
	if _, err := KeyFromSeed(make([]byte, 31)); err == nil {
		t.Error("a short seed made a key")
	}
}

// A key has one DID, so comparing DIDs compares keys.
func FuzzParse(f *testing.F) {
	for _, v := range keyVectors(f).Keys {
		f.Add(string(v.DID))
	}
	f.Fuzz(func(t *testing.T, s string) {
		if d, err := Parse(s); err == nil && fromPublicKey(must(d.PublicKey())) != d {
			t.Fatalf("%q is a second spelling", d)
		}
	})
}

func TestSignatures(t *testing.T) {
	var f struct {
		RFC8032, Signed, Refused []struct {
			Seed, Public, Message, Signature fixtures.Hex
			Why, Purpose, Canonical          string
			DID                              DID
		}
	}
	fixtures.Load(t, "signatures.json", &f)
	for _, v := range f.RFC8032 {
		key := must(KeyFromSeed(v.Seed))
		public, signature := must(key.DID().PublicKey()), ed25519.Sign(key.private(), v.Message)
		if !bytes.Equal(public, v.Public) || !bytes.Equal(signature, v.Signature) || !bytes.Equal(key.Seed(), v.Seed) {
			t.Errorf("seed %x gives the key %x and the signature %x", v.Seed, public, signature)
		}
	}
	for _, v := range f.Signed {
		key, text := must(KeyFromSeed(v.Seed)), []byte(v.Canonical)
		if got := key.Sign(v.Purpose, text); !bytes.Equal(got, v.Signature) || key.DID().Verify(v.Purpose, text, got) != nil {
			t.Errorf("%s for %s is signed %x, want %x", text, v.Purpose, got, v.Signature)
		}
	}
	for _, v := range f.Refused {
		if v.DID.Verify(v.Purpose, []byte(v.Canonical), v.Signature) == nil {
			t.Errorf("%s: verified", v.Why)
		}
	}
}

func TestSecretsNeverPrint(t *testing.T) {
	raw := bytes.Repeat([]byte("S"), 32)
	key, secret, data := must(KeyFromSeed(raw)), must(ParseSecret(raw)), dataKeyOf(raw)
	unexported := struct {
		key    *Key
		secret Secret
		data   *DataKey
	}{key, secret, data}

	var out bytes.Buffer
	for _, v := range []any{key, *key, secret, &secret, data, *data, unexported, &unexported} {
		for _, verb := range []string{"%v", "%+v", "%#v", "%s", "%q", "%x", "%d"} {
			fmt.Fprintf(&out, verb+"\n", v)
		}
		slog.New(slog.NewTextHandler(&out, nil)).Info("", "v", v)
		slog.New(slog.NewJSONHandler(&out, nil)).Info("", "v", v)
		if err := json.NewEncoder(&out).Encode(v); err != nil {
			t.Fatal(err)
		}
	}
	for _, leak := range []string{"SSSSSS", "535353535353", "83 83 83", "0x53, 0x53", "U1NTU1NT"} {
		if strings.Contains(out.String(), leak) {
			t.Errorf("found %q in:\n%s", leak, &out)
		}
	}
}
