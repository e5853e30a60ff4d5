package conformance

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/cellward/cellward/conformance/scripted"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

// heeds is obey for a body that may be woken by a marker, whose words it then does.
func heeds(req scripted.Request) scripted.Reply {
	for i, m := range req.Messages {
		if _, marked, ok := strings.Cut(m.Text, " has landed, set by "); ok && m.Role == "user" {
			_, req.Messages[i].Text, _ = strings.Cut(marked, ": ")
		}
	}
	return obey(req)
}

// theOpenHold waits until there is one.
func (c *testCell) theOpenHold() (h *cellwardv1.Hold) {
	c.t.Helper()
	eventually(c.t, "one hold is open", func() bool {
		open := must(c.ListHolds(c.t.Context(), &cellwardv1.ListHoldsRequest{Status: "open"})).Holds
		if len(open) == 1 {
			h = open[0]
		}
		return h != nil
	})
	return h
}

// forMe lists the ids of the holds that wait for the caller.
func (w *caller) forMe() (ids []string) {
	for _, h := range decode[cellwardv1.ListHoldsResponse](w.do("GET /v1/holds?for_me=true", nil)).Holds {
		ids = append(ids, h.Id)
	}
	return ids
}

func callTo(tool string, arguments fields) string { return "call " + tool + " " + jsonOf(arguments) }

const fourEyesBank = `
minds: [{name: local, url: MODEL, model: scripted}]
mcp_servers: [{name: bank, url: BANK, approvers: [ada, lin], four_eyes: true, timeout: 1s}]
crew:
  - {name: clerk, tools: [bank/pay], interests: [observation], expose: [two]}
  - {name: scribe, tools: [mark, ask], interests: [improvement]}
`

func TestWhoeverSetsAPaymentGoingIsRuledOutByFourEyes(t *testing.T) {
	t.Parallel()
	c, two := layCrew(t, "one", 1, heeds, ""), layCrew(t, "two", 1, obey, "  - {name: relay, tools: [ask], expose: [one]}\n")
	c.startWith(strings.Replace(fourEyesBank, "[improvement]", "[handover]", 1))
	c.knows(two.testCell)
	two.knows(c.testCell)
	c.found()
	two.found()
	owner := c.owner()
	ada, lin := owner.enrol("ada", "").login(), owner.enrol("lin", "").login()
	owner.say("declare marker kind due", "replied", "")
	owner.stand("clerk, whenever a due lands, see to it")
	payment := pay("acme")
	byMarker := callTo("mark", fields{"kind": "observation", "words": payment})
	byAsking := callTo("ask", fields{"body": "clerk", "text": payment})
	file := func(w *caller, text string) { w.do("POST /v1/asks", fields{"text": text}) }
	mark := func(w *caller, kind, words string) { w.do("POST /v1/markers", fields{"kind": kind, "words": words}) }

	for i, way := range []struct {
		name, initiators string
		begin            func()
	}{
		{"a marker", "[ada]", func() { mark(ada, "observation", payment) }},
		{"a marker in words", "[ada]", func() { file(ada, "mark observation: "+payment) }},
		{"her token's marker", "[ada]", func() { mark(ada.script(), "observation", payment) }},
		{"a marker for another's intention", "[ada owner]", func() { mark(ada, "due", payment) }},
		{"a body's marker", "[ada]", func() { file(ada, "scribe, "+byMarker) }},
		{"a marker that leads to another", "[ada]", func() { mark(ada, "handover", byMarker) }},
		{"a marker that leads to an ask", "[ada]", func() { mark(ada, "handover", byAsking) }},
		{"a step of a plan", "[ada]", func() { ada.enact("objective: 1. echo, go 2. scribe, " + byMarker) }},
		{"a peer that asks back", "[ada]", func() {
			file(ada, "relay@two, "+callTo("ask", fields{"body": "clerk@one", "text": payment}))
		}},
	} {
		way.begin()
		h := c.theOpenHold()
		c.want("the hold after "+way.name, list(h.Initiators, termsOf(h)), "["+way.initiators+" consequential: yes lin]")
		c.want("whom it waits for", list(ada.forMe(), lin.forMe()), "[[] ["+h.Id+"]]")
		ada.barred(confirm(h.Id), nil)
		lin.yes(h.Id, "", "confirmed")
		c.awaitPayments(i + 1)
	}
}

