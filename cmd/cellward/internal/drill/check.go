package drill

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// A Verdict is what a history and the cells' contents say of the promises.
type Verdict struct {
	// Counts of asks. One that is lost or doubled in several ways counts once.
	Acknowledged int `json:"acknowledged"`
	Lost         int `json:"lost"`
	Doubled      int `json:"doubled"`
	Stale        int `json:"stale"`
	Retried      int `json:"retried"`
	Parked       int `json:"parked"`
	Stopped      int `json:"stopped"`

	// Counts of holds: all that were acknowledged, those whose Yes was, and those
	// whose act ran without a Yes. Lost and Doubled count holds too.
	Holds     int `json:"holds"`
	Confirmed int `json:"confirmed"`
	Unbidden  int `json:"unbidden"`
	// Unknown counts the outcomes that a person had to resolve.
	Unknown int `json:"unknown"`
	// Calls counts the tool calls that held, and Timers the timers that were acknowledged.
	Calls  int `json:"calls"`
	Timers int `json:"timers"`

	// Seconds from each Mark to the ask that ended it.
	Failovers []float64 `json:"failover_seconds"`
	Resumes   []float64 `json:"resume_seconds"`

	// Broken counts all that went wrong, and Breaches spells out the first of it.
	Broken   int      `json:"broken"`
	Breaches []string `json:"breaches"`
}

func (v *Verdict) breach(format string, args ...any) {
	v.Broken++
	if v.Broken <= shownBreaches {
		v.Breaches = append(v.Breaches, fmt.Sprintf(format, args...))
	}
}

// report counts and spells out what was found of one ask, hold, call or timer.
func (v *Verdict) report(subject string, fs findings) {
	v.Lost += one(fs.has(lost))
	v.Doubled += one(fs.has(doubled))
	v.Unbidden += one(fs.has(unbidden))
	for _, f := range fs {
		v.breach("%s: %s: %s", f.kind, subject, f.words)
	}
}

// Check holds what the clients were told against what the cells have. Given no
// contents, it only counts and times the history.
func Check(h History, contents []Contents) Verdict {
	v := Verdict{Failovers: []float64{}, Resumes: []float64{}, Breaches: []string{}}
	cells := make(map[string]*index)
	for _, cell := range contents {
		v.checkRecord(cell)
		v.checkStates(cell)
		v.checkKeptFacts(h.Rollback, cell)
		cells[cell.Cell] = newIndex(cell)
	}
	for i := range h.Asks {
		a := &h.Asks[i]
		v.count(a)
		switch {
		case len(cells) == 0:
		case h.Rollback.reaches(a):
			v.checkRolledBack(a, h.Rollback, cells[a.From], cells[a.To])
		default:
			v.checkAsk(a, cells[a.From], cells[a.To])
		}
	}
	for _, hold := range h.Holds {
		v.Holds += one(hold.ID != "")
		v.Confirmed += one(hold.YesTaken > 0)
	}
	for _, t := range h.Timers {
		v.Timers += one(t.AskID != "")
		if len(cells) > 0 {
			v.checkTimer(t, cells[t.From], cells[t.To])
		}
	}
	if h.CallsCross && len(contents) > 0 {
		v.checkPeerCalls(h.Calls, cells[contents[0].Cell], cells[contents[1].Cell])
	}
	// The first cell answers for the holds, and for any call that reached the tool though nobody made it.
	for i, cell := range contents {
		var holds []Hold
		if i == 0 {
			holds = h.Holds
		}
		elsewhere := func(c Call) bool { return cmp.Or(c.Cell, contents[0].Cell) != cell.Cell }
		l := cells[cell.Cell]
		v.checkCalls(slices.DeleteFunc(slices.Clone(h.Calls), elsewhere), l)
		rest := withoutHoldsOf(h.Calls, cell)
		if i == 0 {
			rest = v.checkSpends(h.Spends, rest, l)
			rest = v.checkRepeats(h.Repeats, rest, l)
		}
		v.checkHolds(holds, rest, l)
		v.checkLeftovers(l)
	}
	for _, m := range h.Marks {
		v.time(m, h.Asks)
	}
	return v
}

