package raftstore

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"

	"github.com/cockroachdb/pebble/v2/vfs"
)

const tempSuffix = ".tmp"

func readJSON(fs vfs.FS, path string, v any) error {
	f, err := fs.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	b, err := io.ReadAll(f)
	if err == nil {
		err = json.Unmarshal(b, v)
	}
	if err != nil {
		return fmt.Errorf("read %s: %w", path, err)
	}
	return nil
}

// writeJSON replaces a file so that a crash leaves the old one or the new one.
func writeJSON(fs vfs.FS, path string, v any) error {
	b, err := json.MarshalIndent(v, "", "  ")
	if err != nil {
		return err
	}
	f, err := fs.Create(path+tempSuffix, vfs.WriteCategoryUnspecified)
	if err != nil {
		return err
	}
	_, err = f.Write(append(b, '\n'))
	if err == nil {
		err = f.Sync()
	}
	if err = errors.Join(err, f.Close()); err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	if err := fs.Rename(path+tempSuffix, path); err != nil {
		return err
	}
	return syncDir(fs, fs.PathDir(path))
}

func syncDir(fs vfs.FS, path string) error {
	dir, err := fs.OpenDir(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

// damage is the error for a directory that cannot be trusted.
type damage struct{ error }

// damaged explains why a directory cannot be read. It never advises wiping one
// whose only trouble is the machine's.
func damaged(dir string, cause error) error {
	switch {
	case errors.Is(cause, os.ErrPermission):
		return fmt.Errorf("cannot use %s (%w); it and all in it must belong to the user that runs the node", dir, cause)
	case errors.Is(cause, syscall.ENOSPC), errors.Is(cause, syscall.EDQUOT), errors.Is(cause, syscall.EROFS),
		errors.Is(cause, syscall.EMFILE), errors.Is(cause, syscall.ENOMEM):
		return fmt.Errorf("cannot use %s (%w); mend that, then start the node again", dir, cause)
	}
	return damage{
		fmt.Errorf("the data in %s is damaged (%w); if the cell's other nodes are well, empty the directory, "+
			"keeping the secret, and start this node with --join; if not, restore a backup", dir, cause),
	}
}
