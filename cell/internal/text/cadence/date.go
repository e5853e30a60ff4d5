package cadence

import "time"

// A date is a day as it was written. Its year, or its year and month, may be zero.
type date struct {
	year      int
	month     time.Month
	day       int
	ambiguous bool // written as "3/4", which is read in two ways
}

// date passes "2026-03-20", "March 20th, 2026", "20 March", "the 20th of March", "the 20th" or "3/20".
func (c *cursor) date() (date, bool) {
	for _, read := range [...]func(cursor) (date, cursor, bool){numericDate, monthThenDay, dayThenMonth} {
		if d, after, ok := read(*c); ok {
			*c = after
			return d, true
		}
	}
	return date{}, false
}

func numericDate(c cursor) (d date, after cursor, ok bool) {
	if _, sep, _, places := c.numeral(); c.kind == digits && sep == '.' && places < 0 { // 3.4.2026
		return date{ambiguous: true}, c.peek(), true
	}
	first, ok := c.integer()
	if !ok || !c.glued() || !c.is("-", "/") {
		return d, c, false
	}
	slashed := c.is("/")
	c.next()
	second, ok := c.integer()
	if !ok {
		return d, c, false
	}
	if !c.glued() || !c.take("-", "/") {
		return date{ambiguous: true}, c, slashed && first <= lastDate && second <= lastDate
	}
	third, ok := c.integer()
	if first < 1000 {
		return date{ambiguous: true}, c, ok
	}
	return date{year: first, month: time.Month(second), day: third}, c, ok
}

func monthThenDay(c cursor) (d date, after cursor, ok bool) {
	d.month, ok = c.month()
	if !ok {
		return d, c, false
	}
	c.take("the")
	d.day, ok = c.ordinal()
	if !ok {
		d.day, ok = c.integer()
	}
	if !ok || d.day > 99 {
		return d, c, false
	}
	d.year = c.year()
	return d, c, c.endedWord()
}

func dayThenMonth(c cursor) (d date, after cursor, ok bool) {
	article := c.take("the")
	day, ordinal := c.ordinal()
	if ordinal {
		c.take("day")
	} else {
		day, ok = c.integer()
	}
	if !ordinal && !ok {
		return d, c, false
	}
	d.day = day
	ahead := c
	ahead.take("of")
	d.month, ok = ahead.month()
	if ok {
		d.year = ahead.year()
		return d, ahead, ahead.endedWord()
	}
	c.phrase("of", "the", "month")
	return d, c, article && ordinal && (c.opensClause() || c.is("of", "only"))
}

func (c *cursor) month() (time.Month, bool) {
	month, ok := lookup(monthNames, c.token())
	if !ok {
		return 0, false
	}
	c.next()
	if c.is(".") && c.glued() && c.peek().kind == digits { // Jan. 5
		c.next()
	}
	return month, true
}

// year passes the year that ends a date, and returns it or zero.
func (c *cursor) year() int {
	ahead := *c
	ahead.take(",")
	year, ok := ahead.integer()
	if !ok || year < 1900 || year > 2999 {
		return 0
	}
	*c = ahead
	return year
}

// integer passes up to four digits.
func (c *cursor) integer() (int, bool) {
	if c.kind != digits {
		return 0, false
	}
	whole, sep, _, _ := c.numeral()
	if sep != 0 || whole > 9999 {
		return 0, false
	}
	c.next()
	return int(whole), true
}

// is reports whether a day, given as its midnight in UTC, is the date. Without a month, a date that a month lacks means
// its last day, as in a cadence.
func (d date) is(day time.Time) bool {
	if d.month == 0 {
		return day.Day() == min(d.day, daysIn(day))
	}
	return day.Day() == d.day && day.Month() == d.month && (d.year == 0 || day.Year() == d.year)
}

// exists reports whether some year has the date.
func (d date) exists() bool {
	const leapYear = 2028
	switch {
	case d.year != 0:
		return d.month != 0 && d.is(time.Date(d.year, d.month, d.day, 0, 0, 0, 0, time.UTC))
	case d.month != 0:
		return d.is(time.Date(leapYear, d.month, d.day, 0, 0, 0, 0, time.UTC))
	}
	return d.day >= 1 && d.day <= lastDate
}
