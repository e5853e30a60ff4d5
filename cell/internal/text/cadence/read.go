package cadence

import (
	"math"
	"time"
)

// A reader gathers the clauses of one cadence, in any order. Each method passes a whole clause and reports true, or
// leaves the cursor where it was.
type reader struct {
	cursor
	start         int
	leading       bool // nothing comes before, so "on Mondays" needs no time to be a cadence
	adjective     bool // the word before is one such as "the"
	adjectivesEnd int  // where a run such as "daily and weekly" ended, if it was no cadence

	repeats bool    // a word such as "every" or "hourly" was read
	plural  bool    // days were named as in "on Mondays"
	length  float64 // nanoseconds
	months  float64
	count   float64 // "twice a day" is 2
	days    uint8
	dates   uint32
	part    dayPart
	clocks  [maxList]clock
	nclocks int
	zone    *time.Location
	fault   string // why this cannot be a cadence, should it turn out to be meant as one
}

func (r *reader) said() string { return r.text[r.start:r.done] }

func (r *reader) fail(why string) {
	if r.fault == "" {
		r.fault = why
	}
}

// read reports whether the words at the cursor are meant as a cadence.
func (r *reader) read() bool {
	r.start = r.from
	for n := 0; n < maxList; n++ {
		before := r.cursor
		if n > 0 {
			r.take(",")
		}
		if !r.clause(n == 0) {
			r.cursor = before
			break
		}
	}
	if !r.repeats && (!r.plural || r.nclocks == 0 && !r.leading) || !r.endedWord() {
		return false
	}
	r.refuseMore()
	return true
}

func (r *reader) clause(first bool) bool {
	before := r.cursor
	try := func(ok bool) bool {
		if !ok {
			r.cursor = before
		}
		return ok
	}
	if !r.repeats {
		if !first && r.dates != 0 {
			r.take("of")
		}
		r.repeats = try(r.every()) || try(r.timesPer()) || try(r.adverb())
		if r.repeats {
			return true
		}
	}
	return try(r.onDays(first)) || try(r.onDates()) || try(r.atTimes()) || !first && (try(r.inPart()) || try(r.inZone()))
}

func (r *reader) every() bool {
	if !r.take("every", "each") {
		if !r.phrase("once", "every") && !r.phrase("once", "each") {
			return false
		}
	}
	_ = r.phrase("and", "every") || r.take("single")
	after := r.cursor
	if r.nth() {
		return true
	}
	r.cursor = after
	if r.dayList() || r.partOfDay() {
		return true
	}
	if hour, ok := lookup(namedHours, r.token()); ok && r.nclocks == 0 {
		r.next()
		r.days, r.clocks[0], r.nclocks = everyDay, clock{hour: hour, fixed: true, plain: true}, 1
		return true
	}
	if r.amounts() {
		return true
	}
	r.cursor = after
	if r.vagueAmount() {
		r.fail(`say exactly how often, as in "every 5 minutes"`)
		return true
	}
	r.cursor = after
	return r.bareUnit()
}

// nth reads "other day", "third week" and "1st of the month".
func (r *reader) nth() bool {
	at := r.cursor
	n, ok := r.ordinal()
	if !ok && r.take("other") {
		n, ok = 2, true
	}
	if !ok {
		return false
	}
	if _, ok := lookup(dayNames, r.token()); ok {
		r.next()
		r.fail(`words cannot pick among a month's weeks: write "every Monday", "every 2 weeks" or "every month on the 1st", ` +
			`or give --cadence a cron line such as "0 9 * * MON#1"`)
		return true
	}
	unit, isUnit := lookup(units, r.token())
	counted := r.peek()
	r.cursor = at
	if r.dateList() && r.ofMonth() {
		r.months = 1
		return true
	}
	r.dates = 0
	if !isUnit || at.is("last", "first") {
		return false
	}
	r.cursor = counted
	r.add(float64(n), unit)
	return true
}

// bareUnit reads the "hour" of "every hour", unless it is a thing spoken of: "every minute of the meeting".
func (r *reader) bareUnit() bool {
	unit, ok := lookup(units, r.token())
	if !ok || len(r.token()) < 3 {
		return false
	}
	alsoAdjective := r.is("second", "minute", "quarter", "min")
	r.next()
	if unit.length == day && r.phrase("of", "the", "week") {
		r.days = everyDay
	}
	if r.is("of") || !r.endedWord() || alsoAdjective && !r.opensClause() {
		return false
	}
	r.add(1, unit)
	if r.phrase("and", "a", "half") {
		r.add(0.5, unit)
	}
	return true
}

func (c *cursor) opensClause() bool {
	next := c.peek()
	return c.atBreak() || c.in(openers) || c.in(verbs) && next.in(objects)
}

func (r *reader) add(n float64, unit span) {
	r.length += n * float64(unit.length)
	r.months += n * float64(unit.months)
}

