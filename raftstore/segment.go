package raftstore

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/hashicorp/raft"
)

// A segment is one file of the log: records with consecutive indexes, from its start.
type segment struct {
	segmentInfo
	file vfs.File

	ends []int64 // of each record in the file
	size int64   // of the file, which is all zeros after the last record unless it is sealed
}

// A segmentInfo is what the log's table of contents says of a segment.
type segmentInfo struct {
	Name  string `json:"name"`
	Salt  uint32 `json:"salt"`
	First uint64 `json:"first"`
	// The file has at least Count records. If it is sealed, any after those are void.
	Count  int  `json:"count"`
	Sealed bool `json:"sealed"`
}

func createSegment(fs vfs.FS, dir string, first uint64) (*segment, error) {
	s := &segment{segmentInfo: segmentInfo{Salt: rand.Uint32(), First: first}}
	s.Name = fmt.Sprintf("%016x-%08x.seg", first, s.Salt)
	var err error
	if s.file, err = fs.OpenReadWrite(fs.PathJoin(dir, s.Name), vfs.WriteCategoryUnspecified); err != nil {
		return nil, err
	}
	if err := errors.Join(s.file.Sync(), syncDir(fs, dir)); err != nil {
		return nil, errors.Join(err, s.file.Close())
	}
	return s, nil
}

// openSegment checks every record of a segment, with buf to read into. It changes nothing.
func openSegment(fs vfs.FS, dir string, info segmentInfo, buf *bytes.Buffer) (_ *segment, err error) {
	s, path := &segment{segmentInfo: info}, fs.PathJoin(dir, info.Name)
	stat, err := fs.Stat(path) // or the next call would create it
	if err != nil {
		return nil, err
	}
	if s.file, err = fs.OpenReadWrite(path, vfs.WriteCategoryUnspecified); err != nil {
		return nil, err
	}
	buf.Reset()
	buf.Grow(int(stat.Size()) + bytes.MinRead)
	if s.size, err = buf.ReadFrom(io.NewSectionReader(s.file, 0, stat.Size())); err == nil {
		err = s.load(buf.Bytes())
	}
	if err == nil && !info.Sealed {
		err = s.file.SyncData() // a process that was killed may have left records in the page cache alone
	}
	if err != nil {
		return nil, errors.Join(err, s.file.Close())
	}
	return s, nil
}

// load finds the records in the file's bytes, and seals it if a crash left part of another.
func (s *segment) load(file []byte) error {
	for !s.Sealed || len(s.ends) < s.Count {
		r := readRecord(file[s.end():], s.Salt, s.next())
		if r != nil {
			s.ends = append(s.ends, s.end()+int64(len(r)))
			continue
		}
		clean := allZero(file[s.end():])
		if len(s.ends) < s.Count || !clean && !torn(file, s.end(), s.Salt, s.next()) {
			return s.errDamaged(s.next())
		}
		s.Count, s.Sealed = len(s.ends), !clean
		break
	}
	return nil
}

func (s *segment) errDamaged(index uint64) error {
	return fmt.Errorf("entry %d in %s is missing or fails its checksum", index, s.Name)
}

// next returns the index after the segment's last.
func (s *segment) next() uint64 { return s.First + uint64(len(s.ends)) }

// start returns the offset of an index's record.
func (s *segment) start(index uint64) int64 {
	if index == s.First {
		return 0
	}
	return s.ends[index-s.First-1]
}

func (s *segment) end() int64 { return s.start(s.next()) }

func (s *segment) read(index uint64) (raft.Log, error) {
	b := make([]byte, s.start(index+1)-s.start(index))
	if n, err := s.file.ReadAt(b, s.start(index)); n < len(b) {
		return raft.Log{}, fmt.Errorf("read entry %d in %s: %w", index, s.Name, err)
	}
	r := readRecord(b, s.Salt, index)
	if r == nil {
		return raft.Log{}, s.errDamaged(index)
	}
	return r.entry(), nil
}

// write puts records after the last. Small ones bring zeros for the next to
// overwrite, since a sync that must also record a longer file takes twice as long.
func (s *segment) write(records []byte) error {
	end := s.end() + int64(len(records))
	_, err := s.file.WriteAt(records, s.end())
	if err == nil && end > s.size && len(records) < zerosAhead/8 {
		_, err = s.file.WriteAt(zeros[:], end)
		end += zerosAhead
	}
	s.size = max(s.size, end)
	return err
}

var zeros [zerosAhead]byte
