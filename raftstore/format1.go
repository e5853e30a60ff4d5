package raftstore

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/hashicorp/raft"
)

// This file reads the log of a format 1 directory, for migrate. It writes nothing.

const (
	format1Dir      = "raft-log"
	format1Contents = "contents.json"
)

// A format1Log is the table of contents of a run of segments.
type format1Log struct {
	Vote     map[string]string `json:"vote"`
	First    uint64            `json:"first"` // the segments may hold earlier entries, which have been deleted
	Segments []format1Segment  `json:"segments"`
}

// A format1Segment is a file of records with consecutive indexes, and then zeros.
type format1Segment struct {
	Name  string `json:"name"`
	Salt  uint32 `json:"salt"`
	First uint64 `json:"first"`
	// The file has at least Count records. If it is sealed, any after those are void.
	Count  int  `json:"count"`
	Sealed bool `json:"sealed"`
}

// readFormat1Log passes the entries to use, a segment at a time, and returns the vote.
func readFormat1Log(dir string, use func([]*raft.Log) error) (vote map[string]string, err error) {
	unreadable := func(cause error) error { return damaged(dir, fmt.Errorf("read %s: %w", format1Dir, cause)) }
	var log format1Log
	if err := readJSON(vfs.Default, filepath.Join(dir, format1Dir, format1Contents), &log); err != nil {
		return nil, unreadable(err)
	}
	if log.Vote == nil {
		return nil, unreadable(fmt.Errorf("%s has no vote", format1Contents))
	}
	next := log.First
	for i, s := range log.Segments {
		if s.First > next || i > 0 && s.First != next {
			return nil, unreadable(fmt.Errorf("%s lists segments with a gap", format1Contents))
		}
		file, err := os.ReadFile(filepath.Join(dir, format1Dir, s.Name))
		if err != nil {
			return nil, unreadable(err)
		}
		entries, err := s.entries(file)
		if err != nil {
			return nil, unreadable(err)
		}
		next = s.First + uint64(len(entries))
		for len(entries) > 0 && entries[0].Index < log.First {
			entries = entries[1:]
		}
		if len(entries) == 0 {
			continue
		}
		if err := use(entries); err != nil {
			return nil, err
		}
	}
	return log.Vote, nil
}

// entries returns those in the segment's bytes, without a tail that a crash tore.
func (s format1Segment) entries(file []byte) (entries []*raft.Log, err error) {
	for offset := 0; !s.Sealed || len(entries) < s.Count; {
		index := s.First + uint64(len(entries))
		r := readRecord(file[offset:], s.Salt, index)
		if r == nil {
			if len(entries) < s.Count || !allZero(file[offset:]) && !torn(file, offset, s.Salt, index) {
				return nil, fmt.Errorf("entry %d in %s is missing or fails its checksum", index, s.Name)
			}
			break
		}
		entries = append(entries, r.entry())
		offset += len(r)
	}
	return entries, nil
}

// A record is one entry in a segment:
//
//	checksum 4 | length of the data 4 | index 8 | term 8 | synced 8 | type 1 | data
//
// The checksum is a CRC-32C of all that follows it, begun from the segment's salt.
// synced is the last index that was known to be on disk when the record was written.
type record []byte

const (
	recordHeader = 33
	sectorBytes  = 512 // the least that a disk writes at once
)

// recordSize returns the size that the record at the start of b claims.
func recordSize(b []byte) int {
	if len(b) < recordHeader {
		return recordHeader
	}
	return recordHeader + int(binary.BigEndian.Uint32(b[4:]))
}

// readRecord returns the record at the start of b, or nil unless it is whole and has that index.
func readRecord(b []byte, salt uint32, index uint64) record {
	size := recordSize(b)
	if size > len(b) || record(b).index() != index ||
		binary.BigEndian.Uint32(b) != crc32.Update(salt, castagnoli, b[crc32.Size:size]) {
		return nil
	}
	return b[:size:size]
}

func (r record) index() uint64  { return binary.BigEndian.Uint64(r[8:]) }
func (r record) term() uint64   { return binary.BigEndian.Uint64(r[16:]) }
func (r record) synced() uint64 { return binary.BigEndian.Uint64(r[24:]) }

func (r record) entry() *raft.Log {
	return &raft.Log{Index: r.index(), Term: r.term(), Type: raft.LogType(r[32]), Data: r[recordHeader:]}
}

// torn reports whether a crash can explain why the record of an index, at an
// offset in a segment's bytes, cannot be read. Records were only ever written over
// zeros, so a crash leaves part of one missing or zero, and no later record that
// says that it was synced. Anything else is damage to what may have been acknowledged.
func torn(file []byte, offset int, salt uint32, index uint64) bool {
	end := offset + recordSize(file[offset:])
	unwritten := end > len(file)
	for from := offset; from < end && !unwritten; {
		to := min(from/sectorBytes*sectorBytes+sectorBytes, end)
		unwritten = allZero(file[from:to])
		from = to
	}
	for rest := file[offset:]; unwritten && len(rest) >= recordHeader; rest = rest[1:] {
		later := record(rest)
		confirms := index <= later.synced() && later.synced() < later.index() && later.index()-index < uint64(len(file))
		if confirms && readRecord(rest, salt, later.index()) != nil {
			return false
		}
	}
	return unwritten
}

func allZero(b []byte) bool { return bytes.Count(b, []byte{0}) == len(b) }
