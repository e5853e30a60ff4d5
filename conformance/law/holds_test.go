package law

import (
	"fmt"
	"sync"
	"testing"

	"github.com/cellward/cellward/conformance/harness"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

func TestAHoldOutlivesEveryNodeAndItsYesAndItsCodeCountOnce(t *testing.T) {
	t.Parallel()
	c := harness.PlanCell(t, "one", 3)
	for _, n := range c.Nodes {
		n.Config.SnapshotBytes = 4 << 10
	}
	owner := c.Found().EnrolledOwner()
	var grave []string
	for _, name := range []string{"ada", "lin"} {
		owner.Enrol(name, "")
		grave = append(grave, owner.Do("POST /v1/people", harness.Fields{"name": name}).Text("hold_id"))
	}
	before := owner.Hold(owner.Held("open floor ops"))
	for range 20 {
		c.AskAndWait("echo, enough to make a snapshot of")
	}
	c.Stop()
	c.Start()
	c.Want("after the restart", owner.Hold(before.Id), before.String())

	// Each call goes to two nodes at once, as the leader is lost, and is made until it is answered.
	leader, followers := c.Roles()
	code, statuses := harness.JSONOf(harness.Fields{"code": owner.App.Code()}), make([]int, 2)
	var calls sync.WaitGroup
	for i, n := range followers {
		until := func(line, body string) (status int) {
			for status = 503; status == 503; {
				status = n.Rest(line, body, "Idempotency-Key", fmt.Sprint(line, i)).Status
			}
			return status
		}
		calls.Go(func() { c.Want("a Yes", until(harness.Confirm(before.Id), ""), "200") })
		calls.Go(func() { statuses[i] = until(harness.Confirm(grave[i]), code) })
	}
	leader.Close()
	calls.Wait()
	if statuses[0]+statuses[1] != 200+403 {
		t.Fatalf("one code at two holds got %v", statuses)
	}
	for i, n := range followers {
		owner.At(n).Yes(before.Id, "", "confirmed")
		if statuses[i] == 403 {
			n.Expect(403, "not confirmed", harness.Confirm(grave[i]), code)
		}
	}
	c.Want("acts", harness.List(len(c.Facts("level.opened")), len(c.Facts("hold.confirmed"))), "[1 2]")
	c.Want("the ask", owner.At(followers[0]).Ask(before.AskId).Status, "replied")
}

func TestARestoreLeavesOpenHoldsUnknownUntilAPersonResolvesThem(t *testing.T) {
	t.Parallel()
	c := harness.NewCell(t, 1)
	owner := c.EnrolledOwner()
	ada := owner.Enrol("ada", "")
	ids := map[string]string{"grave": owner.Held("declare ada a master")}
	for _, outcome := range []string{"ran", "not-run", "retry"} {
		ids[outcome] = owner.Held("open floor " + outcome)
	}
	for i := range 130 { // more than one batch
		owner.Held(fmt.Sprint("open floor f", i))
	}
	file := c.TakeBackup()
	owner.Yes(ids["ran"], "", "confirmed")
	c.Restore(file)
	owner.Unseated()
	owner.Seat = c.Seat
	owner.Reinstate()
	ada.Login()

	c.Want("unknown holds", len(c.Facts("hold.unknown")), "134")
	for _, id := range ids {
		a := owner.Ask(owner.Hold(id).AskId)
		c.Want("an ask", a.Status, "held")
		harness.WantWords(t, harness.Journey(a), "outcome unknown")
		owner.Expect(409, "outcome unknown", harness.Confirm(id), nil)
		owner.Expect(409, "outcome unknown", "POST /v1/holds/"+id+":cancel", nil)
		ada.Barred("POST /v1/holds/"+id+":resolve", harness.Fields{"outcome": "ran"})
	}
	resolve := func(id, outcome string) *cellwardv1.Hold {
		return harness.Decode[cellwardv1.Hold](owner.Expect(200, `"status":"resolved"`,
			"POST /v1/holds/"+id+":resolve", harness.Fields{"outcome": outcome}))
	}
	owner.Expect(400, "not one of ran", "POST /v1/holds/"+ids["ran"]+":resolve", harness.Fields{"outcome": "maybe"})
	for outcome, status := range map[string]string{"ran": "replied", "not-run": "cancelled", "retry": "replied"} {
		resolve(ids[outcome], outcome)
		c.Want(outcome, owner.Ask(resolve(ids[outcome], outcome).AskId).Status, status)
	}
	owner.Expect(409, "resolved it as ran", "POST /v1/holds/"+ids["ran"]+":resolve", harness.Fields{"outcome": "retry"})
	opened := c.Facts("level.opened")
	c.Want("opened", harness.List(len(opened), opened[0].Scope), "[1 u:one/f:retry]")

	again := owner.Hold(resolve(ids["grave"], "retry").RetryId)
	harness.WantWords(t, again.Words, "may still land")
	c.Want("a grave retry", again.Status, "open")
	owner.Yes(again.Id, owner.App.Code(), "confirmed")
}

func TestAChangeToPeersWaitsForItsYes(t *testing.T) {
	t.Parallel()
	one, two := harness.PlanCell(t, "one", 1), harness.PlanCell(t, "two", 1)
	two.Knows(one)
	owner := one.Found().Owner()
	two.Found()
	id := owner.Do("POST /v1/peers", harness.Fields{
		"name": "two", "addresses": []string{two.Nodes[0].Config.Seam},
	}).Text("id")
	owner.Expect(400, "no cell named", "POST /v1/asks", harness.Fields{"text": "echo@two, hello"})
	owner.Yes(id, "", "confirmed")
	one.Want("the reply", one.AskAndWait("echo@two, hello").Reply, "hello")
	one.Want("the kernel's own words, there", one.AskAndWait("kernel@two, open floor ops").Status, "refused")
	one.Want("and to a body there", one.AskAndWait("echo@two, open floor ops").Reply, "open floor ops")

	one.Cut("two")
	parked := owner.Say("echo@two, later", "parked", "")
	id = owner.Do("POST /v1/peers/two:remove", nil).Text("id")
	owner.Expect(200, "1 ask of this cell", "GET /v1/holds/"+id+"/impact", nil)
	one.Want("while held", owner.Ask(parked.Id).Status, "parked")
	owner.Yes(id, "", "confirmed")
	one.Want("after the Yes", harness.List(one.Ended(parked).Status, len(two.Facts("hold.opened"))), "[failed 0]")
}
