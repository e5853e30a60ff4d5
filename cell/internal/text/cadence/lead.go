package cadence

import (
	"fmt"
	"strings"
	"time"
)

// Leads reports whether words begin with a schedule for what follows it, as Read would find. Words that only begin with
// a period or a date, such as "monthly invoice 7 is wrong" or "on Friday, the bank was shut", do not.
func Leads(words string) bool {
	_, ok := leadOf(words)
	return ok
}

// Read returns the cadence or the timer that leads words, which are said at a time. If they plainly try to give one and
// cannot, or a part of it stands apart and would be lost, ok is true and err says what to write.
func Read(words string, now time.Time) (f Found, ok bool, err error) {
	s, ok := leadOf(words)
	if !ok {
		return Found{}, false, nil
	}
	f, err = s.found(join("", words[s.done:]), now)
	return f, true, err
}

func leadOf(words string) (*schedule, bool) {
	c := cursorAt(words, 0)
	polite := c.skipCourtesy()
	c.skipGreeting()
	polite = c.skipCourtesy() || polite
	if c.kind == mark {
		return nil, false
	}
	s, ok := unreadable(c)
	if !ok {
		s, ok = readSchedule(c)
	}
	if !ok {
		s, ok = vague(c)
	}
	if !ok {
		s, ok = inexact(c)
	}
	if !ok {
		return nil, false
	}
	request, ok := s.request()
	if !ok {
		return nil, false
	}
	polite = request.skipCourtesy() || polite
	return s, polite || !endsInQuestionMark(words) || request.is("ask", "remind", "say", "tell")
}

// unreadable reads a cadence behind words that narrow it, as in "starting Monday, every day" or "on the last Friday of
// every month". It is faulted, so that the words are refused and not taken for an order to act now.
func unreadable(c cursor) (*schedule, bool) {
	if !c.in(narrowers) && !c.is("the", "last", "first") {
		return nil, false
	}
	if r := (reader{cursor: c, leading: true}); r.read() {
		return nil, false
	}
	timed := false
	s := scanner{cursor: c}
	for range maxClause / 2 {
		if s.kind == end || s.in(commands) || s.in(verbs) || s.in(subjects) || s.isFinite() {
			break
		}
		if r, ok := s.cadenceHere(); ok && (timed || r.fault == nameTheDay) {
			r.start = c.from
			r.fail(noLimits)
			return &schedule{reader: r}, true
		}
		ahead := s.cursor
		timed = timed || ahead.speaksOfTime(false) || s.partHere().part != 0
		s.step()
	}
	return nil, false
}

// vague reads "biweekly", "later" and "at the end of the month", which say that an order is not for now but not when it
// is for. It is faulted, as unreadable is.
func vague(c cursor) (*schedule, bool) {
	s := scanner{cursor: c}
	why := whichDay
	switch {
	case s.take("biweekly", "bimonthly"), s.phrase("bi", "-", "weekly"), s.phrase("bi", "-", "monthly"):
		why = `that is read in two ways: write it as "every 2 weeks", or as "every Monday and Thursday"`
	case s.take("later"):
		s.take("today", "on")
	case s.is("at", "on", "in", "after", "end"):
		for s.is("at", "on", "in", "after", "the") {
			s.step()
		}
		m := s.partHere()
		if m.part == 0 || m.part == zonePart {
			return nil, false
		}
		s.cursor = m.after
		s.take("day", "eve")
	default:
		return nil, false
	}
	if !s.isBreak() {
		return nil, false
	}
	return &schedule{reader: reader{cursor: s.cursor, start: c.from, fault: why}, timer: &timer{}}, true
}

// hedges come before a time, and leave it inexact.
var hedges = phrases(
	`first thing on, first thing, early on, early, late on, late, sometime on, sometime, around, over the,
	not until, not before the, not before, no earlier than`)

