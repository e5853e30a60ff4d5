package cards

import (
	"slices"
	"strings"

	"github.com/cellward/cellward/cell/world/internal/engine"
	"github.com/cellward/cellward/cell/world/internal/limits"
	"github.com/cellward/cellward/cell/world/internal/poker"
	"github.com/cellward/cellward/cell/world/internal/pyrand"
	"github.com/cellward/cellward/cell/world/internal/state"
)

// The phase handlers that move playing cards between the list properties of entities.

// A pile is a list property of one entity.
type pile struct{ entity, property string }

func readDeckPile(p engine.Spec) pile {
	return pile{p.Get("deck_entity").Text("deck"), p.Get("deck_property").Text("cards")}
}

func readCommunityPile(p engine.Spec, entity string) pile {
	return pile{p.Get("community_entity").Text(entity), p.Get("community_property").Text("community_cards")}
}

// lookFor finds an entity by its id, or else its name, or else a part of its id.
func lookFor(s *state.State, name string) *state.Entity {
	if e := s.Entity(name); e != nil || name == "" {
		return e
	}
	name = strings.ToLower(name)
	all := s.Entities()
	s.Meter.Spend(limits.EffectCost * len(all))
	i := slices.IndexFunc(all, func(e *state.Entity) bool { return strings.ToLower(e.Name()) == name })
	if i < 0 {
		i = slices.IndexFunc(all, func(e *state.Entity) bool { return strings.Contains(strings.ToLower(e.ID()), name) })
	}
	if i < 0 {
		return nil
	}
	return all[i]
}

// cardsOf returns an entity's list, which must not be modified. e may be nil.
func cardsOf(e *state.Entity, property string) []any {
	if e == nil {
		return nil
	}
	cards, _ := e.Get(property).([]any)
	return cards
}

// lay sets an entity's list. e may be nil, and then nothing is set.
func lay(s *state.State, e *state.Entity, property string, cards ...[]any) error {
	if e == nil {
		return nil
	}
	list := cards[0]
	if len(cards) > 1 {
		list = slices.Concat(cards...)
	}
	_, err := s.Set(e, property, list)
	return err
}

// playersOf returns the living entities of a type or, if there are none, the living agents.
func playersOf(s *state.State, kind string) []*state.Entity {
	if players := s.Living(kind); len(players) > 0 {
		return players
	}
	return s.Agents()
}

func report(c *engine.Context, actor *state.Entity, handler, narrative string, data map[string]any) {
	data["handler"] = handler
	c.Tell("phase_handler", actor, narrative, data)
}

func readCount(s engine.Spec, fallback int) int {
	n := s.Int(fallback)
	if n < 0 {
		s.Fail("Write 0 or more.", "a count cannot be negative")
	}
	return n
}

func resetDeck(p engine.Spec) engine.Handler {
	deck, community := readDeckPile(p), readCommunityPile(p, "")
	kind, hand := p.Get("target_type").TypeName(), p.Get("hand_property").Text("hand")
	return func(c *engine.Context) error {
		holder, cards := lookFor(c.State, deck.entity), poker.Deck()
		if err := lay(c.State, holder, deck.property, cards); err != nil {
			return err
		}
		if err := lay(c.State, lookFor(c.State, community.entity), community.property, nil); err != nil {
			return err
		}
		for _, e := range c.State.Living(kind) {
			if err := lay(c.State, e, hand, nil); err != nil {
				return err
			}
		}
		if holder != nil {
			report(c, nil, "reset_deck", "The deck is whole again.", map[string]any{"cards": len(cards)})
		}
		return nil
	}
}

func cardDeal(p engine.Spec) engine.Handler {
	deck, count := readDeckPile(p), readCount(p.Get("count"), 2)
	kind, hand := p.Get("recipient_type").TypeName(), p.Get("hand_property").Text("hand")
	return func(c *engine.Context) error {
		holder := lookFor(c.State, deck.entity)
		if holder == nil {
			c.Tell("phase_handler_error", nil, "There is no deck to deal from.",
				map[string]any{"handler": "card_deal", "error": "deck_not_found"})
			return nil
		}
		cards := slices.Clone(cardsOf(holder, deck.property))
		if len(cards) == 0 {
			cards = poker.Deck()
			pyrand.Shuffle(c.Rand, cards)
		}
		pyrand.Shuffle(c.Rand, cards)
		players := playersOf(c.State, kind)
		for _, e := range players {
			n := min(count, len(cards))
			if err := lay(c.State, e, hand, cardsOf(e, hand), cards[:n]); err != nil {
				return err
			}
			cards = cards[n:]
		}
		if err := lay(c.State, holder, deck.property, cards); err != nil {
			return err
		}
		for _, e := range players {
			report(c, e, "card_deal", e.Name()+" is dealt cards.", map[string]any{"entity": e.ID(), "cards_dealt": count})
		}
		return nil
	}
}

func communityCards(p engine.Spec) engine.Handler {
	deck, community, count := readDeckPile(p), readCommunityPile(p, "table"), readCount(p.Get("count"), 3)
	return func(c *engine.Context) error {
		holder, table := lookFor(c.State, deck.entity), lookFor(c.State, community.entity)
		if holder == nil {
			return nil
		}
		cards := cardsOf(holder, deck.property)
		turned := cards[:min(count, len(cards))]
		if err := lay(c.State, holder, deck.property, cards[len(turned):]); err != nil {
			return err
		}
		if err := lay(c.State, table, community.property, cardsOf(table, community.property), turned); err != nil {
			return err
		}
		data := map[string]any{"cards": turned}
		if table != nil {
			engine.Withhold(data, table, community.property, "cards")
		}
		report(c, nil, "community_cards", "Cards are laid on the table.", data)
		return nil
	}
}
