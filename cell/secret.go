package cell

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/cellward/cellward/cell/internal/node/rotation"
	"github.com/cellward/cellward/did"
	"github.com/cellward/cellward/did/atomicfile"
	"github.com/cellward/cellward/raftstore"
)

const (
	secretFileBytes = 64 << 10
	secretRecheck   = 100 * time.Millisecond
)

// ReadSecret reads a cell's secret from a file.
func ReadSecret(path string) (did.Secret, error) {
	f, err := os.Open(path)
	if err != nil {
		return did.Secret{}, fmt.Errorf("read the cell's secret: %w", err)
	}
	defer f.Close()
	text, err := io.ReadAll(io.LimitReader(f, secretFileBytes+1))
	if err == nil && len(text) > secretFileBytes {
		err = errors.New("it is too large to be one")
	}
	var secret did.Secret
	if err == nil {
		secret, err = did.ParseSecret(text)
	}
	if err != nil {
		return did.Secret{}, fmt.Errorf("read the cell's secret from %s: %w", path, err)
	}
	return secret, nil
}

// A secretFile is the rotation.Keeper of a node with files.
type secretFile struct{ path, dir string }

func (f secretFile) Read() (did.Secret, error) { return ReadSecret(f.path) }

// Replace keeps the old secret in the node's directory, since the backups that were taken under it need it.
func (f secretFile) Replace(next did.Secret) error {
	old, err := f.Read()
	if err != nil || old.Fingerprint() == next.Fingerprint() {
		return err
	}
	retired := filepath.Join(f.dir, SecretFile+".retired-"+old.Fingerprint()[:8])
	if err := atomicfile.WritePrivate(retired, old.Text()); err != nil {
		return err
	}
	return atomicfile.WritePrivate(f.path, next.Text())
}

func (cfg Config) secretStore() rotation.Keeper {
	if cfg.memory != nil {
		return cfg.memory.secrets
	}
	return secretFile{cfg.secretPath(), cfg.Dir}
}

// findSecret returns the cell's secret. A node founds a cell only when it has
// nobody to join and there is no secret yet, so a wiped node never founds a
// second one; in that case the secret is new, and not yet written.
func findSecret(ctx context.Context, cfg Config) (secret did.Secret, found bool, err error) {
	cell, _, err := raftstore.Inspect(cfg.Dir)
	if err != nil {
		return secret, false, err
	}
	path := cfg.secretPath()
	for told := false; ; told = true {
		secret, err = ReadSecret(path)
		switch {
		case !errors.Is(err, fs.ErrNotExist):
			return secret, false, err
		case cell != "":
			return secret, false, fmt.Errorf("%s belongs to cell %s, whose secret is not at %s; point --secret-file at it",
				cfg.Dir, cell, path)
		case len(cfg.Join) == 0:
			return did.NewSecret(), true, nil
		case !told:
			cfg.Logger.Warn("waiting for the cell's secret, which joining needs: copy it from another node, "+
				"or for a new cell write 32 or more random characters there", "path", path)
		}
		select {
		case <-time.After(secretRecheck):
		case <-ctx.Done():
			return secret, false, ctx.Err()
		}
	}
}
