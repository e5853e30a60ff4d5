package law

import (
	"fmt"
	"sync"
	"testing"

	"github.com/cellward/cellward/conformance/harness"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

// rule asks for a level's rule, and returns the hold's id.
func rule(w *harness.Caller, scope string, rule harness.Fields) string {
	w.Node.Cell.T.Helper()
	rule["scope"] = scope
	return w.Do("POST /v1/levels:rule", rule).Text("id")
}

func TestAConsequentialActTakesTheYesOfItsAskerOrOfAMaster(t *testing.T) {
	t.Parallel()
	c := harness.NewCell(t, 1)
	owner := c.Owner()
	ada, lin := owner.Enrol("ada", "").Login(), owner.Enrol("lin", "").Login()
	h := ada.Hold(ada.Held("open floor one"))
	c.Want("its life", h.ExpiresAt.AsTime().Sub(h.OpenedAt.AsTime()), "24h0m0s")
	c.Want("its digest", h.Digest, harness.HexHash(h.Arguments))
	c.Want("its needs", h.Why, "it waits for a Yes from ada or owner")
	harness.WantWords(t, h.Words, "Open floor one")
	lin.Barred(harness.Confirm(h.Id), nil)
	lin.Barred("POST /v1/holds/"+h.Id+":cancel", nil)
	ada.Expect(404, "its hold is "+h.Id, harness.Confirm(h.AskId), nil)
	c.Want("who decided", ada.Yes(h.Id, "", "confirmed").DecidedBy, "ada")
	c.Want("after another Yes", owner.Yes(h.Id, "", "confirmed").DecidedBy, "ada")
	ada.Expect(409, "is confirmed", "POST /v1/holds/"+h.Id+":cancel", nil)

	second := ada.Held("open floor two")
	owner.Yes(second, "", "confirmed")
	s := c.Subjects("hold.confirmed", "holds/"+second)[0]
	c.Want("the record", harness.List(s["asked_by"], s["confirmed_by"],
		s["digest"] == harness.HexHash(s["arguments"].(string))), "[ada [owner] true]")

	third := ada.Held("open floor three")
	ada.Expect(200, `"status":"cancelled"`, "POST /v1/holds/"+third+":cancel", nil)
	owner.Expect(409, "cancelled by ada", harness.Confirm(third), nil)
	c.Want("its ask", ada.Ask(ada.Hold(third).AskId).Status, "cancelled")
	c.Want("levels opened", len(c.Facts("level.opened")), "2")
}

func TestEachLevelsApproversMustAgreeAndFourEyesRulesOutTheAsker(t *testing.T) {
	t.Parallel()
	c := harness.NewCell(t, 1)
	owner := c.EnrolledOwner()
	owner.Enact("open floor ops")
	ada, lin, sam := owner.Enrol("ada", "f:ops").Login(), owner.Enrol("lin", "f:ops").Login(),
		owner.Enrol("sam", "").Login()
	early := ada.Held("open room early")
	owner.Yes(rule(owner, "f:ops", harness.Fields{"approvers": []string{"Ada", "lin"}}), "", "confirmed")
	c.Want("a hold that was open already", ada.Hold(early).Why, "it waits for a Yes from ada or lin")
	owner.Barred(harness.Confirm(early), nil)
	ada.Yes(early, "", "confirmed")

	lin.Yes(rule(owner, "f:ops", harness.Fields{"approvers": []string{"ada", "lin"}, "four_eyes": true}), "", "confirmed")
	owner.Yes(rule(owner, "u:one", harness.Fields{"approvers": []string{"sam"}}), "", "confirmed")
	id := ada.Held("open room bob")
	ada.Barred(harness.Confirm(id), nil)
	owner.Barred(harness.Confirm(id), nil)
	c.Want("after one", lin.Yes(id, "", "open").Why, "it waits for a Yes from sam")
	lin.Yes(id, "", "open")
	c.Want("after both", sam.Yes(id, "", "confirmed").ConfirmedBy, "[lin sam]")

	id = ada.Held("open room late")
	lin.Yes(id, "", "open")
	lin.Do("POST /v1/people:leave", nil)
	sam.Yes(id, "", "open") // the Yes of someone who has left does not count

	loosen := rule(owner, "f:ops", harness.Fields{})
	c.Want("loosening", owner.Hold(loosen).Class, "grave")
	owner.Yes(loosen, owner.App.Code(), "confirmed")
	sam.Yes(id, "", "confirmed")
}

func TestAGraveActNeedsACodeAndThenAnotherMaster(t *testing.T) {
	t.Parallel()
	c := harness.NewCell(t, 1)
	owner := c.EnrolledOwner()
	ada, lin := owner.Enrol("ada", ""), owner.Enrol("lin", "").Login()
	lin.Barred("POST /v1/asks", harness.Fields{"text": "declare lin a master"})
	alone := owner.Held("Declare Ada a master.")
	owner.Barred(harness.Confirm(alone), nil)
	owner.Yes(alone, owner.App.Code(), "confirmed")
	ada.Login()

	id := owner.Held("declare lin a master")
	c.Want("its needs", owner.Hold(id).Why, "it waits for the authenticator code of owner, then the click of ada")
	ada.Barred(harness.Confirm(id), nil)
	ada.Barred(harness.Confirm(id), harness.Fields{"code": ada.App.Code()})
	owner.Yes(id, owner.App.Code(), "open")
	owner.Yes(id, "", "open")
	lin.Barred(harness.Confirm(id), nil)
	ada.Yes(id, "", "confirmed")
	s := c.Subjects("hold.confirmed", "holds/"+id)[0]
	c.Want("the record", harness.List(s["class"], s["code_by"], s["confirmed_by"]), "[grave owner [owner ada]]")
}

func TestThreeWrongCodesCancelAHold(t *testing.T) {
	t.Parallel()
	c := harness.NewCell(t, 1)
	owner := c.EnrolledOwner()
	owner.Enrol("ada", "")
	id, wrong := owner.Held("declare ada a master"), harness.Fields{"code": owner.App.Wrong()}
	for range 3 { // one call, repeated, is one guess
		owner.Expect(403, "not confirmed", harness.Confirm(id), wrong, "Idempotency-Key", "first")
	}
	owner.Barred(harness.Confirm(id), wrong)
	c.Want("after two", owner.Hold(id).Status, "open")
	owner.Barred(harness.Confirm(id), wrong)
	owner.Expect(409, "3 wrong codes", harness.Confirm(id), harness.Fields{"code": owner.App.Code()})
	c.Want("its ask", owner.Ask(owner.Hold(id).AskId).Status, "cancelled")
	c.Want("masters declared", len(c.Facts("person.declared")), "0")
}

func TestAScriptAsksAndNeverConfirms(t *testing.T) {
	t.Parallel()
	c := harness.NewCell(t, 1)
	owner := c.EnrolledOwner()
	ada := owner.Master("ada")
	owner.Enrol("lin", "")
	script := owner.Script("retrieve", "write", "govern")
	a := script.Say("open floor ops", "held", "")
	harness.WantWords(t, a.Through, "token "+script.SeatID)
	script.Barred(harness.Confirm(a.HoldId), nil)
	script.Barred("POST /v1/holds/"+a.HoldId+":resolve", harness.Fields{"outcome": "retry"})
	script.Barred("POST /v1/people", harness.Fields{"name": "eve"})
	script.Barred("POST /v1/tokens", nil)
	owner.Yes(a.HoldId, "", "confirmed")

	// Where the asker is no person, any master gives the code and another clicks.
	id := script.Held("declare lin a master")
	code := ada.App.Code()
	script.Barred(harness.Confirm(id), harness.Fields{"code": code})
	ada.Yes(id, code, "open")
	ada.Yes(id, "", "open")
	owner.Yes(id, "", "confirmed")
}

func TestAHoldThatNobodyAnswersExpires(t *testing.T) {
	t.Parallel()
	c := harness.NewCell(t, 1)
	owner := c.Owner()
	owner.Enact("open floor ops")
	owner.Yes(rule(owner, "f:ops", harness.Fields{"hold_for": "1s"}), "", "confirmed")
	lasting, a := owner.Held("open floor two"), owner.Say("open room bob on floor ops", "held", "")
	a = c.Ended(a)
	c.Want("the ask", harness.List(a.Status, a.Reply), "[cancelled cancelled, since nobody said Yes in time]")
	h := owner.Hold(a.HoldId)
	c.Want("the hold", harness.List(h.Status, h.DecidedBy), "[expired ]")
	owner.Expect(409, "expired", harness.Confirm(h.Id), nil)
	owner.Yes(lasting, "", "confirmed")
}

func TestAHoldWhoseActHasChangedOrWhoseAskWasStoppedTakesNoYes(t *testing.T) {
	t.Parallel()
	c := harness.NewCell(t, 1)
	owner := c.Owner()
	twin := owner.Held("open floor ops")
	owner.Enact("open floor ops")
	owner.Expect(409, "void: floor ops is open already", harness.Confirm(twin), nil)
	asDev := owner.Held("open room bob on floor ops")
	owner.Enact("make floor ops prod")
	owner.Expect(409, "void: what it would do has changed", harness.Confirm(asDev), nil)
	c.Want("its ask", owner.Ask(owner.Hold(asDev).AskId).Status, "cancelled")

	a := owner.Say("open floor two", "held", "")
	owner.Expect(200, `"status":"cancelled"`, "POST /v1/asks/"+a.Id+":stop", nil)
	owner.Expect(409, "its ask was stopped", harness.Confirm(a.HoldId), nil)
	owner.Expect(200, `"holds":[]`, "GET /v1/holds?status=open", nil)
	c.Want("levels opened", len(c.Facts("level.opened")), "1")
}

func TestImpactComesFromTheStore(t *testing.T) {
	t.Parallel()
	c := harness.NewCell(t, 1)
	owner := c.Owner()
	owner.Enact("open floor ops", "open floor two")
	id := owner.Held("make floor ops prod")
	owner.Enact("open room bob on floor ops")
	owner.Enrol("ada", "f:ops/r:bob")
	owner.Enrol("lin", "f:two")
	var touched []string
	for _, touch := range harness.Decode[cellwardv1.Impact](owner.Do("GET /v1/holds/"+id+"/impact", nil)).Touches {
		touched = append(touched, touch.Kind+" "+touch.Name)
	}
	c.Want("touched", touched, "[level u:one/f:ops level u:one/f:ops/r:bob person ada ask "+owner.Hold(id).AskId+"]")
	owner.Yes(id, "", "confirmed")
	owner.Say("what levels are here?", "replied", "u:one/f:ops/r:bob: prod")
	owner.Say("what levels are here?", "replied", "u:one/f:two: dev")
}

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
