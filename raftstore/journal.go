package raftstore

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"sort"
	"sync"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/hashicorp/raft"
)

const contentsFile = "contents.json"

// A journal keeps a run of Raft entries, and the vote, in one directory. An
// append is one write to the last segment. Every other change replaces the table
// of contents, and so happens whole or not at all.
type journal struct {
	fs           vfs.FS
	dir          string
	segmentBytes int64

	// These locks are taken in order. A change holds the first, so it may read
	// the fields below without the last.
	changing sync.Mutex
	scratch  []byte

	syncing sync.Mutex
	synced  atomic.Uint64 // every entry up to this one is on disk
	broken  error         // a sync that has failed once cannot be trusted again

	mu       sync.RWMutex
	segments []*segment
	first    uint64 // the segments may hold earlier entries, which have been deleted
	vote     map[string]string
	closed   bool
}

type contents struct {
	Vote     map[string]string `json:"vote"`
	First    uint64            `json:"first"`
	Segments []segmentInfo     `json:"segments"`
}

// createJournal makes an empty journal, in place of any that is there.
func createJournal(fs vfs.FS, dir string) error {
	if err := errors.Join(fs.RemoveAll(dir), fs.MkdirAll(dir, 0o700), syncDir(fs, fs.PathDir(dir))); err != nil {
		return err
	}
	return writeJSON(fs, fs.PathJoin(dir, contentsFile), contents{Vote: map[string]string{}})
}

// openJournal checks every entry. It changes nothing.
func openJournal(fs vfs.FS, dir string, segmentBytes int64) (*journal, error) {
	var c contents
	if err := readJSON(fs, fs.PathJoin(dir, contentsFile), &c); err != nil {
		return nil, err
	}
	// A process that was killed may have left a rename, here or beside the journal,
	// in the page cache alone. Nothing may be built on one that a power cut would undo.
	if err := errors.Join(syncDir(fs, dir), syncDir(fs, fs.PathDir(dir))); err != nil {
		return nil, err
	}
	j := &journal{fs: fs, dir: dir, segmentBytes: segmentBytes, first: c.First, vote: c.Vote}
	var buf bytes.Buffer
	for i, info := range c.Segments {
		if i == 0 && info.First > c.First || i > 0 && info.First != j.tail().next() {
			return nil, errors.Join(fmt.Errorf("%s lists segments with a gap", contentsFile), j.closeFiles())
		}
		s, err := openSegment(fs, dir, info, &buf)
		if err != nil {
			return nil, errors.Join(err, j.closeFiles())
		}
		j.segments = append(j.segments, s)
	}
	if c.Vote == nil {
		return nil, errors.Join(fmt.Errorf("%s has no vote", contentsFile), j.closeFiles())
	}
	_, last := j.bounds()
	j.synced.Store(last)
	return j, nil
}

func (j *journal) tail() *segment {
	if len(j.segments) == 0 {
		return nil
	}
	return j.segments[len(j.segments)-1]
}

// bounds returns the first and last indexes, or zeros if there is no entry.
func (j *journal) bounds() (first, last uint64) {
	j.mu.RLock()
	defer j.mu.RUnlock()
	if s := j.tail(); s != nil && s.next() > j.first {
		return j.first, s.next() - 1
	}
	return 0, 0
}

func (j *journal) read(index uint64) (raft.Log, error) {
	j.mu.RLock()
	defer j.mu.RUnlock()
	at := sort.Search(len(j.segments), func(i int) bool { return j.segments[i].next() > index })
	if j.closed || index < j.first || at == len(j.segments) {
		return raft.Log{}, raft.ErrLogNotFound
	}
	return j.segments[at].read(index)
}

