package conformance

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/cellward/cellward/did"
	"github.com/cellward/cellward/did/canon"
	"github.com/cellward/cellward/did/token"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

const (
	joinDoor = "POST /v1/bodies:join"
	takeDoor = "POST /v1/work:take"
)

func workDoor(task *cellwardv1.Task, verb string) string {
	return "POST /v1/work/" + task.Ask.Id + ":" + verb
}

// applied brings the cell to a manifest, with the owner's Yes.
func (c *testCell) applied(manifest string, prune bool) {
	c.t.Helper()
	res, err := c.ApplyManifest(c.t.Context(), &cellwardv1.ApplyManifestRequest{Manifest: manifest, Prune: prune})
	c.agree(res.GetHold(), err)
}

// reply returns a request that ends a task, signed by the outsider's key.
func (o *outsider) reply(task *cellwardv1.Task, text string) fields {
	statement := must(canon.Marshal(fields{"ask": task.Ask.Id, "reply_sha256": fmt.Sprintf("%x", sha256.Sum256([]byte(text)))}))
	return fields{"claim": task.Claim, "reply": text, "signature": o.key.Sign("reply/v1", statement)}
}

func TestOnlyAFreshProofOfTheKeyJoins(t *testing.T) {
	t.Parallel()
	c := newCell(t, 1)
	scout := c.outsider(strings.Repeat("s", 48)).admitted()

	for field, value := range (fields{
		"name": "other", "did": did.NewKey().DID(), "about": "x", "scope": "u:one", "tools": []string{"now"}, "expose": []string{"two"},
		"challenge": scout.proof()["challenge"], "signature": make([]byte, 64),
	}) {
		forged := scout.proof()
		forged[field] = value
		scout.barred(joinDoor, forged)
	}
	invented := maps.Clone(scout.terms)
	invented["cell"], invented["challenge"] = c.status().Did, fmt.Sprint(time.Now().Unix()+60, ".a.b")
	invented["signature"] = scout.key.Sign("join/v1", must(canon.Marshal(invented)))
	delete(invented, "cell")
	scout.barred(joinDoor, invented)

	proof := scout.proof()
	scout.expect(200, `"status":"admitted"`, joinDoor, proof)
	scout.expect(200, `"lease":""`, joinDoor, proof)

	for name, status := range map[string]int{"echo": 409, "planner": 409, "toolkeeper": 400, "Two Words": 400, "Scout": 400, "": 400} {
		o := c.outsider(name)
		o.expect(status, "", joinDoor, o.proof())
	}
	lost := c.outsider("lost")
	lost.terms["scope"] = "f:nowhere"
	lost.expect(400, "no level", joinDoor, lost.proof())
}

func TestAdmissionTakesAGoverningYes(t *testing.T) {
	t.Parallel()
	c := newCell(t, 1)
	owner, scout := c.owner(), c.outsider("scout", "now")
	id := scout.join("held").text("hold_id")
	c.want("the hold of a second try", scout.join("held").text("hold_id"), id)
	wantWords(t, owner.hold(id).Words, string(scout.key.DID()))
	owner.enrol("pat", "").login().barred(confirm(id), nil)
	owner.do("POST /v1/holds/"+id+":cancel", nil)
	wantWords(t, scout.join("refused").text("why"), id)
	owner.expect(400, "scout", "POST /v1/asks", fields{"text": "@scout hello"})
	scout.admitted()

	t.Log("more tools take another Yes, and fewer take none")
	c.file("scout, look")
	task := scout.take()
	recall := fields{"claim": task.Claim, "key": "a", "tool": "recall", "arguments": "{}"}
	scout.terms["tools"] = []string{"recall"}
	id = scout.join("held").text("hold_id")
	wantWords(t, owner.hold(id).Words, "now, recall")
	scout.barred(workDoor(task, "call"), recall)
	owner.yes(id, "", "confirmed")
	scout.do(workDoor(task, "call"), recall)
	scout.terms["tools"] = []string{}
	scout.join("admitted")

	t.Log("a new key takes the name, and ends the old key's lease")
	heir := c.outsider("scout")
	wantWords(t, owner.hold(heir.join("held").text("hold_id")).Words, "takes the place of the key "+string(scout.key.DID()))
	scout.do(takeDoor, nil)
	heir.admitted()
	scout.expect(401, "not seated", workDoor(task, "finish"), scout.reply(task, "late"))
	scout.join("held")
}

