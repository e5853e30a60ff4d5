package conformance

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/cellward/cellward/conformance/scripted"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

// repeatAsked is a model that gives back what it was asked.
func repeatAsked(req scripted.Request) scripted.Reply {
	return scripted.Reply{Text: "heard " + req.Asked()}
}

func TestOrdinaryWordsAreServedOnceAndStandNothing(t *testing.T) {
	t.Parallel()
	c := newCrew(t, 1, repeatAsked, "")
	me := c.owner()
	for words, note := range map[string]string{
		"pay INV-006: hosting, $49, billed monthly":       "to make it repeat",
		"cancel the payment that goes out every Friday":   "to make it repeat",
		"do not pay Acme every month":                     "to make it repeat",
		"translate to French: I go running every morning": "to make it repeat",
		"monthly invoice 7 is wrong":                      "to make it repeat",
		"keep the receipt for invoice 7":                  "to make it repeat",
		"always check with me first":                      "to make it repeat",
		"when the goods arrive, pay INV-066":              "to make it repeat",
		"pay INV-7 tomorrow at 9am":                       "to make it wait",
		"wait 2 hours, then pay INV-7":                    "to make it wait",
		"wait until Friday and pay INV-7":                 "to make it wait",
	} {
		a := me.say("clerk, "+words, "replied", "heard "+words)
		c.want(words, a.Kind, "thought")
		wantWords(t, journey(a), note)
	}
	if told := journey(me.say("clerk, pay INV-7", "replied", "heard")); strings.Contains(told, "to make it") {
		t.Errorf("plain words have a note: %s", told)
	}

	for text, why := range map[string]string{
		"intention: clerk, always check with me first":                 "nothing could wake",
		"intention: clerk, when the goods arrive, pay INV-066":         "nothing could wake",
		"clerk, every month, pay the rent on the 20th":                 "every month on the 20th",
		"clerk, every day at 9am, send the digest, Europe/Berlin time": "in Europe/Oslo",
		"clerk, yesterday at 9am, pay INV-7":                           "has passed",
		"clerk, in 1 hour, whenever an observation lands, say so":      "fires once",
	} {
		me.say(text, "refused", why)
	}
	me.expect(400, "nothing could wake", "POST /v1/intentions", fields{"words": "clerk, keep the receipt"})
	me.expect(400, "stands apart", "POST /v1/intentions", fields{"words": "clerk, pay the rent on the 20th", "cadence": "monthly"})
	me.expect(200, `"intentions":[]`, "GET /v1/intentions?kind=human", nil)

	c.want("a chosen kind", me.stand("intention: echo, say hi every hour").Cadence, "every hour")
	c.want("a chosen marker", me.stand("intention: echo, say so whenever an observation lands").Interests, "[observation]")
}

func TestAReplyNamesTheZoneAndTheFirstFiring(t *testing.T) {
	t.Parallel()
	c := newCrew(t, 1, repeatAsked, "    duties: [{every: '0 3 1 1 *', ask: close the year}]\n")
	me := c.owner()
	for text, zone := range map[string]string{
		"echo, every month on the 20th, pay the rent":  "UTC",
		"echo, every 3 hours, look":                    "UTC",
		"echo, every day at 9am, Berlin time, say hi":  "Europe/Berlin",
		"echo, tomorrow at 9am in Europe/Oslo, say hi": "Europe/Oslo",
	} {
		reply := me.say(text, "replied", zone).Reply
		first := me.intention(strings.Fields(reply)[1]).NextAt.AsTime()
		wantWords(t, reply, first.In(must(time.LoadLocation(zone))).Format("Monday 2006-01-02 at 15:04"))
	}

	in := decode[cellwardv1.Intention](me.do("POST /v1/intentions", fields{"words": "echo, hi", "cadence": "30 6 * * 0 in Asia/Tokyo"}))
	c.want("a cron line", in.NextAt.AsTime().In(must(time.LoadLocation("Asia/Tokyo"))).Format("Monday 15:04"), "Sunday 06:30")
	wantWords(t, in.Next, "at 06:30 in Asia/Tokyo")
	duty := decode[cellwardv1.ListIntentionsResponse](me.do("GET /v1/intentions?kind=role", nil)).Intentions[0]
	c.want("a duty's", duty.NextAt.AsTime().Format("January 2 15:04"), "January 1 03:00")
}

