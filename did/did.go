// Package did holds Cellward's identities: Ed25519 keys, their did:key names,
// the cell's secret, and the sealing of other secrets under it.
//
// Keys and secrets keep their bytes inside closures, which fmt, slog and
// encoding/json cannot see into even from an unexported field.
package did

import (
	"bytes"
	"crypto/ed25519"
	"errors"
	"fmt"
	"strings"

	"github.com/multiformats/go-multibase"
)

// A DID names an Ed25519 public key, as did:key:z6Mk….
type DID string

const (
	method = "did:key:"
	// didLength is the same for every Ed25519 key. It is checked first because
	// base58 takes quadratic time to decode.
	didLength = len(method) + 48
)

var (
	ed25519Codec = []byte{0xed, 0x01} // the multicodec ed25519-pub, as a varint
	base58       = multibase.MustNewEncoder(multibase.Base58BTC)

	errBadSignature = errors.New("the signature does not match")
)

// Parse checks that s, without surrounding white space, is an Ed25519 did:key.
func Parse(s string) (DID, error) {
	d := DID(strings.TrimSpace(s))
	if _, err := d.PublicKey(); err != nil {
		return "", err
	}
	return d, nil
}

func fromPublicKey(public ed25519.PublicKey) DID {
	return DID(method + base58.Encode(append(bytes.Clone(ed25519Codec), public...)))
}

// PublicKey returns the key that d names.
func (d DID) PublicKey() (ed25519.PublicKey, error) {
	if len(d) == didLength && strings.HasPrefix(string(d), method+"z") {
		_, raw, err := multibase.Decode(string(d[len(method):]))
		if public, ok := bytes.CutPrefix(raw, ed25519Codec); err == nil && ok && len(public) == ed25519.PublicKeySize {
			return public, nil
		}
	}
	return nil, fmt.Errorf("%.80q is not an Ed25519 did:key, which starts with did:key:z6Mk and has %d characters",
		string(d), didLength)
}

// Verify checks that d's key made sig over these canonical bytes, for this purpose.
func (d DID) Verify(purpose string, canonical, sig []byte) error {
	public, err := d.PublicKey()
	if err != nil {
		return err
	}
	if !ed25519.Verify(public, signedBytes(purpose, canonical), sig) {
		return errBadSignature
	}
	return nil
}

// signedBytes is what a signature covers. Naming the purpose keeps a signature
// made for one use from being presented for another.
func signedBytes(purpose string, canonical []byte) []byte {
	const prefix = "cellward/"
	b := make([]byte, 0, len(prefix)+len(purpose)+1+len(canonical))
	b = append(append(b, prefix...), purpose...)
	return append(append(b, '\n'), canonical...)
}
