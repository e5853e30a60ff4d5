package raftstore

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/hashicorp/raft"
)

func appendRecord(b []byte, salt uint32, entry raft.Log, synced uint64) []byte {
	be := binary.BigEndian
	body := be.AppendUint32(nil, uint32(len(entry.Data)))
	for _, number := range []uint64{entry.Index, entry.Term, synced} {
		body = be.AppendUint64(body, number)
	}
	body = append(append(body, byte(entry.Type)), entry.Data...)
	return append(be.AppendUint32(b, crc32.Update(salt, castagnoli, body)), body...)
}

// toFormat1 lays a stopped node's log out as format 1 did, three entries to a segment.
func toFormat1(t *testing.T, dir string) logContents {
	l := must(openLog(diskAt(t, dir), false))
	contents := contentsOf(t, l)
	old := format1Log{Vote: map[string]string{}, First: contents.entries[0].Index}
	for _, key := range voteKeys {
		old.Vote[key] = string(must(l.Get([]byte(key))))
	}
	check(t, l.close())
	check(t, os.Remove(filepath.Join(dir, logFileName)))
	check(t, os.Mkdir(filepath.Join(dir, format1Dir), 0o700))

	// The first segment begins with an entry that was deleted, and the others end with one that is void.
	entries := append([]raft.Log{{Index: old.First - 1}}, contents.entries...)
	for len(entries) > 0 {
		s := format1Segment{Name: newID() + ".seg", Salt: 7, First: entries[0].Index}
		var file []byte
		for _, entry := range entries[:min(3, len(entries))] {
			file = appendRecord(file, s.Salt, entry, 0)
		}
		entries = entries[min(3, len(entries)):]
		if len(entries) > 0 {
			s.Count, s.Sealed = 3, true
			file = appendRecord(file, s.Salt, raft.Log{Index: s.First + 3}, 0)
		}
		check(t, os.WriteFile(filepath.Join(dir, format1Dir, s.Name), append(file, 0, 0, 0), 0o600))
		old.Segments = append(old.Segments, s)
	}
	check(t, writeJSON(vfs.Default, filepath.Join(dir, format1Dir, format1Contents), old))
	id := must(readIdentity(dir))
	id.Format = 1
	check(t, id.write(dir))
	return contents
}

func copyDir(t *testing.T, from fs.FS) string {
	dir := t.TempDir()
	check(t, os.CopyFS(dir, from))
	return dir
}

// migrated migrates a directory as a start does, and returns its log.
func migrated(t *testing.T, d *disk) logContents {
	check(t, migrate(d))
	l := must(openLog(d, false))
	defer l.close()
	check(t, removeFormat1Log(d))
	if format := must(readIdentity(d.dir)).Format; format != 2 {
		t.Fatalf("the directory has format %d", format)
	}
	return contentsOf(t, l)
}

// crashesOfAMigration returns the directories that a crash at each step may leave.
func crashesOfAMigration(t *testing.T, original string) (dirs []string) {
	d := diskAt(t, copyDir(t, os.DirFS(original)))
	oldLog := fingerprint(t, filepath.Join(d.dir, format1Dir))
	d.at = func(point string) {
		dirs = append(dirs, copyDir(t, os.DirFS(d.dir)))
		torn := copyDir(t, os.DirFS(d.dir))
		dirs = append(dirs, torn)
		if point == "migrate-marked" { // the old log is half removed
			check(t, os.Remove(filepath.Join(torn, format1Dir, format1Contents)))
			return
		}
		if must(readIdentity(d.dir)).Format != 1 || fingerprint(t, filepath.Join(d.dir, format1Dir)) != oldLog {
			t.Errorf("at %s, the release could no longer open the directory", point)
		}
		check(t, os.Truncate(filepath.Join(torn, logFileName), 5000))
		check(t, os.WriteFile(filepath.Join(torn, identityFile+tempSuffix), []byte(`{"form`), 0o600))
	}
	check(t, migrate(d))
	return dirs
}

func TestAMigrationSurvivesACrashAtEveryStep(t *testing.T) {
	c := newCluster(t, 1, onDisk)
	n := c.nodes[0]
	for _, key := range []string{"a", "b", "c", "d"} {
		c.put(key, "v")
	}
	n.open().fail(errors.New("killed before it flushed its state"))
	n.stop()
	want := toFormat1(t, n.dir)
	crashes := crashesOfAMigration(t, n.dir)
	if len(crashes) < 2*8 {
		t.Fatalf("only %d crashes were tried", len(crashes))
	}
	for _, dir := range crashes {
		if got := migrated(t, diskAt(t, copyDir(t, os.DirFS(dir)))); !reflect.DeepEqual(got, want) {
			t.Fatalf("got %d entries in term %d, want %d in %d", len(got.entries), got.term, len(want.entries), want.term)
		}
		n.dir = dir
		n.start()
		c.awaitReady()
		if _, err := os.Stat(filepath.Join(dir, format1Dir)); err == nil || peek(n.open(), "d") != "v" {
			t.Fatalf("the last write is %q, and the old log gives %v", peek(n.open(), "d"), err)
		}
		n.stop()
	}
}

