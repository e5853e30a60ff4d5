package raftstore

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"runtime/debug"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/hashicorp/raft"
	raftboltdb "github.com/hashicorp/raft-boltdb/v2"
	"go.etcd.io/bbolt"
)

const (
	logFileName = "raft.db"

	// endIndex is the index of a marker that is stored with each append, and names the
	// last entry. Without it, a log that had lost its end would pass for a shorter one.
	endIndex = math.MaxUint64

	currentTermKey = "CurrentTerm"
)

// voteKeys are all that Raft keeps in its stable store. A file has each from its
// making, so that one that is lost cannot pass for one that was never set.
var voteKeys = []string{currentTermKey, "LastVoteTerm", "LastVoteCand"}

// A logFile is the log and the vote in raft-boltdb, with the checksums that Bolt lacks.
// Each change is on disk when it returns. Reads may run beside one change at a time.
type logFile struct {
	bolt   *raftboltdb.BoltStore
	held   span
	spaced uint64 // each index after the last entry has a spacer, up to this one

	file       *os.File // Bolt's own
	sinceZeros int      // bytes appended since the last look at the file's end
}

// createLogFile makes an empty file, in place of any that is there.
func createLogFile(d *disk) (*logFile, error) { return createLogFileAs(d, logFileName) }

func createLogFileAs(d *disk, name string) (*logFile, error) {
	path := filepath.Join(d.dir, name)
	if err := os.RemoveAll(path); err != nil {
		return nil, err
	}
	f := &logFile{}
	if err := f.openForWriting(d, name); err != nil {
		return nil, fmt.Errorf("create %s: %w", path, err)
	}
	if err := f.initialize(); err != nil {
		_ = f.bolt.Close()
		return nil, fmt.Errorf("create %s: %w", path, err)
	}
	return f, nil
}

func (f *logFile) initialize() error {
	for _, key := range voteKeys {
		if err := f.set(key, nil); err != nil {
			return err
		}
	}
	return f.bolt.StoreLog(endMarker(0))
}

// openLogFile checks the whole file before it writes to it.
func openLogFile(d *disk) (*logFile, error) {
	held, err := checkLogFile(filepath.Join(d.dir, logFileName))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, damaged(d.dir, errors.New(logFileName+" is missing"))
	}
	f := &logFile{held: held}
	if err == nil {
		err = f.openForWriting(d, logFileName)
	}
	if err != nil {
		return nil, damaged(d.dir, fmt.Errorf("open %s: %w", logFileName, err))
	}
	return f, nil
}

// openForWriting also syncs the file, by the commit that raft-boltdb begins with, and its
// directory. A process that was killed may have left changes in the page cache alone.
func (f *logFile) openForWriting(d *disk, name string) (err error) {
	open := d.openFile
	if open == nil {
		open = os.OpenFile
	}
	openAndKeep := func(name string, flag int, mode os.FileMode) (_ *os.File, err error) {
		f.file, err = open(name, flag, mode)
		return f.file, err
	}
	f.bolt, err = raftboltdb.New(raftboltdb.Options{
		Path:                    filepath.Join(d.dir, name),
		MsgpackUseNewTimeFormat: true,
		BoltOptions: &bbolt.Options{
			Timeout:  time.Second,
			OpenFile: openAndKeep,
			// Compaction frees many pages at once. Written out at each commit and
			// searched as an array, they would slow every commit after it.
			NoFreelistSync: true,
			FreelistType:   bbolt.FreelistMapType,
		},
	})
	if err != nil {
		return err
	}
	if err := syncDir(vfs.Default, d.dir); err != nil {
		_ = f.bolt.Close()
		return err
	}
	return nil
}

// checkLogFile reads all of a file, and returns the entries that it holds.
func checkLogFile(path string) (span, error) {
	if err := checkBoltPages(path); err != nil {
		return span{}, err
	}
	options := &bbolt.Options{Timeout: time.Second, ReadOnly: true}
	bolt, err := raftboltdb.New(raftboltdb.Options{Path: path, BoltOptions: options})
	if err != nil {
		return span{}, err
	}
	defer bolt.Close()
	f := &logFile{bolt: bolt}
	for _, key := range voteKeys {
		if _, err := f.get(key); err != nil {
			return span{}, err
		}
	}
	return f.checkEntries()
}

