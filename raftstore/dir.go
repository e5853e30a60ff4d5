package raftstore

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/cockroachdb/pebble/v2/vfs"
)

const identityFile = "node.json"

// An identity is the contents of identityFile: whose directory this is.
type identity struct {
	Format int    `json:"format"`
	ID     string `json:"id"` // random for each directory; this node's Raft ID

	// The rest is empty until the node has founded or joined a cell.
	Cell    string `json:"cell,omitempty"`
	Name    string `json:"name,omitempty"`
	Cluster string `json:"cluster,omitempty"` // random for each founding
	Epoch   uint64 `json:"epoch,omitempty"`   // rises when the cell is rebuilt
	Key     string `json:"key,omitempty"`     // the public half of Config.Key
	Addr    string `json:"addr,omitempty"`    // advertised when the node last ran
	Keys    Keys   `json:"keys,omitzero"`

	// Scrubbed is the last Scrub that has reached these files.
	Scrubbed uint64 `json:"scrubbed,omitempty"`

	// Rebuilt marks a state from Restore or Recover that has no Raft log yet.
	Rebuilt bool `json:"rebuilt,omitempty"`
	// Recovering marks a state that may hold entries that were never committed,
	// and so must not rejoin the old cell.
	Recovering bool `json:"recovering,omitempty"`
}

func (id identity) member() bool { return id.Cluster != "" }

func newID() string { return strings.ToLower(rand.Text()[:16]) }

// check says why a node configured as cfg may not use this directory.
func (id identity) check(cfg Config) error {
	switch {
	case !id.member():
		return nil
	case !id.admits(cfg.Key):
		return fmt.Errorf("%w: %s belongs to cell %s, which has another; point --secret-file at that cell's secret",
			ErrWrongKey, cfg.Dir, id.Cell)
	case id.Recovering:
		return fmt.Errorf("the recovery of %s was interrupted; run `cellward node recover` again", cfg.Dir)
	case id.Cell != cfg.Cell:
		return fmt.Errorf("%s belongs to cell %s, not %s; start it with --cell %s, or use another --dir",
			cfg.Dir, id.Cell, cfg.Cell, id.Cell)
	}
	return nil
}

// Inspect returns the names of the cell and the node that dir belongs to, or
// empty names if it belongs to none yet. It changes nothing.
func Inspect(dir string) (cell, node string, err error) {
	id, err := readIdentity(dir)
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return id.Cell, id.Name, err
}

func readIdentity(dir string) (identity, error) {
	// The format comes first, since a newer one may lay out the rest differently.
	var version struct{ Format int }
	path := filepath.Join(dir, identityFile)
	switch err := readJSON(vfs.Default, path, &version); {
	case errors.Is(err, fs.ErrNotExist):
		return identity{}, err
	case errors.Is(err, syscall.ENOTDIR):
		return identity{}, fmt.Errorf("%s is not a directory; use an empty directory for --dir", dir)
	case err != nil:
		return identity{}, damaged(dir, err)
	case version.Format > formatVersion:
		return identity{}, fmt.Errorf("%s has data format %d and this build reads up to %d; run a newer cellward on it",
			dir, version.Format, formatVersion)
	}
	var id identity
	if err := readJSON(vfs.Default, path, &id); err != nil || id.Format < 1 || id.ID == "" {
		return identity{}, foreign(dir, identityFile)
	}
	return id, nil
}

func (id identity) write(dir string) error {
	return writeJSON(vfs.Default, filepath.Join(dir, identityFile), id)
}

// lockDir creates dir if need be and locks it until the file is closed. The
// lock is on the directory itself, so taking it writes nothing there.
func lockDir(dir string) (*os.File, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("create the data directory: %w", err)
	}
	f, err := os.Open(dir)
	if err != nil {
		return nil, fmt.Errorf("open the data directory: %w", err)
	}
	if err := syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		_ = f.Close()
		if errors.Is(err, syscall.EWOULDBLOCK) {
			return nil,
				fmt.Errorf("%s is locked: another cellward process is using it; stop that one, or use another --dir", dir)
		}
		return nil, fmt.Errorf("lock %s: %w", dir, err)
	}
	return f, nil
}

// checkVacant refuses a directory that holds anything but the caller's own
// files, hidden files, logs and what a fresh file system starts with.
func checkVacant(dir string, own []string) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, e := range entries {
		switch name := e.Name(); {
		case isLog(name):
			return damaged(dir, errors.New(identityFile+" is missing"))
		case slices.Contains(own, name), name == "lost+found", name == identityFile+tempSuffix:
		case strings.HasSuffix(name, ".log"), strings.HasPrefix(name, ".") && !e.IsDir():
		default:
			if !slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return isLog(e.Name()) }) {
				return foreign(dir, name)
			}
		}
	}
	return nil
}

func isLog(name string) bool { return name == logFileName || name == format1Dir }

func foreign(dir, name string) error {
	return fmt.Errorf("%s is not empty and is not a cellward data directory (it holds %q); "+
		"use an empty directory for --dir", dir, name)
}

// claimDir returns the identity of a locked directory, giving a vacant one a new identity.
func claimDir(cfg Config) (identity, error) {
	id, err := readIdentity(cfg.Dir)
	if err == nil {
		return id, id.check(cfg)
	}
	if !errors.Is(err, fs.ErrNotExist) {
		return identity{}, err
	}
	if err := checkVacant(cfg.Dir, cfg.OwnFiles); err != nil {
		return identity{}, err
	}
	id = identity{Format: formatVersion, ID: newID()}
	return id, id.write(cfg.Dir)
}