func (v *Verdict) count(a *Ask) {
	v.Acknowledged += one(a.ID != "")
	v.Stale += one(a.Stale != "")
	v.Retried += one(a.Tries > 1)
	v.Parked += one(a.Parked)
	v.Stopped += one(a.StopTaken)
}

func one(counts bool) int {
	if counts {
		return 1
	}
	return 0
}

func (v *Verdict) time(m Mark, asks []Ask) {
	var first time.Duration
	for i := range asks {
		if a := &asks[i]; m.endedBy(a) && (first == 0 || a.Ended < first) {
			first = a.Ended
		}
	}
	switch {
	case first == 0:
		v.breach("cell %s answered nothing after %.2f s (%s)", m.Cell, m.At.Seconds(), m.Kind)
	case m.Kind == LeaderLost:
		v.Failovers = append(v.Failovers, seconds(first-m.At))
	default:
		v.Resumes = append(v.Resumes, seconds(first-m.At))
	}
}

func seconds(d time.Duration) float64 { return float64(d.Milliseconds()) / 1000 }

// checkRecord wants facts numbered from 1, and no alarm about a peer among them, and the same ones in
// every feed. A feed may run on past the record, which was read first.
func (v *Verdict) checkRecord(h Contents) {
	for i, f := range h.Record {
		if f.Seq != uint64(i+1) {
			v.breach("the record of cell %s has fact %d where %d should be", h.Cell, f.Seq, i+1)
			break
		}
	}
	if i := slices.IndexFunc(h.Record, func(f Fact) bool { return f.Kind == "peer.alarm" }); i >= 0 {
		v.breach("cell %s raised an alarm about the record of cell %s", h.Cell, h.Record[i].ID)
	}
	for _, name := range slices.Sorted(maps.Keys(h.Feeds)) {
		feed := h.Feeds[name]
		for i, want := range h.Record {
			if i == len(feed) {
				v.breach("%s ends at fact %d of the %d in cell %s", name, i, len(h.Record), h.Cell)
				break
			} else if feed[i] != want {
				v.breach("%s gave %v where the record of cell %s has %v", name, feed[i], h.Cell, want)
				break
			}
		}
	}
}

// An index is one cell's Contents, by ask. Checking an ask takes it out, so what is left
// at the end is what nobody asked for.
type index struct {
	cell  string
	asks  map[string][]ListedAsk // by text
	facts map[string][]string    // by ask: "asked" and its endings, in order
}

func newIndex(h Contents) *index {
	l := &index{cell: h.Cell, asks: make(map[string][]ListedAsk), facts: make(map[string][]string)}
	for _, a := range h.Asks {
		l.asks[a.Text] = append(l.asks[a.Text], a)
	}
	for _, f := range h.Record {
		if what, ok := strings.CutPrefix(f.Kind, "ask."); ok && (what == "asked" || isEnding(what)) {
			l.facts[f.ID] = append(l.facts[f.ID], what)
		}
	}
	for _, id := range h.Aside {
		delete(l.facts, id)
	}
	return l
}

func isEnding(status string) bool {
	return status == replied || status == cancelled || status == "refused" || status == failed
}

// A finding is one way in which an ask broke a promise.
type finding struct {
	kind  findingKind
	words string
}

type findingKind string

const (
	lost     findingKind = "lost"
	doubled  findingKind = "doubled"
	stuck    findingKind = "stuck" // kept, but not finished in the time allowed
	stale    findingKind = "stale" // a read went back in time
	wrong    findingKind = "wrong"
	unbidden findingKind = "unbidden" // an act ran without its Yes, or after a Cancel
)

type findings []finding

func (fs *findings) add(kind findingKind, format string, args ...any) {
	*fs = append(*fs, finding{kind, fmt.Sprintf(format, args...)})
}

func (fs findings) has(kind findingKind) bool {
	return slices.ContainsFunc(fs, func(f finding) bool { return f.kind == kind })
}

