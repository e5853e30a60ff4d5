package agents

import (
	"fmt"
	"testing"
	"time"

	"github.com/cellward/cellward/conformance/harness"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

// passSlots returns once the clock is past so many slots of a 1 s cadence.
func passSlots(in *cellwardv1.Intention, slots time.Duration) {
	time.Sleep(time.Until(in.NextAt.AsTime().Add((slots-1)*time.Second + 100*time.Millisecond)))
}

func TestACadenceFilesAsksBeneathItsMarkerAndCatchesUpOnce(t *testing.T) {
	t.Parallel()
	c := harness.NewCell(t, 1)
	me := c.Owner()
	in := me.Stand("echo, every second, say the time, please")
	a := c.Ended(c.NextRun(in))
	c.Want("the run", harness.List(a.Text, a.Kind, a.Reply, a.Edge, a.AskedBy, a.Through),
		"[echo, say the time, please thought say the time, please work owner [intention "+in.Id+"]]")
	root := harness.Decode[cellwardv1.GetTreeResponse](me.Do("GET /v1/tree?kind=intention", nil)).Markers[0]
	c.Want("the tree", harness.List(root.Id, root.Status, root.Stop, root.Children[0].Kind),
		"["+in.Marker+" standing cellward ask "+in.Stop+" thought]")
	for _, f := range c.Facts("") {
		if f.Marker == "" || len(f.Chain) == 0 {
			t.Errorf("a fact has no marker or no chain: %v", f)
		}
	}

	c.Stop()
	down := time.Now()
	time.Sleep(3 * time.Second)
	c.Start()
	harness.Eventually(t, "it catches up", func() bool { return me.Intention(in.Id).Skipped > 0 })
	missed := 0
	for _, s := range c.Subjects("intention.fired", "") {
		slot := harness.Must(time.Parse(time.RFC3339, s["slot"].(string)))
		if slot.Sub(in.DeclaredAt.AsTime())%time.Second != 0 {
			t.Errorf("slot %v is off the beat", slot)
		}
		if slot.After(down) && missed == 0 {
			missed = int(s["skipped"].(float64))
			if missed < 2 {
				t.Fatalf("the first firing after 3 s down is %v", s)
			}
		}
	}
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

func TestAGateHoldsEachRunAndAnOpenHoldPilesUpNone(t *testing.T) {
	t.Parallel()
	c := harness.NewCell(t, 1)
	owner := c.Owner()
	ada := owner.Enrol("ada", "").Login()
	in := harness.Decode[cellwardv1.Intention](ada.Do("POST /v1/intentions",
		harness.Fields{
			"words": "ping", "planner": "echo", "cadence": "every second", "gates": []string{"yes"}, "serves": "cost",
		}))
	c.Want("the intention", harness.List(in.Planner, in.Gates, in.Serves, in.DeclaredBy), "[echo [yes] cost ada]")
	first := c.NextRun(in)
	passSlots(ada.Intention(in.Id), 2)
	in = ada.Intention(in.Id)
	c.Want("while held", harness.List(first.Status, in.Runs, len(c.Facts("hold.opened"))), "[held 1 1]")
	ada.Yes(first.HoldId, "", "confirmed")
	c.Want("the run", c.Ended(first).Reply, "ping")

	second := c.NextRun(in)
	in = ada.Intention(in.Id)
	ada.Do("POST /v1/holds/"+second.HoldId+":cancel", nil)
	third := c.NextRun(in)
	ada.Do("POST /v1/intentions/"+in.Id+":rest", nil)
	c.Want("after resting", harness.List(ada.Ask(third.Id).Status, ada.Hold(third.HoldId).Status),
		"[cancelled cancelled]")
}

func TestWhatAnIntentionAsksForHoldsForAPerson(t *testing.T) {
	t.Parallel()
	c := harness.NewCell(t, 1)
	me := c.Owner()
	me.Say("every second, make the universe prod", "refused", "cannot govern")
	in := me.Stand("whenever an observation lands, open floor ops")
	me.Say("mark observation", "replied", "")
	run := c.NextRun(in)
	h := me.Hold(run.HoldId)
	c.Want("the hold", harness.List(h.Status, h.Class, h.AskedBy), "[open consequential owner]")
	me.Yes(h.Id, "", "confirmed")
	objective := harness.Decode[cellwardv1.Marker](me.Do("GET /v1/markers/"+in.Marker, nil)).Children[0]
	c.Want("the tree", harness.List(objective.Kind, objective.Children[0].Kind, objective.Children[0].Status),
		"[objective act confirmed]")
}

func TestMarkersWakeThoseInterestedAndLoopsEnd(t *testing.T) {
	t.Parallel()
	c := harness.NewCell(t, 1)
	me := c.Owner()
	me.Say("mark invoice-late: acme", "refused", "declare marker kind")
	me.Expect(409, "kernel alone", "POST /v1/marker-kinds", harness.Fields{"name": "act"})
	me.Say("declare marker kind invoice-late", "replied", "")
	me.Say("mark invoice-late: before anyone cared", "replied", "")
	in := me.Stand("echo, whenever an invoice late lands, chase it")
	c.Want("interests", in.Interests, "[invoice-late]")
	for i := range 3 {
		me.Do("POST /v1/markers", harness.Fields{"kind": "invoice-late", "words": fmt.Sprint(i)})
	}
	in.Runs = 2
	a := c.Ended(c.NextRun(in))
	c.Want("the run", harness.List(a.Reply, a.Edge), "[chase it event]")

	loop := me.Stand("whenever an observation lands, mark observation: again")
	me.Say("mark observation: once", "replied", "")
	loop.Runs = 31
	a = c.NextRun(loop)
	c.Want("the last turn", a.Status, "refused")
	harness.WantWords(t, a.Reply, "at most 32")
	c.Want("runs", harness.List(me.Intention(in.Id).Runs, me.Intention(loop.Id).Runs), "[3 32]")
}

func TestOnesOwnIntentionsAreRoutineAndOthersHold(t *testing.T) {
	t.Parallel()
	c := harness.NewCell(t, 1)
	owner := c.Owner()
	ada := owner.Enrol("ada", "").Login()
	hers, his := ada.Stand("echo, hourly, feed the cat"), owner.Stand("echo, hourly, feed the dog")
	owner.Say("ECHO: Every 60 minutes, Feed the cat.", "refused", hers.Id)
	owner.Expect(409, "at work already", "POST /v1/intentions", harness.Fields{"words": hers.Words})
	statuses := func() []any { return harness.List(ada.Intention(hers.Id).Status, ada.Intention(his.Id).Status) }

	ada.Say("echo, stop", "replied", hers.Id)
	c.Want("her own first", statuses(), "[rested standing]")
	id := ada.Held("echo, stop")
	ada.Expect(200, "feed the dog", "GET /v1/holds/"+id+"/impact", nil)
	c.Want("while held", statuses(), "[rested standing]")
	ada.Yes(id, "", "confirmed")
	id = ada.Do("POST /v1/intentions/"+his.Id+":restart", nil).Text("hold_id")
	ada.Expect(200, `"hold_id":""`, "POST /v1/intentions/"+hers.Id+":restart", nil)
	c.Want("her own at once", statuses(), "[standing rested]")
	owner.Yes(id, "", "confirmed")
	ada.Held(his.Stop)

	second := ada.Stand("echo, hourly, feed the fish")
	ada.Say("stop intention 'feed'", "refused", "more than one")
	ada.Say("stop intention 'fee'", "refused", "no intention")
	ada.Say("stop", "refused", "say what to stop")
	ada.Say("stop intention “the fish”", "replied", second.Id)
	owner.Stand("echo, hourly, feed the fish")
	ada.Say("restart intention "+second.Id, "refused", "at work already")
}

func TestWordsThatCannotStandAreRefusedWithTheReason(t *testing.T) {
	t.Parallel()
	me := harness.NewCell(t, 1).Owner()
	me.Say("echo, every 5 seconds", "refused", "say when, and not what")
	me.Say("echo, every day at 09:00 in Europe/Atlantis, hello", "refused", "Atlantis")
	me.Say("echo, every 5 seconds, hello, every 6 seconds", "refused", "two cadences")
	for words, more := range map[string]harness.Fields{
		"give one": {"cadence": "hourly"}, "not a cadence": {"cadence": "often"}, "serves": {"serves": "fun"},
		"the gate": {"gates": []string{"no"}}, "kind of marker": {"interests": []string{"act"}},
		"planner is": {"planner": "librarian"},
	} {
		more["words"] = "echo, every minute, hello"
		me.Expect(400, words, "POST /v1/intentions", more)
	}
	me.Expect(200, `"intentions":[]`, "GET /v1/intentions?status=rested", nil)
}

func TestTheTreeIsBoundedAndItsRestCanBePaged(t *testing.T) {
	t.Parallel()
	c := harness.NewCell(t, 1)
	me := c.Owner()
	in := me.Stand("echo, hourly, look")
	mark := func(kind, parent, words string) string {
		return me.Do("POST /v1/markers", harness.Fields{"kind": kind, "parent": parent, "words": words}).Text("id")
	}
	var last string
	for i := range 25 {
		last = mark("observation", in.Marker, fmt.Sprint(i))
	}
	mark("improvement", last, "look harder")
	root := harness.Decode[cellwardv1.GetTreeResponse](me.Do("GET /v1/tree", nil)).Markers[0]
	c.Want("the newest origin",
		harness.List(root.Id, root.More, len(root.Children), root.Children[0].Words,
			root.Children[19].Children[0].Words), "["+in.Marker+" true 20 5 look harder]")

	var words []string
	for token, more := "", true; more; more = token != "" {
		page := harness.Decode[cellwardv1.GetTreeResponse](me.Do("GET /v1/tree?page_size=10&parent="+in.Marker+
			"&page_token="+token, nil))
		for _, m := range page.Markers {
			words = append(words, m.Words)
		}
		token = page.NextPageToken
	}
	c.Want("all beneath it", harness.List(len(words), words[0], words[len(words)-1]), "[25 24 0]")
	me.Expect(400, "not a kind", "GET /v1/tree?kind=wish", nil)
	me.Expect(400, "can be set", "POST /v1/markers", harness.Fields{"kind": "act"})
}
