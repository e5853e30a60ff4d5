package raftstore

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
	"github.com/hashicorp/raft"
	"pgregory.net/rapid"
)

func entriesOf(j *journal) (entries []raft.Log) {
	for index, last := j.bounds(); index != 0 && index <= last; index++ {
		entries = append(entries, must(j.read(index)))
	}
	return entries
}

// isPrefix reports whether all begins with some.
func isPrefix(some, all []raft.Log) bool {
	for i, e := range some {
		if i == len(all) || e.Index != all[i].Index || e.Term != all[i].Term || !bytes.Equal(e.Data, all[i].Data) {
			return false
		}
	}
	return true
}

// The power fails before some operation on the disk, and any of the blocks that
// were not synced survive. The journal must then be as it was before the change
// in hand or after it, but for entries that were never synced.
func TestAPowerCutAtAnyStepKeepsAllThatWasSynced(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		mem := vfs.NewCrashableMem()
		must(0, createJournal(mem, "/log"))
		var model []raft.Log
		var term uint64
		for range 4 {
			cut := vfs.CrashCloneCfg{UnsyncedDataPercent: rapid.SampledFrom([]int{0, 50, 90, 100}).Draw(t, "kept"), RNG: newRand(rapid.Uint64().Draw(t, "seed"))}
			steps := rapid.IntRange(0, 120).Draw(t, "steps")
			var after *vfs.MemFS
			fs := errorfs.Wrap(mem, errorfs.InjectorFunc(func(errorfs.Op) error {
				if steps--; steps == -1 {
					after = mem.CrashClone(cut)
				}
				return nil
			}))
			j := must(openJournal(fs, "/log", 20<<10))
			before, synced := model, j.synced.Load()
			for after == nil {
				before, synced = model, j.synced.Load()
				first, last := j.bounds()
				switch op := rapid.IntRange(0, 9).Draw(t, "op"); {
				case op < 5 || last == 0:
					term++
					e := raft.Log{Index: last + 1, Term: term, Data: bytes.Repeat([]byte{byte(term)}, rapid.IntRange(0, 12<<10).Draw(t, "size"))}
					if last == 0 {
						e.Index = term
					}
					model = append(model[:len(model):len(model)], e)
					must(0, j.append([]*raft.Log{&e}))
				case op < 7:
					must(0, j.sync(last))
				case op == 7:
					to := rapid.Uint64Range(first, last).Draw(t, "to")
					model = model[to+1-first:]
					must(0, j.remove(first, to))
				case op == 8:
					from := rapid.Uint64Range(first, last).Draw(t, "from")
					model = model[:from-first]
					must(0, j.remove(from, last))
				default:
					must(0, j.set("term", fmt.Sprint(term)))
				}
				if got := entriesOf(j); len(got) != len(model) || !isPrefix(got, model) {
					t.Fatalf("it has %d entries that differ from the %d that it was given", len(got), len(model))
				}
			}
			mem = after
			got := entriesOf(must(openJournal(mem, "/log", 20<<10)))
			fits := func(want []raft.Log) bool {
				return isPrefix(got, want) && (len(got) == len(want) || want[len(got)].Index > synced || len(before) == 0)
			}
			if !fits(before) && !fits(model) {
				t.Fatalf("%d entries came back, of %d and then %d, synced up to %d", len(got), len(before), len(model), synced)
			}
			model = got
		}
	})
}

func TestWhatAStartFoundAfterAKillOutlastsAPowerCut(t *testing.T) {
	mem := vfs.NewCrashableMem()
	check(t, createJournal(mem, "/log"))
	renamed := false
	killed := errorfs.Wrap(mem, errorfs.InjectorFunc(func(op errorfs.Op) error {
		if renamed {
			return errorfs.ErrInjected
		}
		renamed = op.Kind == errorfs.OpRename
		return nil
	}))
	entry := []*raft.Log{{Index: 1, Term: 1, Data: []byte("acknowledged")}}
	if must(openJournal(killed, "/log", 20<<10)).append(entry) == nil {
		t.Fatal("the first segment was made with no rename")
	}
	j := must(openJournal(mem, "/log", 20<<10))
	found := j.tail().Name
	after := must(openJournal(mem.CrashClone(vfs.CrashCloneCfg{}), "/log", 20<<10))
	if after.tail() == nil || after.tail().Name != found {
		t.Fatalf("%s was listed at one start and not at the next", found)
	}
}

