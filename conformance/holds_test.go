package conformance

import (
	"fmt"
	"sync"
	"testing"

	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

// rule asks for a level's rule, and returns the hold's id.
func (w *caller) rule(scope string, rule fields) string {
	w.node.cell.t.Helper()
	rule["scope"] = scope
	return w.do("POST /v1/levels:rule", rule).text("id")
}

func TestAConsequentialActTakesTheYesOfItsAskerOrOfAMaster(t *testing.T) {
	t.Parallel()
	c := newCell(t, 1)
	owner := c.owner()
	ada, lin := owner.enrol("ada", "").login(), owner.enrol("lin", "").login()
	h := ada.hold(ada.held("open floor one"))
	c.want("its life", h.ExpiresAt.AsTime().Sub(h.OpenedAt.AsTime()), "24h0m0s")
	c.want("its digest", h.Digest, hexHash(h.Arguments))
	c.want("its needs", h.Why, "it waits for a Yes from ada or owner")
	wantWords(t, h.Words, "Open floor one")
	lin.barred(confirm(h.Id), nil)
	lin.barred("POST /v1/holds/"+h.Id+":cancel", nil)
	ada.expect(404, "its hold is "+h.Id, confirm(h.AskId), nil)
	c.want("who decided", ada.yes(h.Id, "", "confirmed").DecidedBy, "ada")
	c.want("after another Yes", owner.yes(h.Id, "", "confirmed").DecidedBy, "ada")
	ada.expect(409, "is confirmed", "POST /v1/holds/"+h.Id+":cancel", nil)

	second := ada.held("open floor two")
	owner.yes(second, "", "confirmed")
	s := c.subjects("hold.confirmed", "holds/"+second)[0]
	c.want("the record", list(s["asked_by"], s["confirmed_by"], s["digest"] == hexHash(s["arguments"].(string))), "[ada [owner] true]")

	third := ada.held("open floor three")
	ada.expect(200, `"status":"cancelled"`, "POST /v1/holds/"+third+":cancel", nil)
	owner.expect(409, "cancelled by ada", confirm(third), nil)
	c.want("its ask", ada.ask(ada.hold(third).AskId).Status, "cancelled")
	c.want("levels opened", len(c.facts("level.opened")), "2")
}

func TestEachLevelsApproversMustAgreeAndFourEyesRulesOutTheAsker(t *testing.T) {
	t.Parallel()
	c := newCell(t, 1)
	owner := c.enrolledOwner()
	owner.enact("open floor ops")
	ada, lin, sam := owner.enrol("ada", "f:ops").login(), owner.enrol("lin", "f:ops").login(), owner.enrol("sam", "").login()
	early := ada.held("open room early")
	owner.yes(owner.rule("f:ops", fields{"approvers": []string{"Ada", "lin"}}), "", "confirmed")
	c.want("a hold that was open already", ada.hold(early).Why, "it waits for a Yes from ada or lin")
	owner.barred(confirm(early), nil)
	ada.yes(early, "", "confirmed")

	lin.yes(owner.rule("f:ops", fields{"approvers": []string{"ada", "lin"}, "four_eyes": true}), "", "confirmed")
	owner.yes(owner.rule("u:one", fields{"approvers": []string{"sam"}}), "", "confirmed")
	id := ada.held("open room bob")
	ada.barred(confirm(id), nil)
	owner.barred(confirm(id), nil)
	c.want("after one", lin.yes(id, "", "open").Why, "it waits for a Yes from sam")
	lin.yes(id, "", "open")
	c.want("after both", sam.yes(id, "", "confirmed").ConfirmedBy, "[lin sam]")

	id = ada.held("open room late")
	lin.yes(id, "", "open")
	lin.do("POST /v1/people:leave", nil)
	sam.yes(id, "", "open") // the Yes of someone who has left does not count

	loosen := owner.rule("f:ops", fields{})
	c.want("loosening", owner.hold(loosen).Class, "grave")
	owner.yes(loosen, owner.app.code(), "confirmed")
	sam.yes(id, "", "confirmed")
}

func TestAGraveActNeedsACodeAndThenAnotherMaster(t *testing.T) {
	t.Parallel()
	c := newCell(t, 1)
	owner := c.enrolledOwner()
	ada, lin := owner.enrol("ada", ""), owner.enrol("lin", "").login()
	lin.barred("POST /v1/asks", fields{"text": "declare lin a master"})
	alone := owner.held("Declare Ada a master.")
	owner.barred(confirm(alone), nil)
	owner.yes(alone, owner.app.code(), "confirmed")
	ada.login()

	id := owner.held("declare lin a master")
	c.want("its needs", owner.hold(id).Why, "it waits for the authenticator code of owner, then the click of ada")
	ada.barred(confirm(id), nil)
	ada.barred(confirm(id), fields{"code": ada.app.code()})
	owner.yes(id, owner.app.code(), "open")
	owner.yes(id, "", "open")
	lin.barred(confirm(id), nil)
	ada.yes(id, "", "confirmed")
	s := c.subjects("hold.confirmed", "holds/"+id)[0]
	c.want("the record", list(s["class"], s["code_by"], s["confirmed_by"]), "[grave owner [owner ada]]")
}

func TestThreeWrongCodesCancelAHold(t *testing.T) {
	t.Parallel()
	c := newCell(t, 1)
	owner := c.enrolledOwner()
	owner.enrol("ada", "")
	id, wrong := owner.held("declare ada a master"), fields{"code": owner.app.wrong()}
	for range 3 { // one call, repeated, is one guess
		owner.expect(403, "not confirmed", confirm(id), wrong, "Idempotency-Key", "first")
	}
	owner.barred(confirm(id), wrong)
	c.want("after two", owner.hold(id).Status, "open")
	owner.barred(confirm(id), wrong)
	owner.expect(409, "3 wrong codes", confirm(id), fields{"code": owner.app.code()})
	c.want("its ask", owner.ask(owner.hold(id).AskId).Status, "cancelled")
	c.want("masters declared", len(c.facts("person.declared")), "0")
}

func TestAScriptAsksAndNeverConfirms(t *testing.T) {
	t.Parallel()
	c := newCell(t, 1)
	owner := c.enrolledOwner()
	ada := owner.master("ada")
	owner.enrol("lin", "")
	script := owner.script("retrieve", "write", "govern")
	a := script.say("open floor ops", "held", "")
	wantWords(t, a.Through, "token "+script.seatID)
	script.barred(confirm(a.HoldId), nil)
	script.barred("POST /v1/holds/"+a.HoldId+":resolve", fields{"outcome": "retry"})
	script.barred("POST /v1/people", fields{"name": "eve"})
	script.barred("POST /v1/tokens", nil)
	owner.yes(a.HoldId, "", "confirmed")

	// Where the asker is no person, any master gives the code and another clicks.
	id := script.held("declare lin a master")
	code := ada.app.code()
	script.barred(confirm(id), fields{"code": code})
	ada.yes(id, code, "open")
	ada.yes(id, "", "open")
	owner.yes(id, "", "confirmed")
}

func TestAHoldThatNobodyAnswersExpires(t *testing.T) {
	t.Parallel()
	c := newCell(t, 1)
	owner := c.owner()
	owner.enact("open floor ops")
	owner.yes(owner.rule("f:ops", fields{"hold_for": "1s"}), "", "confirmed")
	lasting, a := owner.held("open floor two"), owner.say("open room bob on floor ops", "held", "")
	a = c.ended(a)
	c.want("the ask", list(a.Status, a.Reply), "[cancelled cancelled, since nobody said Yes in time]")
	h := owner.hold(a.HoldId)
	c.want("the hold", list(h.Status, h.DecidedBy), "[expired ]")
	owner.expect(409, "expired", confirm(h.Id), nil)
	owner.yes(lasting, "", "confirmed")
}

func TestAHoldWhoseActHasChangedOrWhoseAskWasStoppedTakesNoYes(t *testing.T) {
	t.Parallel()
	c := newCell(t, 1)
	owner := c.owner()
	twin := owner.held("open floor ops")
	owner.enact("open floor ops")
	owner.expect(409, "void: floor ops is open already", confirm(twin), nil)
	asDev := owner.held("open room bob on floor ops")
	owner.enact("make floor ops prod")
	owner.expect(409, "void: what it would do has changed", confirm(asDev), nil)
	c.want("its ask", owner.ask(owner.hold(asDev).AskId).Status, "cancelled")

	a := owner.say("open floor two", "held", "")
	owner.expect(200, `"status":"cancelled"`, "POST /v1/asks/"+a.Id+":stop", nil)
	owner.expect(409, "its ask was stopped", confirm(a.HoldId), nil)
	owner.expect(200, `"holds":[]`, "GET /v1/holds?status=open", nil)
	c.want("levels opened", len(c.facts("level.opened")), "1")
}

func TestImpactComesFromTheStore(t *testing.T) {
	t.Parallel()
	c := newCell(t, 1)
	owner := c.owner()
	owner.enact("open floor ops", "open floor two")
	id := owner.held("make floor ops prod")
	owner.enact("open room bob on floor ops")
	owner.enrol("ada", "f:ops/r:bob")
	owner.enrol("lin", "f:two")
	var touched []string
	for _, touch := range decode[cellwardv1.Impact](owner.do("GET /v1/holds/"+id+"/impact", nil)).Touches {
		touched = append(touched, touch.Kind+" "+touch.Name)
	}
	c.want("touched", touched, "[level u:one/f:ops level u:one/f:ops/r:bob person ada ask "+owner.hold(id).AskId+"]")
	owner.yes(id, "", "confirmed")
	owner.say("what levels are here?", "replied", "u:one/f:ops/r:bob: prod")
	owner.say("what levels are here?", "replied", "u:one/f:two: dev")
}

func TestAHoldOutlivesEveryNodeAndItsYesAndItsCodeCountOnce(t *testing.T) {
	t.Parallel()
	c := layCell(t, "one", 3)
	for _, n := range c.nodes {
		n.cfg.SnapshotBytes = 4 << 10
	}
	owner := c.found().enrolledOwner()
	var grave []string
	for _, name := range []string{"ada", "lin"} {
		owner.enrol(name, "")
		grave = append(grave, owner.do("POST /v1/people", fields{"name": name}).text("hold_id"))
	}
	before := owner.hold(owner.held("open floor ops"))
	for range 20 {
		c.ask("echo, enough to make a snapshot of")
	}
	c.stop()
	c.start()
	c.want("after the restart", owner.hold(before.Id), before.String())

	// Each call goes to two nodes at once, as the leader is lost, and is made until it is answered.
	leader, followers := c.roles()
	code, statuses := jsonOf(fields{"code": owner.app.code()}), make([]int, 2)
	var calls sync.WaitGroup
	for i, n := range followers {
		until := func(line, body string) (status int) {
			for status = 503; status == 503; {
				status = n.rest(line, body, "Idempotency-Key", fmt.Sprint(line, i)).status
			}
			return status
		}
		calls.Go(func() { c.want("a Yes", until(confirm(before.Id), ""), "200") })
		calls.Go(func() { statuses[i] = until(confirm(grave[i]), code) })
	}
	leader.close()
	calls.Wait()
	if statuses[0]+statuses[1] != 200+403 {
		t.Fatalf("one code at two holds got %v", statuses)
	}
	for i, n := range followers {
		owner.at(n).yes(before.Id, "", "confirmed")
		if statuses[i] == 403 {
			n.expect(403, "not confirmed", confirm(grave[i]), code)
		}
	}
	c.want("acts", list(len(c.facts("level.opened")), len(c.facts("hold.confirmed"))), "[1 2]")
	c.want("the ask", owner.at(followers[0]).ask(before.AskId).Status, "replied")
}

func TestARestoreLeavesOpenHoldsUnknownUntilAPersonResolvesThem(t *testing.T) {
	t.Parallel()
	c := newCell(t, 1)
	owner := c.enrolledOwner()
	ada := owner.enrol("ada", "")
	ids := map[string]string{"grave": owner.held("declare ada a master")}
	for _, outcome := range []string{"ran", "not-run", "retry"} {
		ids[outcome] = owner.held("open floor " + outcome)
	}
	for i := range 130 { // more than one batch
		owner.held(fmt.Sprint("open floor f", i))
	}
	file := c.backup()
	owner.yes(ids["ran"], "", "confirmed")
	c.restore(file)
	owner.unseated()
	owner.seat = c.seat
	owner.reinstate()
	ada.login()

	c.want("unknown holds", len(c.facts("hold.unknown")), "134")
	for _, id := range ids {
		a := owner.ask(owner.hold(id).AskId)
		c.want("an ask", a.Status, "held")
		wantWords(t, journey(a), "outcome unknown")
		owner.expect(409, "outcome unknown", confirm(id), nil)
		owner.expect(409, "outcome unknown", "POST /v1/holds/"+id+":cancel", nil)
		ada.barred("POST /v1/holds/"+id+":resolve", fields{"outcome": "ran"})
	}
	resolve := func(id, outcome string) *cellwardv1.Hold {
		return decode[cellwardv1.Hold](owner.expect(200, `"status":"resolved"`, "POST /v1/holds/"+id+":resolve", fields{"outcome": outcome}))
	}
	owner.expect(400, "not one of ran", "POST /v1/holds/"+ids["ran"]+":resolve", fields{"outcome": "maybe"})
	for outcome, status := range map[string]string{"ran": "replied", "not-run": "cancelled", "retry": "replied"} {
		resolve(ids[outcome], outcome)
		c.want(outcome, owner.ask(resolve(ids[outcome], outcome).AskId).Status, status)
	}
	owner.expect(409, "resolved it as ran", "POST /v1/holds/"+ids["ran"]+":resolve", fields{"outcome": "retry"})
	opened := c.facts("level.opened")
	c.want("opened", list(len(opened), opened[0].Scope), "[1 u:one/f:retry]")

	again := owner.hold(resolve(ids["grave"], "retry").RetryId)
	wantWords(t, again.Words, "may still land")
	c.want("a grave retry", again.Status, "open")
	owner.yes(again.Id, owner.app.code(), "confirmed")
}

func TestAChangeToPeersWaitsForItsYes(t *testing.T) {
	t.Parallel()
	one, two := layCell(t, "one", 1), layCell(t, "two", 1)
	two.knows(one)
	owner := one.found().owner()
	two.found()
	id := owner.do("POST /v1/peers", fields{"name": "two", "addresses": []string{two.nodes[0].cfg.Seam}}).text("id")
	owner.expect(400, "no cell named", "POST /v1/asks", fields{"text": "echo@two, hello"})
	owner.yes(id, "", "confirmed")
	one.want("the reply", one.ask("echo@two, hello").Reply, "hello")
	one.want("the kernel's own words, there", one.ask("kernel@two, open floor ops").Status, "refused")
	one.want("and to a body there", one.ask("echo@two, open floor ops").Reply, "open floor ops")

	one.cut("two")
	parked := owner.say("echo@two, later", "parked", "")
	id = owner.do("POST /v1/peers/two:remove", nil).text("id")
	owner.expect(200, "1 ask of this cell", "GET /v1/holds/"+id+"/impact", nil)
	one.want("while held", owner.ask(parked.Id).Status, "parked")
	owner.yes(id, "", "confirmed")
	one.want("after the Yes", list(one.ended(parked).Status, len(two.facts("hold.opened"))), "[failed 0]")
}