func TestTheReleasesDirectoriesMigrateAfterACrashAtEveryStep(t *testing.T) {
	t.Parallel()
	archive := must(zip.OpenReader("../conformance/testdata/released/directories.zip"))
	defer archive.Close()
	for _, cell := range []string{"one", "two"} {
		original := copyDir(t, must(fs.Sub(archive, cell)))
		crashes := crashesOfAMigration(t, original)
		var old format1Log
		check(t, readJSON(vfs.Default, filepath.Join(original, format1Dir, format1Contents), &old))
		want := migrated(t, diskAt(t, original))
		if len(want.entries) < max(old.Segments[0].Count, 4) || want.term < 2 {
			t.Fatalf("cell %s has %d entries in term %d", cell, len(want.entries), want.term)
		}
		for _, dir := range crashes {
			if got := migrated(t, diskAt(t, dir)); !reflect.DeepEqual(got, want) {
				t.Fatalf("cell %s has %d entries of %d", cell, len(got.entries), len(want.entries))
			}
		}
	}
}

func TestASurvivorInFormat1Recovers(t *testing.T) {
	c := newCluster(t, 1, onDisk)
	n := c.nodes[0]
	c.put("k", "v")
	n.open().fail(errors.New("killed before it flushed its state"))
	n.stop()
	toFormat1(t, n.dir)
	must(Recover(n.dir, testKey(1)))
	regrow(t, c, n)
}

func TestADamagedFormat1LogIsRefusedUntouched(t *testing.T) {
	c := newCluster(t, 1, onDisk)
	n := c.nodes[0]
	c.put("order", "pay 100")
	n.stop()
	toFormat1(t, n.dir)
	for _, path := range must(filepath.Glob(filepath.Join(n.dir, format1Dir, "*.seg"))) {
		changed := bytes.ReplaceAll(must(os.ReadFile(path)), []byte("pay 100"), []byte("pay 900"))
		check(t, os.WriteFile(path, changed, 0o600))
	}
	before := fingerprint(t, n.dir)
	_, err := Open(n.config())
	wantError(t, err, "is damaged")
	if fingerprint(t, n.dir) != before {
		t.Fatal("the directory changed")
	}
}

func TestATornFormat1TailIsDroppedAndDamageIsRefused(t *testing.T) {
	const size = 2000
	at := func(index int) int { return (index - 1) * (recordHeader + size) }
	withoutSector := func(n int) func([]byte) []byte {
		return func(b []byte) []byte {
			clear(b[n*sectorBytes:][:sectorBytes])
			return b
		}
	}
	for name, c := range map[string]struct {
		spoil  func(file []byte) []byte
		listed int
		want   int // entries, or zero for a refusal
	}{
		"the last entry cut short":           {func(b []byte) []byte { return b[:at(4)+100] }, 0, 3},
		"the last header cut short":          {func(b []byte) []byte { return b[:at(4)+5] }, 0, 3},
		"a sector missing before a whole":    {withoutSector(9), 0, 2},
		"a sector missing from a synced one": {withoutSector(5), 0, 0},
		"a changed byte in the last entry":   {func(b []byte) []byte { b[at(4)+100]++; return b }, 0, 0},
		"cut short after a tidy close":       {func(b []byte) []byte { return b[:at(4)] }, 4, 0},
	} {
		var file []byte
		for i, synced := range []uint64{0, 0, 2, 2} {
			file = appendRecord(file, 7, raft.Log{Index: uint64(i + 1), Data: bytes.Repeat([]byte("x"), size)}, synced)
		}
		entries, err := format1Segment{Salt: 7, First: 1, Count: c.listed}.entries(c.spoil(file))
		if len(entries) != c.want || (err != nil) != (c.want == 0) {
			t.Errorf("%s: got %d entries and %v, want %d", name, len(entries), err, c.want)
		}
	}
}

func FuzzFormat1Segment(f *testing.F) {
	f.Add(appendRecord(appendRecord(nil, 7, raft.Log{Index: 1, Data: []byte("a")}, 0), 7, raft.Log{Index: 2}, 1))
	f.Add(append(make([]byte, sectorBytes), 1))
	f.Fuzz(func(t *testing.T, file []byte) {
		entries, _ := format1Segment{Salt: 7, First: 1}.entries(file)
		for i, entry := range entries {
			if entry.Index != uint64(i+1) {
				t.Fatalf("entry %d has index %d", i+1, entry.Index)
			}
		}
	})
}

// The release reads only version 1 from another node, and refuses a backup or a directory past format 1.
func TestWhatNodesSendIsReadableByTheReleaseAndWhatTheyKeepIsNot(t *testing.T) {
	n := newCluster(t, 1, nil).nodes[0]
	if logged, dumped := (entry{}).encode()[0], dumpOf(t, n.open())[0]; logged != 1 || dumped != 1 {
		t.Errorf("an entry has version %d and a snapshot %d", logged, dumped)
	}
	var backup bytes.Buffer
	check(t, n.open().Backup(&backup))
	header := must(ReadBackup(&backup, testKey(1), func(_, _ []byte) error { return nil }))
	kept, backedUp := must(readIdentity(n.dir)).Format, header.Format
	if kept != 2 || backedUp != 2 {
		t.Errorf("a directory has format %d and a backup %d", kept, backedUp)
	}
}
