package cards

import (
	"cmp"
	"slices"

	"github.com/cellward/cellward/cell/world/internal/engine"
	"github.com/cellward/cellward/cell/world/internal/event"
	"github.com/cellward/cellward/cell/world/internal/limits"
	"github.com/cellward/cellward/cell/world/internal/state"
	"github.com/cellward/cellward/cell/world/internal/value"
)

type deckCard struct {
	idx, text any
	keep      bool // whoever draws it holds it until it is used
	effects   engine.Effects
}

type deckRules struct {
	id                            string
	cards                         []deckCard
	shuffled, reshuffles, consume bool
}

// A deck is one pile that everyone draws from. A card is its place in cards. Once a held
// card has been used it goes round as any other does, and is then the complement of that.
type deck struct {
	engine.BaseModule `json:"-"`
	*deckRules        `json:"-"`
	shuffler

	Pile []int            `json:"pile"` // from the top down
	Held map[string][]int `json:"held"` // by entity; a list is never changed in place
}

func compileDeck(p engine.Spec) func() engine.Module {
	r := &deckRules{
		id: p.Get("id").Text("deck"), shuffled: p.Get("shuffle").Bool(true),
		reshuffles: p.Get("reshuffle_on_empty").Bool(true), consume: p.Get("consume_on_draw").Bool(false),
	}
	for s := range p.Get("cards").Items() {
		card := deckCard{idx: float64(len(r.cards)), text: "", keep: s.Get("keep_until_used").Used(), effects: cardEffects(s)}
		if s.Has("idx") {
			card.idx = s.Get("idx").Stored()
		}
		if s.Has("text") {
			card.text = s.Get("text").Stored()
		}
		s.Ignore("id", "name")
		r.cards = append(r.cards, card)
	}
	if len(r.cards) > limits.Cards {
		p.Get("cards").Fail("Use a smaller deck.", "a deck cannot have more than %d cards", limits.Cards)
	}
	newShuffler := readShuffler(p.Get("seed"))
	return func() engine.Module { return &deck{deckRules: r, shuffler: newShuffler(), Held: map[string][]int{}} }
}

func (d *deck) Start(c *engine.Context) { d.gather(c, d.shuffled) }

// gather makes a new pile of all the cards that nobody holds.
func (d *deck) gather(c *engine.Context, shuffle bool) {
	if !c.State.Meter.Spend(len(d.cards)) {
		return
	}
	held := make([]bool, len(d.cards))
	for _, cards := range d.Held {
		for _, card := range cards {
			held[card] = true
		}
	}
	d.Pile = make([]int, 0, len(d.cards))
	for card := range d.cards {
		if !held[card] {
			d.Pile = append(d.Pile, card)
		}
	}
	if shuffle {
		d.shuffle(c, d.Pile)
	}
	slices.Reverse(d.Pile) // the last card written is the top one
}

// draw takes the top card for a holder, and says whether that keeps it.
func (d *deck) draw(c *engine.Context, holder string) (_ *deckCard, kept bool) {
	if len(d.Pile) == 0 && d.reshuffles {
		d.gather(c, true)
	}
	if len(d.Pile) == 0 {
		return nil, false
	}
	top := d.Pile[0]
	d.Pile = d.Pile[1:]
	card := &d.cards[max(top, ^top)]
	kept = card.keep && top >= 0
	if kept {
		d.Held[holder] = append(d.Held[holder], top)
	} else if !d.consume {
		d.Pile = append(d.Pile, top)
	}
	return card, kept
}

// use puts one of a holder's cards under the pile. A place below 0 counts from the end.
func (d *deck) use(c *engine.Context, holder string, place int) *deckCard {
	held := d.Held[holder]
	if place < 0 {
		place += len(held)
	}
	if place < 0 || place >= len(held) || !c.State.Meter.Spend(len(held)/limits.BytesPerUnit) {
		return nil
	}
	d.Held[holder] = without(held, place)
	if len(held) == 1 {
		delete(d.Held, holder)
	}
	d.Pile = append(d.Pile, ^held[place])
	return &d.cards[held[place]]
}

// onDeck makes an effect that takes a card from the deck that its field names, and runs that.
func onDeck(s engine.Spec, take func(c *engine.Context, d *deck, holder string) (*deckCard, bool)) engine.Effect {
	id := cmp.Or(s.Get("field").Text(""), "deck")
	return engine.OnEntity(func(c *engine.Context, _ *state.Entity) error {
		d, ok := engine.Find(c, func(d *deck) bool { return d.id == id })
		if !ok {
			return nil
		}
		card, kept := take(c, d, cmp.Or(state.ID(c.Actor), "_unowned"))
		if card == nil {
			c.Note(map[string]any{"deck": id, "drew": nil})
			return nil
		}
		engine.NoteFields(c, event.Text("deck", id), event.Any("drew", card.idx), event.Any("text", card.text))
		c.Run(card.effects)
		engine.TellFields(c, "deck_card_drawn", c.Actor, "A card is turned up.", event.Text("deck_id", id),
			event.Any("card_idx", card.idx), event.Any("text", card.text), event.Any("keep_until_used", kept))
		return nil
	})
}

func drawFromDeck(s engine.Spec) engine.Effect {
	return onDeck(s, func(c *engine.Context, d *deck, holder string) (*deckCard, bool) { return d.draw(c, holder) })
}

func useHeldCard(s engine.Spec) engine.Effect {
	return onDeck(s, func(c *engine.Context, d *deck, holder string) (*deckCard, bool) {
		return d.use(c, holder, value.Count(value.NumberOr(c.Params["card_idx"], 0), 0)), false
	})
}

func (d *deck) Glimpse(c *engine.Context, _ *engine.Perception) func() any {
	rules, remaining, held := d.deckRules, len(d.Pile), d.Held[c.Actor.ID()]
	return func() any {
		data := map[string]any{"deck_id": rules.id, "remaining": float64(remaining)}
		cards := make([]any, len(held))
		for i, card := range held {
			cards[i] = map[string]any{"text": value.Copy(rules.cards[card].text), "idx": value.Copy(rules.cards[card].idx)}
		}
		if len(cards) > 0 {
			data["your_held_cards"] = cards
		}
		return data
	}
}