// append writes entries that follow the last, if there is one. It does not sync them.
func (j *journal) append(entries []*raft.Log) error {
	j.changing.Lock()
	defer j.changing.Unlock()
	first, last := j.bounds()
	switch s, index := j.tail(), entries[0].Index; {
	case j.closed:
		return errClosed
	case last != 0 && index != last+1:
		return fmt.Errorf("entry %d does not follow entry %d", index, last)
	case last == 0:
		if err := j.rewrite(index, index-1, true); err != nil {
			return err
		}
	case s.Sealed || s.end() >= j.segmentBytes:
		if err := j.rewrite(first, last, true); err != nil {
			return err
		}
	}
	s, b := j.tail(), j.scratch[:0]
	ends := s.ends
	for _, entry := range entries {
		b = appendRecord(b, s.Salt, entry, j.synced.Load())
		ends = append(ends, s.end()+int64(len(b)))
	}
	if cap(b) <= 4*entryBytes {
		j.scratch = b
	}
	if err := s.write(b); err != nil {
		return err
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	s.ends = ends
	return nil
}

// sync returns once the entries up to an index are on disk.
func (j *journal) sync(index uint64) error {
	if j.synced.Load() >= index {
		return nil
	}
	j.syncing.Lock()
	defer j.syncing.Unlock()
	return j.syncLocked(index)
}

func (j *journal) syncLocked(index uint64) error {
	if _, last := j.bounds(); j.broken == nil && j.synced.Load() < min(index, last) {
		if j.broken = j.tail().file.SyncData(); j.broken == nil {
			j.synced.Store(last)
		}
	}
	return j.broken
}

// remove deletes the entries from one index to another, at either end of the run.
func (j *journal) remove(from, to uint64) error {
	j.changing.Lock()
	defer j.changing.Unlock()
	switch first, last := j.bounds(); {
	case from <= first:
		return j.rewrite(max(first, to+1), last, false)
	case to >= last:
		return j.rewrite(first, min(last, from-1), false)
	}
	return fmt.Errorf("entries %d to %d are in the middle of the log", from, to)
}

func (j *journal) get(key string) string {
	j.mu.RLock()
	defer j.mu.RUnlock()
	return j.vote[key]
}

// set keeps a part of the vote. It also syncs every entry.
func (j *journal) set(key, value string) error {
	j.changing.Lock()
	defer j.changing.Unlock()
	j.mu.Lock()
	j.vote[key] = value
	j.mu.Unlock()
	first, last := j.bounds()
	return j.rewrite(first, last, false)
}

// rewrite syncs the entries, then writes a table of contents that keeps those from
// first to last, and has a new segment after them if grow is set. j.changing must be held.
func (j *journal) rewrite(first, last uint64, grow bool) error {
	unused, err := j.replaceContents(first, last, grow)
	for _, s := range unused {
		err = errors.Join(err, s.file.Close())
	}
	if err != nil || len(unused) == 0 && !grow {
		return err
	}
	names, err := j.fs.List(j.dir) // it may also have what a crash left
	for _, name := range names {
		if name != contentsFile && !slices.ContainsFunc(j.segments, func(s *segment) bool { return s.Name == name }) {
			err = errors.Join(err, j.fs.Remove(j.fs.PathJoin(j.dir, name)))
		}
	}
	return err
}

func (j *journal) replaceContents(first, last uint64, grow bool) (unused []*segment, err error) {
	j.syncing.Lock()
	defer j.syncing.Unlock()
	if err := j.syncLocked(last); err != nil {
		return nil, err
	}
	c := contents{Vote: j.vote, First: first}
	var kept []*segment
	for _, s := range j.segments {
		if max(first, s.First) >= min(last+1, s.next()) {
			unused = append(unused, s)
			continue
		}
		info := s.segmentInfo
		info.Count = int(min(last+1, s.next()) - s.First)
		info.Sealed = info.Sealed || grow || info.Count < len(s.ends)
		kept, c.Segments = append(kept, s), append(c.Segments, info)
	}
	if grow {
		s, err := createSegment(j.fs, j.dir, last+1)
		if err != nil {
			return nil, err
		}
		kept, c.Segments = append(kept, s), append(c.Segments, s.segmentInfo)
	}
	if j.broken = writeJSON(j.fs, j.fs.PathJoin(j.dir, contentsFile), c); j.broken != nil {
		if grow {
			_ = kept[len(kept)-1].file.Close()
		}
		return nil, j.broken
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	for i, s := range kept {
		s.segmentInfo, s.ends = c.Segments[i], s.ends[:c.Segments[i].Count]
	}
	j.segments, j.first = kept, first
	j.synced.Store(last)
	return unused, nil
}

// close closes the journal. If tidy, it first records how many entries there are,
// so that the loss of the last few cannot pass for a crash.
func (j *journal) close(tidy bool) (err error) {
	j.changing.Lock()
	defer j.changing.Unlock()
	if s := j.tail(); tidy && s != nil && len(s.ends) > s.Count {
		first, last := j.bounds()
		err = j.rewrite(first, last, false)
	}
	j.syncing.Lock()
	defer j.syncing.Unlock()
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.closed {
		return nil
	}
	j.closed, j.broken = true, errClosed
	return errors.Join(err, j.closeFiles())
}

func (j *journal) closeFiles() (err error) {
	for _, s := range j.segments {
		err = errors.Join(err, s.file.Close())
	}
	return err
}
