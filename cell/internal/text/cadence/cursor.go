package cadence

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

type kind uint8

const (
	end kind = iota
	letters
	digits // with any of . , : between them
	mark   // one character of any other sort
)

// A cursor stands on one token of a text. It is a value, so going back is an assignment, and moving allocates nothing.
type cursor struct {
	text     string
	kind     kind
	from, to int
	done     int // where the token before ended
}

func cursorAt(text string, offset int) cursor {
	c := cursor{text: text, to: offset}
	c.next()
	return c
}

func (c *cursor) next() {
	c.done = c.to
	r, size := c.runeAt(c.to)
	for isSpace(r) {
		c.to += size
		r, size = c.runeAt(c.to)
	}
	c.from, c.kind = c.to, kindOf(r)
	c.to += size
	for c.kind == letters || c.kind == digits {
		r, size = c.runeAt(c.to)
		if c.kind == digits && (r == '.' || r == ',' || r == ':') {
			after, n := c.runeAt(c.to + size)
			r, size = after, size+n
		}
		if kindOf(r) != c.kind {
			return
		}
		c.to += size
	}
}

func (c *cursor) runeAt(i int) (rune, int) {
	if i >= len(c.text) {
		return -1, 0
	}
	if b := c.text[i]; b < utf8.RuneSelf {
		return rune(b), 1
	}
	r, size := utf8.DecodeRuneInString(c.text[i:])
	return plain(r), size
}

// plain maps the characters that keyboards and editors put in place of ASCII ones back to those.
func plain(r rune) rune {
	switch {
	case r >= '！' && r <= '～':
		return r - '！' + '!'
	case r >= '‐' && r <= '–', r == '−':
		return '-'
	case r == '‘', r == '’', r == '‚':
		return '\''
	case r == '“', r == '”', r == '„':
		return '"'
	case r == '。':
		return '.'
	}
	return r
}

func kindOf(r rune) kind {
	switch {
	case r < 0:
		return end
	case r >= '0' && r <= '9':
		return digits
	case r|0x20 >= 'a' && r|0x20 <= 'z', r >= utf8.RuneSelf && (unicode.IsLetter(r) || unicode.IsMark(r)):
		return letters
	}
	return mark
}

func isSpace(r rune) bool {
	return unicode.IsSpace(r) || r == '\u200b' || r == '\u2060' || r == '\ufeff'
}

func isWordy(r rune) bool { return kindOf(r) == letters || kindOf(r) == digits }

func (c *cursor) token() string { return c.text[c.from:c.to] }

// glued reports whether the token follows the one before without a space.
func (c *cursor) glued() bool { return c.from == c.done }

func (c cursor) peek() cursor {
	c.next()
	return c
}

func (c *cursor) is(words ...string) bool {
	token := c.token()
	if c.kind == mark && len(token) > 1 {
		r, _ := c.runeAt(c.from)
		token = string(r)
	}
	for _, word := range words {
		if len(word) == len(token) && strings.EqualFold(word, token) {
			return true
		}
	}
	return false
}

// take passes the token if it is one of words.
func (c *cursor) take(words ...string) bool {
	ok := c.is(words...)
	if ok {
		c.next()
	}
	return ok
}

// phrase passes all of words, in order, or none.
func (c *cursor) phrase(words ...string) bool {
	ahead := *c
	for _, word := range words {
		if !ahead.take(word) {
			return false
		}
	}
	*c = ahead
	return true
}

// oneOf passes the first of some phrases that is there.
func (c *cursor) oneOf(phrases [][]string) bool {
	return slices.ContainsFunc(phrases, func(words []string) bool { return c.phrase(words...) })
}

// joiners make one word of two, as in a file name, an address or a possessive.
const joiners = "-_/\\.'@="

// startsWord reports whether the token is not the tail of a longer word.
func (c *cursor) startsWord() bool {
	r, size := utf8.DecodeLastRuneInString(c.text[:c.from])
	if size > 0 && strings.ContainsRune(joiners, plain(r)) {
		r, size = utf8.DecodeLastRuneInString(c.text[:c.from-size])
	}
	return size == 0 || !isWordy(plain(r))
}

// endedWord reports whether the token before was not the head of a longer word.
func (c *cursor) endedWord() bool {
	r, size := c.runeAt(c.done)
	if size > 0 && strings.ContainsRune(joiners, r) {
		r, _ = c.runeAt(c.done + size)
	}
	return !isWordy(r)
}

// atBreak reports whether a clause ends before the token.
func (c *cursor) atBreak() bool {
	return c.kind == end || c.kind == mark && c.endedWord() || strings.Contains(c.text[c.done:c.from], "\n")
}

// lookup finds a word, in any case, in a table whose keys are lower case.
func lookup[T any](table map[string]T, word string) (value T, ok bool) {
	var lower [maxWord]byte
	if len(word) > len(lower) {
		return value, false
	}
	for i := range len(word) {
		lower[i] = word[i]
		if word[i] >= 'A' && word[i] <= 'Z' {
			lower[i] |= 0x20
		}
	}
	value, ok = table[string(lower[:len(word)])]
	return value, ok
}

func (c *cursor) in(set map[string]bool) bool {
	_, ok := lookup(set, c.token())
	return ok
}

// numeral splits a token of digits at its first separator: "9.30" is 9, '.', and 30 in two places. Commas between
// thousands are passed over, and places is -1 if there is a second separator.
func (c *cursor) numeral() (whole float64, sep rune, part float64, places int) {
	for _, r := range c.token() {
		r = plain(r)
		switch {
		case kindOf(r) != digits && sep != 0:
			return whole, sep, part, -1
		case kindOf(r) != digits:
			sep = r
		case sep == 0:
			whole = whole*10 + float64(r-'0')
		default:
			part, places = part*10+float64(r-'0'), places+1
		}
		if sep == ',' && places == 3 && whole > 0 {
			whole, sep, part, places = whole*1000+part, 0, 0, 0
		}
	}
	return whole, sep, part, places
}
