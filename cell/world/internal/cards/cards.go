// Package cards holds the deck and hand modules, and the phase handlers that deal and
// judge ordinary playing cards.
package cards

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/cellward/cellward/cell/world/internal/engine"
	"github.com/cellward/cellward/cell/world/internal/pyrand"
	"github.com/cellward/cellward/cell/world/internal/value"
)

// Register adds the modules, their effects and the handlers to a registry.
func Register(r *engine.Registry) error {
	return errors.Join(
		r.Modules.Register("deck", compileDeck),
		r.Modules.Register("hand", compileHands),
		r.Effects.RegisterAll(map[string]func(engine.Spec) engine.Effect{
			"draw_from_deck": drawFromDeck, "use_held_card": useHeldCard,
			"draw_to_hand": drawToHand, "discard_from_hand": discardFromHand, "play_card": playCard, "pass_card": passCard,
		}),
		r.Phases.RegisterAll(map[string]func(engine.Spec) engine.Handler{
			"reset_deck": resetDeck, "card_deal": cardDeal, "community_cards": communityCards,
			"collect_antes": collectAntes, "poker_showdown": pokerShowdown,
		}),
	)
}

// cardSize is what one card in a pile adds to the state's size.
const cardSize = 8

// A shuffler shuffles by the run's stream, unless its module has a seed of its own.
type shuffler struct {
	Own *pyrand.Rand `json:"generator,omitempty"`
}

func readShuffler(seed engine.Spec) func() shuffler {
	if !seed.Present() {
		return func() shuffler { return shuffler{} }
	}
	x := seed.Number(0)
	if !value.Whole(x) || math.Abs(x) > 1<<53 {
		seed.Fail("Write a whole number.", "a seed must be a whole number within 2^53")
	}
	return func() shuffler { return shuffler{pyrand.NewSigned(int64(x))} }
}

func (s shuffler) shuffle(c *engine.Context, pile []int) {
	if c.State.Meter.Spend(2 * len(pile)) {
		pyrand.Shuffle(cmp.Or(s.Own, c.Rand), pile)
	}
}

// cardEffects reads what a card does. A card may have any other keys, for people to read.
func cardEffects(card engine.Spec) engine.Effects {
	effects := card.Get("effect")
	if !effects.Used() {
		effects = card.Get("effects")
	}
	if _, isText := effects.AsText(); isText || !effects.Used() {
		return engine.Effects{}
	}
	return effects.Effects()
}

// without returns a new list that lacks one item.
func without(cards []int, i int) []int { return slices.Concat(cards[:i], cards[i+1:]) }
