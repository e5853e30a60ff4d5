package ask

import (
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// A Reading is how some text begins.
type Reading struct {
	Body    string // empty if the text names none
	Cell    string // empty if the text names none
	Kind    string // empty unless a prefix such as "objective:" gives it
	WordsAt int    // the byte offset of what follows the address and the prefix
}

// Read finds the address that text begins with, and the kind's prefix before or
// after it. "name@cell", "@name" and "@name@cell" always are an address. "name,"
// and "name:" are one only if isBody says so, which keeps "hello, world" plain
// words. Case, width and the kind of space make no difference.
func Read(text string, isBody func(name string) bool) Reading {
	kind, at := readPrefix(scanner{text, 0})
	r := readAddress(scanner{text, at}, isBody)
	r.Kind, r.WordsAt = kind, max(r.WordsAt, at)
	if kind == "" && r.Body != "" {
		r.Kind, r.WordsAt = readPrefix(scanner{text, r.WordsAt})
	}
	return r
}

func readPrefix(s scanner) (kind string, end int) {
	start := s.at
	s.skip(blank)
	kind = s.keyword()
	s.skip(blank)
	if !slices.Contains(kinds, kind) || !s.take(":") {
		return "", start
	}
	return kind, s.at
}

func readAddress(s scanner, isBody func(name string) bool) Reading {
	s.skip(blank)
	marked := s.take("@")
	r := Reading{Body: s.name()}
	if s.take("@") {
		r.Cell = s.name()
		if r.Cell == "" {
			return Reading{}
		}
	}
	certain := marked || r.Cell != ""
	spaced := s.skip(blank)
	switch {
	case r.Body == "":
		return Reading{}
	case s.take(",:、،"):
		if !certain && !isBody(r.Body) {
			return Reading{}
		}
	case !certain:
		return Reading{}
	case spaced || s.done():
	case s.take(".!?;") && (s.done() || s.skip(blank)):
	default: // such as an e-mail address
		return Reading{}
	}
	r.WordsAt = s.at
	return r
}

// Words returns what follows the address in text, without the space around it.
func Words(text string, wordsAt int) string { return strings.TrimFunc(text[wordsAt:], blank) }

// blank is true of white space and of the invisible marks that editors and chat
// programs put beside it. The joiners are not among them: emoji need those.
func blank(r rune) bool {
	return unicode.IsSpace(r) || strings.ContainsRune("\ufeff\u200b\u200e\u200f\u2060", r)
}

type scanner struct {
	text string
	at   int
}

func (s *scanner) done() bool { return s.at == len(s.text) }

// next consumes one character if its plain form satisfies want, and returns that form.
func (s *scanner) next(want func(rune) bool) (rune, bool) {
	r, size := utf8.DecodeRuneInString(s.text[s.at:])
	if r >= utf8.RuneSelf {
		if plain := norm.NFKC.String(string(r)); utf8.RuneCountInString(plain) == 1 {
			r, _ = utf8.DecodeRuneInString(plain)
		}
	}
	if size == 0 || !want(r) {
		return 0, false
	}
	s.at += size
	return r, true
}

func (s *scanner) take(oneOf string) bool {
	_, ok := s.next(func(r rune) bool { return strings.ContainsRune(oneOf, r) })
	return ok
}

func (s *scanner) skip(want func(rune) bool) (skipped bool) {
	for {
		if _, ok := s.next(want); !ok {
			return skipped
		}
		skipped = true
	}
}

// name consumes a word, in lower case. It takes letters that no name may have,
// so that a misspelt address is reported rather than read as plain words.
func (s *scanner) name() string { return s.letters(math.MaxInt) }

// keyword consumes no more of a word than it takes to tell it from those that the
// kernel looks for. Text in a script without spaces is all one word.
func (s *scanner) keyword() string { return s.letters(keywordBytes) }

func (s *scanner) letters(most int) string {
	var name strings.Builder
	for name.Len() <= most {
		r, ok := s.next(func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_' || r == '-' })
		if !ok {
			break
		}
		name.WriteRune(unicode.ToLower(r))
	}
	return name.String()
}

// word consumes the next word and what separates it from the one before.
func (s *scanner) word() string {
	s.skip(func(r rune) bool { return blank(r) || r == ',' })
	return s.keyword()
}

// opening returns the first word of a request that is not mere courtesy, and
// the byte offset at which it begins.
func opening(words string) (word string, at int) {
	s := scanner{text: words}
	for {
		s.skip(func(r rune) bool { return blank(r) || r == ',' })
		at = s.at
		word = s.keyword()
		switch word {
		case "please", "kindly":
		case "can", "could", "would", "will":
			if s.word() != "you" {
				return word, at
			}
		default:
			return word, at
		}
	}
}

var straightQuotes = strings.NewReplacer("‘", "'", "’", "'", "‚", "'", "“", `"`, "”",
	`"`, "„", `"`, "«", `"`, "»", `"`, "‹", "'", "›", "'")

// Tidy returns words with plain characters, straight quotes and single spaces,
// and without the courtesies around them or the mark that ends them.
func Tidy(words string) string {
	_, at := opening(words)
	tidy := strings.Join(strings.FieldsFunc(straightQuotes.Replace(norm.NFKC.String(words[at:])), blank), " ")
	tidy = unended(tidy)
	if cut := len(tidy) - len(" please"); cut > 0 && strings.EqualFold(tidy[cut:], " please") {
		tidy = unended(strings.TrimRight(tidy[:cut], ", "))
	}
	return tidy
}

// unended returns words without the marks that end a sentence.
func unended(words string) string {
	const marks = "!?。 "
	words = strings.TrimRight(words, marks)
	// A full stop, but not the "." or ".." of a path.
	if rest, ok := strings.CutSuffix(words, "."); ok && strings.TrimRight(rest, "./ ") == rest {
		return strings.TrimRight(rest, marks)
	}
	return words
}
