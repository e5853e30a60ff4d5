package agents

import (
	"testing"
	"time"

	"github.com/cellward/cellward/conformance/harness"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

// passSlots returns once the clock is past so many slots of a 1 s cadence.
func passSlots(in *cellwardv1.Intention, slots time.Duration) {
	time.Sleep(time.Until(in.NextAt.AsTime().Add((slots-1)*time.Second + 100*time.Millisecond)))
}

func TestACadenceAcrossTheSeamPilesUpNothingWhileParked(t *testing.T) {
	t.Parallel()
	one, two := harness.NewPair(t, 1)
	me := one.Owner()
	one.Cut("two")
	in := me.Stand("Echo@Two: every second, ping")
	parked := one.NextRun(in)
	passSlots(me.Intention(in.Id), 2)
	in = me.Intention(in.Id)
	one.Want("while cut", harness.List(in.Runs, in.Planner, len(one.Asks("parked"))), "[1 echo@two 1]")
	one.Heal("two")
	one.Want("the parked run", one.Ended(parked).Reply, "ping")
	one.Want("the next", one.Ended(one.NextRun(in)).Reply, "ping")
	if me.Intention(in.Id).Skipped == 0 {
		t.Error("no slot was counted as skipped")
	}
	one.Want("its edge there", two.Asks("")[0].Edge, "work")
	me.Say("echo, stop", "replied", "nothing to stop")
	me.Say("echo@two, stop", "replied", in.Id)
	two.Owner().Expect(200, `"intentions":[]`, "GET /v1/intentions?status=standing&kind=human&scope=u:two", nil)
}
