package client

import (
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/cellward/cellward/did"
	"github.com/cellward/cellward/did/atomicfile"
)

// LoadKey returns the key in a file, which it first creates, for its owner alone,
// if there is none. The file holds the key's seed in hexadecimal.
func LoadKey(path string) (*did.Key, error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		// Of processes that start together one creates it, and all read that one's key.
		err = atomicfile.CreatePrivate(path, fmt.Appendf(nil, "%x\n", did.NewKey().Seed()))
		if err == nil || errors.Is(err, fs.ErrExist) {
			text, err = os.ReadFile(path)
		}
	}
	if err == nil {
		text, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	}
	if err != nil {
		return nil, fmt.Errorf("load the key in %s: %w", path, err)
	}
	seed, err := hex.DecodeString(strings.TrimSpace(string(text)))
	if err != nil || len(seed) != 32 {
		return nil, fmt.Errorf("%s is not a key file, which has 64 hexadecimal digits", path)
	}
	return did.KeyFromSeed(seed)
}
