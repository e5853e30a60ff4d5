package cadence

import (
	"fmt"
	"time"
)

// strays looks, in the words that a schedule is for, for more of the schedule. To pass over it in silence would run an
// ask when its author did not mean it to.
type strays struct {
	said     string        // the schedule
	open     part          // what it leaves to a default
	period   time.Duration // about how often it comes round
	once     bool          // it is a timer, so it needs no end
	onlyOpen bool          // look for nothing but the open parts
	marker   bool          // it is no clock, so look for nothing but limits
}

var (
	// limiters make a start, an end or an exception of a time that comes soon after.
	limiters = set(`except excepting excluding skip skipping unless not never apart only starting beginning commencing
		effective through thru ending ends`)
	// placers make the time that comes next the time to act.
	placers = set("on at in by before after from during around over and or")

	unitNames = set("day week month quarter year")
)

// limiterReach is how many tokens may come between a limiter and its time, as in "unless it is a public holiday".
const limiterReach = 5

// CheckEndless returns an error if the words of an intention that wakes on a marker give it a start, an end or an
// exception in time. said is the clause that names the marker.
func CheckEndless(said, words string) error { return strays{said: said, marker: true}.check(words) }

// A walk is a scanner that knows what sort of clause it is in.
type walk struct {
	scanner
	earlier     cursor // on the token before the one before
	subordinate bool   // the clause describes a thing, as in "what is due on Friday"
	retries     bool   // a count is of tries within one run
	limited     int    // for how many more tokens a limiter holds
}

func (w *walk) step() {
	w.limited = max(w.limited-1, 0)
	w.retries = w.retries || w.is("try", "retry", "retrying")
	switch {
	case w.isBreak(), w.is("and", "but", "("):
		w.subordinate = false
		w.limited = 0
	case w.in(subordinators):
		w.subordinate = true
	case w.is("not", "never", "only", "ends", "ending", "through") && w.subordinate:
	case w.in(limiters), w.is("than") && w.before.is("other"), w.is("of") && w.before.is("as"):
		w.limited = limiterReach
	}
	w.earlier = w.before
	w.scanner.step()
}

func (st strays) check(words string) error {
	if next, ok := leadOf(words); ok && !st.onlyOpen && (next.timer != nil || !st.marker) {
		return st.twice(next.said())
	}
	for w := (walk{scanner: scanner{cursor: cursorAt(words, 0)}}); w.kind != end; w.step() {
		if w.kind == mark {
			continue
		}
		if err := st.checkHere(&w); err != nil {
			return err
		}
	}
	return nil
}

func (st strays) checkHere(w *walk) error {
	if !st.onlyOpen && !st.marker && !w.subordinate && !w.before.isParticiple() {
		if other, ok := w.cadenceHere(); ok {
			return st.twice(other.said())
		}
	}
	if !st.onlyOpen && !st.once {
		if after, ok := st.ending(w); ok {
			return st.narrows(w.text[w.from:after.done])
		}
	}
	m := w.partHere()
	if m.part == 0 {
		return nil
	}
	from := w.from
	if w.before.in(placers) || w.before.in(limiters) {
		from = w.before.from
	}
	said := w.text[from:m.after.done]
	switch {
	case w.limited > 0 && m.part != zonePart && !st.once && !st.onlyOpen:
		return st.narrows(said)
	case st.marker, w.describes(m):
	case st.fills(w, m):
		return st.apart(said, m.part)
	case st.onlyOpen:
	case m.part == zonePart && m.certain && st.period >= day, st.once && (w.before.is("again") || w.earlier.is("again")):
		return st.apart(said, m.part)
	case st.once, m.part == zonePart:
	case m.part == dayOfWeekPart && m.certain && w.before.is("on"):
		return st.narrows(said)
	case w.subordinate, w.before.isParticiple():
	case w.before.is("for", "since"): // "book a room for Friday at 3pm"
		w.subordinate = true
	case m.part == seasonPart && !w.before.is("from", "after", "on", "during") && !w.earlier.is("during", "over", "in"):
	case m.certain, w.isPlaced(), m.after.is("only", "too"):
		return st.narrows(said)
	}
	return nil
}

// isPlaced reports whether what comes before the cursor makes a time the time to act.
func (w *walk) isPlaced() bool {
	return w.before.in(placers) || w.before.isBreak() ||
		w.earlier.in(placers) && w.before.is("the", "next") || w.earlier.is("up") && w.before.is("to")
}

// fills reports whether a mention gives a part that the schedule leaves open.
func (st strays) fills(w *walk, m mention) bool {
	if !st.once || m.part == timePart || m.part == zonePart {
		return st.open&m.part != 0
	}
	return st.open&datePart != 0 && !w.subordinate && !w.before.is("for", "since")
}

// describes reports whether a mention names a thing, as in "the Friday report" and "last Friday".
func (w *walk) describes(m mention) bool {
	if m.part == zonePart {
		return false
	}
	ends := m.after.kind != letters || m.after.in(narrowers) || m.after.in(prepositions)
	placed := ends && w.earlier.in(placers) // "on the weekend"
	return w.before.in(articles) && !placed || w.before.is("last") && !w.earlier.is("the")
}

