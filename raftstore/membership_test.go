package raftstore

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func TestACellGrowsAndShrinksUnderLoad(t *testing.T) {
	c := newCluster(t, 1, snapshotOften)
	for range 4 {
		c.add()
	}
	var written atomic.Int64
	var stop atomic.Bool
	var load sync.WaitGroup
	load.Go(func() {
		for !stop.Load() {
			for _, n := range c.nodes {
				if s := n.open(); s != nil && s.Update(t.Context(), putting(fmt.Sprint(written.Load()), "kept")) == nil {
					written.Add(1)
				}
			}
		}
	})
	defer load.Wait()
	defer stop.Store(true)

	names := []string{"n1", "n2", "n3", "n4", "n5"}
	for _, size := range []int{3, 5} {
		c.nodes[size-2].start()
		c.nodes[size-1].start()
		c.awaitVoters(names[:size]...)
	}
	for i, n := range c.nodes[:4] {
		err := c.atLeader(func(s *Store) error { return s.Remove(t.Context(), n.open().ID()) })
		if !errors.Is(err, ErrNotFound) { // an election hid that an earlier try had worked
			check(t, err)
		}
		c.awaitVoters(names[i+1:]...)
		if i == 0 {
			awaitFailure(t, n.open(), "was removed")
		}
		n.stop()
	}
	stop.Store(true)
	load.Wait()
	for i := range written.Load() {
		if peek(c.leader().open(), fmt.Sprint(i)) != "kept" {
			t.Fatalf("write %d of %d is lost", i, written.Load())
		}
	}
	wantError(t, c.leader().open().Remove(t.Context(), c.nodes[4].open().ID()), "only voter")
}

func TestARemovalThatWouldLoseTheQuorumIsRefused(t *testing.T) {
	c := newCluster(t, 3, nil)
	followers := c.others(c.leader())
	down := followers[0].open().ID()
	followers[0].stop()
	remove := func(id string) error {
		return c.atLeader(func(s *Store) error { return s.Remove(t.Context(), id) })
	}
	wantError(t, remove(followers[1].open().ID()), "no majority")
	wantError(t, remove("nobody"), "not found")
	check(t, remove(down))
	awaitFailure(t, followers[0].start(), "was removed")
}

func TestAWipedFounderRejoinsInPlaceOfItsFormerSelf(t *testing.T) {
	c := newCluster(t, 3, snapshotOften)
	c.compactPast(5)
	founder := c.nodes[0]
	former := founder.open().identity().ID
	founder.stop()
	founder.wipe()
	wantError(t, founder.start().Found(t.Context()), "already belongs to cell test")
	c.awaitReady()
	c.awaitVoters("n1", "n2", "n3")
	c.awaitSameBytes()
	if m := must(c.leader().open().Members())[0]; m.ID == former || m.ID != founder.open().identity().ID {
		t.Fatalf("n1 is %s; it was %s", m.ID, former)
	}
}

func TestNodesReturnOnNewAddresses(t *testing.T) {
	for _, moved := range []int{1, 3} {
		t.Run(fmt.Sprint(moved, " of 3"), func(t *testing.T) {
			c := newCluster(t, 3, nil)
			c.put("k", "v")
			for _, n := range c.nodes[:moved] {
				n.stop()
				n.addr = freeAddr(t)
			}
			for _, n := range c.nodes[:moved] {
				n.start()
			}
			c.awaitReady()
			c.awaitSameBytes()
			for i, m := range must(c.leader().open().Members()) {
				if m.Addr != c.nodes[i].addr || !m.Voter || peek(c.nodes[i].open(), "k") != "v" {
					t.Errorf("%+v should be a voter at %s, with the data", m, c.nodes[i].addr)
				}
			}
		})
	}
}

func TestStrangersAreRefusedAtJoin(t *testing.T) {
	c := newCluster(t, 1, nil)
	for words, tune := range map[string]func(*Config){
		"wrong secret":               func(cfg *Config) { cfg.Key = testKey(2) },
		"is of cell test, not other": func(cfg *Config) { cfg.Cell = "other" },
		"a node named n1 is running": func(cfg *Config) { cfg.Node = "n1" },
	} {
		c.tune = tune
		n := c.add()
		awaitFailure(t, n.start(), words)
		n.stop()
	}
	c.awaitVoters("n1")
}

