package drill

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	pb "github.com/cellward/cellward/proto/cellward/v1"
)

// A run is a history and contents in which every promise was kept, for a test to spoil.
type run struct {
	History
	one, two *Contents
}

// The asks of a run, by place.
const (
	localAsk = iota
	crossAsk
	stoppedAsk
)

func goodRun() *run {
	const ms = time.Millisecond
	r := &run{one: &Contents{Cell: "one"}, two: &Contents{Cell: "two"}}
	r.Asks = []Ask{
		{
			Words: "near", From: "one", To: "one", ID: "a", Tries: 2, Began: 1100 * ms,
			Ended: 1900 * ms, Status: replied, Reply: "near",
		},
		{
			Words: "far", From: "one", To: "two", ID: "b", Tries: 1, Began: 900 * ms,
			Ended: 3250 * ms, Status: replied, Reply: "far", Parked: true,
		},
		{
			Words: "never mind", From: "one", To: "two", ID: "c", Tries: 1, Began: 1200 * ms, Ended: 1300 * ms,
			Status: cancelled, Reply: "stopped", StopSent: true, StopTaken: true,
		},
	}
	r.Marks = []Mark{{LeaderLost, "one", 1000 * ms}, {SeamHealed, "two", 3000 * ms}}
	r.one.note("peer.up", "two")
	r.one.file(ListedAsk{"a", "echo, near", replied, "near"})
	r.one.file(ListedAsk{"b", "echo@two, far", replied, "far"}, "parked", "resumed")
	r.one.file(ListedAsk{"c", "echo@two, never mind", cancelled, "stopped"})
	r.two.file(ListedAsk{"B", "echo@two, far", replied, "far"})
	return r
}

func (h *Contents) note(kind, id string) {
	h.Record = append(h.Record, Fact{uint64(len(h.Record) + 1), kind, id})
}

func (h *Contents) file(a ListedAsk, between ...string) {
	h.Asks = append(h.Asks, a)
	for _, what := range slices.Concat([]string{"asked"}, between, []string{a.Status}) {
		h.note("ask."+what, a.ID)
	}
}

// forget drops an ask as a rollback would, with its facts.
func (h *Contents) forget(id string) {
	h.Asks = slices.DeleteFunc(h.Asks, func(a ListedAsk) bool { return a.ID == id })
	h.strike(func(f Fact) bool { return f.ID == id })
}

func (h *Contents) strike(drop func(Fact) bool) {
	h.Record = slices.DeleteFunc(h.Record, drop)
	for i := range h.Record {
		h.Record[i].Seq = uint64(i + 1)
	}
}

func (h *Contents) rewrite(a ListedAsk) {
	h.forget(a.ID)
	h.file(a)
}

func (r *run) check() Verdict { return Check(r.History, []Contents{*r.one, *r.two}) }

