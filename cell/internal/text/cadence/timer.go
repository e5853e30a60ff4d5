package cadence

import (
	"math/bits"
	"strings"
	"time"

	"github.com/cellward/cellward/cell/internal/text/spell"
)

// A timer has what the words of a single moment say of its day. Its time of day and its zone are in its reader, and so
// is the length of "in 2 hours".
type timer struct {
	counted bool // from now, as in "in 2 hours"
	near    bool // "today", "tomorrow" or the like
	days    int  // from today, if near
	weekday uint8
	next    bool // the weekday was written "next Friday"
	dated   bool
	date    date
	second  int

	// plain is set by a word, such as "on" or "tomorrow", that a date at the head of a ledger's line would not have.
	plain bool
}

const (
	oneTime  = `a timer fires at one time: set one for each, or write a cadence such as "every Monday and Thursday at 09:00"`
	whichDay = `name the day, as in "on Monday at 09:00" or "on 2026-03-20"`
)

var nearDays = map[string]int{"yesterday": -1, "today": 0, "tonight": 0, "tomorrow": 1, "tmrw": 1}

// readTimer reports whether the words at the cursor name a single moment, and if so passes them.
func (s *schedule) readTimer() bool {
	var t timer
	s.start = s.from
	if s.take("once") {
		s.take(",")
	}
	clauses := 0
	for ; clauses < maxList; clauses++ {
		before := s.reader
		if clauses > 0 {
			s.take(",")
		}
		if !s.timerClause(&t, clauses == 0) {
			s.reader = before
			break
		}
	}
	named := t.counted || t.near || t.weekday != 0 || t.dated
	timed := s.nclocks > 0 || s.part != dayPart{}
	switch {
	case clauses == 0, !s.endedWord():
		return false
	case t.near && t.days == 0 && !timed: // "today" includes now
		return false
	case !named && s.nclocks > 0 && s.clocks[0].wrong && !s.clocks[0].plain: // "at 49"
		return false
	}
	read := t
	s.timer = &read
	return true
}

func (s *schedule) namesDay() bool {
	return s.timer.counted || s.timer.near || s.timer.weekday != 0 || s.timer.dated
}

func (s *schedule) timerClause(t *timer, first bool) bool {
	before, known := s.reader, *t
	try := func(ok bool) bool {
		if !ok {
			s.reader = before
			*t = known
		}
		return ok
	}
	if first && try(s.fromNow(t)) || try(s.nearDay(t)) || try(s.onDate(t)) || try(s.onWeekday(t)) || try(s.atTime(t)) {
		return true
	}
	if try(s.part == dayPart{} && (s.inPart() || !first && s.partOfDay())) {
		t.plain = true
		return true
	}
	return !first && s.zone == nil && (!t.counted || s.nclocks > 0) && try(s.zoneClause())
}

// fromNow reads "in 20 minutes" and "an hour from now".
func (s *schedule) fromNow(t *timer) bool {
	introduced := s.take("in", "after")
	if introduced {
		s.take("about", "around", "exactly")
	}
	t.counted, t.plain = true, true
	at := s.cursor
	if at.isSecondThing() {
		return false
	}
	if !s.amounts() {
		s.cursor = at
		s.take("a")
		s.fail(`say exactly when, as in "in 5 minutes"`)
		return introduced && s.vagueAmount()
	}
	if s.phrase("from", "now") || s.phrase("from", "today") {
		return true
	}
	_ = s.phrase("'", "s", "time") || s.phrase("'", "time") || s.take("time")
	return introduced
}

// isSecondThing reports whether the words are such as "a second transfer", in which "second" is no length of time.
func (c cursor) isSecondThing() bool {
	return c.phrase("a", "second") && c.kind == letters && !c.is("from") && !c.isBreak() && !c.isOrder(strictly)
}

// nearDay reads "tomorrow", "tonight", "this evening" and "the day after tomorrow".
func (s *schedule) nearDay(t *timer) bool {
	if t.near || t.counted {
		return false
	}
	t.near, t.plain = true, true
	if s.phrase("the", "day", "after", "tomorrow") || s.phrase("day", "after", "tomorrow") {
		t.days = 2
		return true
	}
	if s.take("this") {
		return s.partOfDay()
	}
	if s.is("tonight") {
		s.part = dayParts["night"]
	}
	days, ok := lookup(nearDays, s.token())
	if !ok && s.kind == letters && len(s.token()) < maxWord && s.token()[0]|0x20 == 't' {
		days = 1
		ok = spell.Nearest(strings.ToLower(s.token()), []string{"tomorrow"}) != "" && !s.is("tomorrows")
	}
	t.days = days
	s.next()
	return ok
}

// onDate reads "on March 20", and the time of a stamp such as "2026-03-20T09:00:00+01:00".
func (s *schedule) onDate(t *timer) bool {
	if t.dated || t.counted {
		return false
	}
	t.plain = s.take("on", "at") || t.plain
	t.date, t.dated = s.date()
	if !t.dated {
		return false
	}
	if !s.glued() || !s.take("t") {
		return true
	}
	if !s.exactClock(t) {
		return false
	}
	if s.glued() && !s.utc() {
		s.offset()
	}
	return true
}

// onWeekday reads "on Friday" and "next Friday", and faults "next week".
func (s *schedule) onWeekday(t *timer) bool {
	on := s.take("on")
	past := s.take("last")
	t.next = s.take("next") || t.next
	which := s.take("this") || t.next || past
	s.take("coming")
	t.plain = t.plain || on || which
	if unit, ok := lookup(units, s.token()); ok && which && (unit.length >= week || unit.months > 0) {
		s.next()
		s.fail(whichDay)
		return t.next // "this week, pay it" includes now
	}
	weekday, ok := lookup(dayNames, s.token())
	if !ok || s.in(keywords) || t.counted {
		return false
	}
	s.next()
	ahead := s.cursor
	if ahead.separator() {
		ahead.take("on")
		if _, more := ahead.dayRange(); more && ahead.endedWord() {
			s.cursor = ahead
			s.fail(oneTime)
		}
	}
	switch {
	case past:
		s.fail("that has passed: give a time to come")
	case t.weekday != 0:
		s.fail(oneTime)
	case bits.OnesCount8(weekday) > 1:
		s.fail(whichDay)
	}
	t.weekday = weekday
	return true
}

func (s *schedule) atTime(t *timer) bool {
	if s.nclocks > 0 {
		return false
	}
	before := s.cursor
	t.plain = s.take("at") || t.plain
	if _, sep, _, places := s.numeral(); s.kind == digits && sep == ':' && places < 0 {
		return s.exactClock(t)
	}
	s.cursor = before
	return s.atTimes()
}

// exactClock reads "09:00" or "09:00:30", and then perhaps "am" or "pm". A part of a second counts as a whole one.
func (s *schedule) exactClock(t *timer) bool {
	at, err := time.Parse("15:04:05", s.token())
	if err != nil {
		at, err = time.Parse("15:04", s.token())
	}
	s.next()
	hour := at.Hour()
	if s.take("pm") && hour < 12 {
		hour += 12
	} else if s.take("am") && hour == 12 {
		hour = 0
	}
	s.clocks[0] = clock{hour: hour, minute: at.Minute(), fixed: true, plain: true, wrong: err != nil}
	s.nclocks = 1
	t.second = at.Second() + min(at.Nanosecond(), 1)
	return true
}
