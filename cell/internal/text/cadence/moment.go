package cadence

import (
	"cmp"
	"fmt"
	"math"
	"time"
)

const tooFar = "a timer is set at most 10 years ahead"

// moment makes sense of a timer's clauses, as they are meant at a time. Given the zero time, which will do for a whole
// date, it takes any moment.
func (s *schedule) moment(now time.Time) (Cadence, error) {
	if s.fault != "" {
		return Cadence{}, s.refuse(s.fault)
	}
	c := Cadence{zone: cmp.Or(s.zone, time.UTC)}
	var why string
	c.once, why = s.when(now.In(c.zone))
	switch {
	case why != "":
	case now.IsZero():
	case !c.once.After(now):
		why = fmt.Sprintf("%s has passed, and it is now %s: give a time to come", c.Spell(c.once), c.Spell(now))
	case c.once.Sub(now) > maxPeriod:
		why = tooFar
	}
	if why != "" {
		return Cadence{}, s.refuse(why)
	}
	return c, nil
}

// when returns the moment, or why there is none. now is in the timer's zone.
func (s *schedule) when(now time.Time) (at time.Time, why string) {
	t := s.timer
	switch {
	case !(s.length <= float64(maxPeriod) && s.months <= maxMonths):
		return at, tooFar
	case s.months != math.Trunc(s.months):
		return at, "months differ in length: write whole months, or a number of days"
	case t.date.ambiguous:
		return at, `that date is read in two ways: write it as "2026-03-20" or "March 20"`
	case t.dated && !t.date.exists():
		return at, "there is no such date"
	case t.counted && s.nclocks == 0 && s.part == dayPart{}:
		at = addMonths(now, int(s.months)).Add(time.Duration(s.length))
		if !at.After(now) {
			return at, ""
		}
		return at.Add(time.Second - 1).Truncate(time.Second), "" // never early
	case t.counted && time.Duration(s.length)%day != 0:
		return at, `give a length alone, as in "in 2 hours", or a day and a time, as in "tomorrow at 09:00"`
	}
	sinceMidnight, why := s.timeOfDay()
	if why != "" {
		return at, why
	}
	on := func(day time.Time) time.Time { return instant(day.Add(sinceMidnight), now.Location()) }
	today := time.Date(now.Year(), now.Month(), now.Day(), 0, 0, 0, 0, time.UTC)
	chosen := s.day(today, func(day time.Time) bool { return on(day).After(now) })
	return on(chosen), t.checkDay(today, chosen)
}

// timeOfDay returns how long after its day's midnight the timer fires. The small hours of a night are past 24.
func (s *schedule) timeOfDay() (sinceMidnight time.Duration, why string) {
	if s.nclocks == 0 {
		return time.Duration(max(s.part.usual, usualHour)) * time.Hour, ""
	}
	const earliestMeant = 7 // "tomorrow at 3" is seldom 03:00
	t := s.clocks[0]
	hour, ok := s.part.place(t)
	unsure := !t.fixed && t.hour < earliestMeant || !t.plain && !s.namesDay()
	switch {
	case s.nclocks > 1:
		return 0, oneTime
	case t.wrong || !ok:
		return 0, noSuchTime
	case unsure && s.part == dayPart{}:
		return 0, `say am or pm, or write the time as "17:00"; if it is no time of day, begin with "thought:"`
	case hour < s.part.from && s.namesDay():
		hour += 24
	}
	return time.Duration(hour*3600+t.minute*60+s.timer.second) * time.Second, ""
}

// day returns the timer's day. Days are their midnights in UTC, and toCome says whether its time is yet to come on one.
func (s *schedule) day(today time.Time, toCome func(time.Time) bool) time.Time {
	t := s.timer
	switch {
	case t.counted:
		return addMonths(today, int(s.months)).Add(time.Duration(s.length))
	case t.near:
		return today.AddDate(0, 0, t.days)
	case t.date.year != 0:
		return time.Date(t.date.year, t.date.month, t.date.day, 0, 0, 0, 0, time.UTC)
	case t.date.month != 0:
		return firstDay(today.Add(-lately), t.date.is)
	case t.dated:
		return firstDay(today, func(day time.Time) bool { return t.date.is(day) && toCome(day) })
	case t.next:
		return firstDay(today.Add(day), t.onWeekday)
	}
	return firstDay(today, func(day time.Time) bool { return t.onWeekday(day) && toCome(day) })
}

func firstDay(from time.Time, fits func(time.Time) bool) time.Time {
	for !fits(from) {
		from = from.Add(day)
	}
	return from
}

func (t *timer) onWeekday(day time.Time) bool {
	return t.weekday == 0 || t.weekday>>day.Weekday()&1 != 0
}

// checkDay returns why the words do not settle on the day that was chosen, or "".
func (t *timer) checkDay(today, chosen time.Time) string {
	_, thisWeek := today.ISOWeek()
	_, itsWeek := chosen.ISOWeek()
	switch {
	case !t.onWeekday(chosen):
		return fmt.Sprintf("%s is a %s: name one day", chosen.Format(time.DateOnly), chosen.Weekday())
	case t.dated && !t.date.is(chosen):
		return "those are two days: name one"
	case t.next && !t.dated && thisWeek == itsWeek:
		return fmt.Sprintf(`that could mean either of two days: write "on %s" or "on %s"`,
			chosen.Format(time.DateOnly), chosen.Add(week).Format(time.DateOnly))
	}
	return ""
}
