package raftstore

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
	"github.com/hashicorp/raft"
)

func snapshotOften(cfg *Config) { cfg.SnapshotBytes = 4 << 10 }

// compactPast writes until the leader's log no longer holds the given index.
func (c *cluster) compactPast(index uint64, except ...*node) {
	i := 0
	eventually(c.t, "the log is compacted", func() bool {
		i++
		c.put(fmt.Sprint("fill", i), strings.Repeat("x", 1000), except...)
		return must(c.leader(except...).open().log.FirstIndex()) > index
	})
}

func TestAReplayGivesTheSameStateAndRunsNoTransaction(t *testing.T) {
	for name, tune := range map[string]func(*Config){"from the first entry": nil, "from a snapshot": snapshotOften} {
		t.Run(name, func(t *testing.T) {
			c := newCluster(t, 1, tune)
			n, runs := c.nodes[0], 0
			for i := range 50 {
				check(t, n.open().Update(t.Context(), func(tx *Tx) error {
					runs++
					tally.Add(tx, "", 1)
					rows.Delete(tx, Text(fmt.Sprint(i/2)))
					return putting(fmt.Sprint(i), strings.Repeat(tx.Now().String(), 10))(tx)
				}))
			}
			eventually(t, "the snapshot is as named", func() bool {
				return (n.open().snapshots.latest() != nil) == (tune != nil)
			})
			want := dumpOf(t, n.open())
			for _, end := range []func(){n.crash, n.stop, n.crash} {
				end()
				n.start()
				c.awaitReady()
				if !bytes.Equal(dumpOf(t, n.open()), want) || runs != 50 {
					t.Fatalf("after %d runs, the state differs", runs)
				}
			}
		})
	}
}

func TestADeposedLeaderWithALongUncommittedLogCatchesUp(t *testing.T) {
	c := newCluster(t, 3, snapshotOften)
	old := c.leader()
	c.awaitSameBytes()
	c.isolate(old)
	old.stop()
	// The entries go straight into its log, since its lease might end before it had logged them all.
	const uncommitted = 500
	log := must(openLog(diskAt(t, old.dir), false))
	shared := must(log.LastIndex())
	var last raft.Log
	check(t, log.GetLog(shared, &last))
	var entries []*raft.Log
	for i := range uint64(uncommitted) {
		entries = append(entries, &raft.Log{Index: shared + 1 + i, Term: last.Term, Data: entry{}.encode()})
	}
	check(t, log.StoreLogs(entries))
	check(t, log.close())
	old.start()
	c.compactPast(shared+1, old)
	if at := c.leader(old).open().snapshots.latest().Index; at >= shared+uncommitted {
		t.Fatalf("the snapshot at %d covers the uncommitted entries; the test needs more of them", at)
	}

	c.isolate()
	c.awaitSameBytes()
	// Each snapshot brings the same bytes too. A node that has caught up takes entries.
	c.put("after", "the heal", old)
	eventually(t, "it follows the log", func() bool {
		return must(old.open().log.LastIndex()) == must(c.leader().open().log.LastIndex())
	})
	if old.open().snapshots.latest() == nil || must(old.open().log.FirstIndex()) <= shared {
		t.Fatal("it caught up without a snapshot")
	}
}

func TestRaftNeverBacksOffFromAFollowerThatIsCutOff(t *testing.T) {
	c := newCluster(t, 3, nil)
	leader := c.leader()
	follower := c.others(leader)[0]
	c.isolate(follower)
	c.put("k", "v")
	eventually(t, "the follower has long been away", func() bool { return !follower.open().settled.Load() })
	c.isolate()
	c.awaitSameBytes()

	quiet := leader.open().quiet
	quiet.mu.Lock()
	defer quiet.mu.Unlock()
	if quiet.last["raft: failed to heartbeat to"].IsZero() || !quiet.last["raft: failed to appendEntries to"].IsZero() {
		t.Fatalf("want failed heartbeats, and no failed append for Raft to back off from; got %v", quiet.last)
	}
}

