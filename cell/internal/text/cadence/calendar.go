package cadence

import (
	"math"
	"math/bits"
	"slices"
	"time"
)

// usualHour is the time of a cadence that names days and no time.
const usualHour = 9

const noSuchTime = `that is no time of day, or not in that part of it: write one from 00:00 to 23:59, or such as "9.30 pm"`

// separator passes what stands between two items of a list.
func (c *cursor) separator() bool {
	comma := c.take(",")
	return c.take("and", "&", "/") || comma
}

// onDays reads "on Monday and Thursday". Only a plural, as in "weekdays at 9", can do without "on" or "every".
func (r *reader) onDays(first bool) bool {
	on := r.take("on")
	if r.days != 0 && r.days != everyDay || !on && !r.in(keywords) || !on && first && r.adjective {
		return false
	}
	plural := r.in(keywords)
	if !r.dayList() {
		return false
	}
	r.plural = plural
	return true
}

func (r *reader) dayList() bool {
	days, ok := r.dayRange()
	if !ok {
		return false
	}
	for range maxList {
		ahead := r.cursor
		if !ahead.separator() {
			break
		}
		ahead.take("every", "on")
		more, ok := ahead.dayRange()
		if !ok {
			break
		}
		r.cursor, days = ahead, days|more
	}
	r.days = days
	r.partOfDay()
	return true
}

// dayRange passes "Monday", "Mon-Fri" or "working day".
func (c *cursor) dayRange() (uint8, bool) {
	if c.phrase("week", "day") || c.phrase("working", "day") || c.phrase("business", "day") || c.phrase("work", "day") {
		return weekdays, true
	}
	days, ok := lookup(dayNames, c.token())
	if !ok {
		return 0, false
	}
	c.next()
	if ahead := *c; ahead.take("-", "to", "through", "thru") {
		if last, ok := lookup(dayNames, ahead.token()); ok && bits.OnesCount8(days) == 1 {
			for d := days; days&last == 0; days |= d {
				d = (d<<1 | d>>6) & everyDay
			}
			*c = ahead.peek()
		}
	}
	return days, true
}

func (r *reader) partOfDay() bool {
	part, ok := lookup(dayParts, r.token())
	if ok {
		r.part = part
		r.next()
	}
	return ok
}

func (r *reader) inPart() bool { return (r.phrase("in", "the") || r.take("at")) && r.partOfDay() }

// onDates reads "on the 1st and 15th".
func (r *reader) onDates() bool {
	if r.dates != 0 || !r.take("on") {
		return false
	}
	r.take("the")
	fault := r.fault
	if r.dateList() && (r.ofMonth() || r.is("of", "every", "each") || r.opensClause() || r.months > 0) {
		if _, weekday := lookup(dayNames, r.token()); !weekday {
			return true
		}
	}
	r.dates, r.fault = 0, fault
	return false
}

func (r *reader) ofMonth() bool { return r.phrase("of", "the", "month") }

func (r *reader) dateList() bool {
	ahead := r.cursor
	for n := range maxList {
		date, ok := ahead.ordinal()
		if !ok {
			return n > 0
		}
		ahead.take("day")
		if date < 1 || date > lastDate {
			date = 0
		}
		r.cursor, r.dates = ahead, r.dates|1<<date
		if !ahead.separator() {
			break
		}
		ahead.take("the")
	}
	return true
}

// atTimes reads "at 9 and 17:30". Without "at", a time must be plain.
func (r *reader) atTimes() bool {
	if r.nclocks > 0 {
		return false
	}
	at := r.take("at", "@")
	if at {
		r.take("about", "around", "exactly")
	}
	for ahead := r.cursor; r.nclocks < maxList; {
		t, ok := ahead.clock()
		bareWillDo := at && (r.nclocks == 0 || ahead.opensClause() || ahead.in(keywords) || ahead.is("utc"))
		if !ok || !t.plain && !bareWillDo {
			break
		}
		r.cursor, r.clocks[r.nclocks] = ahead, t
		r.nclocks++
		if !ahead.separator() {
			break
		}
		ahead.take("at")
	}
	if r.nclocks > 0 {
		r.take("sharp")
	}
	if r.nclocks > 0 && r.is("-") && !r.endedWord() {
		r.next()
		r.clock()
		r.fail(`a cadence has times and no ranges: write "every day at 09:00 and 17:00"`)
	}
	return r.nclocks > 0
}

// cadence makes sense of the clauses that were read.
func (r *reader) cadence() (Cadence, error) {
	c, why := Cadence{}, r.fault
	switch {
	case why != "":
	case r.days == 0 && r.dates == 0 && r.nclocks == 0 && r.part == dayPart{}:
		c, why = r.periodic()
	default:
		c, why = r.calendar()
	}
	if why != "" {
		return Cadence{}, r.refuse(why)
	}
	return c, nil
}

func (r *reader) periodic() (Cadence, string) {
	switch {
	case !(r.length <= float64(maxPeriod) && r.months <= maxMonths):
		return Cadence{}, `the longest cadence is "every 10 years"`
	case r.months != math.Trunc(r.months) || r.months > 0 && r.length > 0:
		return Cadence{},
			`months differ in length: write whole months, a number of days, or "every month on the 1st and 15th"`
	case r.months > 0:
		return Cadence{months: int(r.months)}, ""
	case r.length < float64(minPeriod):
		return Cadence{}, `the shortest cadence is "every second"`
	}
	return Cadence{period: time.Duration(r.length).Round(time.Millisecond)}, ""
}

func (r *reader) calendar() (Cadence, string) {
	c := Cadence{days: r.days, dates: r.dates, zone: r.zone}
	if c.zone == nil {
		c.zone = time.UTC
	}
	for _, t := range r.clocks[:r.nclocks] {
		hour, ok := r.part.place(t)
		if t.wrong || !ok {
			return c, noSuchTime
		}
		c.times = append(c.times, hour*60+t.minute)
	}
	slices.Sort(c.times)
	c.times = slices.Compact(c.times)
	if len(c.times) == 0 {
		c.times = []int{60 * max(r.part.usual, usualHour)}
	}
	count := max(r.count, 1)
	length, months, slots := time.Duration(math.Round(r.length*count)), math.Round(r.months*count*1e6)/1e6, len(c.times)
	switch {
	case c.dates&1 != 0:
		return c, `a month's days run from "the 1st" to "the 31st", or "the last day"`
	case c.dates != 0 && c.days == 0 && months == 1 && length == 0:
		slots *= bits.OnesCount32(c.dates)
	case c.dates == 0 && months == 0 && length == week && c.days != 0:
		slots *= bits.OnesCount8(c.days)
	case c.dates == 0 && months == 0 && (length == day || length == 0 && (c.days != 0 || r.part != dayPart{})):
		if c.days == 0 {
			c.days = everyDay
		}
	default:
		return c, `give a period alone, as in "every 2 hours", or days and times, as in "every day at 09:00", "every Monday at 09:00" or "every month on the 1st at 09:00"`
	}
	if r.count > 0 && r.count != float64(slots) {
		return c, `name each of the times, as in "every day at 09:00 and 17:00"`
	}
	return c, ""
}

// place gives the hour of 24 that t means in this part of the day.
func (p dayPart) place(t clock) (int, bool) {
	within := func(hour int) bool { return hour >= p.from && hour <= p.to || hour+24 <= p.to }
	switch {
	case p == dayPart{} || within(t.hour):
		return t.hour, true
	case t.fixed || t.hour > 12:
		return 0, false
	}
	return (t.hour + 12) % 24, within((t.hour + 12) % 24)
}
