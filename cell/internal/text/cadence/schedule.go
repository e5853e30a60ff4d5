package cadence

import (
	"cmp"
	"fmt"
	"strings"
	"time"
)

// A schedule is a cadence, a timer or a cron line as it was written, before it is made sense of.
type schedule struct {
	reader
	timer *timer    // nil unless it is one
	cron  *cronLine // the same
}

// readSchedule reads the cadence or the timer that begins at a cursor.
func readSchedule(at cursor) (*schedule, bool) {
	s := schedule{reader: reader{cursor: at, leading: true}}
	if !s.read() {
		s = schedule{reader: reader{cursor: at}}
		if !s.readTimer() {
			return nil, false
		}
	}
	read := s // only a schedule that was read goes to the heap
	return &read, true
}

// found makes sense of the schedule, unless the words that it is for hold another part of it.
func (s *schedule) found(rest string, now time.Time) (Found, error) {
	if s.fault == "" {
		others := strays{said: s.said(), open: s.open(), period: s.period(), once: s.timer != nil}
		if err := others.check(rest); err != nil {
			return Found{}, err
		}
	}
	if s.timer != nil {
		c, err := s.moment(now)
		return Found{Cadence: c, Rest: rest}, err
	}
	c, err := s.cadence()
	return Found{Cadence: c, Rest: rest}, err
}

func (s *schedule) cadence() (Cadence, error) {
	if s.cron != nil {
		return Cadence{cron: s.cron, zone: cmp.Or(s.zone, time.UTC)}, nil
	}
	return s.reader.cadence()
}

// period is about how long the schedule takes to come round, or to come.
func (s *schedule) period() time.Duration {
	length := s.length + s.months*float64(31*day)
	switch {
	case length > 0:
		return time.Duration(min(length, float64(maxPeriod)))
	case s.days != 0 && s.days&(s.days-1) == 0:
		return week
	}
	return day
}

// open returns the parts that the schedule leaves to a default.
func (s *schedule) open() (open part) {
	if s.period() < day && s.nclocks == 0 {
		return 0
	}
	if s.zone == nil {
		open |= zonePart
	}
	if s.nclocks == 0 && s.cron == nil {
		open |= timePart
	}
	if s.timer != nil && !s.namesDay() || s.timer == nil && s.period() >= week && s.days == 0 && s.dates == 0 {
		open |= dayOfWeekPart | datePart
	}
	return open
}

// refuse returns the error that quotes a schedule and says what is wrong with it.
func (r *reader) refuse(why string) error {
	return fmt.Errorf("%.96q: %s", strings.TrimSpace(r.said()), why)
}