func TestTheLogLevelsOffAcrossBursts(t *testing.T) {
	const interval = 1 << 20
	n := newCluster(t, 1, func(cfg *Config) { cfg.SnapshotBytes = interval }).nodes[0]
	s, value := n.open(), strings.Repeat("x", 16<<10)
	for burst := range 3 {
		for range 8 * interval / (2 * len(value)) {
			check(t, s.Update(t.Context(), func(tx *Tx) error { tx.put("burst/", []byte(value+value)); return nil }))
			eventually(t, "no snapshot is overdue", func() bool { return !s.grownEnough() })
		}
		s.log.writing.Lock()
		meta, size, err := measureBolt(s.log.file.file)
		s.log.writing.Unlock()
		check(t, err)
		if used := meta.used(); used > 4*interval || size > max(4*interval, used+2*zeroBytes) {
			t.Fatalf("after %d MiB the log took %d bytes of a file of %d", 8*(burst+1), used, size)
		}
	}
}

// crashAt has the node crash when it next reaches a labelled point.
func (n *node) crashAt(point string) (crashed func() bool) {
	s := n.open()
	var reached atomic.Bool
	n.hook(func(p string) {
		if p == point {
			s.fail(errors.New("crashed at " + point))
			reached.Store(true)
			runtime.Goexit()
		}
	})
	return reached.Load
}

func TestACrashDuringASnapshotLosesNothing(t *testing.T) {
	for _, point := range []string{
		"snapshot-received", "snapshot-marked", "snapshot-flushed", "log-append", "log-sync", "apply",
	} {
		t.Run(point, func(t *testing.T) {
			c := newCluster(t, 3, snapshotOften)
			victim := c.others(c.leader())[0]
			c.isolate(victim)
			c.compactPast(victim.open().raft.Load().LastIndex()+20, victim)
			crashed := victim.crashAt(point)
			c.isolate()
			eventually(t, "the node crashes", func() bool {
				c.put("more", strings.Repeat("y", 1000), victim)
				return crashed()
			})
			victim.crash()
			victim.start()
			c.awaitSameBytes()
			eventually(t, "one state is left", func() bool {
				names := must(victim.fs.List(victim.dir))
				return len(slices.DeleteFunc(names, func(name string) bool { return !strings.HasPrefix(name, statePrefix) })) == 1
			})
		})
	}
}

func TestAStateOlderThanItsSnapshotIsRefused(t *testing.T) {
	c := newCluster(t, 1, snapshotOften)
	n := c.nodes[0]
	c.compactPast(1)
	state := n.open().state.db.name
	n.stop()
	check(t, n.fs.RemoveAll(filepath.Join(n.dir, state)))
	_, err := Open(n.config())
	wantError(t, err, "before its snapshot")
}

func TestAFullDiskStopsTheNodeInWords(t *testing.T) {
	c := newCluster(t, 3, nil)
	victim := c.leader()
	victim.stop()
	var full atomic.Bool
	healthy := victim.fs
	victim.fs = errorfs.Wrap(healthy, errorfs.InjectorFunc(func(op errorfs.Op) error {
		if full.Load() && (op.Kind == errorfs.OpFileWrite || op.Kind == errorfs.OpCreate) {
			return syscall.ENOSPC
		}
		return nil
	}))
	c.tune = snapshotOften
	s := victim.start()
	c.awaitReady()
	full.Store(true)
	acknowledged := 0
	eventually(t, "the node stops", func() bool {
		acknowledged++
		c.put(fmt.Sprint(acknowledged), strings.Repeat("x", 1000))
		return s.Err() != nil
	})
	wantError(t, s.Err(), "no space left on device; the node stopped")

	full.Store(false)
	victim.stop()
	victim.fs = healthy.(*vfs.MemFS).CrashClone(vfs.CrashCloneCfg{})
	victim.start()
	c.awaitSameBytes()
	if peek(victim.open(), fmt.Sprint(acknowledged)) == "" {
		t.Fatal("the last acknowledged write is gone")
	}
}

func TestAStartOnAFullDiskEndsInWords(t *testing.T) {
	// Pebble returns one of these failures, and waits for ever on the other.
	for _, inManifest := range []bool{true, false} {
		n := newCluster(t, 1, nil).nodes[0]
		n.put("k", "v")
		n.stop()
		cfg := n.config()
		cfg.Logger = nil // a start that is stuck outlives the test
		cfg.fs = errorfs.Wrap(n.fs, errorfs.InjectorFunc(func(op errorfs.Op) error {
			name := filepath.Base(op.Path)
			if op.Kind == errorfs.OpFileWrite && strings.HasPrefix(name, "MANIFEST") == inManifest {
				return syscall.ENOSPC
			}
			return nil
		}))
		_, err := Open(cfg)
		wantError(t, err, "no space left")
		if strings.Contains(err.Error(), "empty the directory") {
			t.Fatalf("a full disk was taken for damage: %v", err)
		}
	}
}
