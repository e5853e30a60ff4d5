package did

import (
	"bytes"
	"encoding/binary"
	"errors"
	"strings"
	"testing"
	"unicode/utf16"
)

const phrase = "correct horse battery staple"

func asUTF16(order binary.AppendByteOrder, s string) string {
	var b []byte
	for _, unit := range utf16.Encode([]rune("\uFEFF" + s)) {
		b = order.AppendUint16(b, unit)
	}
	return string(b)
}

func TestSecretIsTheSameHoweverSaved(t *testing.T) {
	const clean = "première ligne 🔑\nsecond line"
	windows := strings.ReplaceAll(clean, "\n", "\r\n") + "\r\n"
	for _, saved := range []string{
		clean, windows, "\uFEFF" + windows, " \t" + clean + "\u00a0\n\n",
		asUTF16(binary.LittleEndian, windows), asUTF16(binary.BigEndian, windows),
	} {
		s, err := ParseSecret([]byte(saved))
		if err != nil {
			t.Errorf("%q: %v", saved, err)
		} else if got := string(s.Text()); got != clean+"\n" {
			t.Errorf("%q reads as %q", saved, got)
		}
	}
}

func TestBadSecrets(t *testing.T) {
	for text, want := range map[string]string{
		"":                                       "has 0 characters",
		"   fifteen letters   \n":                "has 15 characters",
		strings.Repeat("é", 15):                  "has 15 characters",
		phrase + "\xff":                          "not text",
		asUTF16(binary.LittleEndian, phrase)[2:]: "not text",
		asUTF16(binary.BigEndian, phrase) + "x":  "not text",
	} {
		if _, err := ParseSecret([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func FuzzParseSecret(f *testing.F) {
	f.Add(NewSecret().Text())
	f.Add([]byte(asUTF16(binary.LittleEndian, phrase+"\r\r\nmore")))
	f.Fuzz(func(t *testing.T, text []byte) {
		s, err := ParseSecret(text)
		if err != nil {
			return
		}
		if again, err := ParseSecret(s.Text()); err != nil || again.text() != s.text() {
			t.Fatalf("%q does not survive being written and read: %v", text, err)
		}
	})
}

// These bytes were made with Python's hmac and cryptography packages. Stores and
// backups hold such values, so every release must read them.
func TestStoredFormats(t *testing.T) {
	secret := must(ParseSecret([]byte(phrase)))
	got := secret.Key("cluster").Seed()
	if !bytes.Equal(got, unhex(t, "5046a0e17ef7965888da1b32f53828779f5086854e901231e8bbe4ee8bf2bae4")) {
		t.Errorf("derived seed = %x", got)
	}
	key, err := secret.Unwrap(unhex(t,
		"010000000000000000000000005761604aa92025724d8132fad4ae3aa02069b0356075eb569dc2b1a5f750f2bef7efaed5fa30c1b2af42b11f7cd053d2"))
	if err != nil {
		t.Fatal(err)
	}
	plain, err := key.Open("label", unhex(t, "0100000000000000000000000066d9d9b2da152dae594e6063e1d40685d49f0f8c8a"))
	if err != nil || string(plain) != "hello" {
		t.Errorf("opened %q, %v", plain, err)
	}
}

func TestChangingTheSecretKeepsWhatIsSealed(t *testing.T) {
	before, after, key := NewSecret(), NewSecret(), NewDataKey()
	sealed := key.Seal("seed", []byte("kept"))
	rewrapped := after.Wrap(must(before.Unwrap(before.Wrap(key))))
	if _, err := before.Unwrap(rewrapped); !errors.Is(err, ErrWrongSecret) {
		t.Errorf("the old secret got %v, want ErrWrongSecret", err)
	}
	if plain, err := must(after.Unwrap(rewrapped)).Open("seed", sealed); err != nil || string(plain) != "kept" {
		t.Errorf("opened %q, %v", plain, err)
	}
}

func TestOpenRefusesAnyChange(t *testing.T) {
	key := NewDataKey()
	sealed := key.Seal("a", []byte("plain"))
	if bytes.Equal(sealed, key.Seal("a", []byte("plain"))) {
		t.Error("sealing twice gave the same bytes")
	}
	if _, err := key.Open("b", sealed); err == nil {
		t.Error("opened under another label")
	}
	for i := range sealed {
		changed := bytes.Clone(sealed)
		changed[i] ^= 1
		for _, bad := range [][]byte{changed, sealed[:i]} {
			if _, err := key.Open("a", bad); err == nil {
				t.Errorf("opened %x", bad)
			}
		}
	}
}
