package raftstore

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/hashicorp/raft"
	"golang.org/x/sys/unix"
)

func diskAt(t testing.TB, dir string) *disk {
	return &disk{
		fs: vfs.Default, dir: dir, log: slog.New(slog.DiscardHandler),
		at: func(string) {}, fail: func(err error) { t.Error(err) },
	}
}

// logContents is all that a log holds.
type logContents struct {
	entries []raft.Log
	term    uint64
}

func contentsOf(t testing.TB, l *raftLog) (c logContents) {
	for index := l.bounds().first; l.bounds().has(index); index++ {
		var entry raft.Log
		check(t, l.GetLog(index, &entry))
		entry.Data = append([]byte(nil), entry.Data...) // none is nil, however it was stored
		c.entries = append(c.entries, entry)
	}
	c.term = must(l.GetUint64([]byte(currentTermKey)))
	return c
}

// openCopy returns what a log opens to if its file has the given bytes.
func openCopy(t testing.TB, dir string, file []byte) (logContents, error) {
	path := filepath.Join(dir, logFileName)
	check(t, os.WriteFile(path, file, 0o600))
	l, err := openLog(diskAt(t, dir), false)
	if err != nil {
		if !bytes.Equal(must(os.ReadFile(path)), file) {
			t.Fatalf("the file was refused (%v), and changed", err)
		}
		return logContents{}, err
	}
	defer l.close()
	return contentsOf(t, l), nil
}

// Bolt syncs a commit's pages, and then writes its meta page. So a power cut leaves any
// of the commit's sectors under the old meta pages, or else the whole commit.
func TestAPowerCutInAnyCommitKeepsAllThatWasSynced(t *testing.T) {
	rng, scratch := newRand(1), t.TempDir()
	d := diskAt(t, t.TempDir())
	l := must(openLog(d, true))
	defer l.close()
	var files [][]byte // as each commit of one change found it, and as the last left it
	keep := func(string) { files = append(files, must(os.ReadFile(filepath.Join(d.dir, logFileName)))) }
	d.at = keep

	var model logContents
	for step := range uint64(60) {
		before, held := model, l.bounds()
		files = nil
		switch op := rng.IntN(8); {
		case op < 5 || held.empty():
			entry := raft.Log{Index: held.last + 1, Term: step, Data: bytes.Repeat([]byte{byte(step)}, 1+rng.IntN(6<<10))}
			if op == 0 { // as after a snapshot
				check(t, l.DeleteRange(held.first, held.last))
				entry.Index += 10
				model.entries, files = nil, nil
				before = model
			}
			model.entries = append(slices.Clone(model.entries), entry)
			check(t, l.StoreLog(&entry))
		case op == 5:
			last := held.first + rng.Uint64N(held.last-held.first+1)
			model.entries = append([]raft.Log(nil), model.entries[last+1-held.first:]...)
			check(t, l.DeleteRange(held.first, last))
		case op == 6:
			first := held.first + rng.Uint64N(held.last-held.first+1)
			model.entries = append([]raft.Log(nil), model.entries[:first-held.first]...)
			check(t, l.DeleteRange(first, held.last))
		default:
			model.term = step
			check(t, l.SetUint64([]byte(currentTermKey), step))
		}
		keep("")
		old, whole := files[0], files[len(files)-1]
		if got := must(openCopy(t, scratch, whole)); !reflect.DeepEqual(got, model) {
			t.Fatalf("step %d: %d entries came back, of %d", step, len(got.entries), len(model.entries))
		}
		if len(model.entries) < len(before.entries) {
			continue // a removal may be two commits, and has a test of its own
		}
		cut := make([]byte, len(whole))
		copy(cut, old)
		for at := 2 * os.Getpagesize(); at < len(cut); at += sectorBytes {
			if rng.IntN(2) == 0 {
				copy(cut[at:at+sectorBytes], whole[at:])
			}
		}
		if got := must(openCopy(t, scratch, cut)); !reflect.DeepEqual(got, before) {
			t.Fatalf("step %d: a cut left %d entries, of %d", step, len(got.entries), len(before.entries))
		}
	}
}

// filledLog returns a closed log's directory and contents.
func filledLog(t *testing.T, entries uint64, size int) (string, logContents) {
	d := diskAt(t, t.TempDir())
	l := must(openLog(d, true))
	defer l.close()
	check(t, l.SetUint64([]byte(currentTermKey), 7))
	for i := range entries {
		check(t, l.StoreLog(&raft.Log{Index: i + 1, Term: 7, Data: bytes.Repeat([]byte{byte(i)}, size)}))
	}
	return d.dir, contentsOf(t, l)
}

func TestACrashBetweenTheCommitsOfARemovalUndoesIt(t *testing.T) {
	dir, want := filledLog(t, 5, 10)
	for _, last := range []uint64{3, 0} {
		l := must(openLog(diskAt(t, dir), false))
		check(t, l.file.bolt.StoreLog(endMarker(last)))
		check(t, l.close())
		got := must(openCopy(t, dir, must(os.ReadFile(filepath.Join(dir, logFileName)))))
		if !reflect.DeepEqual(got, want) {
			t.Fatalf("with the marker at %d, %d entries came back", last, len(got.entries))
		}
	}
}

