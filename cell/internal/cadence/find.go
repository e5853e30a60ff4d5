package cadence

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

const examples = `such as "every 5 minutes" or "every weekday at 09:00 in Europe/Oslo"`

// Found is a cadence and the words around it.
type Found struct {
	Cadence Cadence
	// Rest is the words without the cadence and its stray commas, otherwise untouched.
	Rest string
}

// Find looks for a cadence in words, outside quotes. If they plainly try to give one and cannot, ok is true and err says
// what to write. It takes linear time.
func Find(words string) (f Found, ok bool, err error) {
	if !mayHoldCadence(words) {
		return Found{}, false, nil
	}
	s := scanner{cursor: cursorAt(words, 0)}
	first, ok := s.scan()
	if !ok {
		return Found{}, false, nil
	}
	if f.Cadence, err = first.cadence(); err != nil {
		return Found{}, true, err
	}
	if second, again := s.scan(); again {
		return Found{}, true, fmt.Errorf("%.64q and %.64q are two cadences: give one to an ask, or put quotes around the one that is only words",
			first.said(), second.said())
	}
	if err := s.strays.check(&first); err != nil {
		return Found{}, true, err
	}
	f.Rest = join(words[:first.start], words[first.done:])
	return f, true, nil
}

// Parse reads a text that is a cadence and nothing else.
func Parse(text string) (Cadence, error) {
	r := reader{cursor: cursorAt(text, 0)}
	if !r.read() {
		return Cadence{}, fmt.Errorf("%.64q is not a cadence: write one %s", text, examples)
	}
	c, err := r.cadence()
	if r.take("."); err == nil && r.kind != end {
		return Cadence{}, fmt.Errorf("%.64q is not part of a cadence: write one alone, %s", text[r.from:], examples)
	}
	return c, err
}

// A scanner walks a text from one cadence to the next.
type scanner struct {
	cursor
	before   string // the token before the cursor
	strays   strays
	unclosed uint8 // a bit for each sort of quote that is known not to close, so that none is searched for twice
}

func (s *scanner) scan() (reader, bool) {
	for s.kind != end {
		switch {
		case s.kind == mark:
			s.skipQuote()
		case s.endOfEvery():
			r := reader{cursor: s.peek().peek(), start: s.from}
			if r.every() {
				r.fail(`name the day and the time, as in "every month on the 1st at 09:00" or "every day at 23:00"`)
				return r, true
			}
		case (s.kind == digits || s.in(keywords) || s.is("at", "on", "half")) && s.startsWord():
			r := reader{cursor: s.cursor}
			_, r.adjective = lookup(determiners, s.before)
			if !strings.EqualFold(s.before, "of") && r.read() {
				s.cursor, s.before = r.cursor, ""
				return r, true
			}
			// What was no cadence from its first word is none from a later one, and a long list is not read again.
			if to := max(r.adjectivesEnd, r.done); to-s.from > maxWord || r.adjectivesEnd > s.to {
				s.to = max(s.to, to)
			}
		}
		s.strays.note(s.cursor)
		s.before = s.token()
		s.next()
	}
	return reader{}, false
}

// endOfEvery reports whether the cursor is on the "Friday" of "the last Friday of every month", or such a word.
func (c *cursor) endOfEvery() bool {
	if _, name := lookup(dayNames, c.token()); !name && !c.is("start", "beginning", "end", "top", "day") {
		return false
	}
	next := c.peek()
	return next.take("of") && next.is("every", "each")
}

// skipQuote stretches a token that opens a quotation to its close. An apostrophe opens none, nor does the mark in 5".
func (s *scanner) skipQuote() {
	open, _ := s.runeAt(s.from)
	for i, pair := range [...][2]rune{{'"', '"'}, {'\'', '\''}, {'`', '`'}, {'«', '»'}, {'‹', '›'}, {'「', '」'}} {
		if open != pair[0] || s.unclosed>>i&1 != 0 {
			continue
		}
		if r, size := utf8.DecodeLastRuneInString(s.text[:s.from]); size > 0 && isWordy(r) {
			return
		}
		at := s.to
		for open == '`' && strings.HasPrefix(s.text[at:], "`") {
			at++
		}
		fence := s.text[s.from:at]
		for at < len(s.text) {
			if open == '`' && strings.HasPrefix(s.text[at:], fence[:min(len(fence), 3)]) {
				s.to = len(s.text) - len(strings.TrimLeft(s.text[at:], "`"))
				return
			}
			r, size := s.runeAt(at)
			at += size
			if after, _ := s.runeAt(at); r == pair[1] && r != '`' && (r != '\'' || !isWordy(after)) {
				s.to = at
				return
			}
		}
		s.unclosed |= 1 << i
	}
}

// join closes the gap that a cadence leaves.
func join(before, after string) string {
	stray := func(r rune) bool { return isSpace(r) || plain(r) == ',' }
	left, right := strings.TrimRightFunc(before, stray), strings.TrimLeftFunc(after, stray)
	if strings.HasSuffix(left, "(") && strings.HasPrefix(right, ")") {
		before, after = left[:len(left)-1], right[1:]
		left, right = strings.TrimRightFunc(before, stray), strings.TrimLeftFunc(after, stray)
	}
	next := cursorAt(right, 0)
	stop := next.is(".", "!", "?", ":", ";") && (next.to == len(right) || !next.peekGlued())
	dash := next.is("-", "—") && !next.peekGlued()
	switch {
	case left == "" && (stop || dash):
		return strings.TrimLeftFunc(right[next.to:], isSpace)
	case left == "" || right == "":
		return left + right
	case next.is(".") && next.to == len(right):
		return left
	case stop && strings.ContainsAny(left[len(left)-1:], ".!?"):
		return left + right[next.to:]
	case stop:
		return left + right
	}
	gapBefore, gapAfter := before[len(left):], after[:len(after)-len(right)]
	if gapBefore == "" || strings.Contains(gapAfter, "\n") || strings.Contains(gapAfter, ",") && !strings.ContainsAny(gapBefore, ",\n") &&
		!strings.ContainsAny(left[len(left)-1:], ".!?:;") {
		return left + gapAfter + right
	}
	return left + gapBefore + right
}

func (c *cursor) peekGlued() bool {
	next := c.peek()
	return next.kind != end && next.glued()
}
