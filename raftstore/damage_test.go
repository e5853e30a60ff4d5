package raftstore

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestADamagedNodeStopsInWordsAndRejoinsOnceWiped(t *testing.T) {
	const page = 4096
	inLog := func(spoil func(file []byte) []byte) func(dir string) {
		return func(dir string) {
			path := filepath.Join(dir, logFileName)
			check(t, os.WriteFile(path, spoil(must(os.ReadFile(path))), 0o600))
		}
	}
	inState := func(pattern string, spoil func(path string) error) func(dir string) {
		return func(dir string) { check(t, spoil(must(filepath.Glob(filepath.Join(dir, "state-*", pattern)))[0])) }
	}
	c := newCluster(t, 3, onDisk)
	for name, spoil := range map[string]func(dir string){
		"a changed byte in an entry": inLog(func(b []byte) []byte {
			return bytes.ReplaceAll(b, []byte("pay 100"), []byte("pay 900"))
		}),
		"a log cut short":      inLog(func(b []byte) []byte { return b[:3*page] }),
		"a log of noise":       inLog(func(b []byte) []byte { return bytes.Repeat([]byte("noise"), len(b)/5) }),
		"pages of zeros":       inLog(func(b []byte) []byte { clear(b[2*page:]); return b }),
		"a log that is gone":   func(dir string) { check(t, os.Remove(filepath.Join(dir, logFileName))) },
		"a table that is gone": inState("*.sst", os.Remove),
		"a table cut short":    inState("*.sst", func(path string) error { return os.Truncate(path, 10) }),
	} {
		t.Log(name)
		c.put("order", "pay 100"+strings.Repeat(" ", 3*page))
		c.awaitSameBytes()
		n := c.others(c.leader())[0]
		n.stop()
		spoil(n.dir)
		s, err := Open(n.config())
		if err == nil {
			<-s.Done()
			err = s.Err()
			_ = s.Close()
		}
		wantError(t, err, "is damaged")
		wantError(t, err, "empty the directory")

		n.wipe()
		n.start()
		c.awaitReady()
		c.awaitVoters("n1", "n2", "n3")
	}
	c.awaitSameBytes()
}

// The time of a small commit must not grow from one burst and compaction to the next.
func BenchmarkCommitAfterBursts(b *testing.B) {
	s := newCluster(b, 1, onDisk).nodes[0].open()
	large := make([]byte, 256<<10)
	for round := range 4 {
		began := time.Now()
		for range b.N {
			check(b, s.Update(b.Context(), putting("small", "write")))
		}
		b.ReportMetric(float64(time.Since(began).Microseconds())/float64(b.N), fmt.Sprintf("µs/commit-after-%d", round))
		for range 3 * snapshotBytes / len(large) {
			check(b, s.Update(b.Context(), func(tx *Tx) error { tx.put("burst/", large); return nil }))
		}
	}
}
