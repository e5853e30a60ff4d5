package cadence

import "fmt"

// strays are words that stand apart from a cadence and read as part of its schedule. To pass over them in silence would
// run an ask when its author did not mean it to.
type strays struct {
	time    string // "at 5pm"
	limit   string // "until Friday", "on weekdays"
	hours   string // "between 9 and 5"
	lasting string // "for 10 minutes"
	length  float64
}

func (s *strays) note(c cursor) {
	from := c.from
	switch {
	case c.take("at"):
		if t, ok := c.clock(); ok && (t.plain || c.atBreak()) {
			s.time = c.text[from:c.done]
		}
	case c.take("until", "till", "except", "starting"):
		c.take("on", "at", "next", "from")
		if c.speaksOfTime(false) {
			s.limit = c.text[from:c.done]
		}
	case c.take("on"):
		if _, name := lookup(dayNames, c.token()); name && c.in(keywords) {
			s.limit = c.text[from:c.to]
		}
	case c.take("between"):
		if t, ok := c.clock(); ok && !t.wrong && c.take("and") {
			if t, ok = c.clock(); ok && !t.wrong && (t.plain || from == 0) {
				s.hours = c.text[from:c.done]
			}
		}
	case c.take("for"):
		if r := (reader{cursor: c}); r.amounts() && r.atBreak() {
			s.lasting, s.length = c.text[from:r.done], r.length
		}
	}
}

func (s *strays) check(r *reader) error {
	often := r.length > 0 && r.length < float64(day)
	limit := s.limit
	switch {
	case s.time != "" && r.nclocks == 0 && !often:
		return fmt.Errorf(`%.64q stands apart from %.64q: write them together, as in "every day at 09:00", or put quotes around the time if it is only words`,
			s.time, r.said())
	case often && s.hours != "":
		limit = s.hours
	case r.length > 0 && s.length > r.length:
		limit = s.lasting
	}
	if limit != "" {
		return fmt.Errorf("%.64q cannot narrow %.64q, which runs until it is stopped: leave it out, or put quotes around it if it is only words", limit, r.said())
	}
	return nil
}
