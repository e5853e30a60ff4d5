package did

import (
	"crypto/ed25519"
	"crypto/rand"
	"fmt"
)

// A Key is an Ed25519 private key. It prints as its DID and is safe for
// concurrent use.
type Key struct {
	did     DID
	private func() ed25519.PrivateKey
}

// NewKey returns a random key.
func NewKey() *Key {
	return newKey(random())
}

// KeyFromSeed returns the key of a 32-byte RFC 8032 seed.
func KeyFromSeed(seed []byte) (*Key, error) {
	if len(seed) != ed25519.SeedSize {
		return nil, fmt.Errorf("a key's seed has %d bytes, not %d", ed25519.SeedSize, len(seed))
	}
	return newKey(seed), nil
}

func newKey(seed []byte) *Key {
	private := ed25519.NewKeyFromSeed(seed)
	return &Key{
		did:     fromPublicKey(private.Public().(ed25519.PublicKey)),
		private: func() ed25519.PrivateKey { return private },
	}
}

// Seed returns a copy of the secret from which KeyFromSeed rebuilds k.
func (k *Key) Seed() []byte { return k.private().Seed() }

// DID returns the name of k's public half.
func (k *Key) DID() DID { return k.did }

// Sign signs "cellward/" + purpose + "\n" + canonical. A purpose is a constant
// such as "reply/v1".
func (k *Key) Sign(purpose string, canonical []byte) []byte {
	return ed25519.Sign(k.private(), signedBytes(purpose, canonical))
}

func (k *Key) String() string { return "key of " + string(k.did) }

// random returns as many bytes as a seed, a data key and a secret have.
func random() []byte {
	b := make([]byte, 32)
	rand.Read(b)
	return b
}
