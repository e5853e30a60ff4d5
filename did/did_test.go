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
)

func unhex(t *testing.T, s string) []byte {
	t.Helper()
	b, err := hex.DecodeString(s)
	if err != nil {
		t.Fatal(err)
	}
	return b
}

// Tests 1 to 3 of RFC 8032, section 7.1.
func TestRFC8032(t *testing.T) {
	for _, v := range []struct{ seed, public, message, signature string }{{
		"9d61b19deffd5a60ba844af492ec2cc44449c5697b326919703bac031cae7f60",
		"d75a980182b10ab7d54bfed3c964073a0ee172f3daa62325af021a68f707511a",
		"",
		"e5564300c360ac729086e2cc806e828a84877f1eb8e5d974d873e065224901555fb8821590a33bacc61e39701cf9b46bd25bf5f0595bbe24655141438e7a100b",
	}, {
		"4ccd089b28ff96da9db6c346ec114e0f5b8a319f35aba624da8cf6ed4fb8a6fb",
		"3d4017c3e843895a92b70aa74d1b7ebc9c982ccf2ec4968cc0cd55f12af4660c",
		"72",
		"92a009a9f0d4cab8720e820b5f642540a2b27b5416503f8fb3762223ebdb69da085ac1e43e15996e458f3613d0f11d8c387b2eaeb4302aeeb00d291612bb0c00",
	}, {
		"c5aa8df43f9f837bedb7442f31dcb7b166d38535076f094b85ce3a2e0b4458f7",
		"fc51cd8e6218a1a38da47ed00230f0580816ed13ba3303ac5deb911548908025",
		"af82",
		"6291d657deec24024827e69c3abe01a30ce548a284743a445e3680d7db5ac3ac18ff9b538d16f290ae67f760984dc6594a7c15e9716ed28dc027beceea1ec40a",
	}} {
		key := must(KeyFromSeed(unhex(t, v.seed)))
		if public, err := key.DID().PublicKey(); err != nil || hex.EncodeToString(public) != v.public {
			t.Errorf("public key = %x, %v; want %s", public, err, v.public)
		}
		if got := ed25519.Sign(key.private(), unhex(t, v.message)); hex.EncodeToString(got) != v.signature {
			t.Errorf("signature = %x, want %s", got, v.signature)
		}
		if got := key.Seed(); hex.EncodeToString(got) != v.seed {
			t.Errorf("seed = %x, want %s", got, v.seed)
		}
	}
}

// From test-vectors/ed25519-x25519.json of the did:key specification
// (w3c-ccg/did-method-key), whose seeds count up from zero.
var published = []DID{
	"did:key:z6MkiTBz1ymuepAQ4HEHYSF1H8quG5GLVVQR3djdX3mDooWp",
	"did:key:z6MkjchhfUsD6mmvni8mCdXHw216Xrm9bQe2mBH1P5RDjVJG",
	"did:key:z6MknGc3ocHs3zdPiJbnaaqDi58NGb4pk1Sp9WxWufuXSdxf",
	"did:key:z6MkvqoYXQfDDJRv8L4wKzxYeuKyVZBfi9Qo6Ro8MiLH3kDQ",
}

func TestPublishedDIDs(t *testing.T) {
	for i, want := range published {
		if got := must(KeyFromSeed(append(make([]byte, 31), byte(i)))).DID(); got != want {
			t.Errorf("seed %d gives %s, want %s", i, got, want)
		}
		if got, err := Parse(" " + string(want) + "\r\n"); err != nil || got != want {
			t.Errorf("Parse(%s) = %s, %v", want, got, err)
		}
	}
}

func TestBadDIDsAndSeedsAreRefused(t *testing.T) {
	good := string(published[0])
	for _, s := range []string{
		"", "did:key:", "did:web:example.com", good[:55], good + "1", good[:55] + "0", strings.ToUpper(good),
		"did:key:z6LShs9GGnqk85isEBzzshkuVWrVKsRp24GnDuHk8QWkARMW", // X25519
	} {
		if _, err := Parse(s); err == nil {
			t.Errorf("Parse(%q) succeeded", s)
		}
		if DID(s).Verify("reply/v1", nil, make([]byte, 64)) == nil {
			t.Errorf("%q verified a signature", s)
		}
	}
	if _, err := KeyFromSeed(make([]byte, 31)); err == nil {
		t.Error("a short seed made a key")
	}
}

// A key has one DID, so comparing DIDs compares keys.
func FuzzParse(f *testing.F) {
	for _, d := range published {
		f.Add(string(d))
	}
	f.Fuzz(func(t *testing.T, s string) {
		if d, err := Parse(s); err == nil && fromPublicKey(must(d.PublicKey())) != d {
			t.Fatalf("%q is a second spelling", d)
		}
	})
}

func TestSignatureCoversPurposeAndBytes(t *testing.T) {
	key, text := NewKey(), []byte(`{"a":1}`)
	sig := key.Sign("reply/v1", text)
	if !ed25519.Verify(must(key.DID().PublicKey()), []byte("cellward/reply/v1\n{\"a\":1}"), sig) {
		t.Error("the signature does not cover the documented bytes")
	}
	if err := key.DID().Verify("reply/v1", text, sig); err != nil {
		t.Error(err)
	}
	for name, err := range map[string]error{
		"another purpose": key.DID().Verify("token/v1", text, sig),
		"other bytes":     key.DID().Verify("reply/v1", []byte(`{"a":2}`), sig),
		"another key":     NewKey().DID().Verify("reply/v1", text, sig),
		"cut short":       key.DID().Verify("reply/v1", text, sig[:63]),
	} {
		if err == nil {
			t.Errorf("%s: verified", name)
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