func TestTimersFireOnceAcrossAFailoverAndAreThenDone(t *testing.T) {
	t.Parallel()
	c := newCell(t, 3)
	var timers []*cellwardv1.Intention
	for i := range 12 {
		timers = append(timers, c.owner().stand(fmt.Sprintf("echo, in %d seconds, say ‘every hour’ %d", 1+i%3, i)))
	}
	calledOff := c.owner().stand("echo, in 1 hour, never")
	c.owner().say(calledOff.Stop, "replied", "Rested")

	now := func(in *cellwardv1.Intention) *cellwardv1.Intention {
		return must(c.GetIntention(t.Context(), &cellwardv1.GetIntentionRequest{Id: in.Id}))
	}
	eventually(t, "the first fires", func() bool { return now(timers[0]).Runs > 0 })
	leader, _ := c.roles()
	leader.close()
	for _, in := range timers {
		eventually(t, "it is done", func() bool { return now(in).Status == "done" })
	}
	leader.open()
	c.awaitReady()

	fired := make(map[string][]firing)
	for _, f := range c.facts("intention.fired") {
		var one firing
		check(t, json.Unmarshal([]byte(f.Subject), &one))
		fired[f.Ref] = append(fired[f.Ref], one)
	}
	me := c.owner()
	for i, in := range timers {
		runs := fired["intentions/"+in.Id]
		if len(runs) != 1 || !runs[0].Slot.Equal(in.NextAt.AsTime()) || now(in).NextAt != nil {
			t.Fatalf("%q was due at %v, and fired %v", in.Words, in.NextAt.AsTime(), runs)
		}
		c.want("its run", me.ask(runs[0].Ask).Reply, fmt.Sprint("say ‘every hour’ ", i))
	}
	c.want("those that fired, and are done", list(len(fired), len(c.facts("intention.done"))), "[12 12]")
	me.expect(200, `"intentions":[]`, "GET /v1/intentions?kind=human&status=standing", nil)
	me.expect(200, timers[0].Id, "GET /v1/intentions?status=done", nil)
	me.say("restart intention "+timers[0].Id, "refused", "is done")
	me.expect(409, "is done", "POST /v1/intentions/"+timers[0].Id+":restart", nil)
	me.say("restart intention "+calledOff.Id, "replied", calledOff.Next)
}

func TestStopStopsOnesOwnAsksOfThatBody(t *testing.T) {
	t.Parallel()
	c := newCrew(t, 1, obey, "")
	owner := c.owner()
	ada := owner.enrol("ada", "").login()
	const pay = `call bank__pay {"to":"acme"}`
	hers, his := ada.say("clerk, "+pay, "held", ""), owner.say("clerk, "+pay, "held", "")
	ada.say("echo, stop", "replied", "nothing to stop")
	ada.say("clerk, STOP!", "replied", hers.Id)
	c.want("hers", list(ada.ask(hers.Id).Status, ada.hold(hers.HoldId).Status), "[cancelled cancelled]")
	c.want("his", list(ada.ask(his.Id).Status, ada.hold(his.HoldId).Status), "[held open]")
	for _, words := range []string{"stop it now, please", "no, stop", "Wait, wait! STOP", "halt", "abort!"} {
		ada.say("clerk, "+words, "replied", "nothing to stop")
	}

	// A timer whose run is held has fired, and never fires again.
	timer := owner.stand("clerk, in 1 second, " + pay)
	run := c.nextRun(timer)
	hourly := owner.stand("clerk, hourly, look")
	reply := owner.say("clerk, stop everything", "replied", "Stopped 2 asks").Reply
	wantWords(t, reply, hourly.Id)
	c.want("after stop", list(owner.ask(run.Id).Status, owner.intention(timer.Id).Status, owner.intention(hourly.Id).Status), "[cancelled done rested]")
	c.want("payments", c.calls("pay"), "[]")
}

func TestStopReachesOnesAsksOfAPeer(t *testing.T) {
	t.Parallel()
	one, _ := newPair(t, 1)
	me := one.owner()
	one.cut("two")
	parked := me.say("echo@two, hello", "parked", "")
	me.say("echo, stop", "replied", "nothing to stop")
	me.say("echo@two, stop", "replied", parked.Id)
	one.want("the ask", me.ask(parked.Id).Status, "cancelled")
}

