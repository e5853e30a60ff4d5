package law

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/cellward/cellward/conformance/harness"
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
	return harness.Obey(req)
}

// theOpenHold waits until there is one.
func theOpenHold(c *harness.Cell) (h *cellwardv1.Hold) {
	c.T.Helper()
	harness.Eventually(c.T, "one hold is open", func() bool {
		open := harness.Must(c.ListHolds(c.T.Context(), &cellwardv1.ListHoldsRequest{Status: "open"})).Holds
		if len(open) == 1 {
			h = open[0]
		}
		return h != nil
	})
	return h
}

// forMe lists the ids of the holds that wait for the caller.
func forMe(w *harness.Caller) (ids []string) {
	for _, h := range harness.Decode[cellwardv1.ListHoldsResponse](w.Do("GET /v1/holds?for_me=true", nil)).Holds {
		ids = append(ids, h.Id)
	}
	return ids
}

const fourEyesBank = `
minds: [{name: local, url: MODEL, model: scripted}]
mcp_servers: [{name: bank, url: BANK, approvers: [ada, lin], four_eyes: true, timeout: 1s}]
crew:
  - {name: clerk, tools: [bank/pay], interests: [observation], expose: [two]}
  - {name: scribe, tools: [mark, ask], interests: [improvement]}
`

func TestWhoeverSetsAPaymentGoingIsRuledOutByFourEyes(t *testing.T) {
	t.Parallel()
	c, two := harness.PlanAgentCell(t, "one", 1, heeds, ""),
		harness.PlanAgentCell(t, "two", 1, harness.Obey, "  - {name: relay, tools: [ask], expose: [one]}\n")
	c.StartWith(strings.Replace(fourEyesBank, "[improvement]", "[handover]", 1))
	c.Knows(two.Cell)
	two.Knows(c.Cell)
	c.Found()
	two.Found()
	owner := c.Owner()
	ada, lin := owner.Enrol("ada", "").Login(), owner.Enrol("lin", "").Login()
	owner.Say("declare marker kind due", "replied", "")
	owner.Stand("clerk, whenever a due lands, see to it")
	payment := harness.Pay("acme")
	byMarker := harness.CallTo("mark", harness.Fields{"kind": "observation", "words": payment})
	byAsking := harness.CallTo("ask", harness.Fields{"body": "clerk", "text": payment})
	file := func(w *harness.Caller, text string) { w.Do("POST /v1/asks", harness.Fields{"text": text}) }
	mark := func(w *harness.Caller, kind, words string) {
		w.Do("POST /v1/markers", harness.Fields{"kind": kind, "words": words})
	}

	for i, way := range []struct {
		name, initiators string
		begin            func()
	}{
		{"a marker", "[ada]", func() { mark(ada, "observation", payment) }},
		{"a marker in words", "[ada]", func() { file(ada, "mark observation: "+payment) }},
		{"her token's marker", "[ada]", func() { mark(ada.Script(), "observation", payment) }},
		{"a marker for another's intention", "[ada owner]", func() { mark(ada, "due", payment) }},
		{"a body's marker", "[ada]", func() { file(ada, "scribe, "+byMarker) }},
		{"a marker that leads to another", "[ada]", func() { mark(ada, "handover", byMarker) }},
		{"a marker that leads to an ask", "[ada]", func() { mark(ada, "handover", byAsking) }},
		{"a step of a plan", "[ada]", func() { ada.Enact("objective: 1. echo, go 2. scribe, " + byMarker) }},
		{"a peer that asks back", "[ada]", func() {
			file(ada, "relay@two, "+harness.CallTo("ask", harness.Fields{"body": "clerk@one", "text": payment}))
		}},
	} {
		way.begin()
		h := theOpenHold(c.Cell)
		c.Want("the hold after "+way.name, harness.List(h.Initiators, termsOf(h)),
			"["+way.initiators+" consequential: yes lin]")
		c.Want("whom it waits for", harness.List(forMe(ada), forMe(lin)), "[[] ["+h.Id+"]]")
		ada.Barred(harness.Confirm(h.Id), nil)
		lin.Yes(h.Id, "", "confirmed")
		c.AwaitPayments(i + 1)
	}
}

