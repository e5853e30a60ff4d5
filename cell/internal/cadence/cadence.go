// Package cadence reads a schedule out of plain words and says when it is next due. It has no clock.
package cadence

import (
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

// A Cadence is one of three things: a period, a number of months, or times of day on certain days.
// The zero Cadence has no slots.
type Cadence struct {
	period time.Duration
	months int

	times []int  // minutes after midnight, ascending
	days  uint8  // a bit for each time.Weekday; zero if dates is not
	dates uint32 // a bit for each day of the month; one that a month lacks means its last
	zone  *time.Location
}

// Next returns the first slot strictly after `after`. No slot is at or before start, and periods count from it.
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
		first := start.AddDate(0, n*c.months, 1-start.Day())
		if slot := first.AddDate(0, 0, min(start.Day(), daysIn(first))-1); slot.After(after) {
			return slot
		}
	}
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

// instant is when zone's clocks show wall. A repeated time is its first showing, and a skipped one is read by the offset
// before the skip, as in RFC 5545. time.Date promises neither.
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
		zone := c.zone.String()
		if strings.Contains(zone, "/") {
			zone = "in " + zone
		}
		return fmt.Sprintf("every %s at %s %s", c.spellDays(), list(times), zone)
	}
	return ""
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