// inexact reads "first thing tomorrow", "in 2 business days" and "every 15th". It is faulted, as vague is.
func inexact(c cursor) (*schedule, bool) {
	s := scanner{cursor: c}
	var ok bool
	switch {
	case s.oneOf(hedges):
		m := s.partHere()
		ok = m.part != 0 && m.part != zonePart
		s.cursor = m.after
	case s.take("every", "each"):
		_, ok = s.ordinal()
	case s.kind == digits: // "2 hours later" does not say later than what
		r := reader{cursor: c}
		ok = r.amounts() && r.take("later")
		s.cursor = r.cursor
	default:
		ok = s.workingDays()
	}
	if !ok || !s.isBreak() && !s.isOrder(loosely) {
		return nil, false
	}
	const why = `give the day and the time, as in "on Monday at 09:00" or "every month on the 15th"`
	r := reader{cursor: s.cursor, start: c.from, fault: why}
	return &schedule{reader: r, timer: &timer{plain: !s.isBreak()}}, true
}

// workingDays passes "in 2 business days" and "next working day", which depend on holidays that the cell does not know.
func (c *cursor) workingDays() bool {
	counted := false
	if c.take("in", "after") {
		_, counted = c.number()
	} else {
		c.take("on")
		c.take("the")
		counted = c.take("next")
	}
	return counted && c.take("business", "working") && c.take("day", "days")
}

// request returns where the words after a schedule begin to ask for something, and whether they do. Words between the
// two that the schedule cannot hold, as in "every Monday after standup, …", fault it.
func (s *schedule) request() (cursor, bool) {
	c := s.cursor
	comma := c.is(",", "、")
	broke := c.takeBreak()
	switch {
	case c.onlyCourtesy():
		return c, s.timer == nil && !s.terse() // or else it is an answer, such as "monthly, please"
	case c.in(conditions):
		if !c.skipClause(true) {
			return c, false
		}
	case broke && (comma || !s.terse()):
	case broke:
		return c, c.isOrder(loosely)
	case c.isOrder(s.firmness()):
		return c, true
	default:
		// After a time of day, a word or two before an order are about that time, as in "at 9am Berlin, send it".
		narrowed := s.fault != "" || c.in(narrowers) || c.in(prepositions)
		from := c.from
		if !c.skipClause(false) || !narrowed && (s.nclocks == 0 || !c.isOrder(warily)) {
			return c, false
		}
		between := strings.TrimRight(c.text[from:c.done], ",:; ")
		s.fail(fmt.Sprintf("%.64q cannot be part of a schedule: give the day and the time, a comma, and what to do", between))
	}
	return c, s.asks(c)
}

// asks reports whether a clause that is set off from the schedule asks for something.
func (s *schedule) asks(c cursor) bool {
	switch {
	case c.isOrder(loosely):
		return true
	case s.timer != nil && (!s.timer.plain || c.in(questionWords)):
		return false
	case s.timer != nil && c.isObligation(): // to act on "tomorrow, the rent must be paid" now would be early
		return true
	case c.in(asides), c.isRetort(), c.isStatement(), s.terse() && (c.kind == digits || c.isListWithFigures()):
		return false
	}
	return s.nclocks > 0 || s.period() < day && !s.terse() || !c.hasMoney(maxClause) // or else it is a line of an invoice
}

// terse reports whether the schedule is written as a heading might be: "Monthly", or "March 5".
func (s *schedule) terse() bool {
	if s.timer != nil {
		return !s.timer.plain
	}
	first := cursorAt(s.text, s.start)
	_, adverb := lookup(adverbs, first.token())
	return adverb && first.to == s.done
}

// firmness says how readily the word after the schedule is taken for a verb, when no comma comes between them.
func (s *schedule) firmness() firmness {
	switch {
	case s.terse():
		return strictly
	case s.nclocks > 0, s.period() < day, strings.ContainsAny(s.said(), "0123456789"):
		return loosely
	}
	return warily
}

func endsInQuestionMark(words string) bool {
	end := strings.TrimRightFunc(words, func(r rune) bool { return isSpace(r) || r == '!' })
	return strings.HasSuffix(end, "?") || strings.HasSuffix(end, "？")
}