func (f *logFile) checkEntries() (held span, err error) {
	var marker raft.Log
	if err := f.read(endIndex, &marker); err != nil {
		return span{}, errors.New("the end of the log is missing or fails its checksum")
	}
	promised := binary.BigEndian.Uint64(marker.Data)
	first, err := f.bolt.FirstIndex()
	if err != nil {
		return span{}, err
	}
	if first == endIndex && promised == 0 {
		return span{}, nil
	}
	for index := min(first, endIndex-1); ; index++ {
		var entry raft.Log
		err := f.read(index, &entry)
		if err == nil && isSpacer(&entry) {
			err = fmt.Errorf("entry %d: %w", index, raft.ErrLogNotFound)
		}
		if errors.Is(err, raft.ErrLogNotFound) && !held.empty() && held.last >= promised {
			return held, nil
		}
		if err != nil {
			return span{}, err
		}
		held = span{first, index}
	}
}

func (f *logFile) read(index uint64, entry *raft.Log) error {
	*entry = raft.Log{} // or the decoder would write into the data of an earlier one
	if err := guarded(func() error { return f.bolt.GetLog(index, entry) }); err != nil {
		return fmt.Errorf("entry %d: %w", index, err)
	}
	if entry.Index != index || !bytes.Equal(entry.Extensions, entrySum(entry)) {
		return fmt.Errorf("entry %d fails its checksum", index)
	}
	entry.Extensions = nil
	return nil
}

// append stores entries that follow the last, if there is one.
func (f *logFile) append(entries []*raft.Log) error {
	f.held = f.held.with(entries)
	stored := make([]*raft.Log, 0, len(entries)+1)
	for _, entry := range entries {
		stored = append(stored, withSum(entry))
		f.keepZerosAhead(len(entry.Data))
	}
	stored = append(stored, f.spacers()...)
	return f.bolt.StoreLogs(append(stored, endMarker(f.held.last)))
}

// remove deletes entries at either end. The marker moves first, since a log may run past it.
func (f *logFile) remove(gone span) error {
	before := f.held
	if gone.first > before.first && gone.last < before.last {
		return fmt.Errorf("entries %d to %d are in the middle of the log", gone.first, gone.last)
	}
	f.held = before.without(gone)
	if f.held.last == before.last {
		return f.bolt.DeleteRange(gone.first, min(gone.last, before.last))
	}
	if err := f.bolt.StoreLog(endMarker(f.held.last)); err != nil {
		return err
	}
	f.spaced = 0
	return f.bolt.DeleteRange(gone.first, endIndex-1) // with the spacers
}

// get returns a part of the vote, which is nil until it has been set.
func (f *logFile) get(key string) ([]byte, error) {
	var stored []byte
	err := guarded(func() (err error) {
		stored, err = f.bolt.Get([]byte(key))
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", key, err)
	}
	end := len(stored) - crc32.Size
	if end < 0 || !bytes.Equal(stored[end:], checksum([]byte(key), stored[:end])) {
		return nil, fmt.Errorf("%s fails its checksum", key)
	}
	if end == 0 {
		return nil, nil
	}
	return stored[:end], nil
}

func (f *logFile) set(key string, value []byte) error {
	return f.bolt.Set([]byte(key), append(bytes.Clone(value), checksum([]byte(key), value)...))
}

func endMarker(last uint64) *raft.Log {
	return withSum(&raft.Log{Index: endIndex, Type: raft.LogNoop, Data: binary.BigEndian.AppendUint64(nil, last)})
}

// withSum returns an entry as it is stored: its checksum takes the place of the
// extensions, which a cell does not use.
func withSum(entry *raft.Log) *raft.Log {
	return &raft.Log{Index: entry.Index, Term: entry.Term, Type: entry.Type, Data: entry.Data, Extensions: entrySum(entry)}
}

func entrySum(entry *raft.Log) []byte {
	header := binary.BigEndian.AppendUint64(make([]byte, 0, 17), entry.Index)
	header = binary.BigEndian.AppendUint64(header, entry.Term)
	return checksum(append(header, byte(entry.Type)), entry.Data)
}

func checksum(header, body []byte) []byte {
	sum := crc32.Update(crc32.Checksum(header, castagnoli), castagnoli, body)
	return binary.BigEndian.AppendUint32(nil, sum)
}

// guarded makes an error of the panic or memory fault with which Bolt meets a damaged page.
func guarded(use func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("%v", p)
		}
	}()
	return use()
}