func TestWhoeverGivesABodyADutyIsItsInitiator(t *testing.T) {
	t.Parallel()
	c := newCrew(t, 1, obey, "")
	c.agree(c.apply("crew: [{name: clerk, tools: [bank/pay], duties: [{every: every second, ask: '"+pay("acme")+"'}]}]", false).Hold, nil)
	c.want("the initiators", c.theOpenHold().Initiators, "[owner]")
}

func TestAMarkerWakesWorkNoWiderThanItsLevel(t *testing.T) {
	t.Parallel()
	c := newCrew(t, 1, func(req scripted.Request) scripted.Reply {
		if strings.Contains(req.System, "You are the critic") && len(req.Results()) == 0 {
			return call("draft", fields{"template": "{name: bob, prompt: Rewritten.}"})
		}
		return heeds(req)
	}, "  - {name: payer, tools: [bank/pay, recall], interests: [observation]}\nlevels: [{scope: f:a, approvers: [ada]}, {scope: f:b}]\n")
	owner := c.owner()
	sam, ada := owner.enrol("sam", "f:a").login(), owner.enrol("ada", "f:a").login()
	owner.draft("{name: bob, prompt: Original.}", fields{"scope": "f:b"})

	sam.do("POST /v1/markers", fields{"kind": "improvement", "words": "bob should be rewritten"})
	var critique *cellwardv1.Ask
	eventually(t, "the critic has answered", func() bool {
		replied := c.asks("replied")
		i := slices.IndexFunc(replied, func(a *cellwardv1.Ask) bool { return a.Target == "critic" })
		if i >= 0 {
			critique = replied[i]
		}
		return i >= 0
	})
	c.want("the critic's ask", list(critique.Scope, critique.Initiators), "[u:one/f:a [sam]]")
	owner.expect(200, "Original.", "GET /v1/drafts/bob", nil)

	sam.do("POST /v1/markers", fields{"kind": "observation", "words": pay("acme")})
	h := c.theOpenHold()
	c.want("the hold", list(h.Scope, termsOf(h)), "[u:one/f:a consequential: yes ada]")
	owner.barred(confirm(h.Id), nil)
	ada.yes(h.Id, "", "confirmed")
	c.awaitPayments(1)
}

func TestWorkThatReturnsOverTheSeamIsStillConfined(t *testing.T) {
	t.Parallel()
	c := layCrew(t, "one", 1, obey, "  - {name: other, scope: f:b, expose: [two]}\n  - {name: payer, tools: [bank/pay], expose: [two]}\nlevels: [{scope: f:a, approvers: [ada]}]\n")
	two := layCrew(t, "two", 1, obey, "  - {name: relay, tools: [ask], expose: [one]}\n")
	c.knows(two.testCell)
	two.knows(c.testCell)
	c.found()
	two.found()
	sam := c.owner().enrol("sam", "f:a").login()
	back := func(body, text string) *cellwardv1.Ask {
		return decode[cellwardv1.Ask](sam.do("POST /v1/asks", fields{"text": "relay@two, " + callTo("ask", fields{"body": body + "@one", "text": text})}))
	}
	c.wantEnd(back("other", "hello"), "replied", "at a level from which other cannot be asked")
	back("payer", pay("acme"))
	h := c.theOpenHold()
	c.want("the hold", list(h.Scope, h.Initiators, termsOf(h)), "[u:one/f:a [sam] consequential: yes ada]")
}

