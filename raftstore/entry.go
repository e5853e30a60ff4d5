package raftstore

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
)

// A write sets a key or, when value is nil, deletes it.
type write struct {
	key, value []byte
}

// An entry is the payload of one Raft log entry: the writes of one or more
// transactions, and the history that they were computed on.
type entry struct {
	term   uint64  // the leadership that ran the transactions
	after  uint64  // how many entries had been accepted before this one
	clock  int64   // the latest time that a transaction saw, in Unix nanoseconds
	writes []write // in key order
}

// A head is how far a state has come. It is stored with the writes that it covers.
type head struct {
	applied  uint64 // the Raft index of the last entry seen, accepted or dropped
	accepted uint64
	clock    int64
}

// accepts reports whether e, logged in logTerm, was computed on exactly the
// state that h describes. Every node reaches the same verdict.
func (h head) accepts(e entry, logTerm uint64) bool {
	return e.term == logTerm && e.after == h.accepted
}

func (h head) encode() []byte {
	b := binary.BigEndian.AppendUint64(make([]byte, 0, 24), h.applied)
	b = binary.BigEndian.AppendUint64(b, h.accepted)
	return binary.BigEndian.AppendUint64(b, uint64(h.clock))
}

func decodeHead(b []byte) (head, error) {
	if len(b) != 24 {
		return head{}, errors.New("the state's head is damaged")
	}
	be := binary.BigEndian
	return head{be.Uint64(b), be.Uint64(b[8:]), int64(be.Uint64(b[16:]))}, nil
}

// encode lays out the format version, then term, after and clock as varints,
// then each write: the key's length, the key, the value's length plus one (zero
// for a delete), the value. A CRC-32C of all that comes last, since a byte
// changed on the way to any node would make that replica differ for ever.
func (e entry) encode() []byte {
	size := 1 + 3*binary.MaxVarintLen64 + crc32.Size
	for _, w := range e.writes {
		size += len(w.key) + len(w.value) + 2*binary.MaxVarintLen32
	}
	b := append(make([]byte, 0, size), wireVersion)
	b = binary.AppendUvarint(b, e.term)
	b = binary.AppendUvarint(b, e.after)
	b = binary.AppendUvarint(b, uint64(e.clock))
	for _, w := range e.writes {
		b = append(binary.AppendUvarint(b, uint64(len(w.key))), w.key...)
		if w.value == nil {
			b = append(b, 0)
		} else {
			b = append(binary.AppendUvarint(b, uint64(len(w.value))+1), w.value...)
		}
	}
	return binary.BigEndian.AppendUint32(b, crc32.Checksum(b, castagnoli))
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// intact reports whether an encoded entry matches its checksum.
func intact(b []byte) bool {
	end := len(b) - crc32.Size
	return end > 0 && binary.BigEndian.Uint32(b[end:]) == crc32.Checksum(b[:end], castagnoli)
}

const typicalWrite = 96 // bytes

var errTornEntry = errors.New("a log entry is damaged")

// decodeEntry is the inverse of encode. The entry's writes point into b.
func decodeEntry(b []byte) (entry, error) {
	if !intact(b) {
		return entry{}, errTornEntry
	}
	if b[0] != wireVersion {
		return entry{}, fmt.Errorf("a log entry has format %d and this build reads %d; upgrade this node", b[0], wireVersion)
	}
	d := decoder{rest: b[1 : len(b)-crc32.Size]}
	e := entry{term: d.number(), after: d.number(), clock: int64(d.number())}
	e.writes = make([]write, 0, len(b)/typicalWrite)
	for len(d.rest) > 0 {
		w := write{key: d.bytes(d.number())}
		if n := d.number(); n > 0 {
			w.value = d.bytes(n - 1)
		}
		e.writes = append(e.writes, w)
	}
	if d.torn {
		return entry{}, errTornEntry
	}
	return e, nil
}

// A decoder reads until its input runs out, and gives zero values after that.
type decoder struct {
	rest []byte
	torn bool
}

func (d *decoder) number() uint64 {
	v, n := binary.Uvarint(d.rest)
	if n <= 0 {
		*d = decoder{torn: true}
		return 0
	}
	d.rest = d.rest[n:]
	return v
}

func (d *decoder) bytes(n uint64) []byte {
	if n > uint64(len(d.rest)) {
		*d = decoder{torn: true}
		return nil
	}
	b := d.rest[:n:n]
	d.rest = d.rest[n:]
	return b
}
