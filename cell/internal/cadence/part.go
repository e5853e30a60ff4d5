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

func zoneMention(s scanner) mention {
	r := reader{cursor: s.cursor}
	switch {
	case r.is("utc", "gmt"):
		r.utc()
		if r.done == s.to {
			return mention{} // the default
		}
	case r.in(vagueZones):
		r.next()
		if !r.take("time") && s.token() != strings.ToUpper(s.token()) && (r.kind != end || !s.before.isBreak()) {
			return mention{}
		}
	case r.phrase("time", "zone"), r.take("timezone"):
	case r.zonePath(false):
		if r.fault != "" && !s.is("europe", "america", "asia", "africa", "australia", "pacific") {
			return mention{}
		}
	case r.place(false, s.before.is("(")):
		named := r.zone != nil || s.in(vaguePlaces) || s.capital() && s.token() != strings.ToUpper(s.token())
		if !r.take("time") && !r.is(")") || !named || s.before.kind == end && r.zone == nil {
			return mention{}
		}
	default:
		return mention{}
	}
	return mention{part: zonePart, after: r.cursor}
}

func dateMention(s scanner) mention {
	c := s.cursor
	if d, ok := c.date(); ok && (!d.ambiguous || s.before.is("on") || s.before.in(limiters)) {
		// "the first" is a date only after a word such as "on".
		if d.month != 0 || d.ambiguous || s.peek().kind == digits || s.before.in(placers) {
			return mention{part: datePart, after: c}
		}
	}
	c = s.cursor
	_, month := lookup(monthNames, c.token())
	switch {
	case month && (s.before.in(placers) || s.before.in(limiters)) && (c.capital() || !c.is("may")):
		c.next()
	case c.take("month", "year", "quarter"):
		c.take("-")
		if !c.take("end") {
			return mention{}
		}
	case c.take("mid"):
		c.take("-")
		if !c.take("month") {
			return mention{}
		}
	case c.take("end", "start", "beginning", "middle"):
		if !c.take("of") {
			return mention{}
		}
		c.take("the")
		if !c.take("month", "week", "quarter", "year") {
			return mention{}
		}
	case c.take("first", "last"):
		if !c.take("working", "business") || !c.take("day") {
			return mention{}
		}
	case s.before.is("on") && c.take("day"):
		if _, ok := c.integer(); !ok {
			return mention{}
		}
	default:
		return mention{}
	}
	return mention{part: datePart, after: c}
}

var (
	mealsAndSun = set("lunch lunchtime breakfast dinner bedtime dawn dusk sunrise sunset")
	dayEnds     = [...][]string{{"first", "thing"}, {"end", "of", "day"}, {"end", "of", "the", "day"}, {"close", "of", "business"}, {"eod"}, {"overnight"}}
)

func timeMention(s scanner) mention {
	c := s.cursor
	if t, ok := c.clock(); ok && (t.plain || s.before.is("at") && !t.wrong && (c.kind == end || c.isBreak() || c.in(narrowers) || c.is("sharp"))) {
		return mention{part: timePart, after: c}
	}
	c = s.cursor
	if c.take("business", "working", "office", "opening") && c.take("hours") {
		return mention{part: timePart, after: c, certain: true}
	}
	c = s.cursor
	if c.take("between", "from") {
		first, ok := c.clock()
		if ok && !first.wrong && c.take("and", "to") {
			if last, ok := c.clock(); ok && !last.wrong && (last.plain || c.kind == end || c.isBreak()) {
				return mention{part: timePart, after: c, certain: true}
			}
		}
	}
	r := reader{cursor: s.cursor}
	if r.inPart() {
		return mention{part: timePart, after: r.cursor, certain: true}
	}
	if _, ok := lookup(dayParts, s.token()); ok && s.endsIn("s") || s.in(mealsAndSun) && s.before.in(placers) {
		return mention{part: timePart, after: s.peek()}
	}
	for _, words := range dayEnds {
		if c = s.cursor; c.phrase(words...) {
			return mention{part: timePart, after: c}
		}
	}
	return mention{}
}

func dayMention(s scanner) mention {
	c := s.cursor
	const abbreviation = 3 // "sun" and "sat" are words too
	if _, ok := c.dayRange(); ok && (c.done-s.from > abbreviation || s.before.is("on") || s.before.in(limiters)) {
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