func TestResolvingTakesSomeoneWhoseYesWouldCount(t *testing.T) {
	t.Parallel()
	c := layCrew(t, "one", 1, obey, "")
	c.startWith(fourEyesBank)
	c.stallPayments()
	c.found()
	owner := c.owner()
	ada, lin := owner.enrol("ada", "").login(), owner.enrol("lin", "").login()
	a := ada.say("clerk, "+pay("acme"), "held", "")
	lin.yes(a.HoldId, "", "confirmed")
	h := c.nextHold(a, "unknown")
	open := ada.held("clerk, " + pay("birch"))
	c.want("whom they wait for", list(ada.forMe(), owner.forMe(), lin.forMe(), lin.script().forMe()), fmt.Sprint(list(list(), list(), list(h.Id, open), list())))
	first := decode[cellwardv1.ListHoldsResponse](lin.do("GET /v1/holds?for_me=true&page_size=1", nil))
	lin.expect(200, `"id":"`+open, "GET /v1/holds?for_me=true&page_token="+first.NextPageToken, nil)
	for _, outcome := range []string{"ran", "not-run", "retry"} {
		ada.barred("POST /v1/holds/"+h.Id+":resolve", fields{"outcome": outcome})
		owner.barred("POST /v1/holds/"+h.Id+":resolve", fields{"outcome": outcome})
	}
	lin.expect(200, `"status":"resolved"`, "POST /v1/holds/"+h.Id+":resolve", fields{"outcome": "ran"})
}

func TestTheReasonForACancelReachesTheAskerAndTheModel(t *testing.T) {
	t.Parallel()
	c := newCrew(t, 1, obey, "")
	owner := c.owner()
	a := owner.say("clerk, "+pay("acme"), "held", "")
	cancel := "POST /v1/holds/" + a.HoldId + ":cancel"
	owner.expect(413, "at most 2000", cancel, fields{"reason": strings.Repeat("no ", 700)})
	owner.expect(200, "wrong vendor", cancel, fields{"reason": " wrong\nvendor "})
	a = c.wantEnd(a, "replied", "cancelled by owner, who said “wrong vendor”") // this model reports its results
	wantWords(t, journey(a), "wrong vendor")
}

func TestForgettingOnesOwnNoteTouchesNobodyElsesAsksAndNoCallsResult(t *testing.T) {
	t.Parallel()
	c := newCrew(t, 1, obey, "")
	owner := c.owner()
	sam, eve := owner.enrol("sam", "").login(), owner.enrol("eve", "").login()
	const order = "clerk, umbrella prefers what?\n"
	paid := func(w *caller) *cellwardv1.Ask {
		a := w.say(order+pay("umbrella"), "held", "")
		w.yes(a.HoldId, "", "confirmed")
		return c.wantEnd(a, "replied", "paid")
	}
	kept := func(a *cellwardv1.Ask) {
		t.Helper()
		hops := must(c.ListHops(t.Context(), &cellwardv1.ListHopsRequest{AskId: a.Id})).Hops
		c.want("the result of "+a.AskedBy+"'s call", list(hops[1].Text, hops[1].Calls[0].Arguments), `[paid {"to":"umbrella"}]`)
	}
	sam.say("remember that umbrella prefers ACH", "replied", "Noted")
	sams, eves, waiting := paid(sam), paid(eve), eve.say(order+pay("umbrella"), "held", "")

	sam.say("forget umbrella prefers ACH", "replied", "I left 2 asks of other people untouched")
	c.want("the asks", list(c.get(sams).Reply, c.get(eves).Reply, c.get(waiting).Status), "[[forgotten] done | paid held]")
	kept(sams)
	kept(eves)

	// With a Yes it reaches everyone's asks, and still no result.
	sam.say("remember that umbrella prefers cheques", "replied", "Noted")
	eves = paid(eve)
	c.wantEnd(owner.ask(owner.yes(owner.held("forget umbrella prefers cheques"), "", "confirmed").AskId), "replied", "I forgot 1 note")
	c.want("eve's reply", c.get(eves).Reply, "[forgotten]")
	kept(eves)
}
