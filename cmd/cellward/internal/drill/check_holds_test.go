package drill

import (
	"slices"
	"strings"
	"testing"
)

// goodHolds has one hold that ran, one that was cancelled and one left open.
func goodHolds() *run {
	r := &run{one: &Contents{Cell: "one", Floors: []string{"f:ran"}}, two: &Contents{Cell: "two"}}
	r.Holds = []Hold{
		{Floor: "f:ran", ID: "R", AskID: "r", Digest: "1", YesSent: true, YesTaken: 4},
		{Floor: "f:no", ID: "N", AskID: "n", Digest: "2", YesSent: true, CancelSent: true, CancelTaken: true},
		{Floor: "f:left", ID: "L", AskID: "l", Digest: "3"},
	}
	r.one.Holds = []ListedHold{{"R", confirmed, "1"}, {"N", cancelled, "2"}, {"L", open, "3"}}
	for _, h := range r.one.Holds {
		r.one.note(holdOpened, h.ID)
		r.one.file(ListedAsk{strings.ToLower(h.ID), "Open " + h.ID, fates[h.Status].ask, ""})
	}
	r.one.note("hold.confirmed", "R")
	r.one.note(levelOpened, "f:ran")
	r.one.note("hold.cancelled", "N")
	return r
}

func TestCheckFindsEachWayThatAHoldCanGoWrong(t *testing.T) {
	if v := goodHolds().check(); v.Broken != 0 || v.Holds != 3 || v.Confirmed != 1 {
		t.Fatalf("a good run gives %+v", v)
	}
	for want, spoil := range map[string]func(*run){
		"doubled: the hold to open f:ran: it ran 2 times":       func(r *run) { r.one.note(levelOpened, "f:ran") },
		"doubled: the hold to open f:ran: it is confirmed, and": func(r *run) { r.one.note("hold.confirmed", "R") },
		"unbidden: the hold to open f:left: it ran, and nobody": func(r *run) { r.one.note(levelOpened, "f:left") },
		"unbidden: the hold to open f:no: it ran, though": func(r *run) {
			r.one.Floors = append(r.one.Floors, "f:no")
		},
		"lost: the hold to open f:left: the cell acknowledged":     func(r *run) { r.one.Holds = r.one.Holds[:2] },
		"lost: the hold to open f:left: nobody decided it":         func(r *run) { r.one.Holds[2].Status = "unknown" },
		"lost: the hold to open f:ran: its Yes was acknowledged":   func(r *run) { r.one.Holds[0].Status = open },
		"lost: the hold to open f:no: its Cancel was acknowledged": func(r *run) { r.one.Holds[1].Status = open },
		"lost: the hold to open f:ran: it is confirmed, and the": func(r *run) {
			r.one.strike(func(f Fact) bool { return f.Kind == levelOpened })
		},
		"lost: the hold to open f:ran: it ran, and the cell does": func(r *run) { r.one.Floors = nil },
		"lost: the hold to open f:ran: it is confirmed, and its":  func(r *run) { r.one.forget("r") },
		"wrong: the hold to open f:left: its digest":              func(r *run) { r.one.Holds[2].Digest = "4" },
		"wrong: the hold to open f:ran: a door answered":          func(r *run) { r.Holds[0].Error = "open already" },
		"stuck: the hold to open f:ran: its client never heard":   func(r *run) { r.Holds[0].YesTaken = 0 },
		"cell one has hold X, which nobody was told of": func(r *run) {
			r.one.Holds = append(r.one.Holds, ListedHold{ID: "X"})
		},
		"the record of cell one has level.opened for f:x, which no": func(r *run) { r.one.note(levelOpened, "f:x") },
	} {
		r := goodHolds()
		spoil(r)
		if v := r.check(); !slices.ContainsFunc(v.Breaches, func(b string) bool { return strings.HasPrefix(b, want) }) {
			t.Errorf("want %q; got %q", want, v.Breaches)
		}
	}
}
