package raftstore

import (
	"crypto/ed25519"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"strconv"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/hashicorp/raft"
)

// Rebuilding makes a cell of one node from a backup or from a survivor's
// directory. The state is kept and all else starts again: a new log, a new
// node ID, no other members, and a higher epoch, which fences the old copy.

// Restore rebuilds a cell in dir, which must be vacant, as Config.Dir describes.
// The backup and the key are checked before anything is written. It returns the
// cell's name.
func Restore(dir string, ownFiles []string, key ed25519.PrivateKey, backup io.ReadSeeker) (cell string, err error) {
	if _, err := ReadBackup(backup, key, func(_, _ []byte) error { return nil }); err != nil {
		return "", err
	}
	lock, err := lockDir(dir)
	if err != nil {
		return "", err
	}
	defer lock.Close()
	if _, err := readIdentity(dir); !errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("%s already holds a node; restore into an empty directory", dir)
	}
	if err := checkVacant(dir, ownFiles); err != nil {
		return "", err
	}
	if _, err := backup.Seek(0, io.SeekStart); err != nil {
		return "", err
	}
	h, dump, err := openBackup(backup, key)
	if err != nil {
		return "", err
	}
	old := identity{Cell: h.Cell, Cluster: h.Cluster, Epoch: h.Epoch, Key: h.Key}
	return h.Cell, offline(dir, func(d *disk) error {
		db, err := d.openDatabase(newStateName())
		if err != nil {
			return err
		}
		if err := loadDump(db, dump, h.seed()); err != nil {
			db.retire()
			return err
		}
		defer db.release()
		return rebase(db, old)
	})
}

// Recover rebuilds a cell from the directory of one stopped node, when a
// majority of its nodes are lost for good. Every entry in the node's log is
// taken as committed. It returns the cell's name.
func Recover(dir string, key ed25519.PrivateKey) (cell string, err error) {
	id, err := readIdentity(dir)
	if errors.Is(err, fs.ErrNotExist) || err == nil && !id.member() {
		return "", fmt.Errorf("%s holds no node of a cell; give the --dir of a node that survived", dir)
	} else if err != nil {
		return "", err
	}
	id.Recovering = false
	if err := id.check(Config{Dir: dir, Cell: id.Cell, Key: key}); err != nil {
		return "", err
	}
	lock, err := lockDir(dir)
	if err != nil {
		return "", err
	}
	defer lock.Close()
	if id.Rebuilt {
		return id.Cell, nil
	}
	return id.Cell, offline(dir, func(d *disk) error {
		if err := migrate(d); err != nil {
			return err
		}
		id.Format, id.Key = formatVersion, publicText(key)
		ss, err := openState(d, &watchSet{}, false)
		if err != nil {
			return err
		}
		defer ss.state.db.release()
		id.Recovering = true
		if err := id.write(dir); err != nil {
			return err
		}
		if err := replayLog(d, ss); err != nil {
			return err
		}
		return rebase(ss.state.db, id)
	})
}

// offline runs work on a directory that no node has open, until the disk fails.
func offline(dir string, work func(*disk) error) error {
	done := make(chan error, 1)
	finish := func(err error) {
		select {
		case done <- err:
		default:
		}
	}
	d := &disk{fs: vfs.Default, dir: dir, log: slog.New(slog.DiscardHandler), fail: finish, at: func(string) {}}
	go func() { finish(work(d)) }()
	return <-done
}

func replayLog(d *disk, ss *snapshots) error {
	log, err := openLog(d, false)
	if err != nil {
		return err
	}
	defer func() { _ = log.close() }()
	if err := log.reconcile(ss.latest()); err != nil {
		return err
	}
	first, errFirst := log.FirstIndex()
	last, errLast := log.LastIndex()
	if err := errors.Join(errFirst, errLast); err != nil {
		return err
	}
	for index := max(first, ss.state.head().applied+1); index <= last; index++ {
		var l raft.Log
		if err := log.GetLog(index, &l); err != nil {
			return damaged(d.dir, fmt.Errorf("read entry %d: %w", index, err))
		}
		if err := ss.state.apply([]*raft.Log{&l}, make([]any, 1)); err != nil {
			return err
		}
	}
	return nil
}

// rebase makes db the state of a directory with a new identity. Writing that
// identity is the point of no return; refound does the rest at the next start.
func rebase(db *database, old identity) error {
	if err := db.Flush(); err != nil {
		return err
	}
	d := db.disk
	if old.ID == "" { // a restored directory has no mark yet
		if err := writeJSON(d.fs, d.path(snapshotFile), mark{State: db.name}); err != nil {
			return err
		}
	}
	return identity{
		Format: formatVersion, ID: newID(), Cell: old.Cell, Name: old.Name, Cluster: old.Cluster, Key: old.Key,
		Epoch:   max(old.Epoch+1, uint64(time.Now().UnixMilli())),
		Rebuilt: true,
	}.write(d.dir)
}

// refound starts a rebuilt state on a new log, whose first entry is a snapshot
// with this node as the only member. Later nodes are sent that snapshot, since
// no log leads up to the state. A crash midway repeats it whole.
func (s *Store) refound() error {
	db, h := s.state.db, s.state.head()
	h.applied = 1
	self := s.info()
	only := raft.Server{ID: raft.ServerID(self.ID), Address: joinAddress(self.ID, self.Addr)}
	meta := &raft.SnapshotMeta{
		Version: raft.SnapshotVersionMax, Index: 1, Term: 1,
		Configuration: raft.Configuration{Servers: []raft.Server{only}}, ConfigurationIndex: 1,
	}
	s.state.replace(db, h, nil)
	return errors.Join(
		s.snapshots.setMark(mark{State: db.name, Applied: 1, Meta: meta}),
		s.log.Set([]byte(currentTermKey), strconv.AppendUint(nil, meta.Term, 10)),
		db.DeleteRange([]byte(Membership), []byte(successor(string(Membership))), pebble.NoSync),
		db.Set([]byte(headKey), h.encode(), pebble.NoSync),
		db.Flush(),
	)
}