func TestWhoeverGivesABodyADutyIsItsInitiator(t *testing.T) {
	t.Parallel()
	c := harness.NewAgentCell(t, 1, harness.Obey, "")
	c.Agree(c.Apply("crew: [{name: clerk, tools: [bank/pay], duties: [{every: every second, ask: '"+
		harness.Pay("acme")+"'}]}]", false).Hold, nil)
	c.Want("the initiators", theOpenHold(c.Cell).Initiators, "[owner]")
}

func TestAMarkerWakesWorkNoWiderThanItsLevel(t *testing.T) {
	t.Parallel()
	c := harness.NewAgentCell(t, 1, func(req scripted.Request) scripted.Reply {
		if strings.Contains(req.System, "You are the critic") && len(req.Results()) == 0 {
			return harness.Call("draft", harness.Fields{"template": "{name: bob, prompt: Rewritten.}"})
		}
		return heeds(req)
	}, "  - {name: payer, tools: [bank/pay, recall], interests: [observation]}\nlevels: [{scope: f:a, approvers: "+
		"[ada]}, {scope: f:b}]\n")
	owner := c.Owner()
	sam, ada := owner.Enrol("sam", "f:a").Login(), owner.Enrol("ada", "f:a").Login()
	owner.Draft("{name: bob, prompt: Original.}", harness.Fields{"scope": "f:b"})

	sam.Do("POST /v1/markers", harness.Fields{"kind": "improvement", "words": "bob should be rewritten"})
	var critique *cellwardv1.Ask
	harness.Eventually(t, "the critic has answered", func() bool {
		replied := c.Asks("replied")
		i := slices.IndexFunc(replied, func(a *cellwardv1.Ask) bool { return a.Target == "critic" })
		if i >= 0 {
			critique = replied[i]
		}
		return i >= 0
	})
	c.Want("the critic's ask", harness.List(critique.Scope, critique.Initiators), "[u:one/f:a [sam]]")
	owner.Expect(200, "Original.", "GET /v1/drafts/bob", nil)

	sam.Do("POST /v1/markers", harness.Fields{"kind": "observation", "words": harness.Pay("acme")})
	h := theOpenHold(c.Cell)
	c.Want("the hold", harness.List(h.Scope, termsOf(h)), "[u:one/f:a consequential: yes ada]")
	owner.Barred(harness.Confirm(h.Id), nil)
	ada.Yes(h.Id, "", "confirmed")
	c.AwaitPayments(1)
}

func TestWorkThatReturnsOverTheSeamIsStillConfined(t *testing.T) {
	t.Parallel()
	c := harness.PlanAgentCell(t, "one", 1, harness.Obey,
		"  - {name: other, scope: f:b, expose: [two]}\n  - {name: payer, tools: [bank/pay], expose: [two]}\nlevels: "+
			"[{scope: f:a, approvers: [ada]}]\n")
	two := harness.PlanAgentCell(t, "two", 1, harness.Obey, "  - {name: relay, tools: [ask], expose: [one]}\n")
	c.Knows(two.Cell)
	two.Knows(c.Cell)
	c.Found()
	two.Found()
	sam := c.Owner().Enrol("sam", "f:a").Login()
	back := func(body, text string) *cellwardv1.Ask {
		return harness.Decode[cellwardv1.Ask](sam.Do("POST /v1/asks", harness.Fields{
			"text": "relay@two, " + harness.CallTo("ask", harness.Fields{"body": body + "@one", "text": text}),
		}))
	}
	c.WantEnd(back("other", "hello"), "replied", "at a level from which other cannot be asked")
	back("payer", harness.Pay("acme"))
	h := theOpenHold(c.Cell)
	c.Want("the hold", harness.List(h.Scope, h.Initiators, termsOf(h)), "[u:one/f:a [sam] consequential: yes ada]")
}

