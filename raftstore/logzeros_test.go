package raftstore

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/hashicorp/raft"
)

func TestAGrowingLogHasZerosAheadOfItAndLosesNothingToThem(t *testing.T) {
	dir := t.TempDir()
	l := must(openLog(diskAt(t, dir), true))
	const entries = 400
	dataOf := func(index uint64) []byte { return bytes.Repeat([]byte{byte(index) | 1}, 10_000) }
	for index := uint64(1); index <= entries; index++ {
		check(t, l.StoreLog(&raft.Log{Index: index, Term: 1, Data: dataOf(index)}))
		meta, size, err := measureBolt(l.file.file)
		check(t, err)
		used, spare := meta.used(), size-meta.used()
		if used > zeroBytes && (spare < zeroBytes/2 || spare > 2*zeroBytes) {
			t.Fatalf("%d bytes follow the %d of entry %d", spare, used, index)
		}
	}
	check(t, l.close())

	got := must(openCopy(t, dir, must(os.ReadFile(filepath.Join(dir, logFileName)))))
	if len(got.entries) != entries {
		t.Fatalf("%d entries came back", len(got.entries))
	}
	for _, entry := range got.entries {
		if !bytes.Equal(entry.Data, dataOf(entry.Index)) {
			t.Fatalf("entry %d has changed", entry.Index)
		}
	}
}

func TestZerosDoNotHideThatALogWasCutShort(t *testing.T) {
	dir, _ := filledLog(t, 12, 700)
	file := must(os.OpenFile(filepath.Join(dir, logFileName), os.O_RDWR, 0))
	defer file.Close()
	cut := int64(3 * os.Getpagesize())
	check(t, file.Truncate(cut))
	wantError(t, extendWithZeros(file), "cut short")
	if size := must(file.Stat()).Size(); size != cut {
		t.Fatalf("the file went from %d bytes to %d", cut, size)
	}
}
