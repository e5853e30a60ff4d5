package drill

import (
	"slices"
	"strings"
	"testing"
	"time"
)

// restoredRun restores cell one. Its asks are one for the peer that the backup has unanswered, a local one
// from after the backup, and two from the peer after the backup, of which one was answered.
func restoredRun() *run {
	const s = time.Second
	r := &run{one: &Contents{Cell: "one"}, two: &Contents{Cell: "two"}}
	r.Asks = []Ask{
		{Words: "sent", From: "one", To: "two", ID: "a", Began: 1 * s, Acknowledged: 1 * s},
		{Words: "gone", From: "one", To: "one", ID: "b", Began: 4 * s, Acknowledged: 4 * s, Ended: 5 * s, Status: replied},
		{Words: "taken", From: "two", To: "one", ID: "c", Began: 4 * s, Ended: 5 * s, Status: replied, Reply: "taken"},
		{Words: "open", From: "two", To: "one", ID: "d", Began: 5 * s},
	}
	r.one.note("peer.up", "two")
	r.Rollback = &Rollback{"one", 2 * s, 3 * s, 6 * s, slices.Clone(r.one.Record)}
	r.one.file(ListedAsk{"a", "echo@two, sent", replied, "sent"})
	r.two.file(ListedAsk{"A", "echo@two, sent", replied, "sent"})
	r.two.file(ListedAsk{"c", "echo@one, taken", replied, "taken"})
	r.two.file(ListedAsk{"d", "echo@one, open", failed, "outcome unknown: cell one was restored"})
	return r
}

// wantBreach fails unless a run is good as it is made, and has a breach with some words once it is spoilt.
func wantBreach(t *testing.T, r *run, spoil func(*run), words string) {
	t.Helper()
	if v := r.check(); v.Broken != 0 {
		t.Fatalf("a good run gives %q", v.Breaches)
	}
	spoil(r)
	if v := r.check(); !strings.Contains(strings.Join(v.Breaches, "\n"), words) {
		t.Errorf("want %q; got %q", words, v.Breaches)
	}
}

func TestCheckFindsEachWayThatARestoreCanGoWrong(t *testing.T) {
	for words, spoil := range map[string]func(*run){
		"cell one acknowledged it as a and does not": func(r *run) { r.one.forget("a") },
		"cell two acknowledged it as d and does not": func(r *run) { r.two.forget("d") },
		"cell two answered it and does not have it":  func(r *run) { r.two.forget("A") },
		"cell two has it 2 times": func(r *run) {
			r.two.file(ListedAsk{"A2", "echo@two, sent", replied, "sent"})
		},
		"the restored cell has it": func(r *run) {
			r.one.file(ListedAsk{"b", "echo, gone", replied, "gone"})
		},
		`taken": cell one took it`: func(r *run) {
			r.one.file(ListedAsk{"C", "echo@one, taken", replied, "taken"})
		},
		`open": cell one took it`: func(r *run) {
			r.one.file(ListedAsk{"D", "echo@one, open", replied, "open"})
		},
		"and then as replied": func(r *run) { r.Asks[2].Reply = "else" },
		"it is still parked":  func(r *run) { r.one.Asks[0].Status = parked },
		"ended as failed in cell one": func(r *run) {
			r.one.rewrite(ListedAsk{"a", "echo@two, sent", failed, "outcome unknown"})
		},
		"acknowledged it as b":      func(r *run) { r.Asks[1].Acknowledged = time.Second },
		"does not begin with the 1": func(r *run) { r.one.Record[0].Kind = "peer.down" },
		"cell two raised an alarm":  func(r *run) { r.two.note("peer.alarm", "one") },
	} {
		wantBreach(t, restoredRun(), spoil, words)
	}
}
