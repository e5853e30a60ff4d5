package cards

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/cellward/cellward/cell/world/internal/engine"
	"github.com/cellward/cellward/cell/world/internal/event"
	"github.com/cellward/cellward/cell/world/internal/limits"
	"github.com/cellward/cellward/cell/world/internal/state"
	"github.com/cellward/cellward/cell/world/internal/value"
)

type handCard struct {
	id      string
	written map[string]any
	logged  event.Fields // the same
	effects engine.Effects
}

type handRules struct {
	id                     string
	catalog                []handCard
	startingDeck           []int
	startingHand, mostHeld int
}

// hands is the hand module: a deck, a hand and a discard pile for each agent. A card is
// its place in the catalog.
type hands struct {
	engine.BaseModule `json:"-"`
	*handRules        `json:"-"`
	shuffler

	Dealt   bool      `json:"dealt"`
	Players []*player `json:"players"`
}

type player struct {
	ID       string `json:"id"`
	Hand     []int  `json:"hand"` // never changed in place, so that a perception can hold it
	Deck     []int  `json:"deck"` // from the bottom up
	Discards []int  `json:"discards"`
}

func compileHands(p engine.Spec) func() engine.Module {
	r := &handRules{
		id: p.Get("id").Text("hand"), startingHand: p.Get("starting_hand").Int(0),
		mostHeld: p.Get("max_hand_size").Int(math.MaxInt32),
	}
	places, ids := map[string]int{}, []string{}
	for s := range p.Get("card_catalog").Items() {
		card := handCard{id: s.Get("id").Text(strconv.Itoa(len(r.catalog))), effects: cardEffects(s)}
		card.written, _ = s.Stored().(map[string]any)
		card.logged = event.FieldsOf(card.written)
		places[card.id], ids = len(r.catalog), append(ids, card.id)
		r.catalog = append(r.catalog, card)
	}
	for entry := range p.Get("starting_deck").Items() {
		id, count := readEntry(entry, places)
		switch place, known := places[id]; {
		case !known:
			entry.Doubt("card", id, ids)
		case count > limits.Cards-len(r.startingDeck):
			entry.Fail("Use a smaller deck.", "a deck cannot have more than %d cards", limits.Cards)
		case count > 0:
			r.startingDeck = append(r.startingDeck, slices.Repeat([]int{place}, count)...)
		}
	}
	newShuffler := readShuffler(p.Get("seed"))
	return func() engine.Module { return &hands{handRules: r, shuffler: newShuffler()} }
}

// readEntry reads a card of a starting deck: {card_id, count}, "ID", "ID×3" or "IDx3".
func readEntry(s engine.Spec, known map[string]int) (id string, count int) {
	if s.IsObject() {
		return s.Get("card_id", "id").Name(), s.Get("count").Int(1)
	}
	text := strings.TrimSpace(s.Name())
	at := strings.LastIndexAny(text, "x×")
	if _, isCard := known[text]; isCard || at < 0 {
		return text, 1
	}
	count, err := strconv.Atoi(strings.TrimSpace(strings.TrimLeft(text[at:], "x×")))
	if err != nil {
		return text, 1
	}
	return strings.TrimSpace(text[:at]), count
}

func (p *player) size() int { return 96 + cardSize*(len(p.Hand)+len(p.Deck)+len(p.Discards)) }

func (h *hands) Size() (size int) {
	for _, p := range h.Players {
		size += p.size()
	}
	return size
}

// find returns the player with an id, or nil.
func (h *hands) find(s *state.State, id string) *player {
	s.Meter.Spend(len(h.Players))
	if i := slices.IndexFunc(h.Players, func(p *player) bool { return p.ID == id }); i >= 0 {
		return h.Players[i]
	}
	return nil
}

// seat returns the player with an id, who starts with no cards if it is new.
func (h *hands) seat(s *state.State, id string) *player {
	p := h.find(s, id)
	if p == nil {
		p = &player{ID: id}
		h.Players = append(h.Players, p)
		s.Grow(p.size())
	}
	return p
}

