package raftstore

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"testing"
)

// regrow starts a rebuilt node, joins a new one to it, and checks the data.
func regrow(t *testing.T, c *cluster, rebuilt *node) {
	t.Helper()
	s := rebuilt.start()
	c.awaitVoters(rebuilt.name)
	c.put("after", "rebuilding")
	joiner := c.add()
	joiner.start()
	c.awaitVoters(rebuilt.name, joiner.name)
	c.awaitSameBytes()
	if got := peek(joiner.open(), "k"); got != "v" || s.Epoch() <= 1 || joiner.open().Epoch() != s.Epoch() {
		t.Fatalf("got %q in epoch %d", got, s.Epoch())
	}
}

func TestOneSurvivorRecoversTheCellAndFencesTheRest(t *testing.T) {
	c := newCluster(t, 3, onDisk)
	c.put("k", "v")
	survivor := c.leader()
	lost := c.others(survivor)
	lost[0].stop()
	lost[1].stop()
	eventually(t, "writes fail fast", func() bool {
		return errors.Is(survivor.open().Update(t.Context(), putting("late", "write")), ErrNotLeader)
	})
	_, err := Recover(survivor.dir, testKey(1))
	wantError(t, err, "is locked")
	survivor.open().fail(errors.New("killed before it flushed"))
	survivor.stop()

	_, err = Recover(survivor.dir, testKey(2))
	wantError(t, err, "wrong secret")
	if cell, err := Recover(survivor.dir, testKey(1)); err != nil || cell != "test" {
		t.Fatalf("recovered %q: %v", cell, err)
	}
	survivor.addr = freeAddr(t)
	regrow(t, c, survivor)
	awaitFailure(t, lost[0].start(), "this node is of the old copy")
}

func TestABackupRestoresAndADamagedOneWritesNothing(t *testing.T) {
	c := newCluster(t, 1, onDisk)
	c.put("k", "v")
	var b bytes.Buffer
	check(t, c.nodes[0].open().Backup(&b))
	whole := b.Bytes()
	c.nodes[0].stop()

	dir := filepath.Join(t.TempDir(), "restored")
	refused := func(backup []byte, key byte) error {
		_, err := Restore(dir, nil, testKey(key), bytes.NewReader(backup))
		if _, statErr := os.Stat(dir); err == nil || statErr == nil {
			t.Fatalf("restore gave %v and left %v", err, statErr)
		}
		return err
	}
	wantError(t, refused(whole, 2), "wrong secret")
	wantError(t, refused(append(bytes.Clone(whole), 0), 1), "damaged")
	wantError(t, refused(bytes.Replace(whole, []byte(`"format":2`), []byte(`"format":3`), 1), 1), "has format 3")
	for i := range whole {
		changed := bytes.Clone(whole)
		changed[i] ^= 1
		_ = refused(changed, 1)
		_ = refused(whole[:i], 1)
	}
	_, err := Restore(c.nodes[0].dir, nil, testKey(1), bytes.NewReader(whole))
	wantError(t, err, "already holds a node")

	n := c.add()
	_, err = Restore(n.dir, nil, testKey(1), bytes.NewReader(whole))
	check(t, err)
	regrow(t, c, n)
}
