package law

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/cellward/cellward/conformance/harness"
	"github.com/cellward/cellward/conformance/scripted"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

// repeatAsked is a model that gives back what it was asked.
func repeatAsked(req scripted.Request) scripted.Reply {
	return scripted.Reply{Text: "heard " + req.Asked()}
}

func TestOrdinaryWordsAreServedOnceAndStandNothing(t *testing.T) {
	t.Parallel()
	c := harness.NewAgentCell(t, 1, repeatAsked, "")
	me := c.Owner()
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
		a := me.Say("clerk, "+words, "replied", "heard "+words)
		c.Want(words, a.Kind, "thought")
		harness.WantWords(t, harness.Journey(a), note)
	}
	if told := harness.Journey(me.Say("clerk, pay INV-7", "replied", "heard")); strings.Contains(told, "to make it") {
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
		me.Say(text, "refused", why)
	}
	me.Expect(400, "nothing could wake", "POST /v1/intentions", harness.Fields{"words": "clerk, keep the receipt"})
	me.Expect(400, "stands apart", "POST /v1/intentions", harness.Fields{
		"words": "clerk, pay the rent on the 20th", "cadence": "monthly",
	})
	me.Expect(200, `"intentions":[]`, "GET /v1/intentions?kind=human", nil)

	c.Want("a chosen kind", me.Stand("intention: echo, say hi every hour").Cadence, "every hour")
	c.Want("a chosen marker", me.Stand("intention: echo, say so whenever an observation lands").Interests, "[observation]")
}

func TestAReplyNamesTheZoneAndTheFirstFiring(t *testing.T) {
	t.Parallel()
	c := harness.NewAgentCell(t, 1, repeatAsked, "    duties: [{every: '0 3 1 1 *', ask: close the year}]\n")
	me := c.Owner()
	for text, zone := range map[string]string{
		"echo, every month on the 20th, pay the rent":  "UTC",
		"echo, every 3 hours, look":                    "UTC",
		"echo, every day at 9am, Berlin time, say hi":  "Europe/Berlin",
		"echo, tomorrow at 9am in Europe/Oslo, say hi": "Europe/Oslo",
	} {
		reply := me.Say(text, "replied", zone).Reply
		first := me.Intention(strings.Fields(reply)[1]).NextAt.AsTime()
		harness.WantWords(t, reply, first.In(harness.Must(time.LoadLocation(zone))).Format("Monday 2006-01-02 at 15:04"))
	}

	in := harness.Decode[cellwardv1.Intention](me.Do("POST /v1/intentions",
		harness.Fields{"words": "echo, hi", "cadence": "30 6 * * 0 in Asia/Tokyo"}))
	c.Want("a cron line",
		in.NextAt.AsTime().In(harness.Must(time.LoadLocation("Asia/Tokyo"))).Format("Monday 15:04"), "Sunday 06:30")
	harness.WantWords(t, in.Next, "at 06:30 in Asia/Tokyo")
	duty := harness.Decode[cellwardv1.ListIntentionsResponse](me.Do("GET /v1/intentions?kind=role", nil)).Intentions[0]
	c.Want("a duty's", duty.NextAt.AsTime().Format("January 2 15:04"), "January 1 03:00")
}

func TestTimersFireOnceAcrossAFailoverAndAreThenDone(t *testing.T) {
	t.Parallel()
	c := harness.NewCell(t, 3)
	var timers []*cellwardv1.Intention
	for i := range 12 {
		timers = append(timers, c.Owner().Stand(fmt.Sprintf("echo, in %d seconds, say ‘every hour’ %d", 1+i%3, i)))
	}
	calledOff := c.Owner().Stand("echo, in 1 hour, never")
	c.Owner().Say(calledOff.Stop, "replied", "Rested")

	now := func(in *cellwardv1.Intention) *cellwardv1.Intention {
		return harness.Must(c.GetIntention(t.Context(), &cellwardv1.GetIntentionRequest{Id: in.Id}))
	}
	harness.Eventually(t, "the first fires", func() bool { return now(timers[0]).Runs > 0 })
	leader, _ := c.Roles()
	leader.Close()
	for _, in := range timers {
		harness.Eventually(t, "it is done", func() bool { return now(in).Status == "done" })
	}
	leader.Open()
	c.AwaitReady()

	fired := make(map[string][]harness.Firing)
	for _, f := range c.Facts("intention.fired") {
		var one harness.Firing
		harness.Check(t, json.Unmarshal([]byte(f.Subject), &one))
		fired[f.Ref] = append(fired[f.Ref], one)
	}
	me := c.Owner()
	for i, in := range timers {
		runs := fired["intentions/"+in.Id]
		if len(runs) != 1 || !runs[0].Slot.Equal(in.NextAt.AsTime()) || now(in).NextAt != nil {
			t.Fatalf("%q was due at %v, and fired %v", in.Words, in.NextAt.AsTime(), runs)
		}
		c.Want("its run", me.Ask(runs[0].Ask).Reply, fmt.Sprint("say ‘every hour’ ", i))
	}
	c.Want("those that fired, and are done", harness.List(len(fired), len(c.Facts("intention.done"))), "[12 12]")
	me.Expect(200, `"intentions":[]`, "GET /v1/intentions?kind=human&status=standing", nil)
	me.Expect(200, timers[0].Id, "GET /v1/intentions?status=done", nil)
	me.Say("restart intention "+timers[0].Id, "refused", "is done")
	me.Expect(409, "is done", "POST /v1/intentions/"+timers[0].Id+":restart", nil)
	me.Say("restart intention "+calledOff.Id, "replied", calledOff.Next)
}

