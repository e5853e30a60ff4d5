package poker

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func scoreOf(cards string) float64 {
	var hand []any
	for card := range strings.FieldsSeq(cards) {
		hand = append(hand, card)
	}
	return Score(hand, nil)
}

func TestEachHandBeatsTheOneBefore(t *testing.T) {
	worse := ""
	for _, hand := range []string{
		"7♠ 5♥ 4♦ 3♣ 2♠", "A♠ K♥ Q♦ J♣ 8♠", "As Kh Qd Jc 9s", "3♠ 3♥ A♦ K♣ Q♠", "A♠ A♥ 4♦ 3♣ 2♠", "A♠ A♥ 5♦ 3♣ 2♠",
		"3♠ 3♥ 2♦ 2♣ A♠", "4♠ 4♥ 2♦ 2♣ 3♠", "2♠ 2♥ 2♦ 4♣ 3♠", "A♠ 2♥ 3♦ 4♣ 5♠", "2♥ 3♦ 4♣ 5♠ 6♠",
		"2♠ 3♠ 4♠ 5♠ 7♠ 6♥", "2♠ 2♥ 2♦ A♣ A♠", "3♠ 3♥ 3♦ 2♣ 2♠", "2♠ 2♥ 2♦ 2♣ 3♠", "A♦ 2♦ 3♦ 4♦ 5♦", "T♣ J♣ Q♣ K♣ A♣",
	} {
		if scoreOf(hand) <= scoreOf(worse) {
			t.Errorf("%s does not beat %s", hand, worse)
		}
		worse = hand
	}
}

func TestSevenCardsScoreAsTheirBestFive(t *testing.T) {
	r, cards := rand.New(rand.NewPCG(1, 1)), Deck()
	for range 3000 {
		r.Shuffle(len(cards), func(i, j int) { cards[i], cards[j] = cards[j], cards[i] })
		best := 0.0
		for i := range 7 {
			for j := range i {
				best = max(best, Score(append(cards[:j:j], cards[j+1:i]...), cards[i+1:7]))
			}
		}
		if got := Score(cards[:2], cards[2:7]); got != best {
			t.Fatalf("%v scores %v, and its best five %v", cards[:7], got, best)
		}
	}
}
