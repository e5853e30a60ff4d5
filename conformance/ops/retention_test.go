package ops

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/cellward/cellward/conformance/harness"
	"github.com/cellward/cellward/did"
	seamv1 "github.com/cellward/cellward/proto/cellward/seam/v1"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

// retain keeps words for a second, and facts for as long as is given.
func retain(owner *harness.Caller, facts string) {
	owner.Grave("POST /v1/levels:retain", harness.Fields{"scope": "u:one", "words": "1s", "facts": facts})
}

func awaitPruned(c *harness.Cell, id string) {
	c.T.Helper()
	harness.Eventually(c.T, "ask "+id+" is pruned", func() bool {
		return c.Nodes[0].Rest("GET /v1/asks/"+id, "", c.Owner().Headers()...).Status == 404
	})
}

func countRows(c *harness.Cell) map[string]int {
	rows := make(map[string]int)
	c.EachRow(func(table string, _, _ []byte) { rows[table]++ })
	return rows
}

func TestWhatIsOldIsPrunedAndWhatLivesIsNot(t *testing.T) {
	t.Parallel()
	c := harness.NewAgentCell(t, 1, harness.Obey, `policies:
  - {name: cap, tools: [bank/pay], class: forbidden, limit: {count: true, per: 24h, at_most: 2}}
levels: [{scope: "f:legal", retention: {words: 90d, facts: 7y}}]
`)
	owner := c.EnrolledOwner()
	kept := owner.SayAt("f:legal", "echo, for the court", "replied", "")
	paid := c.File("clerk, " + harness.Pay("acme"))
	c.Agree(c.NextHold(paid, "open"), nil)
	c.Ended(paid)
	waiting := c.File("clerk, " + harness.Pay("birch"))
	open := c.NextHold(waiting, "open")
	routine := c.AskAndWait("clerk, call bank/balance {}")

	owner.Grave("POST /v1/levels:retain", harness.Fields{"scope": "u:one", "words": "1s"})
	harness.Eventually(t, "old words go", func() bool { return c.Get(routine).Text == "[forgotten]" })
	c.Want("the rest of that ask", c.Get(routine).Status, "replied")
	retain(owner, "2s")
	awaitPruned(c.Cell, paid.Id)
	awaitPruned(c.Cell, routine.Id)
	harness.Eventually(t, "only the call that a limit counts is left", func() bool {
		calls := harness.Must(c.ListCalls(t.Context(), &cellwardv1.ListCallsRequest{})).Calls
		return len(calls) == 1 && calls[0].Tool == "bank/pay"
	})
	harness.Eventually(t, "the first fact goes", func() bool { return len(c.Facts("cell.founded")) == 0 })
	owner.Expect(404, "pruned", "GET /v1/facts/1", nil)
	c.Want("the floor's ask", c.Get(kept).Reply, "for the court")

	export, report := verifiedExport(c.Cell, c.Status().Did)
	if report.Selection.Pruned == 0 || !strings.Contains(export, kept.Id) || !strings.Contains(export, "birch") {
		t.Errorf("the export says that %d were pruned, and lacks what is kept or live", report.Selection.Pruned)
	}
	for _, door := range []string{"tree", "tree?scope=f:legal", "holds", "asks", "levels", "intentions", "measurements"} {
		owner.Do("GET /v1/"+door, nil)
	}
	off := owner.Expect(200, `"class":"consequential"`, "POST /v1/levels:retain", harness.Fields{"scope": "u:one"})
	owner.Yes(off.Text("id"), "", "confirmed")
	owner.Say("check the record", "replied", "match their hashes")

	c.Agree(open, nil)
	c.WantEnd(waiting, "replied", "paid")
	c.WantEnd(c.File("clerk, "+harness.Pay("cedar")), "replied", "forbid")
	retain(owner, "1s")
	awaitPruned(c.Cell, waiting.Id)
}

func TestPruningLeavesNothingOfAnAskInAnyTable(t *testing.T) {
	t.Parallel()
	c := harness.NewAgentCell(t, 1, harness.Obey, "toolsets: [{name: desk, tools: [bank/*]}]\n")
	owner := c.EnrolledOwner()
	agent := owner.Script("write").Agent("desk", nil)
	c.AskAndWait("librarian, remember that the safe is in the cellar")
	before := countRows(c.Cell)
	const turns = 40
	for i := range turns {
		agent.Gets("100", "bank__balance", harness.Fields{"of": i})
		owner.Do("POST /v1/markers", harness.Fields{"kind": "observation", "words": fmt.Sprint(i)})
		c.AskAndWait("librarian, where is the safe?")
		a := c.File(fmt.Sprint("clerk, ", harness.AskBody("echo", "hello"), "\n", harness.Pay(fmt.Sprint("vendor", i))))
		c.Agree(c.NextHold(a, "open"), nil)
		c.Ended(a)
	}
	retain(owner, "1s")
	var grown []string
	defer func() { t.Log("the tables that have grown:", grown) }()
	harness.Eventually(t, "no table has grown", func() bool {
		grown = nil
		for table, rows := range countRows(c.Cell) {
			if table != "once" && rows-before[table] >= turns { // a call's key is kept for a day or two
				grown = append(grown, table)
			}
		}
		time.Sleep(time.Second) // each look is a backup, which is a fact
		return grown == nil
	})
}

func TestALateCopyOfAPrunedAskIsNotServedAgain(t *testing.T) {
	t.Parallel()
	one, two := harness.NewFakePeer(t)
	asked := &seamv1.Ask{Id: "first", Body: "echo", Text: "hello", Kind: "thought", AskedBy: "ada"}
	two.Say(asked)
	one.Want("the reply", harness.Receive(t, two.Heard).GetReply().Text, "hello")
	retain(one.EnrolledOwner(), "1s")
	harness.Eventually(t, "it is pruned", func() bool { return countRows(one)["tombstone"] == 1 })

	filed := func() uint64 {
		return harness.Must(one.ListLevels(t.Context(), &cellwardv1.ListLevelsRequest{})).Levels[0].Asks
	}
	before := filed()
	for _, late := range []any{asked, &seamv1.Query{Id: "first"}, &seamv1.Stop{Id: "first"}} {
		two.Say(late)
		harness.WantWords(t, harness.Receive(t, two.Heard).GetReply().Text, "has since pruned it")
	}
	one.Want("the asks ever filed", filed(), fmt.Sprint(before))
}

func TestAWitnessHoldsARecordThatIsPruned(t *testing.T) {
	t.Parallel()
	one, two := harness.NewPair(t, 1)
	retain(one.EnrolledOwner(), "1s")
	for _, away := range []bool{false, true} {
		if away {
			two.Cut("one")
		}
		for range 50 {
			one.File("echo, hello")
		}
		awaitPruned(one, one.File("echo, last").Id)
		two.Heal("one")
		harness.Eventually(t, "an export is cosigned", func() bool {
			_, report := verifiedExport(one, one.Status().Did)
			return report.Require(did.DID(two.Status().Did), false) == nil
		})
		two.Want("the alarm", two.Peer("one").Alarm, "")
	}
}
