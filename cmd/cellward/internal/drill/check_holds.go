package drill

import (
	"maps"
	"slices"
	"strings"
)

// The statuses of a hold that a drill has to tell apart, besides cancelled.
const (
	open      = "open"
	confirmed = "confirmed"
	unknown   = "unknown"
)

const (
	holdOpened  = "hold.opened"
	levelOpened = "level.opened"
)

// What a cell must have of a hold with a status: its ask's status, and the facts
// of the hold and its floor, in order.
var fates = map[string]struct {
	ask   string
	facts []string
}{
	open:      {onHold, []string{holdOpened}},
	confirmed: {replied, []string{holdOpened, "hold.confirmed", levelOpened}},
	cancelled: {cancelled, []string{holdOpened, "hold.cancelled"}},
}

// checkHolds holds what people were told of their holds against what the cell
// has. It takes the holds' asks out of the index.
func (v *Verdict) checkHolds(holds []Hold, h Contents, l *index) {
	listed, asks, facts := make(map[string]ListedHold), make(map[string]ListedAsk), make(map[string][]Fact)
	for _, hold := range h.Holds {
		listed[hold.ID] = hold
	}
	for _, a := range h.Asks {
		asks[a.ID] = a
	}
	for _, f := range h.Record {
		if strings.HasPrefix(f.Kind, "hold.") || f.Kind == levelOpened {
			facts[f.ID] = append(facts[f.ID], f)
		}
	}
	for _, id := range h.Aside {
		delete(facts, id)
	}
	for _, hold := range holds {
		story := slices.Concat(facts[hold.ID], facts[hold.Floor])
		slices.SortFunc(story, func(a, b Fact) int { return int(a.Seq) - int(b.Seq) })
		a := asks[hold.AskID]
		fs := judgeHold(hold, listed[hold.ID], a, story, slices.Contains(h.Floors, hold.Floor))
		v.report("the hold to open "+hold.Floor, fs)
		delete(listed, hold.ID)
		delete(facts, hold.ID)
		delete(facts, hold.Floor)
		delete(l.facts, a.ID)
		l.asks[a.Text] = slices.DeleteFunc(l.asks[a.Text], func(other ListedAsk) bool { return other.ID == a.ID })
		if len(l.asks[a.Text]) == 0 {
			delete(l.asks, a.Text)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(listed)) {
		v.breach("cell %s has hold %s, which nobody was told of", h.Cell, id)
		delete(facts, id)
	}
	for _, id := range slices.Sorted(maps.Keys(facts)) {
		v.breach("the record of cell %s has %s for %s, which nobody asked for", h.Cell, facts[id][0].Kind, id)
	}
}

// judgeHold is given the cell's copy of a hold and of its ask, each empty if it
// has none, and whether it lists the floor.
func judgeHold(h Hold, got ListedHold, a ListedAsk, story []Fact, stands bool) (fs findings) {
	var kinds []string
	runs := 0
	for _, f := range story {
		kinds, runs = append(kinds, f.Kind), runs+one(f.Kind == levelOpened)
	}
	if h.Error != "" {
		fs.add(wrong, "a door answered: %s", h.Error)
	}
	switch ran, want := stands || runs > 0, fates[got.Status]; {
	case ran && !h.YesSent:
		fs.add(unbidden, "it ran, and nobody said Yes")
	case ran && h.CancelTaken:
		fs.add(unbidden, "it ran, though its Cancel was acknowledged")
	case runs > 1:
		fs.add(doubled, "it ran %d times", runs)
	case h.ID == "":
		fs.add(stuck, "it was never acknowledged")
	case got.ID == "":
		fs.add(lost, "the cell acknowledged it as %s and does not have it", h.ID)
	case got.Digest != h.Digest:
		fs.add(wrong, "its digest was %s and is %s", h.Digest, got.Digest)
	case h.YesTaken > 0 && got.Status != confirmed:
		fs.add(lost, "its Yes was acknowledged, and it is %s", got.Status)
	case h.CancelTaken && got.Status != cancelled:
		fs.add(lost, "its Cancel was acknowledged, and it is %s", got.Status)
	case h.YesSent && h.YesTaken == 0 && !h.CancelTaken:
		fs.add(stuck, "its client never heard how it was decided")
	case !h.YesSent && got.Status != open:
		fs.add(lost, "nobody decided it, and it is %s", got.Status)
	case len(kinds) > len(want.facts):
		fs.add(doubled, "it is %s, and the record has %q", got.Status, kinds)
	case !slices.Equal(kinds, want.facts):
		fs.add(lost, "it is %s, and the record has %q", got.Status, kinds)
	case stands != (runs == 1):
		fs.add(lost, "it ran, and the cell does not list the floor")
	case a.Status != want.ask:
		fs.add(lost, "it is %s, and its ask is %q", got.Status, a.Status)
	}
	return fs
}
