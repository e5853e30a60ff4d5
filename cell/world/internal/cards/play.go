package cards

import (
	"cmp"

	"github.com/cellward/cellward/cell/world/internal/engine"
	"github.com/cellward/cellward/cell/world/internal/event"
	"github.com/cellward/cellward/cell/world/internal/state"
	"github.com/cellward/cellward/cell/world/internal/value"
)

// The effects of the hand module. A card that is drawn or passed is secret, so the
// changes do not name it, and the events that do are for those who hold it.

// onHands makes an effect that works on the hand module that its field names.
func onHands(s engine.Spec, play func(c *engine.Context, h *hands, e *state.Entity, v any)) engine.Effect {
	id, argument := cmp.Or(s.Get("field").Text(""), "hand"), s.Argument()
	return engine.OnEntity(func(c *engine.Context, e *state.Entity) error {
		v := argument(c)
		if h, ok := engine.Find(c, func(h *hands) bool { return h.id == id }); ok {
			play(c, h, e, v)
		}
		return nil
	})
}

func drawToHand(s engine.Spec) engine.Effect {
	return onHands(s, func(c *engine.Context, h *hands, e *state.Entity, v any) {
		drawn := h.draw(c, h.seat(c.State, e.ID()), value.Count(v, 1))
		ids := make([]any, len(drawn))
		for i, card := range drawn {
			ids[i] = h.catalog[card].written["id"]
		}
		engine.NoteFields(c, event.Text("entity", e.ID()), event.Number("hand_drew", float64(len(drawn))))
		engine.TellFields(c, "hand_drew_cards", e, e.Name()+" draws.",
			event.Text("hand_id", h.id), event.Any("drew", ids), event.Any("visible_to", []any{e.ID()}))
	})
}

func discardFromHand(s engine.Spec) engine.Effect {
	return onHands(s, func(c *engine.Context, h *hands, e *state.Entity, v any) {
		id := value.Text(v)
		p, card := h.take(c.State, e, id)
		if p == nil {
			return
		}
		p.Discards = append(p.Discards, card)
		engine.NoteFields(c, event.Text("entity", e.ID()), event.Text("discarded", id))
		engine.TellFields(c, "hand_discarded", e, e.Name()+" discards "+id+".",
			event.Text("hand_id", h.id), event.Text("card_id", id))
	})
}

func playCard(s engine.Spec) engine.Effect {
	return onHands(s, func(c *engine.Context, h *hands, e *state.Entity, v any) {
		id := value.Text(v)
		p, card := h.take(c.State, e, id)
		if p == nil {
			return
		}
		p.Discards = append(p.Discards, card)
		engine.NoteFields(c, event.Text("entity", e.ID()), event.Text("played", id))
		engine.TellFields(c, "hand_played_card", e, e.Name()+" plays "+id+".",
			event.Text("hand_id", h.id), event.Text("card_id", id), event.Object("card", h.catalog[card].logged))
		c.Run(h.catalog[card].effects)
	})
}

// passCard moves a card from the actor's hand to that of the action's target.
func passCard(s engine.Spec) engine.Effect {
	return onHands(s, func(c *engine.Context, h *hands, _ *state.Entity, v any) {
		if c.Target == nil {
			return
		}
		id := value.Text(v)
		from, card := h.take(c.State, c.Actor, id)
		if from == nil {
			return
		}
		to := h.seat(c.State, c.Target.ID())
		to.Hand = append(to.Hand, card)
		c.Note(map[string]any{"from": from.ID, "to": to.ID, "card_passed": true})
		ev := event.Event{
			Type: "hand_card_passed", ActorID: from.ID, TargetID: to.ID,
			Data: map[string]any{"hand_id": h.id, "card_id": id}, Narrative: c.Actor.Name() + " passes a card.",
		}
		ev.Restrict(event.Parties)
		c.Emit(ev)
	})
}
