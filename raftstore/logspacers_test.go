package raftstore

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/hashicorp/raft"
)

func TestALargeEntryIsWrittenLessThanTwiceOnAverage(t *testing.T) {
	l := must(openLog(diskAt(t, t.TempDir()), true))
	defer l.close()
	const entries, size = 3 * spacersAhead, 100_000
	for index := uint64(1); index <= entries; index++ {
		check(t, l.StoreLog(&raft.Log{Index: index, Term: 1, Data: make([]byte, size)}))
	}
	stats := l.file.bolt.Stats().TxStats
	if times := float64(stats.GetPageAlloc()) / (entries * size); times < 1 || times >= 2 {
		t.Fatalf("each was written %.1f times", times)
	}
}

func TestASpacerDoesNotPassForAnEntryThatWasLost(t *testing.T) {
	dir, _ := filledLog(t, 5, 10)
	l := must(openLog(diskAt(t, dir), false))
	check(t, l.file.bolt.StoreLog(withSum(&raft.Log{Index: 5, Type: raft.LogNoop})))
	check(t, l.close())
	_, err := openCopy(t, dir, must(os.ReadFile(filepath.Join(dir, logFileName))))
	wantError(t, err, "entry 5: log not found")
}

func TestALogThatIsEmptiedKeepsNoSpacers(t *testing.T) {
	dir, _ := filledLog(t, 5, 10)
	l := must(openLog(diskAt(t, dir), false))
	check(t, l.StoreLog(&raft.Log{Index: 100, Term: 8, Data: []byte("after a snapshot")}))
	check(t, l.close())
	got := must(openCopy(t, dir, must(os.ReadFile(filepath.Join(dir, logFileName)))))
	if len(got.entries) != 1 || !bytes.Equal(got.entries[0].Data, []byte("after a snapshot")) {
		t.Fatalf("got %v", got.entries)
	}
}
