package raftstore

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/bloom"
	"github.com/cockroachdb/pebble/v2/vfs"
)

// headKey holds the state's head. Names that begin with "~" are the store's own.
const headKey = "~head/"

// A database is one Pebble directory. It is counted, because a snapshot from
// the leader may replace it while readers still use it.
type database struct {
	*pebble.DB
	disk    *disk
	name    string
	users   atomic.Int64
	retired atomic.Bool   // delete the directory after the last user
	closed  chan struct{} // closed after the last user
}

// A disk is where a store keeps its state, and whom it tells when that fails.
type disk struct {
	fs   vfs.FS
	dir  string
	log  *slog.Logger
	fail func(error)
	at   func(point string)

	openFile func(string, int, os.FileMode) (*os.File, error) // opens the log; nil for os.OpenFile

	compactions pebble.CompactionScheduler // nil for Pebble's own

	logging, applying, probing activity
}

func (d *disk) path(name string) string { return d.fs.PathJoin(d.dir, name) }

// openDatabase opens or creates a database, with the caller as its one user.
func (d *disk) openDatabase(name string) (*database, error) {
	opts := &pebble.Options{
		FS: bufferedFS{d.fs},
		// The Raft log is the write-ahead log: a crash takes the state back to
		// its last flush, and Raft replays the rest.
		DisableWAL:            true,
		FormatMajorVersion:    pebble.FormatTableFormatV6,
		CacheSize:             cacheBytes,
		MemTableSize:          memTableBytes,
		L0StopWritesThreshold: 100,
		Logger:                pebbleLogger{d},
		EventListener: &pebble.EventListener{
			BackgroundError: func(err error) { d.fail(fmt.Errorf("keep state: %w", err)) },
			DataCorruption:  func(info pebble.DataCorruptionInfo) { d.fail(damaged(d.dir, info.Details)) },
		},
	}
	opts.Levels[0].FilterPolicy, opts.Levels[0].BlockSize = bloom.FilterPolicy(10), blockBytes // and so for every level
	opts.ApplyCompressionSettings(func() pebble.DBCompressionSettings { return pebble.DBCompressionFastest })
	opts.Experimental.SpanPolicyFunc = endOfSpan
	opts.Experimental.CompactionScheduler = d.compactions
	db, err := pebble.Open(d.path(name), opts)
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", name, err)
	}
	opened := &database{DB: db, disk: d, name: name, closed: make(chan struct{})}
	opened.users.Store(1)
	return opened, nil
}

func (db *database) release() {
	if db.users.Add(-1) > 0 {
		return
	}
	defer close(db.closed)
	err := db.Close()
	if db.retired.Load() {
		err = errors.Join(err, db.disk.fs.RemoveAll(db.disk.path(db.name)))
	}
	if err != nil {
		db.disk.log.Warn("close state", "name", db.name, "error", err.Error()) // or Pebble adds a stack
	}
}

// retire releases the database and has its files deleted.
func (db *database) retire() {
	db.retired.Store(true)
	db.release()
}

func readHead(r pebble.Reader) (head, error) {
	b, closer, err := r.Get([]byte(headKey))
	if errors.Is(err, pebble.ErrNotFound) {
		return head{}, nil
	} else if err != nil {
		return head{}, fmt.Errorf("read the state's head: %w", err)
	}
	defer closer.Close()
	return decodeHead(b)
}

type pebbleLogger struct{ disk *disk }

func (l pebbleLogger) Infof(format string, args ...any) {
	l.disk.log.Debug(fmt.Sprintf(format, args...))
}

func (l pebbleLogger) Errorf(format string, args ...any) {
	l.disk.log.Error(fmt.Sprintf(format, args...))
}

// Fatalf fails the store. Pebble cannot go on from here, so it never returns.
func (l pebbleLogger) Fatalf(format string, args ...any) {
	l.disk.fail(fmt.Errorf("keep state: %s", fmt.Sprintf(format, args...)))
	select {}
}