// amendedTo reports whether a reply is the one that the client saw, with news from the ask's
// home in place of its doubt. Only an ask that was stopped while it was away has such doubt.
func (a *Ask) amendedTo(reply string) bool {
	reason, doubt, _ := strings.Cut(a.Reply, "\n")
	return a.Status == cancelled && strings.Contains(doubt, "may have been served") &&
		strings.HasPrefix(reply, reason+"; ")
}

// judgeAnswered returns what the doors' own answers about an ask show.
func (a *Ask) judgeAnswered() (fs findings) {
	if a.Error != "" {
		fs.add(wrong, "a door answered: %s", a.Error)
	}
	if a.Stale != "" {
		fs.add(stale, "%s", a.Stale)
	}
	return fs
}

// endedOtherwise reports whether a cell has another ending for an ask than its client saw.
func (a *Ask) endedOtherwise(held *ListedAsk) bool {
	return held.Status != a.Status || held.Reply != a.Reply && !a.amendedTo(held.Reply)
}

func (v *Verdict) checkAsk(a *Ask, origin, home *index) {
	fs := a.judgeAnswered()
	held := origin.take(a.text(), a, &fs)
	switch {
	case a.ID == "":
		fs.add(stuck, "cell %s never acknowledged it", a.From)
	case held == nil:
		fs.add(lost, "cell %s acknowledged it as %s and does not have it", a.From, a.ID)
	case held.ID != a.ID:
		fs.add(lost, "cell %s acknowledged it as %s and has it as %s", a.From, a.ID, held.ID)
	case a.StopTaken && held.Status != cancelled:
		fs.add(lost, "cell %s acknowledged its stop and has it as %s", a.From, held.Status)
	case a.Ended == 0:
		fs.add(stuck, "its client never heard how it ended")
	case a.endedOtherwise(held):
		fs.add(doubled, "it ended as %s %q, and then as %s %q", a.Status, a.Reply, held.Status, held.Reply)
	}
	// An ask that was stopped may never have reached its home.
	if home != origin && home.take(a.text(), a, &fs) == nil && held != nil && held.Status == replied {
		fs.add(lost, "cell %s answered it and does not have it", a.To)
	}
	v.report(a.quoted(), fs)
}

// take removes an ask from the index, and returns the cell's copy if it has one.
// There must be no second, and it must have been taken up once and ended once, rightly.
func (l *index) take(text string, a *Ask, fs *findings) *ListedAsk {
	copies := l.asks[text]
	delete(l.asks, text)
	if len(copies) == 0 {
		return nil
	} else if len(copies) > 1 {
		fs.add(doubled, "cell %s has it %d times", l.cell, len(copies))
	}
	held := &copies[max(0, slices.IndexFunc(copies, func(c ListedAsk) bool { return c.ID == a.ID }))]
	facts := l.facts[held.ID]
	for _, c := range copies {
		delete(l.facts, c.ID)
	}

	switch want := []string{"asked", held.Status}; {
	case !isEnding(held.Status):
		fs.add(stuck, "it is still %s in cell %s", held.Status, l.cell)
	case len(facts) > len(want):
		fs.add(doubled, "the record of cell %s says that it was %s", l.cell, strings.Join(facts, ", "))
	case !slices.Equal(facts, want):
		fs.add(lost, "it is %s in cell %s, whose record has %q", held.Status, l.cell, facts)
	case held.Status == cancelled && a.StopSent:
	case held.outcomeUnknown() && a.mayBeUnknown:
	case held.Status != replied:
		fs.add(lost, "it ended as %s in cell %s: %s", held.Status, l.cell, held.Reply)
	case held.Reply != a.Words:
		fs.add(wrong, "its reply in cell %s is %q", l.cell, held.Reply)
	}
	return held
}

func (v *Verdict) checkLeftovers(l *index) {
	for _, text := range slices.Sorted(maps.Keys(l.asks)) {
		v.breach("cell %s has %q, which nobody asked of it", l.cell, text)
		for _, a := range l.asks[text] {
			delete(l.facts, a.ID)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(l.facts)) {
		v.breach("the record of cell %s tells of ask %s, which the cell does not list", l.cell, id)
	}
}
