package conformance

import (
	"fmt"
	"testing"
	"time"

	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

// nextRun returns the ask of an intention's latest run, once it has filed more than in shows.
func (c *testCell) nextRun(in *cellwardv1.Intention) *cellwardv1.Ask {
	c.t.Helper()
	var now *cellwardv1.Intention
	eventually(c.t, "the intention runs", func() bool { now = c.owner().intention(in.Id); return now.Runs > in.Runs })
	return c.owner().ask(now.LastAsk)
}

// passSlots returns once the clock is past so many slots of a 1 s cadence.
func passSlots(in *cellwardv1.Intention, slots time.Duration) {
	time.Sleep(time.Until(in.NextAt.AsTime().Add((slots-1)*time.Second + 100*time.Millisecond)))
}

func TestACadenceFilesAsksBeneathItsMarkerAndCatchesUpOnce(t *testing.T) {
	t.Parallel()
	c := newCell(t, 1)
	me := c.owner()
	in := me.stand("echo, every second, say the time, please")
	a := c.ended(c.nextRun(in))
	c.want("the run", list(a.Text, a.Kind, a.Reply, a.Edge, a.AskedBy, a.Through),
		"[echo, say the time, please thought say the time, please work owner [intention "+in.Id+"]]")
	root := decode[cellwardv1.GetTreeResponse](me.do("GET /v1/tree?kind=intention", nil)).Markers[0]
	c.want("the tree", list(root.Id, root.Status, root.Stop, root.Children[0].Kind), "["+in.Marker+" standing cellward ask "+in.Stop+" thought]")
	for _, f := range c.facts("") {
		if f.Marker == "" || len(f.Chain) == 0 {
			t.Errorf("a fact has no marker or no chain: %v", f)
		}
	}

	c.stop()
	down := time.Now()
	time.Sleep(3 * time.Second)
	c.start()
	eventually(t, "it catches up", func() bool { return me.intention(in.Id).Skipped > 0 })
	missed := 0
	for _, s := range c.subjects("intention.fired", "") {
		slot := must(time.Parse(time.RFC3339, s["slot"].(string)))
		if slot.Sub(in.DeclaredAt.AsTime())%time.Second != 0 {
			t.Errorf("slot %v is off the beat", slot)
		}
		if slot.After(down) && missed == 0 {
			if missed = int(s["skipped"].(float64)); missed < 2 {
				t.Fatalf("the first firing after 3 s down is %v", s)
			}
		}
	}
}

func TestACadenceAcrossTheSeamPilesUpNothingWhileParked(t *testing.T) {
	t.Parallel()
	one, two := newPair(t, 1)
	me := one.owner()
	one.cut("two")
	in := me.stand("Echo@Two: every second, ping")
	parked := one.nextRun(in)
	passSlots(me.intention(in.Id), 2)
	in = me.intention(in.Id)
	one.want("while cut", list(in.Runs, in.Planner, len(one.asks("parked"))), "[1 echo@two 1]")
	one.heal("two")
	one.want("the parked run", one.ended(parked).Reply, "ping")
	one.want("the next", one.ended(one.nextRun(in)).Reply, "ping")
	if me.intention(in.Id).Skipped == 0 {
		t.Error("no slot was counted as skipped")
	}
	one.want("its edge there", two.asks("")[0].Edge, "work")
	me.say("echo, stop", "replied", "nothing to stop")
	me.say("echo@two, stop", "replied", in.Id)
	two.owner().expect(200, `"intentions":[]`, "GET /v1/intentions?status=standing&kind=human&scope=u:two", nil)
}

func TestAGateHoldsEachRunAndAnOpenHoldPilesUpNone(t *testing.T) {
	t.Parallel()
	c := newCell(t, 1)
	owner := c.owner()
	ada := owner.enrol("ada", "").login()
	in := decode[cellwardv1.Intention](ada.do("POST /v1/intentions",
		fields{"words": "ping", "planner": "echo", "cadence": "every second", "gates": []string{"yes"}, "serves": "cost"}))
	c.want("the intention", list(in.Planner, in.Gates, in.Serves, in.DeclaredBy), "[echo [yes] cost ada]")
	first := c.nextRun(in)
	passSlots(ada.intention(in.Id), 2)
	in = ada.intention(in.Id)
	c.want("while held", list(first.Status, in.Runs, len(c.facts("hold.opened"))), "[held 1 1]")
	ada.yes(first.HoldId, "", "confirmed")
	c.want("the run", c.ended(first).Reply, "ping")

	second := c.nextRun(in)
	in = ada.intention(in.Id)
	ada.do("POST /v1/holds/"+second.HoldId+":cancel", nil)
	third := c.nextRun(in)
	ada.do("POST /v1/intentions/"+in.Id+":rest", nil)
	c.want("after resting", list(ada.ask(third.Id).Status, ada.hold(third.HoldId).Status), "[cancelled cancelled]")
}

func TestWhatAnIntentionAsksForHoldsForAPerson(t *testing.T) {
	t.Parallel()
	c := newCell(t, 1)
	me := c.owner()
	me.say("every second, make the universe prod", "refused", "cannot govern")
	in := me.stand("whenever an observation lands, open floor ops")
	me.say("mark observation", "replied", "")
	run := c.nextRun(in)
	h := me.hold(run.HoldId)
	c.want("the hold", list(h.Status, h.Class, h.AskedBy), "[open consequential owner]")
	me.yes(h.Id, "", "confirmed")
	objective := decode[cellwardv1.Marker](me.do("GET /v1/markers/"+in.Marker, nil)).Children[0]
	c.want("the tree", list(objective.Kind, objective.Children[0].Kind, objective.Children[0].Status), "[objective act confirmed]")
}

func TestMarkersWakeThoseInterestedAndLoopsEnd(t *testing.T) {
	t.Parallel()
	c := newCell(t, 1)
	me := c.owner()
	me.say("mark invoice-late: acme", "refused", "declare marker kind")
	me.expect(409, "kernel alone", "POST /v1/marker-kinds", fields{"name": "act"})
	me.say("declare marker kind invoice-late", "replied", "")
	me.say("mark invoice-late: before anyone cared", "replied", "")
	in := me.stand("echo, whenever an invoice late lands, chase it")
	c.want("interests", in.Interests, "[invoice-late]")
	for i := range 3 {
		me.do("POST /v1/markers", fields{"kind": "invoice-late", "words": fmt.Sprint(i)})
	}
	in.Runs = 2
	a := c.ended(c.nextRun(in))
	c.want("the run", list(a.Reply, a.Edge), "[chase it event]")

	loop := me.stand("whenever an observation lands, mark observation: again")
	me.say("mark observation: once", "replied", "")
	loop.Runs = 31
	a = c.nextRun(loop)
	c.want("the last turn", a.Status, "refused")
	wantWords(t, a.Reply, "at most 32")
	c.want("runs", list(me.intention(in.Id).Runs, me.intention(loop.Id).Runs), "[3 32]")
}

func TestOnesOwnIntentionsAreRoutineAndOthersHold(t *testing.T) {
	t.Parallel()
	c := newCell(t, 1)
	owner := c.owner()
	ada := owner.enrol("ada", "").login()
	hers, his := ada.stand("echo, hourly, feed the cat"), owner.stand("echo, hourly, feed the dog")
	owner.say("ECHO: Every 60 minutes, Feed the cat.", "refused", hers.Id)
	owner.expect(409, "at work already", "POST /v1/intentions", fields{"words": hers.Words})
	statuses := func() []any { return list(ada.intention(hers.Id).Status, ada.intention(his.Id).Status) }

	ada.say("echo, stop", "replied", hers.Id)
	c.want("her own first", statuses(), "[rested standing]")
	id := ada.held("echo, stop")
	ada.expect(200, "feed the dog", "GET /v1/holds/"+id+"/impact", nil)
	c.want("while held", statuses(), "[rested standing]")
	ada.yes(id, "", "confirmed")
	id = ada.do("POST /v1/intentions/"+his.Id+":restart", nil).text("hold_id")
	ada.expect(200, `"hold_id":""`, "POST /v1/intentions/"+hers.Id+":restart", nil)
	c.want("her own at once", statuses(), "[standing rested]")
	owner.yes(id, "", "confirmed")
	ada.held(his.Stop)

	second := ada.stand("echo, hourly, feed the fish")
	ada.say("stop intention 'feed'", "refused", "more than one")
	ada.say("stop intention 'fee'", "refused", "no intention")
	ada.say("stop", "refused", "say what to stop")
	ada.say("stop intention “the fish”", "replied", second.Id)
	owner.stand("echo, hourly, feed the fish")
	ada.say("restart intention "+second.Id, "refused", "at work already")
}

func TestWordsThatCannotStandAreRefusedWithTheReason(t *testing.T) {
	t.Parallel()
	me := newCell(t, 1).owner()
	me.say("echo, every 5 seconds", "refused", "say when, and not what")
	me.say("echo, every day at 09:00 in Europe/Atlantis, hello", "refused", "Atlantis")
	me.say("echo, every 5 seconds, hello, every 6 seconds", "refused", "two cadences")
	for words, more := range map[string]fields{
		"give one": {"cadence": "hourly"}, "not a cadence": {"cadence": "often"}, "serves": {"serves": "fun"},
		"the gate": {"gates": []string{"no"}}, "kind of marker": {"interests": []string{"act"}}, "planner is": {"planner": "librarian"},
	} {
		more["words"] = "echo, every minute, hello"
		me.expect(400, words, "POST /v1/intentions", more)
	}
	me.expect(200, `"intentions":[]`, "GET /v1/intentions?status=rested", nil)
}

func TestTheTreeIsBoundedAndItsRestCanBePaged(t *testing.T) {
	t.Parallel()
	c := newCell(t, 1)
	me := c.owner()
	in := me.stand("echo, hourly, look")
	mark := func(kind, parent, words string) string {
		return me.do("POST /v1/markers", fields{"kind": kind, "parent": parent, "words": words}).text("id")
	}
	var last string
	for i := range 25 {
		last = mark("observation", in.Marker, fmt.Sprint(i))
	}
	mark("improvement", last, "look harder")
	root := decode[cellwardv1.GetTreeResponse](me.do("GET /v1/tree", nil)).Markers[0]
	c.want("the newest origin", list(root.Id, root.More, len(root.Children), root.Children[0].Words, root.Children[19].Children[0].Words), "["+in.Marker+" true 20 5 look harder]")

	var words []string
	for token, more := "", true; more; more = token != "" {
		page := decode[cellwardv1.GetTreeResponse](me.do("GET /v1/tree?page_size=10&parent="+in.Marker+"&page_token="+token, nil))
		for _, m := range page.Markers {
			words = append(words, m.Words)
		}
		token = page.NextPageToken
	}
	c.want("all beneath it", list(len(words), words[0], words[len(words)-1]), "[25 24 0]")
	me.expect(400, "not a kind", "GET /v1/tree?kind=wish", nil)
	me.expect(400, "can be set", "POST /v1/markers", fields{"kind": "act"})
}
