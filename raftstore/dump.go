package raftstore

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/cockroachdb/pebble/v2"
)

// A dump is a whole state as a stream: the format version; each key and value
// in key order, after their lengths as big-endian uint32s; a pair of zero
// lengths; and the SHA-256 of a seed, which both ends know, and all that.
const (
	dumpPairOverhead = 8
	dumpOverhead     = 1 + dumpPairOverhead + sha256.Size
	dumpBatchBytes   = 1 << 20
)

var errTornDump = errors.New("the data is cut short or damaged")

func eachPair(r pebble.Reader, use func(key, value []byte) error) (err error) {
	it, err := r.NewIter(nil)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, it.Close()) }()
	for it.First(); it.Valid(); it.Next() {
		value, err := it.ValueAndErr()
		if err != nil {
			return err
		}
		if err := use(it.Key(), value); err != nil {
			return err
		}
	}
	return nil
}

func dumpSize(r pebble.Reader) (int64, error) {
	size := int64(dumpOverhead)
	err := eachPair(r, func(key, value []byte) error {
		size += int64(dumpPairOverhead + len(key) + len(value))
		return nil
	})
	return size, err
}

func writeDump(w io.Writer, r pebble.Reader, seed []byte) error {
	sum := sha256.New()
	sum.Write(seed)
	out := bufio.NewWriterSize(io.MultiWriter(w, sum), 64<<10)
	pair := func(key, value []byte) error {
		lengths := binary.BigEndian.AppendUint32(out.AvailableBuffer(), uint32(len(key)))
		// A bufio.Writer keeps its first error, so the last write reports it.
		_, _ = out.Write(binary.BigEndian.AppendUint32(lengths, uint32(len(value))))
		_, _ = out.Write(key)
		_, err := out.Write(value)
		return err
	}
	_ = out.WriteByte(wireVersion)
	if err := eachPair(r, pair); err != nil {
		return err
	}
	if err := pair(nil, nil); err != nil {
		return err
	}
	if err := out.Flush(); err != nil {
		return err
	}
	_, err := w.Write(sum.Sum(nil))
	return err
}

// readDump passes each pair to use, which must not keep it, and reads r to its
// end. The pairs can be trusted only once readDump has returned nil.
func readDump(r io.Reader, seed []byte, use func(key, value []byte) error) error {
	in := bufio.NewReaderSize(r, 64<<10)
	sum := sha256.New()
	sum.Write(seed)
	var buf []byte
	next := func(n int) error {
		buf = slices.Grow(buf[:0], n)[:n]
		_, err := io.ReadFull(in, buf)
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return errTornDump
		}
		sum.Write(buf)
		return err
	}
	if err := next(1); err != nil {
		return err
	}
	if buf[0] != wireVersion {
		return fmt.Errorf("the data has format %d and this build reads %d; use a newer build", buf[0], wireVersion)
	}
	for {
		if err := next(dumpPairOverhead); err != nil {
			return err
		}
		keyLen, valueLen := int64(binary.BigEndian.Uint32(buf)), int64(binary.BigEndian.Uint32(buf[4:]))
		if keyLen == 0 {
			break
		}
		if keyLen+valueLen > txBytes {
			return errTornDump
		}
		if err := next(int(keyLen + valueLen)); err != nil {
			return err
		}
		if err := use(buf[:keyLen], buf[keyLen:]); err != nil {
			return err
		}
	}
	rest, err := io.ReadAll(io.LimitReader(in, sha256.Size+1))
	if err == nil && !bytes.Equal(rest, sum.Sum(nil)) {
		return errTornDump
	}
	return err
}

// loadDump fills an empty database from a dump and flushes it.
func loadDump(db *database, r io.Reader, seed []byte) error {
	batch := db.NewBatch()
	defer batch.Close()
	err := readDump(r, seed, func(key, value []byte) error {
		if batch.Len() >= dumpBatchBytes {
			if err := batch.Commit(pebble.NoSync); err != nil {
				return err
			}
			batch.Reset()
		}
		return batch.Set(key, value, nil)
	})
	if err != nil {
		return err
	}
	if err := batch.Commit(pebble.NoSync); err != nil {
		return err
	}
	return db.Flush()
}