// isParticiple reports whether the token is such as the "billed" of "billed monthly".
func (c *cursor) isParticiple() bool {
	return c.endsIn("ed") && !c.endsIn("eed") || c.is("paid", "made", "sent", "spent", "due", "sold", "done")
}

// ending returns where the words at the cursor end, if they say when the schedule is to stop.
func (st strays) ending(w *walk) (after cursor, ok bool) {
	c := w.cursor
	switch {
	case c.take("until", "till", "til"):
		harmless := w.before.is("wait", "valid", "left", "long", "days", "hours", "minutes") ||
			c.is("further", "now", "stopped", "told") || c.phrase("i", "say") || c.phrase("i", "stop") || c.phrase("i", "tell")
		return c.peek(), !harmless
	case c.take("stop", "stopping", "end", "ending", "ends"):
		joined := w.before.isBreak() || w.before.is("and", "but", "then", "(")
		return c, joined && c.take("after", "on", "at", "in", "when", "once", "by")
	case c.take("for", "over"):
		_ = c.phrase("the", "next") || c.phrase("the", "coming") || c.take("another")
		r := reader{cursor: c}
		if !r.amounts() {
			r = reader{cursor: c}
			if r.vagueAmount() {
				return r.cursor, !w.subordinate
			}
			r.cursor = c
			if c.done == w.to || !r.bareUnit() {
				return c, false
			}
		}
		return r.cursor, r.length+r.months*float64(31*day) > float64(st.period) && !w.subordinate && !st.marker
	case c.phrase("rest", "of"):
		c.take("the", "this")
		_, month := lookup(monthNames, c.token())
		return c.peek(), !w.subordinate && (month || st.outlasts(c))
	case c.take("this"):
		content := w.subordinate || w.before.is("for", "of") && !w.earlier.in(limiters) || w.before.isParticiple()
		next := c.peek()
		return next, st.outlasts(c) && next.endedWord() && (next.is("only") || !content && !st.marker)
	case c.take("starting", "beginning", "commencing"):
		r := reader{cursor: c}
		ok = r.take("in", "after") && r.amounts()
		return r.cursor, ok
	case c.take("skip", "skipping"):
		c.take("the")
		ok = c.take("first", "next", "last")
		return c, ok && (c.endsClause() || c.is("one", "time", "run") || c.in(unitNames))
	case c.take("today"):
		return c, c.is("only") || w.before.is("only", "just")
	}
	return count(w)
}

// outlasts reports whether the token is a unit of time that is longer than the schedule's period.
func (st strays) outlasts(c cursor) bool {
	unit, ok := lookup(units, c.token())
	return ok && unit.length+time.Duration(unit.months)*31*day > st.period
}

// count reads "12 times", "twice" and ", 12 payments".
func count(w *walk) (after cursor, ok bool) {
	c := w.cursor
	if w.subordinate || w.retries || w.before.is("than") || !w.startsWord() {
		return c, false
	}
	if c.take("twice", "thrice") {
		return c, true
	}
	if c.take("x", "×") { // "x4"
		_, ok := c.integer()
		return c, ok && c.kind == end
	}
	if w.before.isBreak() && (c.take("max", "maximum") || c.phrase("at", "most")) { // ", max 12", and not ", max $12"
		_, ok := c.integer()
		return c, ok && c.kind == end
	}
	if _, ok := c.number(); !ok {
		return c, false
	}
	if c.take("times") {
		return c, c.kind != digits
	}
	setOff := w.before.isBreak() || w.before.is("for", "(", "only", "of")
	return c, setOff && c.take("payments", "runs", "instalments", "installments", "occurrences", "repeats")
}

const orQuote = "or put quotes around it if it is only words"

func (st strays) twice(other string) error {
	if st.once || st.marker {
		return fmt.Errorf("%.64q stands apart from %.64q: begin with one schedule, %s", other, st.said, orQuote)
	}
	return fmt.Errorf("%.64q and %.64q are two cadences: give one to an ask, %s", st.said, other, orQuote)
}

func (st strays) narrows(said string) error {
	if st.marker {
		return fmt.Errorf("%.64q cannot narrow %.64q, which stands until it is stopped: leave it out, %s",
			said, st.said, orQuote)
	}
	return fmt.Errorf("%.64q cannot narrow %.64q, since %s; or else leave it out, %s", said, st.said, noLimits, orQuote)
}

func (st strays) apart(said string, p part) error {
	example := "every day at 09:00"
	switch {
	case st.once:
		example = "on Friday at 09:00 in Europe/Oslo"
	case p == zonePart:
		example = "every day at 09:00 in Europe/Oslo"
	case p == datePart:
		example = "every month on the 20th at 09:00"
	case p == dayOfWeekPart:
		example = "every Friday at 09:00"
	}
	return fmt.Errorf("%.64q stands apart from %.64q: write the whole schedule first, as in %q, %s",
		said, st.said, example, orQuote)
}
