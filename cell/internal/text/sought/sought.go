// Package sought finds some words in any text, however they are written there.
package sought

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// Fewer than fewestLetters would be found nearly everywhere.
const (
	fewestLetters = 3
	mostBytes     = 1000
)

// Words match without regard to case, to how accents are composed, to the kind and the length of white space,
// and to JSON's escapes, even where JSON is inside JSON.
type Words struct {
	plain, unescaped []byte
}

// Parse returns the words of a text. Its errors never quote it.
func Parse(text string) (Words, error) {
	if len(text) > mostBytes {
		return Words{}, fmt.Errorf("the words are %d bytes, and may be at most %d", len(text), mostBytes)
	}
	w := Words{bytes.TrimSpace(fold([]byte(text))), bytes.TrimSpace(fold(unescape([]byte(text))))}
	letters := 0
	for _, r := range string(w.unescaped) {
		switch {
		case unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana): // two of these make a name
			letters += 2
		case unicode.IsLetter(r), unicode.IsNumber(r):
			letters++
		}
	}
	if letters < fewestLetters {
		return Words{}, errors.New("the words need at least 3 letters or digits")
	}
	return w, nil
}

// In reports whether the words are in some bytes, which need not all be text.
func (w Words) In(b []byte) bool {
	if bytes.Contains(fold(b), w.plain) {
		return true
	}
	return bytes.IndexByte(b, '\\') >= 0 && bytes.Contains(fold(unescape(b)), w.unescaped)
}

// InAny reports whether the words are in one of some texts.
func (w Words) InAny(texts ...string) bool {
	for _, text := range texts {
		if w.In([]byte(text)) {
			return true
		}
	}
	return false
}

func fold(b []byte) []byte {
	folded := make([]byte, 0, len(b))
	add := func(c byte) {
		switch {
		case 'A' <= c && c <= 'Z':
			folded = append(folded, c-'A'+'a')
		case c != ' ' && (c < '\t' || c > '\r'):
			folded = append(folded, c)
		case len(folded) == 0 || folded[len(folded)-1] != ' ':
			folded = append(folded, ' ')
		}
	}
	for len(b) > 0 {
		n := beyondASCII(b)
		if n == 0 {
			add(b[0])
			b = b[1:]
			continue
		}
		for _, c := range foldUnicode(b[:n]) {
			add(c)
		}
		b = b[n:]
	}
	return folded
}

// beyondASCII returns the length of the valid characters that b begins with, and that are not ASCII.
func beyondASCII(b []byte) (n int) {
	for n < len(b) && b[n] >= utf8.RuneSelf {
		_, size := utf8.DecodeRune(b[n:])
		if size == 1 {
			break
		}
		n += size
	}
	return n
}

var folder = cases.Fold()

func foldUnicode(b []byte) []byte {
	return bytes.Map(func(r rune) rune {
		switch {
		case r == '’':
			return '\''
		case unicode.Is(unicode.Cf, r): // it cannot be seen
			return -1
		case unicode.IsSpace(r):
			return ' '
		}
		return r
	}, norm.NFKD.Bytes(folder.Bytes(norm.NFKD.Bytes(b))))
}

var (
	escape   = regexp.MustCompile(`(?:\\+u[0-9a-fA-F]{4})+|\\+[nrt]?`)
	codeUnit = regexp.MustCompile(`[0-9a-fA-F]{4}`)
)

// unescape takes any number of backslashes as one.
func unescape(b []byte) []byte {
	return escape.ReplaceAllFunc(b, func(escaped []byte) []byte {
		var units []uint16
		for _, digits := range codeUnit.FindAll(escaped, -1) {
			unit, _ := strconv.ParseUint(string(digits), 16, 16) // the pattern has checked it
			units = append(units, uint16(unit))
		}
		if units == nil && escaped[len(escaped)-1] != '\\' {
			return []byte(" ")
		}
		return []byte(string(utf16.Decode(units)))
	})
}
