package conformance

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cellward/cellward/cell"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

func (c *testCell) backup() (file string) {
	file = filepath.Join(c.t.TempDir(), "backup")
	check(c.t, os.WriteFile(file, []byte(c.nodes[len(c.nodes)-1].expect(200, "", "GET /v1/backup", "").body), 0o600))
	return file
}

// restore deletes every directory of the cell, and brings it back as one node.
func (c *testCell) restore(file string) {
	c.stop()
	for _, n := range c.nodes {
		check(c.t, os.RemoveAll(n.cfg.Dir))
	}
	c.nodes = c.nodes[:1]
	_, err := cell.Restore(file, c.nodes[0].cfg.Dir, c.secretFile)
	check(c.t, err)
	c.nodes[0].open()
	c.takeSeat()
}

func TestABackupAndTheSecretBringTheCellBack(t *testing.T) {
	one, two := newPair(t, 3)
	one.ask("librarian@two, remember that " + oslo)
	two.ask("remember that the boiler is in the cellar")
	before, asks, oldSeat := two.status(), two.asks(""), two.seat
	two.restore(two.backup())

	after := two.status()
	if after.Did != before.Did || after.Epoch <= before.Epoch || len(after.Nodes) != 1 || len(two.asks("")) != len(asks) {
		t.Fatalf("%v came back as %v", before, after)
	}
	two.nodes[0].expect(401, "not seated", "GET /v1/cell", "", "Authorization", "Bearer "+oldSeat)
	wantWords(t, two.ask("where is the boiler?").Reply, "cellar")
	wantWords(t, one.ask("librarian@two, what is the weather?").Reply, oslo)
	wantWords(t, two.ask("echo@one, hello again").Reply, "hello again")
	eventually(t, "one witnesses the new epoch", func() bool { return one.peer("two").Witnessed > 0 })
	if p := one.peer("two"); p.Epoch != after.Epoch || p.Alarm != "" || len(one.facts("peer.rebuilt")) != 1 {
		t.Fatal(p)
	}
}

func TestWhatAPeerTookAndLostFailsAsUnknown(t *testing.T) {
	one, two := layCell(t, "one", 1), layCell(t, "two", 1)
	one.knows(two)
	two.knows(one)
	one.found()
	two.found()
	one.awaitPeer("two", "up")
	// Two can take asks but not answer, since it now looks for one where nobody is.
	nowhere := []string{freeAddr(t)}
	one.stop()
	one.nodes[0].cfg.AdvertiseSeam = nowhere[0]
	two.agree(two.AddPeer(t.Context(), &cellwardv1.AddPeerRequest{Name: "one", Addresses: nowhere}))
	one.start()
	taken := func(text string) *cellwardv1.Ask {
		count := len(two.asks("replied"))
		a := one.file(text)
		eventually(t, "two serves it", func() bool { return len(two.asks("replied")) > count })
		return a
	}
	kept := taken("echo@two, in the backup")
	file := two.backup()
	lost := taken("echo@two, after the backup")
	// A lane sends a batch only once the one before is acknowledged, and has that
	// committed before it sends the next but one.
	taken("echo@two, later")
	taken("echo@two, later still")
	taken("echo@two, last")

	two.restore(file)
	two.agree(two.AddPeer(t.Context(), &cellwardv1.AddPeerRequest{Name: "one", Addresses: []string{one.nodes[0].cfg.Seam}}))
	if a := one.ended(kept); a.Reply != "in the backup" {
		t.Fatal(a)
	}
	if a := one.ended(lost); a.Status != "failed" || !strings.HasPrefix(a.Reply, "outcome unknown") {
		t.Fatal(a)
	}
	for _, a := range two.asks("") {
		if a.Reply == "after the backup" {
			t.Fatal("it was served a second time")
		}
	}
}

func TestARestoredOriginGetsItsRepliesAgain(t *testing.T) {
	one, two := newPair(t, 1)
	two.cut("one")
	a := one.file("librarian@two, remember that it was paid")
	file := one.backup()
	two.heal("one")
	first := one.ended(a)
	one.restore(file)
	if again := one.ended(a); again.Reply != first.Reply || len(two.facts("note.kept")) != 1 {
		t.Fatalf("got %v, then %v", first, again)
	}
}

