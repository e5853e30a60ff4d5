package seam

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/golang-jwt/jwt/v5"

	"github.com/cellward/cellward/conformance/harness"
	"github.com/cellward/cellward/conformance/scripted"
	"github.com/cellward/cellward/did"
	seamv1 "github.com/cellward/cellward/proto/cellward/seam/v1"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

const payAcme = `call bank/pay@two {"to":"acme"}`

// withPeersBank returns two cells that each have a bank. Two's is exposed to one.
func withPeersBank(t *testing.T) (one, two *harness.AgentCell) {
	one = harness.PlanAgentCell(t, "one", 1, harness.Obey, `  - {name: buyer, tools: [bank/*@two]}
toolsets: [{name: desk, tools: [bank/*@two, bank/balance], wait: 1s}]
`)
	two = harness.PlanAgentCell(t, "two", 1, harness.Obey, "")
	two.StartWith(strings.Replace(harness.AgentManifest, "url: BANK", "url: BANK\n    expose: [one]", 1) + `
policies: [{name: embargo, tools: [bank/pay], when: 'args.to == "mallory"', class: forbidden}]
`)
	one.Knows(two.Cell)
	two.Knows(one.Cell)
	two.Found()
	one.Found()
	harness.Eventually(t, "two's tools are offered", func() bool { return len(one.Peer("two").GetTools()) == 2 })
	return one, two
}

func awaitOpenHold(c *harness.Cell) (h *cellwardv1.Hold) {
	harness.Eventually(c.T, "a hold is open", func() bool {
		holds := harness.Must(c.ListHolds(c.T.Context(), &cellwardv1.ListHoldsRequest{Status: "open"})).Holds
		if len(holds) > 0 {
			h = holds[0]
		}
		return h != nil
	})
	return h
}

func latestCall(c *harness.Cell) *cellwardv1.Call {
	return harness.Must(c.ListCalls(c.T.Context(), &cellwardv1.ListCallsRequest{})).Calls[0]
}

func claimsOf(t *testing.T, signer *harness.Cell, receipt string) (claims jwt.MapClaims) {
	harness.Check(t, did.DID(signer.Status().Did).ReadJWT(receipt, &claims))
	return claims
}

func TestAPeersToolParksHoldsAtItsHomeAndRunsOnce(t *testing.T) {
	t.Parallel()
	one, two := withPeersBank(t)
	one.Cut("two")
	a := one.File("buyer, " + payAcme)
	harness.Eventually(t, "the call parks", func() bool { return one.Peer("two").Parked == 1 })
	one.Heal("two")
	h := awaitOpenHold(two.Cell)
	two.Want("the hold", harness.List(h.Act, h.Arguments, h.AskedBy), `[bank/pay {"to":"acme"} owner@one]`)
	two.Want("before the Yes", two.Calls("pay"), "[]")
	two.Agree(h, nil)
	a = one.WantEnd(a, "replied", "done | paid")
	one.Want("what each bank ran", harness.List(one.Calls("pay"), two.Calls("pay")), `[[] [{"to":"acme"}]]`)
	one.Want("its act", harness.List(a.Acts[0].Act, a.Acts[0].Outcome, a.Acts[0].GetCell()), "[bank/pay ran two]")

	sent, made := latestCall(one.Cell), latestCall(two.Cell)
	one.Want("the origin's call", harness.List(sent.Tool, sent.Arguments, sent.Outcome, sent.Result, sent.ConfirmedBy),
		`[bank/pay@two {"to":"acme"} ran paid [owner@two]]`)
	two.Want("the home's", harness.List(made.Tool, made.AskedBy, made.Outcome), "[bank/pay owner@one ran]")

	toServer := claimsOf(t, two.Cell, two.Bank.Metas()[0]["cellward/receipt"].(string))
	toOrigin := claimsOf(t, two.Cell, one.Facts("tool.returned")[0].Attached["receipt"].Text)
	for _, claims := range []jwt.MapClaims{toServer, toOrigin} {
		one.Want("a receipt", harness.List(claims["iss"], claims["origin"], claims["origin_ask_id"], claims["jti"]),
			"["+two.Status().Did+" "+one.Status().Did+" "+sent.Id+" "+made.Id+"]")
	}
	one.Want("the origin's has expired", toOrigin["exp"], "1")
}