func TestNearMissesAreRefusedWithASuggestion(t *testing.T) {
	t.Parallel()
	c := newCrew(t, 1, repeatAsked, "    usd_per_day: 1\n  - {name: auditor, scope: 'f:b', prompt: x}\nlevels: [{scope: 'f:a'}, {scope: 'f:b'}]\n")
	me := c.owner()
	for text, meant := range map[string]string{
		"clerc, pay INV-060": "did you mean clerk?", "Clrek: pay INV-060": "did you mean clerk?", "clerk pay INV-060": "“clerk,”",
		"clerc, every day at 9, pay": "did you mean clerk?", "every day at 9, clerc, pay": "did you mean clerk?",
		"objective: 1. clerc, pay 2. echo, done": "did you mean clerk?", "auditer, look": "did you mean auditor?",
		"hey clerk, pay INV-060": "“clerk,”", "Dear clerk: pay INV-060": "“clerk,”",
		"cleark pay INV-060": "did you mean clerk?",
		"clerk stop":         "“clerk,”", "STOP, clerk!": "“clerk,”", "stop clerk": "“clerk,”",
		"refil clerk with $5": "“refill”", "show the wathces": "“watches”", "hlep": "“help”", "remenber that it is blue": "“remember”",
		"refill clerk with $1.000": "two amounts", "refill clerk with 5 euros": "not clearly",
	} {
		me.say(text, "refused", meant)
	}
	me.expect(400, `did you mean "clerk"?`, "POST /v1/asks", fields{"text": "@clerc pay INV-060"})
	me.expect(400, "did you mean clerk?", "POST /v1/intentions", fields{"words": "clerc, pay", "cadence": "hourly"})
	for _, text := range []string{"hello, world", "best practices", "forgot my password", "clerk is a word", "librarian, clerc, pay"} {
		c.want(text, me.say(text, "replied", "").Target, "librarian")
	}
	ada := me.enrol("ada", "f:a").login()
	c.want("a body out of reach", ada.say("auditer, look", "replied", "").Target, "librarian")

	for text, amount := range map[string]string{"$1,000": "$1000.00", "$1,000.50": "$1000.50", "1000 dollars": "$1000.00"} {
		wantWords(t, strings.ReplaceAll(me.hold(me.held("refill clerk with "+text)).Words, ",", ""), amount)
	}
}

func TestReadingSaysWhatAskingWouldDo(t *testing.T) {
	t.Parallel()
	me := newCell(t, 1).owner()
	read := func(text, kind string) *cellwardv1.ReadAskResponse {
		return decode[cellwardv1.ReadAskResponse](me.do("POST /v1/asks:read", fields{"text": text, "kind": kind}))
	}
	for _, text := range []string{"eco, hello", "echo, every month, pay on the 20th", "intention: echo, hello"} {
		if said, did := read(text, "").GetRefusal(), me.say(text, "refused", "").Reply; said != did {
			t.Errorf("%q was to be refused with %q, and was with %q", text, said, did)
		}
	}
	wantWords(t, read("echo, hello", "intention").GetRefusal(), "nothing could wake")
	wantWords(t, read("echo, pay it monthly", "").GetNote(), "served once")
	const timer = "echo, in 3 days at 9am in Europe/Oslo, say hi"
	wantWords(t, read(timer, "").GetNote(), "at 09:00 in Europe/Oslo")
	me.expect(200, `"intentions":[]`, "GET /v1/intentions?kind=human", nil)
	me.stand(timer)
}

func TestTheHoldsAreListedWhenAskedFor(t *testing.T) {
	t.Parallel()
	c := newCell(t, 1)
	owner := c.owner()
	owner.say("show holds", "replied", "No hold waits")
	owner.enact("open floor a")
	ada := owner.enrol("ada", "f:a").login()
	hers, his := ada.held("open room r on floor a"), owner.held("open floor b")
	lists := func(who *caller, text string) []any {
		reply := who.say(text, "replied", "").Reply
		return list(strings.Contains(reply, hers), strings.Contains(reply, his))
	}
	for _, text := range []string{"show holds", "Show me the open holds.", "list pending approvals", "holds", "any holds?", "what’s on hold?", "what is waiting for approval"} {
		c.want(text, lists(owner, text), "[true true]")
		c.want(text+", from her floor", lists(ada, text), "[true false]")
	}
	lin := owner.enrol("lin", "").login()
	for _, text := range []string{
		"what is waiting for my approval?", "what's waiting for me", "anything awaiting my approval?", "what do I need to approve?",
		"what needs my approval", "show my holds",
	} {
		c.want(text, lists(ada, text), "[true false]")
		lin.say(text, "replied", "No hold waits for you")
	}
}

func TestARunsWordsStandNoOtherIntention(t *testing.T) {
	t.Parallel()
	c := newCrew(t, 1, repeatAsked, `  - name: echo
    duties:
      - {every: second, ask: "in 20 minutes, say hi"}
      - {every: second, ask: "every hour, say hi"}
      - {every: second, ask: "whenever an observation lands, say hi"}
`)
	me := c.owner()
	ran := 0
	for _, in := range decode[cellwardv1.ListIntentionsResponse](me.do("GET /v1/intentions?kind=role", nil)).Intentions {
		if in.Planner == "echo" {
			run := c.ended(c.nextRun(in))
			c.want("a run", list(run.Kind, "echo, every second, "+run.Reply), "[thought "+in.Words+"]")
			ran++
		}
	}
	c.want("duties that ran", ran, "3")
	me.expect(200, `"intentions":[]`, "GET /v1/intentions?kind=human", nil)
}
