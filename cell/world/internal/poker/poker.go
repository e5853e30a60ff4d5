// Package poker ranks hands of ordinary playing cards, which are written as "10♠" or "As".
package poker

import (
	"math/bits"
	"slices"
	"strings"
	"unicode/utf8"
)

var (
	suits = []string{"♠", "♥", "♦", "♣"}
	ranks = []string{"2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K", "A"}
)

const lowest, ace = 2, 14

var deck = func() (cards []any) {
	for _, suit := range suits {
		for _, rank := range ranks {
			cards = append(cards, rank+suit)
		}
	}
	return cards
}()

// Deck returns a new list of the 52 cards, by suit and then from the two up.
func Deck() []any { return slices.Clone(deck) }

// The kinds of hand, from the worst.
const (
	highCard = iota
	pair
	twoPairs
	threeOfAKind
	straight
	flush
	fullHouse
	fourOfAKind
	straightFlush
)

// A rankSet has bit r set if it holds the rank r.
type rankSet uint16

// top returns the highest n ranks of the set, or as many as it has.
func (s rankSet) top(n int) (found []int) {
	for ; s != 0 && len(found) < n; s = s.without(found[len(found)-1]) {
		found = append(found, bits.Len16(uint16(s))-1)
	}
	return found
}

func (s rankSet) without(rank int) rankSet { return s &^ (1 << rank) }

func (s rankSet) count() int { return bits.OnesCount16(uint16(s)) }

// run returns the top rank of the set's best five in a row, or 0. An ace may be low.
func (s rankSet) run() int {
	const five = 0b11111
	s |= s >> ace << 1
	for high := ace; high >= 5; high-- {
		if s>>(high-4)&five == five {
			return high
		}
	}
	return 0
}

// A hand is some cards, sorted two ways.
type hand struct {
	atLeast [5]rankSet // by how many there are of the rank
	bySuit  [4]rankSet
}

// add counts a card. What is not a card counts for nothing.
func (h *hand) add(card any) {
	text, _ := card.(string)
	text = strings.TrimSuffix(strings.TrimSpace(text), "\uFE0F") // which makes a suit an emoji
	_, width := utf8.DecodeLastRuneInString(text)
	face, mark := strings.ToUpper(text[:len(text)-width]), strings.ToUpper(text[len(text)-width:])
	if face == "T" {
		face = "10"
	}
	rank := slices.Index(ranks, face)
	if rank < 0 {
		return
	}
	bit := rankSet(1) << (rank + lowest)
	for n := 1; n < len(h.atLeast); n++ {
		if h.atLeast[n]&bit == 0 {
			h.atLeast[n] |= bit
			break
		}
	}
	if suit := max(slices.Index(suits, mark), strings.Index("SHDC", mark)); suit >= 0 {
		h.bySuit[suit] |= bit
	}
}

// Score ranks the best five of some cards, so that the better hand has the higher
// score. The thousands give the kind of hand, the rest of the whole part its first
// deciding rank, and the fraction the ranks that break ties.
func Score(hole, shared []any) float64 {
	var h hand
	for _, card := range hole {
		h.add(card)
	}
	for _, card := range shared {
		h.add(card)
	}
	best := h.byRank()
	for _, suited := range h.bySuit {
		if high := suited.run(); high > 0 {
			best = max(best, score(straightFlush, high))
		} else if suited.count() >= 5 {
			best = max(best, score(flush, suited.top(5)...))
		}
	}
	return best
}

// byRank scores the hand without regard to suits.
func (h *hand) byRank() float64 {
	all, pairs := h.atLeast[1], h.atLeast[2]
	// led scores a hand in which a group of one rank leads, and some of the others follow.
	led := func(kind int, groups, others rankSet, n int) float64 {
		first := groups.top(1)
		return score(kind, append(first, others.without(first[0]).top(n)...)...)
	}
	switch {
	case h.atLeast[4] != 0:
		return led(fourOfAKind, h.atLeast[4], all, 1)
	case h.atLeast[3] != 0 && pairs.count() > 1:
		return led(fullHouse, h.atLeast[3], pairs, 1)
	case all.run() > 0:
		return score(straight, all.run())
	case h.atLeast[3] != 0:
		return led(threeOfAKind, h.atLeast[3], all, 2)
	case pairs.count() > 1:
		two := pairs.top(2)
		return score(twoPairs, append(two, all.without(two[0]).without(two[1]).top(1)...)...)
	case pairs != 0:
		return led(pair, pairs, all, 3)
	}
	return score(highCard, all.top(5)...)
}

func score(kind int, deciding ...int) float64 {
	total, weight := 1000*float64(kind), 1.0
	for _, rank := range deciding {
		total += float64(rank) * weight // which is exact, so it cannot matter whether it is fused
		weight /= 16
	}
	return total
}