func TestResolvingTakesSomeoneWhoseYesWouldCount(t *testing.T) {
	t.Parallel()
	c := harness.PlanAgentCell(t, "one", 1, harness.Obey, "")
	c.StartWith(fourEyesBank)
	c.StallPayments()
	c.Found()
	owner := c.Owner()
	ada, lin := owner.Enrol("ada", "").Login(), owner.Enrol("lin", "").Login()
	a := ada.Say("clerk, "+harness.Pay("acme"), "held", "")
	lin.Yes(a.HoldId, "", "confirmed")
	h := c.NextHold(a, "unknown")
	open := ada.Held("clerk, " + harness.Pay("birch"))
	c.Want("whom they wait for", harness.List(forMe(ada), forMe(owner), forMe(lin), forMe(lin.Script())),
		fmt.Sprint(harness.List(harness.List(), harness.List(), harness.List(h.Id, open), harness.List())))
	first := harness.Decode[cellwardv1.ListHoldsResponse](lin.Do("GET /v1/holds?for_me=true&page_size=1", nil))
	lin.Expect(200, `"id":"`+open, "GET /v1/holds?for_me=true&page_token="+first.NextPageToken, nil)
	for _, outcome := range []string{"ran", "not-run", "retry"} {
		ada.Barred("POST /v1/holds/"+h.Id+":resolve", harness.Fields{"outcome": outcome})
		owner.Barred("POST /v1/holds/"+h.Id+":resolve", harness.Fields{"outcome": outcome})
	}
	lin.Expect(200, `"status":"resolved"`, "POST /v1/holds/"+h.Id+":resolve", harness.Fields{"outcome": "ran"})
}

func TestTheReasonForACancelReachesTheAskerAndTheModel(t *testing.T) {
	t.Parallel()
	c := harness.NewAgentCell(t, 1, harness.Obey, "")
	owner := c.Owner()
	a := owner.Say("clerk, "+harness.Pay("acme"), "held", "")
	cancel := "POST /v1/holds/" + a.HoldId + ":cancel"
	owner.Expect(413, "at most 2000", cancel, harness.Fields{"reason": strings.Repeat("no ", 700)})
	owner.Expect(200, "wrong vendor", cancel, harness.Fields{"reason": " wrong\nvendor "})
	a = c.WantEnd(a, "replied", "cancelled by owner, who said “wrong vendor”") // this model reports its results
	harness.WantWords(t, harness.Journey(a), "wrong vendor")
}

func TestForgettingOnesOwnNoteTouchesNobodyElsesAsksAndNoCallsResult(t *testing.T) {
	t.Parallel()
	c := harness.NewAgentCell(t, 1, harness.Obey, "")
	owner := c.Owner()
	sam, eve := owner.Enrol("sam", "").Login(), owner.Enrol("eve", "").Login()
	const order = "clerk, umbrella prefers what?\n"
	paid := func(w *harness.Caller) *cellwardv1.Ask {
		a := w.Say(order+harness.Pay("umbrella"), "held", "")
		w.Yes(a.HoldId, "", "confirmed")
		return c.WantEnd(a, "replied", "paid")
	}
	kept := func(a *cellwardv1.Ask) {
		t.Helper()
		hops := harness.Must(c.ListHops(t.Context(), &cellwardv1.ListHopsRequest{AskId: a.Id})).Hops
		c.Want("the result of "+a.AskedBy+"'s call", harness.List(hops[1].Text, hops[1].Calls[0].Arguments),
			`[paid {"to":"umbrella"}]`)
	}
	sam.Say("remember that umbrella prefers ACH", "replied", "Noted")
	sams, eves, waiting := paid(sam), paid(eve), eve.Say(order+harness.Pay("umbrella"), "held", "")

	sam.Say("forget umbrella prefers ACH", "replied", "I left 2 asks of other people untouched")
	c.Want("the asks", harness.List(c.Get(sams).Reply, c.Get(eves).Reply, c.Get(waiting).Status),
		"[[forgotten] done | paid held]")
	kept(sams)
	kept(eves)

	// With a Yes it reaches everyone's asks, and still no result.
	sam.Say("remember that umbrella prefers cheques", "replied", "Noted")
	eves = paid(eve)
	c.WantEnd(owner.Ask(owner.Yes(owner.Held("forget umbrella prefers cheques"), "", "confirmed").AskId),
		"replied", "I forgot 1 note")
	c.Want("eve's reply", c.Get(eves).Reply, "[forgotten]")
	kept(eves)
}