// Start deals on the continuous clock, which has no ticks.
func (h *hands) Start(c *engine.Context) {
	if c.Continuous() {
		h.deal(c)
	}
}

func (h *hands) Tick(c *engine.Context) {
	if h.Dealt {
		return
	}
	for _, data := range h.deal(c) {
		c.Announce("hand_dealt", "A hand is dealt.", data)
	}
}

// deal gives each agent its deck and its first hand, and returns the data of hand_dealt.
func (h *hands) deal(c *engine.Context) (dealt []map[string]any) {
	h.Dealt = true
	for _, agent := range c.State.Agents() {
		p := h.seat(c.State, agent.ID())
		c.State.Grow(cardSize * len(h.startingDeck))
		if !c.State.Meter.Spend(len(h.startingDeck)) {
			return nil
		}
		p.Deck = slices.Clone(h.startingDeck)
		h.shuffle(c, p.Deck)
		if n := len(h.draw(c, p, h.startingHand)); n > 0 {
			dealt = append(dealt, map[string]any{"entity_id": p.ID, "count": n, "hand_size": len(p.Hand)})
		}
	}
	return dealt
}

// draw turns up n cards, and returns those that there was room for. When the deck runs
// out, the discards are shuffled to make a new one.
func (h *hands) draw(c *engine.Context, p *player, n int) []int {
	had := len(p.Hand)
	for i := 0; i < n && len(p.Deck)+len(p.Discards) > 0 && c.State.Meter.Spend(2); i++ {
		if len(p.Deck) == 0 {
			p.Deck, p.Discards = p.Discards, p.Deck
			h.shuffle(c, p.Deck)
		}
		card := p.Deck[len(p.Deck)-1]
		p.Deck = p.Deck[:len(p.Deck)-1]
		if len(p.Hand) < h.mostHeld {
			p.Hand = append(p.Hand, card)
		} else {
			p.Discards = append(p.Discards, card)
		}
	}
	return p.Hand[had:]
}

// take removes the first card with an id from an entity's hand. p is nil if it has none.
func (h *hands) take(s *state.State, e *state.Entity, id string) (p *player, card int) {
	p = h.find(s, state.ID(e))
	if p == nil || !s.Meter.Spend(len(p.Hand)) {
		return nil, 0
	}
	i := slices.IndexFunc(p.Hand, func(card int) bool { return h.catalog[card].id == id })
	if i < 0 {
		return nil, 0
	}
	card = p.Hand[i]
	p.Hand = without(p.Hand, i)
	return p, card
}

func (h *hands) Glimpse(c *engine.Context, _ *engine.Perception) func() any {
	type other struct {
		id   string
		held int
	}
	c.State.Meter.Spend(len(h.Players))
	var hand []int
	var deck, discards int
	rules, others := h.handRules, make([]other, 0, len(h.Players))
	for _, p := range h.Players {
		if p.ID == c.Actor.ID() {
			hand, deck, discards = p.Hand, len(p.Deck), len(p.Discards)
		} else {
			others = append(others, other{p.ID, len(p.Hand)})
		}
	}
	return func() any {
		sizes := make(map[string]any, len(others))
		for _, o := range others {
			sizes[o.id] = value.Of(float64(o.held))
		}
		return map[string]any{
			"hand_id": rules.id, "your_hand": rules.faces(hand), "other_hand_sizes": sizes,
			"your_draw_pile_size": value.Of(float64(deck)), "your_discard_size": value.Of(float64(discards)),
		}
	}
}

func (r *handRules) faces(hand []int) []any {
	faces := make([]any, len(hand))
	for i, card := range hand {
		written := r.catalog[card].written
		face := map[string]any{"description": ""}
		for _, key := range [...]string{"id", "name", "cost", "description"} {
			if v, ok := written[key]; ok || key != "description" {
				face[key] = value.Copy(v)
			}
		}
		faces[i] = face
	}
	return faces
}
