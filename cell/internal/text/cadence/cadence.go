// Package cadence reads a schedule out of plain words and says when it is next due. It has no clock.
package cadence

import (
	"cmp"
	"fmt"
	"strings"
	"time"
)

const (
	day  = 24 * time.Hour
	week = 7 * day

	everyDay = 0b1111111
	weekdays = 0b0111110
	weekend  = 0b1000001

	lastDate = 31
)

// A Cadence is one of five things: a period, a number of months, a single moment, a cron line, or times of day on
// certain days. The zero Cadence has no slots.
type Cadence struct {
	period time.Duration
	months int
	once   time.Time
	cron   *cronLine

	times []int  // minutes after midnight, ascending
	days  uint8  // a bit for each time.Weekday; zero if dates is not
	dates uint32 // a bit for each day of the month; one that a month lacks means its last

	zone *time.Location // nil for a period or a number of months
}

// Once reports whether c is a timer, which has one slot.
func (c Cadence) Once() bool { return !c.once.IsZero() }

// Next returns the first slot strictly after `after`, or the zero time if there is none. No slot is at or before start,
// and periods count from it.
func (c Cadence) Next(start, after time.Time) time.Time {
	if after.Before(start) {
		after = start
	}
	switch {
	case c.period > 0:
		return start.Add(after.Sub(start).Truncate(c.period)).Add(c.period)
	case c.months > 0:
		return c.nextMonth(start.UTC(), after.UTC()).In(start.Location())
	case len(c.times) > 0:
		return c.nextTime(after).In(start.Location())
	case c.cron != nil:
		return c.cron.next(after.In(c.zone)).In(start.Location())
	case c.once.After(after):
		return c.once.In(start.Location())
	}
	return time.Time{}
}

// Catch takes a slot that is due by now. It returns the latest slot that is not after now, and how many slots, from due
// on, come before that one.
func (c Cadence) Catch(start, due, now time.Time) (slot time.Time, skipped int64) {
	if c.period > 0 {
		late := max(now.Sub(due), 0)
		return due.Add(late.Truncate(c.period)), int64(late / c.period)
	}
	for slot = due; ; skipped++ {
		next := c.Next(start, slot)
		if next.IsZero() || next.After(now) {
			return slot, skipped
		}
		slot = next
	}
}

func (c Cadence) nextMonth(start, after time.Time) time.Time {
	passed := (after.Year()-start.Year())*12 + int(after.Month()-start.Month())
	for n := passed / c.months; ; n++ {
		if slot := addMonths(start, n*c.months); slot.After(after) {
			return slot
		}
	}
}

// addMonths keeps the day of the month, or takes the last if that month lacks it.
func addMonths(t time.Time, months int) time.Time {
	first := t.AddDate(0, months, 1-t.Day())
	return first.AddDate(0, 0, min(t.Day(), daysIn(first))-1)
}

// nextTime looks from the day before `after` to the day after its first find, because a time that the clocks skip moves
// later, possibly past midnight or past another slot.
func (c Cadence) nextTime(after time.Time) (best time.Time) {
	y, m, d := after.In(c.zone).Date()
	for date := time.Date(y, m, d-1, 0, 0, 0, 0, time.UTC); ; date = date.Add(day) {
		last := !best.IsZero()
		if c.fallsOn(date) {
			for _, minute := range c.times {
				slot := instant(date.Add(time.Duration(minute)*time.Minute), c.zone)
				if slot.After(after) && (best.IsZero() || slot.Before(best)) {
					best = slot
				}
			}
		}
		if last {
			return best
		}
	}
}

func (c Cadence) fallsOn(date time.Time) bool {
	dates := c.dates >> date.Day()
	return c.days>>date.Weekday()&1 != 0 || dates&1 != 0 || dates != 0 && date.Day() == daysIn(date)
}

func daysIn(month time.Time) int {
	return time.Date(month.Year(), month.Month()+1, 0, 0, 0, 0, 0, time.UTC).Day()
}

// instant is when zone's clocks show wall. A repeated time is its first showing, and a skipped one is read by the
// offset before the skip, as in RFC 5545. time.Date promises neither.
func instant(wall time.Time, zone *time.Location) time.Time {
	offset := func(t time.Time) time.Duration {
		_, seconds := t.In(zone).Zone()
		return time.Duration(seconds) * time.Second
	}
	before, after := offset(wall.Add(-day)), offset(wall.Add(day))
	if offset(wall.Add(-before)) != before && offset(wall.Add(-after)) == after {
		return wall.Add(-after)
	}
	return wall.Add(-before)
}

// String gives the one spelling of c, which Parse reads back.
func (c Cadence) String() string {
	switch {
	case c.months > 0:
		return every(int64(c.months), "month")
	case c.period > 0:
		for _, name := range []string{"week", "day", "hour", "minute", "second", "millisecond"} {
			if length := units[name].length; c.period%length == 0 {
				return every(int64(c.period/length), name)
			}
		}
	case len(c.times) > 0:
		var times []string
		for _, minute := range c.times {
			times = append(times, fmt.Sprintf("%02d:%02d", minute/60, minute%60))
		}
		return fmt.Sprintf("every %s at %s %s", c.spellDays(), list(times), spellZone(c.zone))
	case c.cron != nil:
		return "cron " + c.cron.text + " " + spellZone(c.zone)
	case c.Once():
		return "once on " + spellMoment(c.once, c.zone)
	}
	return ""
}

// Spell gives a slot as the clocks of c's zone show it, such as "Friday 2026-03-06 at 09:00 in Europe/Oslo".
func (c Cadence) Spell(slot time.Time) string {
	zone := cmp.Or(c.zone, time.UTC)
	return slot.In(zone).Weekday().String() + " " + spellMoment(slot, zone)
}

func spellMoment(t time.Time, zone *time.Location) string {
	return strings.TrimSuffix(t.In(zone).Format("2006-01-02 at 15:04:05"), ":00") + " " + spellZone(zone)
}

func spellZone(zone *time.Location) string {
	if name := zone.String(); strings.Contains(name, "/") {
		return "in " + name
	}
	return zone.String()
}

func (c Cadence) spellDays() string {
	var names []string
	switch c.days {
	case everyDay:
		return "day"
	case weekdays:
		return "weekday"
	case 0:
		for date := 1; date <= lastDate; date++ {
			if c.dates>>date&1 != 0 {
				names = append(names, ordinal(date))
			}
		}
		return "month on the " + list(names)
	}
	for i := range 7 {
		if d := (time.Monday + time.Weekday(i)) % 7; c.days>>d&1 != 0 {
			names = append(names, d.String())
		}
	}
	return list(names)
}

func ordinal(date int) string {
	switch date {
	case lastDate:
		return "last day"
	case 1, 21:
		return fmt.Sprint(date, "st")
	case 2, 22:
		return fmt.Sprint(date, "nd")
	case 3, 23:
		return fmt.Sprint(date, "rd")
	}
	return fmt.Sprint(date, "th")
}

func every(n int64, unit string) string {
	if n == 1 {
		return "every " + unit
	}
	return fmt.Sprintf("every %d %ss", n, unit)
}

func list(items []string) string {
	last := len(items) - 1
	if last == 0 {
		return items[0]
	}
	return strings.Join(items[:last], ", ") + " and " + items[last]
}
