package did

import (
	"crypto/aes"
	"crypto/cipher"
	"errors"
	"fmt"
	"slices"
)

const (
	dataKeySize = 32
	// sealVersion leads every sealed value: AES-256-GCM with a random nonce.
	sealVersion = 1
)

var errUnsealed = errors.New("it was sealed under another key or label, or has been changed")

// A DataKey seals the secrets that a cell stores. The cell's Secret wraps it,
// so the secret can change without sealing everything again. It is safe for
// concurrent use.
type DataKey struct {
	raw func() []byte // the key that seals, and then each that it has replaced
}

// NewDataKey returns a random data key.
func NewDataKey() *DataKey { return dataKeyOf(random()) }

func dataKeyOf(raw []byte) *DataKey {
	return &DataKey{raw: func() []byte { return raw }}
}

// Renew returns a key that opens all that k does, and seals what k cannot open.
func (k *DataKey) Renew() *DataKey { return dataKeyOf(append(random(), k.raw()...)) }

// Seal encrypts plain. The label says what the value is and whose, so that one
// sealed value cannot be put in another's place.
func (k *DataKey) Seal(label string, plain []byte) []byte {
	return aead(k.raw()[:dataKeySize]).Seal([]byte{sealVersion}, nil, plain, []byte(label))
}

// Open decrypts what Seal returned for the same label.
func (k *DataKey) Open(label string, sealed []byte) ([]byte, error) {
	if len(sealed) == 0 {
		return nil, fmt.Errorf("open %q: it is empty", label)
	}
	if sealed[0] != sealVersion {
		return nil, fmt.Errorf("open %q: format %d is unknown, so it is damaged or from a newer release", label, sealed[0])
	}
	for key := range slices.Chunk(k.raw(), dataKeySize) {
		if plain, err := aead(key).Open(nil, nil, sealed[1:], []byte(label)); err == nil {
			return plain, nil
		}
	}
	return nil, fmt.Errorf("open %q: %w", label, errUnsealed)
}

func (k *DataKey) String() string { return "a data key" }

func aead(key []byte) cipher.AEAD {
	return must(cipher.NewGCMWithRandomNonce(must(aes.NewCipher(key))))
}
