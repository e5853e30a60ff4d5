package cadence

import "strings"

// A part is one of the things that a schedule can say. A set of them has a bit for each.
type part uint8

const (
	timePart part = 1 << iota
	dayOfWeekPart
	datePart
	zonePart
	seasonPart // "holidays" or "next month", which no schedule can hold
)

// A mention is some words that say a part.
type mention struct {
	part  part
	after cursor
	// certain is set if the words are about when to act wherever they stand, as "weekdays" and "business hours" are.
	certain bool
}

// partHere returns the part of a schedule that the words at the cursor say, or the zero mention.
func (s *scanner) partHere() mention {
	if s.kind == mark || !s.startsWord() {
		return mention{}
	}
	for _, read := range [...]func(scanner) mention{zoneMention, dateMention, timeMention, dayMention} {
		if m := read(*s); m.part != 0 && m.after.endedWord() { // and so not "Friday's"
			return m
		}
	}
	return mention{}
}

var livesIn = phrases("i ' m in, i am in, we ' re in, we are in")

func zoneMention(s scanner) mention {
	r := reader{cursor: s.cursor}
	next := s.peek()
	setOff := s.before.isBreak() || s.before.is("(")
	var ok bool
	switch {
	case r.is("utc", "gmt"):
		r.utc()
		ok = r.done > s.to // plain UTC is the default
	case r.in(vagueZones):
		r.next()
		ok = r.take("time") || s.shouted() || r.endsClause() && (setOff || len(s.token()) <= 4)
	case r.phrase("time", "zone"), r.take("timezone"):
		ok = true
	case r.zonePath(false):
		ok = r.fault == "" || s.is("europe", "america", "asia", "africa", "australia", "pacific")
	case setOff && next.is("time"): // ", India time"
		r.cursor = next.peek()
		ok = r.endsClause()
	case s.before.is("+", "-") && s.kind == digits && s.glued(): // "+02:00"
		t := r.digitalClock()
		ok = t.plain && r.endsClause()
	case setOff && (r.take("in") || r.oneOf(livesIn)): // ", in Berlin"
		ok = r.place(true, true) && r.zone != nil && r.endsClause()
	case r.place(false, s.before.is("(")):
		named := r.zone != nil || s.in(vaguePlaces) || s.capital() && !s.shouted() && s.before.kind != end
		ok = named && (r.take("time") || r.is(")"))
	}
	if !ok {
		return mention{}
	}
	return mention{part: zonePart, after: r.cursor, certain: setOff}
}

func (c *cursor) shouted() bool { return c.token() == strings.ToUpper(c.token()) }

// endsClause reports whether the token shows that no noun follows the word before it.
func (c *cursor) endsClause() bool {
	return c.kind == end || c.isBreak() || c.is(")", "!", "please") ||
		c.in(narrowers) || c.in(prepositions) || c.in(articles)
}

var dateWords = phrases(
	`month end, month - end, year end, year - end, quarter end, quarter - end, mid month, mid - month,
	first working day, first business day, last working day, last business day, payday`)

func dateMention(s scanner) mention {
	placed := s.before.in(placers) || s.before.in(limiters) || s.before.is("to")
	c := s.cursor
	// "the first" and "3/4" are dates only after a word such as "on".
	if d, ok := c.date(); ok && (d.month != 0 || placed && (!d.ambiguous || !s.before.is("and", "or", "to"))) {
		return mention{part: datePart, after: c}
	}
	c = s.cursor
	_, month := lookup(monthNames, c.token())
	var ok bool
	switch {
	case month:
		ok = placed && (c.capital() || !c.is("may"))
		c.next()
	case c.oneOf(dateWords):
		ok = true
	case c.take("end", "start", "beginning", "middle"):
		ok = c.take("of")
		c.take("the")
		ok = ok && c.take("month", "week", "quarter", "year")
	case s.before.is("on") && c.take("day", "the") && c.kind == digits: // "on the 20", "on the 20th the rent"
		_, ok = c.ordinal()
		if !ok {
			_, ok = c.integer()
		}
		ok = ok && c.endsClause()
	case s.kind == digits:
		c = s.cursor
		_, ok = c.ordinal()
		ok = (ok || placed && c.year() != 0) && c.endsClause()
	}
	if !ok {
		return mention{}
	}
	return mention{part: datePart, after: c}
}

