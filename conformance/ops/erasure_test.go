package ops

import (
	"slices"
	"strings"
	"testing"

	"github.com/cellward/cellward/conformance/harness"
	"github.com/cellward/cellward/did"
	"github.com/cellward/cellward/did/audit"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

const (
	address = "12 Quixotic Lane"
	// rare is looked for by itself, since an index would keep it so.
	rare = "quixotic"
)

// erase returns the reply to an erasure.
func erase(owner *harness.Caller, words string) string {
	h := owner.Grave("POST /v1/erasures", harness.Fields{"words": words})
	return owner.Node.Cell.WantEnd(&cellwardv1.Ask{Id: h.AskId}, "replied", "Erased the words").Reply
}

func verifiedExport(c *harness.Cell, signer string) (string, audit.Report) {
	file := c.Owner().Do("GET /v1/record", nil).Body
	return file, harness.Must(audit.Verify(strings.NewReader(file), did.DID(signer)))
}

func wantNoFileWith(c *harness.Cell, words string) {
	c.T.Helper()
	c.Stop()
	for _, n := range c.Nodes {
		c.Want("the files of "+n.Config.Node+" with the words", n.FilesWith(words), "[]")
	}
}

func TestErasedWordsAreNowhere(t *testing.T) {
	t.Parallel()
	c := harness.NewAgentCell(t, 3, harness.Obey, "toolsets: [{name: desk, tools: [bank/*]}]\n")
	owner := c.EnrolledOwner()
	kept := c.AskAndWait("echo, 14 Ordinary Lane")
	echoed := c.AskAndWait("echo, she lives at 12  QUIXOTIC\nlane")
	c.AskAndWait("librarian, remember that her house is " + address)
	c.AskAndWait("librarian, which is her house?")
	c.AskAndWait(`clerk, call bank/balance {"of":"12 Quixotic \u004cane"}`)
	owner.Script("write").Agent("desk", nil).Gets("100", "bank__balance", harness.Fields{"of": address})
	paid := c.File("clerk, " + harness.Pay(address))
	paidHold := c.NextHold(paid, "open")
	c.Agree(paidHold, nil)
	c.Ended(paid)
	turnedDown := c.File("clerk, " + harness.Pay("acme"))
	owner.Do("POST /v1/holds/"+c.NextHold(turnedDown, "open").Id+":cancel", harness.Fields{"reason": "not " + address})
	c.Ended(turnedDown)
	waiting := c.File("clerk, " + harness.Pay("the owner of "+address))
	openHold := c.NextHold(waiting, "open")
	marker := owner.Do("POST /v1/markers", harness.Fields{"kind": "observation", "words": address}).Text("id")
	intention := owner.Stand("echo, every hour, look in at " + address)

	// One node's tables have the words, and it sleeps through the erasure.
	_, followers := c.Roles()
	asleep := followers[slices.IndexFunc(followers, func(n *harness.Node) bool { return n != owner.Node })]
	asleep.Close()
	if found := asleep.FilesWith(rare); len(found) < 2 {
		t.Fatalf("before the erasure, only %v have the words", found)
	}

	asked := owner.Do("POST /v1/erasures", harness.Fields{"words": strings.ToUpper(address)})
	impact := owner.Do("GET /v1/holds/"+asked.Text("id")+"/impact", nil).Body
	for _, listed := range []string{"12 QUIXOTIC LANE", echoed.Id, paidHold.Id, openHold.Id, marker, intention.Id, `"note"`, `"call"`} {
		harness.WantWords(t, impact, listed)
	}
	h := owner.Yes(asked.Text("id"), owner.App.Code(), "confirmed")
	harness.Eventually(t, "the intention is rested", func() bool {
		return owner.Intention(intention.Id).Status == "rested"
	})
	asleep.Open()
	c.WantEnd(&cellwardv1.Ask{Id: h.AskId}, "replied", "gone from every node's files")

	c.Want("the rows of a new backup with the words", c.RowsWith(rare), "[]")
	export, report := verifiedExport(c.Cell, c.Status().Did)
	answers := export + owner.Do("GET /v1/holds/"+h.Id+"/impact", nil).Body
	for _, door := range []string{
		"asks", "holds", "calls", "facts?page_size=1000", "tree", "intentions", "asks/" + paid.Id + "/hops",
	} {
		answers += owner.Do("GET /v1/"+door, nil).Body
	}
	if strings.Contains(strings.ToLower(answers), rare) || report.Erased == 0 {
		t.Errorf("a door has the words, or the export lacks none of its texts: %d", report.Erased)
	}
	fact := c.Facts("words.erased")[0]
	c.Want("who erased", harness.List(fact.Chain[1], strings.Contains(fact.Subject, h.Id)), "[owner true]")
	c.Want("the hold that was open",
		harness.List(c.HoldNow(openHold).Status, c.Get(waiting).Status), "[cancelled cancelled]")
	c.Want("the digest of the one that ran", c.HoldNow(paidHold).Digest, paidHold.Digest)
	c.Want("what was paid", len(c.Calls("pay")), "1")
	c.Want("another's words", c.Get(kept).Reply, "14 Ordinary Lane")
	owner.Expect(409, "erased", "POST /v1/intentions/"+intention.Id+":restart", nil)
	owner.Say("check the record", "replied", "match their hashes")

	wantNoFileWith(c.Cell, rare)
	c.Start()
	c.Want("after a restart", c.AskAndWait("echo, hello").Reply, "hello")
}

func TestAnErasureSaysWhatItCannotReach(t *testing.T) {
	t.Parallel()
	c := harness.NewAgentCell(t, 1, harness.Obey, "  - {name: porter, prompt: You look after "+address+".}\n")
	owner := c.EnrolledOwner()
	owner.Expect(400, "at least 3 letters", "POST /v1/erasures", harness.Fields{"words": " a. "})

	cancelled := owner.Do("POST /v1/erasures", harness.Fields{"words": address}).Text("id")
	owner.Do("POST /v1/holds/"+cancelled+":cancel", nil)
	owner.Expect(200, "no longer kept", "GET /v1/holds/"+cancelled+"/impact", nil)

	reply := erase(owner, address)
	harness.WantWords(t, reply, "Beyond reach: earlier backups")
	harness.WantWords(t, reply, "1 row of the kind body")
}

func TestAPeerErasesWhatItWasSentAndHoldsForItsCalls(t *testing.T) {
	t.Parallel()
	one := harness.PlanCell(t, "one", 1)
	two := harness.PlanAgentCell(t, "two", 1, harness.Obey, "  - {name: teller, tools: [bank/balance], expose: [one]}\n")
	one.Knows(two.Cell)
	two.Knows(one)
	one.Found()
	two.Found()
	owner := one.EnrolledOwner()
	one.AskAndWait("librarian@two, remember that her house is " + address)
	own := two.AskAndWait("echo, we too know of 9 Zealous Road and " + address)

	one.Cut("two")
	parked := one.File("echo@two, " + address + " again")
	harness.WantWords(t, erase(owner, address), "Asked cell two")
	one.Want("the origin's rows with the words", one.RowsWith(rare), "[]")
	one.Want("the ask that was parked", one.Get(parked).Status, "cancelled")
	one.Heal("two")
	harness.Eventually(t, "two has erased", func() bool { return len(two.Facts("words.erasure-done")) == 1 })
	two.Want("what still has the words is its own", two.RowsWith(rare), "[ask.text ask]")
	two.Want("and is whole", two.Get(own).Reply, own.Reply)
	harness.WantWords(t, one.AskAndWait("librarian@two, which is her house?").Reply, "I know nothing")

	one.WantEnd(one.File(`teller@two, call bank/balance {"of":"9 Zealous Road"}`), "replied", "100")
	erase(owner, "9 zealous road")
	var held []*cellwardv1.Hold
	harness.Eventually(t, "two's people are asked", func() bool {
		held = harness.Must(two.ListHolds(t.Context(), &cellwardv1.ListHoldsRequest{Status: "open"})).Holds
		return len(held) == 1
	})
	harness.WantWords(t, held[0].Words, "Cell one has erased some words")
	harness.WantWords(t, two.Owner().Do("GET /v1/calls", nil).Body, "Zealous")
	theirs := two.EnrolledOwner()
	theirs.Yes(held[0].Id, theirs.App.Code(), "confirmed")
	two.WantEnd(&cellwardv1.Ask{Id: held[0].AskId}, "replied", "gone from every node's files")
	wantNoFileWith(two.Cell, "zealous")
}
