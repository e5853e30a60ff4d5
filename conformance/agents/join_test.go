package agents

import (
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/cellward/cellward/conformance/harness"
	"github.com/cellward/cellward/did"
	"github.com/cellward/cellward/did/canon"
	"github.com/cellward/cellward/did/token"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

func workDoor(task *cellwardv1.Task, verb string) string {
	return "POST /v1/work/" + task.Ask.Id + ":" + verb
}

func TestOnlyAFreshProofOfTheKeyJoins(t *testing.T) {
	t.Parallel()
	c := harness.NewCell(t, 1)
	scout := c.OutsideBody(strings.Repeat("s", 48)).Admitted()

	for field, value := range (harness.Fields{
		"name": "other", "did": did.NewKey().DID(), "about": "x", "scope": "u:one", "tools": []string{"now"},
		"expose":    []string{"two"},
		"challenge": scout.Proof()["challenge"], "signature": make([]byte, 64),
	}) {
		forged := scout.Proof()
		forged[field] = value
		scout.Barred(harness.JoinDoor, forged)
	}
	invented := maps.Clone(scout.Terms)
	invented["cell"], invented["challenge"] = c.Status().Did, fmt.Sprint(time.Now().Unix()+60, ".a.b")
	invented["signature"] = scout.Key.Sign("join/v1", harness.Must(canon.Marshal(invented)))
	delete(invented, "cell")
	scout.Barred(harness.JoinDoor, invented)

	proof := scout.Proof()
	scout.Expect(200, `"status":"admitted"`, harness.JoinDoor, proof)
	scout.Expect(200, `"lease":""`, harness.JoinDoor, proof)

	for name, status := range map[string]int{
		"echo": 409, "planner": 409, "toolkeeper": 400, "Two Words": 400, "Scout": 400, "": 400,
	} {
		o := c.OutsideBody(name)
		o.Expect(status, "", harness.JoinDoor, o.Proof())
	}
	lost := c.OutsideBody("lost")
	lost.Terms["scope"] = "f:nowhere"
	lost.Expect(400, "no level", harness.JoinDoor, lost.Proof())
}

func TestAdmissionTakesAGoverningYes(t *testing.T) {
	t.Parallel()
	c := harness.NewCell(t, 1)
	owner, scout := c.Owner(), c.OutsideBody("scout", "now")
	id := scout.Join("held").Text("hold_id")
	c.Want("the hold of a second try", scout.Join("held").Text("hold_id"), id)
	harness.WantWords(t, owner.Hold(id).Words, string(scout.Key.DID()))
	owner.Enrol("pat", "").Login().Barred(harness.Confirm(id), nil)
	owner.Do("POST /v1/holds/"+id+":cancel", nil)
	harness.WantWords(t, scout.Join("refused").Text("why"), id)
	owner.Expect(400, "scout", "POST /v1/asks", harness.Fields{"text": "@scout hello"})
	scout.Admitted()

	t.Log("more tools take another Yes, and fewer take none")
	c.File("scout, look")
	task := scout.Take()
	recall := harness.Fields{"claim": task.Claim, "key": "a", "tool": "recall", "arguments": "{}"}
	scout.Terms["tools"] = []string{"recall"}
	id = scout.Join("held").Text("hold_id")
	harness.WantWords(t, owner.Hold(id).Words, "now, recall")
	scout.Barred(workDoor(task, "call"), recall)
	owner.Yes(id, "", "confirmed")
	scout.Do(workDoor(task, "call"), recall)
	scout.Terms["tools"] = []string{}
	scout.Join("admitted")

	t.Log("a new key takes the name, and ends the old key's lease")
	heir := c.OutsideBody("scout")
	harness.WantWords(t, owner.Hold(heir.Join("held").Text("hold_id")).Words,
		"takes the place of the key "+string(scout.Key.DID()))
	scout.Do(harness.TakeDoor, nil)
	heir.Admitted()
	scout.Expect(401, "not seated", workDoor(task, "finish"), scout.Reply(task, "late"))
	scout.Join("held")
}

func TestOnlySoManyKeysWait(t *testing.T) {
	t.Parallel()
	c := harness.NewCell(t, 1)
	known, first := c.OutsideBody("known").Admitted(), c.OutsideBody("first")
	id := first.Join("held").Text("hold_id")
	for i := range 31 {
		c.OutsideBody(fmt.Sprint("b", i)).Join("held")
	}
	late := c.OutsideBody("late")
	late.Expect(429, "32 bodies already wait", harness.JoinDoor, late.Proof())
	first.Join("held")
	known.Join("admitted")
	c.Owner().Do("POST /v1/holds/"+id+":cancel", nil)
	late.Join("held")
}

func TestAManifestAdmitsExposesAndPrunes(t *testing.T) {
	t.Parallel()
	one, two := harness.NewPair(t, 1)
	named, scout := two.OutsideBody("named", "now"), two.OutsideBody("scout", "now").Admitted()
	two.Applied(fmt.Sprintf("crew: [{name: named, outside: true, did: '%s', tools: [now]}]", named.Key.DID()), false)
	named.Join("admitted")
	two.OutsideBody("named").Join("held")

	one.WantEnd(one.File("scout@two, look"), "refused", "scout")
	two.Applied("crew: [{name: scout, expose: [one]}]", false)
	scout.Join("admitted")
	a := one.File("scout@two, look")
	task := scout.Take()
	one.Want("the words and the asker", harness.List(task.Words, task.Ask.AskedBy, len(task.Tools)),
		"[look owner@one 1]")
	scout.Do(workDoor(task, "finish"), scout.Reply(task, "all clear"))
	one.Want("served by", one.WantEnd(a, "replied", "all clear").ServedBy, string(scout.Key.DID()))

	a = one.File("scout@two, look again")
	scout.Take()
	two.Applied("crew: [{name: named, outside: true}]", true)
	scout.Expect(401, "not seated", harness.TakeDoor, nil)
	one.WantEnd(a, "failed", "has left the crew")
	named.Do(harness.TakeDoor, nil)
}

func TestALeaseOpensOnlyItsOwnWork(t *testing.T) {
	t.Parallel()
	c := harness.NewAgentCell(t, 1, harness.Obey, "")
	scout, rival := c.OutsideBody("scout", "bank/pay").Admitted(), c.OutsideBody("rival", "bank/*").Admitted()
	a := c.File("scout, pay ada")
	rival.Expect(200, `"task":null`, harness.TakeDoor, harness.Fields{"wait": "0.1s"})
	task := scout.Take()
	pay := harness.Fields{"claim": task.Claim, "key": "k", "tool": "bank/pay", "arguments": `{"to":"ada"}`}

	for verb, body := range map[string]harness.Fields{
		"renew": {"claim": task.Claim}, "keep": {"claim": task.Claim, "key": "k"}, "call": pay,
		"finish": rival.Reply(task, "mine"),
	} {
		rival.Expect(404, "rival has no ask", workDoor(task, verb), body)
	}
	_, err := token.Narrow(rival.Seat, rival.Key, token.Claims{
		ID: "x/scout", Subject: string(scout.Key.DID()), Audience: "u:one", Expires: time.Now().Add(time.Minute),
	})
	harness.WantWords(t, err, "as its holder")
	scout.Expect(409, "lapsed", workDoor(task, "renew"), harness.Fields{"claim": "another"})
	scout.Expect(400, "signature", workDoor(task, "finish"), rival.Reply(task, "mine"))
	scout.Barred(workDoor(task, "call"), harness.Fields{"claim": task.Claim, "key": "k", "tool": "bank/balance"})

	scout.Do(workDoor(task, "call"), pay)
	first := c.NextHold(a, "open")
	scout.Barred(harness.Confirm(first.Id), nil)
	c.Agree(first, nil)
	pay["wait"] = "20s"
	for range 2 {
		scout.Expect(200, `"text":"paid"`, workDoor(task, "call"), pay)
	}

	t.Log("the same key with other arguments is a new hold, which a reply withdraws")
	pay["arguments"], pay["wait"] = `{"to":"lin"}`, "0s"
	scout.Do(workDoor(task, "call"), pay)
	second := c.NextHold(a, "open", first)
	harness.WantWords(t, second.Arguments, "lin")
	scout.Do(workDoor(task, "finish"), scout.Reply(task, "paid one"))
	harness.WantWords(t, harness.Journey(c.WantEnd(a, "replied", "paid one")), "did not wait for its call to bank/pay")
	c.Want("the second hold", c.Owner().Hold(second.Id).Status, "cancelled")
	harness.WantCount(t, "payments", len(c.Calls("pay")), 1)
}