func TestACopiedDirectoryIsRefused(t *testing.T) {
	c := newCluster(t, 3, onDisk)
	original := c.nodes[1]
	original.stop()
	duplicate := c.add()
	check(t, os.CopyFS(duplicate.dir, os.DirFS(original.dir)))
	original.start()
	c.awaitReady()

	_, err := Open(duplicate.config())
	wantError(t, err, "is a copy of the one that node n2 is using")

	// A copy that cannot tell by itself is turned away by the leader.
	id := must(readIdentity(duplicate.dir))
	id.Addr = duplicate.addr
	check(t, id.write(duplicate.dir))
	awaitFailure(t, duplicate.start(), "is a copy")
	if m := must(c.leader(duplicate).open().Members()); len(m) != 3 || m[1].Addr != original.addr {
		t.Fatalf("the members are %+v", m)
	}
}

func TestInitFoundsOnce(t *testing.T) {
	c := newCluster(t, 0, nil)
	a, b, _ := c.add(), c.add(), c.add()
	a.start()
	b.start()
	_, _, err := FoundAt(t.Context(), a.addr, testKey(2), false)
	wantError(t, err, "wrong secret")
	if cell, silent, err := FoundAt(t.Context(), a.addr, testKey(1),
		false); err != nil || cell != "test" || len(silent) != 1 || silent[0] != c.nodes[2].addr {
		t.Fatalf("founded %q: %v", cell, err)
	}
	for _, n := range c.nodes[:2] {
		_, _, err := FoundAt(t.Context(), n.addr, testKey(1), false)
		wantError(t, err, "already belongs")
	}
	c.awaitVoters("n1", "n2")
}

func TestInitIsRefusedWhileTheSilentNodesCouldBeACell(t *testing.T) {
	t.Parallel()
	c := newCluster(t, 0, nil)
	a, _, _ := c.add(), c.add(), c.add()
	a.start()
	_, _, err := FoundAt(t.Context(), a.addr, testKey(1), false)
	wantError(t, err, "could hold an earlier cell test")
	_, silent, err := FoundAt(t.Context(), a.addr, testKey(1), true)
	if err != nil || len(silent) != 2 {
		t.Fatalf("founding alone, with %v silent: %v", silent, err)
	}
}

func fingerprint(t *testing.T, dir string) string {
	sum := sha256.New()
	check(t, filepath.WalkDir(dir, func(path string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() {
			fmt.Fprintln(sum, path, must(d.Info()).ModTime(), string(must(os.ReadFile(path))))
		}
		return err
	}))
	return fmt.Sprintf("%x", sum.Sum(nil))
}

func TestADirectoryThatIsRefusedIsNotTouched(t *testing.T) {
	file := func(name, text string) func(*Config) {
		return func(cfg *Config) { check(t, os.WriteFile(filepath.Join(cfg.Dir, name), []byte(text), 0o600)) }
	}
	remove := func(name string) func(*Config) {
		return func(cfg *Config) { check(t, os.RemoveAll(filepath.Join(cfg.Dir, name))) }
	}
	for words, spoil := range map[string]func(*Config){
		"wrong secret":         func(cfg *Config) { cfg.Key = testKey(2) },
		"with --cell test":     func(cfg *Config) { cfg.Cell = "other" },
		"has data format 3":    file(identityFile, `{"format": 3, "id": {"laid": "out anew"}}`),
		"is damaged":           file(identityFile, `{"form`),
		"raft.db is missing":   remove(logFileName),
		"node.json is missing": remove(identityFile),
		`holds "holiday.jpg"`:  func(cfg *Config) { cfg.Dir = t.TempDir(); file("holiday.jpg", "sun")(cfg) },
		"another cellward proce": func(cfg *Config) {
			lock := must(lockDir(cfg.Dir))
			t.Cleanup(func() { _ = lock.Close() })
		},
	} {
		n := newCluster(t, 1, onDisk).nodes[0]
		n.stop()
		cfg := n.config()
		spoil(&cfg)
		before := fingerprint(t, cfg.Dir)
		_, err := Open(cfg)
		wantError(t, err, words)
		if fingerprint(t, cfg.Dir) != before {
			t.Errorf("%s: the directory changed", words)
		}
	}
}

func TestACellOutlivesItsLeaderOnceItsThirdNodeIsReady(t *testing.T) {
	t.Parallel()
	c := newCluster(t, 2, patient)
	first := c.leader()
	second := c.others(first)[0]
	third := c.add()

	// The second node is late in storing the entry that gives the third its vote, which the other two commit.
	second.hook(func(point string) {
		if point == "log-sync" {
			time.Sleep(electionTimeout / 4)
		}
	})
	s := third.start()
	eventually(t, "the third node is ready", s.Ready)
	if known := len(second.open().voters()); known != 3 {
		t.Fatalf("the second node knows %d voters", known)
	}
	c.isolate(first)
	c.put("k", "v", first)
}