func TestCheckCountsAndTimesAGoodRun(t *testing.T) {
	r := goodRun()
	r.one.Feeds = map[string][]Fact{"a feed that ran on": append(slices.Clone(r.one.Record), Fact{})}
	want := Verdict{
		Acknowledged: 3, Retried: 1, Parked: 1, Stopped: 1, Failovers: []float64{0.9}, Resumes: []float64{0.25},
	}
	if got := r.check(); fmt.Sprintf("%+v", got) != fmt.Sprintf("%+v", want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestCheckLetsAStopRaceItsAsk(t *testing.T) {
	for _, atHome := range []ListedAsk{
		{"C", "echo@two, never mind", replied, "never mind"}, {"C", "echo@two, never mind", cancelled, "stopped by cell one"},
	} {
		r := goodRun()
		r.two.file(atHome)
		if v := r.check(); v.Broken != 0 {
			t.Errorf("%s at its home: %q", atHome.Status, v.Breaches)
		}
	}
}

func TestCheckFails(t *testing.T) {
	for _, c := range []struct {
		name          string
		spoil         func(*run)
		lost, doubled int
		says          string
	}{
		{"an acknowledged ask is gone", func(r *run) { r.one.forget("a") }, 1, 0,
			"cell one acknowledged it as a and does not have it"},
		{"a read finds no acknowledged ask", func(r *run) {
			a := &r.Asks[localAsk]
			a.Stale = a.behind(nil, status.Error(codes.NotFound, "no such ask"))
		}, 0, 0, "did not have it, after it was acknowledged"},
		{"a read finds an ended ask open", func(r *run) {
			a := &r.Asks[crossAsk]
			a.Stale = a.behind(&pb.Ask{Status: parked}, nil)
		}, 0, 0, "had it as parked, after it was seen to be replied"},
		{"a node holds other bytes", func(r *run) {
			r.two.States = map[string]string{"n0": "aa", "n1": "aa", "n2": "bb"}
		}, 0, 0, "hold different states: map[n0:aa n1:aa n2:bb]"},
		{"it is gone, and a retry filed it anew", func(r *run) { r.Asks[localAsk].ID = "z" },
			1, 0, "acknowledged it as z and has it as a"},
		{"the home forgot an ask that it answered", func(r *run) { r.two.forget("B") },
			1, 0, "cell two answered it and does not have it"},
		{"an ask fails", func(r *run) {
			r.Asks[localAsk].Status, r.Asks[localAsk].Reply = "failed", "oh"
			r.one.rewrite(ListedAsk{"a", "echo, near", "failed", "oh"})
		}, 1, 0, "it ended as failed in cell one: oh"},
		{"an ask is cancelled unasked", func(r *run) { r.Asks[stoppedAsk].StopSent = false }, 1, 0, "it ended as cancelled"},
		{"a stop is forgotten", func(r *run) {
			r.Asks[localAsk].StopTaken = true
		}, 1, 0, "acknowledged its stop and has it as replied"},
		{"an ending has no fact", func(r *run) {
			r.two.strike(func(f Fact) bool { return f.Kind == "ask.replied" })
		}, 1, 0, `whose record has ["asked"]`},

		{"a retry filed a second ask", func(r *run) {
			r.one.file(ListedAsk{"a2", "echo, near", replied, "near"})
		}, 0, 1, "cell one has it 2 times"},
		{"the home took an ask twice", func(r *run) {
			r.two.file(ListedAsk{"B2", "echo@two, far", replied, "far"})
		}, 0, 1, "cell two has it 2 times"},
		{"a reply landed twice", func(r *run) { r.one.note("ask.replied", "b") }, 0, 1, "it was asked, replied, replied"},
		{"a body answered twice", func(r *run) { r.two.note("ask.replied", "B") }, 0, 1, "the record of cell two says"},
		{"a reply landed after a stop", func(r *run) {
			r.one.note("ask.replied", "c")
		}, 0, 1, "it was asked, cancelled, replied"},
		{"a stop that left no doubt changed", func(r *run) {
			r.Asks[stoppedAsk].Reply = "stop"
		}, 0, 1, `it ended as cancelled "stop", and then`},
		{"an ending changed", func(r *run) { r.Asks[localAsk].Reply = "else" }, 0, 1, `it ended as replied "else", and then`},
		{"one is lost and another doubled", func(r *run) {
			r.one.forget("a")
			r.one.note("ask.asked", "b")
		}, 1, 1, "asked, replied, asked"},

		{"the home never gets to a stopped ask", func(r *run) {
			r.two.file(ListedAsk{"C", "echo@two, never mind", "waiting", ""})
		}, 0, 0, "it is still waiting in cell two"},
		{"an ask stays parked", func(r *run) {
			r.Asks[crossAsk].Ended, r.Asks[crossAsk].Status, r.one.Asks[1].Status = 0, parked, parked
		}, 0, 0, "it is still parked in cell one"},
		{"a client is never told", func(r *run) { r.Asks[stoppedAsk].Ended = 0 }, 0, 0, "never heard how it ended"},
		{"a reply is another ask's", func(r *run) { r.two.Asks[0].Reply = "near" }, 0, 0, `its reply in cell two is "near"`},
		{"an ask is never acknowledged", func(r *run) {
			r.Asks[stoppedAsk].ID = ""
			r.one.forget("c")
		}, 0, 0, "never acknowledged it"},
		{"a door errs", func(r *run) { r.Asks[localAsk].Error = "not seated" }, 0, 0, "a door answered: not seated"},
		{"a local ask strays", func(r *run) {
			r.two.file(ListedAsk{"A", "echo, near", replied, "near"})
		}, 0, 0, "which nobody asked of it"},
		{"a fact has no ask", func(r *run) { r.two.note("ask.asked", "x") }, 0, 0, "tells of ask x"},
		{"the record has a gap", func(r *run) { r.one.Record = r.one.Record[1:] }, 0, 0, "has fact 2 where 1 should be"},
		{"a feed skips", func(r *run) {
			r.one.Feeds = map[string][]Fact{"a feed": r.one.Record[1:]}
		}, 0, 0, "a feed gave {2 ask.asked a}"},
		{"a feed falls short", func(r *run) {
			r.two.Feeds = map[string][]Fact{"a feed": r.two.Record[:1]}
		}, 0, 0, "a feed ends at fact 1 of the 2"},
		{"only older asks finish after a failover", func(r *run) {
			r.Marks[0].At = 1150 * time.Millisecond
		}, 0, 0, "cell one answered nothing after 1.15 s"},
		{"nothing had parked before a heal", func(r *run) {
			r.Asks[crossAsk].Parked = false
		}, 0, 0, "cell two answered nothing after 3.00 s"},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := goodRun()
			c.spoil(r)
			v := r.check()
			said := strings.Join(v.Breaches, "\n")
			if v.Broken == 0 || v.Lost != c.lost || v.Doubled != c.doubled || !strings.Contains(said, c.says) {
				t.Errorf("%d lost, %d doubled:\n%s\nwant %d lost, %d doubled, and %q",
					v.Lost, v.Doubled, said, c.lost, c.doubled, c.says)
			}
		})
	}
}

func TestCheckCountsMoreThanItSpellsOut(t *testing.T) {
	const asks = 3 * shownBreaches
	r := goodRun()
	for i := range asks {
		r.Asks = append(r.Asks, Ask{Words: fmt.Sprint(i), From: "two", To: "two", ID: fmt.Sprint(i)})
	}
	if v := r.check(); v.Lost != asks || v.Broken != asks || len(v.Breaches) != shownBreaches {
		t.Errorf("%d lost, %d broken, %d shown; want %d, %[4]d, %d", v.Lost, v.Broken, len(v.Breaches), asks, shownBreaches)
	}
}

func TestOnlyNewsFromItsHomeMayAmendAStoppedAsk(t *testing.T) {
	const doubt = "\nOutside the cell: the ask to echo@two may have been served there."
	a := Ask{Status: cancelled, Reply: "stopped by ada" + doubt}
	if !a.amendedTo("stopped by ada; cell two had served it") || a.amendedTo("stopped by lin; cell two had served it") {
		t.Error("an amendment keeps the reason, and adds to it")
	}
}
