package raftstore

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/fnv"
	"io"
	"os"
)

// Bolt trusts its file. Given a damaged tree it panics, on a goroutine of its own, or
// recurses for ever. Given a damaged meta page it falls back on the other, and so forgets
// its last commit in silence. This file checks both first, by version 2 of Bolt's format.

const (
	boltHeaderBytes  = 16 // of a page: id 8 | flags 2 | count 2 | overflow 4
	boltElementBytes = 16 // branch: offset 4 | key size 4 | page 8; leaf: flags 4 | offset 4 | key size 4 | value size 4
	boltBucketBytes  = 16 // root page 8 | sequence 8; if the root is zero, a page follows

	boltBranchPage = 1
	boltLeafPage   = 2
	boltBucketFlag = 1
)

var (
	native      = binary.NativeEndian
	errCutShort = errors.New("the file is cut short")
)

// A boltMeta follows the header in each of the first two pages.
type boltMeta struct {
	Magic, Version, PageSize, Flags       uint32
	Root, Sequence, Freelist, Pages, TxID uint64
	Checksum                              uint64
}

// readBoltMeta refuses a page that fails its checksum. No crash explains that,
// since all that counts in the page lies in one sector.
func readBoltMeta(file io.ReaderAt, offset int64) (meta boltMeta, err error) {
	b := make([]byte, binary.Size(meta))
	if _, err := file.ReadAt(b, offset+boltHeaderBytes); errors.Is(err, io.EOF) {
		return meta, errCutShort
	} else if err != nil {
		return meta, err
	}
	if _, err := binary.Decode(b, native, &meta); err != nil {
		return meta, err
	}
	sum := fnv.New64a()
	sum.Write(b[:len(b)-sum.Size()])
	if sum.Sum64() != meta.Checksum {
		return meta, errors.New("a meta page fails its checksum")
	}
	return meta, nil
}

// used returns the bytes up to the end of Bolt's last page.
func (m boltMeta) used() uint64 { return m.Pages * uint64(m.PageSize) }

// measureBolt returns the meta page of a file's last commit, and the size of the file, which has room for that commit.
func measureBolt(file *os.File) (meta boltMeta, size uint64, err error) {
	meta, err = readBoltMeta(file, 0)
	if err != nil {
		return meta, 0, err
	}
	other, err := readBoltMeta(file, int64(meta.PageSize))
	if err != nil {
		return meta, 0, err
	}
	if other.TxID > meta.TxID {
		meta = other
	}
	info, err := file.Stat()
	if err != nil {
		return meta, 0, err
	}
	size = uint64(info.Size())
	if size < meta.used() {
		return meta, 0, errCutShort
	}
	return meta, size, nil
}

// checkBoltPages says why Bolt must not be given a file. It changes nothing.
func checkBoltPages(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	meta, _, err := measureBolt(file)
	if err != nil {
		return err
	}
	tree := boltTree{file: file, pageSize: uint64(meta.PageSize), used: make([]bool, meta.Pages)}
	return guarded(func() error { return tree.checkPage(meta.Root, nil, nil) })
}

// A boltTree is checked with plain slicing, which panics where an offset or a size is wrong.
type boltTree struct {
	file     io.ReaderAt
	pageSize uint64
	used     []bool // by page
}

// checkPage checks a page and all below it. Its keys must be from low, and before high if there is one.
func (t boltTree) checkPage(id uint64, low, high []byte) error {
	header := make([]byte, boltHeaderBytes)
	if _, err := t.file.ReadAt(header, int64(id*t.pageSize)); err != nil {
		return fmt.Errorf("page %d: %w", id, err)
	}
	if native.Uint64(header) != id {
		return fmt.Errorf("page %d is not what was written there", id)
	}
	pages := 1 + uint64(native.Uint32(header[12:]))
	for i := id; i < id+pages; i++ {
		if i >= uint64(len(t.used)) || t.used[i] {
			return fmt.Errorf("page %d is out of place", i)
		}
		t.used[i] = true
	}
	page := make([]byte, pages*t.pageSize)
	if _, err := t.file.ReadAt(page, int64(id*t.pageSize)); err != nil {
		return fmt.Errorf("page %d: %w", id, err)
	}
	return t.checkElements(page, low, high)
}

// checkElements goes from the last element to the first, so that each key bounds the next.
func (t boltTree) checkElements(page, low, high []byte) error {
	kind := native.Uint16(page[8:])
	count := int(native.Uint16(page[10:]))
	if kind != boltLeafPage && (kind != boltBranchPage || count == 0) {
		return errors.New("a page is of no known kind")
	}
	for i := count - 1; i >= 0; i-- {
		element := page[boltHeaderBytes+i*boltElementBytes:]
		place := element
		if kind == boltLeafPage {
			place = element[4:]
		}
		data := element[native.Uint32(place):]
		key := data[:native.Uint32(place[4:])]
		if len(key) == 0 || bytes.Compare(key, low) < 0 || high != nil && bytes.Compare(key, high) >= 0 {
			return errors.New("its keys are out of order")
		}
		var err error
		if kind == boltBranchPage {
			err = t.checkPage(native.Uint64(element[8:]), key, high)
		} else {
			size := native.Uint32(element[12:])
			err = t.checkValue(native.Uint32(element), data[len(key):][:size:size])
		}
		if err != nil {
			return err
		}
		high = key
	}
	return nil
}

func (t boltTree) checkValue(flags uint32, value []byte) error {
	if flags&boltBucketFlag == 0 {
		return nil
	}
	if root := native.Uint64(value); root != 0 {
		return t.checkPage(root, nil, nil)
	}
	return t.checkElements(value[boltBucketBytes:], nil, nil)
}
