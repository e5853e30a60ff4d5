package cadence

import (
	"fmt"
	"time"
)

// Parse reads a text that is a cadence or a cron line and nothing else. It also reads back the String of a timer.
func Parse(text string) (Cadence, error) {
	s, err := parseSchedule(text)
	if err != nil {
		return Cadence{}, err
	}
	if s.timer == nil {
		return s.cadence()
	}
	if s.timer.date.year == 0 {
		return Cadence{}, notACadence(text)
	}
	return s.moment(time.Time{})
}

// For reads a schedule that is given apart from the words that it is for, and which may be a timer. As Read does, it
// refuses words that hold another part of the schedule.
func For(text, words string, now time.Time) (Cadence, error) {
	s, err := parseSchedule(text)
	if err != nil {
		return Cadence{}, err
	}
	f, err := s.found(words, now)
	return f.Cadence, err
}

// ForDuty reads the cadence of an agent's duty, whose first word may be left out, as in "5 minutes". A duty's words
// are instructions of any length, so they are refused only if they give a day, a time or a zone that the cadence lacks.
func ForDuty(text, words string) (Cadence, error) {
	s, err := parseSchedule(text)
	if _, whole := firstCadence(text); !whole && !looksLikeCron(text) && (err != nil || s.timer != nil) {
		s, err = parseSchedule("every " + text)
	}
	if err != nil {
		return Cadence{}, err
	}
	c, err := s.cadence()
	if err != nil {
		return Cadence{}, err
	}
	return c, strays{said: s.said(), open: s.open(), onlyOpen: true}.check(words)
}

func parseSchedule(text string) (*schedule, error) {
	if looksLikeCron(text) {
		return readCron(text)
	}
	start := cursorAt(text, 0)
	start.take("@") // as in cron's "@every 5m"
	s, ok := readSchedule(start)
	if !ok {
		return nil, notACadence(text)
	}
	after := s.cursor
	after.take(".")
	if s.fault == "" && after.kind != end {
		return nil, fmt.Errorf("%.64q is not part of a cadence: write one alone, %s", text[after.from:], examples)
	}
	return s, nil
}

func notACadence(text string) error {
	return fmt.Errorf(`%.64q is not a cadence: write one %s, or a cron line such as "0 9 * * 1-5"`, text, examples)
}
