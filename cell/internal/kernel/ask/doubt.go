package ask

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/cell/internal/text/cadence"
	"github.com/cellward/cellward/cell/internal/text/spell"
	"github.com/cellward/cellward/did/token"
	"github.com/cellward/cellward/raftstore"
)

// This file notices words with no address that were nearly an address or a phrase. They are refused with a suggestion,
// since the librarian would answer them with whatever note it had.

const (
	nearPhraseBytes = 256 // the longest words that are taken for a misspelt phrase
	nearPhraseWords = 5   // how many of them may have the slip
)

// openers come before a comma or a colon in ordinary speech, so none is taken for a misspelt name.
var openers = wordSet(`hello hi hey yes yeah yep no nope ok okay thanks please sorry well so now also and but then note
	notes first second next last finally today tomorrow again anyway actually however good great fine right sure wait
	look listen dear question update fyi btw todo urgent error warning done here there`)

// hails may come before a name, as in "hey clerk, pay it" and "stop, clerk".
var hails = wordSet("hey hi hello dear ok okay stop")

// doubt returns why words with no address should not be taken as they are, or "".
func (m *Manager) doubt(tx *raftstore.Tx, scope token.Scope, words string) string {
	meant := m.meantAddress(tx, scope, words)
	if meant == "" {
		meant = m.meantPhrase(words)
	}
	if meant == "" {
		return ""
	}
	return fmt.Sprintf("%s If not, begin with “%s,” to have the words taken as they are", meant, m.Bodies.Default())
}

// meantAddress suggests "clerk," for "clerc, pay it" and for "clerk pay it". It names only what a level can reach.
func (m *Manager) meantAddress(tx *raftstore.Tx, scope token.Scope, words string) string {
	first, at := opening(words)
	s := scanner{text: words, at: at}
	hailed := hails[first]
	if hailed {
		s.word()
		s.skip(func(r rune) bool { return blank(r) || r == ',' || r == '!' })
	}
	name := s.letters(LabelBytes)
	spaced := s.skip(blank)
	setOff := s.take(",:;、،") || spaced && s.take("-–—")
	rest := words[s.at:]
	asks := cadence.BeginsWithOrder(rest) || cadence.Leads(rest) || isOnly(rest, "stop") ||
		first == "stop" && isOnly(rest, "")
	if name == "" || openers[name] || !setOff && !asks || hailed && name == m.Bodies.Default() {
		return ""
	}
	names := append(m.Bodies.Names(tx, scope), Planner, Toolkeeper, Kernel)
	if slices.Contains(names, name) {
		return fmt.Sprintf("did you mean to ask %s? Then begin with “%[1]s,”.", name)
	}
	shortest := 3 // one slip makes any name of two letters
	if !setOff {
		shortest = 5 // and with no comma, a short word is likelier to be itself
	}
	near := spell.Nearest(name, names)
	if near == "" || hailed || len(name) < shortest || !setOff && name == near+"s" {
		return ""
	}
	return fmt.Sprintf("there is no body named %s; did you mean %s?", rpc.Quote(name), near)
}

// isOnly reports whether words are one word, or none, but for courtesies and the mark at their end.
func isOnly(words, word string) bool {
	return len(words) <= nearPhraseBytes && strings.EqualFold(Tidy(words), word)
}

// meantPhrase suggests the phrase that some words would be, but for one misspelt word near their start.
func (m *Manager) meantPhrase(words string) string {
	if len(words) > nearPhraseBytes {
		return ""
	}
	typed := strings.Fields(Tidy(words))
	for i, word := range typed[:min(len(typed), nearPhraseWords)] {
		word = strings.ToLower(word)
		near := spell.Nearest(word, m.vocabulary)
		if near == "" || !isSlip(word, near, i == 0) {
			continue
		}
		mended := slices.Clone(typed)
		mended[i] = near
		// "forgot my password" is no misspelt order to the librarian.
		if p, _ := m.match("", "", strings.Join(mended, " ")); p != nil && (p.Do != nil || near == "remember") {
			return fmt.Sprintf("did you mean “%s” for “%s”, as in “%s”?", near, word, p.Say)
		}
	}
	return ""
}

// isSlip reports whether a word that is near one of the phrases' own is likelier a slip than a word in its own right.
// A short first word is easily another ("best" and "rest"), and many phrases take anything after it.
func isSlip(word, near string, first bool) bool {
	if !first {
		return len(near) > 3 || isAnagram(word, near)
	}
	ending, inflected := strings.CutPrefix(word, near)
	if inflected && (ending == "s" || ending == "d" || ending == "ed") {
		return false
	}
	return len(near) > 5 || isAnagram(word, near)
}

func isAnagram(a, b string) bool {
	x, y := []byte(a), []byte(b)
	slices.Sort(x)
	slices.Sort(y)
	return slices.Equal(x, y)
}

// learnWords adds those of a phrase to the vocabulary in which slips are looked for.
func (m *Manager) learnWords(p *Phrase) {
	for word := range strings.FieldsSeq(Bare(p.Say + " " + p.Opens)) {
		if !slices.Contains(m.vocabulary, word) {
			m.vocabulary = append(m.vocabulary, word)
		}
	}
}