func TestStopStopsOnesOwnAsksOfThatBody(t *testing.T) {
	t.Parallel()
	c := harness.NewAgentCell(t, 1, harness.Obey, "")
	owner := c.Owner()
	ada := owner.Enrol("ada", "").Login()
	const pay = `call bank__pay {"to":"acme"}`
	hers, his := ada.Say("clerk, "+pay, "held", ""), owner.Say("clerk, "+pay, "held", "")
	ada.Say("echo, stop", "replied", "nothing to stop")
	ada.Say("clerk, STOP!", "replied", hers.Id)
	c.Want("hers", harness.List(ada.Ask(hers.Id).Status, ada.Hold(hers.HoldId).Status), "[cancelled cancelled]")
	c.Want("his", harness.List(ada.Ask(his.Id).Status, ada.Hold(his.HoldId).Status), "[held open]")
	for _, words := range []string{"stop it now, please", "no, stop", "Wait, wait! STOP", "halt", "abort!"} {
		ada.Say("clerk, "+words, "replied", "nothing to stop")
	}

	// A timer whose run is held has fired, and never fires again.
	timer := owner.Stand("clerk, in 1 second, " + pay)
	run := c.NextRun(timer)
	hourly := owner.Stand("clerk, hourly, look")
	reply := owner.Say("clerk, stop everything", "replied", "Stopped 2 asks").Reply
	harness.WantWords(t, reply, hourly.Id)
	c.Want("after stop", harness.List(owner.Ask(run.Id).Status, owner.Intention(timer.Id).Status,
		owner.Intention(hourly.Id).Status), "[cancelled done rested]")
	c.Want("payments", c.Calls("pay"), "[]")
}

func TestStopReachesOnesAsksOfAPeer(t *testing.T) {
	t.Parallel()
	one, _ := harness.NewPair(t, 1)
	me := one.Owner()
	one.Cut("two")
	parked := me.Say("echo@two, hello", "parked", "")
	me.Say("echo, stop", "replied", "nothing to stop")
	me.Say("echo@two, stop", "replied", parked.Id)
	one.Want("the ask", me.Ask(parked.Id).Status, "cancelled")
}

func TestNearMissesAreRefusedWithASuggestion(t *testing.T) {
	t.Parallel()
	c := harness.NewAgentCell(t, 1, repeatAsked,
		"    usd_per_day: 1\n  - {name: auditor, scope: 'f:b', prompt: x}\nlevels: [{scope: 'f:a'}, {scope: 'f:b'}]\n")
	me := c.Owner()
	for text, meant := range map[string]string{
		"clerc, pay INV-060": "did you mean clerk?", "Clrek: pay INV-060": "did you mean clerk?",
		"clerk pay INV-060":          "“clerk,”",
		"clerc, every day at 9, pay": "did you mean clerk?", "every day at 9, clerc, pay": "did you mean clerk?",
		"objective: 1. clerc, pay 2. echo, done": "did you mean clerk?", "auditer, look": "did you mean auditor?",
		"hey clerk, pay INV-060": "“clerk,”", "Dear clerk: pay INV-060": "“clerk,”",
		"cleark pay INV-060": "did you mean clerk?",
		"clerk stop":         "“clerk,”", "STOP, clerk!": "“clerk,”", "stop clerk": "“clerk,”",
		"refil clerk with $5": "“refill”", "show the wathces": "“watches”", "hlep": "“help”",
		"remenber that it is blue": "“remember”",
		"refill clerk with $1.000": "two amounts", "refill clerk with 5 euros": "not clearly",
	} {
		me.Say(text, "refused", meant)
	}
	me.Expect(400, `did you mean "clerk"?`, "POST /v1/asks", harness.Fields{"text": "@clerc pay INV-060"})
	me.Expect(400, "did you mean clerk?", "POST /v1/intentions",
		harness.Fields{"words": "clerc, pay", "cadence": "hourly"})
	for _, text := range []string{
		"hello, world", "best practices", "forgot my password", "clerk is a word", "librarian, clerc, pay",
	} {
		c.Want(text, me.Say(text, "replied", "").Target, "librarian")
	}
	ada := me.Enrol("ada", "f:a").Login()
	c.Want("a body out of reach", ada.Say("auditer, look", "replied", "").Target, "librarian")

	for text, amount := range map[string]string{
		"$1,000": "$1000.00", "$1,000.50": "$1000.50", "1000 dollars": "$1000.00",
	} {
		harness.WantWords(t, strings.ReplaceAll(me.Hold(me.Held("refill clerk with "+text)).Words, ",", ""), amount)
	}
}