// amounts reads "5 seconds", "1h30m" and "an hour and a half".
func (r *reader) amounts() (ok bool) {
	for larger := math.Inf(1); ; ok = true {
		before := r.cursor
		if ok {
			r.take("and")
		}
		n, counted := r.number()
		if r.glued() {
			r.take("-")
		}
		unit, known := lookup(units, r.token())
		size := float64(unit.length) + float64(unit.months)*float64(31*day)
		if !counted || !known || size >= larger {
			r.cursor = before
			return ok
		}
		r.next()
		if ahead := r.cursor; ahead.phrase("and", "a", "half") {
			if _, own := lookup(units, ahead.token()); !own {
				r.cursor, n = ahead, n+0.5
			}
		}
		r.add(n, unit)
		larger = size
		if unit.length == time.Hour && r.kind == digits && r.glued() && !r.peekGluedWord() { // 1h30
			n, _ = r.number()
			r.add(n, units["minute"])
		}
	}
}

func (c *cursor) peekGluedWord() bool {
	next := c.peek()
	_, unit := lookup(units, next.token())
	return unit || next.kind == letters && next.glued()
}

// vagueAmount reads "few minutes", "5 to 10 minutes" and "-5 seconds".
func (c *cursor) vagueAmount() bool {
	c.number()
	if c.take("-", "to", "or") {
		if _, ok := c.number(); !ok {
			return false
		}
	} else if !c.take("few", "several") && !c.phrase("couple", "of") && !c.take("couple") {
		return false
	}
	c.take("business", "working")
	_, ok := lookup(units, c.token())
	c.next()
	return ok
}

// timesPer reads "once a day" and "3 times an hour".
func (r *reader) timesPer() bool {
	n := 1.0
	switch {
	case r.take("once"):
	case r.take("twice"):
		n = 2
	case r.take("thrice"):
		n = 3
	default:
		var ok bool
		n, ok = r.number()
		if !ok || !r.take("times") {
			return false
		}
	}
	table := adverbs
	if r.take("a", "an", "per", "every", "each") {
		table = units
	}
	unit, ok := lookup(table, r.token())
	r.next()
	if !ok || r.adjective || n == 1 && unit.length == time.Second && !r.opensClause() {
		return false
	}
	r.count = n
	if n > 0 {
		r.add(1/n, unit)
	}
	return true
}

// adverb reads "hourly", where it describes no noun.
func (r *reader) adverb() bool {
	n := 1.0
	if r.take("half") {
		r.take("-")
		n = 0.5
	}
	unit, ok := lookup(adverbs, r.token())
	if !ok {
		return false
	}
	nightly, several := r.is("nightly"), false
	for r.next(); ; several = true {
		ahead := r.cursor
		ahead.take(",")
		ahead.take("and", "or")
		if _, ok := lookup(adverbs, ahead.token()); !ok {
			break
		}
		r.cursor = ahead.peek()
	}
	ahead := r.cursor
	if t, timed := ahead.clock(); r.adjective || !r.opensClause() && (!timed || !t.plain) {
		r.adjectivesEnd = r.done
		return false
	}
	if several {
		r.fail("that is two cadences: give one to an ask")
	}
	if nightly {
		r.part = dayParts["night"]
	}
	r.add(n, unit)
	return true
}

// refuseMore faults a cadence that goes on with what no Cadence can hold, such as "until Friday".
func (r *reader) refuseMore() {
	ahead := r.cursor
	ahead.take(",", "(")
	certain := ahead.is("until", "till", "til", "except", "excluding", "starting")
	joined := ahead.is("and", "or")
	if !ahead.in(narrowers) {
		if _, ok := ahead.number(); !ok || !ahead.take("times") {
			return
		}
		certain = true
	} else {
		counts := ahead.is("at", "between", "from", "after", "before", "around")
		for ahead.next(); ahead.in(fillers); {
			ahead.next()
		}
		if joined && ahead.is("every", "each") {
			return
		}
		certain = certain || ahead.speaksOfTime(counts)
	}
	if certain {
		r.cursor = ahead
		r.fail(noLimits)
	}
}

// speaksOfTime passes a day, a time or an amount of time. If bare, a number alone will do.
func (c *cursor) speaksOfTime(bare bool) bool {
	at := *c
	if t, ok := c.clock(); ok && (t.plain || bare) {
		return true
	}
	*c = at
	if c.take(":") && c.kind == digits {
		c.next()
		return true
	}
	*c = at
	if _, ok := c.ordinal(); ok && at.kind == digits {
		return true
	}
	c.number()
	_, unit := lookup(units, c.token())
	_, name := lookup(dayNames, c.token())
	_, part := lookup(dayParts, c.token())
	ok := unit || name || part || c.in(timeWords)
	c.next()
	return ok && c.endedWord()
}
