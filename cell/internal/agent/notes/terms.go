package notes

import (
	"iter"
	"strings"
	"unicode"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"
	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

const termBytes = 64

// Terms are stored in the index. A change to how they are made needs a migration.

// commonWords carry the shape of a question and none of its subject.
var commonWords = setOf(`a an the and or but if so than then not no
		i me my we us our you your he him his she her it its they them their this that these those there here
		am is are was were be been being do does did has have had can could shall should will would might must
		what which who whom whose when where why how about at by for from in into of on to with as
		any some anything something tell know recall remember please s t d ll m re ve`)

// terms returns the words of a text as they are indexed: without case or
// accents, stemmed as English, and without the common ones. Scripts that are
// written without spaces give each pair of neighbouring characters.
func terms(text string) []string {
	var found []string
	for word := range words(text) {
		for _, run := range split(word, unspaced) {
			found = appendTerms(found, run)
		}
	}
	return found
}

// words yields the words of a text, folded.
func words(text string) iter.Seq[[]rune] {
	between := func(r rune) bool { return !unicode.In(r, unicode.L, unicode.N, unicode.M) }
	return func(yield func([]rune) bool) {
		for word := range strings.FieldsFuncSeq(fold(text), between) {
			if !yield([]rune(word)) {
				return
			}
		}
	}
}

// split parts a word wherever its letters begin or cease to be of a kind.
func split(word []rune, ofKind func(rune) bool) (runs [][]rune) {
	for len(word) > 0 {
		end := 1
		for end < len(word) && ofKind(word[end]) == ofKind(word[0]) {
			end++
		}
		runs, word = append(runs, word[:end]), word[end:]
	}
	return runs
}

// pairs returns each two neighbouring characters, or the only one.
func pairs(run []rune) (found []string) {
	for i := range max(len(run)-1, 1) {
		found = append(found, string(run[i:min(i+2, len(run))]))
	}
	return found
}

func clip(term string) string { return strings.ToValidUTF8(term[:min(len(term), termBytes)], "") }

func appendTerms(found []string, run []rune) []string {
	if unspaced(run[0]) {
		return append(found, pairs(run)...)
	}
	word := string(run)
	if commonWords[word] {
		return found
	}
	if len(word) > termBytes {
		return append(found, clip(word))
	}
	env := snowballstem.NewEnv(word)
	english.Stem(env)
	return append(found, env.Current())
}

// fold removes case, width, accents and invisible marks.
func fold(text string) string {
	plain := strings.Map(func(r rune) rune {
		if '\u0300' <= r && r <= '\u036f' || unicode.Is(unicode.Cf, r) && r != '\u200b' {
			return -1
		}
		return r
	}, norm.NFKD.String(cases.Fold().String(norm.NFKD.String(text))))
	return norm.NFC.String(plain)
}

func unspaced(r rune) bool {
	const firstThai = '\u0e00' // none of these scripts comes before it
	return r == 'ー' || r >= firstThai &&
		unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai, unicode.Lao, unicode.Khmer)
}
