package law

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/cellward/cellward/conformance/harness"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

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