var (
	mealsAndSun = set("lunch lunchtime breakfast dinner bedtime dawn dusk sunrise sunset")
	timeOfDay   = phrases("first thing, end of day, end of the day, close of business, eod, overnight")
	openHours   = phrases("business hours, working hours, office hours, opening hours")
	onTheHour   = phrases("on the hour, on the half hour, on the half - hour, at the top of the hour")
)

func timeMention(s scanner) mention {
	c := s.cursor
	if c.bareHourRange() {
		return mention{part: timePart, after: c, certain: true}
	}
	c = s.cursor
	if c.oneOf(onTheHour) {
		return mention{part: timePart, after: c, certain: true}
	}
	c = s.cursor
	if c.minutesPast() {
		return mention{part: timePart, after: c, certain: true}
	}
	c = s.cursor
	if t, ok := c.clock(); ok {
		placed := s.before.is("at", "@") && c.endsClause() ||
			s.before.is("by", "before", "around") && (c.kind == end || c.isBreak())
		if t.plain || placed && !t.wrong {
			return mention{part: timePart, after: c}
		}
	}
	c = s.cursor
	if c.oneOf(openHours) || c.hourRange() {
		return mention{part: timePart, after: c, certain: true}
	}
	if r := (reader{cursor: s.cursor}); r.inPart() {
		return mention{part: timePart, after: r.cursor, certain: true}
	}
	if _, ok := lookup(dayParts, s.token()); ok && s.endsIn("s") || s.in(mealsAndSun) && s.before.in(placers) {
		return mention{part: timePart, after: s.peek()}
	}
	c = s.cursor
	if c.oneOf(timeOfDay) {
		return mention{part: timePart, after: c}
	}
	return mention{}
}

// hourRange passes "between 9 and 5". If it fails, the caller must put the cursor back.
func (c *cursor) hourRange() bool {
	if !c.take("between", "from") {
		return false
	}
	first, ok := c.clock()
	if !ok || first.wrong || !c.take("and", "to") {
		return false
	}
	last, ok := c.clock()
	return ok && !last.wrong && (last.plain || c.kind == end || c.isBreak())
}

// bareHourRange passes "9am-5pm", and a "9-5" that ends its clause and runs backwards, as no range of things does.
func (c *cursor) bareHourRange() bool {
	start := *c
	from, ok := c.integer()
	if ok && c.take("-", "to") {
		to, ok := c.integer()
		if ok && 0 < to && to < from && from <= 12 && (c.kind == end || c.isBreak()) {
			return true
		}
	}
	*c = start
	first, ok := c.clock()
	if !ok || !first.plain || !c.take("-", "to") {
		return false
	}
	last, ok := c.clock()
	return ok && last.plain
}

// minutesPast passes "at quarter past", "at 15 minutes past" and "at :15".
func (c *cursor) minutesPast() bool {
	if !c.take("at") {
		return false
	}
	if c.take(":") {
		_, ok := c.integer()
		return ok
	}
	_, counted := c.integer()
	if !counted {
		c.take("a")
		counted = c.take("quarter", "half")
	}
	c.take("minutes")
	return counted && c.take("past")
}

func dayMention(s scanner) mention {
	c := s.cursor
	alsoAWord := s.is("sun", "sat", "wed") && !s.before.is("on") && !s.before.in(limiters)
	if _, ok := c.dayRange(); ok && (!alsoAWord || c.done > s.to) {
		return mention{part: dayOfWeekPart, after: c, certain: s.in(keywords) || c.done > s.to}
	}
	c = s.cursor
	if c.take("business", "working", "work") && c.take("days") {
		return mention{part: dayOfWeekPart, after: c, certain: true}
	}
	if s.is("holiday", "holidays", "christmas", "easter", "summer", "winter") {
		return mention{part: seasonPart, after: s.peek()}
	}
	c = s.cursor
	if c.take("tomorrow", "tonight") || c.take("next") && c.take("week", "month", "quarter", "year") {
		return mention{part: seasonPart, after: c}
	}
	return mention{}
}
