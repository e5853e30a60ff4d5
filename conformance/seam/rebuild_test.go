package seam

import (
	"os"
	"strings"
	"testing"

	"github.com/cellward/cellward/cell"
	"github.com/cellward/cellward/conformance/harness"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

func TestABackupAndTheSecretBringTheCellBack(t *testing.T) {
	t.Parallel()
	one, two := harness.NewPair(t, 3)
	one.AskAndWait("librarian@two, remember that " + harness.Oslo)
	two.AskAndWait("remember that the boiler is in the cellar")
	before, asks, oldSeat := two.Status(), two.Asks(""), two.Seat
	two.Restore(two.TakeBackup())

	after := two.Status()
	if after.Did != before.Did || after.Epoch <= before.Epoch || len(after.Nodes) != 1 ||
		len(two.Asks("")) != len(asks) {
		t.Fatalf("%v came back as %v", before, after)
	}
	two.Nodes[0].Expect(401, "not seated", "GET /v1/cell", "", "Authorization", "Bearer "+oldSeat)
	harness.WantWords(t, two.AskAndWait("where is the boiler?").Reply, "cellar")
	harness.WantWords(t, one.AskAndWait("librarian@two, what is the weather?").Reply, harness.Oslo)
	harness.WantWords(t, two.AskAndWait("echo@one, hello again").Reply, "hello again")
	harness.Eventually(t, "one witnesses the new epoch", func() bool { return one.Peer("two").Witnessed > 0 })
	if p := one.Peer("two"); p.Epoch != after.Epoch || p.Alarm != "" || len(one.Facts("peer.rebuilt")) != 1 {
		t.Fatal(p)
	}
}

func TestWhatAPeerTookAndLostFailsAsUnknown(t *testing.T) {
	t.Parallel()
	one := harness.PlanCell(t, "one", 1)
	two := harness.PlanAgentCell(t, "two", 1, harness.Obey, "  - {name: payer, tools: [bank/pay], expose: [one]}\n")
	one.Knows(two.Cell)
	two.Knows(one)
	one.Found()
	two.Found()
	taken := func(to string) *cellwardv1.Ask {
		a := one.File("payer@two, " + harness.Pay(to))
		harness.Eventually(t, "one knows that two holds it", func() bool {
			return strings.Contains(harness.Journey(one.Get(a)), "held")
		})
		return a
	}
	kept := taken("acme")
	file := two.TakeBackup()
	lost := taken("birch")
	one.AskAndWait("echo@two, later") // so the acknowledgement of the last has been committed

	two.Restore(file)
	one.WantEnd(lost, "failed", "outcome unknown")
	doubted := harness.Must(two.ListHolds(t.Context(), &cellwardv1.ListHoldsRequest{Status: "unknown"})).Holds
	two.Resolve(doubted[0], "retry")
	one.WantEnd(kept, "replied", "paid")
	two.Want("the asks that it has", len(two.Asks("")), "1")
	two.Want("what the bank ran", two.Calls("pay"), `[{"to":"acme"}]`)
}

func TestARestoredOriginGetsItsRepliesAgain(t *testing.T) {
	t.Parallel()
	one, two := harness.NewPair(t, 1)
	two.Cut("one")
	a := one.File("librarian@two, remember that it was paid")
	file := one.TakeBackup()
	two.Heal("one")
	first := one.Ended(a)
	one.Restore(file)
	if again := one.Ended(a); again.Reply != first.Reply || len(two.Facts("note.kept")) != 1 {
		t.Fatalf("got %v, then %v", first, again)
	}
}

func TestARecoveredCellFencesItsOldCopy(t *testing.T) {
	t.Parallel()
	one, two := harness.NewPair(t, 1)
	n := two.Nodes[0]
	two.Stop()
	old := t.TempDir()
	harness.Check(t, os.CopyFS(old, os.DirFS(n.Config.Dir)))
	oldSeat := two.Seat
	harness.Must(cell.Recover(n.Config.Dir, two.SecretFile))
	n.Open()
	two.TakeSeat()
	harness.WantWords(t, one.AskAndWait("echo@two, recovered").Reply, "recovered")

	two.Stop()
	n.Config.Dir = old
	two.Start()
	two.Client = two.NewClient(oldSeat, n)
	a := two.File("echo@one, from the past")
	one.AwaitPeer("two", "refused")
	two.AwaitPeer("one", "refused")
	harness.Eventually(t, "one records why", func() bool { return len(one.Facts("seam.refused")) > 0 })
	harness.WantWords(t, one.Facts("seam.refused")[0].Subject, "lower epoch")
	if len(one.Asks("")) != 1 || two.Get(a).Reply != "" {
		t.Fatal("the old copy was served")
	}
	two.Stop()
}

func TestAWitnessCatchesARecordThatWentBack(t *testing.T) {
	t.Parallel()
	for words, regrow := range map[string]int{"rolled back": 0, "rewritten": 30} {
		t.Run(words, func(t *testing.T) {
			one, two := harness.NewPair(t, 1)
			n := two.Nodes[0]
			two.Stop()
			earlier := t.TempDir()
			harness.Check(t, os.CopyFS(earlier, os.DirFS(n.Config.Dir)))
			two.Start()
			for range 10 {
				two.AskAndWait("echo, on the record")
			}
			size := uint64(len(two.Facts("")))
			one.Cut("two") // each new link starts with a checkpoint
			one.Heal("two")
			harness.Eventually(t, "one holds that checkpoint", func() bool { return one.Peer("two").Witnessed >= size })
			if alarm := one.Peer("two").Alarm; alarm != "" {
				t.Fatalf("an honest record raised %q", alarm)
			}

			one.Cut("two")
			two.Stop()
			n.Config.Dir = earlier
			two.Start()
			defer two.Stop()
			for range regrow {
				two.AskAndWait("echo, another history")
			}
			one.Heal("two")
			harness.Eventually(t, "the alarm is raised", func() bool { return one.Peer("two").Alarm != "" })
			harness.WantWords(t, one.Peer("two").Alarm, words)
			harness.WantWords(t, one.Facts("peer.alarm")[0].Subject, `"held":{"epoch":1,"root":`)

			one.Agree(one.AcceptPeer(t.Context(), &cellwardv1.AcceptPeerRequest{Name: "two", Did: two.Status().Did}))
			harness.Eventually(t, "it is witnessed afresh", func() bool {
				p := one.Peer("two")
				return p.Alarm == "" && p.Witnessed > 0
			})
		})
	}
}

func TestNodesAreMovedAndRemovedThroughAnyDoor(t *testing.T) {
	t.Parallel()
	c := harness.NewCell(t, 3)
	c.Busy()
	old, followers := c.Roles()
	moved := followers[0].Expect(200, "", "POST /v1/nodes:transfer", "").JSON["leader"]
	if moved == old.Config.Node || moved != c.Status().Leader {
		t.Fatalf("the lead went from %s to %v", old.Config.Node, moved)
	}
	old.Expect(200, `"leader":"`+old.Config.Node, "POST /v1/nodes:transfer", `{"to": "`+old.Config.Node+`"}`)
	old.Expect(404, "the nodes are n0, n1, n2", "POST /v1/nodes/n9:remove", "")

	followers[1].Close()
	old.Expect(200, `"leads":false,"up":false`, "GET /v1/nodes", "")
	old.Expect(409, "no majority", "POST /v1/nodes/"+followers[0].Config.Node+":remove", "")
	followers[1].Open()
	c.AwaitReady()

	owner := c.Owner().At(followers[0])
	h := owner.Yes(owner.Do("POST /v1/nodes/"+old.Config.Node+":remove", nil).Text("hold_id"), "", "confirmed")
	c.WantEnd(&cellwardv1.Ask{Id: h.AskId}, "replied", "is out")
	harness.WantCount(t, "nodes after removing the leader", len(c.Status().Nodes), 2)
	<-old.Node.Done()
	harness.WantWords(t, old.Node.Err(), "was removed")
	old.Close()
	harness.Eventually(t, "it is recorded", func() bool { return len(c.Facts("node.left")) == 1 })
}
