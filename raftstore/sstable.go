package raftstore

import (
	"bufio"
	"errors"
	"slices"
	"strings"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
)

// This file is how the state is laid out in Pebble's files, and written to them.

// seriesBounds has, in order, the keys at which each series begins and ends.
var seriesBounds []string

func declareSeries(prefix string) {
	lower, upper := Range{}.bounds(prefix)
	seriesBounds = append(seriesBounds, lower, upper)
	slices.Sort(seriesBounds)
}

// endOfSpan tells Pebble where a file that begins with a key must end. A file that
// ran from one series into the next would overlap all of the second, and each
// compaction would write that again.
func endOfSpan(start []byte) (_ pebble.SpanPolicy, end []byte, _ error) {
	if i := slices.IndexFunc(seriesBounds, func(bound string) bool { return bound > string(start) }); i >= 0 {
		end = []byte(seriesBounds[i])
	}
	return pebble.SpanPolicy{}, end, nil
}

// bufferedFS gathers the writes to an sstable, which Pebble makes a block at a time.
type bufferedFS struct{ vfs.FS }

func (fs bufferedFS) Unwrap() vfs.FS { return fs.FS }

func (fs bufferedFS) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	f, err := fs.FS.Create(name, category)
	if err != nil || !strings.HasSuffix(name, ".sst") {
		return f, err
	}
	return bufferedFile{f, bufio.NewWriterSize(f, writeBufferBytes)}, nil
}

type bufferedFile struct {
	vfs.File
	buffer *bufio.Writer
}

func (f bufferedFile) Write(p []byte) (int, error) { return f.buffer.Write(p) }

func (f bufferedFile) Sync() error {
	if err := f.buffer.Flush(); err != nil {
		return err
	}
	return f.File.Sync()
}

func (f bufferedFile) SyncData() error {
	if err := f.buffer.Flush(); err != nil {
		return err
	}
	return f.File.SyncData()
}

// Close closes the file even if the flush fails.
func (f bufferedFile) Close() error { return errors.Join(f.buffer.Flush(), f.File.Close()) }

func (f bufferedFile) SyncTo(length int64) (fullSync bool, err error) {
	if err := f.buffer.Flush(); err != nil {
		return false, err
	}
	return f.File.SyncTo(length)
}
