package did

import (
	"crypto/ecdh"
	"crypto/ed25519"
	"crypto/hkdf"
	"crypto/hpke"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const minSecretLength = 16

// ErrWrongSecret means that a data key was wrapped under another secret.
var ErrWrongSecret = errors.New("this is not the cell's secret")

// A Secret is the cell's secret: what an operator keeps in a file and gives to
// every node. It comes from NewSecret or ParseSecret; the zero value is not one.
type Secret struct {
	text func() string
}

// NewSecret returns 256 random bits, as hexadecimal text.
func NewSecret() Secret {
	return secretOf(hex.EncodeToString(random()))
}

func secretOf(text string) Secret {
	return Secret{text: func() string { return text }}
}

// ParseSecret reads a secret file: any text of at least 16 characters. A byte
// order mark, UTF-16 with one, CRLF and surrounding white space make no
// difference. Its errors never quote the text.
func ParseSecret(text []byte) (Secret, error) {
	const advice = "make one with `openssl rand -hex 32`"
	s, _, err := transform.String(textunicode.BOMOverride(transform.Nop), string(text))
	// RuneError matches invalid UTF-8, and what the decoder puts for invalid UTF-16.
	if err != nil || strings.ContainsRune(s, utf8.RuneError) || strings.ContainsRune(s, 0) {
		return Secret{}, errors.New("the secret is not text; " + advice)
	}
	s = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(s)
	s = strings.TrimFunc(s, func(r rune) bool { return unicode.IsSpace(r) || r == '\uFEFF' })
	if n := utf8.RuneCountInString(s); n < minSecretLength {
		return Secret{}, fmt.Errorf("the secret has %d characters and needs at least %d; %s", n, minSecretLength, advice)
	}
	return secretOf(s), nil
}

// Text returns the contents of a file that holds s.
func (s Secret) Text() []byte { return []byte(s.text() + "\n") }

// Key returns the signing key that every holder of s derives for this purpose.
func (s Secret) Key(purpose string) *Key {
	return newKey(s.derive("key/" + purpose))
}

// Wrap seals a data key under s.
func (s Secret) Wrap(k *DataKey) []byte {
	return s.wrappingKey().Seal(wrapLabel, k.raw())
}

// Unwrap opens what Wrap returned. It fails with ErrWrongSecret if that was
// made with another secret or has been changed.
func (s Secret) Unwrap(wrapped []byte) (*DataKey, error) {
	raw, err := s.wrappingKey().Open(wrapLabel, wrapped)
	switch {
	case errors.Is(err, errUnsealed), err == nil && !isDataKey(raw):
		return nil, ErrWrongSecret
	case err != nil:
		return nil, fmt.Errorf("unwrap data key: %w", err)
	}
	return dataKeyOf(raw), nil
}

func isDataKey(raw []byte) bool { return len(raw) > 0 && len(raw)%dataKeySize == 0 }

var recipientKEM = hpke.DHKEM(ecdh.X25519())

// Recipient returns a public key, with which a data key can be wrapped for s by someone who does not have s.
func (s Secret) Recipient() []byte { return s.recipientKey().PublicKey().Bytes() }

func (s Secret) recipientKey() hpke.PrivateKey {
	return must(recipientKEM.DeriveKeyPair(s.derive("recipient/v1")))
}

// WrapFor seals a data key for the secret that has a Recipient.
func WrapFor(recipient []byte, k *DataKey) ([]byte, error) {
	public, err := recipientKEM.NewPublicKey(recipient)
	if err != nil {
		return nil, err
	}
	return hpke.Seal(public, hpke.HKDFSHA256(), hpke.AES256GCM(), []byte(wrapLabel), k.raw())
}

// UnwrapSent is Unwrap for what WrapFor returned.
func (s Secret) UnwrapSent(wrapped []byte) (*DataKey, error) {
	raw, err := hpke.Open(s.recipientKey(), hpke.HKDFSHA256(), hpke.AES256GCM(), []byte(wrapLabel), wrapped)
	if err != nil || !isDataKey(raw) {
		return nil, ErrWrongSecret
	}
	return dataKeyOf(raw), nil
}

// ClusterKey returns what the nodes that have s know each other by.
func (s Secret) ClusterKey() ed25519.PrivateKey { return s.Key("cluster/v1").private() }

// Fingerprint names s, and gives nothing of it away. It is the public half of its ClusterKey, in hex.
func (s Secret) Fingerprint() string {
	return hex.EncodeToString(s.ClusterKey().Public().(ed25519.PublicKey))
}

func (s Secret) String() string { return "a cell's secret" }

const wrapLabel = "data-key"

func (s Secret) wrappingKey() *DataKey { return dataKeyOf(s.derive("wrap/v1")) }

func (s Secret) derive(info string) []byte {
	return must(hkdf.Key(sha256.New, []byte(s.text()), []byte("cellward/secret/v1"), info, 32))
}

// must is for constructors that fail only on sizes, which are constants here.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