func TestATornTailIsDroppedAndDamageIsRefused(t *testing.T) {
	const size = 2000
	at := func(index int) int { return (index - 1) * (recordHeader + size) }
	for name, c := range map[string]struct {
		spoil func(file []byte) []byte
		tidy  bool
		want  uint64 // entries, or zero for a refusal
	}{
		"the last entry cut short":           {func(b []byte) []byte { return b[:at(4)+100] }, false, 3},
		"the last header cut short":          {func(b []byte) []byte { return b[:at(4)+5] }, false, 3},
		"a sector missing before a whole":    {func(b []byte) []byte { clear(b[9*sectorBytes:][:sectorBytes]); return b }, false, 2},
		"a sector missing from a synced one": {func(b []byte) []byte { clear(b[5*sectorBytes:][:sectorBytes]); return b }, false, 0},
		"a changed byte in the last entry":   {func(b []byte) []byte { b[at(4)+100]++; return b }, false, 0},
		"cut short after a tidy close":       {func(b []byte) []byte { return b[:at(4)] }, true, 0},
	} {
		t.Run(name, func(t *testing.T) {
			fs := vfs.NewMem()
			check(t, createJournal(fs, "/log"))
			j := must(openJournal(fs, "/log", snapshotBytes))
			entry := func(index uint64) *raft.Log { return &raft.Log{Index: index, Data: bytes.Repeat([]byte("x"), size)} }
			check(t, errors.Join(j.append([]*raft.Log{entry(1), entry(2)}), j.sync(2), j.append([]*raft.Log{entry(3), entry(4)}), j.close(c.tidy)))
			path := "/log/" + j.tail().Name
			spoilt := c.spoil(must(io.ReadAll(must(fs.Open(path)))))
			must(must(fs.Create(path, vfs.WriteCategoryUnspecified)).Write(spoilt))

			j, err := openJournal(fs, "/log", snapshotBytes)
			if c.want == 0 {
				wantError(t, err, "is missing or fails its checksum")
				return
			}
			check(t, err)
			// What follows the tear must not come back behind the entry that takes its place.
			check(t, errors.Join(j.append([]*raft.Log{entry(c.want + 1)}), j.close(false)))
			if got := entriesOf(must(openJournal(fs, "/log", snapshotBytes))); len(got) != int(c.want)+1 {
				t.Fatalf("got %d entries, want %d", len(got), c.want+1)
			}
		})
	}
}

func FuzzLoadSegment(f *testing.F) {
	f.Add(appendRecord(appendRecord(nil, 7, &raft.Log{Index: 1, Data: []byte("a")}, 0), 7, &raft.Log{Index: 2}, 1))
	f.Add(append(make([]byte, sectorBytes), 1))
	f.Fuzz(func(t *testing.T, file []byte) {
		s := segment{segmentInfo: segmentInfo{Salt: 7, First: 1}}
		if s.load(file) == nil && (s.end() > int64(len(file)) || !s.Sealed && !allZero(file[s.end():])) {
			t.Fatalf("it would append at %d of %d bytes", s.end(), len(file))
		}
	})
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
		eventually(t, "the follower hears again", func() bool { return follower.open().raft.Load().LastContact().After(heard) })
	}
	if len(done) > 0 || peek(leader.open(), "k") != "" || peek(follower.open(), "k") != "" {
		t.Fatal("an entry on one disk of three took effect")
	}
	open()
	check(t, <-done)
	c.awaitSameBytes()
}
