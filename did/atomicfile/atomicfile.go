// Package atomicfile writes files whole or not at all: keys, secrets, seats, backups and exports.
//
// A file is written beside its path, where only its owner can read it. It is synced, takes the
// path in one step, and then its directory is synced.
package atomicfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// Private is the mode of a file that only its owner can read.
const Private fs.FileMode = 0o600

// Write puts what fill writes at path, in place of any file there. An error of fill is returned as it is.
func Write(path string, mode fs.FileMode, fill func(io.Writer) error) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file; name one", path)
	}
	return write(path, mode, fill, os.Rename)
}

// WritePrivate puts a Private file at path, in place of any there. It makes the directories that are missing.
func WritePrivate(path string, contents []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return Write(path, Private, Bytes(contents))
}

// CreatePrivate is WritePrivate for a file that must never be replaced. If path is taken, even by
// another process at the same moment, the error is fs.ErrExist.
func CreatePrivate(path string, contents []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return write(path, Private, Bytes(contents), os.Link)
}

// Bytes returns a fill for Write that writes contents.
func Bytes(contents []byte) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := w.Write(contents)
		return err
	}
}

func write(path string, mode fs.FileMode, fill func(io.Writer) error, place func(from, to string) error) error {
	f, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+"-*")
	if err != nil {
		return fmt.Errorf("write %s: %w", path, errors.Unwrap(err)) // without the temporary name
	}
	defer os.Remove(f.Name())
	defer f.Close()
	if err := fill(f); err != nil {
		return err
	}
	if err := finish(f, mode); err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	if err := place(f.Name(), path); err != nil {
		return err
	}
	return syncDir(filepath.Dir(path))
}

func finish(f *os.File, mode fs.FileMode) error {
	if mode != Private { // which it is already, on a file system that has modes
		if err := f.Chmod(mode); err != nil {
			return err
		}
	}
	if err := f.Sync(); err != nil {
		return err
	}
	return f.Close()
}

func syncDir(path string) error {
	dir, err := os.Open(path)
	if err == nil {
		defer dir.Close()
		err = dir.Sync()
	}
	// A directory cannot be synced on Windows, on some network file systems, or by one who may not list it.
	if errors.Is(err, fs.ErrPermission) || errors.Is(err, errors.ErrUnsupported) || errors.Is(err, syscall.EINVAL) {
		return nil
	}
	return err
}
