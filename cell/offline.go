package cell

import (
	"context"
	"fmt"
	"io"
	"os"

	"google.golang.org/protobuf/proto"

	"github.com/cellward/cellward/cell/internal/kernel/identity"
	"github.com/cellward/cellward/did"
	"github.com/cellward/cellward/raftstore"
)

// Init has the waiting node whose cluster port is at addr found its cell. It
// returns the cell's name, and those on the node's join list that did not answer.
// It is refused if those could be the majority of an earlier cell.
func Init(ctx context.Context, addr, secretFile string) (cell string, silent []string, err error) {
	return foundAt(ctx, addr, secretFile, false)
}

// ErrWrongSecret is in the error when a node or a backup is of another secret.
var ErrWrongSecret = raftstore.ErrWrongKey

// InitAlone is Init for a node whose fellows have never run, however few of them answer.
func InitAlone(ctx context.Context, addr, secretFile string) (cell string, silent []string, err error) {
	return foundAt(ctx, addr, secretFile, true)
}

func foundAt(ctx context.Context, addr, secretFile string, alone bool) (cell string, silent []string, err error) {
	secret, err := ReadSecret(secretFile)
	if err != nil {
		return "", nil, err
	}
	return raftstore.FoundAt(ctx, addr, secret.ClusterKey(), alone)
}

// Inspect returns the names of the cell and the node that dir belongs to. They
// are empty if it has none yet.
func Inspect(dir string) (cell, node string, err error) { return raftstore.Inspect(dir) }

// A BackupReport describes a backup that is whole.
type BackupReport struct {
	Cell      string `json:"cell"`
	DID       string `json:"did"`
	Epoch     uint64 `json:"epoch"`
	Encrypted bool   `json:"encrypted"`
	Rows      uint64 `json:"rows"`
}

// VerifyBackup reads a backup to its end, and checks that it is whole and that the secret opens the cell's key
// in it. It passes each key and value to use, which must not keep them.
func VerifyBackup(r io.Reader, secret did.Secret, use func(key, value []byte)) (report BackupReport, err error) {
	var sealed identity.Sealed
	header, err := raftstore.ReadBackup(r, secret.ClusterKey(), func(key, value []byte) error {
		report.Rows++
		use(key, value)
		if raftstore.Topic(key) != identity.Table.Row("") {
			return nil
		}
		return proto.Unmarshal(value, &sealed)
	})
	if err != nil {
		return report, err
	}
	if _, err := sealed.Unseal(secret); err != nil {
		return report, err
	}
	return BackupReport{header.Cell, sealed.Did, header.Epoch, header.Encrypted(), report.Rows}, nil
}

// Restore rebuilds a cell of one node in an empty directory, and returns its
// name. A torn backup or a wrong secret is refused before anything is written.
func Restore(backup, dir, secretFile string) (string, error) {
	cfg := Config{Dir: dir, SecretFile: secretFile}
	secret, err := ReadSecret(cfg.secretPath())
	if err != nil {
		return "", err
	}
	f, err := os.Open(backup)
	if err != nil {
		return "", fmt.Errorf("read the backup: %w", err)
	}
	defer f.Close()
	name, err := raftstore.Restore(dir, cfg.ownFiles(), secret.ClusterKey(), f)
	if err != nil {
		return "", fmt.Errorf("restore %s: %w", backup, err)
	}
	return name, nil
}

// Recover makes a cell of one node from the directory of a stopped survivor,
// and returns its name.
func Recover(dir, secretFile string) (string, error) {
	secret, err := ReadSecret(Config{Dir: dir, SecretFile: secretFile}.secretPath())
	if err != nil {
		return "", err
	}
	return raftstore.Recover(dir, secret.ClusterKey())
}
