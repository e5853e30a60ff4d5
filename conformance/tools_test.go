package conformance

import (
	"testing"

	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

func TestARoutineCallAndAHeldCallEachRunOnceAcrossARestart(t *testing.T) {
	t.Parallel()
	c := newCrew(t, 3, obey, "")
	a := c.file("clerk, call bank/balance {}\ncall bank/pay {\"to\":\"ada\"}")
	h := c.nextHold(a, "open")
	if h.Act != "bank/pay" || h.Class != "consequential" || h.Arguments != `{"to":"ada"}` {
		t.Fatalf("the hold is %v", h) // the server calls the tool read-only, which counts for nothing
	}
	wantWords(t, journey(c.get(a)), "this thought now changes something")
	wantCount(t, "payments before the Yes", len(c.calls("pay")), 0)

	c.stop()
	c.start()
	c.agree(h, nil)
	a = c.wantEnd(a, "replied", "done | 100 | paid")
	wantWords(t, journey(a), "on the chat edge")
	wantCount(t, "balances", len(c.calls("balance")), 1)
	wantCount(t, "payments", len(c.calls("pay")), 1)
	wantCount(t, "model calls", c.model.Count(), 2)

	var kinds []string
	for _, hop := range must(c.ListHops(t.Context(), &cellwardv1.ListHopsRequest{AskId: a.Id})).Hops {
		kinds = append(kinds, hop.Kind)
	}
	wantWords(t, kinds, "[answer result result answer]")
}
