package client

import (
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/cellward/cellward/did"
)

// LoadKey returns the key in a file, which it first creates, for its owner alone,
// if there is none. The file holds the key's seed in hexadecimal.
func LoadKey(path string) (*did.Key, error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		if err = createKey(path); err == nil || errors.Is(err, fs.ErrExist) {
			text, err = os.ReadFile(path)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("load the key in %s: %w", path, err)
	}
	seed, err := hex.DecodeString(strings.TrimSpace(strings.TrimPrefix(string(text), "\ufeff")))
	if err != nil || len(seed) != 32 {
		return nil, fmt.Errorf("%s is not a key file, which has 64 hexadecimal digits", path)
	}
	return did.KeyFromSeed(seed)
}

// createKey links a whole file into place, so processes that start together get one key.
func createKey(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	f, err := os.CreateTemp(filepath.Dir(path), ".key")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(f.Name()) }()
	_, err = fmt.Fprintf(f, "%x\n", did.NewKey().Seed())
	if err := errors.Join(err, f.Sync(), f.Close()); err != nil {
		return err
	}
	return os.Link(f.Name(), path)
}