func TestTheHomesClassesPoliciesAndPeopleDecide(t *testing.T) {
	t.Parallel()
	one, two := withPeersBank(t)
	one.WantEnd(one.File("buyer, call bank/balance@two {}"), "replied", "done | 100")
	one.WantEnd(one.File(`buyer, call bank/pay@two {"amount":1}`), "replied", "do not fit")
	one.WantEnd(one.File("clerk, "+payAcme), "replied", "there is no tool named") // its bank/* is its own cell's

	refused := one.WantEnd(one.File(`buyer, call bank/pay@two {"to":"mallory"}`), "replied", "policies of cell two forbid")
	for _, a := range append(one.Asks(""), refused) {
		if strings.Contains(a.String(), "embargo") {
			t.Errorf("the origin was told of the home's policy: %v", a)
		}
	}
	one.Want("its outcome", latestCall(one.Cell).Outcome, "error")

	// A call that was turned down stays so for the rest of its ask.
	a := one.File("buyer, " + payAcme + "\nthen\n" + payAcme)
	h := awaitOpenHold(two.Cell)
	harness.Must(two.CancelHold(t.Context(), &cellwardv1.CancelHoldRequest{Id: h.Id, Reason: "not this month"}))
	harness.WantWords(t, one.WantEnd(a, "replied", "not this month").Reply, "already turned the same call down")

	// So does one whose ask is stopped.
	a = one.File("buyer, " + payAcme)
	h = awaitOpenHold(two.Cell)
	harness.Must(one.StopAsk(t.Context(), &cellwardv1.StopAskRequest{Id: a.Id}))
	harness.Eventually(t, "the origin knows that it never ran", func() bool {
		return latestCall(one.Cell).Outcome == "error"
	})
	two.Want("the hold", two.HoldNow(h).Status, "cancelled")

	// A Yes comes too late once the server is no longer exposed.
	a = one.File("buyer, " + payAcme)
	h = awaitOpenHold(two.Cell)
	owner := two.Owner()
	hide := owner.Do("POST /v1/servers/bank:change", harness.Fields{"set": harness.Fields{"expose": nil}})
	owner.Yes(hide.Text("id"), "", "confirmed")
	owner.Expect(409, "may no longer call", harness.Confirm(h.Id), nil)
	one.WantEnd(a, "replied", "may no longer call")
	harness.Eventually(t, "none is offered", func() bool { return len(one.Peer("two").Tools) == 0 })
	two.Want("what the bank ran", two.Calls("pay"), "[]")

	again := owner.Do("POST /v1/servers/bank:change", harness.Fields{"set": harness.Fields{"expose": []string{"one"}}})
	two.Want("exposing it", again.Text("class"), "grave")
}

func TestAToolsetHasAPeersTools(t *testing.T) {
	t.Parallel()
	one, two := withPeersBank(t)
	agent := one.Owner().Script("write").Agent("desk", nil)
	var names []string
	for _, tool := range harness.Must(agent.ListTools(t.Context(), nil)).Tools {
		names = append(names, tool.Name)
	}
	one.Want("the tools", names, "[bank__balance bank__balance__at__two bank__pay__at__two await_hold]")

	arguments := json.RawMessage(`{"to":"acme"}`)
	waiting := agent.Fails("with another cell", "bank__pay__at__two", arguments)
	agent.Fails("with another cell", "bank__pay__at__two", arguments)
	two.Agree(awaitOpenHold(two.Cell), nil)
	one.Want("its result", agent.Collect(waiting.AskID).Text, "paid")
	agent.Gets("paid", "bank__pay__at__two", arguments)
	two.Want("what the bank ran", two.Calls("pay"), `[{"to":"acme"}]`)
}

func TestAToolThatIsNotExposedCannotBeCalled(t *testing.T) {
	t.Parallel()
	one, two := harness.NewFakePeer(t)
	standIns := harness.NewStandIns(t, harness.Obey)
	owner := one.EnrolledOwner()
	applied := harness.Must(one.ApplyManifest(t.Context(),
		&cellwardv1.ApplyManifestRequest{Manifest: standIns.Manifest(harness.AgentManifest)}))
	owner.Yes(applied.Hold.Id, owner.App.Code(), "confirmed")
	one.AwaitServer("bank", "healthy")
	for _, tool := range []string{"bank/balance", "bank/nothing"} {
		two.Say(&seamv1.Ask{Id: tool, Body: tool, Text: "{}", Kind: "thought", AskedBy: "ada"})
		reply := harness.Receive(t, two.Heard).GetReply()
		one.Want("the reply", harness.List(reply.Status, reply.Text),
			`[refused cell one has no tool named "`+tool+`" for this one]`)
	}
	one.Want("what the bank ran", standIns.Calls("balance"), "[]")
}

func TestAPeersSpendIsShownAtTheOrigin(t *testing.T) {
	t.Parallel()
	one := harness.PlanCell(t, "one", 1)
	two := harness.PlanAgentCell(t, "two", 1, func(req scripted.Request) scripted.Reply {
		reply := harness.Obey(req)
		reply.TokensIn, reply.TokensOut = 1000, 500
		return reply
	}, "  - {name: front, tools: [ask], expose: [one]}\n")
	one.Knows(two.Cell)
	two.Knows(one)
	one.Found()
	two.Found()
	a := one.WantEnd(one.File("front@two, "+harness.AskBody("clerk", "hello")), "replied", "done")
	spent := a.PeerSpend
	one.Want("two calls of its own, and a child's",
		harness.List(spent.TokensIn, spent.TokensOut, spent.Usd, a.Spend == nil),
		"[3000 1500 0.006 true]")
}