func TestReadingSaysWhatAskingWouldDo(t *testing.T) {
	t.Parallel()
	me := harness.NewCell(t, 1).Owner()
	read := func(text, kind string) *cellwardv1.ReadAskResponse {
		return harness.Decode[cellwardv1.ReadAskResponse](me.Do("POST /v1/asks:read",
			harness.Fields{"text": text, "kind": kind}))
	}
	for _, text := range []string{"eco, hello", "echo, every month, pay on the 20th", "intention: echo, hello"} {
		if said, did := read(text, "").GetRefusal(), me.Say(text, "refused", "").Reply; said != did {
			t.Errorf("%q was to be refused with %q, and was with %q", text, said, did)
		}
	}
	harness.WantWords(t, read("echo, hello", "intention").GetRefusal(), "nothing could wake")
	harness.WantWords(t, read("echo, pay it monthly", "").GetNote(), "served once")
	const timer = "echo, in 3 days at 9am in Europe/Oslo, say hi"
	harness.WantWords(t, read(timer, "").GetNote(), "at 09:00 in Europe/Oslo")
	me.Expect(200, `"intentions":[]`, "GET /v1/intentions?kind=human", nil)
	me.Stand(timer)
}

func TestTheHoldsAreListedWhenAskedFor(t *testing.T) {
	t.Parallel()
	c := harness.NewCell(t, 1)
	owner := c.Owner()
	owner.Say("show holds", "replied", "No hold waits")
	owner.Enact("open floor a")
	ada := owner.Enrol("ada", "f:a").Login()
	hers, his := ada.Held("open room r on floor a"), owner.Held("open floor b")
	lists := func(who *harness.Caller, text string) []any {
		reply := who.Say(text, "replied", "").Reply
		return harness.List(strings.Contains(reply, hers), strings.Contains(reply, his))
	}
	for _, text := range []string{
		"show holds", "Show me the open holds.", "list pending approvals", "holds", "any holds?",
		"what’s on hold?", "what is waiting for approval",
	} {
		c.Want(text, lists(owner, text), "[true true]")
		c.Want(text+", from her floor", lists(ada, text), "[true false]")
	}
	lin := owner.Enrol("lin", "").Login()
	for _, text := range []string{
		"what is waiting for my approval?", "what's waiting for me",
		"anything awaiting my approval?", "what do I need to approve?",
		"what needs my approval", "show my holds",
	} {
		c.Want(text, lists(ada, text), "[true false]")
		lin.Say(text, "replied", "No hold waits for you")
	}
}

func TestARunsWordsStandNoOtherIntention(t *testing.T) {
	t.Parallel()
	c := harness.NewAgentCell(t, 1, repeatAsked, `  - name: echo
    duties:
      - {every: second, ask: "in 20 minutes, say hi"}
      - {every: second, ask: "every hour, say hi"}
      - {every: second, ask: "whenever an observation lands, say hi"}
`)
	me := c.Owner()
	ran := 0
	for _, in := range harness.Decode[cellwardv1.ListIntentionsResponse](me.Do("GET /v1/intentions?kind=role",
		nil)).Intentions {
		if in.Planner == "echo" {
			run := c.Ended(c.NextRun(in))
			c.Want("a run", harness.List(run.Kind, "echo, every second, "+run.Reply), "[thought "+in.Words+"]")
			ran++
		}
	}
	c.Want("duties that ran", ran, "3")
	me.Expect(200, `"intentions":[]`, "GET /v1/intentions?kind=human", nil)
}
