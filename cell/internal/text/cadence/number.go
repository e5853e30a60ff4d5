package cadence

import "math"

// number passes "5", "1.5", "twenty-five", "a hundred and ten", "half an" or "two and a half".
func (c *cursor) number() (n float64, ok bool) {
	start := *c
	article := c.take("a", "an")
	switch {
	case c.take("half"):
		_ = c.take("-") || c.take("a", "an")
		return 0.5, true
	case c.phrase("quarter", "of", "an"), c.is("quarter") && c.beforeHour():
		return 0.25, true
	case article:
		n = 1
	case c.is("hundred", "thousand"):
		n = 1
	case c.kind == digits:
		whole, sep, part, places := c.numeral()
		if sep == ':' || places < 0 {
			return 0, false
		}
		n = whole + part/math.Pow10(places)
		c.next()
	default:
		n, ok = c.belowHundred()
		if !ok {
			*c = start
			return 0, false
		}
	}
	if c.take("thousand") {
		n *= 1000
	} else if c.take("hundred") {
		n *= 100
		ahead := *c
		ahead.take("and")
		if rest, ok := ahead.belowHundred(); ok {
			*c, n = ahead, n+rest
		}
	}
	if c.phrase("and", "a", "half") {
		n += 0.5
	}
	return n, true
}

// beforeHour passes the token if "hour" is next.
func (c *cursor) beforeHour() bool {
	ahead := c.peek()
	ahead.take("-")
	ok := ahead.is("hour")
	if ok {
		*c = ahead
	}
	return ok
}

func (c *cursor) belowHundred() (float64, bool) {
	n, ok := lookup(numbers, c.token())
	if !ok {
		return 0, false
	}
	c.next()
	ahead := *c
	ahead.take("-")
	if ones, ok := lookup(numbers, ahead.token()); ok && n >= 20 && ones < 10 {
		*c, n = ahead.peek(), n+ones
	}
	return float64(n), true
}

// ordinal passes "3rd", "third" or "twenty-third".
func (c *cursor) ordinal() (int, bool) {
	if tens, _ := lookup(numbers, c.token()); tens >= 20 {
		ahead := c.peek()
		ahead.take("-")
		// "twenty second" is a length
		if ones, ok := lookup(ordinals, ahead.token()); ok && ones < 10 && !ahead.is("second") {
			*c = ahead.peek()
			return tens + ones, true
		}
	}
	if n, ok := lookup(ordinals, c.token()); ok {
		c.next()
		return n, true
	}
	suffix := c.peek()
	if c.kind != digits || !suffix.glued() || !suffix.is("st", "nd", "rd", "th") {
		return 0, false
	}
	n, _, _, _ := c.numeral()
	*c = suffix.peek()
	return int(min(n, math.MaxInt32)), true
}

// A clock is a time of day as it was written.
type clock struct {
	hour, minute int
	fixed        bool // the hour is of 24, whatever part of the day is named
	plain        bool // it could be nothing but a time
	wrong        bool
}

// clock passes "9", "09:00", "9.30 pm", "9h30", "nine thirty", "half past nine" or "noon".
func (c *cursor) clock() (t clock, ok bool) {
	shift := 0
	switch {
	case c.phrase("half", "past"):
		shift = 30
	case c.phrase("quarter", "past"), c.phrase("a", "quarter", "past"):
		shift = 15
	}
	if hour, ok := lookup(namedHours, c.token()); ok {
		c.next()
		return clock{hour: hour, minute: shift, fixed: true, plain: true}, true
	}
	if c.kind == digits {
		t = c.digitalClock()
	} else {
		hour, ok := c.belowHundred()
		if !ok {
			return t, false
		}
		minute, _ := c.belowHundred()
		t.hour, t.minute = int(hour), int(minute)
	}
	t.minute += shift
	t.plain = c.phrase("o", "'", "clock") || c.take("oclock") || t.plain || shift > 0
	am := c.take("am") || c.dotted("a")
	if am || c.take("pm") || c.dotted("p") {
		t.wrong = t.wrong || am && t.hour > 12 || !am && t.hour == 0
		t.fixed, t.plain = true, true
		if t.hour <= 12 {
			t.hour %= 12
			if !am {
				t.hour += 12
			}
		}
	} else if t.hour == 12 && c.is("noon", "midnight") {
		t.hour, _ = lookup(namedHours, c.token())
		t.fixed, t.plain = true, true
		c.next()
	}
	t.wrong = t.wrong || t.hour > 23 || t.minute > 59
	return t, c.endedWord() || t.plain && c.is("-")
}

func (c *cursor) digitalClock() (t clock) {
	whole, sep, part, places := c.numeral()
	first, _ := c.runeAt(c.from)
	t = clock{
		hour: int(min(whole, 9999)), minute: int(min(part, 99)), fixed: first == '0',
		plain: sep == ':', wrong: sep != 0 && places != 2,
	}
	if sep == 0 && len(c.token()) == 4 {
		t.hour, t.minute, t.fixed = t.hour/100, t.hour%100, true
	}
	c.next()
	if c.glued() && c.take("h") {
		t.fixed = true
		if c.glued() && c.kind == digits {
			minute, _, _, _ := c.numeral()
			t.minute = int(min(minute, 99))
			c.next()
		}
	}
	return t
}

// dotted passes "a.m." or "p.m.".
func (c *cursor) dotted(letter string) bool {
	ok := c.phrase(letter, ".", "m")
	if ok && c.glued() {
		c.take(".")
	}
	return ok
}
