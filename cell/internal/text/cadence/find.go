package cadence

import (
	"strings"
	"time"
	"unicode/utf8"
)

const (
	examples = `such as "every 5 minutes" or "every weekday at 09:00 in Europe/Oslo"`
	noLimits = `a cadence has no start, end or exceptions, and runs until it is stopped: ` +
		`write the days and times that it keeps, ` + examples
	nameTheDay = `name the day and the time, as in "every month on the last day at 09:00" or "every day at 23:00", ` +
		`or give --cadence a cron line such as "0 9 * * FRI#L"`
)

// Found is a schedule and the words around it.
type Found struct {
	Cadence Cadence
	// Rest is the words without the schedule and its stray commas, otherwise untouched.
	Rest string
}

// Find is Read for words that are known to be meant as an intention: if no schedule leads them, it takes a cadence from
// anywhere outside quotes. It takes linear time.
func Find(words string, now time.Time) (f Found, ok bool, err error) {
	if f, ok, err = Read(words, now); ok || !mayHoldCadence(words) {
		return f, ok, err
	}
	r, ok := firstCadence(words)
	if !ok {
		return Found{}, false, nil
	}
	f, err = (&schedule{reader: r}).found(join(words[:r.start], words[r.done:]), now)
	return f, true, err
}

// MentionsPeriod reports whether words have a cadence anywhere outside quotes, or begin with a word such as "monthly".
func MentionsPeriod(words string) bool {
	if !mayHoldCadence(words) {
		return false
	}
	_, found := firstCadence(words)
	first := cursorAt(words, 0)
	_, adverb := lookup(adverbs, first.token())
	return found || adverb
}

// MentionsMoment reports whether the start of words has a time such as "in 20 minutes" or "tomorrow at 9".
func MentionsMoment(words string) bool {
	for s := (scanner{cursor: cursorAt(words[:min(len(words), mentionBytes)], 0)}); s.kind != end; s.step() {
		if !s.is("in", "at", "on", "tomorrow", "tonight", "next") {
			continue
		}
		t := schedule{reader: reader{cursor: s.cursor}}
		if t.readTimer() && t.fault == "" {
			return true
		}
	}
	return false
}

// A scanner walks a text, and takes a quotation as one token.
type scanner struct {
	cursor
	before   cursor // on the token before, if there is one
	unclosed uint8  // a bit for each sort of quote that is known not to close, so that none is searched for twice
	barren   int    // no cadence begins before this offset
}

func (s *scanner) step() {
	if s.kind == mark {
		s.skipQuote()
	}
	s.before = s.cursor
	s.next()
}

func firstCadence(words string) (reader, bool) {
	for s := (scanner{cursor: cursorAt(words, 0)}); s.kind != end; s.step() {
		if r, ok := s.cadenceHere(); ok {
			return r, true
		}
	}
	return reader{}, false
}

// cadenceHere reads the cadence that begins at the cursor, if one does.
func (s *scanner) cadenceHere() (reader, bool) {
	if s.kind == mark || s.from < s.barren {
		return reader{}, false
	}
	if s.endOfEvery() {
		r := reader{cursor: s.peek().peek(), start: s.from, fault: nameTheDay}
		return r, r.every()
	}
	if s.kind != digits && !s.in(keywords) && !s.is("at", "on", "half") || !s.startsWord() || s.before.is("of") {
		return reader{}, false
	}
	r := reader{cursor: s.cursor, adjective: s.before.in(determiners)}
	if r.read() {
		return r, true
	}
	// What was no cadence from its first word is none from a later one, and a long list is not read again.
	if to := max(r.adjectivesEnd, r.done); to-s.from > maxWord || r.adjectivesEnd > s.to {
		s.barren = to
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
	if gapBefore == "" || strings.Contains(gapAfter, "\n") ||
		strings.Contains(gapAfter, ",") && !strings.ContainsAny(gapBefore, ",\n") &&
			!strings.ContainsAny(left[len(left)-1:], ".!?:;") {
		return left + gapAfter + right
	}
	return left + gapBefore + right
}

func (c *cursor) peekGlued() bool {
	next := c.peek()
	return next.kind != end && next.glued()
}