func TestOnlySoManyKeysWait(t *testing.T) {
	t.Parallel()
	c := newCell(t, 1)
	known, first := c.outsider("known").admitted(), c.outsider("first")
	id := first.join("held").text("hold_id")
	for i := range 31 {
		c.outsider(fmt.Sprint("b", i)).join("held")
	}
	late := c.outsider("late")
	late.expect(429, "32 bodies already wait", joinDoor, late.proof())
	first.join("held")
	known.join("admitted")
	c.owner().do("POST /v1/holds/"+id+":cancel", nil)
	late.join("held")
}

func TestAManifestAdmitsExposesAndPrunes(t *testing.T) {
	t.Parallel()
	one, two := newPair(t, 1)
	named, scout := two.outsider("named", "now"), two.outsider("scout", "now").admitted()
	two.applied(fmt.Sprintf("crew: [{name: named, outside: true, did: '%s', tools: [now]}]", named.key.DID()), false)
	named.join("admitted")
	two.outsider("named").join("held")

	one.wantEnd(one.file("scout@two, look"), "refused", "scout")
	two.applied("crew: [{name: scout, expose: [one]}]", false)
	scout.join("admitted")
	a := one.file("scout@two, look")
	task := scout.take()
	one.want("the words and the asker", list(task.Words, task.Ask.AskedBy, len(task.Tools)), "[look owner@one 1]")
	scout.do(workDoor(task, "finish"), scout.reply(task, "all clear"))
	one.want("served by", one.wantEnd(a, "replied", "all clear").ServedBy, string(scout.key.DID()))

	a = one.file("scout@two, look again")
	scout.take()
	two.applied("crew: [{name: named, outside: true}]", true)
	scout.expect(401, "not seated", takeDoor, nil)
	one.wantEnd(a, "failed", "has left the crew")
	named.do(takeDoor, nil)
}

func TestALeaseOpensOnlyItsOwnWork(t *testing.T) {
	t.Parallel()
	c := newCrew(t, 1, obey, "")
	scout, rival := c.outsider("scout", "bank/pay").admitted(), c.outsider("rival", "bank/*").admitted()
	a := c.file("scout, pay ada")
	rival.expect(200, `"task":null`, takeDoor, fields{"wait": "0.1s"})
	task := scout.take()
	pay := fields{"claim": task.Claim, "key": "k", "tool": "bank/pay", "arguments": `{"to":"ada"}`}

	for verb, body := range map[string]fields{"renew": {"claim": task.Claim}, "keep": {"claim": task.Claim, "key": "k"}, "call": pay, "finish": rival.reply(task, "mine")} {
		rival.expect(404, "rival has no ask", workDoor(task, verb), body)
	}
	_, err := token.Narrow(rival.seat, rival.key, token.Claims{ID: "x/scout", Subject: string(scout.key.DID()), Audience: "u:one", Expires: time.Now().Add(time.Minute)})
	wantWords(t, err, "as its holder")
	scout.expect(409, "lapsed", workDoor(task, "renew"), fields{"claim": "another"})
	scout.expect(400, "signature", workDoor(task, "finish"), rival.reply(task, "mine"))
	scout.barred(workDoor(task, "call"), fields{"claim": task.Claim, "key": "k", "tool": "bank/balance"})

	scout.do(workDoor(task, "call"), pay)
	first := c.nextHold(a, "open")
	scout.barred(confirm(first.Id), nil)
	c.agree(first, nil)
	pay["wait"] = "20s"
	for range 2 {
		scout.expect(200, `"text":"paid"`, workDoor(task, "call"), pay)
	}

	t.Log("the same key with other arguments is a new hold, which a reply withdraws")
	pay["arguments"], pay["wait"] = `{"to":"lin"}`, "0s"
	scout.do(workDoor(task, "call"), pay)
	second := c.nextHold(a, "open", first)
	wantWords(t, second.Arguments, "lin")
	scout.do(workDoor(task, "finish"), scout.reply(task, "paid one"))
	wantWords(t, journey(c.wantEnd(a, "replied", "paid one")), "did not wait for its call to bank/pay")
	c.want("the second hold", c.owner().hold(second.Id).Status, "cancelled")
	wantCount(t, "payments", len(c.calls("pay")), 1)
}