func TestADamagedLogIsRefusedOrWhole(t *testing.T) {
	t.Parallel()
	dir, want := filledLog(t, 12, 700)
	whole := must(os.ReadFile(filepath.Join(dir, logFileName)))
	refusals := 0
	try := func(what string, file []byte) {
		got, err := openCopy(t, dir, file)
		if err != nil {
			wantError(t, err, "is damaged")
			refusals++
		} else if !reflect.DeepEqual(got, want) {
			t.Fatalf("%s: it opened with %d entries of %d, in term %d", what, len(got.entries), len(want.entries), got.term)
		}
	}
	rng, page := newRand(1), os.Getpagesize()
	for start := 0; start < len(whole) && !allZero(whole[start:]); start += page {
		try(fmt.Sprint("cut at ", start), whole[:start])
		file := bytes.Clone(whole)
		clear(file[start : start+page])
		try(fmt.Sprint("zeros at ", start), file)
		// A page begins with its structure.
		for at := start; at < start+320; at += 1 + (at-start)/48 {
			file := bytes.Clone(whole)
			file[at] ^= 1 << rng.IntN(8)
			try(fmt.Sprint("a changed bit at ", at), file)
		}
	}
	if refusals < 200 {
		t.Fatalf("only %d of the changes were to anything that counts", refusals)
	}
}

func TestALogCutShortUnderARunningNodeStopsItInWords(t *testing.T) {
	n := newCluster(t, 1, nil).nodes[0]
	s := n.open()
	check(t, os.Truncate(filepath.Join(n.dir, logFileName), int64(2*os.Getpagesize())))
	if err := s.Update(t.Context(), putting("k", "v")); err == nil {
		t.Fatal("the write was acknowledged")
	}
	awaitFailure(t, s, logFileName)
}

func TestAWriteThatTheLogCannotKeepIsNotAcknowledged(t *testing.T) {
	// The log's descriptor is made one of /dev/null, which takes a write and no sync.
	for name, mode := range map[string]int{"the write fails": os.O_RDONLY, "the sync fails": os.O_RDWR} {
		t.Run(name, func(t *testing.T) {
			var log *os.File
			n := newCluster(t, 1, func(cfg *Config) {
				cfg.openFile = func(name string, flag int, mode os.FileMode) (_ *os.File, err error) {
					log, err = os.OpenFile(name, flag, mode)
					return log, err
				}
			}).nodes[0]
			s := n.open()
			null := must(os.OpenFile(os.DevNull, mode, 0))
			defer null.Close()
			check(t, unix.Dup2(int(null.Fd()), int(log.Fd())))
			if err := s.Update(t.Context(), putting("k", "v")); err == nil {
				t.Fatal("the write was acknowledged")
			}
			awaitFailure(t, s, "write raft.db")
		})
	}
}

func TestALeaderThatCrashesLosesWhatItHadNotSyncedAndNothingElse(t *testing.T) {
	c := newCluster(t, 3, func(cfg *Config) { cfg.ElectionTimeout = time.Second })
	c.put("acknowledged", "yes")
	c.awaitSameBytes()
	leader := c.leader()
	s := leader.open()
	synced := s.log.synced.Load()
	release := stall(leader, "log-sync")
	done := make(chan error, 1)
	go func() { done <- s.Update(context.Background(), putting("k", "v")) }()
	for _, n := range c.others(leader) {
		eventually(t, "a follower has the entry first", func() bool { return n.open().log.synced.Load() > synced })
	}
	s.fail(errors.New("crashed"))
	release()
	leader.crash()
	if err := <-done; err == nil {
		t.Fatal("the write was acknowledged")
	}
	if held := must(checkLogFile(filepath.Join(leader.dir, logFileName))); held.last != synced {
		t.Fatalf("the log ends at %d, and was synced to %d", held.last, synced)
	}
	leader.start()
	c.awaitSameBytes()
	if peek(leader.open(), "acknowledged") != "yes" {
		t.Fatal("an acknowledged write is gone")
	}
}

func TestAChangeOfTermSyncsALeadersEntriesFirst(t *testing.T) {
	d := diskAt(t, t.TempDir())
	l := must(openLog(d, true))
	check(t, l.enqueue([]*raft.Log{{Index: 1, Term: 1}}))
	check(t, l.SetUint64([]byte(currentTermKey), 2))
	check(t, l.close())
	if held := must(checkLogFile(filepath.Join(d.dir, logFileName))); held.last != 1 {
		t.Fatalf("the log ends at %d", held.last)
	}
}

func TestNothingIsAppliedBeforeTheLeaderHasSyncedIt(t *testing.T) {
	c := newCluster(t, 3, func(cfg *Config) { cfg.ElectionTimeout = time.Second })
	leader := c.leader()
	c.awaitSameBytes()
	// With one follower away, the leader's disk is needed for a majority.
	follower := c.others(leader)[0]
	c.others(leader)[1].stop()
	release := make(chan struct{})
	open := sync.OnceFunc(func() { close(release) })
	defer open()
	leader.hook(func(point string) {
		if point == "log-sync" {
			<-release
		}
	})
	r := leader.open().raft.Load()
	committed := r.CommitIndex()
	done := make(chan error, 1)
	go func() { done <- leader.open().Update(context.Background(), putting("k", "v")) }()
	eventually(t, "Raft takes the entry to be committed", func() bool { return r.CommitIndex() > committed })
	for range 8 {
		heard := follower.open().raft.Load().LastContact()
		eventually(t, "the follower hears again", func() bool {
			return follower.open().raft.Load().LastContact().After(heard)
		})
	}
	if len(done) > 0 || peek(leader.open(), "k") != "" || peek(follower.open(), "k") != "" {
		t.Fatal("an entry on one disk of three took effect")
	}
	open()
	check(t, <-done)
	c.awaitSameBytes()
}
