package raftstore

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"

	"github.com/hashicorp/raft"
)

// A record is one Raft entry in a segment:
//
//	checksum 4 | length of the data 4 | index 8 | term 8 | synced 8 | type 1 | data
//
// The checksum is a CRC-32C of all that follows it, begun from the segment's
// salt so that no user's text can pass for a record. synced is the last index
// that was known to be on disk when the record was written.
type record []byte

const (
	recordHeader = 33
	sectorBytes  = 512 // the least that a disk writes at once
)

func appendRecord(b []byte, salt uint32, entry *raft.Log, synced uint64) []byte {
	be, start := binary.BigEndian, len(b)
	b = be.AppendUint32(be.AppendUint32(b, 0), uint32(len(entry.Data)))
	b = be.AppendUint64(be.AppendUint64(be.AppendUint64(b, entry.Index), entry.Term), synced)
	b = append(append(b, byte(entry.Type)), entry.Data...)
	be.PutUint32(b[start:], crc32.Update(salt, castagnoli, b[start+crc32.Size:]))
	return b
}

// recordSize returns the size that the record at the start of b claims.
func recordSize(b []byte) int64 {
	if len(b) < recordHeader {
		return recordHeader
	}
	return recordHeader + int64(binary.BigEndian.Uint32(b[4:]))
}

// readRecord returns the record at the start of b, or nil unless it is whole and has that index.
func readRecord(b []byte, salt uint32, index uint64) record {
	size := recordSize(b)
	if size > int64(len(b)) || record(b).index() != index ||
		binary.BigEndian.Uint32(b) != crc32.Update(salt, castagnoli, b[crc32.Size:size]) {
		return nil
	}
	return b[:size:size]
}

func (r record) index() uint64  { return binary.BigEndian.Uint64(r[8:]) }
func (r record) synced() uint64 { return binary.BigEndian.Uint64(r[24:]) }

func (r record) entry() raft.Log {
	return raft.Log{Index: r.index(), Term: binary.BigEndian.Uint64(r[16:]), Type: raft.LogType(r[32]), Data: r[recordHeader:]}
}

// torn reports whether a crash can explain why the record of an index, at an
// offset in a segment's bytes, cannot be read. Records are only ever written over
// zeros, so a crash leaves part of one missing or zero, and no later record that
// says that it was synced. Anything else is damage to what may have been acknowledged.
func torn(file []byte, offset int64, salt uint32, index uint64) bool {
	end := offset + recordSize(file[offset:])
	unwritten := end > int64(len(file))
	for from := offset; from < end && !unwritten; {
		to := min(from/sectorBytes*sectorBytes+sectorBytes, end)
		unwritten, from = allZero(file[from:to]), to
	}
	for rest := file[offset:]; unwritten && len(rest) >= recordHeader; rest = rest[1:] {
		later := record(rest)
		if index <= later.synced() && later.synced() < later.index() && later.index()-index < uint64(len(file)) && readRecord(rest, salt, later.index()) != nil {
			return false
		}
	}
	return unwritten
}

func allZero(b []byte) bool { return bytes.Count(b, []byte{0}) == len(b) }