func TestARecoveredCellFencesItsOldCopy(t *testing.T) {
	one, two := newPair(t, 1)
	n := two.nodes[0]
	two.stop()
	old := t.TempDir()
	check(t, os.CopyFS(old, os.DirFS(n.cfg.Dir)))
	oldSeat := two.seat
	must(cell.Recover(n.cfg.Dir, two.secretFile))
	n.open()
	two.takeSeat()
	wantWords(t, one.ask("echo@two, recovered").Reply, "recovered")

	two.stop()
	n.cfg.Dir = old
	two.start()
	two.Client = two.client(oldSeat, n)
	a := two.file("echo@one, from the past")
	one.awaitPeer("two", "refused")
	two.awaitPeer("one", "refused")
	eventually(t, "one records why", func() bool { return len(one.facts("seam.refused")) > 0 })
	wantWords(t, one.facts("seam.refused")[0].Subject, "lower epoch")
	if len(one.asks("")) != 1 || two.get(a).Reply != "" {
		t.Fatal("the old copy was served")
	}
	two.stop()
}

func TestAWitnessCatchesARecordThatWentBack(t *testing.T) {
	for words, regrow := range map[string]int{"rolled back": 0, "rewritten": 30} {
		t.Run(words, func(t *testing.T) {
			one, two := newPair(t, 1)
			n := two.nodes[0]
			two.stop()
			earlier := t.TempDir()
			check(t, os.CopyFS(earlier, os.DirFS(n.cfg.Dir)))
			two.start()
			for range 10 {
				two.ask("echo, on the record")
			}
			size := uint64(len(two.facts("")))
			one.cut("two") // each new link starts with a checkpoint
			one.heal("two")
			eventually(t, "one holds that checkpoint", func() bool { return one.peer("two").Witnessed >= size })
			if alarm := one.peer("two").Alarm; alarm != "" {
				t.Fatalf("an honest record raised %q", alarm)
			}

			one.cut("two")
			two.stop()
			n.cfg.Dir = earlier
			two.start()
			defer two.stop()
			for range regrow {
				two.ask("echo, another history")
			}
			one.heal("two")
			eventually(t, "the alarm is raised", func() bool { return one.peer("two").Alarm != "" })
			wantWords(t, one.peer("two").Alarm, words)
			wantWords(t, one.facts("peer.alarm")[0].Subject, `"held":{"epoch":1,"root":`)

			one.agree(one.AcceptPeer(t.Context(), &cellwardv1.AcceptPeerRequest{Name: "two", Did: two.status().Did}))
			eventually(t, "it is witnessed afresh", func() bool { p := one.peer("two"); return p.Alarm == "" && p.Witnessed > 0 })
		})
	}
}

func TestNodesAreMovedAndRemovedThroughAnyDoor(t *testing.T) {
	c := newCell(t, 3)
	c.busy()
	old, followers := c.roles()
	moved := followers[0].expect(200, "", "POST /v1/nodes:transfer", "").json["leader"]
	if moved == old.cfg.Node || moved != c.status().Leader {
		t.Fatalf("the lead went from %s to %v", old.cfg.Node, moved)
	}
	old.expect(200, `"leader":"`+old.cfg.Node, "POST /v1/nodes:transfer", `{"to": "`+old.cfg.Node+`"}`)
	old.expect(404, "the nodes are n0, n1, n2", "POST /v1/nodes/n9:remove", "")

	followers[1].close()
	old.expect(200, `"leads":false,"up":false`, "GET /v1/nodes", "")
	old.expect(409, "no majority", "POST /v1/nodes/"+followers[0].cfg.Node+":remove", "")
	followers[1].open()
	c.awaitReady()

	owner := c.owner().at(followers[0])
	h := owner.yes(owner.do("POST /v1/nodes/"+old.cfg.Node+":remove", nil).text("hold_id"), "", "confirmed")
	c.wantEnd(&cellwardv1.Ask{Id: h.AskId}, "replied", "is out")
	wantCount(t, "nodes after removing the leader", len(c.status().Nodes), 2)
	<-old.node.Done()
	wantWords(t, old.node.Err(), "was removed")
	old.close()
	eventually(t, "it is recorded", func() bool { return len(c.facts("node.left")) == 1 })
}
